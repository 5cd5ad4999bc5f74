"""SQL for accounts and the gates."""

from datetime import date
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.book import reconciliation
from viska_pipeline.fund.book.freshness import Gap, Pull
from viska_pipeline.fund.book.reconciliation import Balance
from viska_pipeline.fund.book.sections import Section


def list_accounts(tx: Tx) -> list[dict[str, Any]]:
    query = """
        select account_id, (
            select max(to_date) from trading.statement_sections s
            where section = 'positions' and s.account_id = a.account_id
        ) as book_date, retired_date
        from trading.accounts a order by account_id
    """
    return rows(tx, query)


def retire_account(tx: Tx, account_id: str, last_day: date | None = None) -> date:
    """Stop counting an account after `last_day`, which is by default its last statement's."""
    query = "select max(report_date) from trading.statement_versions where account_id = %s"
    last_day = last_day or value(tx, query, [account_id])
    set_retired_date(tx, account_id, last_day)
    return last_day


def set_retired_date(tx: Tx, account_id: str, day: date | None) -> None:
    query = "update trading.accounts set retired_date = %s where account_id = %s"
    if not tx.execute(query, [day, account_id]).rowcount:
        raise Refused(f"No statement names {account_id!r}. See `viska book accounts`.")


def has_activity(tx: Tx, inbox_id: int) -> bool:
    query = "select bool_or(kind = 'activity') from trading.statement_versions where inbox_id = %s"
    return bool(value(tx, query, [inbox_id]))


def read_book_dates(tx: Tx, active_on: date, until: date) -> dict[str, date | None]:
    """Give the date of each active account's latest positions, as far as `until`."""
    query = """
        select account_id, (
            select max(to_date) from trading.statement_sections s
            where section = 'positions' and s.account_id = a.account_id and to_date <= %(until)s
        )
        from trading.accounts a
        where (retired_date is null or retired_date >= %(active_on)s) and exists (
            select from trading.statement_versions s
            where s.account_id = a.account_id and kind = 'activity' and from_date <= %(until)s
        )
        order by account_id
    """
    return dict(tx.execute(query, {"active_on": active_on, "until": until}).fetchall())


def read_gaps(tx: Tx, since: date, until: date) -> list[Gap]:
    """Give each open account's uncovered days that touch the period, the latest first."""
    query = """
        select account_id, reached + 1, from_date - 1 from (
            select account_id, from_date, max(report_date) over (
                partition by account_id order by from_date
                rows between unbounded preceding and 1 preceding
            ) as reached
            from trading.statement_versions join trading.accounts using (account_id)
            where kind = 'activity' and from_date <= %(until)s
                and (retired_date is null or retired_date >= %(until)s)
        ) periods
        where from_date > reached + 1 and from_date >= %(since)s
        order by from_date desc, account_id
    """
    return [Gap(*row) for row in tx.execute(query, {"since": since, "until": until})]


def read_periods(tx: Tx, inbox_id: int) -> dict[str, tuple[date, date]]:
    """Give the first and last day that a file covers for each of its accounts."""
    query = """
        select account_id, min(from_date), max(report_date) from trading.statement_versions
        where inbox_id = %s group by 1
    """
    return {name: (first, last) for name, first, last in tx.execute(query, [inbox_id])}


def read_last_pull(tx: Tx, *, successful: bool = False) -> Pull | None:
    """Give the last pull that brought a statement or, unless `successful`, failed to."""
    query = """
        select pull_id, status, last_node, reason from trading.pulls
        where status = 'success' or (status = 'failed' and not %s)
        order by finished_at desc, pull_id desc limit 1
    """
    return next((Pull(**row) for row in rows(tx, query, [successful])), None)


def read_balances(tx: Tx, day: date | None = None) -> list[Balance]:
    """For each open account, the days with positions, cash and NAV in its latest such file.

    With `day`, only that day. One that lacks a value or a rate is left out, since it has no sum.
    """
    query = r"""
        with days as (
            select account_id, period_date as day, max(inbox_id) as inbox_id, sum(total) as nav,
                sum(case when num_nonnulls(dividend_accruals, interest_accruals) > 0 then
                    coalesce(dividend_accruals, 0) + coalesce(interest_accruals, 0) + (
                        select coalesce(sum(replace(value, ',', '')::numeric), 0)
                        from jsonb_each_text(attributes)
                        where key = any(%(others)s) and value ~ '^-?\d[\d,]*(\.\d+)?$'
                    )
                end) as accruals
            from trading.nav n join trading.accounts using (account_id)
            where retired_date is null and period_date between %(first)s and %(last)s and exists (
                select from trading.statement_sections
                where (section, account_id, to_date) = ('positions', n.account_id, n.period_date)
            ) and exists (
                select from trading.cash
                where (account_id, period_date) = (n.account_id, n.period_date)
            )
            group by 1, 2
        ), latest as (
            select distinct on (account_id) account_id, inbox_id from days
            order by account_id, day desc
        )
        select account_id, day, nav, positions, cash, accruals
        from days d join latest using (account_id, inbox_id), lateral (
            select coalesce(sum(base_value), 0) as positions
            from trading.valued_positions
            where (account_id, period_date) = (d.account_id, d.day)
                and coalesce(asset_category, '') <> all(%(notional)s)
            having count(*) = count(base_value)
        ) held, lateral (
            select sum(cash) as cash from (
                select coalesce(base_cash, case when count(*) = count(amount) then sum(amount) end)
                    as cash
                from trading.cash c join trading.statement_versions s using (statement_id),
                lateral (
                    select ending_cash * case when c.currency = coalesce(
                        base_currency, trading.find_base_currency(d.account_id, d.day)
                    ) then 1 else (
                        select max(rate) from trading.fx_rates
                        where (account_id, period_date, from_currency)
                            = (d.account_id, d.day, c.currency)
                    ) end as amount
                ) converted
                where (c.account_id, c.period_date) = (d.account_id, d.day)
                group by s.statement_id
            ) reports having count(*) = count(cash)
        ) liquid
        where nav is not null
        order by day desc, account_id
    """
    params = {
        "first": day or date.min,
        "last": day or date.max,
        "others": list(reconciliation.OTHER_COMPONENTS),
        "notional": list(reconciliation.NOTIONAL_CATEGORIES),
    }
    return [Balance(**row) for row in rows(tx, query, params)]


def count_ledger(tx: Tx, section: Section) -> dict[str, Any]:
    """Total a section's ledger beside its table, naming the arrivals on which they differ."""
    fates = ("in", "written", "merged", "outdated", "replaced")
    query = f"""
        select {", ".join(f"coalesce(sum(rows_{fate}), 0) as rows_{fate}" for fate in fates)},
            coalesce(sum(found), 0)::bigint as rows_found,
            (array_agg(distinct inbox_id) filter (
                where rows_in is distinct from rows_written + rows_merged + rows_outdated
                    or coalesce(found, 0) is distinct from rows_written - rows_replaced
            ))[:20] as unbalanced
        from (
            select ledger.*, inbox_id from trading.statement_sections ledger
            join trading.statement_versions using (statement_id) where section = %s
        ) promised full join (
            select statement_id, inbox_id, count(*) as found from trading.{section.table}
            group by 1, 2
        ) landed using (statement_id, inbox_id)
    """
    return rows(tx, query, [section.table])[0]
