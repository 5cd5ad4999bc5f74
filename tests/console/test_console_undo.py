"""A wrong import is put right in the browser, with no command."""

from playwright.sync_api import expect

LIST = """\
Owner,Address,City,Zip,Site,Town,Postal,Phone
Walt Reed,10 Postbox Row,Dallas,75201,301 Ash St,Leander,78641,512-555-0121
Wendy Moss,20 Postbox Row,Houston,77002,302 Ash St,Leander,78641,512-555-0122
"""


def test_a_list_is_read_again_edited_and_undone(page, ingest, rows):
    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()

    def list_houses():
        return [tuple(row.values()) for row in rows("select address, zip from leads order by 1")]

    wrong = ingest("leads", "list.csv", LIST)
    assert list_houses()[0] == ("10 Postbox Row", "75201")
    page.goto(f"/arrivals/{wrong.id}")
    press("Read again")
    meanings = {"Address": "mailing_address", "City": "mailing_city", "Zip": "mailing_zip"}
    for header, meaning in (
        meanings | {"Site": "address", "Town": "city", "Postal": "zip"}
    ).items():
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
    post(f"/arrivals/{wrong.id}/again", kind="deeds")
    assert "Undone" in read(f"/arrivals/{wrong.id}")
    assert (len(rows("select from zip_buyers")), rows("select from leads")) == (1, [])
