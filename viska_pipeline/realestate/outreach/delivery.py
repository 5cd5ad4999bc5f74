"""Hands texts, email and DND to the CRM, and records what came of each."""

from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing.courier import Message, Result, Stop
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import sending, unsubscribes
from viska_pipeline.realestate.outreach.crm import LISTING_LAG, RATE_LIMITED, Said
from viska_pipeline.realestate.outreach.rules import drafts
from viska_pipeline.realestate.outreach.services import REPLY_KINDS, Services

# A clock that is ahead, as by a wrong time zone, must not hide a message that went.
_CLOCK_SKEW = timedelta(days=1)
_EXPECTED_STOPS = (sending.HEARD_SINCE, people.TAKEN_OVER, "opted out")
# Viska's other messages, and all that was known before this one was written.
_OTHERS = """
SELECT crm_message_id FROM messages WHERE contact_id = ANY(same_person(%(contact_id)s)) AND (
    outbox_id <> %(id)s OR message_id < (SELECT message_id FROM messages WHERE outbox_id = %(id)s)
)"""


def send(services: Services, message: Message) -> Result | Stop:
    if message.attempts and (proof := _find_proof(services, message)):
        return proof
    crm, said = services.crm(), message.payload
    if stop := unsubscribes.check_before_send(services, message, said["crm_id"]):
        return stop
    if message.channel == "sms":
        return {"message_id": crm.send_text(said["crm_id"], said["to"], said["body"])}
    parts = (said["subject"], said["body"], said["thread_id"])
    return {"message_id": crm.send_email(said["crm_id"], said["to"], *parts)}


def reconcile(services: Services, message: Message) -> Result | None:
    """Look for the message in the CRM. Where it might be there, it is not sent again."""
    if proof := _find_proof(services, message):
        return proof
    with services.db.connection() as connection:
        given = {"contact_id": message.payload["contact_id"], "id": message.id}
        others = connection.execute(_OTHERS, given).fetchall()
    tried_at = message.attempted_at or message.due_at
    since = tried_at - _CLOCK_SKEW
    for each in services.crm().messages(message.payload["reach"], since, message.payload["crm_id"]):
        if (
            isinstance(each, Said)
            and each.author in ("crm", "person")
            and (each.message_id,) not in others
            and (not each.body or drafts.is_echo(message.payload["body"], each.body))
        ):
            return {"message_id": each.message_id}
    if services.clock() < tried_at + LISTING_LAG:
        raise Transient("the CRM does not list it yet, and may take an hour to")
    return None


def _find_proof(services: Services, message: Message) -> Result | None:
    """A webhook or the sweep may have brought the CRM's own record of the message."""
    query = "SELECT crm_message_id FROM messages WHERE outbox_id = %s"
    message_id = services.db.value(query, [message.id])
    return {"message_id": message_id} if message_id else None


def record(services: Services, tx: Tx, message: Message, status: str, result: Result) -> None:
    now = services.clock()
    query = (
        "SELECT message_id, o.reason FROM messages JOIN outbox AS o ON id = outbox_id WHERE id = %s"
    )
    (row,) = rows(tx, query, [message.id])
    if status == "sent":
        _record_sent(tx, message, result.get("message_id"), now)
    elif "deferred" in result:
        outcome = "rate_limited" if row["reason"] == RATE_LIMITED else "deferred"
        record_trouble(services, tx, row["message_id"], outcome, row["reason"], now)
    elif status in ("failed", "unknown"):
        record_trouble(services, tx, row["message_id"], status, row["reason"], now)
    elif status in ("expired", "cancelled") and row["reason"] not in _EXPECTED_STOPS:
        _hand_over(services, tx, row["message_id"], row["reason"], now)


def _record_sent(tx: Tx, message: Message, crm_message_id: str | None, now: datetime) -> None:
    # Its webhook may have come first, and been taken for somebody else's message.
    tx.execute(
        "DELETE FROM messages WHERE crm_message_id = %s AND outbox_id IS NULL", [crm_message_id]
    )
    tx.execute(
        "UPDATE messages SET crm_message_id = coalesce(%s, crm_message_id) WHERE outbox_id = %s",
        [crm_message_id, message.id],
    )
    purpose, email = message.payload["purpose"], message.channel == "email"
    counter = {
        "answer": "emails_replied" if email else "autoresponded",
        "bridge": "sms_bridge_sent",
        "followup": "followups_sent",
    }.get(purpose, purpose.replace("attempt-", "texts_sent_day"))
    events.count(tx, _workflow(message.channel, purpose), {counter: 1}, now)


def record_trouble(
    services: Services, tx: Tx, message_id: int, outcome: str, reason: str, now: datetime
) -> None:
    tx.execute("INSERT INTO smsretry VALUES (%s, %s, %s, %s)", [message_id, outcome, reason, now])
    (row,) = rows(tx, "SELECT channel, purpose FROM messages WHERE message_id = %s", [message_id])
    events.count(tx, _workflow(**row), {"send_errors": 1, f"send_{outcome}": 1}, now)
    if outcome == "failed":
        _hand_over(services, tx, message_id, reason, now)


def record_undelivered(services: Services, tx: Tx, message_id: int, now: datetime) -> None:
    author = value(
        tx,
        "UPDATE messages SET undelivered = true WHERE message_id = %s AND NOT undelivered"
        " RETURNING author",
        [message_id],
    )
    if author == "viska":
        record_trouble(services, tx, message_id, "failed", "the carrier did not deliver it", now)


def hand_over_silenced(
    services: Services, tx: Tx, contact_id: int, since: datetime | None, now: datetime
) -> None:
    """Late news of a call or a human's message may cancel the answer to a newer reply."""
    silenced = tx.execute(
        "SELECT message_id FROM messages JOIN outbox ON id = outbox_id WHERE contact_id = %s"
        " AND status = 'cancelled' AND finished_at = %s AND due_at > %s",
        [contact_id, now, since],
    )
    for (message_id,) in silenced.fetchall():
        _hand_over(services, tx, message_id, "somebody was in touch with them before it", now)


def _hand_over(services: Services, tx: Tx, message_id: int, reason: str, now: datetime) -> None:
    """A reply whose answer never arrives is a lost reply, unless a human hears of it."""
    query = "SELECT contact_id, channel FROM messages WHERE message_id = %s AND purpose = ANY(%s)"
    for contact_id, channel in tx.execute(query, [message_id, list(sending.ANSWERS)]).fetchall():
        headline = f"Needs you: Viska's answer did not go out ({reason})."
        people.take_over(tx, contact_id, "an answer did not go out", now)
        contact = people.load(tx, contact_id)
        services.tell_operator(tx, contact, channel, headline, f"unanswered:{message_id}", now)


def _workflow(channel: str, purpose: str) -> str:
    by_purpose = {
        "answer": REPLY_KINDS[channel],
        "bridge": REPLY_KINDS["email"],
        "followup": "followup-generator",
    }
    return by_purpose.get(purpose, "outbound")


def send_tags(services: Services, message: Message) -> Result | Stop:
    crm, crm_id = services.crm(), message.payload["crm_id"]
    crm.leave_room()
    # An import that the operator has called sent may have left no id.
    if not crm_id and (found := crm.find(people.read_handle(message.payload["to"]))):
        crm_id = found.crm_id
    if not crm_id:
        raise Refused("the contact is not in the CRM")
    if stop := unsubscribes.check_before_send(services, message, crm_id):
        return stop
    crm.add_tags(crm_id, message.payload["tags"])
    return {}
