"""Themes, the graph, the join and the reports, on frozen inputs."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from lxml import html
from markdown_it import MarkdownIt

from tests.fund.signals.making import DAY, hold, make_book, make_day, note
from tests.fund.signals.scoring import compare
from viska_pipeline.fund.signals import regression
from viska_pipeline.fund.signals.day import open_days
from viska_pipeline.fund.signals.graph import build
from viska_pipeline.fund.signals.report import render, summarise

SELL, BUY = "We downgrade Nvidia to Sell.", "We rate Nvidia Buy."
LONG = make_book(hold("NVDA", 100))


def flags(*notes, book=LONG):
    return {(flag.kind, flag.symbol) for flag in make_day(*notes, book=book).flags}


def test_themes_follow_the_vocabulary():
    body = "Rate cuts help data-centers. He said ai, and 9x EV/EBITDA. Uranium is tight."
    found = {theme.subject for theme in make_day(note(body)).themes}
    assert found == {"Interest rates", "AI infrastructure", "Commodities"}
    (own,) = make_day(note(body), vocabulary={"Nuclear": ("uranium",)}).themes
    assert (own.subject, own.quote) == ("Nuclear", "Uranium is tight.")


def test_edges_weigh_tier_and_recency():
    notes = [
        note("Nvidia, one."),
        note("Nvidia, two.", source="blog", tier="commentary"),
        note("Nvidia, three.", age=7),
        note("Nvidia, four.", published=DAY - timedelta(days=14)),
    ]
    graph = build(make_day(*notes).entries)
    weights = [weight for _, end, weight in graph["edges"] if end == "instrument:NVDA"]
    assert weights == [1.0, 0.5, 0.5, 0.25]
    assert {"id": "instrument:NVDA", "weight": 2.25} in graph["nodes"]


def test_a_report_sent_again_counts_once():
    first = note(f"Prepared for ann@fund.example\n\n{SELL}", age=2)
    again = note(f"Prepared for bo@fund.example\n\n{SELL}", title="FW: note")
    day = make_day(first, again, book=LONG)
    assert day.resent == {again[0].parcel_id: first[0].parcel_id}
    assert (day.views, day.exposures[0].parcels) == ([], 1)
    assert render(day).headline == "Nothing new: only re-sent reports arrived."


def test_a_corrected_copy_is_resent_only_while_its_calls_are_the_same():
    first = note(f"{SELL} Chart 1.", age=1, published=DAY)
    assert make_day(first, note(f"{SELL} Chart 1, fixed.", published=DAY)).resent
    assert not make_day(first, note(f"{BUY} Chart 1.", published=DAY)).resent


@pytest.mark.parametrize(
    ("holding", "view", "opposed"),
    [
        (hold("NVDA", 100), SELL, True),
        (hold("NVDA", 100), BUY, False),
        (hold("NVDA", -100), BUY, True),
        (hold("NVDA", None, short=True), BUY, True),
        (hold("NVDA P", 5, underlying="NVDA", right="put"), "We rate NVDA Buy.", True),
        (hold("NVDA P", -5, underlying="NVDA", right="put"), "We rate NVDA Buy.", False),
        (hold("NVDA", 100), "We cut our Nvidia price target to $90.", True),
        (hold("NVDA", 100), f"{BUY} We cut our Nvidia price target to $90.", False),
    ],
)
def test_research_that_opposes_a_position(holding, view, opposed):
    assert (("opposed", "NVDA") in flags(note(view), book=make_book(holding))) is opposed


def test_positions_net_per_instrument():
    put = hold("NVDA P", 10, underlying="NVDA", right="put")
    book = make_book(hold("NVDA", 60), hold("NVDA", 50), put, hold("F", -200))
    found = [(one.symbol, one.direction, one.nav_share) for one in make_day(book=book).exposures]
    assert found == [("F", "short", -0.2), ("NVDA", "long", 0.1)]
    assert make_day(book=make_book(put, nav=None)).exposures[0].nav_share is None


def test_only_a_sources_latest_view_stands():
    assert flags(note(SELL, age=3), note(BUY)) == set()
    assert flags(note(BUY, age=3), note(SELL)) == {("opposed", "NVDA")}
    assert flags(note(BUY, age=3), note(SELL, published=DAY - timedelta(days=9))) == set()


def test_sources_disagree_only_in_their_own_voices():
    assert ("disagreement", "NVDA") in flags(note(SELL), note(BUY, source="south", age=5))
    relayed = note("Northgate upgraded Nvidia to Buy.", source="blog")
    assert ("disagreement", "NVDA") not in flags(note(SELL), relayed)


def test_a_large_position_needs_recent_coverage():
    book = make_book(hold("NVDA", 100), hold("MSFT", -50), hold("F", 49))
    stale = note("Microsoft grew.", age=20, published=DAY - timedelta(days=30))
    assert flags(note("Nvidia grew.", age=29), stale, book=book) == {("uncovered", "MSFT")}


def test_a_name_not_held_needs_several_sources():
    one, two = note("Nvidia and TSMC grew."), note("TSMC grew again.")
    assert flags(one, two) == set()
    assert flags(one, note("$TSM grew.", source="south")) == {("not_held", "TSM")}
    assert flags(one, note("$TSM grew.", source="south"), book=None) == set()


def test_a_new_position_is_looked_up_in_earlier_research():
    earlier, body = note("Microsoft grew.", age=1)
    today = make_day((earlier, body), book=make_book(hold("MSFT", 100))).inputs
    yesterday = replace(today, day=earlier.batch_date, book=LONG)
    first, second = open_days([yesterday, today], lambda _: body)
    assert (first.mentions, second.exposures[0].parcels) == ([], 1)


@pytest.mark.parametrize(("today", "warns"), [(9, True), (8, False), (0, False)])
def test_unusual_volume_only_warns(today, warns):
    usual = [note(f"Day {age}, {n}.", age=age) for age in range(1, 6) for n in range(2)]
    report = render(make_day(*usual, *(note(f"Note {n}.") for n in range(today))))
    assert ("Unusual volume" in report.files["report.md"]) is warns


def test_verdicts():
    verdicts = [render(make_day(*notes, book=LONG)).verdict for notes in ([], [note(BUY)])]
    assert verdicts == ["nothing_new", "clear"]
    day = make_day(note(SELL), book=LONG)
    report = render(day)
    assert (report.verdict, report.headline) == (
        "attention",
        "Calls changed on NVDA; research goes against the fund on NVDA.",
    )
    assert json.loads(report.files["report.json"])["flags"][0]["evidence"][0]["quote"] == SELL
    assert "NVDA (long 10.0%): North: Downgrade to Sell.\nAgainst the position: NVDA." in summarise(
        [day]
    )


def test_outside_text_stays_text():
    markup = "<script>x()</script> ![a](https://example.com/p.png) | <img src=x>"
    day = make_day(note(f"We downgrade Nvidia to Sell, {markup}", title=markup), book=LONG)
    files = render(day).files
    for page in (files["report.html"], MarkdownIt().render(files["report.md"])):
        tree = html.fromstring(page)
        assert not tree.xpath("//script | //img | //link")
        assert all(link.startswith("/fund/") for link in tree.xpath("//a/@href"))
        assert markup in tree.text_content()


def test_the_built_in_pin_holds():
    pin = regression.read_shipped()
    assert list(regression.find_differences(pin, regression.recompute(pin.frozen))) == []


@pytest.mark.parametrize("name", ["tuning.tsv", "held_out.tsv"])
def test_precision_on_the_labelled_sentences(name):
    for found, labelled in compare(name).values():
        assert len(found & labelled) >= 0.97 * len(found)
        assert len(found & labelled) >= 0.9 * len(labelled)


def test_a_bank_that_signs_its_note_has_not_covered_its_own_shares():
    body = "JPMorgan Equity Research\n\nNvidia is shipping on time."
    for source, subjects in [("j-p-morgan", ["NVDA"]), ("north", ["JPM", "NVDA"])]:
        day = make_day(note(body, source=source), book=make_book(hold("JPM", 9), hold("NVDA", 9)))
        assert [mention.subject for mention in day.mentions] == subjects
