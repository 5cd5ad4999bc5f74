"""A note's one call, however its house prints it."""

import random
from pathlib import Path

import pytest

from tests.fund.signals.making import note
from viska_pipeline.fund.signals.model import Instrument, Quoted
from viska_pipeline.fund.signals.reader import Reader

BOOK = frozenset(
    Instrument(symbol, (name,))
    for symbol, name in {"ABRL": "ABRELLO INC", "CRVN": "CORVANE LTD", "LRMR": "LORIMER"}.items()
)
PAGES = [
    (*head.split(" | "), body + "\n")
    for page in Path(__file__)
    .with_name("labelled")
    .joinpath("calls.txt")
    .read_text("utf-8")
    .split("\n== ")[1:]
    for head, _, body in [page.partition("\n")]
]


def read(body, title="Update", **about):
    if "<!-- page 2" in body and "<!-- page 1" not in body:
        body = f"<!-- page 1 -->\n\n{body}"
    parcel, _ = note(body, title=title, **about)
    reading = Reader(lambda _: body, BOOK, {}).read(parcel, BOOK)
    quoted = (
        [one for one in vars(reading.call).values() if isinstance(one, Quoted)]
        if reading.call
        else []
    )
    for one in (*quoted, *reading.views):
        assert one.quote and (body.startswith(one.quote, one.offset) or one.quote == title)
    return reading


def say(reading, relayed=False):
    return {
        f"{one.subject} {one.kind} {one.rating or one.target}" + f" < {one.prior}" * bool(one.prior)
        for one in reading.views
        if relayed or not one.reported
    }


@pytest.mark.parametrize(
    ("title", "views", "body"), [page[1:] for page in PAGES], ids=[page[0] for page in PAGES]
)
def test_a_front_page_gives_its_call(title, views, body):
    assert say(read(body, title)) == {f"ABRL {one}" for one in views.split("; ") if one != "-"}


def test_each_part_of_a_call_keeps_its_own_words():
    call = read(
        "3 March 2026\n\n# Costs bite\n\nAbrello (ABRL US)\n\n| Rating | Sell |\n|---|---|\n"
        "| Previous | Hold |\n| 12m target (HKD) | 41.00 |\n| Prior | 46.00 |\n"
    ).call
    parts = (call.subject, call.rating, call.prior_rating, call.target, call.prior_target)
    assert [(one.value, one.quote) for one in (*parts, call.horizon, call.dated)] == [
        ("ABRL", "Abrello (ABRL US)"),
        ("Sell", "Rating | Sell"),
        ("Hold", "Previous | Hold"),
        ("HKD 41.00", "12m target (HKD) | 41.00"),
        ("46.00", "Prior | 46.00"),
        ("12m", "12m target (HKD) | 41.00"),
        ("2026-03-03", "3 March 2026"),
    ]
    assert call.currency == "HKD"


def test_a_note_on_one_company_says_when_its_call_was_not_read():
    call = read("# Abrello: trip notes\n\nWe met Abrello.", "Abrello: trip notes").call
    assert (call.subject.value, call.rating, call.target) == ("ABRL", None, None)
    assert read("Abrello and Corvane report next week.").call is None
    assert read("# Abrello\n\nRating: Buy", "Abrello", tier="commentary").call is None


def test_a_broker_that_is_held_is_not_the_subject_of_its_own_note():
    body = "# Lorimer\n\nLorimer Equity Research\n\nAbrello (ABRL US)\n\nRating: Buy\n"
    assert say(read(body, source="lorimer-securities")) == {"ABRL rating Buy"}


def test_the_history_gives_the_earlier_target_only_when_the_page_says_it_changed():
    history = (
        "\n\n<!-- page 2 -->\n\n| Date | Rating | Target |\n|---|---|---|\n"
        "| 04-Feb-25 | Buy | 20 |\n| 09-Jan-26 | Buy | 25 |\n| 02-Mar-26 | Buy | 30 |\n"
    )
    assert say(read(f"We have a revised target price of $30.{history}", "Abrello")) == {
        "ABRL target_raised $30 < 25"
    }
    assert say(read(f"We have a target price of $30.{history}", "Abrello")) == {"ABRL target $30"}


@pytest.mark.parametrize(
    ("text", "views"),
    [
        ("Lorimer Maintains Buy, $46 PT on Abrello on Orders", {"rating Buy", "target $46"}),
        ("Northgate Initiates Abrello at Sell, Announces $33 PT", {"rating Sell", "target $33"}),
        ("Abrello shares fell after Northgate downgraded the stock to Sell.", {"downgrade Sell"}),
        ("We sold our whole stake in Abrello.", {"rating Bearish"}),
        ("We have not sold our whole stake in Abrello.", set()),
        ("| Opinion | Ticker |\n|---|---|\n| Sell | ABRL |\n", {"rating Sell"}),
    ],
)
def test_wires_and_letters_are_read_by_sentence(text, views):
    assert say(read(text), relayed=True) == {f"ABRL {one}" for one in views}


@pytest.mark.parametrize(
    ("noise", "twin"),
    [
        ("![Chart: Zembla (ZMBH US) 2%](a.png)", "Zembla (ZMBH US) 2%"),
        ("| Zembla (ZMBH US) | 2% |", "| Zembla (ZMBH US) | won 2% of orders |"),
        ("#$ZMBH&417$#", "Buy $ZMBH."),
        ("## INDUSTRY COVERAGE: Homes\n\nZembla (ZMBH.N)", "## Homes\n\nZembla (ZMBH.N)"),
        (
            "<!-- page 2 -->\n\nRequired Disclosures\n\n<!-- page 3 -->\n\n# Ratings\n\n(ZMBH.N)",
            "<!-- page 2 -->\n\nRequired Disclosures\n\n<!-- page 3 -->\n\n# Homes\n\n(ZMBH.N)",
        ),
    ],
)
def test_labels_lists_and_stray_signs_are_not_mentions(noise, twin):
    assert read(f"Orders rose.\n\n{noise}\n").mentions == ()
    assert [one.subject for one in read(f"Orders rose.\n\n{twin}\n").mentions] == ["ZMBH"]


def test_shuffled_pages_give_at_most_one_call_and_true_quotes():
    chance = random.Random(15)
    lines = [line for page in PAGES for line in page[3].split("\n")]
    for _ in range(150):
        cut = [line[: chance.choice([9, 200, 200])] for line in chance.sample(lines, 25)]
        reading = read("\n".join(["# Abrello", *cut]), "Abrello")
        if reading.call and reading.call.rating:
            own = {
                one.rating for one in reading.views if one.subject == "ABRL" and not one.reported
            }
            assert own - {None} == {reading.call.rating.value}
