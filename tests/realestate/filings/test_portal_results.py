"""Results that the extension read. An address here is only text: nothing requests it."""

import random

import pytest

from viska_pipeline.realestate.filings.reading import portal
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Registry

REGISTRY = Registry(FilingsSettings())
BELL = "https://bell.tx.publicsearch.us/results"
TYPED = [
    ["Grantor", "Grantee", "Doc Type", "Recorded Date", "Doc Number"],
    ["EXAMPLE BANK", "SAMPLE ALEX", "LIS PENDENS", "6/29/2026", "2026999901"],
]
UNTYPED = [row[:2] + row[3:] for row in TYPED]


def read(url, *tables, **more):
    return portal.read_results(portal.Results(url=url, tables=tables, **more), REGISTRY)


@pytest.mark.parametrize(
    ("url", "county"),
    [
        (BELL, "Bell"),
        ("https://fortbend.tx.publicsearch.us/results", "Fort Bend"),
        ("https://www.tccsearch.org/RealEstate/SearchResults.aspx", "Travis"),
        ("https://cc.co.bastrop.tx.us/RealEstate/", "Bastrop"),
        ("https://burnetcountytx-web.tylerhost.net/web/", "Burnet"),
    ],
)
def test_the_address_gives_the_county_whatever_was_chosen(url, county):
    assert read(url, TYPED, choice="Hays County").county == county


@pytest.mark.parametrize("url", ["https://bell.ky.publicsearch.us/", "http://[", f"file:///{BELL}"])
def test_an_unknown_address_is_asked_about(url):
    with pytest.raises(portal.Unsure, match="Which county"):
        read(url, TYPED)


def test_rows_with_no_type_take_it_from_the_address_or_the_operator():
    assert read(f"{BELL}?department=FC", UNTYPED).doc_type == "trustee_sale"
    with pytest.raises(portal.Unsure) as asked:
        read(BELL, UNTYPED, choice="Hays: probate")
    assert all(choice.startswith("Bell: ") for choice in asked.value.choices)
    assert read(BELL, UNTYPED, choice="Bell: probate").doc_type == "probate"


def test_columns_in_any_order_among_any_other_tables_give_the_same_rows():
    chance = random.Random(1)
    for _ in range(50):
        order = chance.sample(range(5), 5)
        grid = [[row[at] for at in order] for row in TYPED]
        results = chance.choice([[grid], [grid[:1], grid[1:]], [[["Results"], *grid, grid[0]]]])
        other = [["word"] * chance.randint(1, 6)] * 2
        assert read(BELL, other, *results, other).rows == [dict(zip(*TYPED, strict=True))]


def test_a_silent_cap_is_seen_and_other_pages_are_none():
    assert read("https://cc.co.bastrop.tx.us/", TYPED + TYPED[1:] * 99).capped
    assert not read(BELL, TYPED, notice="1-1 of 130 results").capped


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ({"tables": [[*TYPED, ["A", "B"]]]}, "row 2 has 2 cells under 5 headers"),
        ({"tables": [TYPED[:1]]}, "no search results"),
        ({"entries": [{"heading": "Welcome", "columns": []}]}, "lacks a number"),
        (
            {"tables": [[*TYPED, ["A BANK", "ROE JO", "LIS PENDENS", "soon", "7"]]]},
            "could not be read",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_aloud(gateway, page, said):
    answer = gateway.post("/portal-results", json={"url": BELL, **page})
    assert (answer.status_code, answer.json()["ok"]) == (422, False)
    assert said in answer.json()["summary"]


def test_a_sale_date_in_the_grantees_place_is_no_party(gateway, rows):
    table = [
        ["Instrument #", "Date Filed", "Document Type", "Name\nAssociated Name"],
        [
            "2026999931",
            "07/02/2026",
            "NOTICE OF SUBSTITUTE TRUSTEE SALE",
            "[R] ROE JO\n[E] 08/04/2026",
        ],
    ]
    gateway.post("/portal-results", json={"url": "https://tccsearch.org/", "tables": [table]})
    assert rows("SELECT owner_name, auction_date::text FROM lis_pendens") == [
        {"owner_name": "ROE JO", "auction_date": "2026-08-04"}
    ]
