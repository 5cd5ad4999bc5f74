"""Keeps bookings in step with the calendar, and the funnel with the outcomes."""

import dagster as dg

from assets.realestate import calls
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.jobs import asset_job, schedule
from viska_pipeline.wiring.realestate.calendar.feature import has_calendar

sync_bookings = asset_job(
    "sync_bookings",
    "realestate",
    [calls.bookings, calls.outcomes],
    "Settles bookings in doubt, and follows those that were moved or deleted in Google.",
)
build_funnel = asset_job(
    "build_funnel",
    "realestate",
    [calls.funnel],
    "Measures every lead again, and copies the funnel to its table.",
)


def define(app: App) -> dg.Definitions:
    every_quarter = schedule(sync_bookings, "7-59/15 * * * *", "UTC")
    return dg.Definitions(schedules=[every_quarter] if has_calendar(app) else [])
