"""Plays the demo under the tracer, and fails on whatever a step uses but does not declare.

`make lineage` runs it on the checkout, and `.ci/wheel` on the installed wheel.
"""

import sys
import tempfile
from types import SimpleNamespace
from unittest.mock import patch

import encore
from judge import find_gaps, find_untraced, list_steps
from tracer import read_views, tracing

from viska_pipeline.cli.main import cli
from viska_pipeline.core.discover import modules_in
from viska_pipeline.demo.stage import Chapter


def judge(stage):
    encore.play(stage)
    app, steps = stage.app, list_steps(stage.app)
    for user, what in (("arrivals/capture", "writes"), ("arrivals/tps", "clients")):
        assert used[user][what], f"the tracer saw no {what} of {user}"
    with app.db.connection() as connection:
        gaps = [*find_untraced(app, steps, used)]
        gaps += find_gaps(app, steps, used, read_views(connection))
    print(
        *gaps or [f"Every step, with all {len(app.kinds)} kinds, declares what it used."],
        sep="\n",
    )
    sys.exit(bool(gaps))


if __name__ == "__main__":
    last = SimpleNamespace(CHAPTER=Chapter(sys.maxsize, "platform", "Lineage", after=judge))
    story = patch("viska_pipeline.demo.play.modules_in", lambda name: [*modules_in(name), last])
    with tempfile.TemporaryDirectory() as folder, tracing() as used, story:
        cli(["demo", "--home", folder, "--no-serve"])
