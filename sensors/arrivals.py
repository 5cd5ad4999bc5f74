"""Launches one batched run for each kind of arrival that has work."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import dagster as dg

from resources.app import Database
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.incoming.landing import SETTLE_SECONDS, files_under

# After a failed run, and between runs that only record what the live path has already done.
_PAUSE_SECONDS = 60


def _may_launch(context: dg.SensorEvaluationContext, job: str, *, live: bool) -> bool:
    runs = context.instance.get_run_records(dg.RunsFilter(job_name=job), limit=1)
    if not runs:
        return True
    last = runs[0].dagster_run
    rested = time.time() - runs[0].update_timestamp.timestamp() > _PAUSE_SECONDS
    return last.is_finished and (rested or (last.is_success and not live))


def _let_files_settle(app: App) -> None:
    """A file that has only just been dropped is worth a moment's wait, not a whole cycle's."""
    changed = []
    for path in files_under(app.landing.root):
        with suppress(OSError):
            changed.append(path.stat().st_ctime)
    waits = (at + SETTLE_SECONDS - time.time() for at in changed)
    time.sleep(max((wait for wait in waits if 0 < wait <= SETTLE_SECONDS), default=0))


def _files_waiting(app: App) -> set[str]:
    _let_files_settle(app)
    dropped = {name for name in app.file_kinds if app.landing.ready(app.kinds[name])}
    return dropped | (app.inbox.needing_a_run() & {*app.file_kinds})


def _others_waiting(app: App) -> set[str]:
    return app.inbox.needing_a_run() - {*app.file_kinds}


def is_idle(app: App, sensor: str) -> bool:
    """Whether a tick would find nothing. On a fault the tick is made, and reports it."""
    waiting = {"landing": _files_waiting, "webhooks": _others_waiting}.get(sensor)
    with suppress(Exception):
        return bool(waiting and not waiting(app))
    return False


def arrival_sensors(
    jobs: Mapping[str, Any], on_celery: Mapping[str, dg.JobDefinition], files: Sequence[str]
) -> list[dg.SensorDefinition]:
    """The mappings give a kind's job. Attempts live in the inbox, so there are no run keys."""

    def launch(
        context: dg.SensorEvaluationContext, app: App, kinds: set[str]
    ) -> Iterator[dg.RunRequest]:
        for kind in sorted(kinds & jobs.keys()):
            names = [jobs[kind].name]
            if kind in on_celery and app.inbox.has_due(kind):
                names.append(on_celery[kind].name)
            for name in names:
                if _may_launch(context, name, live=app.kinds[kind].live):
                    yield dg.RunRequest(job_name=name)

    def options(kinds: set[str]) -> dict[str, Any]:
        return {
            "jobs": [
                each[kind] for each in (jobs, on_celery) for kind in sorted(kinds & each.keys())
            ],
            "minimum_interval_seconds": 3,
            "default_status": dg.DefaultSensorStatus.RUNNING,
        }

    def landing(context: dg.SensorEvaluationContext, database: Database) -> Iterator[dg.RunRequest]:
        """Files that were dropped, uploaded or ingested."""
        yield from launch(context, database.app, _files_waiting(database.app))

    def webhooks(
        context: dg.SensorEvaluationContext, database: Database
    ) -> Iterator[dg.RunRequest]:
        """Deferred webhooks, and what the live path has written."""
        yield from launch(context, database.app, _others_waiting(database.app))

    ticks = ((landing, jobs.keys() & {*files}), (webhooks, jobs.keys() - {*files}))
    return [
        dg.sensor(description=tick.__doc__, **options(kinds))(tick)
        for tick, kinds in ticks
        if kinds
    ]
