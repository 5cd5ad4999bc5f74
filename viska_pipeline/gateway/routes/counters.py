"""`/intake-event`: telemetry, which must never hold up the work that it reports on."""

import orjson
from fastapi import Request, Response

from viska_pipeline.core.monitoring.events import MAX_EVENT_BYTES, IntakeEvent, read_event
from viska_pipeline.core.monitoring.redact import log_fault
from viska_pipeline.gateway.access import app_of, webhook_router
from viska_pipeline.gateway.arrive import body_schema

router = webhook_router("platform")


@router.post("/intake-event", openapi_extra=body_schema(IntakeEvent))
async def intake_event(request: Request) -> Response:
    """Count an event. The answer is always `ok`; it has an `id` only once the row is committed."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            break
    record = read_event(body, app_of(request).now())
    answer: dict[str, object] = {"ok": True}
    try:
        if event_id := await request.app.state.events.write(record):
            answer["id"] = event_id
        else:
            answer["reason"] = "the database is unavailable; the event is kept on disk"
    except OSError as fault:
        log_fault("intake-event was dropped", fault)
        answer["reason"] = "dropped: neither the database nor the disk would take it"
    if reason := record.get("reason"):
        answer |= {"skipped": True, "reason": reason}
    return Response(orjson.dumps(answer), media_type="application/json")
