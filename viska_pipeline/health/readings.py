"""What health has on record, as the console, the commands and the brief show it."""

from datetime import date, datetime
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.health.timetable import FUNDING, SECTION_HEALTH

Row = dict[str, Any]


def read_gauges(tx: Tx, now: datetime) -> list[Row]:
    """The rows of `section_health` in order, each with `stale`."""
    found = rows(tx, "SELECT * FROM section_health WHERE computed_at IS NOT NULL ORDER BY position")
    return [row | {"stale": bool(SECTION_HEALTH.missed(row["computed_at"], now))} for row in found]


def read_heartbeats(tx: Tx, now: datetime) -> list[Row]:
    """`status` is ok, failed, blocked, unknown or stale. Trouble comes first."""
    return rows(tx, "SELECT * FROM heartbeats_at(%s) ORDER BY status = 'ok', script_name", [now])


def read_funding(tx: Tx, now: datetime) -> list[Row]:
    """Each vendor of the latest reading, with `level` and `stale`. None is unknown."""
    found = rows(
        tx,
        "SELECT funding.*, level FROM funding LEFT JOIN funding_state ON key = vendor"
        " WHERE read_at = (SELECT max(read_at) FROM funding) ORDER BY vendor",
    )
    for row in found:
        row["stale"] = bool(FUNDING.missed(row["read_at"], now))
        if day_of(row["read_at"]) != day_of(now):
            row["spent_today"] = None
    return found


def read_brief(tx: Tx, day: date | None = None) -> Row | None:
    """A day's brief, or the latest. `delivery` is its message's status in the outbox."""
    found = rows(
        tx,
        "SELECT brief.*, status AS delivery, result AS receipt"
        " FROM daily_intelligence AS brief LEFT JOIN outbox ON id = outbox_id"
        " WHERE brief_date = coalesce(%s, brief_date) ORDER BY brief_date DESC LIMIT 1",
        [day],
    )
    return found[0] if found else None


def read_installed_at(tx: Tx) -> datetime:
    """Nothing can have been due before this."""
    installed_at: datetime = value(tx, "SELECT min(applied_at) FROM schema_migrations")
    return installed_at
