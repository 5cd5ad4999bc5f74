"""Keep a file with a deal, open it, and set it aside."""

from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Id, done, parse
from viska_pipeline.console.sheets import send_stored
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.deals import documents, forms
from viska_pipeline.wiring.realestate.deals.pages.deals import opened

router = page_router()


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
    query = "SELECT name, blob FROM deal_documents WHERE deal_id = %s AND document_id = %s"
    with app.db.connection() as tx:
        return send_stored(app.blobs, *tx.execute(query, [deal_id, document_id]).fetchone() or ())


@router.post("/deals/{deal_id}/documents/{document_id}")
def set_aside(
    request: Request, app: AppDep, deal_id: Id, document_id: Id, removed: Annotated[bool, Form()]
) -> Response:
    with opened(app, deal_id) as (tx, _):
        documents.set_aside(tx, deal_id, document_id, removed=removed)
    return done(request, None)
