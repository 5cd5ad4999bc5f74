"""The pull button, and comments from a script of the operator's own."""

from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel

from viska_pipeline.gateway import arrive
from viska_pipeline.gateway.access import AppDep, operator_router, webhook_router
from viska_pipeline.realestate.community.handlers import request_pull
from viska_pipeline.realestate.community.settings import SIGNALS_KIND
from viska_pipeline.wiring.realestate.community.feature import require_feeds

senders = webhook_router("community")
operators = operator_router("community")


class Comment(BaseModel):
    text: str
    author: str | None = None
    profile_url: str | None = None
    url: str | None = None


class Comments(BaseModel):
    comments: list[Comment]


@senders.post(
    "/jv-signals",
    status_code=202,
    response_model=arrive.Accepted,
    openapi_extra=arrive.body_schema(Comments),
)
async def jv_signals(request: Request) -> Response:
    """Comments for the gatekeeper, which makes each a tip, a lead or a rejection."""
    return await arrive.defer(request, SIGNALS_KIND)


@operators.post("/community-comments", status_code=202)
def pull_comments(app: AppDep) -> dict[str, Any]:
    """The pull button: read the communities' latest comments in the operator's own session."""
    require_feeds(app)
    return {"ok": True, "status": "started", "id": app.db.call(request_pull, app.now())}
