"""Tells where a filing came from, and how it found its property."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from viska_pipeline.core.clock import stamp
from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.filings.records import LABELS, number_key
from viska_pipeline.realestate.filings.review import list_changes
from viska_pipeline.realestate.filings.sources.registry import label
from viska_pipeline.realestate.leads.history import find_leads

_MOST = 50
_HOW = {"text": "its text layer", "ocr": "OCR", "vision": "a vision model"}


def tell_all(tx: Tx, query: str, today: date) -> Iterator[tuple[str, list[str]]]:
    """For `filing 12`, an instrument number, a file's name, or whatever finds a lead."""
    numbered = re.fullmatch(r"filing #?(\d{1,15})", query, re.IGNORECASE)
    lead_ids = find_leads(tx, query)
    found = rows(
        tx,
        f"""select * from lis_pendens
        where lead_id = any(%s) or filing_id = %s or identity = %s or filename = %s
        order by filing_id limit {_MOST}""",
        [lead_ids, int(numbered[1]) if numbered else None, number_key(query), query],
    )
    for filing in found:
        kind = label(filing["doc_type"] or "document")
        about = (
            f"release of {kind}" if filing["release"] else kind,
            filing["county"] and f"{filing['county']} County",
            filing["instrument_number"] and f"instrument {filing['instrument_number']}",
        )
        title = f"Filing {filing['filing_id']}: {', '.join(filter(None, about))}"
        steps = [*_tell_arrivals(tx, filing), *_tell_changes(tx, filing)]
        yield title, [*steps, *_tell_facts(filing, today)]
    for match in rows(tx, "select * from roll_matches where lead_id = any(%s)", [lead_ids]):
        title = "Lead {lead_id} is parcel {parcel_id} on the {county} roll".format_map(match)
        yield title, [f"The roll filled in: {', '.join(match['filled']) or 'nothing'}"]


def _tell_arrivals(tx: Tx, filing: dict[str, Any]) -> Iterator[str]:
    query = """select name, received_at, position, outcome, is_document, meta ->> 'source' as feed
        from filing_rows join inbox on id = inbox_id where filing_id = %s order by id, position"""
    for row in rows(tx, query, [filing["filing_id"]])[:_MOST]:
        feed = f" from {row['feed']}" if row["feed"] not in (None, row["name"]) else ""
        how = f"read by {_HOW.get(filing['read_by'], 'rules')}"
        how = how if row["is_document"] else f"row {row['position']}"
        when = stamp(row["received_at"])
        yield f"{when}  {row['name']}{feed}, {how} -> {row['outcome']}"


def _tell_changes(tx: Tx, filing: dict[str, Any]) -> Iterator[str]:
    for change in list_changes(tx, filing["filing_id"], most=_MOST):
        yield f"{stamp(change['changed_at'])}  {change['told']}"
    for name, said in filing["corrections"].items():
        read = filing["as_read"].get(name) or "none"
        yield f"The operator gave its {LABELS[name]} as {said or 'none'}; it was read as {read}"
    for name, why in filing["doubts"].items():
        yield f"Its {LABELS.get(name, name)} is in doubt: {why}"


def _tell_facts(filing: dict[str, Any], today: date) -> Iterator[str]:
    auction, cents = filing["auction_date"], filing["amount_cents"]
    days = auction and (auction - today).days
    facts = {
        "Parties": "; ".join(f"{party['name']} ({party['role']})" for party in filing["parties"]),
        "The lead is": filing["owner_name"],
        "Filed": filing["filed_date"],
        "Auction": auction and f"{auction}, {f'in {days} days' if days >= 0 else 'now past'}",
        "Amount": cents and f"${cents / 100:,.2f}",
        "Legal description": filing["legal_description"],
        "Address as stated": filing["stated_address"],
    }
    yield from (f"{name}: {fact}" for name, fact in facts.items() if fact)
    found = f" -> {filing['address']}, lead {filing['lead_id']}" if filing["address"] else ""
    yield f"Now {filing['status']}: {filing['reason']}{found}"
    for number, candidate in enumerate(filing["candidates"], 1):
        yield f"Candidate {number}: {describe_candidate(candidate)}"
    if filing["retired_at"]:
        yield f"Retired on {filing['retired_at']:%Y-%m-%d}: {filing['retired_reason']}"


def describe_candidate(candidate: dict[str, Any]) -> str:
    details = (candidate.get("owner_name"), candidate.get("legal_description"))
    grounds = f"matched on {' and '.join(candidate['matched_on'])}"
    return "; ".join(filter(None, (candidate["address"] or "no street address", *details, grounds)))
