"""Edit a lead, set it aside, restore it, or split a wrong merge."""

import re

from fastapi import HTTPException, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.asking import Sure
from viska_pipeline.console.page import Fields, Id, done, show
from viska_pipeline.core.database.db import rows
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.realestate.finding.pages.listing import TAB
from viska_pipeline.wiring.realestate.leads.feature import catalogue

router = page_router()

_ROWS = """
SELECT import_id, line, source, sheet, cells, notes, created_at
FROM lead_rows JOIN lead_imports USING (import_id)
WHERE lead_id = %s AND undone_at IS NULL ORDER BY import_id, line LIMIT 200
"""


@router.get("/leads/{lead_id}/edit")
def edit_page(request: Request, app: AppDep, lead_id: Id) -> Response:
    from viska_pipeline.realestate.leads import editing, store
    from viska_pipeline.realestate.leads.forgotten import is_forgotten

    with app.db.connection() as tx:
        lead_id = store.follow_aliases(tx, [lead_id]).get(lead_id, lead_id)
        lead = store.load_leads(tx, [lead_id], locking=False).get(lead_id)
        sources = rows(tx, _ROWS, [lead_id])
    if not lead or is_forgotten(lead):
        raise HTTPException(404, f"there is no lead {lead_id}")
    return show(
        request,
        "edit_lead",
        TAB,
        lead=lead.values,
        shown=editing.write_fields(lead.values),
        groups={"Property": editing.PLACE, "Owner": editing.OWNER, "Facts": editing.FACTS},
        flags=editing.FLAGS,
        sources=sources,
    )


@router.post("/leads/{lead_id}/edit")
def edit(request: Request, app: AppDep, lead_id: Id, fields: Fields, sure: Sure) -> Response:
    from viska_pipeline.realestate.leads import editing

    with app.db.transaction() as tx:
        placed = editing.edit(tx, lead_id, fields, app.now(), sure)
    notice = f"Saved. Lead {placed.lead_id} is in {placed.state}: {placed.reason}."
    return done(request, f"/leads/{placed.lead_id}/edit", notice)


@router.post("/leads/{lead_id}/restore")
def restore(request: Request, app: AppDep, lead_id: Id) -> Response:
    from viska_pipeline.realestate.leads import corrections

    with app.db.transaction() as tx:
        corrections.restore(tx, lead_id, app.now())
    return done(request, None, f"Lead {lead_id} is restored.")


@router.post("/leads/{lead_id}/split")
def split(request: Request, app: AppDep, lead_id: Id, fields: Fields) -> Response:
    from viska_pipeline.realestate.leads import editing

    ticked = (re.fullmatch(r"row-([0-9]{1,18})-([0-9]{1,9})", name) for name in fields)
    chosen, known = {(int(row[1]), int(row[2])) for row in ticked if row}, catalogue(app)
    with app.db.transaction() as tx:
        part_id = editing.split(tx, lead_id, chosen, known, app.now())
    notice = f"Those rows are now lead {part_id}. Give it an address or a unit of its own."
    return done(request, f"/leads/{part_id}/edit", notice)
