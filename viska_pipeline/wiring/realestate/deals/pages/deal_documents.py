"""Keep a file with a deal, open it, and set it aside."""

import mimetypes
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.datastructures import UploadFile

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Id, done, parse
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.deals import documents, forms
from viska_pipeline.wiring.realestate.deals.pages.deals import opened

router = page_router()

# A browser shows these without running anything in them.
_SHOWN = ("application/pdf", "image/png", "image/jpeg")


def _keep(app: App, deal_id: int, buyer_id: int | None, file: UploadFile) -> None:
    name = plain(PureWindowsPath(file.filename or "").name)[-200:] or "document"
    with opened(app, deal_id) as (tx, _):
        blob = app.blobs.put_stream(iter(partial(file.file.read, 2**20), b""), documents.MAX_BYTES)
        documents.add(tx, deal_id, buyer_id, name, blob, app.now())


@router.post("/deals/{deal_id}/documents")
async def upload(request: Request, app: AppDep, deal_id: Id) -> Response:
    if int(request.headers.get("content-length", 0)) > documents.MAX_BYTES:
        raise TooLarge(documents.MAX_BYTES)
    try:
        form = await request.form(max_files=1, max_fields=2)
    except ValueError:
        raise Refused("send a well-formed form with one file") from None
    if not (isinstance(file := form.get("file"), UploadFile) and file.size):
        raise Refused("choose a file that is not empty")
    with file.file:
        named = parse(forms.Assignment, {"buyer_id": str(form.get("buyer_id", ""))})
        await run_in_threadpool(_keep, app, deal_id, named.buyer_id, file)
    return done(request, None, "The document is kept with the deal.")


@router.get("/deals/{deal_id}/documents/{document_id}")
def download(app: AppDep, deal_id: Id, document_id: Id) -> Response:
    with app.db.connection() as tx:
        found = [d for d in documents.list_of(tx, deal_id) if d["document_id"] == document_id]
    if not (found and app.blobs.exists(found[0]["blob"])):
        raise HTTPException(404, "that document is not stored")
    kind = mimetypes.guess_type(found[0]["name"])[0]
    return FileResponse(
        app.blobs.path(found[0]["blob"]),
        filename=found[0]["name"],
        media_type=kind if kind in _SHOWN else "application/octet-stream",
        content_disposition_type="inline" if kind in _SHOWN else "attachment",
        # The pages' policy would stop the browser's own PDF viewer.
        headers={"Content-Security-Policy": "script-src 'none'; frame-ancestors 'none'"},
    )


@router.post("/deals/{deal_id}/documents/{document_id}")
def set_aside(
    request: Request, app: AppDep, deal_id: Id, document_id: Id, removed: Annotated[bool, Form()]
) -> Response:
    with opened(app, deal_id) as (tx, _):
        documents.set_aside(tx, deal_id, document_id, removed=removed)
    return done(request, None)
