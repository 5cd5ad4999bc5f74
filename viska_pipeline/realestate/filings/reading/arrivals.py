"""Reads whatever arrives as filings: a document, an export, a tax roll or posted rows."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.core.parsing.tables import Table, TableReader, table_from_records
from viska_pipeline.realestate.filings import rules
from viska_pipeline.realestate.filings.reading import index, sale_index, tax
from viska_pipeline.realestate.filings.reading.documents import DocumentFilings, is_document
from viska_pipeline.realestate.filings.reading.report import Report
from viska_pipeline.realestate.filings.reading.tax_archives import read_tax_archive
from viska_pipeline.realestate.filings.records import Received
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry, Source
from viska_pipeline.realestate.leads.layouts import Catalogue

MAX_ROWS = 200_000
"""Filings: rows of an index, or late bills of a tax roll."""
_WRAPPERS = ("rows", "items", "documents", "filings")


@dataclass
class Reading:
    source: Source | None
    """The source that it was sent for, if that is known."""
    hint: Hint
    received: list[Received] = field(default_factory=list)
    is_document: bool = False
    vision_calls: int = 0
    capped: str | None = None
    report: Report | None = None
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows that are no filings, by the reason."""


class _KnownHeaders:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def __contains__(self, key: object) -> bool:
        return key in index.HEADERS or key in self._catalogue


@dataclass(frozen=True)
class ArrivalReader:
    registry: Registry
    read_tables: TableReader
    documents: Callable[[], DocumentFilings]
    catalogue: Callable[[], Catalogue]

    def read(self, arrival: Arrival, now: datetime) -> Reading:
        if arrival.path is None:
            reading = self._read_posted(arrival, now)
        else:
            reading = self._begin(arrival, arrival.meta.get("source"))
            self._read_file(arrival.path, arrival.name, reading, now)
        for at, (filing, cells, _) in enumerate(reading.received):
            rules.identify(filing, digest(cells or (arrival.blob, at), reading.hint.county))
        return reading

    def _read_file(self, path: Path, name: str, reading: Reading, now: datetime) -> None:
        if sale_index.NAME.fullmatch(name):
            table = sale_index.read_sale_index(self.documents().reader.read(path).pages, name)
            reading.hint = Hint(reading.hint.county or "Williamson", "trustee_sale")
            return self._read_all([table], reading, now)
        if late := read_tax_archive(path, name, day_of(now), MAX_ROWS, reading.left_out):
            return self._read_archived(late, reading, now)
        if is_document(path, name):
            filings, reading.vision_calls = self.documents().read(path, reading.hint, day_of(now))
        else:
            try:
                known = _KnownHeaders(self.catalogue())
                return self._read_all(self.read_tables(path, name, known), reading, now)
            except Refused:
                # A clerk's index may be a text file too, so a notice is looked for second.
                is_text = Path(name).suffix.lower() in ("", ".txt", ".text", ".md")
                if reading.received or not is_text:
                    raise
                if not (filings := self.documents().read_text(path, reading.hint, day_of(now))):
                    raise
        for filing in filings:
            filing.filename = name
        reading.received, reading.is_document = list(map(Received, filings)), True
        return None

    def _read_archived(self, late: Table, reading: Reading, now: datetime) -> None:
        county_at = late.headers.index("county")
        if not (reading.hint.county or all(row.cells[county_at] for row in late.sample)):
            raise Refused("put its source, such as collin-tax-delinquent, in its name or folder")
        plan = self.catalogue().plan(late)
        plan = replace(plan, layout=plan.layout.model_copy(update={"surname_first": True}))
        rows = tax.read_tax_roll(late, plan, self.registry, reading.hint, now, reading.left_out)
        _take(rows, reading)

    def _begin(self, arrival: Arrival, name: str | None) -> Reading:
        source = self.registry.find(name) if name else None
        hint = self.registry.read_hint(arrival.name, arrival.meta.get("folder", ""))
        if source and source.county:
            hint = Hint(source.county, source.doc_type)
        return Reading(source, hint)

    def _read_posted(self, arrival: Arrival, now: datetime) -> Reading:
        body = arrival.json()
        if not isinstance(body, dict | list):
            raise Refused('send {"rows": [...]}, a list of rows, or one row')
        envelope = body if isinstance(body, dict) else {"rows": body}
        records = next((envelope[key] for key in _WRAPPERS if key in envelope), None)
        if records is None and index.is_index(envelope):
            envelope, records = {"source": envelope.get("source")}, [envelope]
        try:
            report = Report.model_validate(envelope | {"rows": records})
        except ValidationError as fault:
            problem = fault.errors()[0]
            raise Refused(f"{problem['loc'][0]}: {problem['msg']}") from None
        reading = self._begin(arrival, arrival.meta.get("source") or report.source)
        reading.report, rows = report, report.rows or []
        if report.rows is None and report.status == "ok":
            raise Refused('it has no "rows", and is not a row with a party or a property itself')
        if report.status != "ok" and not reading.source:
            raise Refused(f"a report of being {report.status} must name its source")
        if rows:
            shared = {"county": report.county, "doc_type": report.doc_type}
            table = table_from_records(
                lambda: (_with_defaults(row, shared) for row in rows), index.HEADERS
            )
            self._read_all([table], reading, now)
        said = f"{report.total or 0} records found. {report.notice or ''}"
        reading.capped = index.find_cap(said, len(rows))
        if report.capped and not reading.capped:
            reading.capped = "the source says that it stopped short"
        return reading

    def _read_all(self, tables: Iterable[Table], reading: Reading, now: datetime) -> None:
        found, headers, catalogue = False, [], self.catalogue()
        for table in tables:
            around = "\n".join(" ".join(row.cells) for row in table.preamble)
            rows: Iterable[Received]
            if tax.is_tax_roll(plan := catalogue.plan(table)):
                late = tax.drop_current_bills(table, plan, day_of(now), reading.left_out)
                rows = tax.read_tax_roll(
                    late, plan, self.registry, reading.hint, now, reading.left_out
                )
            elif index.is_index(table.headers):
                rows = self._read_index(table, reading.hint)
            else:
                lines = chain(
                    [table.headers], (row.cells for row in islice(table.rows, 5 * MAX_ROWS))
                )
                around = "\n".join([around, *map(" ".join, lines)])
                if not (grid := index.read_grid(around)):
                    headers += table.headers if table.recognised else []
                    continue
                rows = self._read_index(
                    grid, reading.hint._replace(county=reading.hint.county or "Travis")
                )
            found = True
            _take(rows, reading)
            reading.capped = reading.capped or index.find_cap(around, len(reading.received))
        if not found:
            seen = (
                ", ".join(header[:40] for header in headers[:40] if header) or "none that is known"
            )
            raise Refused(
                "it is no scan, clerk's index, delinquent tax roll or notice as text. An index"
                " needs a party or a"
                f" property, and a number, type or date. Headers seen: {seen}"
            )

    def _read_index(self, table: Table, hint: Hint) -> Iterable[Received]:
        if not hint.doc_type and "doc_type" not in map(index.field_of, table.headers):
            raise Refused(
                "it has no type column; put the source, such as travis-probate, in its name or"
                " folder"
            )
        return index.read_index(table, self.registry, hint)


def _take(rows: Iterable[Received], reading: Reading) -> None:
    reading.received += islice(rows, MAX_ROWS + 1 - len(reading.received))
    if len(reading.received) > MAX_ROWS:
        raise Refused(f"it has more than {MAX_ROWS:,} rows; split it")


def _with_defaults(row: Any, shared: dict[str, str | None]) -> Any:
    if not isinstance(row, dict):
        return row
    own = {index.field_of(key) for key, cell in row.items() if cell}
    return row | {key: given for key, given in shared.items() if given and key not in own}
