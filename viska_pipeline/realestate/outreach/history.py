"""One history per person, across texts, email and calls."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.leads.forgotten import REASON
from viska_pipeline.realestate.outreach.crm import Called, Said
from viska_pipeline.realestate.outreach.rules import drafts

REPEAT_WINDOW = timedelta(minutes=5)
# The vendor retries a webhook for an hour, and one of its shapes carries no time.
RETRY_WINDOW = timedelta(minutes=70)
# As a subquery the function is called once, whatever the plan.
_PERSON = "contact_id = ANY((SELECT same_person(%(contact_id)s))::bigint[])"

_TWINS = f"""
SELECT m.message_id, m.author, m.body
FROM messages AS m LEFT JOIN outbox AS o ON o.id = m.outbox_id,
    LATERAL (SELECT coalesce(o.attempted_at, m.occurred_at) - %(at)s AS later) AS gap
WHERE {_PERSON} AND m.channel = %(channel)s
  AND (m.author IN ('contact', 'machine')) = %(inbound)s AND o.attempts IS DISTINCT FROM 0
  AND (m.crm_message_id <> %(message_id)s) IS NOT TRUE
  AND (m.webhook_id <> %(webhook_id)s) IS NOT TRUE
  AND (
    later BETWEEN -%(window)s AND %(window)s
    OR (%(dated)s AND num_nonnulls(m.crm_message_id, m.webhook_id) = 0
        AND later BETWEEN '0' AND %(retries)s)
    OR (NOT %(dated)s AND m.swept AND m.recorded_at > %(at)s - %(retries)s)
  )
ORDER BY greatest(later, -later)
"""


@dataclass(frozen=True)
class Line:
    channel: str
    author: str
    body: str
    occurred_at: datetime


def read(tx: Tx, contact_id: int, limit: int = 20) -> list[Line]:
    """The last texts, emails and calls that took place, oldest first."""
    query = f"""
        SELECT channel, author, body, occurred_at FROM conversation WHERE {_PERSON}
        ORDER BY occurred_at DESC, id DESC LIMIT %(limit)s
    """
    found = rows(tx, query, {"contact_id": contact_id, "limit": limit})
    return [Line(**line) for line in reversed(found)]


def list_written(tx: Tx, contact_id: int) -> list[str]:
    """Everything that has been sent to this person, or may yet be."""
    query = f"""
        SELECT body FROM message_log WHERE {_PERSON} AND direction = 'outbound'
        AND status NOT IN ('cancelled', 'expired', 'undelivered')
    """
    return [body for (body,) in tx.execute(query, {"contact_id": contact_id})]


def count_heard(tx: Tx, contact_id: int) -> int:
    """How often the person has written or spoken. A draft is stale once this has grown."""
    query = f"""
        SELECT (SELECT count(*) FROM messages WHERE {_PERSON} AND author = 'contact')
             + (SELECT count(*) FROM stage WHERE {_PERSON} AND (direction = 'inbound' OR connected))
    """
    return int(value(tx, query, {"contact_id": contact_id}))


def count_answers(tx: Tx, contact_id: int, since: datetime) -> int:
    query = f"""
        SELECT count(*) FROM message_log WHERE {_PERSON} AND purpose IN ('answer', 'bridge')
        AND status <> 'cancelled' AND occurred_at > %(since)s
    """
    return int(value(tx, query, {"contact_id": contact_id, "since": since}))


def find_stage(tx: Tx, contact_id: int) -> str:
    """`new`, `contacted`, `replied`, `not_interested`, or the stage that a call last gave."""
    query = f"""
        SELECT stage FROM (
            SELECT stage, occurred_at, stage_id AS id FROM stage
            WHERE {_PERSON} AND stage IS NOT NULL
            UNION ALL
            SELECT CASE WHEN handling = 'declined' THEN 'not_interested'
                        WHEN author = 'contact' THEN 'replied' ELSE 'contacted' END,
                   occurred_at, message_id
            FROM message_log WHERE {_PERSON} AND (author = 'contact' OR status = 'sent')
        ) AS steps ORDER BY occurred_at, id
    """
    stage = "new"
    for (step,) in tx.execute(query, {"contact_id": contact_id}):
        stands = {"contacted": ("new",), "replied": ("new", "contacted", "not_interested")}
        if stage in stands.get(step, (stage,)):
            stage = step
    return stage


def load_message(tx: Tx, message_id: int) -> dict[str, Any]:
    query = """
        SELECT *, EXISTS (
            SELECT FROM messages AS later WHERE later.contact_id = ANY(same_person(m.contact_id))
            AND later.author = 'contact' AND later.message_id > m.message_id
        ) AS superseded
        FROM messages AS m WHERE message_id = %s
    """
    return rows(tx, query, [message_id])[0]


def is_forgotten(tx: Tx, event: Said | Called) -> bool:
    """The CRM still lists what was erased here, and what came too late to be."""
    query = """
        SELECT true FROM contacts WHERE num_nonnulls(crm_id, phone, email) = 0 AND contact_id IN (
            SELECT contact_id FROM messages WHERE crm_message_id = %(id)s
            UNION ALL SELECT contact_id FROM stage WHERE crm_message_id = %(id)s
        ) UNION ALL SELECT true FROM suppressions
        WHERE contact IN (%(phone)s, %(email)s) AND source = %(why)s AND created_at >= %(at)s
    """
    given = {"id": event.message_id, "at": event.occurred_at, "why": REASON}
    return bool(value(tx, query, asdict(event.who) | given))


def find_twin(tx: Tx, contact_id: int, said: Said, now: datetime) -> int | None:
    """The stored message that this one repeats: by id or, where ids cannot tell, by its words."""
    by_id = "SELECT message_id FROM messages WHERE crm_message_id = %s OR webhook_id = %s"
    twin: int | None = value(tx, by_id, [said.message_id, said.webhook_id])
    if twin:
        return twin
    search = asdict(said) | {
        "who": None,
        "contact_id": contact_id,
        "at": said.occurred_at or now,
        "dated": said.occurred_at is not None,
        "inbound": said.author in ("contact", "machine"),
        "window": REPEAT_WINDOW,
        "retries": RETRY_WINDOW,
    }
    for message_id, author, body in tx.execute(_TWINS, search):
        if (drafts.is_echo if author == "viska" else drafts.has_same_words)(body, said.body):
            tx.execute(
                "UPDATE messages SET crm_message_id = coalesce(crm_message_id, %s),"
                " webhook_id = coalesce(webhook_id, %s) WHERE message_id = %s",
                [said.message_id, said.webhook_id, message_id],
            )
            return int(message_id)
    return None


def confirm(tx: Tx, message_id: int, said: Said) -> None:
    """The CRM itself has given this message. A text must have come from the same number."""
    tx.execute(
        "UPDATE messages SET unconfirmed = false"
        " WHERE message_id = %s AND unconfirmed AND (sent_from <> %s) IS NOT TRUE",
        [message_id, said.who.phone],
    )


def may_be_a_retry(tx: Tx, message: dict[str, Any]) -> bool:
    """With no id and no time, a late retry cannot be told from a person saying the same again."""
    has_id = message["crm_message_id"] or message["webhook_id"]
    if has_id or message["occurred_at"] < message["recorded_at"]:
        return False
    query = f"""
        SELECT body FROM messages WHERE {_PERSON} AND author = 'contact' AND channel = %(channel)s
        AND message_id < %(message_id)s AND recorded_at > %(since)s
    """
    earlier = tx.execute(query, message | {"since": message["recorded_at"] - RETRY_WINDOW})
    return any(drafts.has_same_words(body, message["body"]) for (body,) in earlier)


def add_message(
    tx: Tx, contact_id: int, said: Said, now: datetime, *, swept: bool, confirmed: bool
) -> int:
    query = """
        INSERT INTO messages (
            contact_id, channel, author, subject, body, occurred_at, recorded_at, crm_message_id,
            webhook_id, thread_id, undelivered, swept, unconfirmed, sent_from
        ) VALUES (
            %(contact_id)s, %(channel)s, %(author)s, %(subject)s, %(body)s,
            least(%(occurred_at)s, %(now)s), %(now)s, %(message_id)s, %(webhook_id)s,
            %(thread_id)s, %(undelivered)s, %(swept)s, NOT %(confirmed)s,
            (SELECT phone FROM contacts WHERE contact_id = %(contact_id)s AND %(texted)s)
        ) RETURNING message_id
    """
    texted = (said.channel, said.author) == ("sms", "contact")
    known = {"who": None, "contact_id": contact_id, "now": now, "texted": texted}
    origin = {"swept": swept, "confirmed": confirmed}
    return int(value(tx, query, asdict(said) | known | origin))


def record_call(
    tx: Tx, contact_id: int, call: Called, now: datetime, by: int | None, confirmed: bool = False
) -> int:
    """Add a call to `stage`, or add to the row of the same call, and give its `stage_id`.

    `by` is its arrival. Where ids cannot tell, calls in one direction within five minutes are one.
    """
    heard = count_heard(tx, contact_id)
    fields = asdict(call) | {"who": None, "contact_id": contact_id, "at": call.occurred_at or now}
    fields |= {"window": REPEAT_WINDOW, "inbox_id": by, "confirmed": confirmed}
    stage_id = value(
        tx,
        f"""
        UPDATE stage SET crm_message_id = coalesce(crm_message_id, %(message_id)s),
            connected = coalesce(%(connected)s, connected),
            duration_seconds = coalesce(%(duration_seconds)s, duration_seconds),
            summary = coalesce(%(summary)s, summary), stage = coalesce(%(stage)s, stage),
            unconfirmed = unconfirmed AND NOT %(confirmed)s
        WHERE stage_id = (
            SELECT stage_id FROM stage WHERE crm_message_id = %(message_id)s OR (
                {_PERSON} AND direction = %(direction)s
                AND (crm_message_id <> %(message_id)s) IS NOT TRUE
                AND occurred_at - %(at)s BETWEEN -%(window)s AND %(window)s
            ) ORDER BY crm_message_id = %(message_id)s DESC NULLS LAST, stage_id DESC LIMIT 1
        ) RETURNING stage_id
        """,
        fields,
    ) or value(
        tx,
        """
        INSERT INTO stage (
            contact_id, direction, occurred_at, crm_message_id, connected, duration_seconds,
            summary, stage, inbox_id, unconfirmed
        ) VALUES (
            %(contact_id)s, %(direction)s, %(at)s, %(message_id)s, %(connected)s,
            %(duration_seconds)s, %(summary)s, %(stage)s, %(inbox_id)s, NOT %(confirmed)s
        ) RETURNING stage_id
        """,
        fields,
    )
    if count_heard(tx, contact_id) > heard:
        people.hush(tx, contact_id, "there has been a call since", now)
    return int(stage_id)


def summarise_call(tx: Tx, stage_id: int, summary: str) -> None:
    """Unless it has a summary already."""
    tx.execute(
        "UPDATE stage SET summary = coalesce(summary, %s), connected = coalesce(connected, true)"
        " WHERE stage_id = %s",
        [summary, stage_id],
    )


def withdraw_appointment(tx: Tx, stage_id: int) -> None:
    query = "UPDATE stage SET stage = 'replied' WHERE stage_id = %s AND stage = 'appointment'"
    tx.execute(query, [stage_id])


def restate_call(tx: Tx, stage_id: int, stage: str | None) -> None:
    tx.execute("UPDATE stage SET stage = %s WHERE stage_id = %s", [stage, stage_id])


def drop_call(tx: Tx, stage_id: int) -> None:
    tx.execute("DELETE FROM stage WHERE stage_id = %s", [stage_id])
