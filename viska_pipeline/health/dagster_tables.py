"""Upkeep of Dagster's own database that Dagster does not do. tests/health pins these tables."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, value

_KEEP_TICKS = timedelta(days=90)
_UNFINISHED = "SELECT run_id FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
# Each has a column of JSON with Unix times in it. The last event says whether a run still lives.
_TIMED = (
    ("jobs", "job_body", "true"),
    ("instigators", "instigator_body", "true"),
    (
        "event_logs",
        "event",
        f"id IN (SELECT max(id) FROM event_logs WHERE run_id IN ({_UNFINISHED}) GROUP BY run_id)",
    ),
)
_PULL_BACK = (
    "DELETE FROM job_ticks WHERE timestamp > %(now)s",
    # Otherwise a schedule that fired early would take its true time for a repeat.
    """DELETE FROM run_tags WHERE key = 'dagster/scheduled_execution_time'
        AND value::timestamptz AT TIME ZONE 'UTC' > %(now)s""",
    """UPDATE runs SET update_timestamp = %(now)s,
        create_timestamp = least(create_timestamp, %(now)s),
        start_time = CASE WHEN start_time > %(unix)s THEN %(unix)s ELSE start_time END
    WHERE update_timestamp > %(now)s""",
)
_RUN_IS_GONE = "NOT EXISTS (SELECT FROM runs WHERE runs.run_id = old.run_id)"
_PRUNE = (
    # The last result of each check, and the last event of each sort on an asset, are its state.
    f"""DELETE FROM asset_check_executions AS old WHERE {_RUN_IS_GONE}
        AND create_timestamp < %(runs)s AND id NOT IN (
            SELECT max(id) FROM asset_check_executions GROUP BY asset_key, check_name
        )""",
    f"""DELETE FROM event_logs AS old WHERE timestamp < %(runs)s AND {_RUN_IS_GONE}
        AND id NOT IN (
            SELECT max(id) FROM event_logs WHERE asset_key IS NOT NULL
            GROUP BY asset_key, dagster_event_type
        )""",
    """DELETE FROM asset_event_tags
        WHERE NOT EXISTS (SELECT FROM event_logs WHERE event_logs.id = event_id)""",
    # A snapshot is stored just before its run, so the newest ones may be about to be used.
    """WITH used AS (
        SELECT id FROM snapshots WHERE snapshot_id IN (
            SELECT snapshot_id FROM runs
            UNION SELECT substring(run_body FROM '"execution_plan_snapshot_id": "(\\w+)"') FROM runs
        )
    ) DELETE FROM snapshots WHERE id NOT IN (TABLE used) AND id < (SELECT max(id) FROM used)""",
    # Dagster purges only the ticks of the sensors and schedules that still run.
    "DELETE FROM job_ticks WHERE timestamp < %(ticks)s",
    "DELETE FROM bulk_actions WHERE timestamp < %(backfills)s AND status <> 'REQUESTED'",
)


def pull_back(tx: Tx, now: datetime) -> None:
    """A sensor or schedule whose last tick lies ahead would not tick until then."""
    if not _has_tables(tx):
        return
    for table, column, which in _TIMED:
        for row_id, text in tx.execute(
            f"SELECT id, {column} FROM {table} WHERE {which}"
        ).fetchall():
            mended = json.loads(text, object_hook=lambda part: _no_later(part, now.timestamp()))
            if mended != json.loads(text):
                query = f"UPDATE {table} SET {column} = %s WHERE id = %s"
                tx.execute(query, [json.dumps(mended), row_id])
    for statement in _PULL_BACK:
        tx.execute(statement, {"now": _naive(now), "unix": now.timestamp()})


def prune(tx: Tx, now: datetime, runs_before: datetime, backfills_before: datetime) -> int:
    """Delete what Dagster leaves behind when a run is deleted, and what belongs to no run."""
    if not _has_tables(tx):
        return 0
    limits = {"runs": runs_before, "backfills": backfills_before, "ticks": now - _KEEP_TICKS}
    given = {name: _naive(moment) for name, moment in limits.items()}
    return sum(tx.execute(statement, given).rowcount for statement in _PRUNE)


def _no_later(part: dict[str, Any], now: float) -> dict[str, Any]:
    times = (key for key in part if key.endswith("timestamp") and isinstance(part[key], float))
    return part | {key: min(part[key], now) for key in times}


def _has_tables(tx: Tx) -> bool:
    return bool(value(tx, "SELECT to_regclass('job_ticks')"))


def _naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)
