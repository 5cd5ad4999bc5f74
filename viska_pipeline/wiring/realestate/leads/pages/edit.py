"""Edit a lead, set it aside, restore it, split a wrong merge, or bring it what another has."""

import re
from typing import Annotated

from fastapi import HTTPException, Query, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.asking import Sure
from viska_pipeline.console.page import MAX_ID, Fields, Id, done, show
from viska_pipeline.console.wording import count
from viska_pipeline.core.database.db import rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls import moving
from viska_pipeline.realestate.calls.moving import follow_split
from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.filings import correcting
from viska_pipeline.realestate.leads import corrections, editing, notes, store
from viska_pipeline.realestate.leads.forgotten import is_forgotten
from viska_pipeline.wiring.realestate.filings.feature import registry
from viska_pipeline.wiring.realestate.finding.pages.listing import TAB
from viska_pipeline.wiring.realestate.leads.feature import catalogue

router = page_router()

_ROWS = """
SELECT import_id, line, source, sheet, cells, notes, created_at
FROM lead_rows JOIN lead_imports USING (import_id)
WHERE lead_id = %s AND undone_at IS NULL ORDER BY import_id, line LIMIT 200
"""
_MOVABLE = """
SELECT 'call' AS kind, outcome_id AS id, outcome AS title, phone, note AS words, occurred_at AS at
FROM call_outcomes WHERE lead_id = %(lead)s AND withdrawn_at IS NULL AND outcome <> 'do_not_contact'
UNION ALL SELECT 'note', note_id, NULL, NULL, body, written_at FROM lead_notes
WHERE lead_id = %(lead)s
UNION ALL SELECT 'filing', filing_id, doc_type, NULL,
    concat_ws(', ', owner_name, legal_description), created_at
FROM lis_pendens WHERE lead_id = %(lead)s AND retired_at IS NULL ORDER BY at DESC LIMIT 200
"""
Other = Annotated[int | None, Query(ge=1, le=MAX_ID)]


@router.get("/leads/{lead_id}/edit")
def edit_page(request: Request, app: AppDep, lead_id: Id, other: Other = None) -> Response:
    with app.db.connection() as tx:
        lead_id = store.follow_aliases(tx, [lead_id]).get(lead_id, lead_id)
        lead = store.load_leads(tx, [lead_id], locking=False).get(lead_id)
        if not lead or is_forgotten(lead):
            raise HTTPException(404, f"there is no lead {lead_id}")
        sources = rows(tx, _ROWS, [lead_id])
        other = other or editing.find_parent(lead.values)
        movable = rows(tx, _MOVABLE, {"lead": other}) if other != lead_id else []
    return show(
        request,
        "edit_lead",
        TAB,
        lead=lead.values,
        shown=editing.write_fields(lead.values),
        groups={"Property": editing.PLACE, "Owner": editing.OWNER, "Facts": editing.FACTS},
        flags=editing.FLAGS,
        sources=sources,
        other=other,
        movable=movable,
    )


@router.post("/leads/{lead_id}/edit")
def edit(request: Request, app: AppDep, lead_id: Id, fields: Fields, sure: Sure) -> Response:
    placed = app.db.transact(editing.edit, lead_id, fields, app.now(), sure)
    notice = f"Saved. Lead {placed.lead_id} is in {placed.state}: {placed.reason}."
    return done(request, f"/leads/{placed.lead_id}/edit", notice)


@router.post("/leads/{lead_id}/phones")
def add_phone(request: Request, app: AppDep, lead_id: Id, fields: Fields) -> Response:
    placed = app.db.transact(editing.add_phone, lead_id, fields.get("phone", ""), app.now())
    notice = f"Saved. Lead {placed.lead_id} is in {placed.state}: {placed.reason}."
    return done(request, f"/leads/{placed.lead_id}", notice)


@router.post("/leads/{lead_id}/restore")
def restore(request: Request, app: AppDep, lead_id: Id) -> Response:
    app.db.transact(corrections.restore, lead_id, app.now())
    return done(request, None, f"Lead {lead_id} is restored.")


@router.post("/leads/{lead_id}/split")
def split(request: Request, app: AppDep, lead_id: Id, fields: Fields) -> Response:
    ticked = (re.fullmatch(r"row-([0-9]{1,18})-([0-9]{1,9})", name) for name in fields)
    chosen, known = {(int(row[1]), int(row[2])) for row in ticked if row}, catalogue(app)
    with app.db.transaction() as tx:
        part_id = editing.split(tx, lead_id, chosen, known, app.now())
        calls = follow_split(tx, lead_id, part_id, app.section(CallSettings))
    notice = f"Those rows are now lead {part_id}, with the {count(calls, 'call')} to their numbers."
    return done(request, f"/leads/{part_id}/edit", f"{notice} Give it an address or a unit.")


@router.post("/leads/{lead_id}/take/{other}")
def take(request: Request, app: AppDep, lead_id: Id, other: Id, fields: Fields) -> Response:
    """Move the ticked calls, notes and filings of another lead to this one."""

    def list_ticked(kind: str) -> list[int]:
        return list(map(int, re.findall(rf"\b{kind}-([0-9]{{1,18}})\b", " ".join(fields))))

    with app.db.transaction() as tx:
        lead = corrections.require(tx, lead_id)
        corrections.require(tx, other)
        moved = notes.move(tx, list_ticked("note"), other, lead_id)
        moved += moving.move(tx, list_ticked("call"), other, lead_id, app.section(CallSettings))
        for filing_id in list_ticked("filing"):
            correcting.move(tx, filing_id, lead.values, app.once(registry).types, app.now())
            moved += 1
        if not moved:
            raise Refused("tick a call, a note or a filing first")
    return done(request, None, f"Moved {count(moved, 'item')} from lead {other}.")
