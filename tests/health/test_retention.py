"""Nothing grows for ever unless health/retention.toml says that it does."""

import os
import re
from datetime import timedelta
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

import dagster as dg
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    SensorInstigatorData,
    TickData,
    TickStatus,
)

from sensors.platform.runs import fail_orphans
from viska_pipeline.bootstrap.dagster_home import connect_storage, open_instance
from viska_pipeline.core.vendors.paid import Bought, Budget, PaidCalls, Payer
from viska_pipeline.definitions.launch import run_job
from viska_pipeline.health import retention
from viska_pipeline.wiring.health.watch.feature import recover_clock

ROOT = Path(__file__).parents[2]
TABLES = """SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'p', 'm')
    AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')"""


def stated(part):
    return [name for group in retention.read_rules()[part] for name in group["names"]]


def unstated_in_home(names):
    return {name for name in names if not any(fnmatch(name, each) for each in stated("home"))}


def test_every_table_has_one_stated_retention(tx):
    rules = retention.read_rules()
    names = chain(rules["aged_by"], *rules["tables"].values())
    assert sorted(names) == sorted(name for (name,) in tx.execute(TABLES))


def test_every_name_that_the_code_gives_in_the_home_has_a_stated_retention():
    source = "".join(path.read_text() for path in ROOT.glob("viska_pipeline/**/*.py"))
    names = set(re.findall(r'home / "([^"/]+)', source))
    for constant in set(re.findall(r"home / (?:\w+\.)?([A-Z_]+)\b", source)):
        values = re.findall(rf'(?m)^{constant} = "([^"/]+)"$', source)
        assert values, f"give {constant} a line of its own"
        names.update(values)
    assert {"landing", "backups", "viska.toml"} <= names
    assert unstated_in_home({*names, "new-folder"}) == {"new-folder"}


def test_dagsters_tables_are_stated_pruned_and_pulled_back(app, clock):
    """One test, because making Dagster's database takes seconds."""
    clock.set(None)
    with open_instance(app) as instance, connect_storage(app) as storage:
        assert sorted(stated("dagster")) == sorted(name for (name,) in storage.execute(TABLES))
        check_a_step_back(app, clock, instance)
        check_pruning(app, clock, instance, storage)


def check_a_step_back(app, clock, instance):
    ahead = clock().timestamp()
    place = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("viska"), "repository")
    data = SensorInstigatorData(last_tick_timestamp=ahead, min_interval=30, cursor="kept")
    sensor = InstigatorState(
        RemoteInstigatorOrigin(place, "landing"),
        InstigatorType.SENSOR,
        InstigatorStatus.RUNNING,
        data,
    )
    ids = sensor.instigator_origin_id, sensor.selector_id
    instance.add_instigator_state(sensor)
    tick = TickData(
        ids[0], "landing", InstigatorType.SENSOR, TickStatus.SKIPPED, ahead, selector_id=ids[1]
    )
    instance.create_tick(tick)
    fired = {"dagster/scheduled_execution_time": clock().isoformat()}
    run = instance.add_run(dg.DagsterRun("dead", tags=fired))
    instance.report_engine_event("The last that was heard of it.", run)

    clock.advance(hours=-2)
    recover_clock(app, timedelta(hours=2))
    now = clock().timestamp()
    assert instance.get_instigator_state(*ids).instigator_data == data._replace(
        last_tick_timestamp=now
    )
    assert not instance.get_ticks(*ids) and not instance.get_runs(dg.RunsFilter(tags=fired))
    assert fail_orphans(app, instance, now + 150) == 1


def check_pruning(app, clock, instance, storage):
    @dg.asset(check_specs=[dg.AssetCheckSpec("sound", asset="table")])
    def table():
        return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])

    def add(status, **tags):
        return instance.add_run(dg.DagsterRun("old", status=status, tags=tags)).run_id

    def count(query):
        return storage.execute(f"SELECT count(*) FROM {query}").fetchone()[0]

    done = dg.DagsterRunStatus.SUCCESS
    gone = [dg.materialize([table], instance=instance).run_id for _ in range(2)]
    gone.append(add(done, **{"dagster/partition": "bell:lis_pendens"}))
    kept = [add(dg.DagsterRunStatus.STARTED), add(done, **{"dagster/partition": "2026-01-05"})]
    for _ in range(2):
        instance.report_runless_asset_event(dg.AssetObservation("table"))
    (last_snapshot,) = storage.execute("SELECT max(id) FROM snapshots").fetchone()

    clock.advance(days=31)
    assert run_job(app, "retention", None, None, instance).ok
    assert not any(map(instance.has_run, gone)) and all(map(instance.has_run, kept))
    assert count("asset_check_executions") == count("event_logs WHERE asset_key IS NOT NULL") == 1
    assert count(f"snapshots WHERE id <= {last_snapshot}") == 0 and count("snapshots") == 2


def test_deletes_are_bounded_and_spare_the_recent(app, tx, emit, value, monkeypatch):
    monkeypatch.setattr(retention, "BATCH_ROWS", 2)
    monkeypatch.setattr(retention, "MAX_BATCHES", 2)
    for days in (732, 733, 734, 735, 736, 730):
        emit("old", "rows", days, app.now() - timedelta(days=days))
    before = app.now() - timedelta(days=731)
    assert [retention.prune_rows(tx, before) for _ in range(3)] == [4, 1, 0]
    assert value("SELECT array_agg(delta) FROM observability.intake_events") == [730]


def test_an_old_answer_goes_and_its_cost_stays(app, tx, clock, rows):
    calls, who = PaidCalls(app.db, clock), (Budget("maps", 1, ""), Payer("platform", "test"))
    for question in ("old", "new"):
        clock.advance(days=2)
        calls.call(*who, question, lambda: Bought("here", 0.5), estimate_usd=0.5)
    assert retention.prune_answers(tx, clock() - timedelta(days=1)) == 1
    assert rows("SELECT answer, cost_usd::float FROM paid_calls ORDER BY id") == [
        {"answer": None, "cost_usd": 0.5},
        {"answer": "here", "cost_usd": 0.5},
    ]


def test_old_sheets_go_and_long_logs_are_cut(tmp_path, clock, monkeypatch):
    monkeypatch.setattr(retention, "MAX_LOG_BYTES", 3)
    old = ("exports/skip-trace-1.csv", "exports/skip-trace-1-results.csv")
    for name in (*old, "exports/skip-trace-2.csv", "postgres/postgres.log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("four")
    for name in old:
        os.utime(tmp_path / name, (0, 0))
    clock.set(None)
    assert retention.prune_home(tmp_path, clock() - timedelta(days=1)) == 1
    assert {each.name: each.stat().st_size for each in tmp_path.glob("*/*")} == {
        "skip-trace-1-results.csv": 4,
        "skip-trace-2.csv": 4,
        "postgres.log": 0,
        "postgres.old": 4,
    }


def test_dbt_leftovers_go(tx, tmp_path):
    for name in ("tmp_old", "tmp_running"):
        (tmp_path / "dbt" / name).mkdir(parents=True)
    os.utime(tmp_path / "dbt/tmp_old", (0, 0))
    tx.execute("CREATE TABLE zip_ranking__dbt_tmp ()")
    assert retention.prune_dbt(tx, tmp_path / "dbt") == 2
    assert [each.name for each in (tmp_path / "dbt").iterdir()] == ["tmp_running"]
