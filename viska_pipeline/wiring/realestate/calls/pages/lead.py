"""A lead: its brief, the offer, and the outcome of the call."""

import mimetypes
from datetime import timedelta
from uuid import uuid4

from fastapi import HTTPException, Request, Response
from fastapi.responses import FileResponse

from viska_pipeline.bootstrap.app import App, features_of
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Id, done, parse, show
from viska_pipeline.console.wording import label
from viska_pipeline.core.database.db import rows, value
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.gateway.refusals import told_apart
from viska_pipeline.realestate.calls.outcomes import find_offered
from viska_pipeline.realestate.calls.requests import BriefRequest, OutcomeRequest, WithdrawalRequest
from viska_pipeline.realestate.calls.settings import CalendarSettings
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.realestate.leads import notes
from viska_pipeline.wiring.realestate.calendar.feature import has_calendar
from viska_pipeline.wiring.realestate.calls.feature import (
    read_brief,
    record_outcome,
    say_recorded,
    withdraw_outcome,
)
from viska_pipeline.wiring.realestate.ranking.pages.calls import TAB, Place, PlaceDep

router = page_router()

# A browser shows these without running anything in them.
_SHOWN = ("application/pdf", "image/png", "image/jpeg")
_OUTCOMES = "SELECT * FROM call_outcomes WHERE lead_id = %s ORDER BY outcome_id DESC"
_DOCUMENTS = """
SELECT DISTINCT id, name, filing_id FROM lis_pendens AS filing
JOIN filing_rows AS row USING (filing_id) JOIN inbox ON id = row.inbox_id
WHERE lead_id = %s AND is_document AND blob IS NOT NULL ORDER BY id
"""


def _show_lead(request: Request, app: App, lead_id: int, place: Place, rentcast: bool) -> Response:
    with told_apart():
        asked = parse(BriefRequest, {"lead_id": lead_id, "rentcast": rentcast})
        brief = read_brief(app, asked)
    lead_id, zone = brief["lead_id"], app.section(CalendarSettings).zone
    with app.db.connection() as tx:
        documents = rows(tx, _DOCUMENTS, [lead_id])
        recorded = rows(tx, _OUTCOMES, [lead_id])
        noted = notes.read(tx, lead_id)
    # A bare number could also be another property's instrument, or part of a parcel's title.
    features, query = features_of(["realestate"]), f"lead {lead_id}"
    stories = [story for each in features for story in each.why(app, query)]
    return show(
        request,
        "lead",
        TAB,
        brief=brief,
        place=place,
        documents=documents,
        recorded=recorded,
        notes=noted,
        stories=stories,
        has_calendar=has_calendar(app),
        has_rentcast=app.section(RentCastSettings).is_set,
        asked_rentcast=rentcast,
        tomorrow=app.now().astimezone(zone).date() + timedelta(days=1),
        request_id=uuid4().hex,
    )


@router.get("/leads/{lead_id}")
def lead(request: Request, app: AppDep, lead_id: Id, place: PlaceDep) -> Response:
    return _show_lead(request, app, lead_id, place, rentcast=False)


@router.post("/leads/{lead_id}")
def lead_with_listings(request: Request, app: AppDep, lead_id: Id, place: PlaceDep) -> Response:
    """RentCast charges, so merely opening a lead never asks it."""
    return _show_lead(request, app, lead_id, place, rentcast=True)


@router.post("/leads/{lead_id}/outcome")
def record(request: Request, app: AppDep, lead_id: Id, place: PlaceDep, fields: Fields) -> Response:
    asked = parse(OutcomeRequest, {**fields, "lead_id": lead_id})
    following = place.find_next(app, lead_id)
    with told_apart():
        recorded = record_outcome(app, asked, "console")
    notice = f"{label(asked.outcome)} recorded for lead {lead_id}."
    if recorded.next_call_at:
        notice += f" It {say_recorded(app, recorded)}."
    if asked.outcome == "contract":
        with app.db.connection() as tx:
            query = "SELECT deal_id FROM call_outcomes WHERE outcome_id = %s"
            following = f"/deals/{value(tx, query, [recorded.outcome_id])}"
    if asked.outcome == "wrong_number":
        with app.db.connection() as tx:
            if find_offered(tx, recorded.lead_id, app.now()):
                following = place.link(f"/leads/{lead_id}")
                notice = "That number is barred. The lead has another to try."
    return done(request, following, notice)


@router.post("/outcomes/{outcome_id}/withdraw")
def withdraw(request: Request, app: AppDep, outcome_id: Id, fields: Fields) -> Response:
    with told_apart():
        left = withdraw_outcome(app, parse(WithdrawalRequest, {**fields, "outcome_id": outcome_id}))
    return done(request, None, f"Withdrawn. The lead {say_recorded(app, left)}.")


@router.get("/documents/{inbox_id}")
def document(app: AppDep, inbox_id: Id) -> Response:
    query = """
        SELECT name, blob FROM inbox WHERE id = %s AND blob IS NOT NULL
        AND EXISTS (SELECT FROM filing_rows WHERE inbox_id = id AND is_document)
    """
    with app.db.connection() as tx:
        name, blob = tx.execute(query, [inbox_id]).fetchone() or ("", "")
    if not (blob and app.blobs.exists(blob)):
        raise HTTPException(404, "that document is not stored")
    kind = mimetypes.guess_type(name)[0]
    return FileResponse(
        app.blobs.path(blob),
        filename=name,
        media_type=kind if kind in _SHOWN else "application/octet-stream",
        content_disposition_type="inline" if kind in _SHOWN else "attachment",
        # The pages' policy would stop the browser's own PDF viewer.
        headers={"Content-Security-Policy": "script-src 'none'; frame-ancestors 'none'"},
    )
