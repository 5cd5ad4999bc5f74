"""The proposer's job, and its schedule, which exists only when it is switched on."""

import dagster as dg

from assets.realestate.buyers import PROPOSER
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.jobs import asset_job, schedule
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings


def define(app: App) -> dg.Definitions:
    summary = "Proposes each new county that enough buyers want."
    job = asset_job("propose_counties", DOMAIN, ["proposer_runs", "proposals"], summary)
    is_on = app.section(BuyerSettings).propose_daily
    return dg.Definitions(jobs=[job], schedules=[schedule(job, PROPOSER.crons)] if is_on else [])
