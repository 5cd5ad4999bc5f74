"""Lists, retries and closes incidents, and reaps those that have provably stopped."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from psycopg.rows import TupleRow

from viska_pipeline.core.clock import stamp
from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.errors import close_where
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.outgoing import outbox

WORKFLOW = "obsidian"
QUIET = timedelta(days=3)
EVENTS_SINCE = 3
VIEWS = ("nimbus", "couriernet", "sourcing", "fund", "platform")

# Work that an incident names, and that is still stuck.
_STUCK = """
SELECT item.id FROM incident_items JOIN {queue} AS item ON item.id = item_id
WHERE incident_id = incident.id AND queue = '{queue}' AND item.status = '{status}'
"""
_PARKED = _STUCK.format(queue="inbox", status="parked")
_FAILED = _STUCK.format(queue="outbox", status="failed")


@dataclass(frozen=True)
class Retried:
    inbox_ids: list[int]
    messages: int


def read_incidents(
    tx: Tx, *, closed: bool = False, domain: str | None = None, limit: int | None = None
) -> list[dict[str, Any]]:
    """The worst first, then the latest. `domain` is a domain, or the name of one of `VIEWS`."""
    table, domain = "obsidian_error_handler", domain and domain.strip().lower()
    if domain in VIEWS:
        table, domain = f"{domain}_error", None
    elif domain:
        used = (name for (name,) in tx.execute(f"SELECT DISTINCT domain FROM {table}"))
        # A misspelt name must not read as nothing being wrong.
        if domain not in (known := {*VIEWS, "realestate", "health", "outside", *used}):
            raise Refused(f"no domain is called {domain!r}; use {', '.join(sorted(known))}")
    return rows(
        tx,
        f"""
        SELECT id, severity, domain, workflow, node, message, occurrences, first_at, last_at,
            status, closed_at, resolution_notes,
            EXISTS ({_PARKED}) OR EXISTS ({_FAILED}) AS can_retry
        FROM {table} AS incident WHERE status = %s AND domain = coalesce(%s, domain)
        ORDER BY closed_at DESC, array_position('{{critical,error,warning}}', severity),
            last_at DESC
        LIMIT %s
        """,
        ["CLOSED" if closed else "OPEN", domain, limit],
    )


def count_open(tx: Tx) -> dict[str, int]:
    """By severity."""
    query = "SELECT severity, count(*) FROM obsidian_error_handler WHERE status = 'OPEN' GROUP BY 1"
    return dict(tx.execute(f"{query} ORDER BY 1").fetchall())


def close(tx: Tx, incident_ids: Sequence[int], note: str, now: datetime) -> int:
    """Close every occurrence of each incident, or none of them."""
    if not note.strip():
        raise Refused("closing needs a note that says what was wrong and what changed")
    with tx.transaction():
        closed = close_where(tx, "id = ANY(%s)", [list(incident_ids)], plain(note.strip()), now)
        if unknown := set(incident_ids) - closed:
            raise Refused(f"no open incident has the id {min(unknown)}, so none was closed")
        events.count(tx, WORKFLOW, {"errors_closed": len(closed)}, now)
    return len(closed)


def retry(tx: Tx, incident_id: int, now: datetime) -> Retried:
    """Make an incident's parked arrivals and failed messages due. The incident stays open."""
    found = rows(
        tx,
        f"SELECT ARRAY({_PARKED} ORDER BY 1) AS parked, ARRAY({_FAILED}) AS failed"
        " FROM obsidian_error_handler AS incident WHERE id = %s",
        [incident_id],
    )
    if not found:
        raise Refused(f"there is no incident {incident_id}")
    parked, failed = found[0].values()
    if not (parked or failed):
        raise Refused(
            f"incident {incident_id} has no parked arrival or failed message;"
            " launch a failed job or check again in Dagster (`viska run`)"
        )
    inbox.retry(tx, parked, now)
    events.count(tx, WORKFLOW, {"errors_retried": 1}, now)
    return Retried(parked, outbox.retry(tx, failed, now))


def reap(tx: Tx, now: datetime) -> int:
    """Close what has been quiet while its workflow kept working. Age alone proves nothing."""
    quiet = tx.execute(
        f"""
        SELECT id, workflow, last_at FROM obsidian_error_handler AS incident
        WHERE status = 'OPEN' AND last_at <= %s
            AND NOT EXISTS ({_PARKED}) AND NOT EXISTS ({_FAILED})
        """,
        [now - QUIET],
    ).fetchall()
    newest = _read_newest_events(tx, quiet, now)
    reaped = 0
    for incident_id, workflow, last_at in quiet:
        ids = [str(event_id) for event_id, at in newest[workflow] if at > last_at]
        if len(ids) < EVENTS_SINCE:
            continue
        proof = f"{workflow} emitted at least {EVENTS_SINCE} events (ids {', '.join(ids)})"
        note = (
            f"Closed by the reaper: quiet for {(now - last_at).days} days, since"
            f" {stamp(last_at)}, while {proof}."
        )
        # It may have recurred, or been closed, since it was read.
        unchanged = "id = %s AND last_at = %s"
        reaped += len(close_where(tx, unchanged, [incident_id, last_at], note, now))
    events.count(tx, WORKFLOW, {"errors_closed": reaped}, now)
    events.count(tx, "error-reaper", {"reaper_runs": 1, "errors_reaped": reaped}, now)
    return reaped


def _read_newest_events(
    tx: Tx, quiet: Sequence[TupleRow], now: datetime
) -> dict[str, list[tuple[int, datetime]]]:
    """The last few of each incident's workflow, in one pass however many incidents there are."""
    since = min((last_at for *_, last_at in quiet), default=now)
    found = tx.execute(
        """
        SELECT workflow, id, occurred_at FROM (
            SELECT workflow, id, occurred_at,
                row_number() OVER (PARTITION BY workflow ORDER BY occurred_at DESC) AS place
            FROM observability.intake_events
            WHERE workflow = ANY(%s) AND occurred_at > %s AND occurred_at <= %s AND reason IS NULL
        ) AS ranked WHERE place <= %s
        """,
        [list({workflow for _, workflow, *_ in quiet}), since, now, EVENTS_SINCE],
    )
    newest = defaultdict(list)
    for workflow, event_id, at in found:
        newest[workflow].append((event_id, at))
    return newest
