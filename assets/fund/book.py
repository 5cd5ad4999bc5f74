"""The broker's book: the pull, the statement tables, and the gate in front of them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

import dagster as dg
from pydantic import Field

from assets.checks import (
    Check,
    check_result,
    check_spec,
    current_run,
    row_landed,
    sql_check,
    tagged_days,
)
from assets.tables import CURRENT, MONDAY_TO_SATURDAY, Table, tables_of
from resources.app import Database, FileStore
from resources.fund.book import IbkrFlex
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.fund.book import gate, sections
from viska_pipeline.fund.book.settings import FILE_KIND, PULL_KIND, FlexSettings
from viska_pipeline.wiring.fund.book.feature import puller

step = tables_of("fund", "book")

VERSIONS = "trading.statement_versions"
# They say which days of which accounts are here.
_HELD = ("trading.accounts", "trading.statement_sections", VERSIONS)


class PullOptions(dg.Config):
    again: bool = Field(False, description="Ask the broker even if today's statement is here.")


def _pull(app: App, options: PullOptions) -> dict[str, object]:
    """A failed pull is an outcome. Saved files are still applied, and the gate then stops."""
    try:
        pull = puller(app).pull("on_demand") if options.again else puller(app).pull_if_due()
    except Waiting as missing:
        return {"skipped": str(missing)}
    if pull is None:
        return {"skipped": "today's statement is already here"}
    return {"pull": pull.status, "execution id": pull.pull_id, "reason": pull.reason or "none"}


def _check_periods(app: App) -> Verdict:
    return app.db.call(gate.check_periods, app.now(), app.section(FlexSettings).calendar)


def _section(section: sections.Section, grain: str, *checks: Check) -> Table:
    fact = "Each row was written, merged, outdated or replaced."
    landed = sql_check(partial(gate.audit, section=section), fact, name="rows_landed")
    return Table(f"trading.{section.table}", grain, [VERSIONS], checks=[landed, *checks])


_RECONCILED = sql_check(
    gate.reconcile,
    "Positions and cash add up to the broker's NAV.",
    name="nav_reconciles",
    warn=True,
)
_CONTINUOUS = Check(
    "periods_leave_no_gap",
    "The statements cover every trading day. If not, ingest a statement for the missing days.",
    _check_periods,
    warn=True,
)
_CONVERTED = sql_check(
    gate.check_values,
    "Each position has a value in base currency.",
    name="values_are_converted",
    warn=True,
)
_STATEMENTS_LANDED = row_landed(
    Ledger((FILE_KIND,), ("statements",), "select inbox_id from trading.statement_versions")
)
_REQUESTS_LANDED = row_landed(
    Ledger(
        (PULL_KIND,),
        ("success", "failed", "capped"),
        """select id as inbox_id from inbox
        join trading.requested_pulls on answer ->> 'execution_id' = pull_id::text""",
    )
)

pulls = step(
    "flex_pull",
    Table(
        "trading.pulls",
        "One row per attempt to get a statement.",
        writes=["flex_sync_status"],
        feedback=_HELD,
    ),
    Table("trading.flex_requests", "One row per request to the broker.", ["trading.pulls"]),
    work=_pull,
    config=PullOptions,
    uses=[FileStore, IbkrFlex],
)

requested_pulls = step(
    "flex_requested_pulls",
    Table(
        "trading.requested_pulls",
        "One row per pull that a caller asked for.",
        kinds=[PULL_KIND],
        checks=[_REQUESTS_LANDED],
        reads=["trading.pulls", "trading.flex_requests"],
        writes=["trading.pulls", "trading.flex_requests", "flex_sync_status"],
        feedback=_HELD,
    ),
    uses=[FileStore, IbkrFlex],
)

book = step(
    "book",
    Table(
        VERSIONS,
        "One row per statement in every file received.",
        deps=["trading.pulls", "trading.requested_pulls"],
        kinds=[FILE_KIND],
        feedback=["trading.valued_positions"],
        writes=["trading.pulls"],
        checks=[_STATEMENTS_LANDED, _CONTINUOUS],
    ),
    Table("trading.statements", "One row per statement not restated in full.", [VERSIONS]),
    Table("trading.statement_sections", "One row per section of a statement.", [VERSIONS]),
    Table("trading.accounts", "One row per broker account.", [VERSIONS]),
    Table(
        "flex_sync_status",
        "One row: the heartbeat of the Flex pull.",
        [VERSIONS],
        fresh=MONDAY_TO_SATURDAY,
    ),
    _section(sections.POSITIONS, "One row per position, account and day; never a lot."),
    _section(sections.NAV, "One row per account and day, in base currency.", _RECONCILED),
    _section(sections.CASH, "One row per account, day and currency."),
    _section(sections.FX_RATES, "One row per account, day and currency pair."),
    _section(sections.TRADES, "One row per execution."),
    _section(sections.TRADE_CONFIRMS, "One row per confirmed execution."),
    _section(sections.CASH_TRANSACTIONS, "One row per cash movement."),
    _section(sections.CORPORATE_ACTIONS, "One row per leg of a corporate action."),
    uses=[FileStore],
)

valued_positions = step(
    "valued_positions",
    Table(
        "trading.valued_positions",
        "One row per position, valued in base currency.",
        ["trading.positions", "trading.fx_rates", "trading.nav"],
        checks=[_CONVERTED],
        fresh=MONDAY_TO_SATURDAY,
        reads=_HELD,
    ),
)


def _judge_book(app: App) -> Verdict:
    """A backfill is held to the book of its last day, and any other run to today's."""
    run, settings = current_run(), app.section(FlexSettings)
    days = tagged_days(run.tags) if run and CURRENT not in run.tags else None
    with app.db.connection() as connection:
        if not gate.has_broker(connection, settings):
            return Verdict(True, "Skipped: no broker is set up.")
        if days:
            day = date.fromisoformat(days[1])
            if gate.precedes_the_book(connection, day):
                return Verdict(True, "Skipped: before the book.", partial=True)
            verdict = gate.judge_day(connection, day, app.now(), settings.calendar)
        else:
            verdict = gate.judge_now(connection, app.now(), settings.calendar)
    facts = {"exit_code": verdict.code, "receipt": verdict.receipt()}
    return Verdict(verdict.ok, verdict.reason, facts, partial=bool(days))


_FRESH = Check(
    "book_is_fresh",
    "Every active account's positions reach the expected date, and the last pull did not fail."
    " If not, run `viska book pull`.",
    _judge_book,
    blocking=True,
)


# A step of its own, so that a stale book stops only the work that reads positions.
@dg.multi_asset_check(
    name="trading__positions_book_is_fresh", specs=[check_spec("trading.positions", _FRESH)]
)
def book_is_fresh(
    context: dg.AssetCheckExecutionContext, database: Database
) -> Iterator[dg.AssetCheckResult]:
    # Landing last year's statement is no failure, and nothing in that run acts on the book.
    only_lands = context.run.job_name == f"apply_{FILE_KIND}"
    check = replace(_FRESH, warn=only_lands, reports=not only_lands)
    yield check_result(database.app, "fund", "trading.positions", check)
