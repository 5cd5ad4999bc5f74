"""Booking a lead's appointment, in one of the calendar's free slots."""

from itertools import groupby

from fastapi import HTTPException, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Id, done, parse, show
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls.calendar import booking, ports
from viska_pipeline.realestate.calls.calendar.reading import find_free_slots
from viska_pipeline.wiring.realestate.calendar.feature import diary
from viska_pipeline.wiring.realestate.ranking.pages.calls import TAB, PlaceDep

router = page_router()


@router.get("/leads/{lead_id}/book")
def free_slots(request: Request, app: AppDep, lead_id: Id, place: PlaceDep) -> Response:
    query = "SELECT lead_id, address, owner_name FROM leads WHERE lead_id = %s"
    if not (found := app.db.rows(query, [lead_id])):
        raise HTTPException(404, "no lead has that id")
    book, starts, fault = app.once(diary), [], None
    try:
        slots = find_free_slots(
            book, ports.WindowRequest(), from_crm=bool(book.settings.highlevel_id)
        )
        starts = [slot.start.astimezone(book.settings.zone) for slot in slots]
    except ViskaError as problem:
        fault = describe(problem)
    days = {day: list(times) for day, times in groupby(starts, lambda start: start.date())}
    return show(request, "booking", TAB, lead=found[0], place=place, days=days, fault=fault)


@router.post("/leads/{lead_id}/book")
def book(request: Request, app: AppDep, lead_id: Id, place: PlaceDep, fields: Fields) -> Response:
    asked = parse(ports.BookingRequest, {"lead_id": lead_id, "start": fields.get("start")})
    following = place.find_next(app, lead_id)
    event = booking.create(app.once(diary), asked)
    return done(request, following, f"Lead {lead_id} is booked for {event['label']}.")


@router.post("/appointments/cancel")
def cancel(request: Request, app: AppDep, fields: Fields) -> Response:
    booking.delete(app.once(diary), parse(ports.EventRequest, fields).event_id)
    return done(request, None, "The appointment is cancelled, and the lead is due a call.")
