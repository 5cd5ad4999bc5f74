"""What became of one arrival."""

from fastapi import HTTPException, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Id, show
from viska_pipeline.console.pages.imports import TAB
from viska_pipeline.core.database.db import rows
from viska_pipeline.gateway.access import AppDep

router = page_router()


@router.get("/arrivals/{inbox_id}")
def receipt(request: Request, app: AppDep, inbox_id: Id) -> Response:
    query = """
        SELECT id, kind, name, blob, status, rows_in, rows, reason, received_at, due_at
        FROM inbox WHERE id = %s
    """
    with app.db.connection() as tx:
        found = rows(tx, query, [inbox_id])
    if not found:
        raise HTTPException(404, f"there is no arrival {inbox_id}")
    return show(request, "receipt", TAB, arrival=found[0])
