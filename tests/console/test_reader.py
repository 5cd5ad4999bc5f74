"""A parcel beside its original, and the page of skipped mail."""

from datetime import date

from playwright.sync_api import expect

from viska_pipeline.demo.research_samples import make_mail, make_pdf, make_scan

DAY, QUOTE = date(2027, 3, 9), "We downgrade Wexcombe Pumps to Sell from Hold."


def link_to_quote(rows):
    [note] = rows("SELECT parcel_id, body FROM okf_bodies")
    start = note["body"].index(QUOTE)
    return f"/fund/parcels/{note['parcel_id']}?start={start}&length={len(QUOTE)}#quote"


def test_a_quote_is_in_view_on_the_page_and_in_the_text(page, ingest, rows):
    filler = [f"Paragraph {n} says that orders are slowing across the industry." for n in range(78)]
    ingest("pdf", "a.pdf", make_pdf("North Securities", "Pumps", DAY, [*filler, QUOTE, *filler]))
    for width, height in ((1280, 720), (390, 750)):
        page.set_viewport_size({"width": width, "height": height})
        page.goto("/fund/mail")
        page.goto(link_to_quote(rows))
        expect(page.locator("#page-3 mark")).to_have_text(QUOTE)
        expect(page.locator("mark")).to_be_in_viewport()
        expect(page.locator("#page-3 rect")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#page-3 img")).to_have_js_property("naturalHeight", 2000)
    page.get_by_label("Page", exact=True).fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#page-5 header")).to_be_in_viewport()


def test_a_quote_is_marked_on_a_scan(ingest, read, rows):
    ingest("pdf", "a.pdf", make_scan(make_pdf("North Securities", "Pumps", DAY, [QUOTE])))
    assert read(link_to_quote(rows)).count('class="taken"') == 1


def test_the_original_is_only_ever_a_download(app, console, read, ingest, rows):
    pdf = make_pdf("North Securities", "Pumps", DAY, [QUOTE])
    ingest("pdf", 'a"<b>.html', pdf)
    [note] = rows("SELECT parcel_id, source_sha256 FROM okf_parcels")
    here = f"/fund/parcels/{note['parcel_id']}"
    answer = console.get(f"{here}/original")
    assert (answer.content, answer.headers["content-type"]) == (pdf, "application/octet-stream")
    assert answer.headers["content-disposition"] == 'attachment; filename="a-b.pdf"'
    read(f"{here}/pages/2", 404)
    app.blobs.remove(note["source_sha256"])
    read(f"{here}/original", 404)
    shown = read(link_to_quote(rows))
    assert "The original is not stored" in shown and f">{QUOTE}</mark>" in shown


def test_one_click_takes_a_sender_in(page, console, ingest, clock, value):
    mail = make_mail("desk@fenwick.example", "<i>Pumps</i>", clock(), QUOTE)
    ingest("email", "a.eml", mail)
    page.goto("/fund/mail?sender=desk@fenwick.example")
    expect(page.locator(".item")).to_contain_text("<i>Pumps</i>")
    page.get_by_role("link", name="All senders").click()
    page.get_by_role("button", name="Take this sender in").click()
    expect(page.locator(".notice")).to_contain_text("with 1 past message")
    here = f"/fund/parcels/{value('SELECT parcel_id FROM okf_parcels')}"
    assert console.get(f"{here}/original").content == mail
    page.goto(here)
    expect(page.locator("article h1")).to_have_text("<i>Pumps</i>")


def test_a_parcel_is_converted_again_from_its_page(ingest, read, post, value):
    ingest("pdf", "a.pdf", make_pdf("North Securities", "Pumps", DAY, [QUOTE]))
    here = f"/fund/parcels/{value('SELECT parcel_id FROM okf_parcels')}"
    assert f'action="{here}/revise"' in read(here)
    assert post(f"{here}/revise")["notice"] == "It reads as before."
