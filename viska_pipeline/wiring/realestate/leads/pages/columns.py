"""How a lead file's columns were understood, to correct before it is imported."""

from pathlib import PurePath
from typing import Annotated

from fastapi import HTTPException, Path, Query, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import land
from viska_pipeline.console.page import Fields, done, show
from viska_pipeline.console.pages.imports import TAB
from viska_pipeline.console.wording import label
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.leads.layouts import EXTRA, Catalogue, Preview, list_fields, preview
from viska_pipeline.wiring.realestate.leads.feature import catalogue, layouts_folder

router = page_router()

Blob = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, Query(min_length=1, max_length=300)]
_PHONE_PARTS = ("", " type", " dnc", " status", " scrub date", " consent")


def _read_sheets(app: App, blob: str, name: str, known: Catalogue) -> list[Preview]:
    from viska_pipeline.adapters.tabular import read_tables

    if not app.blobs.exists(blob):
        raise HTTPException(404, "that file is not stored; drop it again")
    return [preview(table, known) for table in read_tables(app.blobs.path(blob), name, known)]


def _list_meanings(sheets: list[Preview]) -> dict[str, str]:
    """Each meaning that a column may be given, with its label."""
    phones = [f"phone {slot}{part}" for slot in (1, 2, 3) for part in _PHONE_PARTS]
    present = [column.meaning for sheet in sheets for column in sheet.columns]
    # A file's amounts are dollars, whatever they are stored as.
    labels = {
        meaning: label(meaning.removesuffix("_cents"))
        for meaning in (*list_fields(), *phones, "email", *present)
    }
    known = {meaning: labels[meaning] for meaning in sorted(labels) if meaning != EXTRA}
    return {EXTRA: "Keep, but do not read", **known}


@router.get("/import/columns/{blob}")
def columns(request: Request, app: AppDep, blob: Blob, name: Name) -> Response:
    sheets = _read_sheets(app, blob, name, catalogue(app))
    meanings = _list_meanings(sheets)
    return show(request, "columns", TAB, blob=blob, name=name, sheets=sheets, meanings=meanings)


@router.post("/import/columns/{blob}")
def confirm(request: Request, app: AppDep, blob: Blob, name: Name, fields: Fields) -> Response:
    """Save the corrections, and unless only that was asked, import the file."""
    from viska_pipeline.realestate.leads.importing import load_catalogue
    from viska_pipeline.realestate.leads.mappings import correct_mapping

    sheets = _read_sheets(app, blob, name, catalogue(app))
    with app.db.transaction() as tx:
        for number, sheet in enumerate(sheets):
            chosen = {
                column.header: meaning
                for at, column in enumerate(sheet.columns)
                if (meaning := fields.get(f"{number}.{at}", column.meaning)) != column.meaning
            }
            if chosen:
                headers = [column.header for column in sheet.columns]
                title = " ".join(filter(None, (PurePath(name).stem, sheet.sheet)))
                correct_mapping(tx, title, headers, chosen, app.now())
        if "save" in fields:
            return done(request, None, "Saved. Files with these headers are read this way.")
        corrected = _read_sheets(app, blob, name, load_catalogue(tx, layouts_folder(app)))
        if not any(sheet.has_address for sheet in corrected):
            raise Refused("choose the column that holds the property's address")
    return land(request, "leads", blob, name)
