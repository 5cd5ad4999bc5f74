"""SQL that moves one staged file into the book, counting what becomes of every row.

Table and column names come from `sections`, never from a file.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.fund.book import contest
from viska_pipeline.fund.book.sections import FX_RATES, PERIOD_SUMMARY_RANK, POSITIONS, Section
from viska_pipeline.fund.book.staging import list_columns, stage
from viska_pipeline.fund.book.statement import Batch, Statement
from viska_pipeline.fund.book.withdrawals import Withdrawal, find_unlisted, find_withdrawal

Fate = Literal["written", "merged", "outdated", "replaced"]


def load_file(
    conn: Tx, inbox_id: int, parts: Iterable[Batch | Statement], received_at: datetime
) -> tuple[dict[str, int], list[Withdrawal]]:
    """Apply one file inside the caller's transaction.

    Counts its rows by outcome, and lists the book's rows that it withdrew.
    """
    # Files take turns, since each is judged against what the others left. Readers do not wait.
    conn.execute("lock trading.statement_versions in share row exclusive mode")
    last_id = value(conn, "select coalesce(max(statement_id), 0) from trading.statement_versions")
    sections = stage(conn, parts, inbox_id, last_id, received_at)
    query = """insert into trading.accounts (account_id) select distinct account_id
        from trading.statement_versions where inbox_id = %s on conflict do nothing"""
    conn.execute(query, [inbox_id])
    conn.execute("set local jit = off")
    # The planner has not seen these rows, and guesses badly about thousands of statements.
    newest_id = value(conn, "select max(statement_id) from trading.statement_versions")
    if newest_id - last_id > min(last_id / 10, 100):
        conn.execute("analyze trading.statement_versions, trading.statement_sections")
    withdrawn = [_SectionLoad(conn, inbox_id, section).run() for section in sections]
    counts = _count_outcomes(conn, inbox_id)
    for section in sections:
        # The checks follow at once, before autovacuum has noticed a large load.
        if counts.get(section.table, 0) > 1000:
            conn.execute(f"analyze trading.{section.table} (account_id, period_date, statement_id)")
    unlisted = find_unlisted(conn, inbox_id) if POSITIONS in sections else ()
    return counts, [*filter(None, withdrawn), *unlisted]


def _count_outcomes(conn: Tx, inbox_id: int) -> dict[str, int]:
    query = """
        select 'statements', count(*) from trading.statement_versions where inbox_id = %(id)s
        union all
        select outcome, sum(n)
        from trading.statement_versions join trading.statement_sections using (statement_id),
            lateral (values
                (section, rows_written), ('merged', rows_merged), ('outdated', rows_outdated)
            ) fate (outcome, n)
        where inbox_id = %(id)s group by outcome having sum(n) > 0
    """
    return dict(conn.execute(query, {"id": inbox_id}).fetchall())


class _SectionLoad:
    def __init__(self, conn: Tx, inbox_id: int, section: Section) -> None:
        self.conn = conn
        self.inbox_id = inbox_id
        self.section = section
        self.staged = f"staged_{section.table}"
        self.table = f"trading.{section.table}"

    def run(self) -> Withdrawal | None:
        self.conn.execute(f"analyze {self.staged} (statement_id, account_id, period_date)")
        if self.section is POSITIONS:
            self.fold_lots()
        elif self.section.coarser:
            self.keep_finest_level()
        if self.section.shape != "flow":
            self.keep_last_statement()
        withdrawn = self.settle_days()
        if self.section.shape == "flow":
            self.drop_twins()
        columns = ", ".join(["statement_id", *list_columns(self.section)])
        self.count(
            "written",
            f"insert into {self.table} as r (inbox_id, {columns}) "
            f"select %(inbox_id)s, {columns} from {self.staged}",
        )
        if PERIOD_SUMMARY_RANK in self.section.coarser.values():
            self.drop_period_summaries()
        self.conn.execute(f"drop table {self.staged}")
        return withdrawn

    def count(self, fate: Fate, change: str, **params: object) -> None:
        """Run a change to rows aliased `r`, and add them to their statements' ledgers."""
        self.conn.execute(
            f"""
            with changed as ({change} returning r.statement_id)
            update trading.statement_sections ledger set rows_{fate} = rows_{fate} + n
            from (select statement_id, count(*) as n from changed group by 1) tally
            where ledger.statement_id = tally.statement_id and section = %(section)s
            """,
            {"inbox_id": self.inbox_id, "section": self.section.table, **params},
            prepare=False,
        )

    def keep_finest_level(self) -> None:
        self.count(
            "merged",
            f"""
            delete from {self.staged} r using trading.statement_sections s
            where s.statement_id = r.statement_id and s.section = %(section)s
                and r.detail_rank > s.detail_rank
            """,
        )

    def fold_lots(self) -> None:
        """Drop the lots of a summarised position, and add up those of any other."""
        self.conn.execute(
            f"""
            create temp table lots as
            select array_agg(ctid order by line) filter (where detail_rank > 0) as rows,
                bool_or(detail_rank = 0) as has_summary, sum(quantity) as quantity,
                sum(position_value) as position_value, sum(cost_basis) as cost_basis,
                sum(unrealized_pnl) as unrealized_pnl
            from {self.staged}
            group by statement_id, period_date, model, currency,
                coalesce(conid, symbol, isin, description)
            having bool_or(detail_rank > 0)
            """
        )
        self.count(
            "merged",
            f"""
            delete from {self.staged} r where ctid in (
                select unnest(case when has_summary then rows else rows[2:] end) from lots
            )
            """,
        )
        self.conn.execute(
            f"""
            update {self.staged} r set level_of_detail = 'SUM_OF_LOTS', attributes = null,
                quantity = lots.quantity, position_value = lots.position_value,
                cost_basis = lots.cost_basis, unrealized_pnl = lots.unrealized_pnl
            from lots where not has_summary and r.ctid = lots.rows[1];
            drop table lots
            """
        )

    def keep_last_statement(self) -> None:
        """A balance holds once a day, though each daily statement repeats the prior day's NAV."""
        subject = "from_currency, to_currency" if self.section is FX_RATES else "model"
        self.count(
            "merged",
            f"""
            delete from {self.staged} r where ctid in (
                select row_id from (
                    select f.ctid as row_id, rank() over (
                        partition by f.account_id, period_date, {subject}
                        order by generated_at desc, statement_id desc
                    ) as recency
                    from {self.staged} f join trading.statement_versions using (statement_id)
                ) ranked where recency > 1
            )
            """,
        )

    def settle_days(self) -> Withdrawal | None:
        """Where the book and the file both speak for a day, remove the loser's rows."""
        scope = contest.find_scope(self.conn, self.section)
        decisions = list(contest.decide_days(self.conn, self.inbox_id, self.section, scope))
        withdrawn = find_withdrawal(self.conn, self.section, scope, decisions)
        for is_replaced in {one.is_replaced for one in decisions}:
            self.count(
                "replaced" if is_replaced else "outdated",
                f"""
                delete from {self.table if is_replaced else self.staged} r using {contest.LOST}
                where (r.account_id, r.period_date, {scope}) = (lost.account_id, day, lost.scope)
                """,
                **contest.list_lost(one for one in decisions if one.is_replaced == is_replaced),
            )
        return withdrawn

    def drop_twins(self) -> None:
        """Drop a row that the book holds under another day.

        Without a report date, overlapping files can file one back-dated row under two days.
        """
        names = {column.name for column in self.section.columns}
        row_id = "coalesce(transaction_id, trade_id)" if "trade_id" in names else "transaction_id"
        facts = ", ".join(("symbol", "currency", *self.section.totals))
        day = "coalesce(event_date, report_date)"
        # Numbering equal rows pairs them one to one, so a file's two equal rows stay two.
        numbered = f"""
            ctid as row_id, account_id, {day} as day, is_dated, {row_id} is not null as has_id,
            hash_record_extended(row({row_id}, {facts}), 0) as facts,
            row_number() over (
                partition by account_id, {day}, {row_id}, {facts} order by is_dated
            ) as n
            """
        self.count(
            "outdated",
            f"""
            delete from {self.staged} r where ctid in (
                with overlapping as (
                    select statement_id from trading.statement_versions join (
                        select account_id, min(from_date) as first, max(report_date) as last
                        from trading.statement_versions where inbox_id = %(inbox_id)s group by 1
                    ) period using (account_id) where from_date <= last and report_date >= first
                ), held as materialized (
                    select {numbered} from {self.table}
                    where account_id = any(array(select distinct account_id from {self.staged}))
                        and {day} = any(array(select distinct {day} from {self.staged}))
                        and ({row_id} is not null or statement_id in (table overlapping))
                ), offered as (
                    select {numbered} from {self.staged}
                    where (account_id, {day}) in (select account_id, day from held)
                )
                select offered.row_id from offered join held using (account_id, day, facts, n)
                where held.has_id or not (held.is_dated and offered.is_dated)
            )
            """,
        )

    def drop_period_summaries(self) -> None:
        """A sum over many days gives way once the book has any finer row of those days."""
        self.count(
            "replaced",
            f"""
            delete from {self.table} r using trading.statement_sections s
            where s.section = %(section)s and s.detail_rank >= {PERIOD_SUMMARY_RANK}
                and s.rows_written > s.rows_replaced and r.statement_id = s.statement_id
                and r.account_id = s.account_id and r.period_date between s.from_date and s.to_date
                and exists (
                    select from {self.table} finer
                    join trading.statement_sections fs using (statement_id)
                    where fs.section = s.section and fs.detail_rank < s.detail_rank
                        and finer.account_id = s.account_id
                        and finer.period_date between s.from_date and s.to_date
                )
            """,
        )
