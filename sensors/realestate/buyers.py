"""Ends a deed pull whose sender is silent, and rebuilds markets that are behind their deeds."""

import dagster as dg

from resources.app import Database
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.buyers.ranking.handlers import name_staleness
from viska_pipeline.wiring.realestate.buyers.feature import deed_pulls


@dg.sensor(
    description="Files an arrival for each deed pull whose sender has gone quiet.",
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def quiet_deed_pulls(database: Database) -> dg.SkipReason:
    app = database.app
    with app.db.connection() as connection:
        due = app.once(deed_pulls).list_due(connection)
        for pull in due:
            event_id = f"{pull.pull_id}:{len(pull.digests)}"
            inbox.add(connection, inbox.envelope("deeds-quiet", app.now(), event_id=event_id))
    return dg.SkipReason(f"{len(due)} pulls have gone quiet")


@dg.sensor(
    description="Rebuilds the rankings and buy boxes when they are behind the stored deeds.",
    job_name="derived",
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def stale_markets(
    context: dg.SensorEvaluationContext, database: Database
) -> dg.RunRequest | dg.SkipReason:
    """One run for each state of the deeds, so that a failing build is not repeated."""
    app = database.app
    running = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED])
    rebuilders = ("derived", "daily", "apply_deeds", "apply_zip_buyers")
    if any(run.job_name.startswith(rebuilders) for run in context.instance.get_runs(running)):
        return dg.SkipReason("a run that rebuilds them is under way")
    behind = app.db.call(name_staleness)
    return dg.RunRequest(run_key=behind) if behind else dg.SkipReason("they are up to date")
