"""The backup's job, and its schedule, which exists only when it is switched on."""

import dagster as dg

from resources.app import Database
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.settings import BackupSettings
from viska_pipeline.bootstrap.platform.backups import NIGHTLY, is_due
from viska_pipeline.definitions.jobs import asset_job


def define(app: App) -> dg.Definitions:
    summary = "Takes a backup, reads it back, and deletes the oldest."
    job = asset_job(NIGHTLY.job, "platform", ["backups"], summary)

    @dg.schedule(
        "30 * * * *",
        job=job,
        execution_timezone="America/Chicago",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def backup_schedule(database: Database) -> dg.RunRequest | dg.SkipReason:
        """Runs at 02:30, and each hour after that until there is a good backup."""
        return dg.RunRequest() if is_due(database.app) else dg.SkipReason("no backup is due")

    is_on = app.section(BackupSettings).nightly
    return dg.Definitions(jobs=[job], schedules=[backup_schedule] if is_on else [])
