"""Writes rows as CSV or XLSX, so that no cell runs as a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.spreadsheet import inert
from viska_pipeline.core.storage.files import draft, publish

MAX_SHEET_ROWS = 1_048_575
"""Exports: rows of a workbook. CSV has no limit."""
Rows = Iterable[Sequence[Any]]


def write_csv(file: IO[str], headers: Sequence[str], rows: Rows) -> int:
    """Gives the number of rows written."""
    writer, count = csv.writer(file), 0
    writer.writerow(headers)
    for row in rows:
        writer.writerow(
            # Most cells start with a letter or a digit, and are spared the call.
            [inert(c) if c and type(c) is str and not c[0].isalnum() else c for c in row]
        )
        count += 1
    return count


def write_xlsx(file: IO[bytes], headers: Sequence[str], rows: Rows) -> int:
    import xlsxwriter

    count = 0
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(headers) - 1, 16)
        sheet.write_row(0, 0, headers, book.add_format({"bold": True}))
        for count, row in enumerate(rows, 1):
            if count > MAX_SHEET_ROWS:
                raise Refused(f"a sheet holds {MAX_SHEET_ROWS:,} rows; filter, or export a .csv")
            for column, cell in enumerate(row):
                if isinstance(cell, (int, float)):
                    sheet.write_number(count, column, cell)
                elif cell:
                    text = str(cell)
                    # XlsxWriter takes <r>...</r> for markup of its own, and writes it unescaped.
                    sheet.write_string(count, column, f"{text} " if text[:3] == "<r>" else text)
    return count


def write_sheet(path: Path, headers: Sequence[str], rows: Rows) -> int:
    """The suffix picks the format. The file appears whole or not at all, for its owner only."""
    if (suffix := path.suffix.lower()) not in (".csv", ".xlsx"):
        raise Refused(f"{path.name} must end in .csv or .xlsx")
    with draft(path.parent) as file:
        if suffix == ".xlsx":
            count = write_xlsx(file, headers, rows)
        else:
            with Path(file.name).open("w", encoding="utf-8", newline="") as text:
                count = write_csv(text, headers, rows)
        publish(file, path)
    return count
