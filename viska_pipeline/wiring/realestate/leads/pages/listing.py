"""Leads, newest first, by the receipt that brought them and by door."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Before, Tab, read_leaf, show
from viska_pipeline.console.wording import link
from viska_pipeline.core.database.db import value
from viska_pipeline.gateway.access import AppDep

TAB = Tab(41, "Import", "Leads", "/leads")
router = page_router()

Outcome = Literal["", "master", "prep", "discovery", "disqualified", "error", "merged"]
_LEADS = "SELECT lead_id, state, reason, address, city, zip, owner_name, phone FROM leads WHERE "
_OF_RECEIPT = """lead_id IN (
    SELECT lead_id FROM lead_rows WHERE {outcome}
    AND import_id = ANY(ARRAY(SELECT import_id FROM lead_imports WHERE inbox_id = {receipt:d}))
)"""


@router.get(TAB.path)
def leads(
    request: Request,
    app: AppDep,
    receipt: Annotated[int | None, Query(alias="import", ge=0, le=MAX_ID)] = None,
    state: Outcome = "",
    before: Before = MAX_ID,
) -> Response:
    """With a receipt, `state` is the door that its rows left by, so that the counts agree."""
    if receipt is None:
        which = f"state = '{state}'" if state else "true"
    else:
        outcome = f"outcome = '{state}'" if state else "true"
        which = _OF_RECEIPT.format(outcome=outcome, receipt=receipt)
    with app.db.connection() as tx:
        leaf = read_leaf(tx, _LEADS + which, "lead_id", before)
        name = value(tx, "SELECT name FROM inbox WHERE id = %s", [receipt])
    here = link(TAB.path, **{"import": receipt, "state": state})
    return show(
        request, "leads", TAB, leaf=leaf, receipt=receipt, name=name, state=state, here=here
    )
