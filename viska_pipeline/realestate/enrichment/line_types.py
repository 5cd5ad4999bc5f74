"""Twilio's word on whether a number is a mobile, a landline or no number at all."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.enrichment.logbook import FAULT_STANDS, LINE_TYPE, Entry
from viska_pipeline.realestate.enrichment.providers import Provider
from viska_pipeline.realestate.enrichment.queue import NAMED
from viska_pipeline.realestate.enrichment.vendors import LineFacts, LineLookup
from viska_pipeline.realestate.leads.contact_columns import read_line_type
from viska_pipeline.realestate.leads.contacts import Phone

PHONES_PER_LEAD = 3
_ANSWER_STANDS = timedelta(days=365)


def look_up(lookup: Provider[LineLookup], lead_id: int, phones: Iterable[Phone]) -> Iterator[Entry]:
    """Fill in the type of the first few phones that lack one, in place, and say how each went."""
    for phone in [phone for phone in phones if not phone.line_type][:PHONES_PER_LEAD]:
        if not lookup.paused and (entry := _look_up_one(lookup, lead_id, phone)):
            yield entry


def _look_up_one(lookup: Provider[LineLookup], lead_id: int, phone: Phone) -> Entry | None:
    reply = lookup.ask(
        phone.phone, lambda client: (client.look_up(phone.phone).model_dump(), 1), _ANSWER_STANDS
    )
    if reply is None:
        return None
    if reply.failure:
        stands = FAULT_STANDS if reply.stands else None
        return Entry(lead_id, LINE_TYPE, lookup.name, reply.failure, reply.detail, stands)
    facts = LineFacts(**reply.answer)
    phone.line_type = read_line_type(facts.type or "")
    if not facts.valid:
        phone.status = "dead"
    outcome = "phone_invalid" if not facts.valid else "typed" if phone.line_type else "untyped"
    detail = f"{phone.phone}: {facts.type or 'no type'}"
    return Entry(lead_id, LINE_TYPE, lookup.name, outcome, detail, _ANSWER_STANDS)


def find_untyped(
    tx: Tx, named: list[int] | None, after: int, now: datetime
) -> tuple[int, int, list[Phone]] | None:
    """The rank, id and untyped phones of the next lead in `master` whose best phone has no type."""
    query = f"""
        select s.rank_key, l.lead_id, array(
            select array[phone, relation] from lead_phones
            where lead_id = l.lead_id and unusable is null and line_type is null
            order by phone <> l.phone, position
        )
        from lead_scores as s join leads as l using (lead_id)
        join lead_phones as p on p.lead_id = l.lead_id and p.phone = l.phone
        where s.callable and l.state = 'master' and s.rank_key > %(after)s and p.line_type is null
        and {NAMED} and not exists (
            select from imports_logbook
            where lead_id = l.lead_id and action = 'line_type' and stands_until > %(now)s
        ) order by s.rank_key limit 1"""
    row = tx.execute(query, {"after": after, "named": named, "now": now}, prepare=False).fetchone()
    return (*row[:2], [Phone(phone, relation=whose) for phone, whose in row[2]]) if row else None
