"""The fund's book: its gate, NAV and positions."""

from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any

from fastapi import Request, Response

from viska_pipeline.console import charts
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Id, Tab, done, show
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.fund.book import gate, held
from viska_pipeline.fund.book.holdings import read_book
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.fund.signals.holding import link_contracts
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.book.feature import accept_statement

TAB = Tab(70, "Fund", "Book", "/fund", held.WAITING)
router = page_router()

_MOST_POSITIONS = 300
_NAV = """
SELECT account_id, period_date AS day, sum(total) AS nav, min(currency) AS currency
FROM trading.nav JOIN trading.accounts USING (account_id)
WHERE retired_date IS NULL AND total IS NOT NULL AND period_date BETWEEN %s::date - 365 AND %s
GROUP BY 1, 2 ORDER BY 1, 2
"""


@router.get(TAB.path)
def book(request: Request, app: AppDep) -> Response:
    now = app.now()
    with app.db.connection() as tx:
        verdict = gate.judge_now(tx, now, app.section(FlexSettings).calendar)
        found = read_book(tx, now.date())
        largest = sorted(found.positions, key=lambda each: -abs(float(each.value or 0)))
        query = "SELECT finished_at FROM trading.pulls WHERE pull_id = %s"
        parts = {
            "positions": largest[:_MOST_POSITIONS],
            "pages": link_contracts(tx, now.date()),
            "held": held.list_held(tx),
            "histories": _read_histories(tx, found.book_date or now.date(), now.date()),
            "pulled_at": verdict.pull and value(tx, query, [verdict.pull.pull_id]),
        }
    return show(request, "book", TAB, verdict=verdict, book=found, **parts)


@router.post("/fund/held/{inbox_id}/accept")
def accept(request: Request, app: AppDep, inbox_id: Id) -> Response:
    receipt = accept_statement(app, inbox_id)
    return done(request, TAB.path, f"The statement is applied. {receipt.reason or ''}")


@router.post("/fund/held/{inbox_id}/reject")
def reject(request: Request, app: AppDep, inbox_id: Id) -> Response:
    app.db.transact(held.reject, inbox_id)
    return done(request, TAB.path, "The statement is rejected, and the book is unchanged.")


def _read_histories(tx: Tx, book_date: date, today: date) -> list[dict[str, Any]]:
    """One for each account, because their currencies and first days may differ."""
    histories = []
    for _, group in groupby(rows(tx, _NAV, [book_date, today]), itemgetter("account_id")):
        days = list(group)
        navs = [each["nav"] for each in days]
        if min(navs) < max(navs):
            path = charts.trace([(each["day"].toordinal(), each["nav"]) for each in days])
            ends = {"first": days[0], "last": days[-1], "low": min(navs), "high": max(navs)}
            histories.append({"path": path, **ends})
    return histories
