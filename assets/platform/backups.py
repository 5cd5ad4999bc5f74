"""The nightly backup."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from assets.checks import SWEPT_UP, Check, is_swept_up
from assets.tables import OWN_SCHEDULE
from resources.app import FileStore, app_from, keys_of
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.settings import BackupSettings
from viska_pipeline.bootstrap.platform.backups import back_up_tonight, backup_is_recent


# It reads every table, but depends on none: no gate may stop a backup.
@dg.asset(
    group_name="platform",
    tags={OWN_SCHEDULE: ""},
    required_resource_keys=keys_of(FileStore),
)
def backups(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
    """One verified archive a night of the database and the stored files. See `[backup]`."""
    app = app_from(*context.resources)
    facts = {"skipped": SWEPT_UP} if is_swept_up(context, app) else back_up_tonight(app)
    return dg.MaterializeResult(metadata=facts)


def symptoms(app: App) -> Iterator[tuple[str, Check]]:
    if app.section(BackupSettings).nightly:
        fact = "The last good backup is under backup.stale_hours old. If not, run `viska backup`."
        yield "backups", Check("backup_is_recent", fact, backup_is_recent)
