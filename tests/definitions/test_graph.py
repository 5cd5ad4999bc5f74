"""The shape of the asset graph. After a deliberate change, rerun with UPDATE_GRAPH=1."""

import os
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import pytest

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
            instance, datetime.now(UTC), resources={"app": app}, repository_def=repository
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
    bookkeeping = {"schema_migrations", "landed_files", "armed_channels", "restores"}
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
