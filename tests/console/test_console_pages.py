"""Each page's reads and changes, over HTTP."""

import re
from datetime import timedelta

import pytest

from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.filing_samples import notice_of_sale, typeset
from viska_pipeline.realestate.leads import checks
from viska_pipeline.wiring.realestate.buyers.feature import submit

EMPTY = {
    "/": "/jobs/morning_brief",
    "/calls": "Import a lead list",
    "/review/discovery": "Nothing is in discovery",
    "/review/errors": "No row is broken",
    "/review/parked": "Nothing is parked",
    "/review/proposals": "browser extension",
    "/review/messages": "until you arm it",
    "/review/replies": "Nobody is held",
    "/review/drafts": "Approve a county",
    "/import": "drop a file",
    "/markets": "Import a ListSource ranking",
    "/community": "community.feeds",
    "/funnel": "Import leads",
    "/fund": "Import a Flex statement",
    "/fund/signals": "Import research",
    "/fund/research": "Import a broker",
    "/set-up": "to turn on",
}


@pytest.fixture
def config():
    return [{"outreach": {"sender_name": "Sam at Acme Homes"}}]


@pytest.fixture
def upload(console):
    def send(name, content, kind="leads"):
        return console.post(f"/files/{kind}", files={"file": (name, content)}).json()["next"]

    return send


def test_empty_pages_say_what_to_do_next(read):
    assert [path for path, words in EMPTY.items() if words not in read(path)] == []


def test_figures_show_their_age_and_say_when_they_are_stale(app, tx, read, clock):
    tx.execute(
        "INSERT INTO section_health (key, section, metric, unit, position, today, computed_at)"
        " VALUES ('rows', 'Leads', 'Rows in', 'count', 1, 1234, %s)",
        [app.now() - timedelta(minutes=5)],
    )
    for back, figure in {3: 10, 2: 0, 1: 5}.items():
        day, metrics = app.now().date() - timedelta(back), f'{{"rows": {figure}}}'
        tx.execute("INSERT INTO daily_rollups VALUES (%s, 1, %s, now())", [day, metrics])
    page = read("/")
    assert "1,234" in page and ">counted 5 min ago" in page and "M0 0h0L50 100L100 50" in page
    clock.advance(days=3)
    assert "Stale: counted 3 d ago" in read("/")


def test_the_list_is_filtered_and_exported(leads, read, console):
    def owners(**query):
        return re.findall(r"data-row>([^<]+)", read("/calls", **query))

    assert owners() == ["Dana Reed", "Lee Park", "Ida Moss"]
    assert owners(county="Hays") == ["Ida Moss"]
    assert owners(list="absentee", county="Williamson") == ["Lee Park"]
    exported = console.get("/export/calls.csv", params={"county": "Hays"}).text
    assert "Ida Moss" in exported and "Dana Reed" not in exported
    assert console.get("/export/mail.xlsx").content[:2] == b"PK"


def test_the_next_lead_follows_the_filters_across_pages(ingest, scrub, post, console):
    scrub()
    lines = (f"{n} Oak St,78664,512-555-01{n:02},{'ab'[n % 2]}" for n in range(1, 61))
    ingest("leads", "many.csv", "\n".join(["Address,Zip,Phone,List", *lines]))
    assert console.get("/leads/1/next?list=b").headers["location"] == "/leads/3?list=b"
    following = post("/leads/50/outcome", outcome="no_answer")["next"]
    assert following.startswith("/leads/51?after=")
    query = following.partition("?")[2]
    assert post(f"/leads/60/outcome?{query}", outcome="no_answer")["next"] == "/calls"


def test_unscrubbed_leads_wait_until_their_exported_numbers_come_back(ingest, read, console):
    ingest(
        "leads", "a.csv", "Address,Zip,Phone\n1 Oak St,78664,5125550101\n2 Oak St,78664,5125550102"
    )
    page = read("/calls")
    assert "2 leads wait" in page and "data-row" not in page and "no Texas list" in page
    assert "numbers to scrub" in read("/leads/1") and "tel:" not in read("/leads/1")
    unchecked = console.get("/export/scrub.csv").text
    ingest("dnc", "scrub.csv", unchecked)
    assert "2 leads wait" in read("/calls")
    ingest("dnc", "scrub.csv", unchecked.replace("0101,,", "0101,no,2027-03-09"))
    ingest("dnc", "texas 2027-01-01.txt", "5125550199\n")
    page = read("/calls")
    assert "1 lead waits" in page and "scrubbed 2027-03-09 (national and Texas)" in page
    assert "no-call list" not in page


def test_do_not_contact_bars_an_owner_who_has_no_phone(ingest, post, console):
    house = "Oak St,78664,Ann Lee,9 Elm St,76701"
    ingest("leads", "a.csv", f"Address,Zip,Owner,Mailing Address,Mailing Zip\n1 {house}\n2 {house}")
    assert console.get("/export/mail.csv").text.count("Ann Lee") == 2
    post("/leads/1/outcome", outcome="do_not_contact")
    post("/leads/1/outcome", outcome="no_answer")
    assert "Ann Lee" not in console.get("/export/mail.csv").text
    assert "Do not mail: asked not to be contacted" in console.get("/leads/2").text


def test_a_wrong_number_stays_on_a_lead_that_has_another(leads, post, read, value):
    answer = post("/leads/1/outcome", outcome="wrong_number", phone="+15125550101")
    assert answer["next"] == "/leads/1" and 'href="tel:+15125550101"' not in read("/leads/1")
    post("/leads/2/outcome", outcome="wrong_number", phone="+15125550102")
    assert "The right number" in read("/review/discovery")
    assert "reported as wrong" in post("/leads/2/phone", 422, phone="512-555-0102")["reason"]
    post("/leads/2/phone", phone="512-555-0199")
    assert value("SELECT phone FROM master WHERE lead_id = 2") == "+15125550199"


def test_a_lead_opens_its_source_document_and_no_other_file(app, ingest, read, console, leads):
    address = "1 Oak St, Round Rock, TX 78664"
    notice = typeset(notice_of_sale("Dana Reed", "Lot 1, Oaks", app.now().date(), "20271", address))
    ingest("filings", "notice.pdf", notice)
    (path,) = re.findall(r'href="(/documents/\d+)"', read("/leads/1"))
    assert console.get(path).content == notice
    read("/documents/1", 404)


def test_a_lead_tells_only_its_own_story(leads, ingest, read):
    header = "Doc Number,Doc Type,Grantor,Grantee,Recorded Date"
    ingest("filings", "williamson.csv", f"{header}\n1,FEDERAL TAX LIEN,PRUITT DALE,IRS,3/1/2027")
    page = read("/leads/1")
    assert "Lead 1: 1 Oak St" in page and "Filing 1" not in page
    assert "Filing 1" in read("/leads/4")


def test_a_mapping_is_kept_for_the_next_file_and_corrected_in_steps(upload, post, read, value):
    preview = upload("export.csv", "Casa,Zip,Who\n1 Oak St,78664,Dana Reed\n")
    assert "Suggested by its values" in read(preview) and value("SELECT count(*) FROM inbox") == 0
    post(preview, **{"0.0": "address", "save": ""})
    assert "neither a field" in post(preview, 422, **{"0.2": "nonsense"})["reason"]
    assert "1 row in" in read(post(preview, **{"0.2": "owner_name"})["next"])
    assert "come before" in post(preview)["notice"]
    post(upload("export.csv", "Haus,Zip\n3 Oak St,78664\n"), **{"0.0": "address"})
    post(upload("later.csv", "Casa,Zip,Who\n2 Oak St,78664,Lee Park\n"))
    owners = value("SELECT array_agg(owner_name ORDER BY address) FROM prep")
    assert owners == ["Dana Reed", "Lee Park", None]


def test_a_parked_file_is_corrected_and_lands(ingest, read, post, value):
    assert (
        ingest("leads", "odd.csv", "Casa,Zip,Otra\n1 Oak St,78664,2 Elm St\n").status == "refused"
    )
    assert "Refused" in read(post("/arrivals/1/retry")["next"])
    assert "1 arrival and 0 messages" in post("/incidents/1/retry")["notice"]
    (preview,) = re.findall(r'href="(/import/columns/[^"]+)"', read("/review/parked"))
    assert post(preview, **{"0.0": "address"})["next"] == "/arrivals/1"
    assert "Nothing is parked" in read("/review/parked") and value("SELECT count(*) FROM prep") == 1
    post("/arrivals/1/retry", 422)


def test_a_parked_file_is_dismissed_and_can_still_be_retried(ingest, read, post):
    ingest("flex", "statement.xml", "not XML")
    assert "/arrivals/1/dismiss" in read("/review/parked")
    post("/arrivals/1/dismiss")
    assert "Nothing is parked" in read("/review/parked")
    assert "/arrivals/1/retry" in read("/arrivals/1")
    post("/arrivals/1/dismiss", 422)


def test_another_kind_of_file_goes_straight_to_its_receipt(upload, read):
    assert "Refused" in read(upload("statement.xml", "not XML", "flex"))


def test_corrections_keep_every_row_accounted_for(ingest, tx, post, rows, read):
    lines = ["1 Oak St,78664,Dana Reed", "Oak St,78664,Dana Reed", "Elm St,78664,Lee Park"]
    lines += [",,Ida Moss", ",,Abe Lund"]
    ingest("leads", "probate.csv", "\n".join(["Address,Zip,Owner", *lines]))
    assert "house number" in post("/leads/2/address", 422, address="Oak St", zip="78664")["reason"]
    assert "no ZIP" in post("/leads/2/address", 422, address="1 Oak St", zip="00000")["reason"]
    asked = post("/leads/2/address", 409, address="1 Oak Street", zip="78664")
    assert "Lead 1 is" in post(asked["again"], address="1 Oak Street", zip="78664")["notice"]
    post("/leads/3/address", address="7 Elm St", city="Round Rock")
    assert "still broken" in post("/leads/4/row", 422, cell0="", cell1="", cell2="Ida")["reason"]
    post("/leads/4/row", cell0="9 Ash St", cell1="78664", cell2="Ida Moss")
    post("/leads/5/set-aside")
    post("/leads/5/set-aside", 422)
    found = rows("SELECT address, state, lists FROM leads ORDER BY lead_id")
    assert [tuple(row.values()) for row in found] == [
        ("1 Oak St", "prep", ["probate"]),
        ("7 Elm St", "prep", ["probate"]),
        ("9 Ash St", "prep", ["probate"]),
        (None, "disqualified", ["probate"]),
    ]
    assert checks.imports_landed(tx).ok and audit(tx, checks.LEADS).ok
    assert "set aside by the operator" in read("/leads/5")


def test_a_long_queue_is_paged_without_gaps(ingest, read):
    ingest("leads", "a.csv", "Address,Zip,Owner\n" + "".join(f",,Ida {n}\n" for n in range(30)))
    first = read("/review/errors")
    second = read(re.search(r'href="([^"]+)" rel="next"', first)[1])
    assert re.findall(r"/leads/(\d+)/row", first + second) == [str(n) for n in range(30, 0, -1)]


def test_messages_are_edited_approved_cancelled_and_resolved(app, tx, read, post, rows):
    payload, times = {"to": "+15125550101", "body": "Hi"}, {"due_at": app.now()}
    for key, status in enumerate(("held", "held", "unknown", "failed")):
        outbox.add(tx, "sms", payload, key=str(key), expires_at=app.now() + timedelta(1), **times)
        tx.execute("UPDATE outbox SET status = %s WHERE key = %s", [status, str(key)])
    assert read("/review/messages").count("Text to (512) 555-0101") == 4
    post("/messages/1/edit", body="It is Sam at Acme Homes.", approve="")
    post("/messages/2", action="cancel")
    assert "past that stage" in post("/messages/3", 422, action="retry")["reason"]
    post("/messages/3", action="sent")
    post("/messages/4", action="retry")
    first, *others = rows("SELECT * FROM outbox ORDER BY id")
    assert first["approved_at"] and first["payload"]["body"].startswith("It is Sam at Acme Homes.")
    assert [each["status"] for each in others] == ["cancelled", "unknown", "queued"]
    assert others[1]["reason"] == outbox.FOUND_SENT
    assert "No message is waiting" in read("/review/messages")


def test_a_message_that_is_too_late_is_not_said_to_be_on_its_way(app, tx, read, post):
    outbox.add(tx, "telegram", {"text": "Hi"}, key="a", due_at=app.now(), expires_at=app.now())
    tx.execute("UPDATE outbox SET status = 'failed'")
    assert "too late to send" in read("/review/messages")
    assert "will not be sent" in post("/messages/1", action="retry")["notice"]


def test_a_form_goes_back_only_to_the_consoles_own_page(app, tx, console):
    paths = {"http://a/review/messages?before=9": "/review/messages?before=9", "": "/"}
    for came_from, path in (paths | {"http://a//\\example.com": "/example.com"}).items():
        times = {"due_at": app.now(), "expires_at": app.now()}
        message = outbox.add(tx, "telegram", {"text": "Hi"}, key=came_from, **times)
        sent = {"data": {"action": "cancel"}, "headers": {"Referer": came_from}}
        assert console.post(f"/messages/{message}", **sent).json()["next"] == path


def test_every_draft_and_unplaced_post_can_be_reached(app, tx, read):
    inbox.add(tx, inbox.envelope("capture", app.now()))
    tx.execute("""
        INSERT INTO outreach
            (person_key, name, county, state, message, format, status, drafted_at, inbox_id)
        SELECT n, n, 'Bell', 'TX', 'Hi', 'prose', CASE WHEN n > 30 THEN 'sent' ELSE 'draft' END,
            now(), 1 FROM generate_series(1, 60) AS n;
        INSERT INTO posts
            (text_key, capture_type, author, text, resolver_source, captured_at, inbox_id)
        SELECT n, 'post', '', '', '', now(), 1 FROM generate_series(1, 30) AS n
    """)
    for path, name, total in (("/review/drafts", "drafts", 60), ("/review/proposals", "posts", 30)):
        first = read(path)
        pages = first + "".join(map(read, re.findall(r'href="([^"]+)" rel="next"', first)))
        assert len(set(re.findall(rf'action="/{name}/(\d+)', pages))) == total


@pytest.mark.parametrize("config", [[{"community": {"feeds": ["http://127.0.0.1:1/unused"]}}]])
def test_the_pull_button_and_what_it_brings(app, tx, read, post):
    comments = [
        {"author": "Bo <b>", "text": "I have cash buyers, happy to JV.", "url": "javascript:a"},
        {"author": "Cy", "text": "Great post, keep going everyone!"},
    ]
    submit(app, "jv-signals", comments=comments)
    post("/community/pull")
    page = read("/community")
    assert "Bo &lt;b&gt;" in page and "keep going" not in page and "javascript" not in page
    assert "A pull is under way" in page and "keep going" in read("/community", verdict="rejected")


def test_a_county_is_approved_and_a_draft_reworded(app, tx, read, post, rows, value):
    submit(app, "county-decision", county="Bell", action="decline")
    assert "Bell, TX" in read("/review/proposals")
    post("/counties/decide", county="Bell, TX", action="approve")
    assert value("SELECT status FROM proposals") == "approved"
    tx.execute(
        "INSERT INTO outreach (person_key, name, profile_url, county, state, message, format,"
        " drafted_at, inbox_id)"
        " VALUES ('a', 'Ana', 'javascript:void(0)', 'Bell', 'TX', 'Hi', 'prose', now(), 1)"
    )
    assert "Draft for Ana" in read("/review/drafts") and "javascript" not in read("/review/drafts")
    post("/drafts/1", message="Hello, Ana", status="sent")
    assert rows("SELECT message, status FROM outreach") == [
        {"message": "Hello, Ana", "status": "sent"}
    ]
    post("/drafts/1", 422, message="Too late")


def test_the_funnel_is_shown_for_all_counties_or_one(leads, post, read):
    post("/leads/3/outcome", outcome="offer")
    everywhere, hays = read("/funnel", **{"from": "", "to": ""}), read("/funnel", county="Hays")
    assert "33.3%" in everywhere and "probate" in everywhere and "probate" not in hays
    assert '"/leads?reached=offers&amp;county=Hays&amp;list=absentee">1<' in hays
    for nothing in ({"county": "Bell"}, {"to": "0001-01-01"}, {"from": "9999-12-31"}):
        assert "Nothing happened" in read("/funnel", **nothing)


def test_a_list_with_no_header_is_mapped_once_and_nothing_is_saved(upload, read, post, value):
    preview = upload("bare.csv", "9 Mast St,1 Oak St,78664\n9 Mast St,2 Oak St,78664\n")
    assert "looks like an address" in read(preview)
    assert "Line 2: 9 Mast St" in read(f"{preview}&line.=2")
    post(preview, **{"line.": "0", "0.0": "mailing_address", "0.1": "address", "0.2": "zip"})
    assert value("SELECT array_agg(address ORDER BY address) FROM prep") == ["1 Oak St", "2 Oak St"]
    assert "No mapping is saved" in read("/import/mappings")


def test_a_saved_mapping_is_listed_and_deleted(upload, read, post):
    post(upload("mine.csv", "Address,Zip,\n1 Oak St,78664,3\n"), **{"0.2": "beds", "save": ""})
    assert "Bedrooms" in read("/import/mappings")
    post("/import/mappings/delete", name="mine")
    assert "No mapping is saved" in read("/import/mappings")


def test_a_file_that_is_no_table_is_refused_in_the_import_form(console):
    answer = console.post("/files/leads", files={"file": ("a.csv", b"%PDF-1.7")})
    assert "is a PDF" in answer.json()["reason"]
