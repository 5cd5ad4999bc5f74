"""A lead as a row of the Leads page and of its export, with only the contacts that may be used."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.contacts.verdicts import ask_many
from viska_pipeline.realestate.leads.folding import write_ids
from viska_pipeline.realestate.ranking.call_list import NUMBER_ORDER

_BATCH = 1000
_ROWS = f"""
    select l.lead_id, l.owner_name, l.address, l.city, l.state_code, l.zip, l.county, l.parcel_id,
        l.state, l.reason, l.lists, l.auction_date, s.call_tier, s.motivation_score,
        coalesce(g.stage, 'new') as stage,
        array(
            select phone from lead_phones as p where lead_id = l.lead_id order by {NUMBER_ORDER}
        ) as phones,
        array(select email from lead_emails where lead_id = l.lead_id order by position) as emails,
        (
            select body from lead_notes where lead_id = l.lead_id order by note_id desc limit 1
        ) as note
    from unnest(%s::bigint[]) with ordinality as asked (lead_id, turn)
    join leads as l using (lead_id) left join lead_scores as s using (lead_id)
    left join lead_progress as g using (lead_id) order by turn"""

COLUMNS = {
    "Lead ID": "lead_id",
    "Owner": "owner_name",
    "Address": "address",
    "City": "city",
    "State": "state_code",
    "Zip": "zip",
    "County": "county",
    "Parcel": "parcel_id",
    "Stage": "stage",
    "Door": "state",
    "Call Tier": "call_tier",
    "Motivation": "motivation_score",
    "Lists": "lists",
    "Auction Date": "auction_date",
    "Phone": "phone",
    "Phone Screening": "screening",
    "Email": "email",
    "Withheld": "withheld",
    "Latest Note": "note",
}


def read(tx: Tx, lead_ids: Sequence[int], now: datetime) -> list[dict[str, Any]]:
    """`phone` and `email` are the best that the verdict allows. `withheld` says why one is not."""
    found = rows(tx, _ROWS, [write_ids(lead_ids)])
    for lead in found:
        lead.update(phone=None, email=None, screening=None, withheld={})
    for kind in ("phone", "email"):
        held = [(lead, handle) for lead in found for handle in lead.pop(f"{kind}s")]
        subjects = [(lead["lead_id"], handle) for lead, handle in held]
        judged = ask_many(tx, "dial" if kind == "phone" else "email", now, subjects)
        for (lead, handle), verdict in zip(held, judged, strict=True):
            if lead[kind]:
                continue
            if verdict.answer != "yes":
                lead["withheld"].setdefault(kind, verdict.reason)
                continue
            lead[kind] = handle
            lead["withheld"].pop(kind, None)
            if kind == "phone":
                lead["screening"] = verdict.screening
    return found


def export(tx: Tx, lead_ids: Sequence[int], now: datetime) -> Iterator[list[Any]]:
    for start in range(0, len(lead_ids), _BATCH):
        for lead in read(tx, lead_ids[start : start + _BATCH], now):
            lead["lists"] = ", ".join(lead["lists"])
            lead["auction_date"] = lead["auction_date"] and str(lead["auction_date"])
            lead["withheld"] = "; ".join(map(": ".join, lead["withheld"].items()))
            yield [lead[name] for name in COLUMNS.values()]
