"""`/sourcing` and `/fsbo90`: lead rows from scrapers."""

from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.tables import parse_json
from viska_pipeline.gateway.access import is_operator, webhook_router
from viska_pipeline.gateway.arrive import Accepted, body_schema, defer
from viska_pipeline.realestate.leads.claims import BY_SENDER

router = webhook_router("leads")


class LeadRows(BaseModel):
    """Rows under any column names that a lead file may use. One row alone is accepted too."""

    rows: list[dict[str, Any]]
    list_name: str | None = Field(
        None, alias="list", description="The list that they stack on; the route's name if absent."
    )


_DEFERRED: dict[str, Any] = {
    "status_code": 202,
    "response_model": Accepted,
    "openapi_extra": body_schema(LeadRows),
}


@router.post("/sourcing", **_DEFERRED)
async def sourcing(request: Request) -> Response:
    """Take raw lead rows. Each leaves by one of the five doors in the next run."""
    return await _take_rows(request, "sourcing")


@router.post("/fsbo90", **_DEFERRED)
async def fsbo90(request: Request) -> Response:
    """Take rows of houses that their owners have had for sale for 90 days."""
    return await _take_rows(request, "fsbo90")


async def _take_rows(request: Request, route: str) -> Response:
    # A sender that is told 202 never looks again, so what can never be read is refused now.
    body = parse_json(await request.body())
    rows = body.get("rows", [body]) if isinstance(body, dict) else body
    if not isinstance(rows, list):
        raise Refused('send {"rows": [...]}, or one row as an object')
    meta = {"list": route, BY_SENDER: not is_operator(request)}
    return await defer(request, "sourcing", name=f"/{route}", meta=meta)
