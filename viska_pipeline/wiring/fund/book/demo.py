"""A saved statement leaves the book a day behind; the daily pull restates it and catches up."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from viska_pipeline.demo import flex_statements as flex
from viska_pipeline.demo.flex_statements import Holding, write_element, write_file
from viska_pipeline.demo.simulators.flex import FlexSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.fund.book import gate, held, holdings
from viska_pipeline.fund.book.freshness import Verdict, find_last_session

DAY = timedelta(days=1)
CASH = 15_400_000
HOLDINGS = (
    Holding("HLCN", "HALCYON SEMICONDUCTOR INC", 40_000, "175.00"),
    Holding("BRMR", "BRAMMER LOGISTICS CORP", 88_000, "62.50"),
    Holding("ORVX", "ORVEX THERAPEUTICS INC", 120_000, "37.50"),
    Holding("TDWL", "TIDEWELL ENERGY CORP", 80_000, "50.00"),
    Holding("KSTL", "KESTREL SOFTWARE INC-CL A", 28_000, "125.00"),
    Holding("MRDN", "MERIDIAN FOODS CO", 75_000, "40.00"),
    Holding("NRVK", "NORVIK MINING ASA", 100_000, "200.00", currency="NOK", rate="0.1"),
    Holding("LUMQ", "LUMIQ NETWORKS INC", 60_000, "25.00"),
    Holding("PXTN", "PAXTON RETAIL GROUP INC", -125_000, "20.00"),
    Holding("VLTA P80", "VLTA 80 P", 500, "6.00", underlying="VLTA", put_call="P"),
    # Another company with a held ticker, an ADR of a held share, and a Treasury.
    Holding("LUMQ", "LUMAQUE SA", -20_000, "40.00", currency="EUR", rate="1.1", exchange="SBF"),
    Holding("NRVKY", "NORVIK MINING ASA-SPON ADR", 37_000, "20.00", exchange="PINK"),
    Holding("T 4 11/15/34", "T 4 11/15/34", 6_000_000, "99.00", category="BOND"),
)
_EARLIER_PRICES = {"HLCN": "179.40", "ORVX": "35.10", "PXTN": "19.55"}
# The day before, the fund did not hold Meridian yet.
EARLIER = tuple(
    replace(one, price=_EARLIER_PRICES.get(one.symbol, one.price))
    for one in HOLDINGS
    if one.symbol != "MRDN"
)


def _write_day(
    day: date, generated: date, commission: str, listed: Sequence[Holding] = HOLDINGS
) -> str:
    bought = HOLDINGS[0] if listed is EARLIER else HOLDINGS[5]
    trade = write_element(
        "Trade",
        tradeID=f"{day:%y%m%d}01",
        symbol=bought.symbol,
        currency="USD",
        reportDate=day,
        tradeDate=day,
        buySell="BUY",
        quantity=bought.quantity,
        tradePrice=bought.price,
        ibCommission=commission,
    )
    fee = write_element(
        "CashTransaction", type="Other Fees", currency="USD", amount="-4.50", reportDate=day
    )
    return flex.write_statement(
        *flex.write_balances(day, listed, CASH + 3_000_000 * (listed is EARLIER)),
        write_element("Trades", trade),
        write_element("CashTransactions", fee),
        day=day,
        generated_at=datetime.combine(generated + DAY, time(4)),
    )


def _judge(stage: Stage) -> Verdict:
    return stage.app.db.call(gate.judge_now, stage.clock(), None)


def _fall_behind(stage: Stage) -> None:
    last = _judge(stage).expected_book
    prior = find_last_session(last - DAY, None)
    saved = write_file(_write_day(prior, prior, "-100.00", EARLIER))
    receipt = stage.ingest("flex", f"flex-{prior}.xml", saved)
    stage.say(
        f"A saved statement lands {receipt.rows['positions']} positions; "
        f"{receipt.rows['merged']} lots and totals are not counted twice."
    )
    verdict = _judge(stage)
    stage.say(f"The gate says {verdict.gate} (exit {verdict.code}). {verdict.reason}")
    broker = stage.vendor(FlexSimulator)
    broker.statement = write_file(
        _write_day(prior, last, "-10.00", EARLIER), _write_day(last, last, "-10.00")
    )


def _show_book(stage: Stage) -> None:
    verdict = _judge(stage)
    stage.say(f"After the pull the gate says {verdict.gate}. {verdict.reason}")
    trades = stage.rows("select report_date, commission from trading.trades order by 1")
    stage.say(
        f"The pull restated {trades[0]['report_date']}: that day's commission is now "
        f"{-trades[0]['commission']}, and the two days hold {len(trades)} trades."
    )
    with stage.app.db.connection() as connection:
        book = holdings.read_book(connection, verdict.expected_book)
        reconciled = gate.reconcile(connection)
    stage.say(
        f"NAV is {book.currency} {book.nav:,.0f}, with {len(book.positions)} positions. "
        f"{reconciled.reason}"
    )
    _hold_a_filtered_statement(stage, verdict.expected_book)


def _hold_a_filtered_statement(stage: Stage, day: date) -> None:
    filtered = write_file(_write_day(day, day + DAY, "-10.00", HOLDINGS[:-2]))
    stage.ingest("flex", f"flex-{day}-filtered.xml", filtered)
    with stage.app.db.transaction() as tx:
        (waiting,) = held.list_held(tx)
        held.reject(tx, waiting.inbox_id)
    stage.say(
        f"A query that gained a filter would remove {waiting.removes}. It is held for a person, "
        "who rejects it, and the book is unchanged."
    )


CHAPTER = Chapter(
    200, "fund", "The broker's book", (FlexSimulator,), before=_fall_behind, after=_show_book
)
