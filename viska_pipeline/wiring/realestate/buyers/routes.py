"""Buyer intel: captures, deeds, the ranking, the buy box, proposals and drafts."""

import asyncio
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring import events
from viska_pipeline.gateway.access import AppDep, app_of, operator_router, webhook_router
from viska_pipeline.gateway.arrive import Accepted, body_schema, defer, handle_live, store
from viska_pipeline.gateway.routes.files import land_upload
from viska_pipeline.realestate.buyers.bodies import InCounty
from viska_pipeline.realestate.buyers.capture import store as posts
from viska_pipeline.realestate.buyers.capture.city_mentions import find_cities
from viska_pipeline.realestate.buyers.capture.handlers import Placement
from viska_pipeline.realestate.buyers.capture.thread import Capture
from viska_pipeline.realestate.buyers.counties import messenger, proposer
from viska_pipeline.realestate.buyers.counties import store as counties
from viska_pipeline.realestate.buyers.deeds import handlers as deeds
from viska_pipeline.realestate.buyers.deeds import store as pulls
from viska_pipeline.realestate.buyers.deeds.arrivals import Chunk
from viska_pipeline.realestate.buyers.ranking import handlers as ranking
from viska_pipeline.realestate.buyers.settings import BuyerSettings
from viska_pipeline.realestate.geo import zips
from viska_pipeline.wiring.realestate.buyers.feature import handlers

senders = webhook_router("buyers")
operator = operator_router("buyers")

_CAPTURE_SECONDS = 4.5
_COMMAND_SECONDS = 30


def warm_up(app: App) -> None:
    """At start-up, and not within the first capture's five seconds."""
    app.once(handlers)
    find_cities("in Round Rock", app.section(BuyerSettings).home_states)


async def _command(request: Request, kind: str, deadline: float = _COMMAND_SECONDS) -> Response:
    receipt = await handle_live(request, kind, deadline)
    if receipt.status == "done":
        answer = {"ok": True, "id": receipt.id, "rows": receipt.rows, "reason": receipt.reason}
        return JSONResponse({**answer, **receipt.answer})
    if receipt.status == "pending":
        summary, status = f"Not written yet: {receipt.reason}. It is kept and retried.", 503
    else:
        summary, status = f"Refused: {receipt.reason}.", 422
    answer = {"ok": False, "id": receipt.id, "rows": {}, "reason": receipt.reason}
    return JSONResponse({**answer, "summary": summary}, status)


def _county(app: App, county: str | None, state: str | None) -> zips.County | None:
    return _require_county(app, county, state) if county else None


def _require_county(app: App, county: str, state: str | None) -> zips.County:
    return zips.require_county(county, state, app.section(BuyerSettings).home_states)


def _count(app: App, workflow: str, counter: str) -> None:
    app.db.call(events.count, workflow, {counter: 1}, app.now())


@senders.post("/fb-capture", openapi_extra=body_schema(Capture))
async def capture(request: Request) -> Response:
    """Record a thread. The answer comes within 5 seconds, and counts what was really written."""
    await request.body()
    try:
        async with asyncio.timeout(_CAPTURE_SECONDS):
            return await _command(request, "capture", _CAPTURE_SECONDS - 0.5)
    except TimeoutError:
        reason = "the database did not answer in time"
        summary = f"Not confirmed: {reason}. Pressing again is safe."
        return JSONResponse({"ok": False, "rows": {}, "reason": reason, "summary": summary}, 503)


@operator.get("/post-review")
def posts_for_review(app: AppDep) -> dict[str, Any]:
    """Posts with no location, or with a ZIP that rests on one comment."""
    return {"ok": True, "posts": app.db.call(posts.list_for_review)}


@operator.post("/post-review", openapi_extra=body_schema(Placement))
async def place_post(request: Request) -> Response:
    """Say where a post is."""
    return await _command(request, "post-location")


@senders.post(
    "/zip-buyers", status_code=202, response_model=Accepted, openapi_extra=body_schema(Chunk)
)
async def deed_chunk(request: Request) -> Response:
    """One chunk of a ZIP's deeds. The ZIP is replaced once its pull is complete.

    A row is `{buyer, address, zip, sale_date, price, beds, baths, sqft, year_built, lot_sqft}`.
    Give each pull a new `batch_id`. A pull without `chunks` ends after `buyers.quiet_seconds`, and
    waits for approval if it is much smaller than what is stored, since a crashed sender looks the
    same.
    """
    body = await request.body()
    try:
        # A thread costs more than reading a small chunk.
        is_small = len(body) < 2**16
        chunk = Chunk.parse(body) if is_small else await run_in_threadpool(Chunk.parse, body)
    except Refused:
        await run_in_threadpool(_count, app_of(request), deeds.WORKFLOW, "ingest_errors")
        raise
    return await defer(request, "zip-buyers", sequence_key=chunk.sequence_key)


@operator.get("/deed-pulls")
def list_pulls(app: AppDep, zip: str | None = None) -> dict[str, Any]:
    """Pulls, the held ones first."""
    code = zips.require_county_of(zip)[0] if zip else None
    return {"ok": True, "pulls": app.db.call(pulls.describe_pulls, code)}


@operator.post("/deed-pulls", openapi_extra=body_schema(deeds.PullDecision))
async def decide_pull(request: Request) -> Response:
    """Approve or decline a held pull, or restore a replaced one."""
    return await _command(request, "pull-decision")


@senders.get("/county-buy-box")
def county_buy_box(app: AppDep, county: str, state: str | None = None) -> dict[str, Any]:
    """What a county's buyers buy, also as ranges for ListSource."""
    found = _require_county(app, county, state)
    _count(app, ranking.WORKFLOW, "ranking_lookups")
    return {"ok": True, **app.db.call(ranking.serve_box, found)}


@senders.get("/zip-ranking")
def zip_ranking(
    app: AppDep, county: str | None = None, state: str | None = None, zip: str | None = None
) -> dict[str, Any]:
    """ZIPs by their buyers' recent activity, and those to pull deeds for next."""
    found, code = _county(app, county, state), zips.require_county_of(zip)[0] if zip else None
    _count(app, ranking.WORKFLOW, "ranking_lookups")
    return {"ok": True, **app.db.call(ranking.serve_ranking, found, code)}


@senders.post("/zip-ranking", openapi_extra=body_schema(ranking.PostedRanks))
async def rank_zips(request: Request, name: str = "") -> Response:
    """Replace a county's ListSource ranks. Takes JSON, or an export file, which answers 202."""
    is_form = request.headers.get("content-type", "").startswith("multipart/")
    if is_form or not (await request.body()).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return await land_upload(request, app_of(request).kinds["listsource"], name)
    return await _command(request, "zip-ranks")


@senders.get("/zip-status")
def zip_status(app: AppDep, zip: str) -> dict[str, Any]:
    """A ZIP's progress, with its row of the ranking if it has one."""
    code, county = zips.require_county_of(zip)
    unknown = {"zip": code, "county": county.name, "state": county.state, "status": "new"}
    return {"ok": True, **next(iter(zip_ranking(app, zip=code)["zips"]), unknown)}


@senders.post("/zip-status", openapi_extra=body_schema(ranking.ZipStatus))
async def set_zip_status(request: Request) -> Response:
    """Set a ZIP's progress. Deeds that land later make it `pulled`."""
    return await _command(request, "zip-status")


@operator.post("/operator-score", openapi_extra=body_schema(ranking.OperatorScore))
async def set_operator_score(request: Request) -> Response:
    """Store the operator's own score for a ZIP. No rebuild touches it."""
    return await _command(request, "operator-score")


@senders.post("/buyer-intel-propose", openapi_extra=body_schema(proposer.Proposal))
async def propose(request: Request) -> Response:
    """Look for new counties that enough buyers want, or take one proposal. Nothing else follows."""
    return await _command(request, "proposal")


@operator.get("/proposals")
def list_proposals(app: AppDep) -> dict[str, Any]:
    """Every proposal, and what the last look found."""
    with app.db.connection() as connection:
        last_run = counties.get_last_run(connection)
        return {"ok": True, "proposals": counties.list_proposals(connection), "last_run": last_run}


@operator.post("/proposals", openapi_extra=body_schema(proposer.CountyDecision))
async def decide_county(request: Request) -> Response:
    """Approve or decline a county."""
    return await _command(request, "county-decision")


@operator.post("/buyer-intel-message", status_code=202, openapi_extra=body_schema(InCounty))
async def draft_messages(request: Request) -> dict[str, Any]:
    """Draft a first message to each buyer of an approved county. Nothing is sent."""
    app = app_of(request)
    await run_in_threadpool(_require_approval, app, await request.body())
    waits = None if app.once(llm).configured else "drafts wait until llm.api_key is set"
    return {"ok": True, "id": await store(request, "buyer-drafts"), "reason": waits}


def _require_approval(app: App, body: bytes) -> None:
    try:
        county = InCounty.parse(body).find(app.section(BuyerSettings).home_states)
        app.db.call(messenger.require_approval, county)
    except Refused:
        _count(app, messenger.WORKFLOW, "messenger_errors")
        raise


@operator.get("/buyer-drafts")
def list_drafts(app: AppDep, county: str | None = None, state: str | None = None) -> dict[str, Any]:
    """Drafts, with each buyer's contact details."""
    return {"ok": True, "drafts": app.db.call(counties.list_drafts, _county(app, county, state))}


@operator.post("/buyer-drafts", openapi_extra=body_schema(messenger.DraftStatus))
async def mark_draft(request: Request) -> Response:
    """Record what the operator did with a draft."""
    return await _command(request, "draft-status")
