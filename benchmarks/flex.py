"""Flex XML to typed rows, beside ibflex (if it is on PYTHONPATH), and into the book."""

import io
import json
import random
import time
from datetime import date, timedelta
from importlib.util import find_spec

from benchmarks.harness import Figure, new_home, time_command
from viska_pipeline.adapters.flex_xml import read_statements
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_statement
from viska_pipeline.demo.flex_statements import write_element as element

# Attributes that the broker leaves empty on a share trade, when a query asks for every field.
BLANKS = dict.fromkeys(
    """acctAlias model cusip underlyingConid underlyingSymbol underlyingSecurityID issuer strike
    expiry putCall principalAdjustFactor notes origTradeDate origTradeID clearingFirmID
    orderReference volatilityOrderLink openDateTime holdingPeriodDateTime whenRealized
    whenReopened traderID serialNumber deliveryType commodityType""".split(),  # noqa: SIM905
    "",
)
CURRENCIES = ("AUD", "CAD", "CHF", "DKK", "EUR", "GBP", "HKD", "JPY", "NOK", "NZD", "SEK", "SGD")


def write_trade(chance, day):
    """Ids, times and amounts do not repeat, so the reader's caches get no unfair help."""
    name, quantity = chance.randrange(500), chance.randint(1, 5000)
    price, fee = chance.uniform(1, 900), chance.uniform(1, 30)
    clock = f"{chance.randint(10, 15)}{chance.randrange(60):02}{chance.randrange(60):02}"
    ids = ("tradeID", "transactionID", "ibOrderID", "ibExecID", "extExecID")
    return element(
        "Trade",
        **BLANKS,
        **{key: chance.randrange(10**11) for key in ids},
        **dict.fromkeys(("reportDate", "tradeDate", "settleDateTarget"), day),
        **dict.fromkeys(("dateTime", "orderTime"), f"{day:%Y%m%d};{clock}"),
        **dict.fromkeys(("currency", "ibCommissionCurrency"), "USD"),
        **dict.fromkeys(("fxRateToBase", "multiplier"), 1),
        accountId="U7700001",
        assetCategory="STK",
        symbol=f"S{name}",
        description=f"COMPANY {name} INC",
        conid=name,
        isin=f"US{name:010}",
        exchange="NYSE",
        buySell="BUY",
        orderType="LMT",
        quantity=quantity,
        tradePrice=f"{price:.4f}",
        tradeMoney=f"{price * quantity:.2f}",
        proceeds=f"{-price * quantity:.2f}",
        ibCommission=f"{-fee:.6f}",
        netCash=f"{-price * quantity - fee:.6f}",
        mtmPnl=f"{chance.uniform(-99, 99):.2f}",
        levelOfDetail="EXECUTION",
    )


def write_trading_day(chance, day, trades=200, positions=50):
    held = [
        Holding(
            f"S{n}", f"COMPANY {n} INC", chance.randint(1, 9999), f"{chance.uniform(1, 900):.2f}"
        )
        for n in range(positions)
    ]
    executions = element("Trades", *(write_trade(chance, day) for _ in range(trades)))
    return write_statement(*write_balances(day, held, 1000), executions, day=day)


def write_small_day(chance, day):
    return write_trading_day(chance, day, trades=2, positions=5)


def write_rates(chance, day):
    rates = (
        element(
            "ConversionRate",
            reportDate=day - timedelta(days=back),
            fromCurrency=currency,
            toCurrency="USD",
            rate=f"{chance.uniform(0.01, 2):.5f}",
        )
        for back in range(365)
        for currency in CURRENCIES
    )
    return write_statement(element("ConversionRates", *rates), day=day)


def write_sample(file, write_day, megabytes):
    chance, count = random.Random(7), 0
    head = '<FlexQueryResponse queryName="Daily" type="AF"><FlexStatements count="{:07}">'
    file.write(head.format(0).encode())
    while file.tell() < megabytes * 1e6:
        statement = write_day(chance, date(2020, 1, 1) + timedelta(days=count))
        file.write(statement.replace(" whenGenerated", ' period="" whenGenerated').encode())
        count += 1
    file.write(b"</FlexStatements></FlexQueryResponse>")
    file.seek(0)
    file.write(head.format(count).encode())


def rate(readers, body):
    """Each reader's megabytes a CPU second, at the best of five turns that they take in step."""
    spent = {read: [] for read in readers}
    for read in readers * 5:
        started = time.process_time()
        read(body)
        spent[read].append(time.process_time() - started)
    return [len(body) / 1e6 / min(times) for times in spent.values()]


def read_rows(body):
    return sum(1 for _ in read_statements(io.BytesIO(body)))


def compare_readers():
    for label, write_day in (
        ("busy days", write_trading_day),
        ("quiet days", write_small_day),
        ("exchange rates", write_rates),
    ):
        sample = io.BytesIO()
        write_sample(sample, write_day, 8)
        body, work = sample.getvalue(), f"Flex XML to typed rows, 8 MB of {label}"
        if not find_spec("ibflex"):
            (ours,) = rate([read_rows], body)
            yield Figure(work, f"{ours:.0f} MB/s; ibflex is not installed", "4× ibflex")
            continue
        import ibflex

        ours, peer = rate([read_rows, ibflex.parser.parse], body)
        measured = f"{ours:.0f} MB/s, {ours / peer:.1f}× ibflex's {peer:.0f}"
        yield Figure(work, measured, "4× ibflex", ours >= 4 * peer)


def ingest(megabytes):
    with new_home() as app:
        path = app.home / "statement.xml"
        with path.open("wb") as file:
            write_sample(file, write_trading_day, megabytes)
        timing = time_command(app, "ingest", "flex", path, "--json")
    rows = json.loads(timing.output)[0]["rows_in"]
    return timing.peak_mb, f"{timing.seconds:.1f} s for {rows:,} rows, {timing.peak_mb:.0f} MB"


def measure():
    # A child's peak memory starts from its parent's, so these go before anything large is held.
    small_mb, small = ingest(20)
    yield Figure("`viska ingest flex`, 20 MB", small)
    large_mb, large = ingest(200)
    yield Figure("`viska ingest flex`, 200 MB", large, "memory flat", large_mb < 1.2 * small_mb)
    yield from compare_readers()
