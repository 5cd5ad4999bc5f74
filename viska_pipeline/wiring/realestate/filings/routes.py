"""`/write` and `/write-processing`: documents, index exports and a scraper's rows."""

from fastapi import Request, Response

from viska_pipeline.gateway.access import app_of, webhook_router
from viska_pipeline.gateway.arrive import Accepted, body_schema, defer
from viska_pipeline.gateway.routes.files import land_upload
from viska_pipeline.realestate.filings.reading.report import Report
from viska_pipeline.wiring.realestate.filings.feature import registry

router = webhook_router("filings")


@router.post("/write", status_code=202, response_model=Accepted, openapi_extra=body_schema(Report))
@router.post(
    "/write-processing", status_code=202, response_model=Accepted, openapi_extra=body_schema(Report)
)
async def write(request: Request, source: str = "", name: str = "") -> Response:
    """Index rows as JSON, or one file: the raw body with its `name`, or a multipart form."""
    app = app_of(request)
    meta = {"source": app.once(registry).find(source).name} if source else {}
    if "json" in request.headers.get("content-type", ""):
        return await defer(request, "filings", meta=meta)
    return await land_upload(request, app.kinds["filings"], name, meta=meta)
