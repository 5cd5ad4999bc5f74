"""`viska up`: keeps Postgres and every child process alive, and stops them in order."""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.storage.files import make_private

_STOP_SECONDS = 20
_MAX_LOG_BYTES = 20 * 2**20
_MIN_FREE_BYTES = 64 * 2**20
_PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    command: Sequence[str]
    port: int | None = None
    needs: Path | None = None
    """A socket that must exist before it starts."""
    process: subprocess.Popen[bytes] | None = None
    started: float = 0
    crashes: int = 0
    next_start: float = 0


def _die_with_parent() -> None:
    """So that `kill -9` of the supervisor leaves no child holding a port."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class Supervisor:
    def __init__(self, app: App, children: Sequence[Child], say: Callable[[str], None]) -> None:
        self._app = app
        self._children = children
        self._say = say
        self._logs = make_private(app.home / "logs")
        self._disk_is_full = False

    def run(self, stop: threading.Event, ready: Callable[[], None]) -> None:
        """Supervise until `stop`. `ready` is called once every listener answers."""
        announced = False
        # Nobody was left to report the end of a supervisor that did not stop its children.
        mark = self._logs / "supervising"
        if mark.exists():
            self._report("up", "had ended without stopping, and has been started again")
        mark.touch()
        try:
            while not stop.is_set():
                self._tend_disk()
                self._tend_postgres()
                for child in self._children:
                    self._tend(child)
                if not announced and all(map(_is_listening, self._children)):
                    announced = True
                    ready()
                stop.wait(0.5)
        finally:
            self._stop_all()
        mark.unlink(missing_ok=True)

    def _tend_disk(self) -> None:
        was_full = self._disk_is_full
        self._disk_is_full = shutil.disk_usage(self._app.home).free < _MIN_FREE_BYTES
        if self._disk_is_full and not was_full:
            self._report("disk", f"is full: {self._app.home} has under 64 MB free")

    def _tend_postgres(self) -> None:
        postgres = self._app.postgres
        if postgres and not postgres.running():
            self._report("postgres", "stopped, and is being restarted")
            try:
                postgres.attach()
            except (ViskaError, OSError) as fault:
                self._report("postgres", str(fault))
                time.sleep(5)

    def _tend(self, child: Child) -> None:
        log = self._logs / f"{child.name}.log"
        if child.process and (code := child.process.poll()) is not None:
            self._report(child.name, f"exited with {code}, and is being restarted; see {log}")
            _signal_group(child.process, signal.SIGKILL)
            child.process = None
            child.crashes = child.crashes + 1 if time.monotonic() - child.started < 60 else 0
            child.next_start = time.monotonic() + min(2**child.crashes - 1, 30)
        # A full disk must not take the supervisor down with it.
        with suppress(OSError):
            can_start = not child.needs or child.needs.exists()
            if not child.process and can_start and time.monotonic() >= child.next_start:
                with log.open("ab") as output:
                    child.process = subprocess.Popen(
                        child.command,
                        stdin=subprocess.DEVNULL,
                        stdout=output,
                        stderr=output,
                        cwd=self._logs,
                        start_new_session=True,
                        preexec_fn=_die_with_parent,
                    )
                child.started = time.monotonic()
            if log.stat().st_size > _MAX_LOG_BYTES:
                log.with_suffix(".old").write_bytes(log.read_bytes())
                os.truncate(log, 0)

    def _report(self, name: str, message: str) -> None:
        # The terminal may be gone, or a file on the full disk.
        with suppress(OSError):
            self._say(f"{name} {message}")
        self._app.errors.keep(Incident("platform", "supervisor", name, message, "critical"))

    def _stop_all(self) -> None:
        running = [child.process for child in self._children if child.process]
        for process in running:
            _signal_group(process, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
        for process in running:
            _signal_group(process, signal.SIGKILL)
            process.wait()
        # A killed run lets go of Postgres a moment after its parent has gone.
        time.sleep(0.2)


def _signal_group(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _is_listening(child: Child) -> bool:
    if child.port is None:
        return True
    with suppress(OSError), socket.create_connection(("127.0.0.1", child.port), timeout=0.2):
        return True
    return False
