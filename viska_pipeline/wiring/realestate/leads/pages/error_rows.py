"""Review: rows that could not be read, to correct and read again."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.asking import Sure
from viska_pipeline.console.page import MAX_ID, Before, Fields, Id, Tab, done, read_leaf, show
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.leads import corrections
from viska_pipeline.wiring.realestate.leads.feature import catalogue

TAB = Tab(31, "Review", "Error rows", "/review/errors", "SELECT FROM leads WHERE state = 'error'")
router = page_router()


@router.get(TAB.path)
def error_rows(request: Request, app: AppDep, before: Before = MAX_ID) -> Response:
    leaf = app.db.call(read_leaf, "SELECT * FROM error WHERE true", "lead_id", before)
    return show(request, "error_rows", TAB, leaf=leaf)


@router.post("/leads/{lead_id}/row")
def fix(request: Request, app: AppDep, lead_id: Id, fields: Fields, sure: Sure) -> Response:
    cells = [fields.get(f"cell{at}", "") for at in range(len(fields))]
    known = catalogue(app)
    placed = app.db.transact(corrections.fix_row, lead_id, cells, known, app.now(), sure)
    return done(request, None, f"Lead {placed.lead_id} is in {placed.state}: {placed.reason}.")
