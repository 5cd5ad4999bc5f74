"""The schedules of the prep queue and the listing batch. Each exists only when it is set."""

import dagster as dg

from resources.app import Database
from sensors.platform.runs import DOMAIN_TAG
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.jobs import schedule
from viska_pipeline.realestate.enrichment import listings, queue
from viska_pipeline.realestate.enrichment.settings import ListingSettings, PrepSettings


def _starter(name: str, kind: str, summary: str) -> dg.JobDefinition:
    """A job that only makes the request. The sensor runs it, like one that came by its route."""

    @dg.op(name=f"request_{name}")
    def request(database: Database) -> None:
        app = database.app
        app.db.call(queue.submit_unless_running, kind, app.now())

    @dg.job(name=name, description=summary, tags={DOMAIN_TAG: "realestate"})
    def job() -> None:
        request()

    return job


def define(app: App) -> dg.Definitions:
    prep = _starter("start_prep", queue.KIND, "Starts the prep queue.")
    batch = _starter("recheck_listings", listings.KIND, "Starts a batch of listing checks.")
    crons = (
        (prep, app.section(PrepSettings).schedule),
        (batch, app.section(ListingSettings).schedule),
    )
    return dg.Definitions(
        jobs=[prep, batch], schedules=[schedule(job, cron) for job, cron in crons if cron]
    )
