from datetime import UTC, date, datetime

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.flex_statements import write_element as el
from viska_pipeline.fund.book import gate, holdings, store

THU, FRI, SAT = (date(2026, 8, day) for day in (13, 14, 15))
MONDAY = datetime(2026, 8, 17, 14, tzinfo=UTC)
HELD = [Holding("AAA", "A", 100, "50"), Holding("EEE", "E", 100, "10", currency="EUR", rate="1.2")]


def close(day, account="U1", *more, **options):
    sections = write_balances(day, HELD, 3800)
    return write_file(write_statement(*sections, *more, day=day, account_id=account), **options)


def judge(book, **options):
    return gate.judge_now(book.conn, MONDAY, None, **options)


def test_a_saved_statement_is_a_pull_and_a_confirmation_is_not(book):
    assert judge(book).gate == "indeterminate"
    book.ingest(
        write_file(write_statement(el("TradeConfirms"), day=FRI, account_id="U9"), kind="TCF")
    )
    assert judge(book).gate == "indeterminate"
    book.ingest(close(THU))
    assert (judge(book).gate, judge(book, expected=THU).gate) == ("stale", "fresh")
    book.ingest(close(FRI))
    assert judge(book).receipt().items() >= {"gate": "fresh", "actual_book": "2026-08-14"}.items()


def test_an_old_file_does_not_move_the_book_date_back(book):
    book.ingest(close(FRI))
    book.ingest(close(THU))
    assert judge(book).ok
    assert book.column("select last_as_of from flex_sync_status") == [FRI]


def test_a_period_that_its_nav_does_not_confirm_is_stale(book):
    book.ingest(write_file(write_statement(*write_balances(THU, HELD, 1), first_day=THU, day=FRI)))
    assert (judge(book).gate, judge(book).actual_book) == ("stale", THU)


def test_a_statement_from_the_future_does_not_open_the_gate(book):
    book.ingest(close(THU))
    book.ingest(close(date(2062, 8, 14)))
    assert judge(book).gate == "stale"


def test_one_lagging_account_holds_the_gate_until_it_is_retired(book):
    book.ingest(close(FRI))
    book.ingest(close(THU, "U2"))
    assert "U2 is at 2026-08-13" in judge(book).reason
    assert store.retire_account(book.conn, "U2") == THU
    assert judge(book).ok
    assert {p.account_id for p in holdings.read_book(book.conn, FRI).positions} == {"U1"}
    assert {p.account_id for p in holdings.read_book(book.conn, THU).positions} == {"U2"}
    store.set_retired_date(book.conn, "U2", None)
    assert judge(book).gate == "stale"
    with pytest.raises(Refused, match="No statement names 'U3'"):
        store.retire_account(book.conn, "U3")


def test_a_past_day_is_judged_by_the_book_it_had(book):
    book.ingest(close(date(2026, 8, 12)))
    book.ingest(close(FRI))
    book.ingest(close(FRI, "U2"))
    days = (date(2026, 8, 11), date(2026, 8, 12), THU, FRI, SAT)
    gates = [gate.judge_day(book.conn, day, MONDAY, None).gate for day in days]
    assert gates == ["indeterminate", "fresh", "stale", "fresh", "fresh"]


@pytest.mark.parametrize(
    ("old", "new", "ok", "compared"),
    [
        (b"", b"", True, 1),
        (b'total="10000.0"', b'total="10050"', False, 1),
        (b'positionValue="5000"', b'positionValue="4900"', False, 1),
        (b'endingCash="3800"', b'endingCash="3700"', False, 1),
        (b'dividendAccruals="0" total="10000.0"', b'dividendAccruals="50" total="10050"', True, 1),
        (b'total="10000.0"', b'softDollars="50" total="10050"', True, 1),
        (b'dividendAccruals="0" total="10000.0"', b'total="10050"', True, 1),
        (b'dividendAccruals="0" total="10000.0"', b'total="10500"', False, 1),
        (b'<CashReportCurrency currency="BASE_SUMMARY" endingCash="3800" />', b"", True, 1),
        (b'fxRateToBase="1.2"', b"", True, 1),
        (b'"1.2"', b'"-1"', True, 0),
        (b"CashReport", b"Other", True, 0),
        (
            b"<OpenPositions>",
            b'<OpenPositions><OpenPosition assetCategory="FUT" currency="USD" positionValue="99"/>',
            True,
            1,
        ),
    ],
)
def test_reconciliation(book, old, new, ok, compared):
    assert old in close(FRI)
    book.ingest(close(FRI).replace(old, new))
    verdict = gate.reconcile(book.conn)
    assert (verdict.ok, verdict.facts["days_compared"]) == (ok, compared)
