"""The two ways in which a route hands a body to the inbox."""

import asyncio
from contextlib import suppress
from typing import Any

import orjson
from fastapi import Request, Response
from pydantic import BaseModel

from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Receipt
from viska_pipeline.gateway.access import app_of


class Accepted(BaseModel):
    ok: bool = True
    id: int


def body_schema(model: type[BaseModel]) -> dict[str, Any]:
    """`openapi_extra` for a route that stores its raw body and so declares no parameter."""
    schema = model.model_json_schema()
    shared = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return inline(shared[node["$ref"].rpartition("/")[2]])
        if isinstance(node, dict):
            return {key: inline(item) for key, item in node.items()}
        return list(map(inline, node)) if isinstance(node, list) else node

    content = {"application/json": {"schema": inline(schema)}}
    return {"requestBody": {"required": True, "content": content}}


async def store(request: Request, kind: str, **details: Any) -> int:
    """Commit an arrival, by default the request's body. `details` are those of `inbox.envelope`."""
    if "body" not in details and "blob" not in details:
        details["body"] = await request.body()
    details.setdefault("name", request.scope["path"])
    item = inbox.envelope(kind, app_of(request).now(), **details)
    inbox_id: int = await request.app.state.arrivals.write(item)
    return inbox_id


async def defer(request: Request, kind: str, **details: Any) -> Response:
    """Commit and answer 202. A sensor launches the run that handles it."""
    answer = orjson.dumps({"ok": True, "id": await store(request, kind, **details)})
    return Response(answer, 202, media_type="application/json")


async def handle_live(request: Request, kind: str, deadline: float, **details: Any) -> Receipt:
    """Commit and handle now. Past the deadline the receipt is pending, and the work goes on."""
    return await process_live(request, await store(request, kind, **details), deadline)


async def process_live(request: Request, inbox_id: int, deadline: float) -> Receipt:
    """The second half of `handle_live`, for an arrival that its route has stored."""
    with suppress(TimeoutError):
        work = request.app.state.live.submit(app_of(request).inbox.process, inbox_id)
        return await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(work)), deadline)
    return Receipt(inbox_id, "", "pending", 0, {}, "stored, and still being handled", {})
