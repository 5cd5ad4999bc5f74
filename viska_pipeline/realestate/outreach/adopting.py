"""Takes another system's conversations and opt-outs as history. Nothing here sends or counts."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from viska_pipeline.core.database.db import Tx, copy
from viska_pipeline.realestate.contacts.bulk import IDENTIFY, hush_waiting
from viska_pipeline.realestate.outreach import history


class Past(NamedTuple):
    """A text, an email or a call, from a line of an export."""

    line: int
    crm_id: str | None
    phone: str | None
    email: str | None
    first_name: str | None
    last_name: str | None
    channel: str
    author: str
    subject: str
    body: str
    occurred_at: datetime
    crm_message_id: str | None
    declined: bool
    undelivered: bool
    stage: str | None


_STAGING = """
CREATE TEMP TABLE past (
    line int, crm_id text, phone text COLLATE "C", email text COLLATE "C", first_name text,
    last_name text, channel text, author text, subject text, body text, occurred_at timestamptz,
    crm_message_id text, declined boolean, undelivered boolean, stage text
)
"""
_PLACED = """
CREATE TEMP TABLE placed AS
SELECT DISTINCT ON (person, channel, inbound, body, occurred_at) * FROM (
    SELECT past.*, author <> 'crm' AS inbound, c.contact_id,
        coalesce(c.phone, c.contact_id::text) AS person
    FROM past LEFT JOIN contacts AS by_id USING (crm_id)
    LEFT JOIN (SELECT phone, max(contact_id) AS id FROM contacts GROUP BY 1) AS by_phone
        ON by_phone.phone = past.phone
    LEFT JOIN (SELECT email, max(contact_id) AS id FROM contacts GROUP BY 1) AS by_email
        ON by_email.email = past.email
    JOIN contacts AS c ON c.contact_id = coalesce(by_id.contact_id, by_phone.id, by_email.id)
) AS each ORDER BY person, channel, inbound, body, occurred_at, line
"""
_DROP_KNOWN = """
DELETE FROM placed AS p USING conversation AS known JOIN contacts AS c USING (contact_id)
WHERE p.person = coalesce(c.phone, c.contact_id::text) AND p.channel = known.channel
  AND p.inbound = (known.direction = 'inbound')
  AND (p.channel = 'call' OR lower(trim(p.body)) = lower(trim(known.body)))
  AND p.occurred_at - known.occurred_at BETWEEN -%(window)s AND %(window)s
"""
_KEEP = """
WITH said AS (
    INSERT INTO messages (
        contact_id, channel, author, subject, body, occurred_at, recorded_at, crm_message_id,
        sent_from, undelivered, handling, inbox_id
    )
    SELECT contact_id, channel, author, subject, body, least(occurred_at, %(now)s), %(now)s,
        crm_message_id, CASE WHEN channel = 'sms' AND author = 'contact' THEN phone END,
        undelivered,
        CASE WHEN author <> 'contact' THEN NULL WHEN declined THEN 'declined' ELSE 'imported' END,
        %(inbox_id)s
    FROM placed WHERE channel <> 'call' ORDER BY occurred_at, line ON CONFLICT DO NOTHING
), called AS (
    INSERT INTO stage (contact_id, direction, occurred_at, crm_message_id, summary, stage, inbox_id)
    SELECT contact_id, CASE WHEN inbound THEN 'inbound' ELSE 'outbound' END,
        least(occurred_at, %(now)s), crm_message_id, nullif(body, ''), stage, %(inbox_id)s
    FROM placed WHERE channel = 'call' ORDER BY occurred_at, line ON CONFLICT DO NOTHING
)
SELECT DISTINCT line FROM placed
"""
_DROP_BY_ID = """
DELETE FROM placed WHERE crm_message_id IN (
    SELECT crm_message_id FROM messages UNION ALL SELECT crm_message_id FROM stage
)
"""


def add_history(tx: Tx, past: Iterable[Past], inbox_id: int, now: datetime) -> set[int]:
    """Store what is not in the history yet, and give the lines that it came from."""
    tx.execute(_STAGING)
    copy(tx, "COPY past FROM STDIN", past)
    tx.execute("ANALYZE past")
    given = {"now": now, "inbox_id": inbox_id, "window": history.REPEAT_WINDOW}
    # These join whole tables as they grow, which a loop planned for an empty one cannot afford.
    tx.execute("SET LOCAL enable_nestloop = off")
    for statement in (*IDENTIFY, "ANALYZE contacts", _PLACED, _DROP_KNOWN, _DROP_BY_ID):
        tx.execute(statement, given, prepare=False)
    tx.execute("RESET enable_nestloop")
    lines = {line for (line,) in tx.execute(_KEEP, given, prepare=False)}
    # Whatever was written before this history was known was written in ignorance of it.
    known = tx.execute("SELECT DISTINCT contact_id FROM placed")
    hush_waiting(tx, known, "an earlier conversation was imported", now)
    tx.execute("DROP TABLE past, placed")
    return lines
