"""The warm process's loop, with forks that only sleep. tests/stack/ has the real one."""

import multiprocessing
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from viska_pipeline.definitions import warm


def test_a_sigterm_during_a_fork_ends_the_warm_process_and_that_fork():
    def serve(folder):
        # As the `viska` command does. Python swallows what a fork's hook raises.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        os.register_at_fork(
            after_in_parent=lambda: signal.raise_signal(signal.SIGTERM),
            # It is still starting when it is told to end.
            after_in_child=lambda: time.sleep(0.3),
        )
        warm._serve(lambda _: time.sleep(30), folder / "code", folder / "warm")

    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        process = multiprocessing.get_context("fork").Process(target=serve, args=[Path(folder)])
        process.start()
        # It waits for its own forks before it exits.
        process.join(20)
        code = process.exitcode
        process.kill()
    assert code == 1
