"""Queues texts and email, and applies the send gate to everything that reaches a lead."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Message, Stop
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.outreach.rules import drafts
from viska_pipeline.realestate.outreach.services import Services
from viska_pipeline.realestate.outreach.settings import OutreachSettings
from viska_pipeline.realestate.permission import gate

ANSWERS = ("answer", "bridge")
HEARD_SINCE = "the contact has been in touch since"
# How long a message stays worth sending, from the first moment that it may go.
_ANSWER_LASTS = timedelta(hours=4)
_TOUCH_LASTS = timedelta(hours=24)
_FINISHED = ("not_interested", "contract", "closed")
_MAX_EDIT_CHARS = {"sms": 1400, "email": 20_000}


@dataclass(frozen=True)
class Draft:
    body: str
    subject: str = ""
    thread_id: str | None = None


@dataclass(frozen=True)
class Approach:
    """Whom a message is for, by which way, and why."""

    contact: Contact
    reach: gate.Reach
    purpose: str
    heard: int
    """`history.count_heard` as it was when the message was asked for."""

    @property
    def to(self) -> str | None:
        return self.contact.email if self.reach == "email" else self.contact.phone


def list_marks(settings: OutreachSettings) -> tuple[str, ...]:
    """What the settings add to the verdict on a text."""
    return () if settings.texts_need_consent else ("cold_texts_allowed",)


def judge(tx: Tx, settings: OutreachSettings, asked: Approach, now: datetime) -> Stop | None:
    """The send gate."""
    contact, is_answer = asked.contact, asked.purpose in ANSWERS
    standing = people.standing_of(tx, contact, now)
    marks = [*list_marks(settings), *["answering"] * is_answer]
    verdict = gate.judge(standing, gate.PURPOSE_OF[asked.reach], now, *marks)
    if not verdict.offered:
        return Stop(str(verdict.reason))
    if people.is_taken_over(tx, contact.contact_id):
        return Stop(people.TAKEN_OVER)
    if history.count_heard(tx, contact.contact_id) > asked.heard:
        return Stop(HEARD_SINCE)
    if not is_answer and (stage := history.find_stage(tx, contact.contact_id)) in _FINISHED:
        return Stop(f"their stage is {stage}")
    return Stop(str(verdict.reason), verdict.until) if verdict.until else None


def find_bar(tx: Tx, settings: OutreachSettings, asked: Approach, now: datetime) -> str | None:
    """Why writing a message would be in vain. The gate is asked again at send time."""
    if (stop := judge(tx, settings, asked, now)) and not stop.until:
        return stop.reason
    return None if asked.contact.crm_id else "the contact is not in the CRM"


def admit(services: Services, tx: Tx, message: Message, now: datetime) -> Stop | None:
    """The gate of every channel that reaches a lead."""
    settings, payload = services.settings, message.payload
    contact = people.load(tx, payload["contact_id"])
    asked = Approach(contact, payload["reach"], payload["purpose"], payload["heard"])
    if payload["to"] != asked.to:
        return Stop("the contact's address has changed since")
    stop = judge(tx, settings, asked, now)
    if stop or "body" not in payload or settings.find_missing(message.channel):
        return stop
    if _sign(tx, settings, message.channel, payload["to"], payload["body"]) != payload["body"]:
        return Stop("it does not name the sender, or say how to opt out")
    return None


def find_expiry(tx: Tx, asked: Approach, due_at: datetime) -> datetime:
    opening = gate.find_opening(people.standing_of(tx, asked.contact, due_at), due_at) or due_at
    return opening + (_ANSWER_LASTS if asked.purpose in ANSWERS else _TOUCH_LASTS)


def add_gated(
    tx: Tx, channel: str, asked: Approach, content: dict[str, Any], key: str, due_at: datetime
) -> int | None:
    """An outbox row that `admit` can judge."""
    who, expiry = asked.contact, find_expiry(tx, asked, due_at)
    payload = {"contact_id": who.contact_id, "crm_id": who.crm_id, "to": asked.to, **content}
    payload |= {"reach": asked.reach, "purpose": asked.purpose, "heard": asked.heard}
    return outbox.add(
        tx, channel, payload, key=key, due_at=due_at, expires_at=expiry, subject=who.subject
    )


def queue(
    tx: Tx, services: Services, asked: Approach, draft: Draft, key: str, due_at: datetime, by: int
) -> int | None:
    """Sign a draft, queue it and add it to the history. `by` is the arrival. None for a repeat."""
    channel, contact = asked.reach, asked.contact
    body = _sign(tx, services.settings, channel, contact.phone, plain(draft.body))
    email = {"subject": draft.subject, "thread_id": draft.thread_id} if channel == "email" else {}
    if outbox_id := add_gated(tx, channel, asked, {"body": body, **email}, key, due_at):
        said = [contact.contact_id, channel, asked.purpose, plain(draft.subject), body]
        tx.execute(
            "INSERT INTO messages (contact_id, channel, author, purpose, subject, body,"
            " occurred_at, recorded_at, inbox_id, outbox_id)"
            " VALUES (%s, %s, 'viska', %s, %s, %s, %s, %s, %s, %s)",
            [*said, due_at, due_at, by, outbox_id],
        )
    return outbox_id


def edit_message(
    tx: Tx, settings: OutreachSettings, outbox_id: int, body: str, subject: str | None = None
) -> str:
    """Reword a text or email that has not gone out. Gives its body, with the required lines."""
    found = rows(
        tx,
        "SELECT channel, payload FROM outbox WHERE id = %s AND channel IN ('sms', 'email')"
        " AND status IN ('queued', 'held') FOR UPDATE",
        [outbox_id],
    )
    if not found:
        raise Refused("that is not a text or an email that is waiting to go out")
    channel, payload = found[0]["channel"], found[0]["payload"]
    body = plain(body).replace("\r\n", "\n").strip()
    if not 0 < len(body) <= _MAX_EDIT_CHARS[channel]:
        raise Refused(f"the message must have 1 to {_MAX_EDIT_CHARS[channel]:,} characters")
    if missing := settings.find_missing(channel):
        raise Refused(f"set {missing}")
    payload["body"] = _sign(tx, settings, channel, payload["to"], body)
    if channel == "email" and subject and subject.strip():
        payload["subject"] = " ".join(plain(subject).split())[:200]
    outbox.reword(tx, outbox_id, payload)
    tx.execute(
        "UPDATE messages SET body = %s, subject = %s WHERE outbox_id = %s",
        [payload["body"], payload.get("subject", ""), outbox_id],
    )
    return str(payload["body"])


def _sign(tx: Tx, settings: OutreachSettings, channel: str, phone: str | None, body: str) -> str:
    sender = settings.sender_name or ""
    if channel == "email":
        return drafts.sign_email(body, sender, settings.postal_address or "")
    introduced = value(
        tx,
        "SELECT true FROM contacts JOIN messages USING (contact_id) JOIN outbox ON id = outbox_id"
        " WHERE phone = %s AND payload ->> 'to' = phone AND status = 'sent' AND NOT undelivered",
        [phone],
    )
    return drafts.sign_text(body, sender, first=not introduced)
