"""A parcel's original: pictures of its pages, a quote's place on them, and the file itself."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.documents import local_reader
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Id
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.parsing.documents import Page, ScanReader
from viska_pipeline.core.parsing.layout.model import Box
from viska_pipeline.fund.research.conformance import split_parcel
from viska_pipeline.fund.research.parcel import list_pages, slugify
from viska_pipeline.fund.research.placing import place_quote
from viska_pipeline.fund.research.sources import is_mail
from viska_pipeline.gateway.access import AppDep

router = page_router()

_MOST_MARKED_PAGES = 3


def locate(app: App, parcel: dict[str, Any]) -> Path | None:
    blob = parcel["source_sha256"]
    return app.blobs.path(blob) if blob and app.blobs.exists(blob) else None


def is_of_pdf(parcel: dict[str, Any]) -> bool:
    return parcel["source_kind"] == "broker" and not is_mail(parcel["extraction_contract"])


def mark_quote(
    app: App, parcel: dict[str, Any], path: Path, quote: tuple[int, int]
) -> dict[int, list[Box]]:
    """For each page that the quote stands on, its boxes as fractions of the page."""
    from viska_pipeline.adapters.page_pictures import read_page

    body = parcel["body"]
    scanned = split_parcel(parcel["frontmatter"].encode()).meta.get("ocr_pages") or ()
    touched = [each for each in list_pages(body) if each[1] < quote[1] and quote[0] < each[2]]

    def read(number: int) -> Iterator[Page]:
        yield read_page(path, number)
        if number in scanned:
            yield _read_scan(app.once(local_reader), path, number)

    def mark(number: int, start: int, end: int) -> list[Box]:
        span = max(quote[0] - start, 0), min(quote[1], end) - start
        with suppress(ViskaError):  # The page then says that the quote was not placed.
            for page in read(number):
                words = page.sheet.words if page.sheet else []
                if boxes := place_quote(words, body[start:end], *span):
                    return [shown for box in boxes if (shown := page.locate(box))]
        return []

    return {each[0]: mark(*each) for each in touched[:_MOST_MARKED_PAGES]}


@lru_cache(maxsize=64)
def _read_scan(reader: ScanReader, path: Path, number: int) -> Page:
    return reader.read_again(path, [number]).pages[0]


def _require(app: App, parcel_id: str) -> tuple[dict[str, Any], Path]:
    found = app.db.rows("SELECT * FROM okf_parcels WHERE parcel_id = %s", [parcel_id])
    if not (found and (path := locate(app, found[0]))):
        raise HTTPException(404, "that original is not stored")
    return found[0], path


@router.get("/fund/parcels/{parcel_id}/pages/{number}")
def page_picture(app: AppDep, parcel_id: str, number: Id) -> Response:
    from viska_pipeline.adapters.page_pictures import draw_pages

    parcel, path = _require(app, parcel_id)
    if not (is_of_pdf(parcel) and number and (drawn := draw_pages(path, [number], "RGB"))):
        raise HTTPException(404, "that page is not stored")
    return Response(drawn[0].content, media_type=drawn[0].media_type)


@router.get("/fund/parcels/{parcel_id}/original")
def download(app: AppDep, parcel_id: str) -> Response:
    """Always a download: a stranger's file must never open as a page of the console."""
    parcel, path = _require(app, parcel_id)
    if is_of_pdf(parcel):
        name, suffix = PurePosixPath(parcel["origin"]).stem, "pdf"
    else:
        is_saved = '"delivery": "saved"' in parcel["frontmatter"]
        name, suffix = parcel["title"], "html" if is_saved else "eml"
    filename = f"{slugify(name) or 'original'}.{suffix}"
    return FileResponse(path, filename=filename, media_type="application/octet-stream")
