"""A page of results that the operator searched for on a clerk's portal, as index rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.realestate.filings.reading import index
from viska_pipeline.realestate.filings.reading.report import Report
from viska_pipeline.realestate.filings.sources.registry import TAX, Hint, Registry, label
from viska_pipeline.realestate.geo import zips

MAX_ROWS = 5000
"""Filings: rows on a page that the extension sends."""

_COUNTY_IN_HOST = re.compile(
    r"(?:^|\.)(?:(\w+)\.tx\.publicsearch\.us|(\w+)countytx-\w+\.tylerhost\.net|co\.(\w+)\.tx\.us)$"
)
_DATE = re.compile(r"\d\d?/\d\d?/\d{4}")
_TOTAL = re.compile(
    r"(\d[\d,]{0,9}) (?:total )?(?:results|records found)|of (\d[\d,]{0,9}) records", re.I
)

Cells = Annotated[list[str], Field(max_length=500)]
Record = dict[str, str]


class NoIndex(Refused):
    """The page may still hold something else to capture."""


class Unsure(Refused):
    def __init__(self, question: str, choices: Sequence[str]) -> None:
        super().__init__(question)
        self.choices = choices


class Entry(BaseModel):
    heading: str = Field(max_length=4000, description="Number, type and date, between bullets.")
    columns: list[Cells] = Field(max_length=50, description="Each is a label, then its values.")


class Results(Body):
    url: str = Field(max_length=10_000)
    tables: list[list[Cells]] = Field([], max_length=4 * MAX_ROWS, description="Rows of cells.")
    entries: list[Entry] = Field([], max_length=MAX_ROWS, description="Tyler's list.")
    notice: str = Field("", max_length=20_000, description="The page's words about its results.")
    choice: str | None = Field(None, description="One of the `choices` of an earlier answer.")

    @property
    def total(self) -> int:
        stated = _TOTAL.search(self.notice)
        return int((stated[1] or stated[2]).replace(",", "")) if stated else 0


def read_results(page: Results, registry: Registry) -> Report:
    rows = [*map(_read_entry, page.entries), *_read_tables(page.tables)]
    if not rows:
        raise NoIndex(
            "no search results could be read here. They need headers that name a party or a"
            " property, and a number, type or date"
        )
    if len(rows) > MAX_ROWS:
        raise Refused(f"the page has more than {MAX_ROWS:,} rows; search fewer days")
    is_typed = any(index.field_of(header) == "doc_type" for row in rows for header in row)
    county, doc_type = _settle(page, _read_address(page.url, registry), is_typed, registry)
    # The portal's total counts its other pages too, so it is no sign of a cap.
    cap = registry.counties[county].result_cap if county in registry.counties else None
    capped = len(rows) == cap or bool(index.find_cap(page.notice, 10**11))
    return Report.model_validate(
        {"county": county, "doc_type": doc_type, "rows": rows, "capped": capped}
    )


def summarise(page: Results, report: Report, counts: Mapping[str, int]) -> str:
    sent, known = len(report.rows or ()), counts.get("merged", 0)
    new = sent - known - counts.get("error", 0)
    said = [f"{report.county} County: {sent:,} row{'s' * (sent != 1)}, {new:,} new."]
    if skipped := counts.get("skipped"):
        said.append(f"{skipped:,} of the new can make no lead.")
    if page.total > sent:
        said.append(f"The search found {page.total:,}, so press on each of its pages.")
    if report.capped:
        said.append("The portal cut the search short: search fewer days.")
    return " ".join(said)


def _read_address(url: str, registry: Registry) -> Hint:
    try:
        host, query = _host_of(url), parse_qs(urlsplit(url).query)
    except ValueError:
        return Hint()
    sources = registry.sources.values()
    counties = {each.county for each in sources if each.portal and _host_of(each.portal) == host}
    if not counties and (named := _COUNTY_IN_HOST.search(host)):
        texan = {place.county for place in zips.places("TX") if place.county}
        run_together = "".join(named.groups(""))
        counties = {name for name in texan if name.lower().replace(" ", "") == run_together}
    doc_type = "trustee_sale" if query.get("department") == ["FC"] else None
    return Hint(counties.pop() if len(counties) == 1 else None, doc_type)


def _host_of(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def _settle(page: Results, known: Hint, is_typed: bool, registry: Registry) -> Hint:
    """The county, and the type if the rows give none. What the address does not say is asked."""
    if known.county and (is_typed or known.doc_type):
        return known
    counties = [known.county] if known.county else sorted(registry.counties)
    if is_typed or known.doc_type:
        question = "Which county's records are these?"
        choices = {f"{county} County": Hint(county, known.doc_type) for county in counties}
    else:
        question = "These rows name no type of filing. Which source are they?"
        choices = {
            f"{county}: {label(doc_type)}": Hint(county, doc_type)
            for county in counties
            for doc_type in registry.types
            if doc_type != TAX
        }
    if page.choice not in choices:
        raise Unsure(question, list(choices))
    return choices[page.choice]


def _read_entry(entry: Entry) -> Record:
    number, *rest = (" ".join(part.split()) for part in re.split("[•·\x95]", entry.heading))
    # A book and page may stand between the number and the type.
    types = [part for part in rest if re.search("[A-Za-z]", part) and not _DATE.match(part)]
    record = {"Instrument": number, "Type": types[-1] if types else ""}
    record["Recording Date"] = next(filter(_DATE.match, rest), "")
    for name, *values in filter(None, entry.columns):
        record[re.split(r"[(/]", name)[0].strip()] = "\n".join(values)
    if not (types and re.fullmatch(r"\S*\d\S*", number) and index.is_index(record)):
        raise Refused(f"the result {entry.heading[:60]!r} lacks a number, a type or its parties")
    return record


def _read_tables(tables: Sequence[Sequence[Cells]]) -> Iterator[Record]:
    headers: Cells | None = None
    for table in tables:
        # A row of one cell is a pager or a title.
        rows = [row for row in table if len(row) > 1 and any(row)]
        at = next((at for at, row in enumerate(rows[:10]) if _is_header(row)), None)
        if at is not None:
            headers, rows = rows[at], rows[at + 1 :]
        elif not (headers and rows and len(rows[0]) == len(headers)):
            continue
        for number, row in enumerate(rows, 1):
            if len(row) != len(headers):
                raise Refused(f"row {number} has {len(row)} cells under {len(headers)} headers")
            if row != headers:
                yield dict(_read_cell(*pair) for pair in zip(headers, row, strict=True) if pair[0])
        # Some grids keep their headers in one table and their rows in the next.
        headers = None if rows else headers


def _is_header(row: Cells) -> bool:
    names = [_read_cell(cell, "")[0] for cell in row]
    fields = set(map(index.field_of, names)) - {None}
    return len(fields) > 2 and index.is_index(names) and not re.search(r"\d{3}", " ".join(row))


def _read_cell(header: str, cell: str) -> tuple[str, str]:
    """A column may stack two facts, as `Filed/Location` does. The first is the one wanted."""
    first = re.split(r"[\n/]", header)[0].strip()
    field = index.field_of(first)
    if index.field_of(header) or not field:
        return " ".join(header.split()), cell
    is_single = field in ("instrument_number", "cause_number", "filed_date", "doc_type")
    return first, cell.partition("\n")[0] if is_single else cell
