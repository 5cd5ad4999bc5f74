"""GoHighLevel's payloads: signed marketplace webhooks, workflow webhooks and API records."""

import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_der_public_key
from pydantic import TypeAdapter, ValidationError

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.leads.contacts import read_emails, read_phone
from viska_pipeline.realestate.outreach import crm
from viska_pipeline.realestate.outreach.crm import Author, Blocked, Bounced, Event, Ignored, Medium
from viska_pipeline.realestate.outreach.rules import email_text, wording

Payload = Mapping[str, Any]

MAX_CONTENT_CHARS = 200_000
"""Replies: characters of an email that are read."""
MAX_BODY_CHARS = 10_000
"""Replies: characters of a message that are kept in the history."""
# Should the CRM drop these words, a hold is read back as an opt-out, which errs on the safe side.
HOLD = {"status": "active", "message": "Held by Viska, as this owner may have refused contact"}
DND_CHANNELS = ("SMS", "Call", "Email")

_MOMENT = TypeAdapter(datetime)
_CHANNELS: Mapping[str, Medium | Literal["call"]] = {
    **dict.fromkeys(("sms", "text", "2", "rcs", "sms_reaction"), "sms"),
    **dict.fromkeys(("sms_review_request", "sms_no_show_request"), "sms"),
    **dict.fromkeys(("email", "3"), "email"),
    **dict.fromkeys(("call", "1", "voicemail"), "call"),
}
_VARIETY = re.compile(r"^(?:type_)?(?:campaign_(?:manual_)?|custom_(?:provider_)?|ivr_?)?")
_POSTMASTER = re.compile(r"(?:mailer-daemon|postmaster)@", re.I)
_NOT_YET = re.compile(r"delay|will (?:keep trying|retry)|temporar", re.I)
# The CRM also sets DND when a carrier or a mail server cannot deliver. Nobody asked for that.
_UNDELIVERABLE = re.compile(r"bounce|invalid|3000[3-8]", re.I)


def is_signed(body: bytes, signature: str, public_key: str) -> bool:
    try:
        key = load_der_public_key(base64.b64decode(public_key))
        if not isinstance(key, Ed25519PublicKey):
            return False
        key.verify(base64.b64decode(signature), body)
    except (InvalidSignature, ValueError):
        return False
    return True


def read_payload(body: bytes) -> Payload:
    """A webhook's fields. Those that the operator added under `customData` are among them."""
    try:
        payload = orjson.loads(body)
    except orjson.JSONDecodeError as fault:
        raise Refused(f"not valid JSON: {fault}") from None
    if not isinstance(payload, dict):
        raise Refused("the body must be a JSON object")
    own = {key: item for key, item in _part(payload, "customData").items() if item}
    return {**own, **{key: item for key, item in payload.items() if item not in (None, "")}}


def text_of(payload: Payload, *names: str) -> str | None:
    """The first of these fields that holds text or a number."""
    found = (payload.get(name) for name in names)
    given = (str(item).strip() for item in found if isinstance(item, str | int | float))
    return next((plain(text) for text in given if text), None)


def _part(payload: Payload, name: str) -> Payload:
    part = payload.get(name)
    return part if isinstance(part, dict) else {}


def _short(payload: Payload, *names: str) -> str | None:
    text = text_of(payload, *names)
    return text and text[:200]


def location_of(payload: Payload) -> str | None:
    return text_of(payload, "locationId") or text_of(_part(payload, "location"), "id")


def read_identity(payload: Payload) -> Identity:
    """Who a webhook of either shape is about."""
    return Identity(
        _short(payload, "contactId", "contact_id"),
        read_phone(_short(payload, "phone") or ""),
        next(iter(read_emails(text_of(payload, "email") or "")), None),
        _short(payload, "firstName", "first_name"),
        _short(payload, "lastName", "last_name"),
    )


def read_contact(contact: Payload) -> Identity:
    asked = bool(_list_blocks(contact))
    return replace(
        read_identity(contact), crm_id=_short(contact, "id", "contact_id"), do_not_disturb=asked
    )


def read_block(contact: Payload) -> Blocked | None:
    blocks = _list_blocks(contact)
    return Blocked(read_contact(contact), blocks == {("SMS", "permanent")}) if blocks else None


def _list_blocks(contact: Payload) -> set[tuple[str, str]]:
    """The channel and status of each block that somebody asked for."""
    settings = _part(contact, "dndSettings")
    blocks = {
        (channel, setting["status"])
        for channel in DND_CHANNELS
        if (setting := _part(settings, channel)).get("status") in ("active", "permanent")
        and (setting["status"], setting.get("message")) != tuple(HOLD.values())
        and not _UNDELIVERABLE.search(f"{setting.get('message')} {setting.get('code')}")
    }
    # A workflow's own keys are text.
    return blocks | {("all", "active")} if str(contact.get("dnd")).lower() == "true" else blocks


def read_direction(fields: Payload, default: str) -> str:
    """A workflow's keys are its author's choice, and its call trigger says `outgoing`."""
    given = text_of(fields, "direction", "callDirection", "call_direction") or default
    return "outbound" if given.lower().startswith("out") else "inbound"


def read_request(payload: Payload) -> crm.Request:
    named = text_of(payload, "channel") or "sms"
    channel = _CHANNELS.get(named.lower())
    if channel is None or channel == "call":
        raise Refused("channel must be sms or email")
    track = _short(payload, "track")
    return crm.Request(
        read_identity(payload).require_known(),
        channel,
        track and re.sub(r"^track[ _-]*", "", track.lower()),
        _short(payload, "niche"),
        _short(payload, "webhookId", "request_id"),
    )


def read_event(payload: Payload, default: Medium) -> Event:
    """`default` is the channel of a workflow's reply that does not name its own."""
    kind = _short(payload, "type")
    if kind == "ContactDndUpdate":
        who = read_contact(payload).require_known()
        return crm.Revoked(who, "DND in the CRM") if who.do_not_disturb else Ignored("no opt-out")
    if kind == "LCEmailStats":
        return _read_email_report(_part(payload, "webhookPayload"))
    if "webhookId" in payload and kind and not kind.endswith("boundMessage"):
        return Ignored(f"{kind} events are not used")
    nested = _part(payload, "message")
    named = _short(payload, "messageType", "channel") or _short(nested, "type")
    # A workflow numbers its channels in ways that its documentation does not give.
    known = named and (not named.isdigit() or named in ("2", "3"))
    fields = {
        "body": text_of(payload, "message", "text"),
        **payload,
        **nested,
        "messageType": named if known else default,
        "id": text_of(payload, "emailMessageId", "messageId", "message_id") or nested.get("id"),
    }
    # 1 is a call. Should one hold words, they are read as a reply, which may be a STOP.
    if named == "1" and not text_of(fields, "body"):
        fields |= {"messageType": "call", "direction": read_direction(fields, "inbound")}
    if kind == "OutboundMessage":
        fields.setdefault("direction", "outbound")
    if fields["body"] is None and not fields.keys() & {"direction", "attachments", "subject"}:
        raise Refused("no message: give `body`, or `message.body`")
    return read_message(fields)


def read_message(record: Payload) -> Event:
    """A message as the API lists it."""
    named = (_short(record, "messageType") or "").lower()
    channel = _CHANNELS.get(_VARIETY.sub("", named.replace(" ", "_")))
    inbound = record.get("direction") != "outbound"
    if channel is None:
        body = text_of(record, "body")
        if not (inbound and body) or "activity" in named or "internal" in named:
            return Ignored("only texts, email, calls and what a contact writes are used")
        return crm.Elsewhere(
            read_identity(record).require_known(),
            named.removeprefix("type_"),
            body[:MAX_BODY_CHARS],
            _short(record, "id", "webhookId"),
        )
    who, message_id = read_identity(record), _short(record, "id")
    other_end = _short(record, "from" if inbound else "to") or ""
    occurred_at = _read_moment(record.get("dateAdded"))
    if channel != "email":
        who = replace(who, phone=who.phone or read_phone(other_end))
    if channel == "call":
        call = {**_part(record, "meta"), **record}
        # The export nests these, unlike its own specification.
        nested = _part(call, "call")
        seconds = text_of(call, "callDuration") or text_of(nested, "duration") or ""
        status = text_of(call, "callStatus") or text_of(nested, "status")
        return crm.Called(
            who.require_known(),
            "inbound" if inbound else "outbound",
            occurred_at,
            message_id,
            status.lower() in ("completed", "answered") if status else None,
            int(seconds[:6]) if seconds.isdecimal() else None,
        )
    content = (text_of(record, "body") or "")[:MAX_CONTENT_CHARS]
    subject = _short(record, "subject") or ""
    bounced = channel == "email" and inbound and _POSTMASTER.search(other_end)
    if bounced and not _NOT_YET.search(subject):
        return Bounced(who.require_known(), message_id)
    if channel == "email":
        content = email_text.read_reply(content)
        if not bounced:
            who = replace(who, email=who.email or next(iter(read_emails(other_end)), None))
    body = content[:MAX_BODY_CHARS]
    author = _find_author(record, subject, body) if inbound else _find_sender(record)
    return crm.Said(
        who.require_known(),
        channel,
        "machine" if bounced else author,
        body,
        subject,
        occurred_at,
        message_id,
        _short(record, "webhookId"),
        _short(record, "threadId"),
        not inbound and record.get("status") in ("failed", "undelivered", "opt_out"),
        record.get("status") == "opt_out",
    )


def _find_author(record: Payload, subject: str, body: str) -> Author:
    headers = {name.lower(): str(item).lower() for name, item in _part(record, "headers").items()}
    automatic = headers.get("auto-submitted", "no") != "no" or "x-autoreply" in headers
    return "machine" if automatic or wording.is_auto_reply(subject, body) else "contact"


def _find_sender(record: Payload) -> Author:
    source = record.get("source")
    # A campaign's manual step waits for a person to press Send.
    by_hand = source == "app" or "manual" in str(record.get("messageType")).lower()
    return "person" if by_hand or (not source and record.get("userId")) else "crm"


def _read_email_report(report: Payload) -> Event:
    event = text_of(report, "event")
    who = read_identity({"email": report.get("recipient")})
    if event in ("unsubscribed", "complained"):
        return crm.Revoked(who.require_known(), f"email {event}")
    code = text_of(_part(report, "delivery-status"), "code") or ""
    for_now = report.get("severity") == "temporary" or code.startswith("4")
    if event in ("failed", "bounced", "permanent_fail") and not for_now:
        return Bounced(who.require_known(), _short(report, "id"))
    return Ignored("the email neither bounced nor drew an opt-out")


def _read_moment(given: object) -> datetime | None:
    try:
        moment = _MOMENT.validate_python(given)
    except ValidationError:
        return None
    if not 2000 <= moment.year < 3000:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
