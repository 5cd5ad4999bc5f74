"""Writes the `trading` tables out as Flex statements, one for each account and day."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

from psycopg import sql

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.fund.book.sections import BROKER_ZONE, BY_ELEMENT, Section
from viska_pipeline.fund.cutover.source import Moved, list_columns

_ELEMENTS = {section: element for element, section in reversed(BY_ELEMENT.items())}
# A table may have Viska's name for its section, or the broker's.
_SECTIONS = {header_key(n): s for s, element in _ELEMENTS.items() for n in (s.table, element)}
_EVERY_ROW = {header_key(name): name for name in ("accountId", "reportDate", "levelOfDetail")}


class _Table(NamedTuple):
    name: str
    section: Section
    attributes: dict[str, str]
    """By column. One that Viska does not know keeps its name, and lands in `attributes`."""

    def select(self, schema: str, query: str) -> sql.Composed:
        """The query may name {table}, and the column of any attribute, as {accountId}."""
        columns = {attribute: sql.Identifier(name) for name, attribute in self.attributes.items()}
        return sql.SQL(query).format(**columns, table=sql.Identifier(schema, self.name))


def name_attributes(section: Section, columns: list[str]) -> dict[str, str]:
    """Refuses a table without the columns that make its rows mean anything."""
    known = {header_key(column.name): column.sources[0] for column in section.columns}
    known |= {header_key(name): name for column in section.columns for name in column.sources}
    known |= _EVERY_ROW
    named: dict[str, str] = {}
    for column in columns:
        attribute = known.get(header_key(column))
        is_free = attribute and attribute not in named.values()
        named[column] = str(attribute) if is_free else "old_" + re.sub(r"(?a)\W", "_", column)
    sources = {column.name: column.sources for column in section.columns}
    figure = next(name for name in (*section.totals, "ending_cash", "rate") if name in sources)
    needed = {"account_id": ["accountId"], "report_date": ["reportDate"], figure: sources[figure]}
    if missing := [name for name, any_of in needed.items() if not {*any_of} & {*named.values()}]:
        raise Refused(f"it has no {' or '.join(missing)} column")
    return named


def _write_value(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(BROKER_ZONE) if value.tzinfo else value:%Y%m%d;%H%M%S}"
    if isinstance(value, date):
        return f"{value:%Y%m%d}"
    return f"{Decimal(str(value)):f}" if isinstance(value, Decimal | float) else str(value)


def write_statements(old: Tx, schema: str, folder: Path) -> Iterator[Moved]:
    """A file for each month, so that only a month's rows are in memory."""
    tables: dict[Section, _Table] = {}
    sizes, notes = {}, {}
    for name, columns in list_columns(old, schema).items():
        count = sql.SQL("select count(*) from {}").format(sql.Identifier(schema, name))
        ((sizes[name],),) = old.execute(count).fetchall()
        try:
            if not (section := _SECTIONS.get(header_key(name))):
                raise Refused("it is no section of a statement")
            if section in tables:
                raise Refused(f"{tables[section].name} holds the same section")
            tables[section] = _Table(name, section, name_attributes(section, columns))
        except Refused as fault:
            notes[name] = f"left behind: {fault}"
    query = "select distinct to_char({reportDate}::date, 'YYYY-MM') from {table}"
    months = {m for table in tables.values() for (m,) in old.execute(table.select(schema, query))}
    written = Counter[str]()
    for month in sorted(months - {None}):
        folder.mkdir(exist_ok=True)
        root = _make_month(old, schema, list(tables.values()), month, written)
        if len(root[0]):
            ElementTree(root).write(folder / f"{month}.xml", "utf-8")
    for table in tables.values():
        kept = [name for name, to in table.attributes.items() if to.startswith("old_")]
        remarks = [f"kept only in attributes: {', '.join(kept)}"] if kept else []
        if written[table.name] < sizes[table.name]:
            remarks.append("the other rows have no account or no date")
        notes[table.name] = "; ".join(remarks)
    for name, size in sizes.items():
        yield Moved(f"{schema}.{name}", size, written[name], notes[name])


def _make_month(
    old: Tx, schema: str, tables: list[_Table], month: str, written: Counter[str]
) -> Element:
    query = """select {accountId}::text, {reportDate}::date, * from {table}
        where to_char({reportDate}::date, 'YYYY-MM') = %s and {accountId} is not null"""
    days: defaultdict[tuple[date, str], dict[Section, Element]] = defaultdict(dict)
    for table in tables:
        row_name = next(iter(table.section.elements))
        for account, day, *cells in old.execute(table.select(schema, query), [month]):
            pairs = zip(table.attributes.values(), cells, strict=True)
            row = {name: _write_value(cell) for name, cell in pairs if cell is not None}
            rows = days[day, account].setdefault(table.section, Element(_ELEMENTS[table.section]))
            SubElement(rows, row_name, row | {"reportDate": _write_value(day)})
            written[table.name] += 1
    root = Element("FlexQueryResponse", queryName="the old database", type="AF")
    statements = SubElement(root, "FlexStatements", count=str(len(days)))
    for (day, account), sections in sorted(days.items()):
        stamp = _write_value(day)
        # Made at the day's first moment, so that any statement of the broker's restates it.
        span = {"fromDate": stamp, "toDate": stamp, "whenGenerated": f"{stamp};000000"}
        SubElement(statements, "FlexStatement", span, accountId=account).extend(sections.values())
    return root
