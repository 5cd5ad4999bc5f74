"""Free slots and events. Nothing here can change a calendar."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta, tzinfo
from typing import Any

from viska_pipeline.core.faults import Taken, ViskaError
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.calls.calendar import store
from viska_pipeline.realestate.calls.calendar.ports import Diary, Event, WindowRequest
from viska_pipeline.realestate.calls.rules.slots import Span, keep_free, list_working_slots


@contextmanager
def counted(diary: Diary, workflow: str, on_fault: str, *always: str) -> Iterator[None]:
    counters = dict.fromkeys(always, 1)
    try:
        yield
    except ViskaError as fault:
        counters["booking_conflicts" if isinstance(fault, Taken) else on_fault] = 1
        raise
    finally:
        diary.db.call(events.count, workflow, counters, diary.clock())


def find_free_slots(diary: Diary, asked: WindowRequest, *, from_crm: bool = False) -> list[Span]:
    """Slots of the working day, or those that the CRM would book, which no calendar has taken."""
    settings, window = diary.settings, asked.window(diary)
    soonest = diary.clock() + timedelta(minutes=settings.notice_minutes)
    length, busy = asked.length(diary.slot), []
    with counted(diary, "free-slots", "slot_lookup_errors", "slot_lookups"):
        if settings.id or not from_crm:
            calendar, around = diary.calendar(), window.widen(diary.buffer)
            busy = calendar.busy([calendar.id, *settings.also_busy], around)
            # Google may not list a booking that is seconds old, or in doubt.
            busy += [each.span for each in diary.db.call(store.list_within, calendar.id, around)]
        slots = (
            [Span(start, start + length) for start in diary.bookable(window)]
            if from_crm
            else list_working_slots(window, length, settings)
        )
    return keep_free(slots, Span(max(window.start, soonest), window.end), busy, diary.buffer)


def list_events(diary: Diary, asked: WindowRequest) -> list[dict[str, Any]]:
    found = diary.calendar().events(asked.window(diary))
    leads = diary.db.call(store.find_leads, [event.event_id for event in found])
    return [show_event(event, leads.get(event.event_id), asked.zone(diary)) for event in found]


def show_span(span: Span, zone: tzinfo) -> dict[str, Any]:
    start, end = (moment.astimezone(zone) for moment in span)
    return {"start": start, "end": end, "label": f"{start:%a %b %-d, %-I:%M %p %Z}"}


def show_event(event: Event, lead_id: int | None, zone: tzinfo) -> dict[str, Any]:
    texts = {"title": event.title, "description": event.description, "location": event.location}
    return {"event_id": event.event_id, "lead_id": lead_id, **show_span(event.span, zone), **texts}
