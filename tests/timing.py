"""How long code takes, whatever else the machine or the test process is doing."""

import gc
import time
from contextlib import contextmanager


@contextmanager
def within_cpu_seconds(limit):
    # One collection of all that earlier tests have left can take a second.
    gc.disable()
    started = time.process_time()
    try:
        yield
    finally:
        spent = time.process_time() - started
        gc.enable()
    assert spent < limit
