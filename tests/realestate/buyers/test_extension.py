"""The extension, loaded into Chromium, on a local page and against the real gateway."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from viska_pipeline.demo.simulators.base import Reply, Simulator

EXTENSION = Path(__file__).parents[3] / "extension"
PRESS = """async () => {
    const [tab] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
    chrome.action.onClicked.dispatch(tab);
}"""


class Site(Simulator):
    def answer(self, call):
        name = "portal_page.html" if "portal" in call.path else "group_page.html"
        page = Path(__file__).with_name(name).read_bytes()
        return Reply(page, headers={"Content-Type": "text/html"})


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=shutil.which("chromium"),
            args=[f"--disable-extensions-except={EXTENSION}", f"--load-extension={EXTENSION}"],
        )
        expect.set_options(timeout=30_000)
        yield context
        context.close()


@pytest.fixture
def worker(browser):
    return next(iter(browser.service_workers), None) or browser.wait_for_event("serviceworker")


@pytest.fixture
def page(browser):
    return browser.pages[0]


@pytest.fixture
def configure(page, worker, gateway):
    def save(token="test-webhook-token", expected="accepts the token"):
        page.goto(worker.url.replace("background.js", "options.html"))
        page.get_by_label("Gateway address").fill(str(gateway.base_url))
        page.get_by_label("Webhook token").fill(token)
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_contain_text(expected)

    return save


@pytest.fixture
def press(page, worker):
    def once(expected):
        page.evaluate("document.getElementById('viska-answer')?.remove()")
        worker.evaluate(PRESS)
        expect(page.locator("#viska-answer")).to_contain_text(expected)

    return once


@pytest.fixture
def show(page):
    """Draws one of the page's templates, as its own scripts would."""
    draw = "id => { stage.innerHTML = document.getElementById(id).innerHTML }"
    return lambda template: page.evaluate(draw, template)


def test_one_press_sends_what_is_in_view_and_shows_the_answer(page, configure, press, tx):
    with Site() as group:
        configure("wrong", "refuses this token")
        page.goto(f"{group.url}/groups/55/")
        press("missing or wrong token")

        configure()
        page.goto(f"{group.url}/groups/55/")
        press("Captured: 2 new commenters. ZIP 78664, Williamson County, TX.")
        press("Already captured: 0 new commenters.")
        page.locator("#second").evaluate("post => post.scrollIntoView()")
        press("Killeen suggests Bell County")
        page.get_by_text("Needs a roof.").select_text()
        press("kept for review")
        assert page.title() != "crawled"
        assert {call.path for call in group.calls} <= {"/groups/55/", "/favicon.ico"}

    posts = "SELECT capture_type, permalink_key, author, text, resolver_source FROM posts"
    assert tx.execute(f"{posts} ORDER BY post_id").fetchall() == [
        (
            "post",
            "facebook:9001",
            "Wes Seller",
            "Off-market 3/2, asking 76541.\nNeeds a roof.",
            "author_reply",
        ),
        ("post", None, "Pat Example", "Duplex in Killeen", "known_city"),
        ("selection", None, "", "Needs a roof.", "none"),
    ]
    assert tx.execute("SELECT profile_url, comments FROM commenters ORDER BY 1").fetchall() == [
        ("https://facebook.com/profile.php?id=1", ["Ann Example 78664"]),
        ("https://facebook.com/profile.php?id=2", ["Interested! What is the ZIP?"]),
    ]


def test_an_opened_post_is_read_or_refused_but_never_the_feed(page, configure, press, show, tx):
    configure()
    with Site() as group:
        page.goto(f"{group.url}/groups/55/")
        for unclear in ("loading", "two-posts"):
            show(unclear)
            press("cannot be told from the feed")
        show("opened")
        press("Captured: 1 new commenter. ZIP 76541")
        show("chat")
        page.locator("#third").evaluate("post => post.scrollIntoView()")
        press("Captured: 0 new commenters. ZIP 78640")

        page.goto(f"{group.url}/groups/55/posts/9009/")
        page.locator("[aria-posinset='1']").evaluate("post => post.remove()")
        press("cannot be told from the feed")

    posts = tx.execute("SELECT permalink_key, author, text FROM posts ORDER BY post_id")
    assert posts.fetchall() == [
        ("facebook:9003", "Opal Opened", "Brick 3/2 in 76541"),
        ("facebook:9004", "Theo Third", "Lot in 78640"),
    ]
    assert tx.execute("SELECT name, comments FROM commenters").fetchall() == [
        ("Luz Ejemplo", ["Me interesa"])
    ]


def test_a_portals_results_are_sent_as_index_rows(page, configure, press, show, tx):
    def choose(choice, expected):
        page.get_by_label("Source").select_option(choice)
        page.get_by_role("button", name="Send").click()
        expect(page.locator("#viska-answer")).to_contain_text(expected)

    configure()
    with Site() as portal:
        page.goto(f"{portal.url}/portal")
        press("no post or search results are in view")
        show("table")
        page.get_by_text("SAMPLE ALEX").select_text()
        press("Which county")
        choose("Bell County", "Bell County: 2 rows, 2 new. 1 of the new can make no lead.")
        expect(page.locator("#viska-answer")).to_contain_text("The search found 130")
        press("Which county")
        expect(page.get_by_label("Source")).to_have_value("Bell County")
        choose("Bell County", "2 rows, 0 new.")
        show("tyler")
        press("Which county")
        choose("Williamson County", "2 rows, 2 new. The portal cut the search short")
        show("split-grid")
        press("Which county")
        choose("Travis County", "Travis County: 1 row, 1 new.")
        show("strange")
        press("Nothing was stored: no search results could be read")
        assert page.title() != "crawled"
        assert {call.path for call in portal.calls} <= {"/portal", "/favicon.ico"}

    filings = """SELECT county, doc_type, instrument_number, filed_date::text, owner_name
        FROM lis_pendens WHERE status <> 'skipped' ORDER BY filing_id"""
    assert tx.execute(filings).fetchall() == [
        ("Bell", "lis_pendens", "2026999901", "2026-06-29", "SAMPLE ALEX"),
        ("Williamson", "abstract_of_judgment", "2026999911", "2026-06-30", "INVENTED IRA"),
        ("Williamson", "federal_tax_lien", "2026999912", "2026-07-01", "MADEUP MAE"),
        ("Travis", "lis_pendens", "2026999921", "2026-07-02", "FICTION FAY"),
    ]
    delivered = "SELECT sum(rows_in), sum(rows_new) FROM filing_deliveries WHERE source = %s"
    assert tx.execute(delivered, ["bell-lis-pendens"]).fetchone() == (2, 1)
