"""One schedule for each filing source, so that no portal is asked for everything at once."""

import dagster as dg

from assets.realestate.filings import SOURCE_TAG
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.jobs import Job, asset_job
from viska_pipeline.realestate.filings.sources.registry import Source
from viska_pipeline.wiring.realestate.filings.feature import find_source, registry


def _schedule(app: App, job: Job, source: Source) -> dg.ScheduleDefinition:
    @dg.schedule(
        source.cron,
        job=job,
        name=f"pull_{source.name.replace('-', '_')}",
        description=f"Fetches {source.name}, unless it is fed by files.",
        execution_timezone="America/Chicago",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def tick() -> dg.RunRequest | dg.SkipReason:
        if find_source(app, source.name).feed != "files":
            return dg.RunRequest(tags={SOURCE_TAG: source.name})
        if source.connector:
            return dg.SkipReason("Its connector is off; switch it on under Import, Sources.")
        return dg.SkipReason("It is fed by dropped and posted files, which need no fetching.")

    return tick


def define(app: App) -> dg.Definitions:
    job = asset_job(
        "pull_filings", "realestate", ["filing_pulls"], "Fetches from one source, or from all."
    )
    sources = app.once(registry).sources.values()
    return dg.Definitions(jobs=[job], schedules=[_schedule(app, job, source) for source in sources])
