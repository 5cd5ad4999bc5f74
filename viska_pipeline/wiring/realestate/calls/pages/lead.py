"""A lead: its brief, the offer, and the outcome of the call."""

from datetime import timedelta
from typing import Annotated
from uuid import uuid4

from fastapi import Form, Request, Response

from viska_pipeline.bootstrap.app import App, features_of
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Id, done, parse, show
from viska_pipeline.console.sheets import send_stored
from viska_pipeline.console.wording import label
from viska_pipeline.core.database.db import rows
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls import naming, terms
from viska_pipeline.realestate.calls.outcomes import find_offered
from viska_pipeline.realestate.calls.requests import BriefRequest, OutcomeRequest, WithdrawalRequest
from viska_pipeline.realestate.calls.rules.wording import find_other_owner
from viska_pipeline.realestate.calls.settings import CalendarSettings
from viska_pipeline.realestate.enrichment.settings import RentCastSettings
from viska_pipeline.realestate.leads import notes
from viska_pipeline.wiring.realestate.calendar.feature import has_calendar
from viska_pipeline.wiring.realestate.calls import actions
from viska_pipeline.wiring.realestate.ranking.pages.calls import TAB, Place, PlaceDep

router = page_router()
_Key = Annotated[str, Form(pattern="^[0-9a-f]{16}$")]
_Flag = Annotated[bool, Form()]

_OUTCOMES = "SELECT * FROM call_outcomes WHERE lead_id = %s ORDER BY outcome_id DESC"
_DOCUMENTS = """
SELECT DISTINCT id, name, filing_id FROM lis_pendens AS filing
JOIN filing_rows AS row USING (filing_id) JOIN inbox ON id = row.inbox_id
WHERE lead_id = %s AND is_document AND blob IS NOT NULL ORDER BY id
"""


def _show_lead(request: Request, app: App, lead_id: int, place: Place, rentcast: bool) -> Response:
    asked = parse(BriefRequest, {"lead_id": lead_id, "rentcast": rentcast})
    brief = actions.read_brief(app, asked)
    lead_id, zone = brief["lead_id"], app.section(CalendarSettings).zone
    with app.db.connection() as tx:
        documents, recorded = (rows(tx, query, [lead_id]) for query in (_DOCUMENTS, _OUTCOMES))
        noted = notes.read(tx, lead_id)
    # A bare number could also be another property's instrument, or part of a parcel's title.
    features, query = features_of(["realestate"]), f"lead {lead_id}"
    stories = [story for each in features for story in each.why(app, query)]
    return show(
        request,
        "lead",
        TAB,
        brief=brief,
        other_owner=find_other_owner(brief["owner"]["owner_name"], brief["owner"]["co_owner_name"]),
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


@router.post("/leads/{lead_id}/terms")
def calculate(request: Request, app: AppDep, lead_id: Id, fields: Fields) -> Response:
    asked = parse(BriefRequest, {**fields, "lead_id": lead_id})
    with app.db.transaction() as tx:
        terms.keep(tx, naming.require_one(tx, asked), terms.given_in(asked))
    return done(request, None)


@router.post("/leads/{lead_id}/strike")
def strike(request: Request, app: AppDep, lead_id: Id, key: _Key, out: _Flag) -> Response:
    asked = parse(BriefRequest, {"lead_id": lead_id})
    with app.db.transaction() as tx:
        terms.strike(tx, naming.require_one(tx, asked), key, out=out)
    return done(request, None)


@router.post("/leads/{lead_id}/outcome")
def record(request: Request, app: AppDep, lead_id: Id, place: PlaceDep, fields: Fields) -> Response:
    asked = parse(OutcomeRequest, {**fields, "lead_id": lead_id})
    following = place.find_next(app, lead_id)
    recorded = actions.record_outcome(app, asked, "console")
    notice = f"{label(asked.outcome)} recorded for lead {lead_id}."
    if recorded.next_call_at:
        notice += f" It {actions.say_recorded(app, recorded)}."
    if asked.outcome == "contract":
        query = "SELECT deal_id FROM call_outcomes WHERE outcome_id = %s"
        following = f"/deals/{app.db.value(query, [recorded.outcome_id])}"
    if asked.outcome == "wrong_number" and app.db.call(find_offered, recorded.lead_id, app.now()):
        following = place.link(f"/leads/{lead_id}")
        notice = "That number is barred. The lead has another to try."
    return done(request, following, notice)


@router.post("/outcomes/{outcome_id}/withdraw")
def withdraw(request: Request, app: AppDep, outcome_id: Id, fields: Fields) -> Response:
    asked = parse(WithdrawalRequest, {**fields, "outcome_id": outcome_id})
    left = actions.withdraw_outcome(app, asked)
    return done(request, None, f"Withdrawn. The lead {actions.say_recorded(app, left)}.")


@router.get("/documents/{inbox_id}")
def document(app: AppDep, inbox_id: Id) -> Response:
    query = """
        SELECT name, blob FROM inbox WHERE id = %s AND blob IS NOT NULL
        AND EXISTS (SELECT FROM filing_rows WHERE inbox_id = id AND is_document)
    """
    with app.db.connection() as tx:
        return send_stored(app.blobs, *tx.execute(query, [inbox_id]).fetchone() or ())
