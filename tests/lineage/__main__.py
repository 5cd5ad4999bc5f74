"""Plays the demo under the tracer, and fails on whatever a step uses but does not declare.

`make lineage` runs it on the checkout, and `.ci/wheel` on the installed wheel.
"""

import sys
import tempfile
from unittest.mock import patch

from judge import find_gaps, list_steps
from tracer import read_views, tracing

from viska_pipeline.bootstrap.app import App
from viska_pipeline.cli.main import cli
from viska_pipeline.definitions.launch import run_job

# Steps with a schedule of their own, which the demo's story does not run.
_JOBS = ("crm_import", "crm_sweep", "sync_bookings", "end_of_day")


def judge(home):
    """Stands in for serving the UIs, so the simulated vendors are still up."""
    with App(home) as app, app.db.connection() as connection:
        for job in _JOBS:
            report = run_job(app, job)
            assert report.ok, report
        for user, what in (("arrivals/capture", "writes"), ("funding", "clients")):
            assert used[user][what], f"the tracer saw no {what} of {user}"
        gaps = list(find_gaps(app, list_steps(app), used, read_views(connection)))
    print(*gaps or ["Every step declares what it used."], sep="\n")
    sys.exit(bool(gaps))


if __name__ == "__main__":
    serving = patch("viska_pipeline.cli.commands.serve.serve_home", judge)
    with tempfile.TemporaryDirectory() as folder, tracing() as used, serving:
        cli(["demo", "--home", folder])
