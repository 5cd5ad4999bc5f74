"""Queues texts and email, and applies the send gate to everything that reaches a lead."""

from dataclasses import dataclass, replace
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
from viska_pipeline.realestate.outreach.crm import Medium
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
    channel: Medium
    body: str
    subject: str = ""
    thread_id: str | None = None


def list_marks(settings: OutreachSettings) -> tuple[str, ...]:
    """What the settings add to the verdict on a text."""
    return () if settings.texts_need_consent else ("cold_texts_allowed",)


def judge(
    tx: Tx,
    settings: OutreachSettings,
    contact: Contact,
    reach: gate.Reach,
    purpose: str,
    heard: int,
    now: datetime,
) -> Stop | None:
    """The send gate. `heard` is `history.count_heard` as it was when the message was asked for."""
    standing = people.standing_of(tx, contact, now)
    marks = [*list_marks(settings), *["answering"] * (purpose in ANSWERS)]
    verdict = gate.judge(standing, gate.PURPOSE_OF[reach], now, *marks)
    if not verdict.offered:
        return Stop(str(verdict.reason))
    if people.is_taken_over(tx, contact.contact_id):
        return Stop(people.TAKEN_OVER)
    if history.count_heard(tx, contact.contact_id) > heard:
        return Stop(HEARD_SINCE)
    if purpose not in ANSWERS:
        stage = history.find_stage(tx, contact.contact_id)
        if stage in _FINISHED:
            return Stop(f"their stage is {stage}")
    return Stop(str(verdict.reason), verdict.until) if verdict.until else None


def find_bar(
    tx: Tx,
    settings: OutreachSettings,
    contact: Contact,
    channel: Medium,
    purpose: str,
    heard: int,
    now: datetime,
) -> str | None:
    """Why writing a message would be in vain. The gate is asked again at send time."""
    stop = judge(tx, settings, contact, channel, purpose, heard, now)
    if stop and not stop.until:
        return stop.reason
    return None if contact.crm_id else "the contact is not in the CRM"


def admit(services: Services, tx: Tx, message: Message, now: datetime) -> Stop | None:
    """The gate of every channel that reaches a lead."""
    settings, payload = services.settings, message.payload
    contact, reach = people.load(tx, payload["contact_id"]), payload["reach"]
    if payload["to"] != (contact.email if reach == "email" else contact.phone):
        return Stop("the contact's address has changed since")
    stop = judge(tx, settings, contact, reach, payload["purpose"], payload["heard"], now)
    if stop or "body" not in payload or settings.find_missing(message.channel):
        return stop
    if _sign(tx, settings, message.channel, payload["to"], payload["body"]) != payload["body"]:
        return Stop("it does not name the sender, or say how to opt out")
    return None


def find_expiry(tx: Tx, contact: Contact, purpose: str, due_at: datetime) -> datetime:
    opening = gate.find_opening(people.standing_of(tx, contact, due_at), due_at) or due_at
    return opening + (_ANSWER_LASTS if purpose in ANSWERS else _TOUCH_LASTS)


def add_gated(
    tx: Tx,
    channel: str,
    contact: Contact,
    reach: gate.Reach,
    content: dict[str, Any],
    *,
    purpose: str,
    heard: int,
    key: str,
    due_at: datetime,
) -> int | None:
    """An outbox row that `admit` can judge."""
    to = contact.email if reach == "email" else contact.phone
    about = {"contact_id": contact.contact_id, "crm_id": contact.crm_id, "to": to, "reach": reach}
    return outbox.add(
        tx,
        channel,
        {**about, **content, "purpose": purpose, "heard": heard},
        key=key,
        due_at=due_at,
        expires_at=find_expiry(tx, contact, purpose, due_at),
        subject=contact.subject,
    )


def queue(
    tx: Tx,
    settings: OutreachSettings,
    contact: Contact,
    draft: Draft,
    *,
    purpose: str,
    heard: int,
    key: str,
    due_at: datetime,
    inbox_id: int,
) -> int | None:
    """Sign a draft, queue it and add it to the history. Gives its outbox id, if it is new."""
    channel = draft.channel
    draft = replace(draft, body=_sign(tx, settings, channel, contact.phone, plain(draft.body)))
    email = {"subject": draft.subject, "thread_id": draft.thread_id} if channel == "email" else {}
    content = {"body": draft.body, **email}
    outbox_id = add_gated(
        tx, channel, contact, channel, content, purpose=purpose, heard=heard, key=key, due_at=due_at
    )
    if outbox_id:
        tx.execute(
            "INSERT INTO messages (contact_id, channel, author, purpose, subject, body,"
            " occurred_at, recorded_at, inbox_id, outbox_id)"
            " VALUES (%s, %s, 'viska', %s, %s, %s, %s, %s, %s, %s)",
            [
                *(contact.contact_id, channel, purpose, plain(draft.subject), draft.body),
                *(due_at, due_at, inbox_id, outbox_id),
            ],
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
