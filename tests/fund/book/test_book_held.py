"""A statement that would remove rows waits for a person."""

import json
from datetime import UTC, date, datetime

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.flex_statements import write_element as el
from viska_pipeline.fund.book import gate, held
from viska_pipeline.wiring.fund.book.feature import accept_statement

THU, FRI = date(2026, 8, 13), date(2026, 8, 14)
MONDAY = datetime(2026, 8, 17, 14, tzinfo=UTC)
A, B = Holding("AAA", "A", 100, "50"), Holding("BBB", "B", 100, "10")
SYMBOLS = "select symbol from trading.positions order by 1"


def file(*sections, run=1, day=FRI):
    return write_file(write_statement(*sections, day=day, generated_at=f"20260815;0{run}0000"))


def trades(*rows):
    return el("Trades", *(el("Trade", symbol=symbol, quantity=size) for symbol, size in rows))


def filtered(day):
    """Only A is listed, beside the NAV and cash of the whole account."""
    balances = write_balances(day, [A, B], 100)
    balances[3] = write_balances(day, [A], 100)[3]
    return file(*balances, day=day, run=2)


@pytest.mark.parametrize(
    ("later", "removes"),
    [
        ([("AAA", 1), ("AAA", 2)], "1 row of trades for 2026-08-14 (BBB)"),
        ([("AAA", 1), ("BBB", 3)], "1 row of trades for 2026-08-14"),
        ([], "3 rows of trades for 2026-08-14 (AAA, BBB)"),
        # A filter does not hide behind a correction or a late trade.
        ([("AAA", 1), ("AAA", 9)], "1 row of trades for 2026-08-14 (BBB)"),
        ([("AAA", 1), ("AAA", 2), ("AAA", 9)], "1 row of trades for 2026-08-14 (BBB)"),
        # A corrected figure, merged fills and a new symbol are restatements.
        ([("AAA", 1), ("AAA", 2), ("BBB", 4)], None),
        ([("AAA", 3), ("BBB", 3)], None),
        ([("AAA", 1), ("AAA", 9), ("NEW", 3)], None),
    ],
)
def test_only_a_removal_is_held(book, later, removes):
    first = [("AAA", 1), ("AAA", 2), ("BBB", 3)]
    book.ingest(file(trades(*first)))
    book.ingest(file(trades(*later), run=2))
    assert [one.removes for one in held.list_held(book.conn)] == [removes] * bool(removes)
    stored = book.conn.execute("select symbol, quantity from trading.trades order by 1, 2")
    assert stored.fetchall() == (first if removes else later)
    assert book.unbalanced() == []


def test_a_filter_on_a_new_day_is_held_and_a_sale_is_not(book):
    book.ingest(file(*write_balances(THU, [A, B], 100), day=THU))
    assert "(BBB), which its NAV still seems to count" in book.ingest(filtered(FRI)).reason
    assert gate.judge_now(book.conn, MONDAY, None).gate == "stale"
    assert book.ingest(file(*write_balances(FRI, [A], 1100))).status == "landed"


def test_a_rejected_statement_changes_nothing_and_can_be_held_again(book):
    book.ingest(file(*write_balances(FRI, [A, B], 100)))
    book.ingest(filtered(FRI))
    (number,) = gate.judge_now(book.conn, MONDAY, None).receipt()["held"]
    held.reject(book.conn, number)
    assert (held.list_held(book.conn), book.column(SYMBOLS)) == ([], ["AAA", "BBB"])
    with pytest.raises(Refused, match="is held"):
        accept_statement(book.app, number)
    assert book.ingest(filtered(FRI)).reason.startswith("Held")


def test_accepting_removes_no_more_than_the_person_saw(book):
    book.ingest(file(trades(("AAA", 1), ("BBB", 2))))
    book.ingest(file(trades(("AAA", 1)), run=3))
    book.ingest(file(trades(("AAA", 1), ("BBB", 2), ("CCC", 3)), run=2))
    (waiting,) = held.list_held(book.conn)
    with pytest.raises(Refused, match=r"\(BBB, CCC\)"):
        accept_statement(book.app, waiting.inbox_id)
    assert "removed 2 rows" in accept_statement(book.app, waiting.inbox_id).reason
    assert book.column("select symbol from trading.trades") == ["AAA"]


def test_accepting_by_command(book, viska):
    book.ingest(file(*write_balances(FRI, [A, B], 100)))
    book.ingest(filtered(FRI))
    (waiting,) = json.loads(viska("book", "held", "--json").stdout)
    assert viska("book", "accept", str(waiting["inbox_id"])).returncode == 0
    assert book.column(SYMBOLS) == ["AAA"]
    assert "Fund, Book" in viska("book", "reject", str(waiting["inbox_id"])).stderr
