"""Deletes what is past its time, a bounded amount at each run."""

import os
import shutil
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from psycopg import sql

from viska_pipeline.core.database.db import Tx, claim

BATCH_ROWS = 10_000
MAX_BATCHES = 100
MAX_LOG_BYTES = 20 * 2**20

_AGED_BY = {
    "observability.intake_events": "occurred_at",
    "obsidian_error_handler": "closed_at",
    "sql_audit": "asked_at",
}


def prune_rows(connection: Tx, before: datetime) -> int:
    """Each batch commits by itself, so no writer waits long. What is left goes the next night."""
    deleted = 0
    for table, column in _AGED_BY.items():
        for _ in range(MAX_BATCHES):
            batch = connection.execute(
                f"DELETE FROM {table} WHERE id = ANY(ARRAY("
                f"SELECT id FROM {table} WHERE {column} < %s LIMIT %s))",
                [before, BATCH_ROWS],
            ).rowcount
            deleted += batch
            if batch < BATCH_ROWS:
                break
    return deleted


def trim_log(log: Path) -> None:
    """Keep one older copy. The log is emptied in place, since its process holds it open."""
    with suppress(OSError):
        if log.stat().st_size > MAX_LOG_BYTES:
            # On a full disk the copy fails, and the room is needed more than the log.
            with suppress(OSError):
                shutil.copyfile(log, log.with_suffix(".old"))
            os.truncate(log, 0)


def prune_dbt(connection: Tx, folder: Path) -> int:
    """Remove the target folders and half-built tables that killed dbt calls left."""
    # File times are the machine's, not Viska's clock's.
    before = time.time() - timedelta(days=1).total_seconds()
    with claim(connection, "dbt", wait=True):
        targets = [each for each in folder.glob("tmp*") if each.stat().st_mtime < before]
        for target in targets:
            shutil.rmtree(target)
        tables = connection.execute(
            "SELECT schemaname, tablename FROM pg_tables WHERE tablename ~ '__dbt_(tmp|backup)$'"
            " AND schemaname IN ('public', 'observability', 'trading')"
        ).fetchall()
        for names in tables:
            connection.execute(sql.SQL("DROP TABLE {}").format(sql.Identifier(*names)))
    return len(targets) + len(tables)
