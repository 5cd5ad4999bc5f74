import time

import dagster as dg
import pytest

from assets.checks import Check
from assets.tables import Table, tables
from resources.app import Database, resources_of
from sensors.platform.recoveries import close_recovered
from sensors.platform.runs import fail_orphans, record_failure, record_missed_failures, run_failures
from tests.ticks import tick_resources
from viska_pipeline.adapters.dbt import PROJECT
from viska_pipeline.bootstrap.dagster_home import open_instance
from viska_pipeline.core.monitoring.gates import Verdict


def run_alone(app, instance, *assets):
    resources = resources_of(app)
    return dg.materialize(assets, instance=instance, resources=resources, raise_on_error=False)


def gated(verdict, **kind):
    check = Check("holds", "It holds.", lambda app: verdict, **kind)
    return tables("gated", "fund", "g", [Table("inbox", "One row each.", checks=[check])])


def test_a_table_shows_its_rows_and_columns(app, instance, value):
    result = run_alone(app, instance, gated(Verdict(True)))
    metadata = result.asset_materializations_for_node("gated")[0].metadata
    assert metadata["dagster/row_count"].value == 0
    assert "sequence_key" in [
        column.name for column in metadata["dagster/column_schema"].value.columns
    ]
    assert value("SELECT count(*) FROM obsidian_error_handler") == 0


def test_a_failed_check_that_blocks_nothing_is_still_an_incident(app, instance, rows):
    assert run_alone(app, instance, gated(Verdict(False, "it broke"))).success
    assert rows("SELECT domain, node, message FROM obsidian_error_handler") == [
        {"domain": "fund", "node": "holds", "message": "it broke"}
    ]


@pytest.mark.parametrize("blocking", [False, True])
def test_a_check_has_one_incident_which_closes_when_it_passes(app, instance, rows, blocking):
    failed = run_alone(app, instance, gated(Verdict(False, "it broke"), blocking=blocking))
    if blocking:
        record_failure(app, instance, failed.run_id)
    assert rows("SELECT status FROM obsidian_error_handler") == [{"status": "OPEN"}]
    run_alone(app, instance, gated(Verdict(True), blocking=blocking))
    assert rows("SELECT status FROM obsidian_error_handler") == [{"status": "CLOSED"}]


def test_a_failed_steps_incident_closes_only_when_that_step_succeeds(app, instance, value):
    faults = [ValueError("once")]

    @dg.asset
    def flaky():
        if faults:
            raise faults.pop()

    record_failure(app, instance, run_alone(app, instance, flaky).run_id)
    for asset, status in ((gated(Verdict(True)), "OPEN"), (flaky, "CLOSED")):
        assert run_alone(app, instance, asset).success
        close_recovered(app, instance)
        assert value("SELECT status FROM obsidian_error_handler") == status


def test_a_blocking_check_gives_its_reason_and_exit_code(app, instance):
    result = run_alone(
        app, instance, gated(Verdict(False, "stale", {"exit_code": 2}), blocking=True)
    )
    (failure,) = record_failure(app, instance, result.run_id)
    assert (failure.reason, failure.exit_code) == ("holds: stale", 2)


def test_the_sensor_records_a_failed_run_once_without_its_secrets(app, instance, rows):
    @dg.asset
    def broken():
        raise ValueError("test-operator-token was refused\nDETAIL: Ann Lee")

    result = run_alone(app, instance, broken)
    context = dg.build_run_status_sensor_context(
        "run_failures", result.get_run_failure_event(), instance, result.dagster_run
    ).for_run_failure()
    for _ in range(2):
        run_failures(context, database=tick_resources(app)["database"])
    assert rows("SELECT node, message, occurrences FROM obsidian_error_handler") == [
        {"node": "broken", "message": "ValueError: [secret] was refused", "occurrences": 1}
    ]


def test_a_failure_that_the_sensor_missed_is_recorded_once(app, instance, rows):
    run_alone(app, instance, gated(Verdict(False, "stale"), blocking=True, reports=False))
    for _ in range(2):
        record_missed_failures(app, instance, time.time() + 600)
    assert rows("SELECT message, occurrences FROM obsidian_error_handler") == [
        {"message": "holds: stale", "occurrences": 1}
    ]


def test_only_a_run_whose_process_has_gone_is_failed(app, instance):
    dead = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED))

    @dg.asset
    def alive(database: Database):
        assert fail_orphans(app, instance, time.time() + 3600) == 1

    assert run_alone(app, instance, alive).success
    assert instance.get_run_by_id(dead.run_id).is_failure


def test_a_run_that_has_dropped_its_claim_to_end_is_given_time_to(app, instance):
    ending = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED))
    instance.report_engine_event("Finished steps in process", ending)
    assert fail_orphans(app, instance, time.time()) == 0
    assert fail_orphans(app, instance, time.time() + 60) == 1


def test_a_run_that_was_never_launched_is_failed_in_time(app, instance):
    stuck = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.NOT_STARTED))
    assert fail_orphans(app, instance, time.time() + 60) == 0
    assert fail_orphans(app, instance, time.time() + 600) == 1
    assert instance.get_run_by_id(stuck.run_id).is_failure
    (failure,) = record_failure(app, instance, stuck.run_id)
    assert "has died" in failure.reason


def test_dagsters_storage_keeps_its_connection_and_replaces_a_lost_one(app, rows):
    lines = "FROM pg_stat_activity WHERE datname = current_database() || '_dagster'"
    with open_instance(app) as stored:
        run = stored.add_run(dg.DagsterRun("job"))
        before = rows(f"SELECT pid {lines}")
        for _ in range(20):
            stored.report_engine_event("a step", run)
        after = rows(f"SELECT pid {lines}")
        assert after and all(line in before for line in after)
        rows(f"SELECT pg_terminate_backend(pid, 5000) {lines}")
        assert len(stored.all_logs(run.run_id)) == 20


def test_an_empty_home_runs_daily_and_states_its_skips(run, value):
    report = run("daily")
    assert report.ok, report.steps
    assert [step for step in report.steps if step.outcome in ("failed", "check failed")] == []
    assert any(step.outcome == "skipped" and "flex" in step.detail for step in report.steps)
    left = [step for step in run("daily").steps if "unchanged since it was built" in step.detail]
    assert len(left) == len(list(PROJECT.glob("models/marts/*/*.sql")))


@pytest.mark.parametrize(
    ("broken", "spared"), [("trading.positions", "master"), ("leads", "trading/positions")]
)
def test_one_business_failing_never_stops_the_other(run, tx, broken, spared):
    tx.execute(f"DROP TABLE {broken} CASCADE")
    report = run("daily")
    assert (report.ok, report.exit_code) == (False, 1)
    assert spared in [step.name for step in report.steps if step.outcome == "done"]
