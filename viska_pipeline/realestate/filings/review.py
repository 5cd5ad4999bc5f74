"""Finds the filings that a person should look at, or is looking for."""

import re
from datetime import date
from textwrap import shorten
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.realestate.filings.records import FORGOTTEN, LABELS, number_key
from viska_pipeline.realestate.leads.history import find_leads

DOUBTFUL = """retired_at is null and (status = 'needs_review' or (
    status = 'needs_address' and (doubts - 'amount_cents' <> '{}'
        or (candidates <> '[]' and not corrections ? 'stated_address'))))"""
UNPLACED = "retired_at is null and status = 'needs_address'"
MOST = 200
_MOST_TOLD = 80

_MATCHING = f"""not starts_with(identity, '{FORGOTTEN}') and (
    lead_id = any(%(leads)s) or filing_id = %(number)s or identity = %(instrument)s
    or (select bool_and(strpos(lower(concat_ws(' ', owner_name, address, stated_address, filename,
        legal_description, cause_number, as_read::text)), word) > 0)
        from unnest(%(words)s::text[]) as word))"""
# A notice whose date could not be read may be the nearest of all. A past sale can wait.
_NEAREST_FIRST = """auction_date < %(today)s is true,
    case when doubts ? 'auction_date' then %(today)s else auction_date end, filing_id"""


def _list(tx: Tx, condition: str, given: dict[str, Any]) -> list[dict[str, Any]]:
    query = f"""select filing_id, status, reason, doubts, doc_type, county, owner_name,
            auction_date, coalesce(address, stated_address) as address, filename, lead_id,
            retired_reason
        from lis_pendens where {condition} order by {_NEAREST_FIRST} limit {MOST}"""
    return rows(tx, query, given)


def list_waiting(tx: Tx, today: date, condition: str = DOUBTFUL) -> list[dict[str, Any]]:
    return _list(tx, condition, {"today": today})


def find_next(tx: Tx, filing_id: int, today: date) -> int | None:
    """The doubtful filing that follows this one, or else the first."""
    queue = [row["filing_id"] for row in list_waiting(tx, today)]
    at = queue.index(filing_id) + 1 if filing_id in queue else 0
    return next((each for each in queue[at:] + queue[:at] if each != filing_id), None)


def search(tx: Tx, query: str, today: date) -> list[dict[str, Any]]:
    """By `filing 12`, `lead 7`, an instrument number, or words of a name, address or file name."""
    numbered = re.fullmatch(r"(?:filing )?#?([0-9]{1,15})", query, re.IGNORECASE)
    is_id = re.fullmatch(r"(?:filing|lead) #?[0-9]+", query, re.IGNORECASE)
    given = {
        "today": today,
        "leads": [] if numbered else find_leads(tx, query),
        "number": numbered and int(numbered[1]),
        "instrument": number_key(query),
        "words": [] if is_id else query.lower().replace(",", " ").split()[:20],
    }
    return _list(tx, _MATCHING, given)


def describe_wait(row: dict[str, Any]) -> str:
    doubts = (f"{LABELS[name]}: {why}" for name, why in row["doubts"].items() if name in LABELS)
    return row["retired_reason"] or "; ".join(doubts) or row["reason"]


def find_last_change(tx: Tx) -> int:
    return int(value(tx, "select coalesce(max(change_id), 0) from filing_changes"))


def list_changes(
    tx: Tx, filing_id: int | None = None, after: int = 0, most: int | None = None
) -> list[dict[str, Any]]:
    """The latest changes, oldest first, each with a sentence in `told`."""
    query = """select * from filing_changes
        where (%(id)s::bigint is null or filing_id = %(id)s) and change_id > %(after)s
        order by change_id desc limit %(most)s"""
    found = rows(tx, query, {"id": filing_id, "after": after, "most": most})
    return [change | {"told": _tell(change)} for change in reversed(found)]


def _tell(change: dict[str, Any]) -> str:
    was, became = (shorten(change[side] or "none", _MOST_TOLD) for side in ("was", "became"))
    told = f"{was} -> {became}" if change["was"] != change["became"] else f"confirmed as {became}"
    note = f"; {change['note']}" if change["note"] else ""
    return f"{LABELS.get(change['field'], 'lead')}: {told}{note} (cause: {change['cause']})"
