import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest


def named(word, processes):
    """Those with the word in their command. A run may end while it is looked at."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if word in process.cmdline():
                found.append(process)
    return found


@pytest.fixture
def until():
    """Waits for a condition that other processes bring about, and gives its value."""

    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it did not happen in time"
            time.sleep(0.25)
        return found

    return wait


@pytest.fixture
def start(tmp_path):
    """Starts a process that is ended with the test. `.log` is the file of its output."""
    started = []

    def launch(*command, **variables):
        log = tmp_path / f"process-{len(started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, env=os.environ | variables
            )
        process.log = log
        started.append(process)
        return process

    yield launch
    for process in reversed(started):
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        process.kill()


@pytest.fixture
def up(app, start, until):
    """Starts `viska up` on the test's home, and waits until it says that it is."""

    def launch():
        process = start(sys.executable, "-m", "viska_pipeline", "up")
        until(lambda: "Viska is up" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        process.children = lambda: psutil.Process(process.pid).children(recursive=True)
        return process

    return launch
