"""The prep queue, listing checks, wrong numbers, email repair and the call list."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from viska_pipeline.bootstrap.app import App
from viska_pipeline.gateway.access import AppDep, app_of, operator_router, webhook_router
from viska_pipeline.gateway.arrive import Accepted, body_schema, handle_live
from viska_pipeline.realestate.contacts import wrong_numbers
from viska_pipeline.realestate.contacts.verdicts import describe_texas_gap
from viska_pipeline.realestate.enrichment import emails, listings, queue
from viska_pipeline.realestate.enrichment.requests import BatchRequest, PrepRequest, Selection
from viska_pipeline.realestate.ranking.call_list import Filters, read_page
from viska_pipeline.realestate.ranking.numbers import count_waiting

senders = webhook_router("enrichment")
operator = operator_router("enrichment")

_DEFERRED: dict[str, Any] = {"status_code": 202, "response_model": Accepted}
_LIVE_SECONDS = 10


def _submit(app: App, kind: str, request: Selection) -> Response:
    with app.db.connection() as connection:
        if isinstance(request, PrepRequest) and request.action == "stop":
            return JSONResponse({"ok": True, "stopped": queue.stop(connection, app.now())})
        inbox_id = queue.submit(connection, kind, request, f"/{kind}", app.now())
    return JSONResponse({"ok": True, "id": inbox_id}, 202)


@operator.post("/tps", **_DEFERRED, openapi_extra=body_schema(PrepRequest))
async def work_prep(request: Request) -> Response:
    """Start, retry or backfill the prep queue. A stop takes effect at once, and answers 200."""
    body = PrepRequest.parse(await request.body())
    return await run_in_threadpool(_submit, app_of(request), queue.KIND, body)


@operator.get("/tps")
def describe_prep(app: AppDep) -> dict[str, Any]:
    """Whether the queue is running, what it waits for, and how its leads have fared."""
    return {"ok": True, **app.db.call(queue.describe)}


@operator.post("/zillow-batch", **_DEFERRED, openapi_extra=body_schema(BatchRequest))
async def check_listings(request: Request) -> Response:
    """Recheck the leads whose listing status is unknown or old."""
    body = BatchRequest.parse(await request.body())
    return await run_in_threadpool(_submit, app_of(request), listings.KIND, body)


@operator.post("/emailverify", **_DEFERRED, openapi_extra=body_schema(emails.EmailRequest))
async def verify_email(request: Request) -> Accepted:
    """Verify an address, and repair it in place if it is bad."""
    app, body = app_of(request), emails.EmailRequest.parse(await request.body())

    def store() -> int:
        return app.db.call(emails.queue_request, body, app.now())

    return Accepted(id=await run_in_threadpool(store))


async def _answer_live(request: Request, kind: str) -> Response:
    receipt = await handle_live(request, kind, _LIVE_SECONDS)
    if receipt.status == "done":
        return JSONResponse({"ok": True, "id": receipt.id, **receipt.answer})
    failure = {"ok": False, "id": receipt.id, "reason": receipt.reason}
    return JSONResponse(failure, 503 if receipt.status == "pending" else 422)


@senders.post("/wrong-number", openapi_extra=body_schema(wrong_numbers.WrongNumber))
async def report_wrong_number(request: Request) -> Response:
    """Poison a number for good. A lead that has no other good one returns to discovery."""
    return await _answer_live(request, "wrong-number")


@senders.post("/wrong-number-resolved", openapi_extra=body_schema(wrong_numbers.Resolution))
async def resolve_wrong_number(request: Request) -> Response:
    """Give a lead its corrected number, and close its trip."""
    return await _answer_live(request, "wrong-number-resolved")


@operator.get("/call-list")
def call_list(
    app: AppDep,
    county: str | None = None,
    list: str | None = None,
    tier: str | None = None,
    search: str | None = None,
    after: int | None = None,
    limit: int = 50,
    count_all: bool = False,
) -> dict[str, Any]:
    """One page of the ranked call list. Pass its `next` as `after` for the following one."""
    filters = Filters(county, list, tier, search)
    with app.db.connection() as connection:
        page = read_page(connection, filters, app.now(), after, limit)
        waiting = count_waiting(connection, filters, app.now(), whole=count_all)
        gap = describe_texas_gap(connection, app.now())
    scrubs = {"awaiting_scrub": waiting._asdict(), "texas_warning": gap}
    return {"ok": True, "leads": page.leads, "next": page.next, **scrubs}
