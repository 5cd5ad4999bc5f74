"""`viska up`: keeps Postgres and every child process alive, and stops them in order."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import psutil

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import disk
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.storage.files import make_private
from viska_pipeline.health.clock_steps import TOLERANCE, spell
from viska_pipeline.health.retention import trim_log
from viska_pipeline.wiring.health.watch.feature import recover_clock

_STOP_SECONDS = 20
_DYING_SECONDS = 10
_STEADY_SECONDS = 10
_PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    command: Sequence[str]
    port: int | None = None
    needs: Path | None = None
    """A socket that must exist before it starts."""
    plans_ahead: bool = False
    """It holds times in memory, and so starts afresh when the clock has gone back."""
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
        self._postgres_pid: int | None = None
        self._boot_time = _read_boot_time()
        # Zero asks for a look at the stored times: the clock may have gone back before this start.
        self._step: timedelta | None = timedelta()

    def run(self, stop: threading.Event, ready: Callable[[], None]) -> None:
        """Supervise until `stop`. `ready` is called once every child runs and answers."""
        announced = False
        # Nobody was left to report the end of a supervisor that did not stop its children.
        mark = self._logs / "supervising"
        if mark.exists():
            self._report("up", "had ended without stopping, and has been started again")
        with suppress(OSError):
            mark.touch()
        try:
            while not stop.is_set():
                self._tend_disk()
                self._tend_postgres()
                self._tend_clock()
                for child in self._children:
                    self._tend(child)
                if not announced and all(map(_is_up, self._children)):
                    announced = True
                    ready()
                # Some builds of Python time an event's wait by the clock that may go back.
                time.sleep(0.5)
        finally:
            _stop(self._children)
        mark.unlink(missing_ok=True)

    def _tend_disk(self) -> None:
        full = disk.find_full(self._app.home)
        if full and not self._disk_is_full:
            self._report("disk", full)
        self._disk_is_full = bool(full)

    def _tend_clock(self) -> None:
        was, self._boot_time = self._boot_time, _read_boot_time()
        moved = timedelta(seconds=self._boot_time - was)
        if moved > TOLERANCE:
            self._report("clock", f"jumped forward by {spell(moved)}; check the machine's time")
        elif -moved > TOLERANCE:
            self._step = -moved
            _stop([child for child in self._children if child.plans_ahead])
        if self._step is None:
            return
        try:
            if message := recover_clock(self._app, self._step):
                self._tell(f"clock {message}")
        except DatabaseDown:
            return  # It is tried again until Postgres answers.
        except Exception as fault:
            self._report(
                "clock", f"could not be checked against the stored times: {describe(fault)}"
            )
        self._step = None

    def _tend_postgres(self) -> None:
        if not (postgres := self._app.postgres):
            return
        # Any command starts it, so it may have died and come back since the last look.
        if not (pid := postgres.running()) or pid != (self._postgres_pid or pid):
            self._report("postgres", "stopped, and is being restarted")
            try:
                postgres.attach()
            except (ViskaError, OSError) as fault:
                cause = self._app.errors.check_disk() or fault
                self._report("postgres", f"cannot start: {cause}")
                time.sleep(5)
            pid = postgres.running()
        self._postgres_pid = pid
        trim_log(postgres.log)

    def _tend(self, child: Child) -> None:
        log = self._logs / f"{child.name}.log"
        if child.process and (code := child.process.poll()) is not None:
            self._report(child.name, f"exited with {code}, and is being restarted; see {log}")
            _signal_group(child.process, signal.SIGKILL)
            _back_off(child)
        can_start = not child.needs or child.needs.exists()
        if not child.process and can_start and time.monotonic() >= child.next_start:
            child.started = time.monotonic()
            try:
                self._start(child, log)
            except OSError as fault:
                self._report(child.name, f"cannot be started: {fault}")
                _back_off(child)
        trim_log(log)

    def _start(self, child: Child, log: Path) -> None:
        with ExitStack() as opened:
            try:
                output = opened.enter_context(log.open("ab"))
            except OSError as fault:
                # The work matters more than its log.
                output = None
                self._report(child.name, f"writes to the output of `viska up` instead: {fault}")
            child.process = subprocess.Popen(
                child.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self._logs,
                start_new_session=True,
                preexec_fn=_die_with_parent,
            )

    def _tell(self, line: str) -> None:
        # The terminal may be gone, or a file on the full disk.
        with suppress(OSError):
            self._say(line)

    def _report(self, name: str, message: str) -> None:
        self._app.errors.keep(Incident("platform", "supervisor", name, message, "critical"))
        self._tell(f"{name} {message}")


def _read_boot_time() -> float:
    """When the machine started, by today's clock. Only setting the clock changes it."""
    # Linux's monotonic clock stands still while the machine sleeps.
    return time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def _back_off(child: Child) -> None:
    child.process = None
    child.crashes = child.crashes + 1 if time.monotonic() - child.started < 60 else 0
    child.next_start = time.monotonic() + min(2**child.crashes - 1, 30)


def _stop(children: Sequence[Child]) -> None:
    running = [child.process for child in children if child.process]
    forks: list[psutil.Process] = []
    for process in running:
        with suppress(psutil.NoSuchProcess):
            forks += psutil.Process(process.pid).children(recursive=True)
        _signal_group(process, signal.SIGTERM)
    deadline = time.monotonic() + _STOP_SECONDS
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
    for process in running:
        _signal_group(process, signal.SIGKILL)
        process.wait()
    for child in children:
        child.process = None
    # A killed run lets go of Postgres only some time after its parent has gone.
    deadline = time.monotonic() + _DYING_SECONDS
    while any(map(_is_alive, forks)) and time.monotonic() < deadline:
        time.sleep(0.05)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # A zombie's other threads hold its files until they too have ended.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def _signal_group(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _is_up(child: Child) -> bool:
    if not child.process:
        return False
    if child.port is None:
        # One that keeps dying as it starts is not up.
        return not child.crashes or time.monotonic() - child.started > _STEADY_SECONDS
    with suppress(OSError), socket.create_connection(("127.0.0.1", child.port), timeout=0.2):
        return True
    return False
