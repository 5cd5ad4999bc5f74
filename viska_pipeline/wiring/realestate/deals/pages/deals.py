"""The board, a deal's page and its sheet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import Form, HTTPException, Query, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import PAGE_ROWS, Fields, Id, Search, Tab, Text, done, parse, show
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls import terms
from viska_pipeline.realestate.calls.requests import OutcomeRequest
from viska_pipeline.realestate.deals import directory, documents, forms, matching, own_buyers, store
from viska_pipeline.realestate.deals.rules import OPEN
from viska_pipeline.realestate.outreach.settings import OutreachSettings
from viska_pipeline.wiring.realestate.calls.actions import record_outcome

TAB = Tab(25, "Deals", "Board", "/deals")
router = page_router()

Stage = Literal["under_contract", "assigned", "closed", "cancelled", "withdrawn"]
Result = Annotated[Literal["closed", "cancelled", "open"], Form()]
Skip = Annotated[int, Query(ge=0, le=10**7)]
_OFFERED = 8


@contextmanager
def opened(app: App, deal_id: int) -> Iterator[tuple[Tx, store.Deal]]:
    with app.db.transaction() as tx:
        if not (deal := store.read(tx, deal_id)):
            raise HTTPException(404, "there is no such deal")
        yield tx, deal


@router.get(TAB.path)
def board(request: Request, app: AppDep, stage: Stage | None = None, skip: Skip = 0) -> Response:
    with app.db.connection() as tx:
        counts = store.count_stages(tx)
        stages: list[str] = [stage] if stage else [*OPEN, "closed"]
        columns = {each: store.list_cards(tx, each, PAGE_ROWS, skip) for each in stages}
    today = day_of(app.now())
    return show(request, "deals", TAB, counts=counts, columns=columns, skip=skip, today=today)


@router.get("/deals/{deal_id}")
def deal_page(request: Request, app: AppDep, deal_id: Id, find: Search = "") -> Response:
    now = app.now()
    with opened(app, deal_id) as (tx, deal):
        showings = store.list_showings(tx, deal_id)
        shown = directory.load(tx, [f"own:{each['buyer_id']}" for each in showings], now)
        if find:
            found = directory.load(tx, directory.search(tx, find, "", _OFFERED), now)
            ranked = [matching.Ranked(each, "", None) for each in directory.distinct(found)]
        else:
            most = 3 * _OFFERED + len(shown)
            ranked = matching.rank(tx, deal, deal["asking_cents"], now, most)
            if len(ranked) < most and deal["zip"]:
                known = {each.buyer.key for each in ranked}
                near = matching.list_neighbours(tx, deal["zip"], now, most)
                ranked += (each for each in near if each.buyer.key not in known)
        context = {
            "ranked": [each for each in ranked if each.buyer.key not in shown][:_OFFERED],
            "documents": documents.list_of(tx, deal_id),
            "terms": terms.load(tx, deal["lead_id"])[0],
        }
    return show(
        request, "deal", TAB, deal=deal, showings=showings, shown=shown, find=find, **context
    )


@router.get("/deals/{deal_id}/sheet")
def sheet(request: Request, app: AppDep, deal_id: Id, address: bool = False) -> Response:
    """Its template is given only what a buyer may see."""
    with opened(app, deal_id) as (tx, deal):
        # The price or the owner may have changed since the sheet was typed.
        if leak := store.check_sheet(tx, deal):
            raise Refused(f"{leak}; change the sheet on the deal's page")
    public = "city state_code zip county property_type beds baths sqft lot_sqft year_built"
    house = {name: deal[name] for name in (*public.split(), *forms.Sheet.model_fields)}
    house |= {"closing_date": deal["closing_date"], "address": address and deal["address"]}
    sender = app.section(OutreachSettings).sender_name
    return show(request, "deal_sheet", None, house=house, deal_id=deal_id, sender=sender)


@router.post("/deals/{deal_id}/contract")
def save_contract(request: Request, app: AppDep, deal_id: Id, fields: Fields) -> Response:
    with opened(app, deal_id) as (tx, deal):
        store.save_contract(tx, deal, parse(forms.Contract, fields))
    return done(request, None, "The contract's terms are saved.")


@router.post("/deals/{deal_id}/sheet")
def save_sheet(request: Request, app: AppDep, deal_id: Id, fields: Fields) -> Response:
    with opened(app, deal_id) as (tx, deal):
        store.save_sheet(tx, deal, parse(forms.Sheet, fields))
    return done(request, None, "The sheet is saved.")


@router.post("/deals/{deal_id}/shown")
def note_shown(request: Request, app: AppDep, deal_id: Id, key: Text) -> Response:
    with opened(app, deal_id) as (tx, deal):
        buyer = directory.require(tx, key, app.now())
        store.note_shown(tx, deal, own_buyers.adopt(tx, buyer, app.now()), app.now())
    return done(request, None, f"Recorded that {buyer.name} was shown it.")


@router.post("/deals/{deal_id}/bids/{buyer_id}")
def note_bid(request: Request, app: AppDep, deal_id: Id, buyer_id: Id, fields: Fields) -> Response:
    with opened(app, deal_id) as (tx, deal):
        if fields.get("action") == "remove":
            store.take_back_showing(tx, deal, buyer_id)
        else:
            store.note_bid(tx, deal, buyer_id, parse(forms.Bid, fields))
    return done(request, None, "Saved.")


@router.post("/deals/{deal_id}/assignment")
def assign(request: Request, app: AppDep, deal_id: Id, fields: Fields) -> Response:
    with opened(app, deal_id) as (tx, deal):
        store.assign(tx, deal, parse(forms.Assignment, fields))
    return done(request, None, "The assignment is saved.")


@router.post("/deals/{deal_id}/result")
def settle(request: Request, app: AppDep, deal_id: Id, result: Result, fields: Fields) -> Response:
    with opened(app, deal_id) as (tx, deal):
        if result == "open":
            store.reopen(tx, deal)
        elif result == "cancelled":
            store.cancel(tx, deal, fields.get("reason", "").strip()[:200], app.now())
        else:
            store.require_open(deal)
    if result == "closed":
        record_outcome(app, OutcomeRequest(lead_id=deal["lead_id"], outcome="closed"), "console")
    return done(request, None, f"The deal is {result}.")
