"""The morning's CRM import, and the sweep for missed webhooks."""

import dagster as dg

from assets.realestate import outreach
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.jobs import asset_job, schedule
from viska_pipeline.realestate.outreach.caps import IMPORT_TIME
from viska_pipeline.wiring.realestate.outreach.feature import has_crm

crm_import = asset_job(
    "crm_import",
    "realestate",
    [outreach.import_runs, outreach.handoff],
    "Hands the best leads to the CRM, under the cap agreed for today.",
)
crm_sweep = asset_job(
    "crm_sweep",
    "realestate",
    dg.AssetSelection.assets("crm_sweeps", outreach.conversations),
    "Fetches what no webhook brought, and checks that no conversation has stalled.",
)


def define(app: App) -> dg.Definitions:
    morning = f"{IMPORT_TIME.minute} {IMPORT_TIME.hour} * * 1-6"
    schedules = [schedule(crm_import, morning), schedule(crm_sweep, "*/10 * * * *", "UTC")]
    return dg.Definitions(schedules=schedules if has_crm(app) else [])
