"""What counts as news, and how the report says it."""

import json
import random
from dataclasses import replace

import pytest
from lxml import html
from markdown_it import MarkdownIt

from tests.fund.signals.making import hold, make_book, make_day, note
from viska_pipeline.fund.signals.day import open_days
from viska_pipeline.fund.signals.morning import Morning
from viska_pipeline.fund.signals.quoting import find_point
from viska_pipeline.fund.signals.report import render, summarise
from viska_pipeline.fund.signals.wording import Wording

BOOK = make_book(hold("NVDA", 100), hold("MSFT", -200))
SELL = "We downgrade Nvidia to Sell from Hold."
TARGET = "We rate Nvidia Buy, with a price target of {}."


def news(*notes, book=BOOK):
    found = Morning(Wording(make_day(*notes, book=book))).news
    return [f"{one.symbol} {line.phrases[0]}" for one in found for line in one.lines]


@pytest.mark.parametrize(
    ("earlier", "today", "said"),
    [
        ("", SELL, "Downgrade to Sell from Hold"),
        ("", "We initiate coverage of Nvidia with a Buy rating.", "Initiated at Buy"),
        ("", "We rate Nvidia Buy. It has risen since our initiation.", None),
        (SELL, f"As we said, orders slow. {SELL}", None),
        ("We rate Nvidia Buy.", "We rate Nvidia Outperform.", None),
        ("We rate Nvidia Buy.", "We rate Nvidia Hold.", "Downgrade to Hold from Buy in its last"),
        (TARGET.format("$100"), TARGET.format("$120"), "Target raised to $120 from $100 in its"),
        (TARGET.format("$100"), TARGET.format("$100.00"), None),
        (TARGET.format("€100"), TARGET.format("$120"), None),
        (TARGET.format("$100"), TARGET.format("$120 per ADR"), None),
        (TARGET.format("$1,000"), TARGET.format("$100"), None),
    ],
)
def test_a_change_is_stated_or_differs_from_the_houses_last_note(earlier, today, said):
    found = news(note(earlier or "Mild weather.", age=3), note(today))
    assert [line.startswith(f"NVDA {said}") for line in found] == [True] * bool(said), found


def test_another_houses_call_is_no_earlier_value():
    assert news(note("We rate Nvidia Buy.", "south", age=3), note("We rate Nvidia Hold.")) == []


def test_holdings_are_in_order_of_size_whatever_the_order_of_arrival():
    notes = [
        note(SELL),
        note("Microsoft met us. Microsoft is busy, and Microsoft is large.", "south"),
        note("We upgrade TSMC to Buy.", "west"),
    ]
    for seed in range(4):
        random.Random(seed).shuffle(notes)
        assert news(*notes) == ["MSFT No call read", "NVDA Downgrade to Sell from Hold"]


def test_a_flag_that_stood_yesterday_is_not_news_again():
    day = make_day(note(SELL, age=1), note("We rate Nvidia Sell.", "south"), book=BOOK)
    assert [flag.new for flag in day.flags if flag.kind == "opposed"] == [False]
    assert (render(day).verdict, "Against" in summarise([day])) == ("clear", False)


def test_a_position_opened_against_earlier_research_is_news():
    inputs = make_day(note(SELL, age=3), book=make_book(hold("NVDA", 100))).inputs
    (day,) = open_days([replace(inputs, earlier_book=make_book())], lambda _: SELL)
    assert render(day).headline == "Research goes against the fund on NVDA."


def test_a_want_of_coverage_is_news_on_the_day_that_the_last_note_lapses():
    inputs = make_day(book=make_book(hold("NVDA", 100))).inputs
    last, body = note("Nvidia grew.", age=30)
    days = open_days([replace(inputs, lapsed=(last,)), inputs], lambda _: body)
    assert [render(day).headline for day in days] == [
        "No recent coverage of NVDA.",
        "Nothing new: no research arrived.",
    ]


def test_every_parcel_is_in_every_format():
    notes = [note(f"Weather {n}.", title=f"Forecast {n:03}") for n in range(120)]
    again = note("Weather 1.", title="Forecast again")
    for text in render(make_day(*notes, again)).files.values():
        assert all(parcel.title in text for parcel, _ in (*notes, again))


def test_a_quoted_row_reads_as_a_table_under_its_header():
    table = "| Company | Rating | Target |\n|---|---|---|\n| Apple | Buy | $9 |\n"
    files = render(make_day(note(f"{table}| Nvidia | Sell | $5 |\n"), book=BOOK)).files
    rows = [["Company", "Rating", "Target"], ["Nvidia", "Sell", "$5"]]
    assert list(json.loads(files["report.json"])["tables"].values()) == [rows]
    for page in (files["report.html"], MarkdownIt("js-default").render(files["report.md"])):
        shown = html.fromstring(page).xpath("(//blockquote | //li)//tr")
        assert [[cell.text for cell in row] for row in shown] == rows


def test_a_caption_or_a_legal_notice_is_no_opening_point():
    point = "Orders have doubled since the spring, and the plant is full."
    caption = "Figure 1: Orders by quarter, as the company reports them."
    notice = "This report is not meant for anybody who lives on the moon."
    assert find_point(f"{caption}\n\n{notice}\n\n{point}") == point


@pytest.mark.parametrize(
    ("printed", "amount", "currency"),
    [("CHF 1'250", 1250, "CHF"), ("Rs 1,25,000", 125_000, "INR"), ("45 dollars", 45, None)],
)
def test_a_calls_target_is_the_whole_figure(printed, amount, currency):
    (call,) = make_day(note(TARGET.format(printed), title="Nvidia: busy")).calls
    assert (call.target, call.currency) == (amount, currency)


@pytest.mark.parametrize(
    ("body", "is_resent"),
    [
        ("<!-- page 1 -->\n\n![Figure on page 1](figures/{}-p1-1.jpg)", False),
        ("# Chart pack\n\n![Chart: 10 20 {0}](figures/{0}-p1-1.png)", False),
        ("# Desk\n\nWe buy Nvidia @{}.", False),
        ("# Chart pack\n\n![Chart: 10 20](figures/{0}-p1-1.png)\n\nFor al{0}@fund.example", True),
    ],
)
def test_notes_that_differ_only_in_pictures_or_prices_are_not_resent(body, is_resent):
    assert bool(make_day(note(body.format(11)), note(body.format(22))).resent) == is_resent
