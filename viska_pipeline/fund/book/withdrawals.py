"""Tells a restatement from a query that has gained a filter.

A restatement changes figures. A filter makes rows go with nothing in their place, which is also
how a cancelled trade can look, so only a person can say which it was.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from viska_pipeline.core.database.db import Tx
from viska_pipeline.fund.book import store
from viska_pipeline.fund.book.contest import LOST, Decision, list_lost
from viska_pipeline.fund.book.sections import Section

_MOST_NAMED = 5


@dataclass(frozen=True)
class Withdrawal:
    """Rows of one table that a file takes out of the book."""

    table: str
    count: int
    first_day: date
    last_day: date
    subjects: tuple[str, ...]
    remark: str = ""

    def describe(self) -> str:
        days = " to ".join(map(str, dict.fromkeys((self.first_day, self.last_day))))
        more = len(self.subjects) - _MOST_NAMED
        named = ", ".join(self.subjects[:_MOST_NAMED]) + (f" and {more:,} more" * (more > 0))
        rows = f"{self.count:,} {'row' if self.count == 1 else 'rows'}"
        what = f"{rows} of {self.table.replace('_', ' ')} for {days}"
        return what + (f" ({named})" if named else "") + self.remark


def find_withdrawal(
    conn: Tx, section: Section, scope: str, decisions: Sequence[Decision]
) -> Withdrawal | None:
    """Call this while the book still has the rows that the staged ones are to replace."""
    shrunk = [one for one in decisions if one.is_replaced and one.held and one.held.has_more]
    if not shrunk:
        return None
    gone: Counter[tuple[str, date, str]] = Counter()
    subjects = set()
    for account, day, part, subject in _find_vanished(conn, section, scope, shrunk):
        gone[account, day, part] += 1
        subjects.add(subject)
    for one in shrunk:
        # The same instruments, with some of their rows missing and nothing else changed.
        if one.held and one.offered.row_count and not one.offered.has_more:
            key = (one.account_id, one.day, one.scope)
            gone[key] = max(gone[key], one.held.row_count - one.offered.row_count)
    if not (days := [day for _, day, _ in +gone]):
        return None
    named = tuple(sorted(filter(None, subjects)))
    return Withdrawal(section.table, gone.total(), min(days), max(days), named)


def find_unlisted(conn: Tx, inbox_id: int) -> Iterator[Withdrawal]:
    """Positions that a loaded file drops from one day to the next, although its NAV has them.

    On a new day a filter replaces no row. It shows in a book that has stopped adding up.
    """
    query = """
        with newest as (
            select s.account_id, max(to_date) as day from trading.statement_sections s
            join trading.statement_versions using (statement_id)
            where inbox_id = %(id)s and section = 'positions' group by 1
        )
        select account_id, prior, day, array(
            select coalesce(symbol, description, conid, '') from trading.positions p
            where (account_id, period_date) = (newest.account_id, prior)
                and coalesce(conid, symbol, description) not in (
                    select unnest(array_remove(array[conid, symbol, description], null))
                    from trading.positions
                    where (account_id, period_date) = (newest.account_id, day)
                )
            order by 1
        )
        from newest, lateral (
            select max(to_date) as prior from trading.statement_sections s
            join trading.statement_versions using (statement_id)
            where (section, s.account_id) = ('positions', newest.account_id) and inbox_id <> %(id)s
        ) book where prior < day order by account_id
    """
    for account, prior, day, symbols in conn.execute(query, {"id": inbox_id}).fetchall():
        if symbols and _adds_up(conn, account, day) is False and _adds_up(conn, account, prior):
            remark = ", which its NAV still seems to count"
            yield Withdrawal("positions", len(symbols), day, day, tuple(symbols), remark)


def _adds_up(conn: Tx, account_id: str, day: date) -> bool | None:
    balances = store.read_balances(conn, day)
    return next((one.reconciles for one in balances if one.account_id == account_id), None)


def _find_vanished(
    conn: Tx, section: Section, scope: str, shrunk: Sequence[Decision]
) -> list[tuple[str, date, str, str | None]]:
    """The book's rows whose instrument, type or model the file no longer has on that day.

    One whose amounts come back under a new symbol or type was only renamed.
    """
    names = {column.name for column in section.columns}
    rivals = [(one.offered, one.held) for one in shrunk if one.held and one.offered.row_count]
    shared = names.intersection(*(version.columns for pair in rivals for version in pair))
    instrument = [name for name in ("conid", "symbol", "isin", "description") if name in shared][:1]
    keys = [*instrument, *(name for name in ("type", "model") if name in shared)]
    subject = [name for name in ("symbol", "type", "model", "currency") if name in names]
    columns = f"""
        account_id, period_date, {scope} as scope,
        concat_ws('|', '', {", ".join(keys) or "''"}) as key,
        row({", ".join(f"trim_scale({name})" for name in section.totals)})::text as amounts,
        coalesce({", ".join([*subject, "null"])}) as subject
    """
    query = f"""
        with lost (account_id, period_date, scope) as (select * from {LOST}), sides as (
            select *, bool_or(is_held) over same <> bool_and(is_held) over same as is_on_both
            from (
                select {columns}, true as is_held from trading.{section.table}
                where (account_id, period_date) in (select account_id, period_date from lost)
                union all
                select {columns}, false from staged_{section.table}
                where (account_id, period_date) in (select account_id, period_date from lost)
            ) r window same as (partition by account_id, period_date, key)
        ), unmatched as (
            select *, row_number() over (
                partition by account_id, period_date, amounts, is_held order by key
            ) > count(*) filter (where not is_held) over (
                partition by account_id, period_date, amounts
            ) as has_no_heir
            from sides where not is_on_both
                and (not is_held or (account_id, period_date, scope) in (table lost))
        )
        select account_id, period_date, scope, subject from unmatched where is_held and has_no_heir
    """
    return conn.execute(query, list_lost(shrunk), prepare=False).fetchall()
