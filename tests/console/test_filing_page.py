"""Review: Filings, in a browser and by keyboard alone."""

from datetime import date

import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.filing_samples import typeset
from viska_pipeline.realestate.filings import checks
from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader, Reading
from viska_pipeline.realestate.filings.records import Candidate, Filing, Received
from viska_pipeline.realestate.filings.sources.registry import Hint

HOUSES = ("418 Quillwort Ln, Plano, TX 75023", "77 Tern Ct, Plano, TX 75023")


@pytest.fixture
def doubtful(ingest, monkeypatch):
    """A PDF whose address is in doubt, and a text with an earlier sale whose owner is."""

    def read(self, arrival, now):
        filing = Filing("text", county="Collin", doc_type="trustee_sale", identity=arrival.name)
        if arrival.name == "a.pdf":
            boxes = [(0.1, 0.1, 0.4, 0.12)]
            filing.owner_name, filing.auction_date = "Orin Tallis", date(2027, 5, 4)
            filing.evidence["stated_address"] = [Candidate(h, 1, boxes, h, "") for h in HOUSES]
            filing.doubts["stated_address"] = "two are printed"
        else:
            filing.stated_address, filing.auction_date = HOUSES[0], date(2027, 4, 6)
            filing.doubts["owner_name"] = "<b>none</b> is legible"
        return Reading(None, Hint(), [Received(filing)], is_document=True)

    monkeypatch.setattr(ArrivalReader, "read", read)
    ingest("filings", "a.pdf", typeset("NOTICE OF SALE"))
    ingest("filings", "b.txt", "NOTICE OF SALE <script>\n418 Quillwort Ln")


def test_the_queue_is_cleared_by_keyboard(doubtful, page, rows):
    page.goto("/review/filings")
    page.locator("[data-row]:focus").wait_for()
    page.keyboard.press("Enter")
    page.locator(".current", has_text="<b>none</b> is legible").wait_for()
    page.wait_for_load_state()
    assert "<script>" in page.inner_text("#wording")
    page.keyboard.press("e")
    page.keyboard.type("Ida Brume")
    page.keyboard.press("Enter")
    page.locator(".current", has_text="Two are printed").wait_for()
    page.wait_for_load_state()
    assert page.locator(".sheet img").evaluate("image => image.naturalWidth") > 1000
    page.keyboard.press("2")
    assert page.locator("rect.shown").get_attribute("data-value") == HOUSES[1]
    page.keyboard.press("s")
    page.get_by_text("No filing is in doubt").wait_for()
    assert rows("select owner_name, address, state from leads order by 1") == [
        {"owner_name": "Ida Brume", "address": "418 Quillwort Ln", "state": "prep"},
        {"owner_name": "Orin Tallis", "address": "77 Tern Ct", "state": "prep"},
    ]
    page.goto("/leads/1")
    page.get_by_text("Check or correct").click()
    page.wait_for_load_state()
    page.get_by_label("Owner").fill("Orin Wren")
    page.keyboard.press("Enter")
    page.locator(".current", has_text="It was read as Orin Tallis").wait_for()


def test_any_filing_is_found_and_a_stale_form_undoes_nothing(doubtful, read, post, value):
    post("/filings/1", 422, stated_address="the corner")
    post("/filings/1", stated_address=HOUSES[1], auction_date="6/1/2027")
    post("/filings/1", auction_date="2027-05-04", was_auction_date="2027-05-04")
    assert value("select auction_date from lis_pendens where filing_id = 1") == date(2027, 6, 1)
    assert "Orin Tallis" in read("/review/filings", q="tern ct")
    assert "Orin Tallis" not in read("/review/filings")
    assert 'href="/filings/1"' in read("/leads/1")
    read("/filings/1/pages/2", 404)
    read("/filings/9", 404)


def test_each_property_of_one_notice_becomes_a_lead(ingest, read, post, tx):
    notice = (
        "NOTICE OF TRUSTEE'S SALE\nGrantor: Orin Tallis\nDate of Sale: April 6, 2027\n"
        "Tract 1: Lot 4, Block B, Sedge Park, Collin County, Texas\n"
        f"Tract 2: Lot 9, Block 1, Fern Lake, Collin County, Texas\nProperty Address: {HOUSES[0]}"
    )
    ingest("filings", "a.txt", notice)
    assert "several properties" in read("/review/filings")
    same = {"owner_name": "Orin Tallis", "doc_type": "trustee_sale", "auction_date": "2027-04-06"}
    post("/filings/1", 422, another="1", stated_address=HOUSES[0], **same)
    post("/filings/1", another="1", stated_address=HOUSES[1], **same)
    post("/filings/1", 422, another="1", stated_address=HOUSES[1], **same)
    post("/filings/1", legal_description="Lot 4, Block B, Sedge Park")
    assert tx.execute("select address, auction_date from leads order by 1").fetchall() == [
        ("418 Quillwort Ln", date(2027, 4, 6)),
        ("77 Tern Ct", date(2027, 4, 6)),
    ]
    assert "Tract 2" in read("/filings/2") and "No filing is in doubt" in read("/review/filings")
    assert audit(tx, checks.ROWS).ok and audit(tx, checks.FILINGS).ok
