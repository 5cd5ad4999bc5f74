from datetime import date, datetime
from decimal import Decimal
from itertools import permutations

import pytest

from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.flex_statements import write_element as el
from viska_pipeline.fund.book import held, holdings
from viska_pipeline.fund.book.sections import BY_ELEMENT
from viska_pipeline.wiring.fund.book.feature import accept_statement

MON, TUE, WED = (date(2026, 8, day) for day in (10, 11, 12))


def statement(*sections, day=TUE, first=None, run=1, account="U1"):
    generated = datetime(2026, 8, 20, run)  # noqa: DTZ001
    return write_statement(
        *sections, day=day, first_day=first, generated_at=generated, account_id=account
    )


def file(*sections, query="Daily", **options):
    return write_file(statement(*sections, **options), query_name=query)


def trade(quantity, day=TUE, element="Trade", **more):
    return el(element, symbol="AAA", quantity=quantity, tradeDate=day, **more)


def trades(*rows):
    return el("Trades", *rows)


def movement(amount, **more):
    return el("CashTransaction", currency="USD", amount=amount, **more)


def movements(*rows):
    return el("CashTransactions", *rows)


def position(symbol, quantity, **more):
    return el("OpenPosition", symbol=symbol, position=quantity, positionValue=quantity * 10, **more)


def nav(**totals):
    days = {"mon": MON, "tue": TUE, "wed": WED}
    rows = [
        el("EquitySummaryByReportDateInBase", reportDate=days[name], total=total)
        for name, total in totals.items()
    ]
    return el("EquitySummaryInBase", *rows)


QUANTITIES = "select quantity from trading.trades order by 1"
AMOUNTS = "select amount from trading.cash_transactions order by 1"
SYMBOLS = "select symbol from trading.positions order by 1"
TOTALS = "select total from trading.nav order by report_date"
TWO_DAYS = {"first": MON, "day": TUE}
BACKDATED = movement(7, dateTime=date(2025, 1, 5))

# Each case gives the same book in whatever order its files arrive.
CASES = {
    "equal rows in one file are two facts": (
        [file(trades(trade(5, tradeID=1), trade(5, tradeID=1), trade(5)))],
        QUANTITIES,
        [5, 5, 5],
    ),
    "equal rows in two statements of one file are two facts": (
        [write_file(statement(trades(trade(5))), statement(trades(trade(5)), run=2))],
        QUANTITIES,
        [5, 5],
    ),
    "overlapping files add nothing twice": (
        [
            file(trades(trade(1, MON), trade(2), trade(2)), **TWO_DAYS),
            file(trades(trade(2), trade(2), trade(3, WED)), first=TUE, day=WED, run=2),
        ],
        QUANTITIES,
        [1, 2, 2, 3],
    ),
    "nor do files generated in the same second": (
        [file(trades(trade(2))), file(trades(trade(1, MON), trade(2), trade(2)), **TWO_DAYS)],
        QUANTITIES,
        [1, 2, 2],
    ),
    "a restated day replaces that day alone": (
        [
            file(trades(trade(1, MON), trade(2), trade(3)), **TWO_DAYS),
            file(trades(trade(4)), run=2),
        ],
        QUANTITIES,
        [1, 4],
    ),
    "an empty section withdraws the day": (
        [file(trades(trade(1, MON), trade(2)), **TWO_DAYS), file(trades(), run=2)],
        QUANTITIES,
        [1],
    ),
    "an absent section erases nothing": (
        [file(trades(trade(2)), movements(movement(1))), file(movements(movement(9)), run=2)],
        f"({QUANTITIES}) union all ({AMOUNTS})",
        [2, 9],
    ),
    "accounts do not restate each other": (
        [file(trades(trade(2))), file(trades(), run=2, account="U2")],
        QUANTITIES,
        [2],
    ),
    "zones decide which file is newer": (
        [
            file(trades(trade(1))).replace(b"20260820;010000", b"2026-08-20 20:00:00 AEST"),
            file(trades(trade(2))).replace(b"20260820;010000", b"2026-08-20;09:00:00 EDT"),
        ],
        QUANTITIES,
        [2],
    ),
    "a filtered query erases nothing": (
        [
            file(movements(movement(5), movement(-1))),
            file(movements(movement(5)), query="Dividends only", run=2),
            file(movements(), query="Interest only", run=3),
        ],
        AMOUNTS,
        [-1, 5],
    ),
    "queries for different instruments share a day": (
        [
            file(trades(trade(1), trade(2).replace("AAA", "BBB"))),
            file(trades(trade(3).replace("AAA", "CCC")), query="Only C", run=2),
            file(trades(trade(4)), query="Only A", run=3),
        ],
        QUANTITIES,
        [2, 3, 4],
    ),
    "a filtered query restates only its own positions": (
        [
            file(el("OpenPositions", position("AAA", 1), position("BBB", 2))),
            file(el("OpenPositions", position("AAA", 3)), query="Only A", run=2),
        ],
        "select quantity from trading.positions order by 1",
        [2, 3],
    ),
    "a renamed instrument is known by its conid": (
        [
            file(trades(trade(1, conid=7))),
            file(trades(trade(1, conid=7).replace("AAA", "NEW")), query="Other", run=2),
        ],
        "select symbol from trading.trades",
        ["NEW"],
    ),
    "a filtered query does not bring back a withdrawn row": (
        [
            file(movements(movement(5), movement(-1))),
            file(movements(movement(5)), run=2),
            file(movements(movement(5)), query="Dividends only", run=3),
        ],
        AMOUNTS,
        [5],
    ),
    "queries for different cash types share a day": (
        [
            file(movements(movement(5, type="Dividends")), query="Income"),
            file(movements(movement(-1, type="Other Fees")), query="Fees", run=2),
            file(movements(movement(6, type="Dividends")), query="Income", run=3),
        ],
        AMOUNTS,
        [-1, 6],
    ),
    "one query can restate a type": (
        [
            file(movements(movement(5, type="Dividends"))),
            file(movements(movement(5, type="Payment In Lieu Of Dividends")), run=2),
        ],
        "select type from trading.cash_transactions",
        ["Payment In Lieu Of Dividends"],
    ),
    "a query without types adds nothing twice": (
        [
            file(movements(movement(5, type="Dividends"))),
            file(movements(movement(5)), query="Bare", run=2),
        ],
        "select type from trading.cash_transactions",
        ["Dividends"],
    ),
    "another query can still restate": (
        [file(movements(movement(5))), file(movements(movement(6)), query="Other", run=2)],
        AMOUNTS,
        [6],
    ),
    "fewer attributes erase nothing": (
        [file(trades(trade(2, isin="X1", tradePrice=3))), file(trades(trade(2)), run=2)],
        "select isin from trading.trades",
        ["X1"],
    ),
    "an agreeing summary does not replace its executions": (
        [file(trades(trade(1), trade(2))), file(trades(trade(3, element="Order")), run=2)],
        QUANTITIES,
        [1, 2],
    ),
    "a summary that disagrees is a restatement": (
        [file(trades(trade(1), trade(2))), file(trades(trade(4, element="Order")), run=2)],
        QUANTITIES,
        [4],
    ),
    "a sum over many days is not counted beside its executions": (
        [
            file(trades(trade(1, MON), trade(2, MON)), **TWO_DAYS),
            file(trades(trade(3, "MULTI", "SymbolSummary")), run=2, query="Sums", **TWO_DAYS),
        ],
        QUANTITIES,
        [1, 2],
    ),
    "summaries beside details count once": (
        [
            file(
                trades(trade(3, element="Order"), trade(3), trade(3, levelOfDetail="CLOSED_LOT")),
                movements(movement(9, accountId="-"), movement(9, accountId="U1F")),
            )
        ],
        f"({QUANTITIES}) union all ({AMOUNTS})",
        [3, 9],
    ),
    "a section of summaries alone is kept": (
        [file(movements(movement(9, levelOfDetail="SUMMARY")))],
        AMOUNTS,
        [9],
    ),
    "a back-dated row in rolling windows counts once": (
        [
            file(movements(BACKDATED, BACKDATED), **TWO_DAYS),
            file(movements(BACKDATED, BACKDATED), first=TUE, day=WED, run=2),
        ],
        AMOUNTS,
        [7, 7],
    ),
    "the same charge booked on two days counts twice": (
        [file(movements(BACKDATED), day=MON), file(movements(BACKDATED), run=2)],
        AMOUNTS,
        [7, 7],
    ),
    "a row dated outside its statement erases nothing there": (
        [file(trades(trade(1, MON)), day=MON), file(trades(trade(2, MON, reportDate=MON)), run=2)],
        QUANTITIES,
        [1, 2],
    ),
    "a restated snapshot drops a sold position": (
        [
            file(el("OpenPositions", position("AAA", 1), position("BBB", 1))),
            file(el("OpenPositions", position("AAA", 1)), run=2),
        ],
        SYMBOLS,
        ["AAA"],
    ),
    "a long statement leaves earlier snapshots alone": (
        [
            file(el("OpenPositions", position("AAA", 1)), nav(mon=1), day=MON),
            file(el("OpenPositions", position("BBB", 1)), nav(tue=2), run=2, **TWO_DAYS),
        ],
        f"({SYMBOLS}) union all (select total::text from ({TOTALS}) t)",
        ["AAA", "BBB", "1", "2"],
    ),
    "lots add up only where there is no summary": (
        [
            file(
                el(
                    "OpenPositions",
                    position("AAA", 3, levelOfDetail="SUMMARY"),
                    *(position(s, n, levelOfDetail="LOT") for s in ("AAA", "BBB") for n in (1, 2)),
                )
            )
        ],
        "select concat_ws(' ', symbol, quantity, position_value) from trading.positions order by 1",
        ["AAA 3 30", "BBB 3 30"],
    ),
    "the prior day's NAV is not repeated": (
        [
            write_file(statement(nav(mon=1, tue=2)), statement(nav(tue=2, wed=3), day=WED)),
            file(nav(tue=2, wed=4), day=WED, run=2),
        ],
        TOTALS,
        [1, 2, 4],
    ),
    "the change in NAV stands in for a missing summary": (
        [file(el("ChangeInNAV", toDate=TUE, endingValue="10.50"))],
        TOTALS,
        [Decimal("10.50")],
    ),
    "a statement generated again is listed once": (
        [file(trades(trade(1))), file(trades(trade(1)), run=2)],
        "select count(*) from trading.statements",
        [1],
    ),
}


# These only remove rows, so a person must accept them. No other case may ask for that.
ACCEPTED = (
    "an empty section withdraws the day",
    "a filtered query does not bring back a withdrawn row",
    "a restated snapshot drops a sold position",
)


@pytest.mark.parametrize("case", CASES)
def test_restatement(book, case):
    files, query, expected = CASES[case]
    for order in permutations(files):
        book.clear()
        for body in order:
            if book.ingest(body).status != "landed":
                assert case in ACCEPTED
                (waiting,) = held.list_held(book.conn)
                accept_statement(book.app, waiting.inbox_id)
        assert book.column(query) == expected, [files.index(body) for body in order]
        assert book.unbalanced() == []


def test_a_receipt_accounts_for_every_row_and_a_repeat_changes_nothing(book):
    body = file(*write_balances(TUE, [Holding("AAA", "A", 3, "0.1")], 5), trades(trade(1)))
    receipt = book.ingest(body)
    expected = {"statements": 1, "nav": 1, "cash": 1, "positions": 1, "trades": 1, "merged": 2}
    assert (receipt.rows, receipt.rows_in) == (expected, 7)
    assert book.ingest(body).status == "duplicate"
    assert book.column("select position_value from trading.positions") == [Decimal("0.3")]
    assert [book.app.blobs.read(blob) for blob in book.column("select blob from inbox")] == [body]


def test_a_fault_late_in_a_file_leaves_none_of_it(book):
    good = statement(trades(*[trade(1)] * 9000))
    receipt = book.ingest(write_file(good, statement(trades(trade("many")), day=WED)))
    assert (receipt.status, "quantity='many'" in receipt.reason) == ("refused", True)
    for table in (
        "statement_versions",
        "accounts",
        "pulls",
        *(s.table for s in BY_ELEMENT.values()),
    ):
        assert book.column(f"select count(*) from trading.{table}") == [0]


@pytest.mark.parametrize(
    "damage",
    [
        "delete from trading.trades where quantity = 1",
        "update trading.trades set statement_id = 99 where quantity = 1",
        "update trading.statement_sections set rows_in = 3",
    ],
)
def test_the_audit_notices_a_lost_row(book, damage):
    book.ingest(file(trades(trade(1), trade(2))))
    book.conn.execute(damage)
    assert book.unbalanced() == ["trades"]


def test_the_book_of_a_day_ignores_what_came_later(book):
    euro = Holding("EEE", "Euro Co", -10, "5", currency="EUR", rate="1.2")
    book.ingest(file(*write_balances(MON, [euro], 100), day=MON))
    book.ingest(file(*write_balances(WED, [], 45), day=WED))
    assert holdings.read_book(book.conn, date(2026, 8, 9)) == holdings.Book(None, (), ())
    tuesday = holdings.read_book(book.conn, TUE)
    assert (tuesday.book_date, tuesday.nav, tuesday.currency) == (MON, 40, "USD")
    assert [(p.symbol, p.name, p.value) for p in tuesday.positions] == [("EEE", "Euro Co", -60)]
    wednesday = holdings.read_book(book.conn, WED)
    assert (wednesday.book_date, wednesday.nav, wednesday.positions) == (WED, 45, ())


@pytest.mark.parametrize(("has_rate", "total", "value"), [(True, 208, 12), (False, None, None)])
def test_accounts_in_two_currencies_are_converted_or_unknown(book, has_rate, total, value):
    euro = [Holding("EEE", "Euro Co", 0, "5", currency="EUR", rate="1.2")]
    book.ingest(file(*write_balances(TUE, euro if has_rate else [], 100)))
    second = file(*write_balances(TUE, [Holding("FFF", "F", 2, "5")], 80), account="U2")
    book.ingest(second.replace(b"USD", b"EUR"))
    both = holdings.read_book(book.conn, TUE)
    assert (both.nav, both.positions[-1].value) == (total, value)
