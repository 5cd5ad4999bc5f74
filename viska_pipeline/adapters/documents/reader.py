"""Reads each file in a worker process, so that a hang, a crash or a bomb costs one file."""

import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.core.parsing.documents import Document

_WATCH_SECONDS = 0.05
_BATCH_PAGES = 8
Worker = subprocess.Popen[bytes]


class LocalReader:
    """Workers start when first needed, and end with this process however it ends."""

    def __init__(
        self, workers: int | None = None, max_seconds: float = 600, max_megabytes: int = 2048
    ) -> None:
        self._workers = workers or os.cpu_count() or 1
        self._slots = threading.Semaphore(self._workers)
        self._max_seconds = max_seconds
        self._max_megabytes = max_megabytes
        self._idle: list[Worker] = []
        weakref.finalize(self, _stop_all, self._idle)

    def read_again(self, path: Path, numbers: Sequence[int]) -> Document:
        """A few pages at a time, so that a packet uses every worker and other files get a turn."""
        batches = [numbers[at : at + _BATCH_PAGES] for at in range(0, len(numbers), _BATCH_PAGES)]
        with ThreadPoolExecutor(self._workers) as pool:
            parts = pool.map(partial(self.read, path), batches)
            return Document(tuple(page for part in parts for page in part.pages))

    def read(self, path: Path, again: Sequence[int] = (), for_markdown: bool = False) -> Document:
        """The options are those of `worker.read_file`."""
        with self._slots:
            worker = self._take_worker()
            try:
                answer = self._ask(worker, (path.absolute(), again, for_markdown))
            except BaseException:
                _stop(worker)
                raise
            self._idle.append(worker)
        if isinstance(answer, ViskaError):
            raise answer
        return answer

    def close(self) -> None:
        _stop_all(self._idle)

    def _take_worker(self) -> Worker:
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is the parent's to handle: it must not look like a fault of the file.
            process_group=0,
        )

    def _ask(self, worker: Worker, arguments: tuple[object, ...]) -> Document | ViskaError:
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((arguments, self._max_seconds), worker.stdin)
            worker.stdin.flush()
            process = psutil.Process(worker.pid)
            while not select.select([worker.stdout], [], [], _WATCH_SECONDS)[0]:
                if process.memory_info().rss > self._max_megabytes * 2**20:
                    raise Refused(f"reading it took more than {self._max_megabytes} MB of memory")
            answer: Document | ViskaError = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError, psutil.NoSuchProcess):
            raise self._explain_exit(worker.wait()) from None
        return answer

    def _explain_exit(self, code: int) -> ViskaError:
        if code == -signal.SIGALRM:
            return Refused(f"reading it took more than {self._max_seconds:g} seconds")
        if code in (-signal.SIGKILL, -signal.SIGTERM):
            return Transient("the converter was stopped from outside")
        return Refused(f"the converter crashed on it (exit code {code})")


def _stop(worker: Worker) -> None:
    # The group includes the OCR program, when one is running.
    with contextlib.suppress(ProcessLookupError, PermissionError, BrokenPipeError), worker:
        os.killpg(worker.pid, signal.SIGKILL)


def _stop_all(workers: list[Worker]) -> None:
    while workers:
        _stop(workers.pop())
