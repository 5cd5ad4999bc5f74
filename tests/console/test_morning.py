"""An operator's morning, in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from playwright.sync_api import expect

from viska_pipeline.bootstrap.dagster_home import open_instance
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.demo.filing_samples import House, make_zip, orion_tables
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.research_samples import make_pdf
from viska_pipeline.demo.simulators.calendar import CalendarSimulator

ODD = """\
Casa,Town,Postal,Who,Ring Them On
1 Oak St,Round Rock,78664,Dana Reed,512-555-0101
2 Oak St,Round Rock,78664,Lee Park,512-555-0102
3 Oak St,Round Rock,78664,Ida Moss,512-555-0103
4 Oak St,Round Rock,78664,Abe Lund,512-555-0104
5 Oak St,Round Rock,78664,Cole, Una,512-555-0105
"""
INDEX = """\
Doc Number,Doc Type,Grantor,Grantee,Recorded Date
1,FEDERAL TAX LIEN,PRUITT DALE,IRS,3/1/2027
"""
HOUSES = (
    House(104, "PRUITT DALE", "88 QUARRY LOOP", "QUARRY OAKS, BLOCK A, LOT 1"),
    House(105, "PRUITT DALE", "311 FLINT CT", "QUARRY OAKS, BLOCK B, LOT 7"),
)
QUOTE = "We downgrade Nvidia to Sell from Hold."


@pytest.fixture
def google():
    with CalendarSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(google):
    return [google.settings()]


@pytest.fixture
def instance(app):
    """Dagster's real storage, which Today reads."""
    with open_instance(app) as opened:
        yield opened


def go(page, menu):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=menu).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def told(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)
    page.wait_for_load_state()


def at(page, title):
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    page.wait_for_load_state()


def test_a_wholesalers_morning(app, page, ingest, scrub, rows, value, tmp_path):
    scrub()
    ingest("roll", "roll.zip", make_zip(orion_tables(HOUSES)))
    ingest("filings", "williamson.csv", INDEX)
    app.errors.report(Incident("realestate", "scraper", "fetch", "the portal was down"))

    page.get_by_label("Textable").fill("20")
    page.get_by_label("Landline").fill("10")
    press(page, "Agree")
    told(page, "20 textable and 10 landline")
    agreed = {"cap_date": date(2027, 3, 10), "textable": 20, "landline": 10}
    assert rows("SELECT cap_date, textable, landline FROM import_caps") == [agreed]

    go(page, "Import")
    at(page, "Import")
    (tmp_path / "odd.csv").write_text(ODD)
    page.locator("input[type=file]").set_input_files(tmp_path / "odd.csv")
    at(page, "odd.csv")
    page.get_by_label("Casa", exact=True).select_option(label="Keep, but do not read")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("property's address")
    for header, meaning in {"Casa": "Property address", "Ring Them On": "Phone 1"}.items():
        page.get_by_label(header, exact=True).select_option(label=meaning)
    press(page, "Import")
    expect(page.locator("#receipt")).to_contain_text("5 rows in")
    assert value("SELECT count(*) FROM master") == 4

    page.get_by_role("link", name="Mend the error rows").click()
    at(page, "Error rows")
    press(page, "Retry the row")
    expect(page.get_by_role("alert")).to_contain_text("more cells than the header")
    page.get_by_role("button", name="Join").nth(3).click()
    press(page, "Retry the row")
    told(page, "is in master")
    assert value("SELECT phone FROM master WHERE address = '5 Oak St'") == "+15125550105"

    go(page, "Review")
    page.get_by_role("link", name="Discovery").click()
    page.locator(".choice", has_text="311 Flint Ct").get_by_role("button").click()
    told(page, "311 Flint Ct")
    assert value("SELECT address FROM prep") == "311 Flint Ct"

    go(page, "Calls")
    at(page, "Call list")
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    at(page, "1 Oak St")
    page.keyboard.press("1")
    at(page, "2 Oak St")
    page.keyboard.press("2")
    page.keyboard.type("sold it in 2021\n")
    at(page, "3 Oak St")
    page.keyboard.press("n")
    at(page, "4 Oak St")
    page.keyboard.press("5")
    at(page, "Book an appointment")
    page.get_by_role("button", name="2:00 PM", exact=True).nth(1).click()
    told(page, "booked for Thu Mar 11, 2:00 PM")
    at(page, "5 Oak St")
    outcomes = "SELECT address, outcome, note FROM call_outcomes JOIN leads USING (lead_id)"
    assert [tuple(row.values()) for row in rows(f"{outcomes} ORDER BY outcome_id")] == [
        ("1 Oak St", "no_answer", None),
        ("2 Oak St", "not_interested", "sold it in 2021"),
        ("4 Oak St", "appointment", None),
    ]
    assert value("SELECT array_agg(status) FROM bookings") == ["booked"]
    page.keyboard.press("b")
    expect(page.locator("[data-row]")).to_have_text(["Ida Moss", "Cole, Una"])

    go(page, "Today")
    incident = page.locator("#incidents article", has_text="portal was down")
    incident.get_by_role("textbox").fill("The county fixed it.")
    incident.get_by_role("button", name="Close").click()
    told(page, "is closed")
    notes = "SELECT resolution_notes FROM obsidian_error_handler WHERE workflow = 'scraper'"
    assert value(notes) == "The county fixed it."


def test_a_signal_leads_to_its_quote(page, link, clock, ingest, run, instance):
    clock.advance(weeks=-26)
    day = date(2026, 9, 8)
    balances = write_balances(day, [Holding("NVDA", "NVIDIA CORP", 100, "100")], 90_000)
    ingest("flex", "book.xml", write_file(write_statement(*balances, day=day)))
    clock.advance(days=-1)
    filler = [f"Paragraph {n} says that orders are slowing across the industry." for n in range(25)]
    ingest("pdf", "note.pdf", make_pdf("North Securities", "Chips", day, [*filler, QUOTE]))
    clock.advance(days=1)
    # Dagster needs an event loop of its own, and Playwright's runs on this thread.
    with ThreadPoolExecutor() as elsewhere:
        assert elsewhere.submit(run, "signals", (day, day)).result().ok
    # The session began half a year ahead of this clock, and so does not count.
    page.goto(link())
    ran = page.locator("#runs tr", has_text="Success").get_by_role("link", name="signals")
    assert ran.get_attribute("href").endswith(f"/runs/{instance.get_runs()[0].run_id}")

    go(page, "Fund")
    expect(page.locator("main")).to_contain_text("100,000")
    page.get_by_role("link", name="Signals").click()
    expect(page.locator("article")).to_contain_text("Against the position")
    page.locator("blockquote").get_by_role("link").click()
    expect(page.locator("mark")).to_have_text(QUOTE)
    expect(page.locator("mark")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0

    page.get_by_role("link", name="Research").click()
    page.get_by_role("searchbox", name="Search").fill("downgrades")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("downgrade")


def test_markup_stays_text_and_no_page_is_wider_than_a_phone(page, ingest, tx):
    markup = "<img src=x onerror=alert(1)>" + "W" * 90
    row = f"1 Oak St,78664,Dana Reed,512-555-0101,{markup}"
    ingest("leads", "<b>list.csv", f"Address,Zip,Owner,Phone,List\n{row}\n{row},{markup}\n")
    tx.execute("UPDATE leads SET owner_name = %s", [markup])
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/calls", "/leads/1", "/review/errors", "/import", "/arrivals/1", "/", "/set-up"):
        page.goto(path)
        assert page.locator("main img").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    page.goto("/leads/1")
    expect(page.get_by_role("heading", level=2, name=markup)).to_be_visible()
