"""What every route that GoHighLevel calls has in common."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import HTTPException, Request

from viska_pipeline.adapters import highlevel_events
from viska_pipeline.adapters.highlevel_events import Payload
from viska_pipeline.core.database.db import DatabaseDown, Tx
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.gateway.access import app_of, is_sender
from viska_pipeline.realestate.outreach.receiving import Received, keep_unreadable
from viska_pipeline.realestate.outreach.settings import HighLevelSettings

MAX_BODY_BYTES = 2 * 2**20
"""Gateway: a webhook from the CRM."""
_PATIENCE_SECONDS = 15


def example(**fields: Any) -> dict[str, Any]:
    """`openapi_extra` for a route that takes a webhook of either shape."""
    body = {"application/json": {"schema": {"type": "object"}, "example": fields}}
    return {"requestBody": {"content": body}, "security": [{"webhook": []}, {"query": []}]}


async def authenticate(request: Request) -> bytes:
    """The body of a webhook of either shape, for a `signed_router`. It touches no database.

    A workflow's carries the webhook token. A marketplace app's is signed, with a key that all of
    the vendor's customers share, so it must also name this location.
    """
    settings = app_of(request).section(HighLevelSettings)
    signature, has_token = request.headers.get("x-ghl-signature"), is_sender(request)
    denied = HTTPException(401, "missing or wrong token or signature")
    if not (has_token or signature):
        raise denied
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"the body is over {MAX_BODY_BYTES // 2**20} MB")
    content = bytes(body)
    key = settings.webhook_public_key
    if not (has_token or highlevel_events.is_signed(content, signature or "", key)):
        raise denied
    try:
        location = highlevel_events.location_of(highlevel_events.read_payload(content))
    except Refused:
        location = None
    named = location and settings.location_id
    if (location != settings.location_id) if named else not has_token:
        raise HTTPException(403, "the webhook is not for highlevel.location_id")
    return content


@contextmanager
def retried_if_unstored(request: Request) -> Iterator[None]:
    """Answer 429 when the event cannot be stored, as that is the only answer the vendor retries."""
    try:
        yield
    except (HTTPException, Refused):
        raise
    except Exception as fault:
        expected = isinstance(fault, DatabaseDown | TimeoutError | ViskaError)
        incident = Incident(
            "realestate",
            request.scope["path"].strip("/"),
            "store",
            describe(fault),
            "warning" if expected else "error",
        )
        app_of(request).errors.keep(incident)
        raise HTTPException(429, "not stored; send it again", {"Retry-After": "60"}) from None


async def store_event(
    request: Request, route: str, receive: Callable[[Tx, Payload, bytes], Received]
) -> Received:
    """Authenticate a webhook and commit it. One that cannot be read is kept, to be parked."""
    app, body = app_of(request), await authenticate(request)

    def store() -> Received:
        with app.db.connection() as connection:
            try:
                with connection.transaction():
                    return receive(connection, highlevel_events.read_payload(body), body)
            except Refused as fault:
                return keep_unreadable(connection, route, body, fault, app.now())

    with retried_if_unstored(request):
        return await asyncio.wait_for(asyncio.to_thread(store), _PATIENCE_SECONDS)
