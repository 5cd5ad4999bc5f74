"""`imports_logbook`: every attempt to enrich a lead, whatever came of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.redact import plain

WORKFLOW = "tps"
TRACE, LINE_TYPE = "skip_trace", "line_type"
# Long enough that the next day's run asks again, and today's does not.
FAULT_STANDS = timedelta(hours=20)

_COUNTERS = {
    "no_match": "tps_no_match",
    "phone_invalid": "tps_phone_invalid",
    "not_owner": "tps_not_owner",
    "unusable": "tps_unusable",
    "blocked": "tps_blocked",
    "error": "tps_error",
    "error_in_answer": "tps_error",
    "matched": "leads_enriched",
    "sent": "leads_scheduled",
}


class Entry(NamedTuple):
    lead_id: int
    action: str
    provider: str
    outcome: str
    detail: str | None
    stands_for: timedelta | None


def write(tx: Tx, entries: Sequence[Entry], now: datetime, inbox_id: int | None = None) -> None:
    query = """insert into imports_logbook
            (lead_id, action, provider, outcome, detail, stands_until, attempted_at, inbox_id)
        values (%s, %s, %s, %s, %s, %s, %s, %s)"""
    told = (
        (*e[:4], e.detail and plain(e.detail), e.stands_for and now + e.stands_for) for e in entries
    )
    tx.cursor().executemany(query, [(*each, now, inbox_id) for each in told])


def add(tx: Tx, entries: Sequence[Entry], now: datetime, inbox_id: int | None) -> None:
    """Write the prep queue's entries, and count them as its own."""
    write(tx, entries, now, inbox_id)
    counters = dict.fromkeys(_COUNTERS.values(), 0) | {"logbook_writes": len(entries)}
    for entry in entries:
        if entry.action == TRACE:
            counters[_COUNTERS[entry.outcome]] += 1
    counters["line_types_found"] = sum(entry.outcome == "typed" for entry in entries)
    events.count(tx, WORKFLOW, counters, now)


def count_leads(tx: Tx, inbox_id: int) -> dict[str, int]:
    """The leads that one request has dealt with, by how each one's last attempt ended."""
    query = """
        select outcome, count(*) from (
            select distinct on (lead_id) outcome from imports_logbook
            where inbox_id = %s and stands_until is not null
            order by lead_id, action = 'skip_trace' desc, entry_id desc
        ) as last group by 1"""
    return dict(tx.execute(query, [inbox_id]).fetchall())


def reopen(
    tx: Tx, outcomes: Sequence[str], lead_ids: list[int] | None, inbox_id: int, now: datetime
) -> None:
    """Let providers be asked again about these misses, unless this very request made them."""
    tx.execute(
        """update imports_logbook set stands_until = %(now)s
        where stands_until > %(now)s and outcome = any(%(outcomes)s)
        and inbox_id is distinct from %(inbox_id)s
        and coalesce(lead_id = any(%(leads)s::bigint[]), true)""",
        {"now": now, "outcomes": list(outcomes), "inbox_id": inbox_id, "leads": lead_ids},
    )
