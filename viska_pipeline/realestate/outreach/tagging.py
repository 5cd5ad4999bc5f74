"""Tags an imported contact, which starts the CRM's workflows, and makes up for a missed tag."""

from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.people import TAGS_CHANNEL, Contact
from viska_pipeline.realestate.outreach import caps, sending
from viska_pipeline.realestate.outreach.services import Services
from viska_pipeline.realestate.permission import gate

# A tag that the operator cancelled, or that a reply or a refusal stopped, is not owed.
UNTAGGED = f"""(
    SELECT contact_id, min(heard) AS heard, min(rank_key) AS rank_key FROM (
        SELECT (payload ->> 'contact_id')::bigint AS contact_id,
            min((payload ->> 'heard')::int) AS heard
        FROM outbox WHERE channel = '{TAGS_CHANNEL}' GROUP BY 1 HAVING bool_and(
            status = 'expired' OR status = 'cancelled' AND reason = ANY(%(passing)s)
        )
    ) AS missed JOIN crm_imports USING (contact_id) JOIN lead_scores AS s USING (lead_id)
    WHERE s.state = 'master' AND contact_id NOT IN (SELECT contact_id FROM opt_outs)
      AND NOT EXISTS (SELECT FROM call_plans WHERE lead_id = s.lead_id AND plan = 'done')
    GROUP BY contact_id
) AS untagged"""
PASSING = {"passing": [*gate.LIFTABLE, caps.LOWERED]}


def approach(contact: Contact, lane: str, heard: int) -> sending.Approach:
    reach: gate.Reach = "email" if not contact.phone else "sms" if lane == "textable" else "call"
    return sending.Approach(contact, reach, "tags", heard)


def queue(
    services: Services, tx: Tx, asked: sending.Approach, now: datetime, again_on: date | None = None
) -> bool:
    """A tag that is queued `again_on` a later cap's day takes a place under that cap."""
    crm, lane = services.crm_settings, "textable" if asked.reach == "sms" else "landline"
    tags = {"sms": crm.textable_tags, "call": crm.landline_tags, "email": crm.email_tags}
    content: dict[str, Any] = {"tags": tags[asked.reach]}
    key = f"tags:{asked.contact.handle}:{lane}"
    if again_on:
        content, key = content | {"cap_date": str(again_on), "lane": lane}, f"{key}:{again_on}"
    return bool(content["tags"] and sending.add_gated(tx, TAGS_CHANNEL, asked, content, key, now))


def make_up(services: Services, tx: Tx, lane: str, room: int, day: date, now: datetime) -> int:
    """Queue the missed tags that the gate now allows, best lead first, and give how many."""
    # While they would only be held again, the cap is left to new leads.
    owed = _list_owed(services, tx, lane, now) if outbox.is_armed(tx, TAGS_CHANNEL) else ()
    return sum(islice(filter(None, (queue(services, tx, each, now, day) for each in owed)), room))


def _list_owed(services: Services, tx: Tx, lane: str, now: datetime) -> Iterator[sending.Approach]:
    query = f"SELECT contact_id, heard FROM {UNTAGGED} ORDER BY rank_key"
    for contact_id, heard in tx.execute(query, PASSING).fetchall():
        contact = people.load(tx, contact_id)
        standing = people.standing_of(tx, contact, now)
        by_text = gate.judge_any_hour(standing, "text", *sending.list_marks(services.settings))
        if lane == ("textable" if by_text.offered else "landline"):
            asked = approach(contact, lane, heard)
            stop = sending.judge(tx, services.settings, asked, now)
            if not stop or stop.until:
                yield asked
