"""A wrong import is put right in the browser, with no command."""

from playwright.sync_api import expect

LIST = """\
Owner,Address,City,Zip,Other,Town,Postal,Phone
Walt Reed,10 Postbox Row,Dallas,75201,301 Ash St,Leander,78641,512-555-0121
Wendy Moss,20 Postbox Row,Houston,77002,302 Ash St,Leander,78641,512-555-0122
"""


def test_a_list_is_read_again_edited_and_undone(page, ingest, rows):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()
        page.wait_for_load_state()

    def list_houses():
        return [tuple(row.values()) for row in rows("select address, zip from leads order by 1")]

    wrong = ingest("leads", "list.csv", LIST)
    assert list_houses()[0] == ("10 Postbox Row", "75201")
    page.goto(f"/arrivals/{wrong.id}")
    press("Read again")
    meanings = {"Address": "mailing_address", "City": "mailing_city", "Zip": "mailing_zip"}
    page.get_by_label("Other", exact=True).select_option("address")
    press("Read again")
    expect(page.get_by_role("alert")).to_contain_text("'Address' and 'Other' are each read as")
    for header, meaning in (meanings | {"Town": "city", "Postal": "zip"}).items():
        page.get_by_label(header, exact=True).select_option(meaning)
    press("Read again")
    expect(page.locator("#receipt")).to_contain_text(f"took the place of receipt {wrong.id}")
    assert list_houses() == [("301 Ash St", "78641"), ("302 Ash St", "78641")]

    press("Master", "link")
    press("Edit", "link")
    page.get_by_label("Street address").fill("301 Ash Street")
    press("Save")
    expect(page.get_by_role("alert")).to_contain_text("owned by Walt Reed")
    press("Join them")
    page.get_by_label("list.csv, row 3").check()
    press("Split them off")
    expect(page.get_by_label("Owner", exact=True)).to_have_value("Wendy Moss")

    page.goto(f"/arrivals/{wrong.id + 1}")
    press("Undo…", "link")
    expect(page.locator("main")).to_contain_text("None of its leads has reached the CRM")
    assert rows("select from master")
    press("Undo the import")
    expect(page.locator("#receipt")).to_contain_text("Undone")
    assert not rows("select from leads where state <> 'disqualified'")


def test_a_file_of_the_wrong_kind_is_read_again_as_another(ingest, post, read, rows):
    deeds = "Buyer,Address,Zip,Sale Date,Price\nOak LLC,1 Oak St,78664,2026-12-01,200000\n"
    wrong = ingest("leads", "sales.csv", deeds)
    assert "Do-not-call list" in read(f"/arrivals/{wrong.id}")
    post(f"/arrivals/{wrong.id}/again", kind="deeds")
    assert "Undone" in read(f"/arrivals/{wrong.id}")
    assert (len(rows("select from zip_buyers")), rows("select from leads")) == (1, [])


def test_a_file_has_one_reading_whichever_receipt_it_is_read_again_from(ingest, post, read, rows):
    def read_again(receipt, kind, **columns):
        answer = post(f"/arrivals/{receipt}/again", kind=kind)
        if kind == "leads":
            answer = post(answer["next"], **columns)
        return int(answer["next"].rpartition("/")[2])

    def list_standing():
        return [row["id"] for row in rows("select id from inbox where status <> 'undone'")]

    first = ingest("leads", "list.csv", LIST).id
    refused = read_again(first, "deeds")
    assert "Undo…" not in read(f"/arrivals/{refused}") and "Undo…" in read(f"/arrivals/{first}")
    assert ingest("leads", "list.csv", LIST).status == "duplicate"
    second = read_again(refused, "leads")
    assert list_standing() == [second]
    third = read_again(first, "leads", **{"0.7": "extra"})
    assert (list_standing(), rows("select from lead_phones")) == ([third], [])
    assert ingest("leads", "list.csv", LIST).id == third
    (stored,) = rows("select distinct blob from inbox")
    assert f"replaces={third}" in read(f"/import/columns/{stored['blob']}", name="list.csv")


def test_after_a_split_calls_notes_and_filings_can_follow(ingest, post, read, rows, value):
    head = "Owner,Address,Zip,Phone\n"
    ingest("leads", "a.csv", f"{head}Al Roe,1 Oak St,78664,512-555-0101\n")
    ingest("leads", "b.csv", f"{head}Bo Poe,1 Oak St,78664,512-555-0102\n")
    index = "Doc Number,Doc Type,Grantee,Address\n7,LIS PENDENS,POE BO,1 Oak St 78664\n"
    ingest("filings", "williamson.csv", index)
    post("/leads/1/outcome", outcome="no_answer", phone="+15125550101")
    post("/leads/1/outcome", outcome="contract", phone="+15125550102", amount="100000")
    post("/leads/1/notes", body="Bo has the back house")

    assert "with the 1 call to their" in post("/leads/1/split", **{"row-2-2": "on"})["notice"]
    plans = rows("select lead_id, plan from call_plans order by 1")
    assert [tuple(each.values()) for each in plans] == [(1, "rest"), (2, "done")]
    assert value("select lead_id from deals") == 2
    ticked = {"note-1": "on", "filing-1": "on"}
    assert all(f'name="{name}"' in read("/leads/2/edit") for name in ticked)
    assert "address first" in post("/leads/2/take/1", 422, **ticked)["reason"]
    post("/leads/2/edit", address="1 Oak St Unit B")
    post("/leads/2/take/1", **ticked)
    assert rows("select lead_id from lead_notes union select lead_id from lis_pendens") == [
        {"lead_id": 2}
    ]
    assert [each["lists"] for each in rows("select lists from leads order by lead_id")] == [
        ["a"],
        ["b", "lis pendens"],
    ]


def test_an_export_is_read_again_once_its_column_is_mapped(app, ingest, post, value):
    first = ingest("cutover", "statuses.csv", "Phone,Status,Quit\n512-555-0101,new,yes\n")
    assert "not read: 'Quit'" in first.reason
    (app.home / "cutover.toml").write_text('[columns.statuses]\nQuit = "opted_out"\n')
    post(f"/arrivals/{first.id}/again", kind="cutover")
    assert value("select kind from suppressions") == "opt_out"


def test_a_posted_pull_is_found_on_the_import_page_and_undone(app, gateway, read, post, rows):
    deeds = [{"buyer": "Oak LLC", "address": "1 Oak St", "sale_date": "2026-12-01"}]
    posted = gateway.post("/zip-buyers", json={"zip": "78664", "rows": deeds, "chunks": 1}).json()
    app.apply_pending(["zip-buyers"])
    assert f'href="/arrivals/{posted["id"]}"' in read("/import") and rows("select from zip_buyers")
    post(f"/arrivals/{posted['id']}/undo")
    assert not rows("select from zip_buyers")


def test_a_number_typed_on_the_edit_page_shows_on_the_lead(ingest, post, read):
    ingest("leads", "a.csv", "Address,Zip,Owner\n1 Oak St,78641,Al Roe and Bo Roe\n")
    post("/leads/1/phones", phone="512-555-0177")
    page = read("/leads/1")
    assert "(512) 555-0177" in page and "Bo Roe and Bo Roe" not in page
