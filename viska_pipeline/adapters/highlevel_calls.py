"""GoHighLevel's calls: their webhooks and transcripts, and a calendar's bookable slots."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from viska_pipeline.adapters.highlevel import HighLevel, path
from viska_pipeline.adapters.highlevel_events import (
    Payload,
    read_direction,
    read_identity,
    read_message,
    text_of,
)
from viska_pipeline.adapters.http import reading
from viska_pipeline.core.faults import Refused, Transient, Uncertain
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.calls.calendar.ports import MAX_WINDOW
from viska_pipeline.realestate.calls.reports import CallReport
from viska_pipeline.realestate.calls.rules.slots import Span
from viska_pipeline.realestate.outreach.crm import Called

# A workflow may also send an opportunity's `status`, so only these end a call.
_FINAL = re.compile(
    r"completed|(?:un|not[ _-])?answered|no[ _-]answer|missed|busy|failed|cancell?ed|voicemail"
)
_TRANSCRIBING = timedelta(minutes=3)


def read_report(payload: Payload, direction: str) -> CallReport | None:
    """None for an event that is no call. `direction` is that of a call which names none."""
    nested = (payload.get(name) for name in ("message", "call", "phoneCall"))
    fields = {key: item for part in nested if isinstance(part, dict) for key, item in part.items()}
    message_id = text_of(payload, "messageId", "message_id") or text_of(fields, "id")
    fields |= payload
    match fields:
        case {"meta": {"call": dict(call_facts)}}:
            fields |= call_facts
    kind = (text_of(payload, "messageType") or "").lower()
    if "webhookId" in payload and "call" not in kind and "voicemail" not in kind:
        return None
    status = (text_of(fields, "callStatus", "call_status", "status") or "").lower()
    ended = bool(_FINAL.fullmatch(status))
    record = {
        **fields,
        "id": message_id,
        "phone": text_of(fields, "phone", "phone_number", "caller"),
        # With no call named, a date is the contact's own.
        "dateAdded": fields.get("dateAdded") if message_id or "webhookId" in payload else None,
        "messageType": "call",
        "direction": read_direction(fields, direction),
        "callStatus": status if ended else None,
        "callDuration": text_of(fields, "callDuration", "call_duration", "duration"),
    }
    try:
        call = read_message(record)
    except Refused:
        # It names nobody. A withheld number still rings.
        outbound = record["direction"] == "outbound"
        call = Called(read_identity(record), "outbound" if outbound else "inbound")
    assert isinstance(call, Called)
    named = " ".join(filter(None, (call.who.first_name, call.who.last_name)))
    return CallReport(
        call,
        ended,
        status == "voicemail" and call.direction == "inbound",
        (named or text_of(fields, "full_name", "name", "contact_name") or "")[:200],
        write_transcript(fields.get("transcript") or fields.get("call_transcript")),
    )


def write_transcript(given: Any) -> str:
    """Text as it is. Sentences, as the API lists them, become a line each."""
    sentences = [given] if isinstance(given, dict) else given
    if not isinstance(sentences, list):
        return plain(given).strip() if isinstance(given, str) else ""
    records = [each if isinstance(each, dict) else {"text": each} for each in sentences]
    if all(isinstance(each.get("startTime"), int | float) for each in records):
        records.sort(key=lambda each: each["startTime"])
    lines = []
    for each in records:
        channel = text_of(each, "mediaChannel")
        speaker = text_of(each, "speaker", "role") or (channel and f"Speaker {channel}")
        if words := text_of(each, "transcript", "text"):
            lines.append(f"{speaker}: {words}" if speaker else words)
    return "\n".join(lines)


def fetch_transcript(crm: HighLevel, message_id: str) -> str:
    where = ("conversations", "locations", crm.location_id, "messages", message_id)
    try:
        transcript = write_transcript(crm.call("GET", path(*where, "transcription")))
    except Refused as fault:
        raise Transient(f"no transcript yet: {fault}", _TRANSCRIBING) from None
    if not transcript:
        raise Transient("no transcript yet: is transcription on in GoHighLevel?", _TRANSCRIBING)
    return transcript


def fetch_slots(crm: HighLevel, calendar_id: str, window: Span) -> list[datetime]:
    start, end = window.start, min(window.end, window.start + MAX_WINDOW)
    query = {"startDate": int(1000 * start.timestamp()), "endDate": int(1000 * end.timestamp())}
    try:
        days = crm.call("GET", path("calendars", calendar_id, "free-slots"), params=query)
    except Refused as fault:
        raise Transient(f"{fault}; check calendar.highlevel_id") from None
    with reading("GoHighLevel"):
        days.pop("traceId", None)
        starts = [datetime.fromisoformat(slot) for day in days.values() for slot in day["slots"]]
    if not all(each.tzinfo for each in starts):
        raise Uncertain("GoHighLevel gave slots with no time zone")
    return [each.astimezone(UTC) for each in starts]
