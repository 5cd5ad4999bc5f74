"""What a position is, and which positions are one instrument."""

import random
from dataclasses import fields
from decimal import Decimal

import pytest

from tests.fund.signals.making import make_book, make_day, note
from viska_pipeline.fund.book.contracts import Contract
from viska_pipeline.fund.signals.identity import identify, resolve
from viska_pipeline.fund.signals.model import Holding, Instrument


def hold(symbol, name="", **more):
    return Holding(symbol, name, Decimal(100), **more)


TAVERICK = hold("TVK", "TAVERICK & CO INC", isin="US0000000010", conid="1", market="US")
TOVIK = hold("TVK", "TOVIK CHEMIE AG", isin="DE0000000017", conid="2", market="DE")
PELLAM = hold("9872", "PELLAM GAMES CO LTD", isin="JP0000000011", market="JP")
ADR = hold("PLMG", "PELLAM GAMES-SPON ADR", isin="US0000000028", market="US", is_receipt=True)
CASES = {
    "namesakes": ([TAVERICK, TOVIK], "TVK.US TVK.DE"),
    "by contract id": ([hold("X", conid="1"), hold("X", conid="2")], "X.1 X.2"),
    "by market": ([hold("X", market="US"), hold("X", market="GB")], "X.US X.GB"),
    "two accounts": ([TAVERICK, hold("TVK")], "TVK TVK"),
    "two listings": ([TAVERICK, hold("TV8", isin=TAVERICK.isin, market="DE")], "TVK TVK"),
    "an option": (
        [TAVERICK, TOVIK, hold("TVK P", underlying="TVK", conid="2", right="put")],
        "TVK.US TVK.DE TVK.DE",
    ),
    "an option on nobody knows which": (
        [TAVERICK, TOVIK, hold("TVK P", underlying="TVK")],
        "TVK.US TVK.DE TVK",
    ),
    "a future": ([TAVERICK, hold("TVKZ6", underlying="TVK", kind="future")], "TVK.US TVK.FUT"),
    "an ADR": ([ADR, PELLAM], "9872 9872"),
    "an ADR alone": ([ADR, hold("PGI", "PELLAM GAMES INDIA LTD")], "PLMG PGI"),
    "an ADR with its name cut": (
        [
            hold("O", "ORMOND SEMICONDUCTOR-SP ADR", is_receipt=True),
            hold("2", "ORMOND SEMICONDUCTOR MANUFAC"),
        ],
        "2 2",
    ),
}


@pytest.mark.parametrize(("held", "symbols"), CASES.values(), ids=list(CASES))
def test_identity_whatever_the_order(held, symbols):
    expected = dict(zip(held, symbols.split(), strict=True))
    for seed in range(6):
        order = random.Random(seed).sample(held, len(held))
        found = identify(make_book(*order), ()).held
        assert [one.symbol for one in found] == [expected[one] for one in order]


@pytest.mark.parametrize(
    ("held", "watched", "symbols"),
    [
        ([TOVIK], Instrument("TVK", aliases=("Tovi",)), {"TVK"}),
        ([TOVIK], Instrument("TVK", ("Taverick",)), {"TVK", "TVK.DE"}),
        ([TOVIK], Instrument("TVK", isins=(TAVERICK.isin,)), {"TVK", "TVK.DE"}),
        ([TAVERICK, TOVIK], Instrument("TVK.DE", aliases=("Tovi",)), {"TVK.US", "TVK.DE"}),
        ([ADR, hold("9872", "PG HOLDINGS")], Instrument("9872", aliases=("PLMG",)), {"9872"}),
        ([ADR], Instrument("9872", ("Pellam Games",)), {"9872"}),
    ],
)
def test_the_watchlist_names_and_links(held, watched, symbols):
    assert {one.symbol for one in identify(make_book(*held), [watched]).instruments} == symbols


@pytest.mark.parametrize(
    ("held", "market", "subjects"),
    [
        ([TAVERICK, TOVIK], "DE", ("TVK.DE",)),
        ([TAVERICK, TOVIK], "", ()),
        ([TOVIK], "", ("TVK",)),
        ([TOVIK], "US", ("TVK.US",)),
    ],
)
def test_a_ticker_is_resolved_by_its_market(held, market, subjects):
    assert resolve("TVK", market, identify(make_book(*held), ()).held) == subjects


@pytest.mark.parametrize(
    ("held", "text", "subjects"),
    [
        ([TOVIK], "We downgrade Taverick (NYSE: TVK) to Sell.", ["TVK.US"]),
        ([TAVERICK, TOVIK], "We downgrade TVK GY to Sell.", ["TVK.DE"]),
        ([TAVERICK, TOVIK], "We downgrade Tovik Chemie (TVK) to Sell.", ["TVK.DE"]),
        ([TAVERICK, TOVIK], "We downgrade $TVK to Sell.", []),
        ([TOVIK], "We downgrade Tovik Chemie AG (NYSE: TVK) to Sell.", ["TVK"]),
        ([PELLAM], "We downgrade Pellam Games (PLMG US) to Sell.", ["9872"]),
        ([PELLAM, ADR], "We downgrade PLMG.O to Sell.", ["9872"]),
    ],
)
def test_a_view_is_put_on_the_right_company(held, text, subjects):
    day = make_day(note(text), book=make_book(*held))
    assert [(one.subject, one.rating) for one in day.views] == [(one, "Sell") for one in subjects]
    assert [one.subject for one in day.mentions] == subjects


@pytest.mark.parametrize("name", ["Pellam Games India", "Hindustan Pellam Games"])
def test_a_subsidiarys_ticker_is_not_an_adr(name):
    day = make_day(note(f"We like {name} (PGI US)."), book=make_book(PELLAM))
    assert "PGI" in {one.subject for one in day.mentions}


@pytest.mark.parametrize(
    ("category", "symbol", "more", "kind", "label"),
    [
        ("STK", "T", {}, "company", ""),
        ("STK", "DAX", {}, "company", ""),
        ("STK", "SPY", {}, "fund", ""),
        ("STK", "ABCD", {"sub_category": "ETF"}, "fund", ""),
        ("OPT", "SPY   261218P00500000", {}, "fund", ""),
        ("OPT", "SPXW  261218P05000000", {}, "index", "index"),
        ("OPT", "TVK   261218P00050000", {}, "company", ""),
        ("CFD", "IBUS500", {}, "index", "index"),
        ("FUT", "ZXH7", {"underlying_symbol": "ZX"}, "future", "futures"),
        ("BOND", "T 4 1/8 11/15/34", {}, "government", "US Treasury 4.125% due 2034"),
        ("BILL", "B 03/18/27", {}, "government", "US Treasury bill due 2027"),
        ("BOND", "T 4 11/15/34", {"isin": "US0000000010"}, "bond", ""),
        ("BOND", "TVK 4 11/15/34", {}, "bond", ""),
        ("CFD", "EUR.USD", {}, "cash", "cash"),
        ("CASH", "EUR.USD", {}, "cash", "cash"),
    ],
)
def test_only_a_company_needs_coverage(category, symbol, more, kind, label):
    blank = dict.fromkeys(field.name for field in fields(Contract))
    contract = Contract(**blank | more | {"asset_category": category, "symbol": symbol})
    assert (contract.kind, contract.label) == (kind, label)
    flags = make_day(book=make_book(hold(symbol, "Tavik", kind=kind))).flags
    assert [flag.kind for flag in flags] == ["uncovered"] * (kind == "company")


@pytest.mark.corpus
def test_the_shared_notes(shared):
    notes = [
        note(path.read_text().rpartition("---\n")[2], source=path.name)
        for path in sorted((shared / "cases" / "research").glob("v1[45]*"))
    ]
    day = make_day(*notes, book=make_book(hold("OSP", "OSPELLE SA", market="FR"), PELLAM))
    views = {(one.subject, one.rating) for one in day.views}
    assert views == {("OSP.US", "Sell"), ("9872", "Sell")}
    assert {one.symbol: one.parcels for one in day.exposures} == {"OSP": 0, "9872": 2}
    assert {(one.kind, one.symbol) for one in day.flags} == {
        ("opposed", "9872"),
        ("uncovered", "OSP"),
    }
