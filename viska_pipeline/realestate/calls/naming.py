"""Which lead a request means."""

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import NotFound, Refused
from viska_pipeline.realestate.calls.requests import AboutLead
from viska_pipeline.realestate.leads.contacts import require_phone
from viska_pipeline.realestate.leads.history import find_leads


def read_query(text: str) -> dict[str, str]:
    """The field of a request that a typed id, phone or address belongs in."""
    if any(map(str.isalpha, text)):
        return {"address": text}
    return {"lead_id" if text.strip().isdecimal() and len(text.strip()) < 10 else "phone": text}


def phone_of(asked: AboutLead) -> str | None:
    return require_phone(asked.phone) if asked.phone else None


def find(tx: Tx, asked: AboutLead) -> list[int]:
    """The one lead with this id or address, or else those with this phone, the best first."""
    if named := asked.lead_id or asked.address:
        found = find_leads(tx, str(named))
        if len(found) > 1:
            raise Refused(f"that address fits leads {found}; add its ZIP or unit, or give lead_id")
        if not found:
            raise NotFound(f"no lead has that {'id' if asked.lead_id else 'address'}")
        return found
    phone = phone_of(asked)
    query = """
        SELECT ARRAY(
            SELECT lead_id FROM unnest(%s::bigint[]) AS lead_id
            LEFT JOIN lead_scores USING (lead_id) ORDER BY state <> 'master', rank_key, lead_id
        )
    """
    found = find_leads(tx, phone) if phone else []
    return list(value(tx, query, [found])) if len(found) > 1 else found


def require(tx: Tx, asked: AboutLead) -> list[int]:
    if found := find(tx, asked):
        return found
    if asked.phone:
        raise NotFound("no lead has that phone")
    raise Refused("name the lead by lead_id, phone or address")


def require_one(tx: Tx, asked: AboutLead) -> int:
    lead_id, *others = require(tx, asked)
    if others:
        raise Refused(f"that phone is on leads {[lead_id, *others]}; name one as lead_id")
    return lead_id
