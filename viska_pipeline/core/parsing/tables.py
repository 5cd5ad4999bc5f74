"""A table of text cells, whatever file or request it came from."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic_core import from_json

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import find_day_first, find_decimal_mark, header_key

MAX_COLUMNS = 2000
"""Tables: columns."""
MAX_NESTING = 8
"""Tables: depth of a JSON row."""
SAMPLE_ROWS = 1000


class Row(NamedTuple):
    """`cells` are trimmed and at least as many as the headers. Do not trust them past a `fault`."""

    line: int
    cells: list[str]
    fault: str | None = None


@dataclass(frozen=True)
class Choice:
    """How a person asked for one file to be read. The sheet named "" stands for every sheet."""

    sheets: Sequence[str] = ()
    """The only sheets to read. Without any, hidden sheets come too, marked `hidden`."""
    header_lines: Mapping[str, int] = field(default_factory=dict)
    """The line of each sheet's header, or 0 where it has none."""
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each sheet, the meanings of columns, named by header or by position from 1."""

    def as_meta(self) -> dict[str, Any]:
        """For an arrival's `meta`."""
        return {"choice": asdict(self)} if any(asdict(self).values()) else {}

    @classmethod
    def from_meta(cls, meta: Mapping[str, Any]) -> "Choice":
        return cls(**meta.get("choice", {}))

    def find_meanings(self, sheet: str, headers: Sequence[str]) -> dict[int, str]:
        keys, meanings = list(map(header_key, headers)), {}
        for column, meaning in self.columns.get(sheet, self.columns.get("", {})).items():
            if column.isdecimal() and 0 < int(column) <= len(headers):
                meanings[int(column) - 1] = meaning
            elif keys.count(header_key(column)) == 1:
                meanings[keys.index(header_key(column))] = meaning
            else:
                where = f" of sheet {sheet!r}" if sheet else ""
                raise Refused(f"{column!r} is not the header or position of one column{where}")
        return meanings


@dataclass
class Table:
    """`rows` can be read once. `sample` repeats the first of them, for previews and evidence.

    When no known header was found, `recognised` is false and `headers` is the likeliest header
    row: name them in the refusal. For a list that has no header, `preamble`, `headers` and `rows`
    together hold every line.
    """

    headers: list[str]
    rows: Iterator[Row]
    sample: Sequence[Row]
    recognised: bool = True
    sheet: str = ""
    header_line: int = 0
    preamble: Sequence[Row] = ()
    about_rows: int = 0
    """An estimate, for progress bars."""
    hidden: bool = False
    chosen: bool = False
    """Its sheet was asked for by name."""
    headless: bool = False
    """Read with a `Choice` and no header row: `headers` are `Column 1` and on, or meanings."""
    meanings: Mapping[int, str] = field(default_factory=dict)
    """What the `Choice` said of its columns."""

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(header) for header in self.headers]

    def find_column(self, *headers: str) -> int | None:
        """The position of the first of these headers that the table has, however it is spelt."""
        keys = map(header_key, headers)
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def decimal_mark(self, column: int) -> str | None:
        """The second argument of `read_number` and `read_cents` for this column."""
        cells = [row.cells[column] for row in self.sample]
        # Only a `1.234` needs the other columns' evidence: a lone `1,234` is American.
        doubtful = any("." in cell for cell in cells) and not any("," in cell for cell in cells)
        mark = find_decimal_mark(cells)
        return mark or ("," if doubtful and find_decimal_mark(self._cells) == "," else None)

    def day_first(self, column: int) -> bool | None:
        """The second argument of `read_date` for this column."""
        own = find_day_first(row.cells[column] for row in self.sample)
        return find_day_first(self._cells) if own is None else own

    @cached_property
    def _cells(self) -> set[str]:
        return {cell for row in self.sample for cell in row.cells}

    def locate(self, row: Row) -> str:
        return f"sheet {self.sheet!r}, line {row.line}" if self.sheet else f"line {row.line}"


class TableReader(Protocol):
    """How a domain reads a file. `known` holds the `header_key` of each header it understands."""

    def __call__(
        self, path: Path, name: str, known: Container[str], choice: Choice | None = None
    ) -> Iterator[Table]: ...


_STREET_LINE = re.compile(
    r"\d+\w? (?:\S+ ){1,4}?(?:st|street|dr|drive|rd|road|ln|lane|ave?|avenue|blvd|ct|court|cir"
    r"|circle|cv|cove|trl|trail|way|pl|place|pkwy|loop|hwy|highway|pass|path|bend|run|ter)\b"
    r"|\d+\w? (?:[NSEW] )?(?:fm|cr|rm|rr|hwy|highway|ih|us|loop) ?\d",
    re.I,
)


def is_street_line(cell: str) -> bool:
    """True of `201 Elm Dr`, and not of `30 Days Late` or `25 records found`."""
    return bool(_STREET_LINE.match(cell))


def is_nameless(header: str) -> bool:
    return bool(re.fullmatch(r"(?:column\d+|unnamed\d+)?", header_key(header)))


def label_cells(headers: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """A row's filled cells by header. Blank, repeated and missing headers get their position."""
    labelled: dict[str, str] = {}
    for position, cell in enumerate(cells):
        if cell:
            header = headers[position] if position < len(headers) else ""
            if not header or header in labelled:
                header = f"{header} (column {position + 1})".lstrip()
            labelled[header] = cell
    return labelled


def write_cell(value: object) -> str:
    """A typed value as a clean CSV would hold it."""
    if isinstance(value, str):
        return value.replace("\0", "").strip()
    if value is None:
        return ""
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() else f"{value:.15g}"
        # A fourth decimal keeps a true 1.125 from looking like a thousands mark.
        return text + "0" if text[-4:-3] == "." else text
    return str(value).removesuffix(" 00:00:00")


def parse_json(text: str | bytes) -> Any:
    """Python's scrapers write NaN for a blank, which strict parsers refuse."""
    try:
        return from_json(text)
    except ValueError as fault:
        raise Refused(f"not valid JSON: {fault}") from None


def table_from_records(
    records: Callable[[], Iterable[object]], known: Container[str] | None = None
) -> Table:
    """JSON objects as a table. `records` is called twice: for the headers, then for the rows.

    Nested values become columns of their own: `{"phones": [a, b]}` gives `phones 1`, `phones 2`.
    """
    headers: dict[str, str] = {}
    count = 0
    for record in records():
        count += 1
        if isinstance(record, Mapping):
            for header, _ in _flatten(record):
                headers.setdefault(header_key(header), header)
            if len(headers) > MAX_COLUMNS:
                raise Refused(f"the rows have more than {MAX_COLUMNS:,} different keys")
    positions = {key: position for position, key in enumerate(headers)}

    def read_rows() -> Iterator[Row]:
        for line, record in enumerate(records(), 1):
            cells, fault = [""] * len(positions), None
            if not isinstance(record, Mapping):
                yield Row(line, [*cells, write_cell(record)], "the row is not a JSON object")
                continue
            for header, cell in _flatten(record):
                position = positions[header_key(header)]
                if not cells[position]:
                    cells[position] = cell
                elif cell not in ("", cells[position]):
                    cells.append(cell)
                    fault = f"the key {header!r} is given twice, with different values"
            yield Row(line, cells, fault)

    sample = [row for row, _ in zip(read_rows(), range(SAMPLE_ROWS), strict=False)]
    recognised = known is None or any(key in known for key in headers)
    return Table(list(headers.values()), read_rows(), sample, recognised, about_rows=count)


def _flatten(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth > MAX_NESTING:
        raise Refused(f"a row is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flatten(inner, write_cell(f"{name} {key}"), depth + 1)
    else:
        yield name, write_cell(value)
