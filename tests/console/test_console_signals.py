"""The manager's morning: the book's change, the Signals page and a holding's page."""

import json
import re
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import pytest
from lxml import html
from psycopg.types.json import Jsonb

from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.faults import Transient
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.demo import flex_statements as flex
from viska_pipeline.fund.research import loader
from viska_pipeline.fund.research.parcel import compose, identify
from viska_pipeline.fund.signals import delivery, inference, store
from viska_pipeline.fund.signals.model import Instrument
from viska_pipeline.fund.signals.run import Halt, compare_pins
from viska_pipeline.wiring.fund.signals.feature import open_run

MONDAY, TUESDAY, TODAY = (date(2027, 3, day) for day in (8, 9, 10))
OLD = Path(__file__).parents[1] / "fund/signals/pinned_by_0_1_0"
SHARE = flex.Holding("NRVK", "NORVIK MINING ASA", 100, "200", currency="NOK", rate="0.1")
ADR = flex.Holding("NRVKY", "NORVIK MINING ASA-SPON ADR", 50, "40", exchange="PINK")


@pytest.fixture
def config(model):
    return [model.settings(), {"realestate": False}]


@pytest.fixture
def add_book(ingest):
    def add(day, holdings, cash=1000, paid=(), more=()):
        rows = [
            flex.write_element("CashTransaction", type=kind, currency="USD", amount=amount)
            for kind, amount in paid or ()
        ]
        sections = flex.write_balances(day, holdings, cash)
        sections += [flex.write_element("CashTransactions", *rows)] * (paid is not None)
        file = flex.write_file(flex.write_statement(*sections, *more, day=day))
        assert ingest("flex", f"{day}.xml", file).status == "landed"

    return add


@pytest.fixture
def add_note(tx):
    def add(day, source, body, kind="broker"):
        parcel = compose(
            parcel_id=identify(body.encode()),
            title=f"Note by {source}",
            description="A note.",
            resource=f"urn:{identify(body.encode())}",
            source=source,
            source_kind=kind,
            origin="/Current/note.pdf",
            received_at=datetime.combine(day, time(7), UTC),
            contract="test-1",
            body=body,
        )
        loader.load(tx, parcel, batch_date=day)

    return add


def split(symbol, shares, currency="USD"):
    row = {"symbol": symbol, "quantity": shares, "currency": currency, "type": "FS"}
    return flex.write_element("CorporateActions", flex.write_element("CorporateAction", **row))


def text_of(page):
    return " ".join(html.fromstring(page).text_content().split())


@pytest.mark.parametrize(
    ("paid", "said"),
    [
        (
            [("Deposits/Withdrawals", 5000), ("Dividends", 10)],
            "USD 10,110, +2.20% (+110) since 8 Mar 2027, apart from 5,000 paid in",
        ),
        (None, "USD 10,110, +5,110 since 8 Mar 2027. That is no return"),
    ],
)
def test_a_deposit_is_no_gain_and_a_split_no_move(app, tx, add_book, paid, said):
    def hold(symbol, quantity, price):
        return flex.Holding(symbol, f"{symbol} INC", quantity, price)

    add_book(MONDAY, [hold("UP", 100, "10"), hold("SPLT", 20, "100"), hold("OUT", 10, "100")])
    after = [hold("UP", 100, "11"), hold("SPLT", 80, "25"), hold("NEW", 10, "100")]
    trades = [
        flex.write_element("Trade", symbol=s, quantity=n) for s, n in (("OUT", -10), ("NEW", 10))
    ]
    add_book(TUESDAY, after, 6010, paid, [flex.write_element("Trades", *trades), split("SPLT", 60)])
    delivery.rebuild(open_run(app, TUESDAY, TUESDAY))
    lines = json.loads(store.read_report(tx)["json"])["book_lines"]
    words = {name: [one["words"] for one in some] for name, some in lines.items()}
    assert words.pop("NAV")[0].startswith(said)
    assert words == {
        "Exposure": ["gross 40.5%, net +40.5% of NAV"],
        "Largest moves": ["UP +10.0% (+100)"],
        "Opened": ["NEW"],
        "Closed": ["OUT"],
    }


def test_a_holdings_page_keeps_currencies_and_shares_apart(
    app, tx, add_book, add_note, read, post, rows, console
):
    add_book(TUESDAY, [SHARE, ADR])
    store.watch(tx, [Instrument("QRRA", ("Quorra Grid",))])
    call = "We rate Norvik Mining Buy, with a price target of {}."
    add_note(MONDAY, "north", call.format("NOK 210"))
    for source, target in {"north": "NOK 260", "south": "NOK 240", "west": "$44"}.items():
        add_note(TODAY, source, call.format(target))
    add_note(TODAY, "east", call.format("€22"))
    add_note(TODAY, "blog", call.format("NOK 900"), "substack")
    assert "6 pieces of research are waiting" in text_of(read("/fund/signals"))
    assert "once a report has been built" in read("/fund/holdings/NRVK")
    post("/fund/signals/build")

    query = "select currency, share_class, brokers, code, upside::float from consensus order by 1"
    assert [tuple(row.values()) for row in rows(query)] == [
        ("EUR", "ordinary", 1, None, None),
        ("NOK", "ordinary", 2, "NRVK", 0.25),
        ("USD", "receipt", 1, "NRVKY", 0.1),
    ]
    signals, holding = read("/fund/signals"), read("/fund/holdings/NRVK")
    assert "North Target raised to NOK 260 from NOK 210 in its last note" in text_of(signals)
    assert "waiting" not in text_of(signals)
    assert "240 to 260" in holding and "Targets in USD, per ADR" in holding
    assert read("/fund").count('href="/fund/holdings/NRVK"') == 2
    pages = html.fromstring(signals + holding + read(f"/fund/reports/{TODAY}"))
    quotes = set(pages.xpath("//a[contains(@href, '#quote')]/@href"))
    assert len(quotes) >= 10 and all("<mark" in console.get(link).text for link in quotes)
    assert "Quorra Grid" in read("/fund/holdings/QRRA")
    read("/fund/holdings/NONE", 404)
    add_book(TODAY + timedelta(days=1), [SHARE, ADR], more=[split("NRVK", 100, "NOK")])
    delivery.rebuild(open_run(app, *[TODAY + timedelta(days=1)] * 2))
    assert [row["share_class"] for row in rows(query)] == ["receipt"]


def test_the_page_says_why_later_days_have_no_report(app, add_book, add_note, read, post):
    friday = MONDAY - timedelta(days=3)
    add_book(friday, [SHARE])
    delivery.rebuild(open_run(app, friday, friday))
    add_note(TUESDAY, "north", "We downgrade Norvik Mining to Sell, as copper falls.")
    app.errors.report(Incident("fund", "trading.positions", "book_is_fresh", "The book is stale."))
    page = text_of(read("/fund/signals"))
    assert "There is no report from Mar 6, 2027 on. 1 piece of research is waiting" in page
    assert "Halted: The book is stale." in page
    assert "not fresh" in post("/fund/signals/build", 422)["reason"]


def test_an_inferred_view_has_a_checked_quote_and_is_asked_for_once(
    app, tx, model, add_note, read, console
):
    names = {"QRRA": "Quorra Grid", "VLTA": "Voltara Motors", "NRVK": "Norvik Mining"}
    store.watch(tx, [Instrument(symbol, (name,)) for symbol, name in names.items()])
    body = "Nobody can catch\nQuorra Grid now. Voltara Motors makes cars. I am short $NRVK today."
    add_note(TODAY, "blog", body, "substack")

    def deliver():
        run = open_run(app, TODAY, TODAY)
        inference.infer(run, app.once(llm))
        delivery.rebuild(run)
        return store.read_report(tx)["json"]

    with pytest.raises(Transient):
        deliver()
    quotes = {"QRRA": "Nobody can catch Quorra Grid now.", "VLTA": "Voltara is the best there is."}
    quotes["NRVK"] = "I am short $NRVK today."
    views = [{"symbol": key, "stance": "bullish", "quote": quote} for key, quote in quotes.items()]
    model.script("newsletter_view", {"views": views})
    first, calls = deliver(), len(model.calls)
    assert (deliver(), len(model.calls)) == (first, calls)
    (inferred,) = json.loads(first)["inferred"]
    assert (inferred["subject"], inferred["offset"]) == ("QRRA", 0)
    assert "QRRA reads bullish (inferred)" in read("/fund/signals")
    page = html.fromstring(read("/fund/holdings/QRRA"))
    assert "Inferred by a model: bullish" in page.text_content()
    assert "<mark" in console.get(page.xpath("//a[contains(@href, '#quote')]/@href")[0]).text


def test_a_pin_of_release_0_1_0_is_made_afresh_once_and_then_binds(app, tx, value, monkeypatch):
    files = Jsonb({"report.json": (OLD / "report.json").read_text()})
    frozen = (OLD / "inputs.json").read_text()
    tx.execute("insert into signal_pins values (%s, %s, %s, now())", [MONDAY, frozen, files])
    with monkeypatch.context() as broken:
        broken.setattr("viska_pipeline.fund.signals.wording.ROWS_SHOWN", 1)
        with pytest.raises(Halt, match="built-in"):
            compare_pins(app.db)
    assert value("select edition from signal_pins") is None

    assert "pinned afresh" in delivery.deliver(open_run(app, TUESDAY, TUESDAY), "slack")["detail"]
    assert "pinned afresh" in value("select outbox::text from outbox")
    assert "Calls changed on ANVL" in value("select change from signal_pins")
    assert compare_pins(app.db).endswith(f"and the pin of {MONDAY}.")
    tx.execute("""update signal_pins set files = files || '{"report.md": ""}'""")
    with pytest.raises(Halt, match=f"the pin of {MONDAY} no longer"):
        compare_pins(app.db)


def test_a_report_of_release_0_1_0_opens(app, tx, add_note, read, value):
    add_note(MONDAY, "westmark", "The weather has been mild for the whole of this month.")
    stored = (OLD / "report.json").read_text()
    for parcel_id in set(re.findall(r"sha1:\w+", stored)):
        stored = stored.replace(parcel_id, value("select parcel_id from okf_parcels"))
    store.save_report(tx, MONDAY, ["attention", "Old.", "", "", stored], app.now())
    page = text_of(read("/fund/signals"))
    assert "ANVL Downgrade to Sell from Hold" in page and "3 reports came" in page
