"""No run fails, or dies, without an incident."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg

from resources.app import Database, run_is_alive
from sensors.platform.recoveries import close_recovered
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import redact

DOMAIN_TAG = "viska/domain"
# Its steps run on other machines, so no claim shows whether it is alive.
CELERY_TAG = "viska/spread"
_REPORTED_TAG = "viska/reported"
# A run takes its claim a moment after it starts, and drops it a moment before it ends.
_GRACE_SECONDS = 30
# Before that its process must load the definitions, which takes seconds on an idle machine.
_START_SECONDS = 120
_UNSTARTED = (dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING)


@dataclass(frozen=True)
class StepFailure:
    step: str
    reason: str
    exit_code: int
    reported: bool = False
    """The step has opened its own incident."""


def _step_failures(instance: dg.DagsterInstance, run_id: str) -> list[StepFailure]:
    """Why each failed step failed. A step or blocking check may carry `exit_code` metadata."""
    types = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.ASSET_CHECK_EVALUATION}
    checks: dict[str, StepFailure] = {}
    failures = []
    for entry in instance.all_logs(run_id, of_type=types):
        data: Any = entry.get_dagster_event().event_specific_data
        step = entry.step_key or "run"
        if isinstance(data, dg.AssetCheckEvaluation):
            if not data.passed and data.blocking and data.severity == dg.AssetCheckSeverity.ERROR:
                reason = f"{data.check_name}: {data.description}"
                code, reported = _exit_code(data.metadata), "reported" in data.metadata
                checks.setdefault(step, StepFailure(step, reason, code, reported))
            continue
        error = data.error.cause or data.error
        given = data.user_failure_data
        reason = (given and given.description) or error.message.strip().partition("\n")[0]
        metadata = given.metadata if given else {}
        fault = StepFailure(step, redact(reason), _exit_code(metadata), "reported" in metadata)
        failures.append(checks.get(step, fault))
    return failures


def _exit_code(metadata: Mapping[str, dg.MetadataValue[Any]]) -> int:
    return int(metadata["exit_code"].value or 1) if "exit_code" in metadata else 1


def _crash(instance: dg.DagsterInstance, run_id: str) -> StepFailure:
    reason = "the run failed"
    for entry in instance.all_logs(run_id, of_type=dg.DagsterEventType.RUN_FAILURE):
        event = entry.get_dagster_event()
        # A run that was failed from outside has no data of its own.
        error = event.job_failure_data.error if event.event_specific_data else None
        reason = (error.cause or error).message if error else event.message or reason
    return StepFailure("run", redact(reason.strip().replace(run_id, "this run")), 1)


def record_failure(app: App, instance: dg.DagsterInstance, run_id: str) -> list[StepFailure]:
    """Raise an incident for each failed step, or for the run if it died between steps."""
    failures = _step_failures(instance, run_id) or [_crash(instance, run_id)]
    run = instance.get_run_by_id(run_id)
    if run and _REPORTED_TAG not in run.tags:
        domain = run.tags.get(DOMAIN_TAG, "platform")
        for failure in (each for each in failures if not each.reported):
            app.errors.report(Incident(domain, run.job_name, failure.step, failure.reason))
        instance.add_run_tags(run_id, {_REPORTED_TAG: "true"})
    return failures


def _is_quiet(instance: dg.DagsterInstance, run_id: str, now: float) -> bool:
    latest = instance.get_records_for_run(run_id, limit=1, ascending=False).records
    return all(now - each.timestamp > _GRACE_SECONDS for each in latest)


def fail_orphans(app: App, instance: dg.DagsterInstance, now: float) -> int:
    """Fail the runs whose process has gone. The launcher knows only of those that it forked."""
    active = [*_UNSTARTED, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    failed = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=active)):
        run_id, status = record.dagster_run.run_id, record.dagster_run.status
        if status in _UNSTARTED:
            # Left by a daemon that died while launching it, it would block its kind for good.
            overdue = now - record.create_timestamp.timestamp() > _START_SECONDS
        else:
            on_celery = CELERY_TAG in record.dagster_run.tags
            overdue = not on_celery and now - (record.start_time or 0) > _GRACE_SECONDS
        if overdue and not run_is_alive(app, run_id) and _is_quiet(instance, run_id, now):
            # It may have moved on since the list was read.
            run = instance.get_run_by_id(run_id)
            if run and run.status == status:
                instance.report_run_failed(run, "The process of this run has died.")
                failed += 1
    return failed


def record_missed_failures(app: App, instance: dg.DagsterInstance, now: float) -> None:
    """`run_failures` sees a run once at most, and not at all if it failed before the first tick."""
    before = datetime.fromtimestamp(now - _GRACE_SECONDS, UTC)
    failed = dg.RunsFilter(
        statuses=[dg.DagsterRunStatus.FAILURE],
        updated_after=before - timedelta(days=1),
        updated_before=before,
    )
    for run in instance.get_runs(failed):
        if _REPORTED_TAG not in run.tags:
            record_failure(app, instance, run.run_id)


@dg.run_failure_sensor(
    description="Writes every failed run to the error table.",
    monitor_all_code_locations=True,
    minimum_interval_seconds=20,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def run_failures(context: dg.RunFailureSensorContext, database: Database) -> None:
    record_failure(database.app, context.instance, context.dagster_run.run_id)


@dg.sensor(
    description="Fails runs whose process has died, so that their work is picked up again.",
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def orphaned_runs(context: dg.SensorEvaluationContext, database: Database) -> dg.SkipReason:
    app = database.app
    failed = fail_orphans(app, context.instance, time.time())
    record_missed_failures(app, context.instance, time.time())
    close_recovered(app, context.instance)
    return dg.SkipReason(f"{failed} orphans were failed")
