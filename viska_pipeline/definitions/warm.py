"""The warm process: imports everything once, then forks the code server and each run.

It starts no thread and opens no connection, so each fork begins clean.
"""

import gc
import multiprocessing
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar

import dagster as dg
import orjson

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import LOCATION
from viska_pipeline.bootstrap.derived import dbt
from viska_pipeline.definitions.build import build_definitions

T = TypeVar("T")

_LOADED_LATER = (
    "dbt.task.build",
    "dbt_common.clients.agate_helper",
    "resources.launcher",
    "sqlalchemy.dialects.postgresql",
    "viska_pipeline.definitions.location",
    "viska_pipeline.fund.signals.reader",
)
# A caller sends its one line as soon as it has connected.
_REQUEST_SECONDS = 5


def serve_runs(app: App, code_socket: Path, warm_socket: Path) -> None:
    """Serve until SIGTERM, or until the code server ends."""
    (script,) = entry_points(group="console_scripts", name="dagster")
    dagster = partial(_call, script.load())
    build_definitions(app)
    app.once(dbt).manifest()
    for name in _LOADED_LATER:
        import_module(name)
    app.close()
    gc.collect()
    # A collection in a fork would otherwise copy every page that it shares with this process.
    gc.freeze()
    _serve(dagster, code_socket, warm_socket)


def _serve(dagster: Callable[[list[str]], None], code_socket: Path, warm_socket: Path) -> None:
    # A handler that raised would go unheard during a fork or a finaliser, which swallow faults.
    stops: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    with socket.socket(socket.AF_UNIX) as listener:
        warm_socket.unlink(missing_ok=True)
        listener.bind(str(warm_socket))
        listener.listen(128)
        server = _fork(dagster, ["api", "grpc", "--socket", str(code_socket), *LOCATION], listener)
        runs: dict[str, BaseProcess] = {}
        try:
            while server.is_alive() and not stops:
                if listener in wait([listener, *(run.sentinel for run in runs.values())], 1):
                    _answer(listener, dagster, runs)
                _clear_ended(listener, runs)
        finally:
            # The supervisor may be gone, so nobody else would end them.
            for process in (server, *runs.values()):
                process.terminate()
    sys.exit(1)


def _answer(
    listener: socket.socket, dagster: Callable[[list[str]], None], runs: dict[str, BaseProcess]
) -> None:
    """Start or interrupt one run. A fault here fails that launch alone, as its caller hears no."""
    with suppress(OSError, ValueError), listener.accept()[0] as line:
        line.settimeout(_REQUEST_SECONDS)
        with line.makefile("rb") as request:
            run_id, arguments = orjson.loads(request.readline())
        if arguments:
            runs[run_id] = _fork(dagster, arguments, listener, line)
        elif run_id in runs:
            # Dagster takes this for an interrupt, and ends the run as canceled.
            runs[run_id].terminate()
        line.sendall(b"y" if run_id in runs else b"n")


def _clear_ended(listener: socket.socket, runs: dict[str, BaseProcess]) -> None:
    for run_id, process in list(runs.items()):
        if process.exitcode is not None and runs.pop(run_id).exitcode:
            # If this fails too, the `orphaned_runs` sensor will find the run.
            with suppress(OSError):
                _fork(_report_death, run_id, listener)
    # Reaps the forks that reported a death.
    multiprocessing.active_children()


def _fork(work: Callable[[T], None], argument: T, *inherited: socket.socket) -> BaseProcess:
    def begin() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        for each in inherited:
            each.close()
        work(argument)

    process = multiprocessing.get_context("fork").Process(target=begin)
    # Until the fork has dropped this process's handler, a SIGTERM meant for it must wait.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    return process


def _call(command: Callable[[], None], arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    command()


def _report_death(run_id: str) -> None:
    with dg.DagsterInstance.get() as instance:
        run = instance.get_run_by_id(run_id)
        if run and run.status == dg.DagsterRunStatus.CANCELING:
            instance.report_run_canceled(run)
        elif run and not run.is_finished:
            instance.report_run_failed(run, "The process of this run has died.")
