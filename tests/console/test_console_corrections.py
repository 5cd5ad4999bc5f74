"""From "no call read" in the report to a correction, in a browser."""

from playwright.sync_api import expect

from viska_pipeline.demo.research_samples import make_pdf
from viska_pipeline.fund.signals import delivery, store
from viska_pipeline.fund.signals.model import Instrument
from viska_pipeline.wiring.fund.signals.feature import open_run


def test_an_unread_note_is_corrected_from_the_reports_link(app, page, ingest, tx):
    day = app.now().date()
    store.watch(tx, [Instrument("WXCB", ("Wexcombe Pumps",))])
    prose = ["Wexcombe Pumps (WXCB US) sold few. Wexcombe's dealers sulk, and so does Wexcombe."]
    ingest("pdf", "note.pdf", make_pdf("Global Markets", "Wexcombe: dry", day, prose))
    delivery.rebuild(open_run(app, day, day))

    page.goto(f"/fund/reports/{day}")
    page.get_by_role("link", name="Wexcombe: dry").first.click()
    page.get_by_label("Rating", exact=True).fill("Four Moons")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".refusal")).to_contain_text("bullish, neutral or bearish")
    page.get_by_label("Rating", exact=True).fill("Sell")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#call")).to_contain_text("rating Sell")
    assert store.read_report(tx, day)["verdict"] == "clear"

    page.get_by_role("button", name="Withdraw").click()
    page.get_by_role("button", name="It makes no call").click()
    expect(page.locator("#call")).to_contain_text("rating none")
    assert (
        store.read_call(tx, store.read_parcels(tx, (day, day))[0].document_id)["status"] == "none"
    )
