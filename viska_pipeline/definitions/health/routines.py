"""Health's jobs, each on the schedule that its timetable gives."""

from datetime import date, datetime, timedelta
from typing import Any

import dagster as dg

from assets.health.symptoms import list_watched
from assets.tables import key
from resources.app import Database, FileStore, app_from
from sensors.platform.runs import DOMAIN_TAG
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.archive import taking_turns
from viska_pipeline.bootstrap.dagster_home import connect_storage
from viska_pipeline.core.monitoring import events
from viska_pipeline.definitions.jobs import schedule
from viska_pipeline.health import dagster_tables, incidents, retention, timetable
from viska_pipeline.health.settings import DOMAIN, HealthSettings

_TAGS = {DOMAIN_TAG: DOMAIN}
_MAX_RUNS = 5000
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_DAY_TAGS = ("dagster/partition", "dagster/asset_partition_range_start")


def _counting(workflow: str, counter: str) -> set[dg.HookDefinition]:
    @dg.failure_hook(name=f"count_{counter}", required_resource_keys={"database"})
    def count(context: dg.HookContext) -> None:
        app = context.resources.database.app
        app.db.call(events.count, workflow, {counter: 1}, app.now())

    return {count}


def _covers_days(run: dg.DagsterRun) -> bool:
    try:
        return bool(date.fromisoformat(next(filter(None, map(run.tags.get, _DAY_TAGS)), "")))
    except ValueError:
        return False


def _prune_runs(instance: dg.DagsterInstance, before: datetime, oldest: datetime) -> int:
    """Runs of daily partitions stay as long as events: their logs say which days are built."""
    old = dg.RunsFilter(statuses=_ENDED, created_before=before)
    # Newest first, so that the runs that stay never hide the ones that should go.
    expired = [
        record.dagster_run.run_id
        for record in instance.get_run_records(old, limit=_MAX_RUNS)
        if not _covers_days(record.dagster_run)
        or record.create_timestamp.timestamp() < oldest.timestamp()
    ]
    for run_id in expired:
        instance.delete_run(run_id)
    return len(expired)


@dg.op
def prune(context: dg.OpExecutionContext, database: Database, file_store: FileStore) -> None:
    app = app_from(database, file_store)
    settings, now = app.section(HealthSettings), app.now()
    before = now - timedelta(days=settings.keep_days)
    runs_before = now - timedelta(days=settings.keep_run_days)
    with app.db.connection() as connection, connect_storage(app) as storage:
        pruned = {
            "rows_deleted": retention.prune_rows(connection, before),
            "answers_dropped": retention.prune_answers(connection, before),
            "runs_deleted": _prune_runs(context.instance, runs_before, before),
            "run_leftovers_deleted": dagster_tables.prune(storage, now, runs_before, before),
            "dbt_leftovers_deleted": retention.prune_dbt(connection, app.settings.cache / "dbt"),
            "files_deleted": retention.prune_home(app.home, before),
        }
        # A backup that is under way has already listed the files that it needs. This also
        # clears the drafts of killed processes.
        with taking_turns(app):
            pruned["files_deleted"] += sum(feature.prune(app) for feature in app.features)
        events.count(connection, "intake-retention", {"prune_runs": 1, **pruned}, now)
    context.add_output_metadata(pruned)


@dg.op
def reap(context: dg.OpExecutionContext, database: Database) -> None:
    app = database.app
    context.add_output_metadata({"closed": app.db.transact(incidents.reap, app.now())})


@dg.job(name="retention", tags=_TAGS, hooks=_counting("intake-retention", "prune_errors"))
def _retention() -> None:
    """Deletes old bookkeeping, Dagster's old history, outdated rolls and leftovers."""
    prune()


@dg.job(name="reap_errors", tags=_TAGS)
def _reaper() -> None:
    """Closes incidents that have stopped while their workflow kept working."""
    reap()


def _select(*tables: str) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*map(key, tables))


def define(app: App) -> dg.Definitions:
    watched = [dg.AssetCheckKey(key(table), check.name) for table, check in list_watched(app)]
    # No sensor watches the rest of landing/.
    watched.append(dg.AssetCheckKey(key("inbox"), "landing_is_tidy"))
    asset_jobs: list[tuple[timetable.Routine, dg.AssetSelection, str, Any]] = [
        (
            timetable.AGGREGATION,
            _select("observability.intake_slots_daily", "intake_governor"),
            "Sums counter events by slot and by day.",
            _counting("intake-aggregation", "aggregation_errors"),
        ),
        (
            timetable.SECTION_HEALTH,
            _select("section_health") | dg.AssetSelection.checks(*watched),
            "Computes the metrics, and looks for work that has silently stopped.",
            None,
        ),
        (
            timetable.END_OF_DAY,
            _select("daily_rollups"),
            "Closes the day, and any night that was missed.",
            _counting("eod-rollup", "eod_rollup_errors"),
        ),
        (
            timetable.HEARTBEATS,
            _select("probe_results", "heartbeats"),
            "Probes each credential and signed-in page.",
            _counting("heartbeats", "heartbeat_errors"),
        ),
        (
            timetable.FUNDING,
            _select("funding", "funding_state"),
            "Reads each vendor's balance or spend.",
            _counting("funding", "funding_errors"),
        ),
        (
            timetable.BRIEF,
            _select("daily_intelligence"),
            "Builds the morning brief, and queues it for 05:20.",
            _counting(incidents.WORKFLOW, "brief_errors"),
        ),
    ]
    schedules = [
        schedule(_retention, timetable.RETENTION.crons),
        schedule(_reaper, timetable.REAPER.crons),
    ]
    for routine, selection, summary, hooks in asset_jobs:
        job = dg.define_asset_job(
            routine.job, selection, description=summary, tags=_TAGS, hooks=hooks
        )
        schedules.append(schedule(job, routine.crons))
    return dg.Definitions(schedules=schedules)
