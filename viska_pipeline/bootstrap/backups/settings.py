"""The settings of backups."""

from pydantic import Field

from viska_pipeline.core.settings import Section

# In the home: the default place of backups, and the mark of a restore that has not finished.
FOLDER = "backups"
UNFINISHED = "restore-unfinished"
LOCK = "backup.lock"


class BackupSettings(Section):
    """Backups, every night and before an upgrade. They are not encrypted."""

    table = "backup"
    nightly: bool = Field(
        True, description="Back up at 02:30 in Chicago, or as soon after as can be."
    )
    to: str | None = Field(
        None,
        description="A folder that exists, or s3://bucket/folder with [cluster]'s keys."
        " Unset, it is backups/ in the home.",
    )
    keep_days: int = Field(7, ge=1, description="How many days' backups are kept, one for each.")
    keep_upgrade_days: int = Field(30, ge=1, description="How long one from before an upgrade is.")
    stale_hours: int = Field(36, ge=26, description="The check fails when the last is this old.")
    before_upgrade: bool = Field(
        True, description="Back up before a new release changes the database, or do not change it."
    )
