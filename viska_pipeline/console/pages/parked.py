"""Review: arrivals that were refused, or that wait for something."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import handle
from viska_pipeline.console.page import MAX_ID, Before, Id, Tab, done, read_leaf, show
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.gateway.access import AppDep

_STUCK = """
SELECT id FROM inbox WHERE status = 'parked'
UNION ALL SELECT id FROM inbox WHERE status = 'pending' AND reason IS NOT NULL
"""
TAB = Tab(32, "Review", "Parked", "/review/parked", _STUCK)
router = page_router()


@router.get(TAB.path)
def parked(request: Request, app: AppDep, before: Before = MAX_ID) -> Response:
    query = f"""
        SELECT id, kind, name, blob, status, reason, answer, received_at, due_at FROM inbox
        WHERE id = ANY(ARRAY({_STUCK}))
    """
    leaf = app.db.call(read_leaf, query, "id", before)
    return show(request, "parked", TAB, leaf=leaf)


@router.post("/arrivals/{inbox_id}/retry")
def retry(request: Request, app: AppDep, inbox_id: Id) -> Response:
    if not app.db.call(inbox.retry, [inbox_id], app.now()):
        raise Refused(f"arrival {inbox_id} is not parked or waiting")
    handle(request, [inbox_id])
    return done(request, f"/arrivals/{inbox_id}")


@router.post("/arrivals/{inbox_id}/dismiss")
def dismiss(request: Request, app: AppDep, inbox_id: Id) -> Response:
    if not app.db.call(inbox.dismiss, [inbox_id]):
        raise Refused(f"arrival {inbox_id} is not parked")
    return done(request, None, f"Arrival {inbox_id} is dismissed. Its receipt can still retry it.")
