"""A contact's story, for `viska why` and `viska contact show`."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime

from viska_pipeline.core.clock import stamp
from viska_pipeline.core.database.db import Tx, jsonb
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.outreach import doubts, history, sending
from viska_pipeline.realestate.outreach.settings import OutreachSettings
from viska_pipeline.realestate.permission.gate import Reach

_REACHES: tuple[Reach, ...] = ("sms", "email")
_STEPS = """
WITH person AS (SELECT unnest(same_person(%(contact_id)s)) AS contact_id)
SELECT imported_at, format('lead %%s imported to the CRM, %%s', lead_id, CASE lane
    WHEN 'textable' THEN 'to be texted' ELSE 'not to be texted (the landline cap)' END), 0
FROM crm_imports JOIN person USING (contact_id)
UNION SELECT given_at, 'consent: ' || source, 0 FROM consents WHERE phone = %(phone)s
UNION SELECT consent_at, 'consent: ' || consent_source, 0 FROM lead_phones
WHERE phone = %(phone)s AND consent_at IS NOT NULL
UNION ALL SELECT occurred_at, format(
    '%%s from %%s (%%s): %%s', channel, author,
    concat_ws(', ', purpose, coalesce(handling, status), reason), left(body, 500)
), message_id FROM message_log JOIN person USING (contact_id)
UNION ALL SELECT occurred_at, concat_ws(': ', direction || ' call', stage, summary), 0
FROM stage JOIN person USING (contact_id)
UNION ALL SELECT at, what, rank FROM doubts JOIN person USING (contact_id), LATERAL (VALUES
    (raised_at, format('held, as %%s may be a refusal: %%s', source, left(words, 200)), 1e17),
    (decided_at, format('decided by %%s: %%s', decided_by, %(meanings)s::jsonb ->> decision), 2e17)
) AS doubt (at, what, rank)
WHERE at IS NOT NULL
UNION ALL SELECT opted_out_at, 'opted out, by ' || source, 1e18
FROM opt_outs WHERE contact_id = %(contact_id)s
UNION SELECT at, what, rank FROM opt_ins JOIN person USING (contact_id), LATERAL (VALUES
    (opted_out_at, 'opted out, by ' || opt_out_source, 1e18),
    (opted_in_at, 'opt-out lifted: ' || source, 2e18)
) AS lift (at, what, rank)
ORDER BY 1, 3
"""


def tell(
    tx: Tx, query: str, settings: OutreachSettings, now: datetime
) -> Iterator[tuple[str, list[str]]]:
    """Of everybody whom outreach knows on the leads that the query names."""
    reached = """SELECT max(contact_id) FROM contacts JOIN lead_phones USING (phone)
        WHERE lead_id = ANY(%(leads)s) GROUP BY phone
        UNION SELECT max(contact_id) FROM contacts JOIN lead_emails USING (email)
        WHERE lead_id = ANY(%(leads)s) AND phone IS NULL GROUP BY email ORDER BY 1"""
    for (contact_id,) in tx.execute(reached, {"leads": find_leads(tx, query)}).fetchall():
        yield tell_of(tx, people.load(tx, contact_id), settings, now)


def tell_of(
    tx: Tx, contact: Contact, settings: OutreachSettings, now: datetime
) -> tuple[str, list[str]]:
    past = tx.execute(_STEPS, asdict(contact) | {"meanings": jsonb(doubts.MEANINGS)}).fetchall()
    steps = [f"{stamp(at)} {what}" for at, what, _ in past]
    heard = history.count_heard(tx, contact.contact_id)
    for reach in _REACHES:
        stop = sending.judge(tx, settings, sending.Approach(contact, reach, "touch", heard), now)
        steps.append(f"The send gate now, for {reach}: {stop.reason if stop else 'allowed'}")
    who = ", ".join(filter(None, (contact.name, contact.phone, contact.email)))
    return f"Conversation with {who}: {history.find_stage(tx, contact.contact_id)}", steps
