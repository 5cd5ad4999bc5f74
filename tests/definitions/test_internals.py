"""Each private part of Dagster that Viska leans on. A failure here means that Dagster moved it."""

import ast
import re
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import dagster as dg
import pytest
from dagster._daemon import asset_daemon, controller, sensor
from dagster._grpc import server_watcher

from resources import dagster_internals as internals
from resources.launcher import WarmLauncher
from viska_pipeline.bootstrap.dagster_home import BACKFILL_TAG, open_instance

ROOT = Path(__file__).parents[2]
PRIVATE_MODULE = re.compile(r"\bdagster\w*(\.\w+)*\._[a-z]")
KEYS = [dg.AssetKey("first"), dg.AssetKey("second")]


def private_uses(source):
    """Private modules of Dagster's, and private attributes in a file that imports it."""
    found = [each[0] for each in PRIVATE_MODULE.finditer(source)]
    if re.search(r"^\s*(from|import) dagster", source, re.MULTILINE):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Attribute) and re.match(r"_[a-z]", node.attr):
                own = ast.unparse(node.value) == "self" and node.attr != "_instance"
                own |= f"    {node.attr}: ClassVar[" in source
                found += [] if own else [node.attr]
    return found


def test_one_module_holds_every_private_use():
    packages = ("viska_pipeline", "assets", "sensors", "resources")
    paths = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    assert [path.name for path in paths if private_uses(path.read_text())] == [
        "dagster_internals.py"
    ]


@pytest.mark.parametrize(
    "source",
    [
        "from dagster._core.launcher import RunLauncher",
        "command = ['-m', 'dagster._daemon']",
        "import dagster\nstorage._engine = None",
        "import dagster\nself._instance.get_runs()",
    ],
)
def test_a_private_use_is_noticed(source):
    assert private_uses(source)


def test_an_asset_job_has_the_type_that_is_collected():
    assert isinstance(dg.define_asset_job("job"), internals.AssetJob)


@pytest.fixture
def paced(monkeypatch):
    for module, name in (
        (asset_daemon, "MIN_INTERVAL_LOOP_SECONDS"),
        (controller, "RELOAD_WORKSPACE_INTERVAL"),
        (sensor, "MIN_INTERVAL_LOOP_TIME"),
        (sensor, "is_under_min_interval"),
        (server_watcher, "WATCH_INTERVAL"),
    ):
        monkeypatch.setattr(module, name, getattr(module, name))
    internals.pace_daemon(lambda name: name == "idle")


@pytest.mark.parametrize(
    ("name", "elapsed", "waits"),
    [("busy", 1, True), ("busy", 4, False), ("idle", 59, True), ("idle", 61, False)],
)
def test_an_idle_sensor_ticks_once_a_minute(paced, monkeypatch, name, elapsed, waits):
    monkeypatch.setattr(sensor, "get_elapsed", lambda _: elapsed)
    remote = SimpleNamespace(name=name, min_interval_seconds=3)
    assert sensor.is_under_min_interval(None, remote) == waits
    assert "is_under_min_interval" in sensor.execute_sensor_iteration.__code__.co_names


def test_the_daemon_reads_the_interval_that_is_lengthened(paced):
    daemon = Mock()
    for age, reloads in ((120, 0), (700, 1)):
        controller.DagsterDaemonController.check_workspace_freshness(daemon, time.time() - age)
        assert daemon._workspace_process_context.refresh_workspace.call_count == reloads


def test_only_a_backfills_run_waits_in_the_queue(app, monkeypatch):
    launched, queued = [], []
    monkeypatch.setattr(dg.QueuedRunCoordinator, "submit_run", lambda _, each: queued.append(each))
    monkeypatch.setattr(WarmLauncher, "launch_run", lambda _, context: launched.append(context))
    with open_instance(app) as stored:
        assert internals.instance_of(stored.run_launcher) is stored
        runs = [
            stored.add_run(dg.DagsterRun("job", tags=tags)) for tags in ({BACKFILL_TAG: "b"}, {})
        ]
        for run in runs:
            stored.run_coordinator.submit_run(dg.SubmitRunContext(run, None))
    assert [each.dagster_run.run_id for each in queued] == [runs[0].run_id]
    (context,) = launched
    assert isinstance(context, internals.LaunchRunContext)
    assert context.dagster_run.run_id == runs[1].run_id


@dg.multi_asset(
    specs=[dg.AssetSpec("first"), dg.AssetSpec("second", deps=["first"])],
    check_specs=[dg.AssetCheckSpec("holds", asset="first")],
)
def pair():
    yield dg.MaterializeResult(asset_key="first")
    yield dg.MaterializeResult(asset_key="second")
    yield dg.AssetCheckResult(passed=False)


def test_the_quicker_event_log_keeps_what_dagsters_own_does(app, instance):
    def history(kept_in):
        result = dg.materialize([pair], instance=kept_in)
        first, second = (kept_in.fetch_materializations(key, 1).records[0] for key in KEYS)
        check = kept_in.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(KEYS[0], "holds"))
        records = kept_in.get_asset_records(KEYS)
        return (
            [each.dagster_event_type for each in kept_in.all_logs(result.run_id)],
            second.asset_materialization.tags["dagster/input_event_pointer/first"]
            == str(first.storage_id),
            check.status.value,
            check.evaluation.target_materialization_data.storage_id == first.storage_id,
            {each.asset_entry.last_run_id for each in records} == {result.run_id},
        )

    with open_instance(app) as stored:
        ours = history(stored)
    assert ours == history(instance)
    assert ours[1:] == (True, "FAILED", True, True)
