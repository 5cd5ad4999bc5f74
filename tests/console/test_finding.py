"""Any lead is found, noted, acted on and exported from the Leads page."""

import csv
import re

import pytest
from playwright.sync_api import expect

from viska_pipeline.realestate.finding import browsing
from viska_pipeline.realestate.leads import folding, history
from viska_pipeline.wiring.realestate.ranking.feature import rescore

MORE = """\
Address,City,Zip,Owner,Email,APN,Auction Date
4 Ash Dr,Kyle,78640,José O'Neil,jose.oneil@example.com,00-123-456,2027-04-06
,,,Nora Broken,,,
"""


@pytest.fixture
def more(leads, ingest):
    return ingest("leads", "more.csv", MORE)


@pytest.fixture
def find(read):
    def go(**query):
        found = re.findall(r'href="/leads/(\d+)" data-row', read("/leads", **query))
        return list(map(int, found))

    return go


@pytest.fixture
def export(console):
    return lambda path, **query: list(
        csv.DictReader(console.get(path, params=query).text.lstrip("\ufeff").splitlines())
    )


def test_one_search_finds_a_lead_at_any_stage_or_door(more, post, find):
    post("/leads/2/outcome", outcome="not_interested")
    found = {
        **{key: [2] for key in ("lee par", "0102", "555-0102", "(512) 555-0102", "lead 2")},
        **{key: [4] for key in ("jose o'neil", "jose.on", "123456", "00-123-456", "ash drive")},
        "0111": [1],
        **{key: [3, 2, 1] for key in ("512-555", "555-01", "125550", "2 555 0")},
        "nora": [5],
        **{key: [] for key in ("444-0102", "%", "\\", "a:* | !b & (", "&&")},
    }
    assert {text: find(q=text) for text in found} == found


def test_filters_combine(more, post, find, read):
    post("/leads/2/outcome", outcome="not_interested")
    assert find() == [5, 4, 3, 2, 1]
    assert find(stage="not_interested") == find(reached="contacts", county="Williamson") == [2]
    assert find(stage="new") == [4, 3, 1]
    assert find(county="Hays", list="absentee") == [3]
    assert find(signal="probate") == [1]
    assert find(auction="2027-04-06") == find(sort="auction") == [4]
    assert find(state="master", county="Hays") == [4, 3]
    assert find(auction_by="2027-04-05") == find(reached="leads", to="2020-01-01") == []
    assert find(**{"import": more.id}) == [5, 4]
    assert find(**{"import": more.id, "state": "error"}) == find(county="(unknown)") == [5]
    assert find(tier="T4", sort="oldest") == [1, 2, 3, 4]
    for bad in ({"stage": "x"}, {"q": "a\0"}, {"auction": "soon"}, {"only": "1;2"}):
        read("/leads", 422, **bad)


@pytest.mark.parametrize("sort", ["newest", "oldest", "best"])
def test_pages_add_up_to_the_whole_view(app, more, monkeypatch, sort):
    monkeypatch.setattr(browsing, "PAGE_ROWS", 1)
    monkeypatch.setattr(browsing, "_HEAD_ROWS", 2)
    rescore(app)
    for narrowed, total in (({}, 5), ({"county": "Hays"}, 2), ({"q": "oak"}, 2)):
        with app.db.transaction() as tx:
            finder = browsing.Finder(tx, browsing.View(sort=sort, **narrowed), app.now())
            walked, after = [], browsing.START
            while after is not None:
                page, after = finder.read_page(after)
                walked += page
            assert walked == finder.list_all() and len(walked) == total


def test_a_broad_source_gives_way_to_the_tags(more, find, monkeypatch):
    monkeypatch.setattr(browsing, "_NARROW", 1)
    assert find(county="Hays", **{"import": more.id}) == [4]


def test_auctions_are_paged_by_date(more, app, monkeypatch):
    monkeypatch.setattr(browsing, "PAGE_ROWS", 1)
    with app.db.transaction() as tx:
        tx.execute("update leads set auction_date = '2027-05-04' where lead_id < 3")
        finder = browsing.Finder(tx, browsing.View(sort="auction"), app.now())
        first, after = finder.read_page()
        assert (first, finder.read_page(after)[0]) == ([4], [1])


def test_an_export_holds_the_view_and_no_barred_number(more, post, find, export, read):
    post("/leads/2/outcome", outcome="do_not_contact")
    barred, allowed = exported = export("/leads.csv", q="oak")
    assert [int(row["Lead ID"]) for row in exported] == find(q="oak") == [2, 1]
    assert allowed["Phone"].endswith("5125550101") and not allowed["Withheld"]
    assert barred["Withheld"].startswith("phone: ") and "0102" not in str(barred)
    assert "Withheld: " in read("/leads", q="oak")


def test_the_call_export_carries_a_promise(leads, post, clock, export):
    post("/leads/3/outcome", outcome="call_back", at="2027-03-10T09:30", note="Ask for Ida")
    clock.advance(hours=2)
    promises = [
        (row["Promised For (Central)"], row["Call Note"]) for row in export("/export/calls.csv")
    ]
    assert promises == [("2027-03-10 09:30", "Ask for Ida"), ("", ""), ("", "")]


def test_bulk_actions_touch_only_the_named_leads(app, more, post, find, value):
    post("/chosen-leads/set-aside", 422)
    post("/chosen-leads/set-aside", **{"tick-all": "1 3"})
    assert find(state="disqualified") == [3, 1]
    answer = post("/chosen-leads/restore", **{"tick-1": "1", "tick-2": "2"})
    assert "Restored 1 lead. Left 1 unchanged" in answer["notice"]
    assert find(state="disqualified") == [3]
    assert post("/chosen-leads/trace", **{"tick-4": "4"})["next"].startswith("/arrivals/")
    assert value("select count(*) from inbox where kind = 'tps'") == 1


def test_a_note_holds_off_an_undo_and_follows_a_merge(app, leads, post):
    post("/leads/2/notes", 422, body=" ")
    post("/leads/2/notes", body="Gate code 12")
    with app.db.transaction() as tx:
        assert folding.find_worked_on(tx, [1, 2]) == {2}
        folding.fold(tx, 2, 1)
        assert any(step.endswith("Note: Gate code 12") for step in history.tell(tx, 1)[1])


def test_a_lead_is_found_noted_and_viewed_by_keyboard(more, page):
    page.goto("/calls")
    page.keyboard.press("/")
    page.keyboard.type("moss\n")
    expect(page.locator("main")).to_contain_text("1 lead found by “moss”")
    page.wait_for_load_state()
    page.keyboard.type("jx")
    page.get_by_label("Note", exact=True).fill("<b>Has a dog</b>")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".noted")).to_have_text("<b>Has a dog</b>")
    page.get_by_role("link", name="Ida Moss").click()
    expect(page.locator("#notes")).to_contain_text("<b>Has a dog</b>")

    page.goto("/leads?county=Hays")
    page.get_by_role("button", name="Views").click()
    page.get_by_label("Name of this view").fill("South")
    page.get_by_role("button", name="Save this view").click()
    expect(page.locator(".tabs [aria-current]")).to_have_text("South")
