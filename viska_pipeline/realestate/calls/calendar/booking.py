"""Create, move and cancel events, and answer with what really happened.

Changes take turns under one lock. A booking's row, with its event's id, is committed before Google
is called, so that after a timeout or a crash the event can be looked for and is never made twice.
"""

import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from typing import Any

from viska_pipeline.core.database.db import Tx, claim, rows
from viska_pipeline.core.faults import NotFound, Refused, Taken, Uncertain, ViskaError
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.errors import Incident, report
from viska_pipeline.core.outgoing.courier import RECONCILE_AFTER
from viska_pipeline.realestate.calls import naming, outcomes
from viska_pipeline.realestate.calls.calendar import ports, store
from viska_pipeline.realestate.calls.calendar.ports import BookingRequest, Diary, Event
from viska_pipeline.realestate.calls.calendar.reading import counted, show_event
from viska_pipeline.realestate.calls.calendar.store import Booking
from viska_pipeline.realestate.calls.requests import OutcomeRequest
from viska_pipeline.realestate.calls.rules.slots import Span
from viska_pipeline.realestate.calls.settings import DOMAIN

WORKFLOW = "scheduling"
_JUST_BEGUN = timedelta(minutes=15)


@contextmanager
def _turn(diary: Diary) -> Iterator[Tx]:
    with diary.db.connection() as connection, claim(connection, "calendar", wait=True):
        yield connection


def create(diary: Diary, asked: BookingRequest) -> dict[str, Any]:
    span = asked.span(diary, asked.start, diary.slot)
    with counted(diary, WORKFLOW, "booking_errors"), _turn(diary) as tx:
        calendar, phone = diary.calendar(), naming.phone_of(asked)
        lead_id = next(iter(naming.find(tx, asked)), None)
        whose = lead_id or (phone, asked.title, asked.description, asked.location)
        made_key = sha256(repr((calendar.id, whose, span)).encode()).hexdigest()
        key = f"id:{asked.request_id}" if asked.request_id else made_key
        # First, because a calendar that is out of reach would also seem to have lost every event.
        busy = calendar.busy([calendar.id, *diary.settings.also_busy], span.widen(diary.buffer))
        if earlier := store.find_by_key(tx, key):
            if asked.request_id and earlier.span != span:
                raise Refused("that request_id was used for another time")
            found = _refresh(diary, tx, earlier)
            if found and found.span == span:
                return show_event(found, earlier.lead_id, asked.zone(diary)) | {"duplicate": True}
        booking = store.find_by_key(tx, key)
        event = _draft(tx, asked, booking.event_id if booking else uuid.uuid4().hex, lead_id, span)
        _require_free(diary, tx, span, busy, event.event_id, asked.ignore_buffer)
        added = booking or store.add(tx, calendar.id, event, key, (lead_id, phone), diary.clock())
        try:
            calendar.add(event)
        except Uncertain as fault:
            if not _is_there(diary, event.event_id):
                unknown = "the slot is held, and the same request may safely be sent again"
                raise Uncertain(f"{fault}. The booking is not confirmed; {unknown}") from None
        except ViskaError:
            # An earlier try that is in doubt stays in doubt.
            store.set_status(tx, added.booking_id, "unknown" if booking else "failed")
            raise
        _settle(diary, tx, added, event)
        return show_event(event, lead_id, asked.zone(diary)) | {"duplicate": False}


def update(diary: Diary, asked: ports.ChangeRequest) -> dict[str, Any]:
    texts = asked.model_dump(include={"title", "description", "location"}, exclude_none=True)
    if not (texts or asked.start or asked.end or asked.minutes):
        raise Refused("give a new start, end, minutes, title, description or location")
    with counted(diary, WORKFLOW, "booking_errors"), _turn(diary) as tx:
        calendar = diary.calendar()
        if not (event := calendar.find(asked.event_id)):
            raise NotFound("the calendar has no such event")
        span = None
        if asked.start or asked.end or asked.minutes:
            start, end = event.span
            span = asked.span(diary, asked.start or start, end - start)
        if span and span != event.span:
            # freeBusy would merge the event's old time with its neighbours'.
            around = span.widen(diary.buffer)
            others = (each for each in calendar.events(around) if each.event_id != event.event_id)
            busy = [each.span for each in others if each.takes_time]
            busy += calendar.busy(diary.settings.also_busy, around)
            _require_free(diary, tx, span, busy, event.event_id, asked.ignore_buffer)
        wanted = replace(event, span=span or event.span, **texts)
        try:
            event = calendar.change(event.event_id, span, texts)
        except Uncertain:
            if (event := calendar.find(asked.event_id)) != wanted or not event:
                raise
        if booking := store.find_by_event(tx, event.event_id):
            _settle(diary, tx, booking, event)
        return show_event(event, booking.lead_id if booking else None, asked.zone(diary))


def delete(diary: Diary, event_id: str) -> None:
    """Deleting an event again changes nothing."""
    with counted(diary, WORKFLOW, "booking_errors"), _turn(diary) as tx:
        try:
            diary.calendar().delete(event_id)
        except Uncertain:
            if diary.calendar().find(event_id):
                raise
        if booking := store.find_by_event(tx, event_id):
            _settle(diary, tx, booking, None)


def sync(diary: Diary) -> dict[str, int]:
    """Settle bookings in doubt, and follow those that were moved or deleted in Google itself."""
    calendar, now = diary.calendar(), diary.clock()
    bookings = diary.db.call(store.list_open, calendar.id, now)
    if bookings:
        calendar.busy([calendar.id], Span(now, now + diary.slot))
    seen = Counter({"bookings found": 0})
    for listed in bookings:
        # One turn each, so that a seller on the phone waits for one call at most.
        with _turn(diary) as tx:
            if booking := store.find_by_event(tx, listed.event_id):
                seen["bookings found" if _refresh(diary, tx, booking) else "bookings missing"] += 1
    return seen


def _draft(tx: Tx, asked: BookingRequest, event_id: str, lead_id: int | None, span: Span) -> Event:
    query = """
        SELECT concat_ws(': ', 'Appointment', coalesce(owner_name, address)) AS title,
            concat_ws(', ', 'Lead ' || lead_id, coalesce(%s, phone)) AS description,
            concat_ws(', ', address, city, zip) AS location
        FROM leads WHERE lead_id = %s
    """
    phone = naming.phone_of(asked)
    known = rows(tx, query, [phone, lead_id])
    usual = known[0] if known else {"title": "Appointment", "description": phone or ""}
    given = asked.model_dump(include={"title", "description", "location"}, exclude_none=True)
    return Event(event_id, span=span, **usual | given)


def _require_free(
    diary: Diary, tx: Tx, span: Span, busy: list[Span], own_id: str, ignore_buffer: bool
) -> None:
    if span.start < diary.clock() - _JUST_BEGUN:
        raise Refused("that time has passed")
    around = span if ignore_buffer else span.widen(diary.buffer)
    if not any(map(around.overlaps, busy)):
        # Our own bookings that Google does not list: too new, in doubt, or since deleted there.
        calendar_id = diary.calendar().id
        for booking in store.list_within(tx, calendar_id, around):
            if booking.event_id != own_id:
                _refresh(diary, tx, booking)
        ours = store.list_within(tx, calendar_id, around)
        busy = [booking.span for booking in ours if booking.event_id != own_id]
    if any(map(span.overlaps, busy)):
        raise Taken("that time is taken")
    if any(map(around.overlaps, busy)):
        minutes = diary.settings.buffer_minutes
        raise Taken(f"another event is within {minutes} minutes of that; ignore_buffer allows it")


def _is_there(diary: Diary, event_id: str) -> bool:
    with suppress(ViskaError):
        return diary.calendar().find(event_id) is not None
    return False


def _refresh(diary: Diary, tx: Tx, booking: Booking) -> Event | None:
    event = diary.calendar().find(booking.event_id)
    may_yet_appear = diary.clock() - booking.requested_at < RECONCILE_AFTER
    if event or booking.status == "booked":
        _settle(diary, tx, booking, event)
    elif not may_yet_appear:
        store.set_status(tx, booking.booking_id, "failed")
        lost = f"booking {booking.booking_id} never reached the calendar; book it again"
        report(tx, Incident(DOMAIN, WORKFLOW, "unconfirmed", lost), diary.clock())
    return event


def _settle(diary: Diary, tx: Tx, booking: Booking, event: Event | None) -> None:
    """Make the booking's row, its lead and the counters agree with the calendar."""
    now, settings, counters = diary.clock(), diary.call_settings, {}
    with tx.transaction():
        store.set_status(tx, booking.booking_id, "booked" if event else "cancelled")
        if event and booking.status == "unknown":
            counters["bookings"] = 1
            if booking.lead_id:
                made = OutcomeRequest(
                    lead_id=booking.lead_id,
                    phone=booking.phone,
                    outcome="appointment",
                    at=booking.starts_at,
                )
                outcomes.record(tx, made, "booking", settings, now, booking.booking_id)
        if not event or event.span != booking.span:
            counters["bookings_moved" if event else "bookings_cancelled"] = 1
            if event:
                store.move(tx, booking.booking_id, event.span)
            starts_at = event.span.start if event else None
            outcomes.follow_booking(tx, booking.booking_id, starts_at, settings, now)
        events.count(tx, WORKFLOW, counters, now)
