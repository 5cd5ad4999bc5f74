"""The shape of the asset graph. After a deliberate change, rerun with UPDATE_GRAPH=1."""

import os
import re
from datetime import UTC, datetime
from itertools import pairwise, takewhile
from math import inf
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import dagster as dg
import pytest
from dagster._utils.schedules import schedule_execution_time_iterator

from assets.tables import FEEDBACK, WRITES, arrivals, key, listed
from resources.app import Undeclared, app_from, resources_of
from tests.ticks import tick_resources
from viska_pipeline.bootstrap.platform import alerts
from viska_pipeline.core.database.db import rows
from viska_pipeline.definitions.build import build_definitions

SNAPSHOT = Path(__file__).with_name("graph.txt")


def nodes(definitions):
    return list(definitions.resolve_asset_graph().asset_nodes)


def names(definitions):
    return {node.key.to_user_string() for node in nodes(definitions)}


@pytest.mark.parametrize("off", [None, "realestate", "fund"])
def test_each_business_loads_alone_with_no_database(make_app, off):
    app = make_app({"database_url": "postgresql://127.0.0.1:1/none"}, {off: False} if off else {})
    definitions = build_definitions(app)
    dg.Definitions.validate_loadable(definitions)
    # Dagster takes a misspelt dependency for an external asset.
    undeclared = [node.key for node in nodes(definitions) if not node.description]
    assert undeclared == []
    assert ("master" in names(definitions)) == (off != "realestate")
    assert ("trading/positions" in names(definitions)) == (off != "fund")


def test_each_business_has_its_daily_schedule_and_everything_starts_running(definitions):
    repository = definitions.get_repository_def()
    schedules = {each.name: each for each in repository.schedule_defs}
    when = {name: (each.cron_schedule, each.execution_timezone) for name, each in schedules.items()}
    assert when["daily_realestate_schedule"] == ("0 4 * * *", "America/Chicago")
    assert when["daily_fund_schedule"] == ("30 13 * * 1-6", "UTC")
    everything = [*schedules.values(), *repository.sensor_defs]
    assert {each.default_status.value for each in everything} == {"RUNNING"}
    assert None not in {zone for _, zone in when.values()}


def test_every_schedule_makes_its_request(app, definitions, instance):
    repository = definitions.get_repository_def()
    for schedule in repository.schedule_defs:
        context = dg.build_schedule_context(
            instance, datetime.now(UTC), resources=tick_resources(app), repository_def=repository
        )
        tick = schedule.evaluate_tick(context)
        assert tick.run_requests or tick.skip_message, schedule.name


def test_every_kind_of_arrival_has_a_job(app, definitions):
    jobs = definitions.get_repository_def().job_names
    assert [kind for kind in app.kinds if f"apply_{kind.replace('-', '_')}" not in jobs] == []


def test_every_table_is_an_asset(definitions, tx):
    query = (
        "SELECT replace(table_schema || '/', 'public/', '') || table_name AS name"
        " FROM information_schema.tables WHERE table_schema !~ '^(pg_|information)'"
    )
    bookkeeping = {"schema_migrations", "landed_files", "armed_channels", "restores", "table_marks"}
    assert {row["name"] for row in rows(tx, query)} - names(definitions) - bookkeeping == set()


def test_the_graph_is_as_recorded(definitions):
    lines = sorted(
        f"{node.key.to_user_string()} <- "
        + " ".join(sorted(parent.to_user_string() for parent in node.parent_keys))
        for node in nodes(definitions)
        if node.parent_keys
    )
    if os.environ.get("UPDATE_GRAPH"):
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines()


def test_the_landing_sensor_lists_only_jobs_that_a_file_can_start(app, definitions):
    landing, webhooks = (
        {job.name for job in definitions.get_repository_def().get_sensor_def(name).jobs}
        for name in ("landing", "webhooks")
    )
    assert landing == {f"apply_{kind.replace('-', '_')}" for kind in app.file_kinds}
    assert webhooks and not landing & webhooks


def test_materialize_all_can_be_planned(definitions):
    """Dagster's UI answers 500 if the roots of a backfill are partitioned in two ways."""
    partitioned = [node for node in nodes(definitions) if node.partitions_def]
    assert len({node.partitions_def for node in partitioned}) == 1
    assert all(node.backfill_policy == dg.BackfillPolicy.single_run() for node in partitioned)


def test_the_import_comes_after_opt_outs_and_call_plans_but_a_text_does_not_start_it(definitions):
    above = dg.AssetSelection.assets("crm_imports").upstream()
    assert {key("opt_outs"), key("call_plans")} <= above.resolve(definitions.resolve_asset_graph())
    job = definitions.resolve_job_def("apply_inbound_text")
    assert key("crm_imports") not in job.asset_layer.executable_asset_keys


def test_no_step_is_split(definitions):
    """Given one cycle between steps, Dagster splits many, and each part repeats the work."""
    steps = definitions.resolve_implicit_global_asset_job_def().graph.node_names()
    assert [name for name in steps if name[-1].isdigit()] == []


def test_every_table_named_in_metadata_exists_and_every_vendor_is_used(definitions):
    specs = definitions.resolve_all_asset_specs()
    named = {each for spec in specs for how in (FEEDBACK, WRITES) for each in listed(spec, how)}
    assert named - {spec.key for spec in specs} == set()
    steps = [node.assets_def for node in nodes(definitions) if node.is_materializable]
    assert {name for step in steps for name in step.required_resource_keys} >= {
        *definitions.resources
    }


def test_a_resource_shows_its_settings_and_no_secret(make_app):
    crm = {"token": "a-secret", "url": "https://me:a-password@crm.example/a-key"}
    resources = resources_of(make_app({"highlevel": crm, "twilio": {"colour": "red"}}))
    assert [name for name, each in resources.items() if each.to_fields_dict()] == []
    told = {name: each.get_resource_definition().description for name, each in resources.items()}
    assert "`highlevel.token` is set\n- `highlevel.location_id` is not set\n" in told["highlevel"]
    assert "`highlevel.url` is at crm.example\n" in told["highlevel"]
    assert "has a bad setting" in told["twilio"]
    assert not re.search("a-secret|a-password|a-key|postgresql:", str(told))
    assert [
        name for name, each in resources.items() if each.settings and "`" not in told[name]
    ] == []


def test_a_step_reaches_only_the_resources_that_it_declares(make_app, telegram):
    app = make_app(telegram.settings())
    database, files, chat = map(resources_of(app).get, ("database", "file_store", "telegram"))
    assert app_from(database, chat).once(alerts.telegram) is app.once(alerts.telegram)
    digest = app_from(database, files).blobs.put(b"a file")
    with pytest.raises(Undeclared, match="FileStore"):
        app_from(database, chat).blobs.read(digest)
    # A handler is built on the step's own resources.
    with pytest.raises(Undeclared, match="Telegram"):
        database.app.channels["telegram"].send(SimpleNamespace(payload={"text": "hello"}))


def test_a_celery_lane_has_the_resources_of_its_kinds_step(make_app):
    definitions = build_definitions(make_app({"cluster": {"broker_url": "redis://127.0.0.1:1/0"}}))
    job = next(each for each in definitions.jobs if each.name == "spread_call_reading")
    assert "language_model" in job.graph.node_defs[0].required_resource_keys


def test_a_step_that_takes_files_declares_the_file_store(app, definitions):
    files = set(map(arrivals, app.file_kinds))
    steps = [node.assets_def for node in nodes(definitions) if node.parent_keys & files]
    assert all("file_store" in step.required_resource_keys for step in steps)


def test_a_schedule_comes_round_within_every_freshness_window(definitions):
    """No vendor is set here, so a table that only a vendor's schedule fills has no policy."""
    gaps = {}
    for each in definitions.get_repository_def().schedule_defs:
        crons = [each.cron_schedule] if isinstance(each.cron_schedule, str) else each.cron_schedule
        # Eight days, with a Sunday on which the clocks go back.
        start = datetime(2026, 10, 28, tzinfo=ZoneInfo(each.execution_timezone)).timestamp()
        ticks = schedule_execution_time_iterator(start, crons, each.execution_timezone)
        times = takewhile(
            lambda at, end=start + 8 * 86400: at < end, (t.timestamp() for t in ticks)
        )
        longest = max((b - a for a, b in pairwise(times)), default=inf)
        for asset in definitions.resolve_job_def(each.job_name).asset_layer.executable_asset_keys:
            gaps[asset] = min(longest, gaps.get(asset, inf))
    windows = {
        spec.key: spec.freshness_policy.fail_window.to_timedelta().total_seconds()
        for spec in definitions.resolve_all_asset_specs()
        if spec.freshness_policy
    }
    assert key("leads") in windows
    assert [asset for asset, window in windows.items() if gaps.get(asset, inf) >= window] == []
