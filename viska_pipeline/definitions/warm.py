"""The warm process: imports everything once, then forks the code server and each run.

It starts no thread and opens no connection, so each fork begins clean.
"""

import gc
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import dagster as dg
import orjson

from viska_pipeline.adapters.dbt import warm_up
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import LOCATION
from viska_pipeline.definitions.build import build_definitions

_LOADED_LATER = (
    "resources.launcher",
    "psycopg2",
    "sqlalchemy.dialects.postgresql",
    "viska_pipeline.definitions.location",
)


def serve_runs(app: App, code_socket: Path, warm_socket: Path) -> None:
    """Serve until the code server ends."""
    gc.disable()
    (script,) = entry_points(group="console_scripts", name="dagster")
    dagster = partial(_call, script.load())
    for name in _LOADED_LATER:
        import_module(name)
    build_definitions(app)
    warm_up()
    app.close()
    gc.collect()
    # A collection in a fork would otherwise copy every page that it shares with this process.
    gc.freeze()
    gc.enable()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    with socket.socket(socket.AF_UNIX) as listener:
        warm_socket.unlink(missing_ok=True)
        listener.bind(str(warm_socket))
        listener.listen(128)
        _Forks(listener).serve(dagster, ["api", "grpc", "--socket", str(code_socket), *LOCATION])


class _Forks:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._runs: dict[int, str] = {}
        self._stopping = False

    def serve(self, dagster: Callable[[list[str]], None], code_server: list[str]) -> None:
        server = self._fork(partial(dagster, code_server))
        signal.signal(signal.SIGTERM, self._stop)
        while not self._stopping and server not in self._reap():
            if select.select([self._listener], [], [], 1)[0]:
                # A caller that hangs up, or a fork that is refused, fails that launch alone.
                with suppress(OSError, ValueError), self._listener.accept()[0] as line:
                    line.settimeout(5)
                    with line.makefile("rb") as request:
                        run_id, arguments = orjson.loads(request.readline())
                    if arguments:
                        self._runs[self._fork(partial(dagster, arguments), line)] = run_id
                    line.sendall(b"y" if arguments or self._interrupt(run_id) else b"n")
        # The supervisor may be gone, so nobody else would end them.
        for pid in (server, *self._runs):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        self._listener.close()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        sys.exit(0 if self._stopping else 1)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _interrupt(self, run_id: str) -> bool:
        pids = [pid for pid, running in self._runs.items() if running == run_id]
        for pid in pids:
            os.kill(pid, signal.SIGINT)
        return bool(pids)

    def _reap(self) -> list[int]:
        ended = []
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                pid = 0
            if not pid:
                return ended
            ended.append(pid)
            if (run_id := self._runs.pop(pid, None)) and status:
                # If this fails too, the `orphaned_runs` sensor will find the run.
                with suppress(OSError):
                    self._fork(partial(_report_death, run_id, os.waitstatus_to_exitcode(status)))

    def _fork(self, work: Callable[[], None], *inherited: socket.socket) -> int:
        if pid := os.fork():
            return pid
        code = 1
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            for each in (self._listener, *inherited):
                each.close()
            work()
            code = 0
        except BaseException:
            traceback.print_exc()
        finally:
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(code)


def _call(command: Callable[[], None], arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    try:
        command()
    except SystemExit as end:
        if end.code:
            raise


def _report_death(run_id: str, code: int) -> None:
    with dg.DagsterInstance.get() as instance:
        run = instance.get_run_by_id(run_id)
        if run and run.status == dg.DagsterRunStatus.CANCELING:
            instance.report_run_canceled(run)
        elif run and not run.is_finished:
            instance.report_run_failed(run, f"The process of this run has died, with code {code}.")
