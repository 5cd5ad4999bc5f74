"""Deletes what is past its time, a bounded amount at each run. retention.toml has the rules."""

import os
import re
import shutil
import time
import tomllib
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from psycopg import sql

from viska_pipeline.core.database.db import Tx, claim, value
from viska_pipeline.core.vendors import paid

BATCH_ROWS = 10_000
MAX_BATCHES = 100
MAX_LOG_BYTES = 20 * 2**20
_OWN_SHEET = re.compile(r"skip-trace-\d+\.csv")


def read_rules() -> dict[str, Any]:
    """Health's own rules, joined by those of each feature."""
    own = Path(__file__).with_suffix(".toml")
    rules = tomllib.loads(own.read_text())
    for path in sorted(own.parents[1].glob("*/*/retention.toml")):
        feature = tomllib.loads(path.read_text())
        rules["aged_by"] |= feature.get("aged_by", {})
        for kept, tables in feature.get("tables", {}).items():
            rules["tables"][kept] += tables
    return rules


def prune_rows(connection: Tx, before: datetime) -> int:
    """Each batch commits by itself, so no writer waits long. What is left goes the next night."""
    deleted = 0
    for table, column in read_rules()["aged_by"].items():
        for _ in range(MAX_BATCHES):
            batch = connection.execute(
                f"DELETE FROM {table} WHERE ctid = ANY(ARRAY("
                f"SELECT ctid FROM {table} WHERE {column} < %s LIMIT %s))",
                [before, BATCH_ROWS],
            ).rowcount
            deleted += batch
            if batch < BATCH_ROWS:
                break
    return deleted


def prune_answers(connection: Tx, before: datetime) -> int:
    query = "SELECT ARRAY(SELECT id FROM paid_calls WHERE called_at < %s AND answer IS NOT NULL)"
    return paid.drop_answers(connection, value(connection, query, [before]), "expired")


def prune_home(home: Path, before: datetime) -> int:
    """Give how many exports went. Logs are trimmed here too, for a home without `viska up`."""
    for log in (*home.glob("logs/*.log"), *home.glob("postgres/*.log")):
        trim_log(log)
    sheets = (each for each in home.glob("exports/*") if _OWN_SHEET.fullmatch(each.name))
    old = [each for each in sheets if each.stat().st_mtime < before.timestamp()]
    for sheet in old:
        sheet.unlink()
    return len(old)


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
