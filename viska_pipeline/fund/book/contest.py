"""Compares a staged section with the book, on each day that both speak for."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.fund.book import restatement
from viska_pipeline.fund.book.sections import CASH_TRANSACTIONS, Section

_VERSION = ("at", "query", "rank", "columns", "rows", "more")
# Some decisions as a table, whose parameters `list_lost` gives.
LOST = """unnest(%(accounts)s::text[], %(days)s::date[], %(scopes)s::text[])
    lost (account_id, day, scope)"""


class Decision(NamedTuple):
    account_id: str
    day: date
    scope: str
    is_replaced: bool
    offered: restatement.Version
    held: restatement.Version | None


def list_lost(decisions: Iterable[Decision]) -> dict[str, list[Any]]:
    columns = map(list, zip(*decisions, strict=True))
    return dict(zip(("accounts", "days", "scopes"), columns, strict=False))


def find_scope(conn: Tx, section: Section) -> str:
    """SQL for the part of a day that is restated on its own.

    Queries choose their instruments and their types of cash transaction, so two can share a day
    and not one row.
    """
    query = """
        select count(distinct query_name) > 1 and max(detail_rank) = 0 as has_rivals,
            bool_and('conid' = any(columns)) as conid, bool_and('symbol' = any(columns)) as symbol,
            bool_and('type' = any(columns)) as type
        from trading.statement_sections join trading.statement_versions using (statement_id)
        where section = %s and rows_in > 0
    """
    (shared,) = rows(conn, query, [section.table])
    names = ["type"] if section is CASH_TRANSACTIONS and shared["type"] else []
    if shared["has_rivals"]:
        names += [name for name in ("conid", "symbol") if shared[name]][:1]
    return " || '|' || ".join(f"coalesce({name}, '')" for name in names) or "''::text"


def decide_days(conn: Tx, inbox_id: int, section: Section, scope: str) -> Iterator[Decision]:
    """Decide each contested account, day and scope: the staged rows win it, or the book's."""
    params = {"inbox_id": inbox_id, "section": section.table}
    with conn.cursor(row_factory=dict_row) as cursor:
        for row in cursor.stream(_compose_query(section, scope), params):
            offered = _read_version(row, "offered")
            held = _read_version(row, "held") if row["held_rows"] else None
            is_replaced = restatement.should_replace(
                offered, held, totals_agree=row["totals_agree"], is_withdrawn=row["is_withdrawn"]
            )
            yield Decision(row["account_id"], row["day"], row["scope"], is_replaced, offered, held)


def _read_version(row: dict[str, Any], side: str) -> restatement.Version:
    at, query, rank, columns, size, more = (row[f"{side}_{name}"] for name in _VERSION)
    return restatement.Version(at, query, rank, frozenset(columns), int(size), more)


def _compose_query(section: Section, scope: str) -> str:
    """Select both versions of each day that this file and another one speak for."""
    figures = [c.name for c in section.columns if c.type in ("number", "rate")]
    listed = ", ".join(figures)
    # A figure that only one of the two queries reports cannot tell their rows apart.
    shared = ", ".join(
        f"case when '{name}' = any(offered_columns) and '{name}' = any(held_columns) "
        f"then r.{name} end as {name}"
        for name in figures
    )
    agree = [f"coalesce(sum({name} * (offered - held)), 0) = 0" for name in section.totals]
    return f"""
        with versions as not materialized (
            select statement_id, inbox_id, s.account_id, s.from_date, s.to_date, generated_at,
                query_name, detail_rank, columns
            from trading.statement_sections s
            join trading.statement_versions using (statement_id)
            where section = %(section)s
        ), offers as materialized (
            -- The days with staged rows, and those of the file's period with rows in the book.
            select distinct on (account_id, day, scope) day, scope, versions.*
            from (
                select statement_id, period_date as day, {scope} as scope, false as is_empty
                from staged_{section.table} group by 1, 2, 3
                union all
                select statement_id, day, scope, true from versions v, lateral (
                    select distinct period_date as day, {scope} as scope
                    from trading.{section.table} where account_id = v.account_id
                        and period_date between v.from_date and v.to_date
                ) held_days where inbox_id = %(inbox_id)s
            ) days join versions using (statement_id)
            order by account_id, day, scope, is_empty, generated_at desc
        ), later as materialized (
            -- Each day that a later statement speaks for, whether or not it has rows.
            select account_id, query_name, generated_at, inbox_id, ordinal + first as day
            from versions, (select min(day), max(day), min(generated_at) from offers)
                    reach (first, last, earliest),
                generate_series(greatest(from_date, first) - first, least(to_date, last) - first)
                    ordinal
            where inbox_id <> %(inbox_id)s and to_date is not null and generated_at > earliest
        ), holders as materialized (
            select days.*, scope, statement_id
            from (select distinct account_id, day from offers) days, lateral (
                select {scope} as scope, max(statement_id) as statement_id
                from trading.{section.table}
                where account_id = days.account_id and period_date = days.day group by 1
            ) held
        ), pairs as materialized (
            select o.account_id, day, scope,
                o.generated_at as offered_at, o.query_name as offered_query,
                o.detail_rank as offered_rank, o.columns as offered_columns,
                h.generated_at as held_at, h.query_name as held_query,
                h.detail_rank as held_rank, h.columns as held_columns, h.inbox_id as held_file
            from offers o left join holders using (account_id, day, scope) left join lateral (
                select * from versions where statement_id = holders.statement_id limit 1
            ) h on true
        ), contests as materialized (
            select pairs.*, withdrawn.day is not null as is_withdrawn from pairs left join (
                select distinct account_id, day, scope from pairs join later using (account_id, day)
                where query_name = offered_query and generated_at > offered_at
                    and inbox_id is distinct from held_file
            ) withdrawn using (account_id, day, scope)
        ), compared as (
            -- Rows with the same figures are counted on each side.
            select account_id, day, scope, sum(offered) as offered_rows, sum(held) as held_rows,
                bool_or(offered > held) as offered_more, bool_or(held > offered) as held_more,
                {" and ".join(agree) or "true"} as totals_agree
            from (
                select c.account_id, day, c.scope, {shared},
                    count(*) filter (where is_offered) as offered,
                    count(*) filter (where not is_offered) as held
                from contests c join (
                    select account_id, period_date, {scope} as scope, {listed}, true as is_offered
                    from staged_{section.table}
                    union all
                    select account_id, period_date, {scope}, {listed}, false
                    from trading.{section.table}
                    where account_id = any(array(select distinct account_id from contests))
                        and period_date >= (select min(day) from contests)
                        and period_date <= (select max(day) from contests)
                ) r on (r.account_id, r.period_date, r.scope) = (c.account_id, c.day, c.scope)
                where held_at is not null or is_withdrawn
                group by {", ".join(map(str, range(1, len(figures) + 4)))}
            ) alike group by 1, 2, 3
        )
        select * from contests join compared using (account_id, day, scope)
        """
