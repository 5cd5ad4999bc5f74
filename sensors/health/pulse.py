"""Dagster's sign of life, and its look at the worker."""

import dagster as dg

from resources.app import Database, app_from
from resources.platform.alerts import Slack, Telegram
from viska_pipeline.wiring.health.watch.feature import watchdog


@dg.sensor(
    description="Tells the watchdog that the daemon lives, and alerts if the worker does not.",
    minimum_interval_seconds=20,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def pulse(database: Database, telegram: Telegram, slack: Slack) -> dg.SkipReason:
    app = app_from(database, telegram, slack)
    troubles = app.once(watchdog).look("daemon", app.now())
    return dg.SkipReason("; ".join(each.text for each in troubles) or "The worker is alive.")
