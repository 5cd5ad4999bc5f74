"""The parcel reader, which opens at a signal's quote, and where a note is corrected."""

import mimetypes
from typing import Annotated

from fastapi import HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from viska_pipeline.console import parcel_text
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Text, done, show
from viska_pipeline.core.database.db import rows
from viska_pipeline.fund.research import revising
from viska_pipeline.fund.research.corrections import FIELDS, NONE, read_standing
from viska_pipeline.fund.signals.correcting import PARTS
from viska_pipeline.fund.signals.ratings import RATINGS
from viska_pipeline.fund.signals.standing import CORRECTED, STANCES
from viska_pipeline.fund.signals.store import read_call, read_signal
from viska_pipeline.fund.signals.wording import say_source
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.research.feature import library
from viska_pipeline.wiring.fund.research.pages import original
from viska_pipeline.wiring.fund.research.pages.research import TAB
from viska_pipeline.wiring.fund.signals.feature import corrector

router = page_router()

_PICTURES = ("image/png", "image/jpeg", "image/webp", "image/gif")


@router.get("/fund/parcels/{parcel_id}")
def parcel(
    request: Request,
    app: AppDep,
    parcel_id: str,
    signal: str = "",
    part: Annotated[int, Query(ge=1)] = 1,
    page: Annotated[int | None, Query(ge=1)] = None,
    start: Annotated[int, Query(ge=0)] = 0,
    length: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """It opens at a signal's quote, at a span of the body, or at a page."""
    from viska_pipeline.adapters.page_pictures import measure_pages

    query = "SELECT * FROM okf_parcels JOIN okf_bodies USING (parcel_id) WHERE parcel_id = %s"
    with app.db.connection() as tx:
        if not (note := next(iter(rows(tx, query, [parcel_id])), None)):
            raise HTTPException(404, "there is no such parcel")
        cited = read_signal(tx, signal) if signal else None
        call, said = read_call(tx, note["document_id"]), read_standing(tx, note["document_id"])
    if signal and not (cited and cited["parcel_id"] == parcel_id):
        raise HTTPException(404, "that parcel has no such signal")
    if cited and cited["rule"] != CORRECTED:
        start, length = cited["quote_offset"], len(cited["quote"])
    end = min(start + length, len(note["body"]))
    quote = (start, end) if start < end else None
    shown = parcel_text.render_part(note["body"], part, quote, request.url.path, page)
    path, is_of_pdf = original.locate(app, note), original.is_of_pdf(note)
    sizes = measure_pages(path) if path and is_of_pdf else []
    return show(
        request,
        "parcel",
        TAB,
        parcel=note,
        source=say_source(note["source"]),
        part=shown,
        page=page,
        has_original=bool(path),
        is_of_pdf=is_of_pdf,
        sizes=sizes,
        marks=original.mark_quote(app, note, path, quote) if path and sizes and quote else {},
        signal=cited,
        call=call,
        corrected=_describe(said),
        ratings=RATINGS,
        stances=STANCES,
    )


def _describe(said: dict[str, str]) -> dict[str, str]:
    if "publisher" in said:
        said = said | {"publisher": say_source(said["publisher"])}
    return {
        part: ", ".join(f"{FIELDS[field]} {said[field]}" for field in fields if field in said)
        for part, fields in PARTS.items()
        if said.keys() & fields
    }


@router.post("/fund/parcels/{parcel_id}/correct")
def correct(request: Request, app: AppDep, parcel_id: str, fields: Fields) -> Response:
    typed = {field: fields.get(field, "") for field in FIELDS}
    if fields.get("no_call"):
        typed["rating"] = NONE
    notice = corrector(app).correct(parcel_id, typed, remember=not fields.get("only"))
    return done(request, None, notice)


@router.post("/fund/parcels/{parcel_id}/withdraw")
def withdraw(request: Request, app: AppDep, parcel_id: str, part: Text) -> Response:
    return done(request, None, corrector(app).withdraw(parcel_id, [part]))


@router.post("/fund/parcels/{parcel_id}/revise")
def revise(request: Request, app: AppDep, parcel_id: str) -> Response:
    current = revising.revise(app.once(library), parcel_id, None).parcel_id
    notice = "It reads as before." if current == parcel_id else "This is its new revision."
    return done(request, f"/fund/parcels/{current}", notice)


@router.get("/fund/parcels/{parcel_id}/figures/{name}")
def figure(app: AppDep, parcel_id: str, name: str) -> Response:
    query = "SELECT sha256 FROM okf_figures WHERE parcel_id = %s AND path = %s"
    blob = app.db.value(query, [parcel_id, f"figures/{name}"])
    kind = mimetypes.guess_type(name)[0]
    if not (blob and kind in _PICTURES and app.blobs.exists(blob)):
        raise HTTPException(404, "there is no such figure")
    return FileResponse(app.blobs.path(blob), media_type=kind)
