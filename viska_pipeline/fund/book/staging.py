"""Copies a file's statements to the database, and its rows to temporary tables, in flat memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import repeat
from typing import Any

from viska_pipeline.core.database.db import Tx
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


class Staging:
    """One file's rows in `staged_<table>`. Its statements are numbered after `last_id`."""

    def __init__(self, conn: Tx, inbox_id: int, last_id: int, received_at: datetime) -> None:
        self._conn = conn
        self._inbox_id = inbox_id
        self._last_id = last_id
        self._received_at = received_at
        self._waiting: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._waiting_count = 0
        self._targets: dict[Section, tuple[str, list[str]]] = {}

    def fill(self, parts: Iterable[Batch | Statement]) -> list[Section]:
        """Stage everything, and give the sections that the file contains."""
        for part in parts:
            if isinstance(part, Batch):
                self._add_batch(part)
            else:
                self._add_statement(part)
            if self._waiting_count >= ROWS_PER_COPY:
                self._flush()
        self._flush()
        return list(self._targets)

    def _add_batch(self, batch: Batch) -> None:
        target, names = self._open(batch.section)
        columns = (batch.columns.get(name) or repeat(None) for name in names)
        self._waiting[target] += zip(*columns, strict=False)
        self._waiting_count += batch.size

    def _add_statement(self, statement: Statement) -> None:
        statement_id = self._last_id + statement.ordinal
        self._waiting[_STATEMENTS].append(
            (
                statement_id,
                self._inbox_id,
                statement.account_id,
                "activity" if statement.is_activity else "trade_confirmation",
                statement.query_name,
                statement.from_date,
                statement.to_date,
                statement.book_date,
                statement.generated_at or self._received_at,
                statement.base_currency,
                statement.base_cash,
                [section.table for section in statement.contents],
            )
        )
        for section, contents in statement.contents.items():
            self._open(section)
            self._waiting[_SECTIONS].append(
                (
                    statement_id,
                    section.table,
                    statement.account_id,
                    *statement.find_span(section),
                    contents.detail_rank,
                    sorted(contents.columns),
                    contents.rows_in,
                )
            )
        self._waiting_count += 1 + len(statement.contents)

    def _open(self, section: Section) -> tuple[str, list[str]]:
        if section not in self._targets:
            names = ["ordinal", "detail_rank", *list_columns(section)]
            self._conn.execute(
                f"""
                create temp table staged_{section.table} on commit drop as
                select 0 as ordinal, 0 as detail_rank, {", ".join(list_columns(section))}
                from trading.{section.table} with no data;
                alter table staged_{section.table} add statement_id bigint
                    generated always as (ordinal + {self._last_id:d}::bigint) stored
                """
            )
            self._targets[section] = f"staged_{section.table} ({', '.join(names)})", names
        return self._targets[section]

    def _flush(self) -> None:
        # A statement enters the dictionary before its sections, which refer to it.
        for target, rows in self._waiting.items():
            with self._conn.cursor() as cursor, cursor.copy(f"copy {target} from stdin") as copy:
                for row in rows:
                    copy.write_row(row)
        self._waiting.clear()
        self._waiting_count = 0
