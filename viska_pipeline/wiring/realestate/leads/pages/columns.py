"""How a lead file's sheets, header and columns were understood, to correct before its import."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated

from fastapi import HTTPException, Path, Query, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import land
from viska_pipeline.console.page import MAX_ID, Fields, done, show
from viska_pipeline.console.pages.imports import TAB
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Choice, Row, Table
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.leads.contact_columns import recognise
from viska_pipeline.realestate.leads.importing import load_catalogue
from viska_pipeline.realestate.leads.layouts import (
    Catalogue,
    Preview,
    explain_passing_over,
    name_headers,
    preview,
)
from viska_pipeline.realestate.leads.mappings import correct_mapping, delete_mapping, list_mappings
from viska_pipeline.realestate.leads.meanings import group_meanings, label_meaning
from viska_pipeline.wiring.realestate.leads.feature import catalogue, layouts_folder

router = page_router()

Blob = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, Query(min_length=1, max_length=300)]
Replaces = Annotated[int | None, Query(ge=1, le=MAX_ID)]
_LEFT_OUT = "out"
_REPEATABLE = ("extra", "opt_out", "do_not_mail", "do_not_email")
_ROWS_OFFERED = 10
_LANDED = "SELECT max(id) FROM inbox WHERE source = 'leads' AND event_id = %s AND status = 'done'"


@dataclass(frozen=True)
class Sheet:
    shown: Preview
    is_read: bool
    first_rows: list[Row]
    """Those that could be its header."""
    is_headless: bool
    is_blank: bool
    """No column has a name."""


def _read_sheets(app: App, blob: str, name: str, known: Catalogue, choice: Choice) -> list[Sheet]:
    """Every sheet, read or not. Only a sample of each is looked at."""
    from viska_pipeline.adapters.tabular import read_tables

    if not app.blobs.exists(blob):
        raise HTTPException(404, "that file is not stored; drop it again")
    return [
        Sheet(
            preview(table, known, app.now().date()),
            table.sheet in choice.sheets if choice.sheets else not explain_passing_over(table),
            _list_first_rows(table),
            table.headless,
            not name_headers(table.headers),
        )
        for table in read_tables(app.blobs.path(blob), name, known, replace(choice, sheets=()))
    ]


def _list_first_rows(table: Table) -> list[Row]:
    if not (table.header_line or table.headless):
        return []
    header = [Row(table.header_line, table.headers)] if table.header_line else []
    return [*table.preamble, *header, *table.sample[:_ROWS_OFFERED]]


def _read_choice(app: App, blob: str, replaces: int | None, asked: Mapping[str, str]) -> Choice:
    """`asked` holds `line.SHEET` for each sheet. Without any, a second reading is as the first."""
    lines = {key[5:]: line for key, line in asked.items() if key.startswith("line.")}
    if replaces and not lines:
        query = "select (select meta from inbox where id = %s and blob = %s)"
        return Choice.from_meta(app.db.value(query, [replaces, blob]) or {})
    sheets = [sheet for sheet, line in lines.items() if line != _LEFT_OUT]
    if lines and not sheets:
        raise Refused("choose at least one sheet to read")
    numbered = {s: int(line) for s, line in lines.items() if line.isdecimal() and len(line) < 9}
    return Choice(list(filter(None, sheets)), numbered)


def _require_one_each(shown: Preview, meanings: Mapping[int, str], chosen: Iterable[str]) -> None:
    """Of two columns for one field the first wins, which would quietly overrule a correction."""
    for meaning in chosen:
        names = [
            repr(shown.columns[at].header or f"Column {at + 1}")
            for at, each in meanings.items()
            if each == meaning
        ]
        if names[1:] and meaning not in _REPEATABLE and not recognise(header_key(meaning)):
            raise Refused(
                f"{' and '.join(names)} are each read as {label_meaning(meaning)!r};"
                " leave that on one of them"
            )


@router.get("/import/columns/{blob}")
def columns(
    request: Request, app: AppDep, blob: Blob, name: Name, replaces: Replaces = None
) -> Response:
    choice = _read_choice(app, blob, replaces, request.query_params)
    sheets = _read_sheets(app, blob, name, catalogue(app), choice)
    meanings = group_meanings(column.meaning for each in sheets for column in each.shown.columns)
    landed = app.db.value(_LANDED, [blob])
    file = {"blob": blob, "name": name, "replaces": replaces, "landed": landed}
    return show(request, "columns", TAB, sheets=sheets, meanings=meanings, **file)


@router.post("/import/columns/{blob}")
def confirm(
    request: Request, app: AppDep, blob: Blob, name: Name, fields: Fields, replaces: Replaces = None
) -> Response:
    """Save the corrections, and unless only that was asked, import the file."""
    choice, known = _read_choice(app, blob, None, fields), catalogue(app)
    sheets = _read_sheets(app, blob, name, known, choice)
    # Any two files without a header look alike, so their columns are never saved.
    unsaved: dict[str, dict[str, str]] = {}
    with app.db.transaction() as tx:
        for number, sheet in enumerate(sheets):
            shown = sheet.shown
            meanings = {
                at: fields.get(f"{number}.{at}", column.meaning)
                for at, column in enumerate(shown.columns)
            }
            changes = {at: to for at, to in meanings.items() if to != shown.columns[at].meaning}
            if sheet.is_read:
                _require_one_each(shown, meanings, changes.values())
            if changes or "save" in fields:
                # The next file may hold too few rows to suggest the same.
                changes |= {at: meanings[at] for at in shown.suggested}
            if sheet.is_read and (sheet.is_headless or sheet.is_blank):
                unsaved[shown.sheet] = {str(at + 1): to for at, to in meanings.items()}
            elif sheet.is_read and changes:
                headers = [column.header for column in shown.columns]
                title = " ".join(filter(None, (PurePath(name).stem, shown.sheet)))
                correct_mapping(tx, title, headers, changes, known, app.now())
        if "save" in fields:
            if unsaved:
                raise Refused("a mapping needs a header row; press Import to read just this file")
            return done(request, None, "Saved. Files with just these headers are read this way.")
        choice = replace(choice, columns=unsaved)
        corrected = _read_sheets(app, blob, name, load_catalogue(tx, layouts_folder(app)), choice)
        if not any(sheet.is_read and sheet.shown.has_address for sheet in corrected):
            raise Refused("choose the column that holds the property's address")
    return land(request, "leads", blob, name, choice.as_meta(), replaces)


@router.get("/import/mappings")
def mappings(request: Request, app: AppDep) -> Response:
    saved = app.db.call(list_mappings)
    return show(request, "mappings", TAB, mappings=saved, label_meaning=label_meaning)


@router.post("/import/mappings/delete")
def delete(request: Request, app: AppDep, fields: Fields) -> Response:
    app.db.transact(delete_mapping, fields.get("name", ""), catalogue(app))
    return done(request, "/import/mappings", "Deleted. Leads that it read stay as they are.")
