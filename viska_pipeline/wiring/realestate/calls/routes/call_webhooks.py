"""What GoHighLevel says of calls. No answer holds a caller's details or words."""

import asyncio
from contextlib import suppress

from fastapi import Request
from fastapi.responses import JSONResponse

from viska_pipeline.adapters.highlevel_calls import read_report
from viska_pipeline.adapters.highlevel_events import Payload, read_payload
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.alerts import telegram
from viska_pipeline.core.database.db import DatabaseDown, Tx
from viska_pipeline.core.faults import ViskaError, Waiting
from viska_pipeline.core.storage.spool import Record
from viska_pipeline.gateway.access import app_of, signed_router
from viska_pipeline.gateway.arrive import process_live
from viska_pipeline.gateway.highlevel import authenticate, example, retried_if_unstored, store_event
from viska_pipeline.realestate.calls import extraction, ringing
from viska_pipeline.realestate.calls.settings import CALL_EXT
from viska_pipeline.realestate.outreach.receiving import Received
from viska_pipeline.wiring.realestate.calls.feature import bell, ring_spool

router = signed_router("calls")

_RECORD_SECONDS = 2
_DEADLINE_SECONDS = 8
_IGNORED = {"ok": True, "status": "ignored"}


def warm_up(app: App) -> None:
    """At start-up, and not while the first call rings."""
    app.once(bell)
    with suppress(Waiting):
        app.once(telegram)


@router.post("/inbound-call-notify", openapi_extra=example(contact_id="ID", phone="+15125550142"))
async def inbound_call_notify(request: Request) -> JSONResponse:
    """Tell the operator who is calling, even with Postgres down. A final status ends the alert.

    Only `phone` is needed. The same `messageId`, or the same caller within 20 seconds, gives no
    second alert. If Telegram fails, the answer is 502.
    """
    app, body = app_of(request), await authenticate(request)
    report, now = read_report(read_payload(body), "inbound"), app.now()
    if not report or report.call.direction != "inbound":
        return JSONResponse(_IGNORED)
    ringer = app.once(bell)

    def ring() -> tuple[ringing.Alert, Record]:
        alert = ringer.ring(report, now)
        record = ringing.write_down(body, alert, now)
        if alert.status != "duplicate":
            # On disk first: the alert must be deleted even if this process dies next.
            app.once(ring_spool).keep([record])
        return alert, record

    with retried_if_unstored(request):
        alert, record = await asyncio.wrap_future(ringer.ringers.submit(ring))
    recorded = alert.status == "duplicate"
    with suppress(TimeoutError, DatabaseDown, ViskaError):
        if not recorded:
            work = request.app.state.live.submit(_record, app, record)
            recorded = await asyncio.wait_for(asyncio.wrap_future(work), _RECORD_SECONDS)
    ok = alert.status not in ("failed", "unknown")
    answer = {"ok": ok, "status": alert.status, "reason": alert.reason, "recorded": recorded}
    return JSONResponse(answer | {"with_context": alert.with_context}, 200 if ok else 502)


def _record(app: App, ring: Record) -> bool:
    app.once(ring_spool).replay(app.db)
    inbox_id = app.db.call(ringing.find_arrival, ring)
    return app.inbox.process(inbox_id).status == "done"


@router.post("/ghl-call-ext", openapi_extra=example(contact_id="ID", transcript="Seller: Hello"))
async def ghl_call_ext(request: Request) -> JSONResponse:
    """A finished call. Its transcript is taken or fetched now, and read by the next run.

    `transcript` is text, or a list of `{speaker, text}`. Without it, Viska fetches that of
    `messageId`, or of the contact's last call.
    """

    def receive(tx: Tx, payload: Payload, body: bytes) -> Received:
        if not (report := read_report(payload, "outbound")):
            return Received("ignored")
        return Received("stored", extraction.receive(tx, report, body, app_of(request).now()))

    if not (inbox_id := (await store_event(request, CALL_EXT, receive)).inbox_id):
        return JSONResponse(_IGNORED)
    receipt = await process_live(request, inbox_id, _DEADLINE_SECONDS)
    code = {"parked": 422, "pending": 202}.get(receipt.status, 200)
    answer = {"ok": code != 422, "id": inbox_id, "status": receipt.status, "reason": receipt.reason}
    return JSONResponse({**answer, **receipt.answer}, code)
