"""The SQL for watched sources: where each stands, and which PDFs a folder holds."""

import itertools
from collections.abc import Sequence
from dataclasses import astuple
from datetime import datetime
from operator import attrgetter
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.fund.research.sources import Changes, Deleted, File, is_pdf

_identify = attrgetter("path_lower", "locator", "version")
_FILE = "path, path_lower, version, locator, size_bytes, modified_at"


def start_poll(tx: Tx, source: str, now: datetime, next_at: datetime) -> tuple[bool, str | None]:
    """Whether a poll is due, and from where. A wake-up from now on makes it due again."""
    # A poll that lies ahead was made before the clock went back.
    started = tx.execute(
        """INSERT INTO research_sources AS known (source, due_at) VALUES (%(source)s, %(next)s)
        ON CONFLICT (source) DO UPDATE SET due_at = excluded.due_at,
            polled_at = CASE WHEN known.polled_at > %(now)s THEN %(now)s ELSE known.polled_at END
        WHERE known.due_at <= %(now)s OR known.polled_at > %(now)s RETURNING position""",
        {"source": source, "next": next_at, "now": now},
    ).fetchone()
    return (True, started[0]) if started else (False, None)


def advance(tx: Tx, source: str, position: str, now: datetime, more: bool) -> None:
    tx.execute(
        "UPDATE research_sources SET position = %s, polled_at = %s, failure = NULL,"
        " due_at = CASE WHEN %s THEN %s ELSE due_at END WHERE source = %s",
        [position, now, more, now, source],
    )


def fail(tx: Tx, source: str, reason: str, next_at: datetime) -> None:
    query = "UPDATE research_sources SET failure = %s, due_at = %s WHERE source = %s"
    tx.execute(query, [reason, next_at, source])


def wake(tx: Tx, source: str, now: datetime) -> None:
    """A source that is failing keeps its pause, which the vendor may have asked for."""
    query = "UPDATE research_sources SET due_at = %s WHERE source = %s AND failure IS NULL"
    tx.execute(query, [now, source])


def read_state(tx: Tx, source: str) -> dict[str, Any] | None:
    query = "SELECT polled_at, failure FROM research_sources WHERE source = %s"
    return next(iter(rows(tx, query, [source])), None)


def apply_changes(tx: Tx, source: str, changes: Changes) -> list[File]:
    """Record the entries in order, and give the PDFs that are new or changed at their path."""
    if changes.afresh:
        query = "SELECT path_lower FROM research_files WHERE source = %s AND present"
        unlisted = {path for (path,) in tx.execute(query, [source])}
        unlisted -= {entry.path_lower for entry in changes.entries}
        _remove(tx, source, sorted(unlisted))
    changed: list[File] = []
    for _, group in itertools.groupby(changes.entries, type):
        entries = list(group)
        _remove(tx, source, [entry.path_lower for entry in entries if isinstance(entry, Deleted)])
        files = [entry for entry in entries if isinstance(entry, File) and is_pdf(entry.path)]
        changed += _upsert(tx, source, files)
    return changed


def _remove(tx: Tx, source: str, paths: Sequence[str]) -> None:
    # "0" follows "/", so the range holds exactly what is below the path.
    tx.cursor().executemany(
        "UPDATE research_files SET present = false WHERE source = %(source)s AND ("
        " path_lower = %(path)s OR path_lower >= %(path)s || '/' AND path_lower < %(path)s || '0')",
        [{"source": source, "path": path} for path in paths],
    )


def _upsert(tx: Tx, source: str, files: Sequence[File]) -> list[File]:
    """A local folder lists all that it holds on any change, so only what differs is written."""
    latest = {file.path_lower: file for file in files}
    query = (
        "SELECT path_lower, locator, version, present FROM research_files"
        " WHERE source = %s AND path_lower = ANY(%s)"
    )
    known = {row[:3]: row[3] for row in tx.execute(query, [source, list(latest)])}
    tx.cursor().executemany(
        f"INSERT INTO research_files (source, {_FILE}) VALUES (%s, %s, %s, %s, %s, %s, %s)"
        " ON CONFLICT (source, path_lower) DO UPDATE SET path = excluded.path,"
        " version = excluded.version, locator = excluded.locator, present = true,"
        " size_bytes = excluded.size_bytes, modified_at = excluded.modified_at",
        [(source, *astuple(file)) for file in latest.values() if not known.get(_identify(file))],
    )
    return [file for file in files if _identify(file) not in known]


def revive_downloads(tx: Tx, source: str, now: datetime) -> None:
    """A file that was gone when its turn came may have come back."""
    query = """SELECT id FROM inbox WHERE source = 'research_file' AND status = 'skipped'
        AND event_id IN (SELECT version FROM research_files WHERE source = %s AND present)"""
    inbox.revive(tx, [each for (each,) in tx.execute(query, [source])], now)


def find_copy(tx: Tx, source: str, versions: Sequence[str], path: str) -> File | None:
    """Where the bytes are now: at their first path if still there, or wherever they moved."""
    found = tx.execute(
        f"SELECT {_FILE} FROM research_files WHERE source = %s AND version = ANY(%s) AND present"
        " ORDER BY path <> %s, path_lower LIMIT 1",
        [source, list(versions), path],
    ).fetchone()
    return File(*found) if found else None


def read_downloads(tx: Tx, blob: str) -> list[dict[str, Any]]:
    """Each download that gave these bytes: its source, and the file as it was listed."""
    query = "SELECT meta FROM inbox WHERE kind = 'research_file' AND answer->>'blob' = %s"
    return [meta for (meta,) in tx.execute(f"{query} ORDER BY id", [blob])]


def list_parked_blobs(tx: Tx) -> list[tuple[int, str]]:
    query = "SELECT id, blob FROM inbox WHERE kind IN ('pdf', 'email') AND status = 'parked'"
    return tx.execute(query).fetchall()


def read_arrivals(tx: Tx, blob: str) -> list[dict[str, Any]]:
    """The `meta` of each arrival of these bytes."""
    query = "SELECT meta FROM inbox WHERE blob = %s AND kind IN ('pdf', 'email') ORDER BY id"
    return [meta for (meta,) in tx.execute(query, [blob])]


def read_blob(tx: Tx, inbox_id: int) -> str | None:
    blob: str | None = value(tx, "SELECT blob FROM inbox WHERE id = %s", [inbox_id])
    return blob
