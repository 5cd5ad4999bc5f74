"""Whether the gateway is well, and what became of an arrival."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Response

from viska_pipeline.core.database.db import DatabaseDown, value
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming.inbox import receipt
from viska_pipeline.gateway.access import AppDep, operator_router

unguarded = APIRouter(tags=["platform"])
router = operator_router("platform")


@unguarded.get("/healthz")
def healthz(app: AppDep, response: Response) -> dict[str, bool]:
    """200 when the database answers, else 503. Needs no token."""
    try:
        with app.db.connection():
            return {"ok": True}
    except (DatabaseDown, ViskaError):
        response.status_code = 503
        return {"ok": False}


@router.get("/inbox/{inbox_id}")
def arrival(app: AppDep, inbox_id: Annotated[int, Path(ge=0, lt=2**62)]) -> dict[str, Any]:
    """The receipt for the id that a 202 gave."""
    with app.db.connection() as connection:
        if not value(connection, "SELECT true FROM inbox WHERE id = %s", [inbox_id]):
            raise HTTPException(404, "no such arrival")
        return {"ok": True, **asdict(receipt(connection, inbox_id))}
