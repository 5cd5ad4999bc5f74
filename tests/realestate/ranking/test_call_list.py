import random
from datetime import date, timedelta

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads.routing import suppress
from viska_pipeline.realestate.ranking import call_list, plans
from viska_pipeline.realestate.ranking.buyers import match_lead
from viska_pipeline.realestate.ranking.call_list import Filters, read_page
from viska_pipeline.realestate.ranking.rules import Buyer, House, choose_buyers


@pytest.fixture
def walk(app, tx):
    def go(limit=7, **filters):
        ids, after = [], None
        while True:
            page = read_page(tx, Filters(**filters), app.now(), after, limit)
            ids += [lead["lead_id"] for lead in page.leads]
            if (after := page.next) is None:
                return ids

    return go


@pytest.fixture
def three(load):
    load(
        {"Address": "1 Oak St", "Owner": "Ann O'Neil", "Phone": "512-555-0101", "Vacant": "y"},
        {"Address": "2 Elm Dr", "Owner": "José Peña", "Phone": "512-555-0102"},
        {"Address": "3 Elm Dr", "Owner": "Cy Young", "Phone": "512-555-0103"},
        {"Address": "4 Elm Dr", "Owner": "No Phone"},
    )


def test_every_filter_pages_as_a_plain_sort_would(load, box, rows, walk, monkeypatch):
    monkeypatch.setattr(call_list, "_HEAD_ROWS", 20)
    dice = random.Random(6)
    for name in ("probate", "vacant", "misc"):
        houses = (
            {
                "Address": f"{n} {('Oak', 'Elm', 'Ash')[n % 3]} St",
                "Zip": ("78664", "78701")[n % 2],
                "Phone": f"512555{1000 + n}" if n % 7 else "",
                "Beds": dice.randint(1, 5),
                "Baths": dice.randint(1, 3),
                "Equity Percent": dice.randint(0, 99),
            }
            for n in dice.sample(range(1, 120), 60)
        )
        load(*houses, name=name)
    box()
    everyone = sorted(
        rows("select * from master"),
        key=lambda m: (
            m["call_tier"],
            -m["motivation_score"],
            -(m["buybox_score"] or 0),
            m["lead_id"],
        ),
    )
    cases = [
        ({}, lambda m: True),
        ({"county": "travis county, TX"}, lambda m: m["county"] == "Travis"),
        ({"list": "Probate"}, lambda m: "probate" in m["lists"]),
        ({"tier": "t5"}, lambda m: m["call_tier"] == "T5"),
        ({"search": "st"}, lambda m: True),
        ({"search": "ELM"}, lambda m: "Elm" in m["address"]),
        (
            {"search": "oak aus", "list": "vacant", "tier": "T4", "county": "Travis"},
            lambda m: "Oak" in m["address"] and "vacant" in m["lists"] and m["zip"] == "78701",
        ),
    ]
    for filters, wanted in cases:
        expected = [lead["lead_id"] for lead in everyone if wanted(lead)]
        assert expected
        assert walk(**filters) == expected, filters


def test_search_takes_what_a_person_types(three, walk, tx):
    found = {
        "o'neil": [1],
        "PEÑA": [2],
        "jose pena": [2],
        "elm drive": [2, 3],
        "elm": [2, 3],
        "you": [3],
        "(512) 555-0102": [2],
        "3 Elm Drive, Round Rock TX": [3],
        "lead 1": [1],
        "78664": [1, 2, 3],
        "'; drop table leads --": [],
        "\\": [],
        "a:* | !b & (": [],
        "&&": [],
        "%": [],
    }
    assert {text: walk(search=text) for text in found} == found
    assert call_list.list_choices(tx) == {"counties": ["Williamson"], "lists": ["misc"]}


@pytest.mark.parametrize(
    "filters", [{"tier": "T9"}, {"search": "x" * 201}, {"search": "a\0b"}, {"county": "\0"}]
)
def test_a_bad_filter_is_refused(walk, filters):
    with pytest.raises(Refused):
        walk(**filters)


def test_a_suppressed_lead_is_gone_before_it_is_rescored(app, tx, three, walk):
    suppress(tx, ["+15125550101"], "opt_out", "a text", app.now())
    tx.execute("delete from score_backlog")
    assert walk() == [2, 3]


def test_an_owner_who_opted_out_by_email_is_not_called(app, tx, three, load, walk):
    load({"Address": "2 Elm Dr", "Email": "jose@example.com"}, name="emails")
    suppress(tx, ["jose@example.com"], "opt_out", "an email", app.now())
    assert walk() == [1, 3]


def test_outcomes_order_the_list(app, tx, clock, three, walk):
    plans.rest(tx, 1, app.now() + timedelta(days=1), "no answer")
    plans.call_back(tx, 3, app.now() + timedelta(hours=2), "asked for 2 pm")
    assert walk() == [2]
    clock.advance(hours=25)
    assert walk(limit=1) == walk() == [3, 1, 2]
    assert walk(search="oak") == [1]
    plans.finish(tx, 3, "not interested")
    assert walk() == [1, 2]
    plans.clear(tx, 3)
    assert walk() == [1, 2, 3]


def test_the_route_serves_the_operator_alone(three, gateway):
    answer = gateway.get("/call-list", params={"limit": 2}).json()
    assert [(lead["phone"], lead["screening"]) for lead in answer["leads"]] == [
        ("+15125550101", "scrubbed 2026-09-10 (national only; no Texas list)"),
        ("+15125550102", "scrubbed 2026-09-10 (national only; no Texas list)"),
    ]
    rest = gateway.get("/call-list", params={"after": answer["next"]}).json()
    assert ([lead["lead_id"] for lead in rest["leads"]], rest["next"]) == ([3], None)
    assert gateway.get("/call-list", params={"limit": 9999}).status_code == 422
    sender = {"Authorization": "Bearer test-webhook-token"}
    assert gateway.get("/call-list", headers=sender).status_code == 401


def test_buyers_are_matched_by_place_likeness_and_activity():
    today, lately = date(2026, 9, 10), date(2026, 8, 1)
    like = {"beds": (3, 4), "baths": (2, 2), "sqft": (1500, 1900)}
    buyers = [
        Buyer("a", "Elsewhere", "78613", 5, lately, **like),
        Buyer("b", "Mansions", "78664", 9, lately, (5, 6), (4, 5), (4000, 5000)),
        Buyer("c", "Local", "78664", 3, lately, **like),
        Buyer("c", "Local", "78613", 9, lately, **like),
        Buyer("d", "Lapsed", "78664", 3, date(2020, 1, 1), **like),
    ]
    matches = choose_buyers(House("78664", "Williamson", "TX", 3, 2, 1650), buyers, today, 5)
    assert [match.name for match in matches] == ["Local", "Lapsed", "Elsewhere"]
    assert matches[0].why == (
        "bought 3 in 78664, the last on 2026-08-01, alike in beds and baths and sqft"
    )


def test_a_captured_buyer_matches_before_any_deed_is_pulled(app, tx, three, gateway):
    assert match_lead(tx, 1, app.now()) == []
    comment = "Cash buyer here, I buy in 78664. Call 512-555-0190"
    capture = {
        "capture_type": "thread",
        "url": "https://www.facebook.com/groups/1/posts/2",
        "post": {
            "author": "Pat",
            "profile_url": "https://facebook.com/pat",
            "text": "3/2 in 78664",
        },
        "comments": [
            {"author": "Bo Lin", "profile_url": "https://facebook.com/bo", "text": comment}
        ],
    }
    assert gateway.post("/fb-capture", json=capture).json()["ok"]
    (match,) = match_lead(tx, 1, app.now())
    assert (match.name, match.why) == ("Bo Lin", "said that they buy in 78664")
