"""Reads Flex XML as a stream of typed rows, in flat memory."""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import IO, Any, NoReturn
from xml.parsers import expat

import orjson

from viska_pipeline.adapters import flex_values
from viska_pipeline.adapters.flex_values import DateOrder
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.book import sections
from viska_pipeline.fund.book.sections import Column, Section
from viska_pipeline.fund.book.statement import Batch, Contents, Statement, find_level, place_rows

MAX_TAG_BYTES = 1024**2
"""Flex statements: one tag."""
MAX_DEPTH = 32
"""Flex statements: depth of nesting."""
MAX_NAMES = 20_000
"""Flex statements: different names of tags and attributes."""
MAX_ACCOUNT_ID_CHARS = 64
CHUNK_BYTES = 128 * 1024

_STATED_DATE = Column("report_date", "day", ("reportDate", "toDate"))

Attributes = dict[str, str]
# Rows of one section, element and set of attributes are typed together, across statements.
_Shape = tuple[Section, str, frozenset[str]]
# Some rows of one statement, and their lines.
_Run = tuple[Statement, list[Attributes], list[int]]


def read_statements(
    stream: IO[bytes], date_order: DateOrder | None = None
) -> Iterator[Batch | Statement]:
    """Yield rows in batches, and each statement after its rows. Raise Refused on any fault."""
    reader = _Reader(date_order)
    # Text pasted into an editor often starts with a blank line, which XML forbids.
    chunk = stream.read(CHUNK_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    if not chunk:
        raise Refused("The file is empty.")
    while chunk:
        yield from reader.feed(chunk)
        chunk = stream.read(CHUNK_BYTES)
    yield from reader.feed(b"")
    if not reader.statement_count:
        raise Refused("The file holds no FlexStatement.")


class _Reader:
    """Expat's callbacks only collect rows. They are typed a column at a time, between chunks."""

    def __init__(self, date_order: DateOrder | None) -> None:
        self.statement_count = 0
        self._date_order = date_order
        self._names: dict[str, Any] = {}
        self._parser = expat.ParserCreate(intern=self._names)
        self._parser.StartElementHandler = self._start
        # Ends are only counted, without a call into Python, and acted on at the next start.
        self._ends: list[str] = []
        self._parser.EndElementHandler = self._ends.append
        self._parser.StartDoctypeDeclHandler = lambda *_: self._refuse(
            "a Flex statement has no DOCTYPE or entity declarations"
        )
        self._size = 0
        self._starts = 0
        self._root: Attributes = {}
        self._file_currency: str | None = None
        self._statement: Statement | None = None
        self._statement_depth = 0
        self._section: Section | None = None
        self._rows: defaultdict[str, list[Attributes]] = defaultdict(list)
        self._lines: defaultdict[str, list[int]] = defaultdict(list)
        self._runs: defaultdict[_Shape, list[_Run]] = defaultdict(list)
        self._closed: list[Statement] = []

    def feed(self, chunk: bytes) -> list[Batch | Statement]:
        """Parse a chunk, or finish on an empty one."""
        self._size += len(chunk)
        try:
            self._parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            if not chunk and self._starts > len(self._ends):
                self._refuse("the file is cut short. Download it again")
            advice = "" if self._root else " Save the Flex query with XML as its format."
            raise Refused(f"The file is not well-formed XML ({error}).{advice}") from None
        except (LookupError, ValueError) as error:
            raise Refused(f"The file's encoding cannot be read ({error}).") from None
        if self._size - self._parser.CurrentByteIndex > MAX_TAG_BYTES:
            self._refuse(f"one tag or comment is over {MAX_TAG_BYTES // 1024**2} MB")
        if len(self._names) > MAX_NAMES:
            self._refuse(f"there are over {MAX_NAMES:,} different element and attribute names")
        self._starts -= len(self._ends)
        self._ends.clear()
        self._leave(self._starts)
        batches = [self._make_batch(shape, runs) for shape, runs in self._runs.items()]
        ready: list[Batch | Statement] = [*batches, *self._closed]
        self._runs.clear()
        self._closed.clear()
        return ready

    def _start(self, element: str, attributes: Attributes) -> None:
        self._starts += 1
        depth = self._starts - len(self._ends)
        if depth > MAX_DEPTH:
            self._refuse(f"elements are nested over {MAX_DEPTH} deep")
        if depth <= self._statement_depth + 1:
            self._leave(depth - 1)
        if self._section is not None:
            self._rows[element].append(attributes)
            self._lines[element].append(self._parser.CurrentLineNumber)
        elif depth == 1:
            self._open_root(element, attributes)
        elif self._statement is None:
            if element == "FlexStatement":
                self._open_statement(attributes, depth)
            elif element == "AccountInformation":
                self._file_currency = flex_values.parse_text(attributes.get("currency"))
        elif depth == self._statement_depth + 1:
            self._open_section(self._statement, element, attributes)

    def _leave(self, depth: int) -> None:
        """Set aside the rows so far, and close whatever lay deeper than `depth`."""
        for element, rows in self._rows.items():
            if self._statement and self._section and element in self._section.elements:
                shape = self._section, element, frozenset().union(*rows)
                self._runs[shape].append((self._statement, rows, self._lines[element]))
        self._rows.clear()
        self._lines.clear()
        if depth <= self._statement_depth:
            self._section = None
        if depth < self._statement_depth and self._statement:
            self._closed.append(self._statement)
            self._statement = None

    def _open_root(self, element: str, attributes: Attributes) -> None:
        if element == "FlexStatementResponse":
            raise Refused("The file is the broker's reply to a request, and holds no statement.")
        if element != "FlexQueryResponse":
            raise Refused(f"The file is not a Flex statement: its root is <{element[:60]}>.")
        self._root = {"queryName": "", **attributes}

    def _open_statement(self, attributes: Attributes, depth: int) -> None:
        account_id = flex_values.parse_text(attributes.get("accountId"))
        if not account_id or len(account_id) > MAX_ACCOUNT_ID_CHARS:
            self._refuse("FlexStatement has no usable accountId")
        names = ("fromDate", "toDate", "whenGenerated")
        order = self._date_order or flex_values.infer_date_order(*map(attributes.get, names))
        self._date_order = order
        moments = []
        for name in names:
            try:
                # An unknown zone is the same in every run of a query, so any guess orders them.
                value = attributes.get(name)
                moments.append(flex_values.parse_moment(value, order, sections.BROKER_ZONE))
            except ValueError as error:
                self._refuse(f"{name}={attributes[name][:60]!r} {error}")
        first, last, generated_at = moments
        if last is None:
            self._refuse("FlexStatement has no toDate")
        if first and first > last:
            self._refuse("FlexStatement has its fromDate after its toDate")
        self.statement_count += 1
        self._statement_depth = depth
        self._statement = Statement(
            ordinal=self.statement_count,
            account_id=account_id,
            query_name=self._root["queryName"],
            from_date=(first or last).date(),
            to_date=last.date(),
            generated_at=generated_at,
            is_activity=self._root.get("type", "").upper() != "TCF",
            base_currency=self._file_currency,
        )

    def _open_section(self, statement: Statement, element: str, attributes: Attributes) -> None:
        if element == "AccountInformation":
            statement.base_currency = flex_values.parse_text(attributes.get("currency"))
        section = self._section = sections.BY_ELEMENT.get(element)
        if section is None:
            return
        statement.contents.setdefault(section, Contents())
        if section is sections.TRADE_CONFIRMS and "type" not in self._root:
            statement.is_activity = False
        if element in section.elements and attributes:
            self._rows[element].append(attributes)
            self._lines[element].append(self._parser.CurrentLineNumber)

    def _make_batch(self, shape: _Shape, runs: Sequence[_Run]) -> Batch:
        section, element, present = shape
        statements, row_runs, line_runs = zip(*runs, strict=True)
        rows, lines = [*chain(*row_runs)], [*chain(*line_runs)]
        columns: dict[str, Sequence[Any]] = {
            column.name: self._read_column(column, present, rows, lines)
            for column in section.columns
            if not present.isdisjoint(column.sources)
        }
        stated_dates = self._read_column(_STATED_DATE, present, rows, lines)
        if "levelOfDetail" in present or "accountId" in present:
            stated, accounts = _pick(rows, "levelOfDetail"), _pick(rows, "accountId")
            levels = list(map(find_level, repeat(section), repeat(element), stated, accounts))
        else:
            levels = [find_level(section, element, None, None)] * len(rows)
        owners = list(zip(statements, map(len, row_runs), strict=True))
        batch = place_rows(owners, section, columns, levels, stated_dates)
        batch.columns["line"] = lines
        if others := sorted(present - section.consumed):
            batch.columns["attributes"] = [
                orjson.dumps({k: v for k in others if (v := row.get(k))}).decode() for row in rows
            ]
        return batch

    def _read_column(
        self, column: Column, present: frozenset[str], rows: list[Attributes], lines: list[int]
    ) -> list[Any]:
        parse = flex_values.make_parsers(self._date_order)[column.type]
        values: list[Any] = []
        for name in filter(present.__contains__, column.sources):
            written, found = _pick(rows, name), list[Any]()
            # Most columns are blank, or the same in every row.
            is_same = written[0] == written[-1] and written.count(written[0]) == len(rows)
            try:
                found += [*parse(written[:1])] * len(rows) if is_same else parse(written)
            except ValueError as error:
                bad = len(found)
                self._refuse(f"{name}={rows[bad][name][:60]!r} {error}", lines[bad])
            values = [b if a is None else a for a, b in zip(values, found, strict=False)] or found
            if len(column.sources) == 1 or all(values):
                break
        return values or [None] * len(rows)

    def _refuse(self, fault: str, line: int | None = None) -> NoReturn:
        raise Refused(f"Line {line or self._parser.CurrentLineNumber}: {fault}.")


def _pick(rows: Sequence[Attributes], name: str) -> list[str | None]:
    try:
        return list(map(itemgetter(name), rows))
    except KeyError:
        return [row.get(name) for row in rows]
