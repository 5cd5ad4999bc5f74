"""How a submitted run gets a process."""

import os
import socket

import dagster as dg
import orjson

from resources.dagster_internals import LaunchRunContext, instance_of, run_arguments
from viska_pipeline.bootstrap.dagster_home import BACKFILL_TAG, WARM_SOCKET_VARIABLE

# The warm process may be starting again.
_ANSWER_SECONDS = 60


class BackfillQueue(dg.QueuedRunCoordinator):
    """A backfill's runs wait their turn. Others start at once: the sensors keep one per kind."""

    def submit_run(self, context: dg.SubmitRunContext) -> dg.DagsterRun:
        run = context.dagster_run
        if BACKFILL_TAG in run.tags or run.status != dg.DagsterRunStatus.NOT_STARTED:
            return super().submit_run(context)
        return instance_of(self).launch_run(run.run_id, context.workspace)


class WarmLauncher(dg.DefaultRunLauncher):
    """Asks the warm process to fork each run. Without one, as in `viska dev`, it is Dagster's."""

    def launch_run(self, context: LaunchRunContext) -> None:
        if WARM_SOCKET_VARIABLE not in os.environ:
            return super().launch_run(context)
        run = context.dagster_run
        if not _ask(run.run_id, run_arguments(instance_of(self), run)):
            raise ConnectionError("the warm process could not start this run; see logs/code.log")
        return None

    def terminate(self, run_id: str) -> bool:
        if WARM_SOCKET_VARIABLE not in os.environ:
            return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]
        instance = instance_of(self)
        run = instance.get_run_by_id(run_id)
        if not run or run.is_finished:
            return False
        instance.report_run_canceling(run)
        return _ask(run_id, None)


def _ask(run_id: str, arguments: list[str] | None) -> bool:
    """Start a run with these arguments, or with none interrupt it."""
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(_ANSWER_SECONDS)
        line.connect(os.environ[WARM_SOCKET_VARIABLE])
        line.sendall(orjson.dumps([run_id, arguments]) + b"\n")
        return line.recv(1) == b"y"
