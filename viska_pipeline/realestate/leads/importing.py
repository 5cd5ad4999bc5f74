"""Import whole tables of leads: the sheets of a file, or the rows of a request."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from viska_pipeline.core.database.db import Tx, jsonb, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Progress, no_progress
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.realestate.leads.intake import Intake
from viska_pipeline.realestate.leads.layouts import (
    Catalogue,
    Layout,
    LayoutFile,
    explain_passing_over,
    list_remarks,
    name_headers,
    read_layout_folder,
)
from viska_pipeline.realestate.leads.reading import RecordReader
from viska_pipeline.realestate.leads.records import Source

_HEADERS_NAMED = 40


@dataclass(frozen=True)
class Imported:
    rows_in: int
    rows: dict[str, int]
    remark: str | None
    """Sheets that were passed over, and cells that could not be read."""
    set_aside: set[str]
    """The claims that were made and not `trusted`."""


def load_catalogue(tx: Tx, folder: Path) -> Catalogue:
    """Saved mappings, then the layout files in `folder`, then the built-in layouts."""
    saved = rows(tx, "select name, header_keys as match, columns, true as whole from lead_mappings")
    own = read_layout_folder(folder)
    return Catalogue([LayoutFile(layout=[Layout(**row) for row in saved]), *own])


def save_mapping(
    tx: Tx, name: str, headers: Sequence[str], columns: Mapping[str, str], now: datetime
) -> None:
    """Read `columns` (header to meaning) this way in a file with just these headers."""
    keys = name_headers(headers)
    if not keys:
        raise Refused("a mapping needs at least one header")
    Catalogue([LayoutFile(layout=[Layout(name=name, match=keys, columns=dict(columns))])])
    tx.execute("delete from lead_mappings where name = %s or header_keys = %s", [name, keys])
    tx.execute(
        "insert into lead_mappings values (%s, %s, %s, %s)", [name, keys, jsonb(columns), now]
    )


def import_tables(
    tx: Tx,
    tables: Iterable[Table],
    catalogue: Catalogue,
    source: Source,
    listed_on: str,
    now: datetime,
    *,
    progress: Progress = no_progress,
    needs_address_column: bool = True,
    trusted: Collection[str] = (),
) -> Imported:
    """Import each table that has an address column. With none, refuse and write nothing."""
    intake = Intake(tx, now)
    passed_over: list[Table] = []
    readers, remarks = [], []
    set_aside: set[str] = set()

    def show_progress(total: int, _: object) -> None:
        progress(intake.rows_in, max(total, intake.rows_in))

    for table in tables:
        if why := explain_passing_over(table):
            remarks.append(f"sheet {table.sheet!r} is {why}, and was not read")
            continue
        plan = catalogue.plan(table, now.date())
        if needs_address_column and not plan.has_address:
            passed_over.append(table)
            continue
        reader = RecordReader(table, plan, source.name, listed_on, now, trusted)
        sheet = source._replace(
            sheet=table.sheet or None, layout=plan.layout.name, headers=table.headers
        )
        total = intake.rows_in + table.about_rows
        intake.add(reader, sheet, partial(show_progress, total))
        readers.append((reader.faults, reader.first_fault))
        set_aside |= reader.set_aside
        remarks += list_remarks(table, plan)
    if not readers:
        raise Refused(
            "; ".join(
                [*remarks, explain_no_address(passed_over) if passed_over else "choose a sheet"]
            )
        )

    remarks += [f"sheet {table.sheet!r} has no address column" for table in passed_over]
    if faults := sum(count for count, _ in readers):
        first = next(fault for _, fault in readers if fault)
        remarks.append(f"{faults:,} unreadable cell(s) kept only in their rows, first at {first}")
    return Imported(intake.rows_in, intake.finish(), "; ".join(remarks) or None, set_aside)


def explain_no_address(tables: Sequence[Table]) -> str:
    seen = []
    for table in tables:
        # Where the header row is missing, these are a person's details, which no error may hold.
        headers = [_hide_data(header) for header in table.headers if header]
        more = len(headers) - _HEADERS_NAMED
        named = ", ".join(headers[:_HEADERS_NAMED]) + (f" and {more} more" if more > 0 else "")
        if table.headless or (not table.recognised and "…" in headers):
            named = "none, as the first row looks like data"
        seen.append(
            f"{named or 'none'} (sheet {table.sheet!r})" if table.sheet else named or "none"
        )
    return (
        f"no property address column. Headers seen: {'; '.join(seen)}. "
        "Say which column it is, or call it Address"
    )


def _hide_data(header: str) -> str:
    starts_with_number = header.partition(" ")[0].isdigit() and " " in header
    return (
        "…"
        if "@" in header or starts_with_number or sum(map(str.isdigit, header)) > 6
        else header[:60]
    )
