"""Copies a file's statements to the database, and its rows to temporary tables, in flat memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import repeat
from typing import Any

from viska_pipeline.core.database.db import Tx, copy
from viska_pipeline.fund.book.sections import Section
from viska_pipeline.fund.book.statement import Batch, Statement

ROWS_PER_COPY = 4000

_PLACEMENT = ("line", "account_id", "report_date", "period_date", "level_of_detail")
_STATEMENTS = """trading.statement_versions (statement_id, inbox_id, account_id, kind, query_name,
    from_date, report_date, book_date, generated_at, base_currency, base_cash, sections)"""
_SECTIONS = """trading.statement_sections (statement_id, section, account_id, from_date, to_date,
    detail_rank, columns, rows_in)"""


def list_columns(section: Section) -> list[str]:
    """The columns that the reader fills in the section's table."""
    dated = ["is_dated"] if section.shape == "flow" else []
    return [*_PLACEMENT, "attributes", *dated, *(column.name for column in section.columns)]


def stage(
    conn: Tx, parts: Iterable[Batch | Statement], inbox_id: int, last_id: int, received_at: datetime
) -> list[Section]:
    """Put a file's rows in `staged_<table>`, and give the sections that it contains.

    Its statements are numbered after `last_id`.
    """
    waiting: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
    targets: dict[Section, str] = {}
    for part in parts:
        for section in [part.section] if isinstance(part, Batch) else part.contents:
            targets[section] = targets.get(section) or _create_table(conn, section, last_id)
        if isinstance(part, Batch):
            names = ("ordinal", "detail_rank", *list_columns(part.section))
            columns = (part.columns.get(name) or repeat(None) for name in names)
            waiting[targets[part.section]] += zip(*columns, strict=False)
        else:
            statement_id = last_id + part.ordinal
            waiting[_STATEMENTS].append((statement_id, inbox_id, *_describe(part, received_at)))
            waiting[_SECTIONS] += ((statement_id, *row) for row in _list_sections(part))
        if sum(map(len, waiting.values())) >= ROWS_PER_COPY:
            _flush(conn, waiting)
    _flush(conn, waiting)
    return list(targets)


def _describe(one: Statement, received_at: datetime) -> Sequence[Any]:
    kind = "activity" if one.is_activity else "trade_confirmation"
    days = one.from_date, one.to_date, one.book_date, one.generated_at or received_at
    tables = [section.table for section in one.contents]
    return one.account_id, kind, one.query_name, *days, one.base_currency, one.base_cash, tables


def _list_sections(statement: Statement) -> Iterator[Sequence[Any]]:
    for section, contents in statement.contents.items():
        place = section.table, statement.account_id, *statement.find_span(section)
        yield *place, min(contents.ranks, default=0), sorted(contents.columns), contents.rows_in


def _create_table(conn: Tx, section: Section, last_id: int) -> str:
    """Gives it with its columns, as COPY names them."""
    columns = ", ".join(list_columns(section))
    conn.execute(
        f"""
        create temp table staged_{section.table} on commit drop as
        select 0 as ordinal, 0 as detail_rank, {columns} from trading.{section.table} with no data;
        alter table staged_{section.table} add statement_id bigint
            generated always as (ordinal + {last_id:d}::bigint) stored
        """
    )
    return f"staged_{section.table} (ordinal, detail_rank, {columns})"


def _flush(conn: Tx, waiting: dict[str, list[Sequence[Any]]]) -> None:
    # A statement enters the dictionary before its sections, which refer to it.
    for target, rows in waiting.items():
        copy(conn, f"copy {target} from stdin", rows)
    waiting.clear()
