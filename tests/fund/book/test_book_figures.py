"""Each figure's date and currency, from the statement to the gate and the report."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.flex_statements import write_element as el
from viska_pipeline.fund.book import gate, holdings, movement
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.fund.signals.day import open_days
from viska_pipeline.fund.signals.inputs import gather_inputs
from viska_pipeline.fund.signals.model import Policy
from viska_pipeline.fund.signals.report import render

JUNE, THU, FRI = date(2026, 6, 15), date(2026, 8, 13), date(2026, 8, 14)
MONDAY = datetime(2026, 8, 17, 14, tzinfo=UTC)
A = Holding("AAA", "Avara Inc", 100, "50")


def close(day, *held, account="U1", first=None):
    sections = write_balances(day, held, 5000)
    return write_file(write_statement(*sections, day=day, first_day=first, account_id=account))


def nav(day, total, **more):
    row = el("EquitySummaryByReportDateInBase", reportDate=day, total=total, **more)
    return el("EquitySummaryInBase", row)


def open_day(book, day=FRI):
    (found,) = open_days(gather_inputs(book.conn, (day, day), Policy(), FlexSettings()), str)
    return found


def test_a_newer_nav_neither_freshens_old_positions_nor_sets_their_shares(book):
    book.ingest(close(JUNE, A))
    book.ingest(write_file(write_statement(nav(FRI, 50_000), day=FRI, account_id="U1")))
    verdict = gate.judge_now(book.conn, MONDAY, None)
    assert (verdict.gate, verdict.actual_book) == ("stale", JUNE)
    report = render(open_day(book)).files["report.md"]
    for words in ("15 Jun 2026, NAV USD 10,000", "14 Aug 2026 was USD 50,000", "long 50.0%"):
        assert words in report


def test_each_account_keeps_its_own_date(book):
    book.ingest(close(FRI, A))
    book.ingest(close(JUNE, Holding("BBB", "Brill Inc", 10, "500"), account="U2"))
    report = render(open_day(book)).files["report.md"]
    assert "AAA Avara | long 25.0% on 14 Aug 2026" in report
    assert "BBB Brill | long 25.0% on 15 Jun 2026" in report


def test_a_gap_is_named_until_it_is_filled_and_a_weekend_is_none(book):
    book.ingest(close(date(2026, 8, 7), A))
    assert book.ingest(close(date(2026, 8, 10), A)).reason is None
    gap = "No statement covers 2026-08-11 to 2026-08-13 for U1."
    assert book.ingest(close(FRI, A)).reason == gap
    verdict = gate.judge_now(book.conn, MONDAY, None)
    assert (verdict.ok, gap in verdict.reason) == (True, True)
    assert verdict.receipt()["gaps"] == [{"account": "U1", "from": "2026-08-11", "to": str(THU)}]
    assert not gate.check_periods(book.conn, MONDAY, None).ok
    book.ingest(close(THU, A, first=date(2026, 8, 1)))
    assert gate.check_periods(book.conn, MONDAY, None).ok


@pytest.mark.parametrize(("currency", "value"), [("USD", 200), ("EUR", None)])
def test_only_a_foreign_position_needs_a_rate(book, currency, value):
    held = el("OpenPosition", symbol="AAA", position=4, positionValue=200, currency=currency)
    sections = nav(FRI, 700, currency="USD"), el("OpenPositions", held)
    receipt = book.ingest(write_file(write_statement(*sections, day=FRI)))
    assert book.column("select base_value from trading.valued_positions") == [value]
    assert gate.check_values(book.conn, MONDAY).ok == bool(value)
    for text in (receipt.reason or "", render(open_day(book)).files["report.md"]):
        assert ("No value in USD is known for AAA (EUR 200)" in text) == (value is None)


def test_an_account_of_unstated_currency_is_not_added_to_dollars(book):
    book.ingest(close(FRI, A))
    book.ingest(write_file(write_statement(nav(FRI, 9), day=FRI, account_id="U2")))
    found = holdings.read_book(book.conn, FRI)
    assert (found.nav, "No rate converts account U2" in found.unconverted[0]) == (None, True)


def section(name, row, **attributes):
    return el(name, el(row, **attributes))


BOUGHT = section("Trades", "Trade", symbol="AAA", quantity=25)
SPLIT = section("CorporateActions", "CorporateAction", symbol="AAA", quantity=100)
SWAPPED = section("Trades", "Trade", symbol="EUR.USD", quantity=9000)
MOVED = section("CashReport", "CashReportCurrency", currency="EUR", internalTransfers=70)
UNTYPED = section("CashTransactions", "CashTransaction", currency="USD", amount=70)


@pytest.mark.parametrize(
    ("quantity", "price", "sections", "unexplained", "gain", "moves"),
    [
        (100, "55", [SWAPPED], (), 500, [0.1]),
        (300, "55", [], ("AAA",), None, [0.1]),
        (100, "50", [BOUGHT], ("AAA",), None, []),
        (100, "50", [MOVED], ("cash",), None, []),
        (100, "50", [UNTYPED], (), None, []),
        # A fall that a purchase offsets is no split, and a split with a purchase is no fall.
        (125, "40", [BOUGHT], (), 0, [-0.2]),
        (225, "25", [BOUGHT, SPLIT], (), 625, []),
        (225, "25", [BOUGHT], ("AAA",), None, []),
    ],
)
def test_a_transfer_is_no_gain(book, quantity, price, sections, unexplained, gain, moves):
    book.ingest(close(THU, A))
    held = write_balances(FRI, [Holding("AAA", "Avara Inc", quantity, price)], 5000)
    today = write_statement(*held, el("CashTransactions"), *sections, day=FRI, account_id="U1")
    book.ingest(write_file(today))
    found = movement.compare(book.conn, *(holdings.read_book(book.conn, day) for day in (FRI, THU)))
    assert (found.unexplained, found.gain) == (unexplained, gain)
    assert [one.change for one in found.moves] == moves
    said = "no return: no trade or corporate action explains the change in"
    assert (said in render(open_day(book)).files["report.md"]) == bool(unexplained)


def test_a_bond_or_a_nameless_underlying_is_not_said_to_lack_coverage(book):
    put = Holding("XBQ P80", "XBQ 80 P", 10, "6", underlying="XBQ", put_call="P")
    book.ingest(close(FRI, A, put, Holding("AAA 4 05/04/43", "AAA 4", 9000, "99", category="BOND")))
    day = open_day(book)
    assert [flag.symbol for flag in day.flags] == ["AAA"]
    assert "give XBQ no name, so its coverage is not known" in render(day).files["report.md"]


@pytest.mark.corpus
def test_the_shared_cases(book, shared):
    def load(name):
        book.clear()
        (path,) = (shared / "cases" / "book").glob(f"{name}-*")
        book.ingest(path.read_bytes())
        return open_day(book, date(2026, 12, 31))

    found = [(one.symbol, one.nav_share) for one in load("f01").exposures]
    assert found == [("TVK.US", 0.3984), ("TVK.DE", -0.3944)]
    assert [one.value for one in load("f02").inputs.book.holdings] == [Decimal(200_000)]
    hedged = load("f03")
    assert hedged.flags == []
    assert "| T 4 11/15/34 US Treasury 4% due 2034 |" in render(hedged).files["report.md"]
