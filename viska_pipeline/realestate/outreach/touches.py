"""Messages that Viska starts: the three attempts of `/outbound`, and follow-ups."""

from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.contacts import people, sequences
from viska_pipeline.realestate.outreach import sending, writing
from viska_pipeline.realestate.outreach.sending import Approach, Draft
from viska_pipeline.realestate.outreach.services import DOMAIN, Services

OUTBOUND, ATTEMPT, FOLLOWUP = "outbound", "outbound-attempt", "followup-generator"
_ATTEMPT_PROMPT = Prompt("outbound_text", Payer(DOMAIN, OUTBOUND), 300)
_FOLLOWUP_PROMPT = Prompt("followup", Payer(DOMAIN, FOLLOWUP), 700)
_NOTHING_NEW = "every template has been used on this contact; add wordings with `viska prompts`"
_STARTED = "this number has had its sequence"


def start_sequence(services: Services, arrival: Arrival) -> Apply:
    """The first attempt. A number gets one sequence, ever."""
    meta, due_at = arrival.meta, arrival.received_at
    contact = services.look_up(services.load(meta["contact_id"]))
    asked = Approach(contact, "sms", "attempt-1", meta["heard"])
    started = services.db.call(_find_sequence, contact.phone)
    draft = _STARTED if started else _write_attempt(services, asked, meta["niche"], due_at)

    def apply(tx: Tx) -> Outcome:
        if isinstance(draft, str):
            return _skip(services, tx, OUTBOUND, draft)
        if not sequences.start(tx, contact, meta["niche"], meta["heard"], due_at):
            return _skip(services, tx, OUTBOUND, _STARTED)
        return _queue_attempt(services, tx, asked, draft, due_at, arrival.id)

    return apply


def continue_sequence(services: Services, arrival: Arrival) -> Apply:
    """A later attempt. Its gap counts from when the one before was really sent."""
    phone, number, now = arrival.meta["phone"], arrival.meta["attempt"], services.clock()
    gap = timedelta(hours=arrival.meta["gap_hours"])
    with services.db.connection() as connection:
        (sequence,) = _find_sequence(connection, phone)
        contact = people.load(connection, sequence["contact_id"])
    status, due_at = sequence["status"], (sequence["occurred_at"] or now) + gap
    asked = Approach(contact, "sms", f"attempt-{number}", sequence["heard"])
    draft: Draft | str
    if sequence["ended_reason"]:
        draft = sequence["ended_reason"]
    elif status in ("failed", "expired", "cancelled", "undelivered"):
        draft = f"attempt {number - 1} ended {status}"
    elif contact.phone != phone:
        draft = "the contact's number has changed"
    elif status != "sent" or due_at > now:
        again = due_at if status == "sent" else max(due_at, now + timedelta(hours=1))
        services.db.call(sequences.set_next, phone, again, None)
        raise Waiting(f"attempt {number} follows {gap} after the one before is sent", again - now)
    else:
        draft = _write_attempt(services, asked, sequence["niche"], due_at)

    def apply(tx: Tx) -> Outcome:
        if isinstance(draft, str):
            sequences.set_next(tx, phone, None, draft)
            return _skip(services, tx, OUTBOUND, draft)
        return _queue_attempt(services, tx, asked, draft, due_at, arrival.id)

    return apply


def follow_up(services: Services, arrival: Arrival) -> Apply:
    meta, due_at = arrival.meta, arrival.received_at
    if meta["track"] not in ("a", "b"):
        raise Refused("track must be A or B")
    contact, channel = services.look_up(services.load(meta["contact_id"])), meta["channel"]
    asked = Approach(contact, channel, "followup", meta["heard"])
    draft = _write_followup(services, asked, meta["niche"], meta["track"], due_at)

    def apply(tx: Tx) -> Outcome:
        if isinstance(draft, str):
            return _skip(services, tx, FOLLOWUP, draft)
        waiting = tx.execute(
            "SELECT outbox_id FROM messages"
            " WHERE contact_id = %s AND channel = %s AND purpose = 'followup'",
            [contact.contact_id, channel],
        )
        replaced = [outbox_id for (outbox_id,) in waiting]
        outbox.cancel(tx, replaced, "a newer follow-up replaces it", services.clock())
        key = f"followup:{arrival.id}"
        outbox_id = sending.queue(tx, services, asked, draft, key, due_at, arrival.id)
        return Outcome({"queued": 1}, answer={"outbox_id": outbox_id})

    return apply


def _prepare(
    services: Services, asked: Approach, niche: str | None, due_at: datetime
) -> writing.Brief | str:
    """What to write from, or why nothing is to be written."""
    now = services.clock()
    with services.db.connection() as tx:
        if bar := sending.find_bar(tx, services.settings, asked, now):
            return bar
        if now >= sending.find_expiry(tx, asked, due_at):
            return "its time has passed"
        return writing.prepare(services, tx, asked.contact, niche)


def _write_followup(
    services: Services, asked: Approach, niche: str | None, track: str, due_at: datetime
) -> Draft | str:
    if isinstance(brief := _prepare(services, asked, niche, due_at), str):
        return brief
    task, template = {"track": track.upper()}, f"templates/followup_{brief.stage}"
    if not services.prompts.find(template):
        template = f"templates/followup_{track}"
    draft = writing.compose(services, brief, asked.reach, _FOLLOWUP_PROMPT, task, template)
    return draft or _NOTHING_NEW


def _number_of(attempt: Approach) -> int:
    return int(attempt.purpose.removeprefix("attempt-"))


def _write_attempt(
    services: Services, asked: Approach, niche: str | None, due_at: datetime
) -> Draft | str:
    if isinstance(brief := _prepare(services, asked, niche, due_at), str):
        return brief
    task = {"attempt": _number_of(asked), "of": len(services.settings.attempt_gaps_hours) + 1}
    template = "templates/outbound"
    return writing.compose(services, brief, "sms", _ATTEMPT_PROMPT, task, template) or _NOTHING_NEW


def _queue_attempt(
    services: Services, tx: Tx, asked: Approach, draft: Draft, due_at: datetime, inbox_id: int
) -> Outcome:
    number, phone, key = _number_of(asked), asked.to, f"text:{asked.to}:{asked.purpose}"
    outbox_id = sending.queue(tx, services, asked, draft, key, due_at, inbox_id)
    sequences.note_attempt(tx, phone, number, outbox_id)
    if gaps := services.settings.attempt_gaps_hours[number - 1 :]:
        next_at = services.clock() + timedelta(hours=gaps[0])
        timer = {"phone": phone, "attempt": number + 1, "gap_hours": gaps[0]}
        inbox.add(tx, inbox.envelope(ATTEMPT, services.clock(), meta=timer, due_at=next_at))
        sequences.set_next(tx, phone, next_at, None)
    else:
        sequences.set_next(tx, phone, None, "every attempt has been written")
    return Outcome({"queued": 1}, answer={"outbox_id": outbox_id})


def _find_sequence(tx: Tx, phone: str | None) -> list[dict[str, Any]]:
    query = """
        SELECT s.*, m.status, m.occurred_at FROM outbound_sequences AS s
        LEFT JOIN message_log AS m USING (outbox_id) WHERE phone = %s
    """
    return rows(tx, query, [phone])


def _skip(services: Services, tx: Tx, workflow: str, reason: str) -> Outcome:
    events.count(tx, workflow, {"not_sent": 1}, services.clock())
    if reason == _NOTHING_NEW:
        incident = errors.Incident(DOMAIN, workflow, "draft", reason, "warning")
        errors.report(tx, incident, services.clock())
    return Outcome({"skipped": 1}, status="skipped", reason=reason)
