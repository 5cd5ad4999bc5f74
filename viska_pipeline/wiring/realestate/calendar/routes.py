"""The calendar. A seller is waiting, so each route answers with what really happened."""

from typing import Annotated, Any

from fastapi import Body

from viska_pipeline.gateway.access import AppDep, operator_router
from viska_pipeline.realestate.calls.calendar import booking, ports, reading
from viska_pipeline.realestate.calls.calendar.ports import Diary, WindowRequest
from viska_pipeline.wiring.realestate.calendar.feature import diary

router = operator_router("calendar")

Window = Annotated[WindowRequest, Body(default_factory=WindowRequest)]


@router.post("/scheduling/create-event")
def create_event(body: ports.BookingRequest, app: AppDep) -> dict[str, Any]:
    """Book a time, for a lead if one is named. A repeat books nothing; a taken slot is a 409."""
    return {"ok": True, **booking.create(app.once(diary), body)}


@router.post("/scheduling/get-events")
def get_events(body: Window, app: AppDep) -> dict[str, Any]:
    """The events of a window, each with its lead."""
    return {"ok": True, "events": reading.list_events(app.once(diary), body)}


@router.post("/scheduling/update-event")
def update_event(body: ports.ChangeRequest, app: AppDep) -> dict[str, Any]:
    """Move an event to a free time, or change its text."""
    return {"ok": True, **booking.update(app.once(diary), body)}


@router.post("/scheduling/delete-event")
def delete_event(body: ports.EventRequest, app: AppDep) -> dict[str, Any]:
    """Cancel an event. Its lead goes to the top of the call list."""
    booking.delete(app.once(diary), body.event_id)
    return {"ok": True, "event_id": body.event_id}


@router.post("/scheduling/free-slots")
def bookable_slots(body: Window, app: AppDep) -> dict[str, Any]:
    """GoHighLevel's bookable slots that the calendar has free; without its calendar, as /cipher."""
    found = app.once(diary)
    return _slots(found, body, from_crm=bool(found.settings.highlevel_id))


@router.post("/cipher")
def free_slots(body: Window, app: AppDep) -> dict[str, Any]:
    """The free slots of the working day. A calendar that cannot be read is an error."""
    return _slots(app.once(diary), body, from_crm=False)


def _slots(found: Diary, asked: WindowRequest, *, from_crm: bool) -> dict[str, Any]:
    zone, source = asked.zone(found), "highlevel" if from_crm else "google"
    free = reading.find_free_slots(found, asked, from_crm=from_crm)
    slots = [reading.show_span(slot, zone) for slot in free]
    return {"ok": True, "source": source, "time_zone": str(zone), "slots": slots}
