"""Offer to assignment, on a home with no vendor."""

import re
import tarfile
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.archive import back_up
from viska_pipeline.console.server import create_console
from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.demo.loopback import served
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.privacy.forgetting import forget

DEEDS = """\
Address,Zip,Buyer,Sale Date,Price,Beds,Sq Ft,Buyer Phone,Buyer Email
11 Ash St,78664,Wren Homes LLC,2027-01-05,290000,3,1500,737-555-0150,wren@example.com
12 Ash St,78664,"WREN HOMES, L.L.C.",2027-01-06,300000,3,1500,,
13 Ash St,78664,Tern Capital,2027-01-07,310000,3,1500,,
14 Ash St,78664,Tern Capital,2027-01-08,350000,3,1500,,
"""
NELL = {"name": "Nell Okafor", "phone": "512-555-0160", "email": "nell@example.com"}
WREN = "deed:wren homes"


@pytest.fixture
def deal(leads, ingest, post):
    ingest("deeds", "deeds.csv", DEEDS)
    assert post("/leads/1/outcome", outcome="contract", amount="170k")["next"] == "/deals/1"


def fill(where, button, **typed):
    for name, text in typed.items():
        where.locator(f"[name={name}]").fill(text)
    where.get_by_role("button", name=button).click()


def record(page, outcome, **typed):
    page.goto("/leads/1")
    page.locator(f".outcomes [popovertarget={outcome}]").click()
    with page.expect_navigation():
        fill(page.locator(f"#{outcome}"), "Record", **typed)


def test_a_lead_goes_from_a_call_to_an_assignment(
    app, page, link, leads, ingest, clock, rows, scrub
):
    ingest("deeds", "deeds.csv", DEEDS)
    record(page, "call_back", at="2027-03-11T09:00")
    clock.advance(days=1, hours=2)
    record(page, "closed")
    page.goto("/leads/1")
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#recorded article").first.get_by_role("button", name="Withdraw").click()
    expect(page.locator(".heading")).to_contain_text("Replied")

    calculator = page.locator("#offer-calculator")
    fill(calculator, "Calculate", arv="300,00", repairs="20k", fee="10,000", share="70%")
    expect(calculator.get_by_role("alert")).to_contain_text("After-repair value: give an amount")
    fill(calculator, "Calculate", arv="300k")
    expect(calculator.locator(".big")).to_have_text("$180,000")
    record(page, "offer")
    clock.advance(days=1)
    record(page, "contract")
    expect(page.get_by_label("Price", exact=True)).to_have_value("180,000")
    terms = {"earnest_cents": "1k", "option_date": "2027-03-15", "closing_date": "2027-03-14"}
    fill(page.locator("#terms"), "Save", **terms)
    expect(page.get_by_role("alert")).to_contain_text("losing cannot come before")
    fill(page.locator("#terms"), "Save", closing_date="2027-03-30")
    expect(page.get_by_role("status")).to_contain_text("saved")
    file = {"name": "contract.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4 signed"}
    page.get_by_label("File").set_input_files(file)
    fill(page.locator("#documents"), "Add it")
    expect(page.get_by_role("link", name="contract.pdf")).to_be_visible()

    clock.advance(days=3)
    app.db.close()
    with App(app.home, clock) as again, served(create_console(again), "") as console:
        page = page.context.browser.new_context(base_url=str(console.base_url)).new_page()
        page.goto(link())
        expect(page.locator("#agenda")).to_contain_text("The option period ends")
        page.goto("/deals")
        expect(page.locator("#under_contract")).to_contain_text("The option period ends: Mar 15")
        page.goto("/buyers/one")
        fill(page, "Save", **NELL, zips="78664")
        expect(page.get_by_role("heading", level=1)).to_have_text("Nell Okafor")
        page.goto("/deals/1")
        expect(page.locator("#prospects article")).to_have_count(3)
        fill(page.locator("#prospects article").first, "Mark as shown")
        fill(page.locator("#shown"), "Save the bid", bid_cents="192k")
        expect(page.locator("[name=bid_cents]")).to_have_value("192,000")
        page.locator("#assignment select").select_option(label="Nell Okafor")
        fill(page.locator("#assignment"), "Assign")
        expect(page.locator("#assignment .big")).to_have_text("$12,000")
        clock.advance(minutes=5)
        fill(page.locator("#assignment"), "It closed")
        expect(page.locator(".heading")).to_contain_text("Closed")
        assert page.request.get("/deals/1/documents/1").body() == file["buffer"]
        page.context.close()
    assert rows("SELECT stage, price_cents, fee_cents FROM deal_board") == [
        {"stage": "closed", "price_cents": 180_000_00, "fee_cents": 12_000_00}
    ]


def test_a_refused_search_comes_back_to_its_form(page):
    page.goto("/buyers")
    box = page.get_by_role("searchbox", name="Search the buyers")
    box.evaluate("box => box.value = 'x'.repeat(201)")
    box.evaluate("box => box.form.requestSubmit()")
    expect(page.locator("form .refusal")).to_contain_text("at most 200")
    expect(box).to_have_value("x" * 201)


def test_a_struck_comparable_leaves_the_value_until_it_is_put_back(deal, read, post):
    key = re.search(r'14 Ash St.*?name="key" value="(\w+)"', read("/leads/1"), re.DOTALL)[1]
    post("/leads/1/strike", key=key, out="True")
    assert "the median of 3 sales, $200 per" in read("/leads/1")
    post("/leads/1/strike", key=key, out="False")
    assert "the median of 4 sales, $203 per" in read("/leads/1")


def test_a_withdrawn_contract_takes_its_deal_and_a_new_one_brings_it_back(deal, post, rows, value):
    post("/deals/1/contract", price_cents="170k", title_company="Oak", closing_date="4/1/2027")
    post("/outcomes/1/withdraw")
    assert value("SELECT stage FROM deal_board") == "withdrawn" and not rows("TABLE deal_deadlines")
    post("/deals/1/result", 422, result="closed")
    post("/leads/1/outcome", outcome="contract", amount="165k")
    query = (
        "SELECT stage, b.price_cents, title_company FROM deal_board b JOIN deals USING (deal_id)"
    )
    assert [tuple(row.values()) for row in rows(query)] == [("under_contract", 165_000_00, "Oak")]
    post("/deals/1/result", result="cancelled", reason="Title")
    assert post("/leads/1/outcome", outcome="contract", amount="160k")["next"] == "/deals/2"
    assert "another open deal" in post("/deals/1/result", 422, result="open")["reason"]


def test_contracts_from_before_deals_get_theirs(deal, post, tx, rows):
    post("/leads/1/outcome", outcome="closed", amount="170k")
    post("/leads/2/outcome", outcome="contract", amount="90k")
    post("/leads/3/outcome", outcome="offer", amount="80k")
    tx.execute("DROP TABLE deals, buyers CASCADE; ALTER TABLE call_outcomes DROP deal_id CASCADE")
    tx.execute((FOLDER / "700_deals.sql").read_bytes())
    found = rows("SELECT lead_id, stage, price_cents, fee_cents FROM deal_board ORDER BY 1")
    assert [tuple(row.values()) for row in found] == [
        (1, "closed", 170_000_00, None),
        (2, "under_contract", 90_000_00, None),
    ]


def test_the_sheet_holds_nothing_of_the_seller_or_the_price(deal, post, read):
    assert "seller" in post("/deals/1/sheet", 422, pitch="Ask for Dana Reed")["reason"]
    post("/deals/1/sheet", asking_cents="185k", pitch="New roof <b>")
    sheet = read("/deals/1/sheet")
    assert "$185,000" in sheet and "New roof &lt;b&gt;" in sheet
    assert not re.search("Dana|Reed|555|170,|probate|1 Oak", sheet)
    assert "1 Oak St" in read("/deals/1/sheet", address="true")
    post("/deals/1/contract", price_cents="185k")
    read("/deals/1/sheet", 422)


def test_the_verdict_covers_every_way_to_reach_a_buyer(deal, post, read, console, ingest):
    assert "Tern Capital" in read("/deals/1")
    page = read("/buyers/one", key=WREN)
    assert "2 deeds" in page and "mailto:" in page and "tel:+" not in page
    assert "+17375550150" in console.get("/export/buyers/scrub.csv").text
    ingest("dnc", "checked.csv", "Phone,National DNC,Scrub Date\n+17375550150,No,2027-03-10\n")
    assert "tel:+17375550150" in read("/buyers", search="555-0150")

    post("/buyers", **NELL, counties="williamson, TX; Hays", most_cents="150k")
    assert "already has" in post("/buyers", 422, name="Al", phone=NELL["phone"])["reason"]
    post("/buyers/join", key="own:1", other=WREN)
    post("/deals/1/sheet", asking_cents="185k")
    assert "Above their price" in read("/deals/1") and "Nell Okafor" in read("/leads/1")
    assert "Wren" not in read("/buyers")
    ingest("dnc", "suppression.csv", "Phone\n7375550150\n")
    page = read("/buyers/one", key=WREN)
    assert "Do not contact" in page and not re.search(r"mailto:|tel:\+", page)
    assert "Nell" not in read("/deals/1") and "nell@" not in read("/leads/1")


def test_a_commenter_is_a_buyer_who_can_consent_and_refuse(deal, gateway, read, post):
    said = "Cash buyer here, I buy in 78664. Call 737-555-0190"
    capture = {
        "capture_type": "thread",
        "url": "https://www.facebook.com/groups/1/posts/2",
        "post": {"author": "Pat", "text": "3/2 in 78664"},
        "comments": [{"author": "Bo Lin", "profile_url": "https://facebook.com/bo", "text": said}],
    }
    assert gateway.post("/fb-capture", json=capture).json()["ok"]
    key = unquote(re.search(r'key=(said[^"]+)', read("/buyers", search="bo lin"))[1])
    assert said in read("/buyers/one", key=key)
    assert "Bo Lin" in read("/leads/1") and "555-0190" not in read("/leads/1")
    post("/consents", phone="+17375550190", source="Asked for a call")
    assert "tel:+17375550190" in read("/deals/1") and "555-0190" in read("/leads/1")
    post("/buyers/opt-out", key=key)
    assert "Bo Lin" not in read("/deals/1")


def test_documents_are_backed_up_and_forgotten_with_whom_they_name(
    app, deal, post, console, tx, rows, value, tmp_path
):
    post("/buyers", **NELL, notes="Pays cash")
    post("/buyers/join", key="own:1", other=WREN)
    post("/deals/1/shown", key="own:1")
    post("/deals/1/bids/1", bid_cents="182k", note="Keen")
    post("/deals/1/contract", price_cents="170k", notes="Moving to a care home")
    for name, named in (("contract.png", ""), ("assignment.png", "1")):
        file = {"file": (name, b"\x89PNG\r\n\x1a\n" + name.encode())}
        assert console.post("/deals/1/documents", files=file, data={"buyer_id": named}).is_success
    blobs = value("SELECT array_agg(blob ORDER BY document_id) FROM deal_documents")
    back_up(app, tmp_path / "all.tar")
    with tarfile.open(tmp_path / "all.tar") as archive:
        assert {f"files/{each}" for each in blobs} <= set(archive.getnames())

    forget(app, find_person(tx, ["737-555-0150"], (), ()), rehearse=False)
    left = str([rows(f"TABLE {name}") for name in ("buyers", "deal_showings", "zip_buyers")])
    assert not re.search("(?i)nell|wren|0160|cash|keen", left) and "Tern" in left
    assert list(map(app.blobs.exists, blobs)) == [True, False]
    assert value("SELECT count(*) FROM suppressions WHERE contact = %s", [NELL["email"]]) == 1
    forget(app, find_person(tx, (), (), [1]), rehearse=False)
    assert not (app.blobs.exists(blobs[0]) or rows("TABLE deal_documents"))
    assert value("SELECT notes FROM deals") is None
    assert all(console.get(path).is_success for path in ("/deals", "/deals/1", "/deals/1/sheet"))
