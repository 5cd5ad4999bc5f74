"""Review: leads that need an address or a number before anyone can be reached."""

from typing import Annotated

from fastapi import Form, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.asking import Sure
from viska_pipeline.console.page import MAX_ID, Before, Id, Tab, Text, done, parse, read_leaf, show
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.contacts.wrong_numbers import Resolution, resolve
from viska_pipeline.realestate.filings.correcting import choose_candidate
from viska_pipeline.realestate.leads import corrections

_WAITING = "SELECT FROM leads WHERE state = 'discovery'"
TAB = Tab(30, "Review", "Discovery", "/review/discovery", _WAITING)
router = page_router()

_UNDECIDED = (
    "lis_pendens WHERE status = 'needs_address' AND retired_at IS NULL AND candidates <> '[]'"
)
_LEADS = f"""
SELECT lead_id, reason, address, city, zip, county, owner_name, parcel_id, legal_description,
    lists, created_at, street_key IS NULL OR doubt IS NOT NULL AS needs_address,
    hold_state IS NOT NULL AS is_held, filing_id, candidates, (
        SELECT max(filing_id) FROM lis_pendens
        WHERE lead_id = leads.lead_id AND document_id IS NOT NULL
    ) AS notice_id
FROM leads LEFT JOIN LATERAL (
    SELECT filing_id, candidates FROM {_UNDECIDED} AND lead_id = leads.lead_id LIMIT 1
) AS filing ON true
WHERE state = 'discovery'
"""
_WITH_CHOICES = f"{_LEADS} AND lead_id = ANY(ARRAY(SELECT lead_id FROM {_UNDECIDED}))"


@router.get(TAB.path)
def discovery(request: Request, app: AppDep, before: Before = MAX_ID) -> Response:
    """Leads with candidates are put on the first page too: they take one click."""
    with app.db.connection() as tx:
        leaf = read_leaf(tx, _LEADS, "lead_id", before)
        first = read_leaf(tx, _WITH_CHOICES, "lead_id", before).rows if leaf.is_first else []
    leads = first + [lead for lead in leaf.rows if lead not in first]
    return show(request, "discovery", TAB, leads=leads, leaf=leaf)


@router.post("/filings/{filing_id}/choose")
def choose(
    request: Request, app: AppDep, filing_id: Id, number: Annotated[int, Form()]
) -> Response:
    filing = app.db.transact(choose_candidate, filing_id, number, app.now())
    return done(request, None, f"Lead {filing.lead_id} is now {filing.address}.")


@router.post("/leads/{lead_id}/address")
def give_address(
    request: Request,
    app: AppDep,
    lead_id: Id,
    address: Text = "",
    city: Text = "",
    zip: Text = "",
    *,
    sure: Sure,
) -> Response:
    placed = app.db.transact(corrections.give_address, lead_id, address, city, zip, app.now(), sure)
    return done(request, None, f"Lead {placed.lead_id} is in {placed.state}: {placed.reason}.")


@router.post("/leads/{lead_id}/phone")
def give_phone(request: Request, app: AppDep, lead_id: Id, phone: Text = "") -> Response:
    with app.db.transaction() as tx:
        lead = resolve(tx, parse(Resolution, {"lead_id": lead_id, "new_phone": phone}), app.now())
    return done(request, None, f"Lead {lead['lead_id']} is in {lead['state']}.")


@router.post("/leads/{lead_id}/set-aside")
def set_aside(request: Request, app: AppDep, lead_id: Id) -> Response:
    app.db.transact(corrections.set_aside, lead_id, app.now())
    return done(request, None, f"Lead {lead_id} is set aside, in disqualified.")
