"""The Sources page. Only connectors at loopback addresses are tried or pulled."""

import re

import pytest
from playwright.sync_api import expect

from viska_pipeline.demo.simulators.base import Reply, Simulator

ROW = {
    "instrument": "2027000001",
    "filed": "2027-03-08",
    "grantee": "SAMPLE <b>ALEX",
    "address": "9 Ash St, Round Rock, TX 78664",
}
REPLIES = {
    "Williamson": Reply({"results": [ROW]}),
    "Travis": Reply("Not here", 404),
    "Hays": Reply("Forbidden", 403),
    "Bell": Reply({"results": []}),
}


class Sites(Simulator):
    def answer(self, call):
        return REPLIES.get(call.path.strip("/"), Reply("", 404))

    def settings(self):
        shared = {"type": "lis_pendens", "kind": "list", "pause_seconds": 0}
        shared |= {"terms": "Invented terms.", "fields": {name: f"{{{name}}}" for name in ROW}}
        connectors = {
            f"{county.lower()}-lis-pendens": shared
            | {"county": county, "url": f"{self.url}/{county}"}
            for county in REPLIES
        }
        return {"filings": {"connectors": connectors}}


@pytest.fixture
def sites():
    with Sites() as simulator:
        yield simulator


@pytest.fixture
def config(sites):
    return [sites.settings()]


def row_of(page, name):
    return re.search(rf'(?s)data-row href="/sources/{name}">.*?</tr>', page)[0]


def test_a_moved_a_blocked_and_an_empty_source_each_show_truly(app, read, post, sites):
    fresh = read("/sources")
    assert "Needs attention" not in fresh and "Off" in row_of(fresh, "bell-lis-pendens")
    assert "tccsearch.org" in row_of(fresh, "travis-mechanics-lien")
    assert "switched off" in post("/sources/bell-lis-pendens/pull", 422)["reason"]
    assert sites.calls == []

    for county in REPLIES:
        post(f"/sources/{county}-lis-pendens/on")
        post(f"/sources/{county}-lis-pendens/pull")
    app.apply_pending(["pull"])
    app.apply_pending(["filings"])
    page = read("/sources")
    working = row_of(page, "williamson-lis-pendens")
    assert "Working" in working and "1 lead" in working and "Mar 10, 2027" in working
    assert "Failed" in row_of(page, "travis-lis-pendens")
    assert "Blocked" in row_of(page, "hays-lis-pendens")
    assert "Works, but empty" in row_of(page, "bell-lis-pendens")
    attention = page[page.index("Needs attention") : page.index('aria-label="Counties"')]
    assert re.findall(r'href="/sources/(\w+)', attention) == ["travis", "hays"]
    assert "404" in attention and "403" in attention


def test_days_that_no_page_of_results_covered_are_a_gap(gateway, read):
    headers = ["Doc Number", "Doc Type", "Recorded Date", "Grantor"]
    for day in (1, 5):
        table = [headers, [f"202700000{day}", "FEDERAL TAX LIEN", f"3/{day}/2027", "ROE JO"]]
        page = {"url": "https://bell.tx.publicsearch.us/results", "tables": [table]}
        assert gateway.post("/portal-results", json=page).json()["ok"]
    row = row_of(read("/sources"), "bell-federal-tax-lien")
    assert "Mar 1, 2027 to Mar 5, 2027" in row and "Missing Mar 2, 2027 to Mar 4, 2027" in row


def test_a_source_is_tried_and_switched_on_beside_its_terms(page, sites, rows):
    page.goto("/sources/travis-lis-pendens")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator(".callout.bad")).to_contain_text("404")

    page.goto("/sources/williamson-lis-pendens")
    expect(page.locator(".ruled")).to_contain_text(f"{sites.url}/Williamson")
    expect(page.locator(".ruled")).to_contain_text("Invented terms.")
    page.get_by_role("button", name="Try it").click()
    expect(page.get_by_text("SAMPLE <b>ALEX")).to_be_visible()
    assert rows("SELECT FROM inbox") == []
    page.get_by_role("button", name="Switch on").click()
    page.get_by_role("button", name="Switch off").click()
    expect(page.get_by_role("status")).to_contain_text("It is off")
