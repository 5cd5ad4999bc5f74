"""The sheets of an XLSX, XLS or ODS workbook."""

import re
import zipfile
import zlib
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path

from viska_pipeline.adapters.tabular.headers import find_table
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.tables import Choice, Table, write_cell

MAX_UNZIPPED_BYTES = 1 << 30
"""Tables: a workbook, unpacked."""
MAX_SHEET_CELLS = 40_000_000
"""Tables: cells of a sheet."""

_WIDE_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_CELL = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>/]*>', re.S)


def read_workbook(
    path: Path, name: str, known: Container[str], choice: Choice | None
) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            _check_expansion(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            chosen = choice.sheets if choice else ()
            if missing := [sheet for sheet in chosen if sheet not in book.sheet_names]:
                sheets = ", ".join(book.sheet_names)
                raise Refused(f"{name} has no sheet {missing[0]!r}; its sheets are {sheets}")
            for about in book.sheets_metadata:
                hidden = about.visible != SheetVisibleEnum.Visible and not chosen
                is_wanted = about.name in chosen if chosen else choice or not hidden
                if about.typ != SheetTypeEnum.WorkSheet or not is_wanted:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.start is not None:
                    rows = (list(map(write_cell, row)) for row in sheet.iter_rows())
                    for table in find_table(enumerate(rows, 1), name, known, choice, about.name):
                        yield replace(
                            table, about_rows=sheet.height, hidden=hidden, chosen=bool(chosen)
                        )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refused(
            f"{name} cannot be opened as a workbook ({error}); it may be damaged, "
            "protected by a password, or another kind of archive"
        ) from None


def _check_expansion(path: Path, name: str) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise Refused(f"{name} unpacks to over {MAX_UNZIPPED_BYTES >> 30} GB; save it as CSV")
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            rows, columns = 0, 26
            with archive.open(member) as xml:
                while block := xml.read(1 << 22):
                    for letters in set(_WIDE_CELL.findall(block)):
                        place = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                        columns = max(columns, place)
                    if last := _LAST_CELL.match(block):
                        rows = max(rows, int(last[1]))
            if rows * columns > MAX_SHEET_CELLS:
                raise Refused(
                    f"{name} has a sheet of {rows:,} rows by {columns:,} columns, over "
                    f"{MAX_SHEET_CELLS:,} cells; delete stray cells, or save it as CSV"
                )
