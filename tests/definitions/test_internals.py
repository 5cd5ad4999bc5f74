"""Each private part of Dagster that Viska leans on. A failure here means that Dagster moved it."""

import ast
import re
import time
from pathlib import Path
from unittest.mock import Mock

import dagster as dg
import pytest
from dagster._daemon import controller

from resources import dagster_internals as internals
from resources.launcher import WarmLauncher
from viska_pipeline.bootstrap.dagster_home import BACKFILL_TAG, open_instance

ROOT = Path(__file__).parents[2]
PRIVATE_MODULE = re.compile(r"\bdagster\w*(\.\w+)*\._[a-z]")


def private_uses(source):
    """Private modules of Dagster's, and private attributes in a file that imports it."""
    found = [each[0] for each in PRIVATE_MODULE.finditer(source)]
    if re.search(r"^\s*(from|import) dagster", source, re.MULTILINE):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Attribute) and re.match(r"_[a-z]", node.attr):
                own = ast.unparse(node.value) == "self" and node.attr != "_instance"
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


def test_the_daemon_reads_the_interval_that_is_lengthened(monkeypatch):
    monkeypatch.setattr(controller, "RELOAD_WORKSPACE_INTERVAL", 60)
    internals.reload_rarely()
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
