"""`/files/KIND`: uploads, streamed to the file store."""

from collections.abc import AsyncGenerator, Iterator
from pathlib import PureWindowsPath
from typing import Any

from anyio import CapacityLimiter, from_thread, to_thread
from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.gateway.access import app_of, is_operator, webhook_router
from viska_pipeline.gateway.arrive import Accepted, defer
from viska_pipeline.realestate.leads.claims import BY_SENDER

router = webhook_router("platform")

_BINARY = {"type": "string", "format": "binary"}
_FORMS = {
    "application/octet-stream": {"schema": _BINARY},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BINARY}}},
}


@router.post(
    "/files/{kind}",
    status_code=202,
    response_model=Accepted,
    openapi_extra={"requestBody": {"required": True, "content": _FORMS}},
)
async def upload(request: Request, kind: str, name: str = "") -> Response:
    """Land one file: the raw body, with its `name`, or a multipart form."""
    try:
        chosen = app_of(request).file_kind(kind)
    except Refused as fault:
        raise HTTPException(404, str(fault)) from None
    return await land_upload(request, chosen, name, meta={BY_SENDER: not is_operator(request)})


async def land_upload(request: Request, kind: Kind, name: str = "", **details: Any) -> Response:
    blob, name = await store_upload(request, kind, name)
    return await defer(request, kind.name, blob=blob, name=name, **details)


async def store_upload(request: Request, kind: Kind, name: str = "") -> tuple[str, str]:
    """Put the request's file in the store, and give its digest and bare name."""
    blobs = app_of(request).blobs
    stream = _limited(request, kind.max_bytes)
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        try:
            form = await MultiPartParser(request.headers, stream, max_files=1).parse()
        except (MultiPartException, ValueError):
            raise Refused("send a well-formed form with one file per request") from None
        file = next((part for _, part in form.multi_items() if isinstance(part, UploadFile)), None)
        if not file:
            raise Refused("the form holds no file")
        with file.file:
            blob = await run_in_threadpool(
                blobs.put_stream, iter(lambda: file.file.read(2**20), b"")
            )
        name = name or file.filename or ""
    else:
        # A slow sender holds its thread throughout, so that is not one of the queries' shared few.
        own = CapacityLimiter(1)
        blob = await to_thread.run_sync(blobs.put_stream, _from_thread(stream), limiter=own)
    # Either kind of slash ends a folder's name.
    return blob, PureWindowsPath(name).name or "upload"


async def _limited(request: Request, max_bytes: int) -> AsyncGenerator[bytes, None]:
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise TooLarge(max_bytes)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > max_bytes:
            raise TooLarge(max_bytes)
        yield chunk


def _from_thread(stream: AsyncGenerator[bytes, None]) -> Iterator[bytes]:
    async def next_chunk() -> bytes | None:
        return await anext(stream, None)

    while (chunk := from_thread.run(next_chunk)) is not None:
        yield chunk
