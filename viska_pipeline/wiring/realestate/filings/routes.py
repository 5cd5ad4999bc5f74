"""Documents, index exports, a scraper's rows, and the results on a portal's page."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import app_of, webhook_router
from viska_pipeline.gateway.arrive import Accepted, body_schema, defer, handle_live
from viska_pipeline.gateway.routes.files import land_upload
from viska_pipeline.realestate.filings.reading import portal
from viska_pipeline.realestate.filings.reading.report import Report
from viska_pipeline.wiring.realestate.filings.feature import registry

router = webhook_router("filings")

_PORTAL_SECONDS = 10


@router.post("/write", status_code=202, response_model=Accepted, openapi_extra=body_schema(Report))
@router.post(
    "/write-processing", status_code=202, response_model=Accepted, openapi_extra=body_schema(Report)
)
async def write(request: Request, source: str = "", name: str = "") -> Response:
    """Index rows as JSON, or one file: the raw body with its `name`, or a multipart form.

    A row may use the clerk's headers, or `instrument_number`, `filed_date`, `doc_type`, `grantor`,
    `grantee`, `legal_description`, `county`, `address`, `parcel_id`, `cause_number`,
    `auction_date`, `amount`, `refers_to`, `debtor`, `defendant`, `decedent` and the `filename` of
    its scan.
    """
    app = app_of(request)
    meta = {"source": app.once(registry).find(source).name} if source else {}
    if "json" in request.headers.get("content-type", ""):
        return await defer(request, "filings", meta=meta)
    return await land_upload(request, app.kinds["filings"], name, meta=meta)


@router.post("/portal-results", openapi_extra=body_schema(portal.Results))
async def portal_results(request: Request) -> Response:
    """The page of results that the extension read. The answer counts the rows that were new."""
    sources = app_of(request).once(registry)
    try:
        page = await run_in_threadpool(portal.Results.parse, await request.body())
        report = await run_in_threadpool(portal.read_results, page, sources)
    except portal.Unsure as question:
        return _answer(422, str(question), choices=question.choices)
    except Refused as fault:
        no_index = isinstance(fault, portal.NoIndex)
        return _answer(422, f"Nothing was stored: {fault}.", no_index=no_index)
    body, name = report.model_dump_json(exclude_none=True).encode(), f"{report.county} portal page"
    details = {"body": body, "name": name, "meta": {"by_hand": True}}
    receipt = await handle_live(request, "filings", _PORTAL_SECONDS, **details)
    if receipt.status == "pending":
        return _answer(503, f"Not counted yet: {receipt.reason}. It is kept.", id=receipt.id)
    if receipt.status != "done":
        return _answer(422, f"Refused: {receipt.reason}.", id=receipt.id)
    summary = portal.summarise(page, report, receipt.rows)
    if receipt.rows.get("error"):
        return _answer(422, f"{summary} {receipt.reason}.", id=receipt.id, rows=receipt.rows)
    return _answer(200, summary, id=receipt.id, rows=receipt.rows)


def _answer(status: int, summary: str, **more: object) -> Response:
    said = {"summary": summary} if status == 200 else {"summary": summary, "reason": summary}
    return JSONResponse({"ok": status == 200, **said, **more}, status)
