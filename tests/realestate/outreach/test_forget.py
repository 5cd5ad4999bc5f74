"""`viska forget`: every column of every table, and every file of the home, is searched after it."""

import io
import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.havoc import BOUND_BY_MODES
from viska_pipeline.adapters.redaction import copy_without
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.filing_samples import House, make_zip, orion_tables
from viska_pipeline.demo.research_samples import draw_text, write_pdf
from viska_pipeline.realestate.buyers import gates as buyers
from viska_pipeline.realestate.community.handlers import LEDGER as SIGNALS
from viska_pipeline.realestate.cutover.store import LEDGER
from viska_pipeline.realestate.enrichment import checks as enrichment
from viska_pipeline.realestate.filings import checks as filings
from viska_pipeline.realestate.leads import checks as leads
from viska_pipeline.realestate.leads import notes
from viska_pipeline.realestate.leads.contacts import Phone
from viska_pipeline.realestate.leads.corrections import give_address
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import LeadRecord, Source
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.realestate.privacy.rules import Terms
from viska_pipeline.wiring.realestate.privacy.forgetting import forget

PHONE, SECOND, EMAIL = "+15125550142", "+15125550143", "zq77@example.com"
HEADER = "Address,City,Zip,Owner,Phone 1,SMS Consent,Email,Phone 2,Notes"
HERS = (
    "77 Wrenfield Lane,Round Rock,78664,Zelda Quillfeather,"
    f'512.555.0142,Yes,{EMAIL},5125550143,"a\nwidow"'
)
HIS = "9 Oak St,Round Rock,78664,Omar Tull,512-555-0109,Yes,omar@example.com,,"
WORDS = "My hip operation is in June so how would all of this work?"
DETAILS = re.compile(rb"(?i)zelda|quillfeather|wrenfield|555\D?014[23]|zq77|widow|hip operation")


def unpack(content):
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def search(app, pattern=DETAILS):
    """Each column of a table or view, and each file, that holds the pattern."""
    found = set()
    with app.db.connection() as tx:
        query = (
            "SELECT table_schema || '.' || table_name FROM information_schema.tables"
            " WHERE table_schema !~ '^(pg_|information)'"
        )
        for (table,) in tx.execute(query).fetchall():
            cursor = tx.execute(f"SELECT * FROM {table}")
            for row in cursor:
                for column, cell in zip(cursor.description, row, strict=True):
                    if pattern.search(cell if isinstance(cell, bytes) else str(cell).encode()):
                        found.add(f"{table.removeprefix('public.')}.{column.name}")
    for path in app.home.rglob("*"):
        if path.is_file() and pattern.search(unpack(path.read_bytes())):
            found.add(f"{path.relative_to(app.home).parts[0]}/")
    return found


def remove(app, *known_by, names=(), lead_ids=()):
    with app.db.connection() as tx:
        person = find_person(tx, known_by, names, lead_ids)
    return forget(app, person, rehearse=False)


def list_failing_checks(app):
    ledgers = (leads.ROWS, leads.LEADS, filings.ROWS, filings.FILINGS, enrichment.TRIPS)
    ledgers += (enrichment.LOGBOOK, buyers.POSTS, buyers.COMMENTERS, LEDGER, SIGNALS)
    with app.db.connection() as tx:
        verdicts = [
            *(audit(tx, ledger) for ledger in ledgers),
            *(leads.imports_landed(tx), leads.suppressions_are_applied(tx)),
            *(leads.contacts_landed(tx, f"lead_{kind}s", kind) for kind in ("phone", "email")),
            *(leads.master_is_workable(tx), enrichment.poison_holds(tx, app.now())),
            buyers.rows_landed(tx),
        ]
    return [verdict.reason for verdict in verdicts if not verdict.ok]


@pytest.fixture
def known(office, app, tx, tmp_path, viska):
    """She and a neighbour have been through everything that stores a person."""
    office.add_leads(HERS, HIS, header=HEADER)
    notes.add(tx, 1, "Zelda prefers mornings.", app.now())
    with xlsxwriter.Workbook(tmp_path / "more.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Address", "Zip", "First Name", "Last Name", "Phone"])
        sheet.write_row(1, 0, ["77 WRENFIELD LN", 78664, "ZELDA", "QUILLFEATHER", 5125550142])
        sheet.write_row(2, 0, ["9 Oak St", 78664, "Omar", "Tull", 5125550109])
    office.ingest("leads", tmp_path / "more.xlsx")
    posted = [
        {"address": "77 Wrenfield Ln", "zip": "78664"},
        {"address": "9 Oak St", "zip": "78664"},
    ]
    office.gateway.post("/sourcing", json={"rows": posted})
    app.inbox.drain("sourcing")
    index = "Instrument,Type,County,Debtor,Address\n" + "".join(
        f'{number},Federal Tax Lien,Williamson,{name},"{house}, Round Rock, TX 78664"\n'
        for number, name, house in [
            (2027001, "QUILLFEATHER ZELDA M", "77 Wrenfield Ln"),
            (2027002, "TULL OMAR", "9 Oak St"),
        ]
    )
    office.ingest("filings", "index.csv", index)
    history = "phone,direction,body,date\n5125550143,in,I am a widow,2027-01-05\n"
    office.ingest("cutover", "texts.csv", history + "5125550109,in,Omar here,2027-01-05\n")
    office.ingest("dnc", "national-scrub-2027-03-01.csv", "Phone,DNC\n5125550142,no\n5125550109,no")
    tx.execute("DELETE FROM cutover_marks")
    office.gateway.post("/import-cap", json={"textable": 5, "landline": 5})
    office.gateway.post("/calling_all_leads")
    office.work()
    hers, his = (office.crm.find("phone", phone)["id"] for phone in (PHONE, "+15125550109"))
    office.reads_as(reply="Thank you Zelda, we look at houses as they stand.")
    office.says(hers, WORDS)
    office.work()
    office.reads_as()
    office.says(his, "How does it work?")
    office.work()
    office.reads_as(motivation="high")
    office.says(hers, "Call me")
    office.work()
    office.gateway.post("/consent", json={"phone": PHONE, "source": "a form"})
    office.gateway.post("/intake-event", content=f"not JSON {PHONE}")
    comments = [
        {"author": "Zelda Quillfeather", "profile_url": "https://facebook.com/zq77",
         "text": "Cash buyer in 78664, call 512-555-0142"},
        {"author": "Omar Tull", "profile_url": "https://facebook.com/omar",
         "text": f"I buy. Ask {PHONE}"},
    ]  # fmt: skip
    post = {"author": "Pat Vane", "profile_url": "https://facebook.com/pv", "text": "Deal in 78664"}
    capture = {"url": "https://facebook.com/groups/1/posts/2", "post": post, "comments": comments}
    assert office.gateway.post("/fb-capture", json={"capture_type": "post", **capture}).json()["ok"]
    viska("sql", f"SELECT * FROM leads WHERE phone = '{PHONE}'")
    for name in ("exports/calls.xlsx", "exports/mail.csv"):
        (app.home / name).parent.mkdir(exist_ok=True)
        assert not viska("export", name[8:-4].rstrip("."), "--out", app.home / name).returncode
    for name in ("logs/worker.log", "landing/leads/refused.csv"):
        (app.home / name).parent.mkdir(parents=True, exist_ok=True)
        (app.home / name).write_text(f"Omar Tull\nZelda Quillfeather {EMAIL}\n")
    return hers


def test_nothing_is_left_but_the_suppression(known, office, app, viska, rows, value):
    before, his = search(app), search(app, re.compile(rb"(?i)omar|tull|555.?0109|9 oak"))
    assert before >= {
        *("leads.owner_name", "lead_rows.cells", "lis_pendens.parties", "contacts.phone"),
        *("messages.body", "inbox.body", "outbox.payload", "paid_calls.answer", "commenters.name"),
        *("sql_audit.statement", "lead_scores.words", "observability.intake_events.payload"),
        *("files/", "exports/", "logs/", "landing/"),
    }
    his_lead = rows("SELECT * FROM leads WHERE owner_name = 'Omar Tull'")

    asked = viska("forget", "(512) 555-0142")
    assert asked.returncode == 1 and "77 Wrenfield" in asked.stdout and "mail.csv" in asked.stdout
    assert search(app) == before

    done = viska("forget", "(512) 555-0142", "--yes", "--json")
    assert json.loads(done.stdout)["rows"]["leads"] == 1, done.stderr
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert value("SELECT array_agg(contact ORDER BY 1) FROM suppressions") == [PHONE, SECOND, EMAIL]
    assert search(app, re.compile(rb"(?i)omar|tull|555.?0109|9 oak")) == his
    assert rows("SELECT * FROM leads WHERE owner_name = 'Omar Tull'") == his_lead
    assert list_failing_checks(app) == []

    sent = office.sent(known)
    assert office.ingest("leads", "again.csv", "\n".join([HEADER, HERS, HIS])).status == "duplicate"
    office.add_leads(HERS, header=HEADER)
    office.ask("/outbound", known)
    office.work()
    assert office.sent(known) == sent
    assert value("SELECT count(*) FROM master") == 1


def test_a_namesake_and_a_neighbour_are_kept(office, app, rows):
    namesake = "5 Elm St,Austin,78701,Zelda Quillfeather,512-555-0150,,,,"
    same_street_line = "77 Wrenfield Lane,Austin,78701,Omar Tull,512-555-0109,,,,"
    office.add_leads(HERS, namesake, same_street_line, header=HEADER)
    others = "SELECT * FROM leads JOIN lead_rows USING (lead_id) WHERE zip = '78701' ORDER BY 1"
    before = rows(others)
    remove(app, EMAIL)
    assert rows(others) == before
    (stored,) = app.blobs.digests()
    assert app.blobs.read(stored).decode().split("\n") == [
        HEADER,
        "",
        "",
        namesake,
        same_street_line,
    ]
    remove(app, names=["Quillfeather, Zelda"])
    assert search(app, re.compile(rb"(?i)zelda")) == set()


def test_the_holder_of_a_wrong_number_takes_nothing_of_the_owners(office, app, rows):
    office.add_leads(HIS.replace(",,", ",5125550142,"), header=HEADER)
    office.gateway.post("/wrong-number", json={"phone": PHONE})
    app.inbox.drain("wrong-number")
    assert "wrong_numbers.phone" in search(app)
    remove(app, PHONE)
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert rows("SELECT owner_name, phone FROM master") == [
        {"owner_name": "Omar Tull", "phone": "+15125550109"}
    ]
    assert b"Omar Tull,512-555-0109" in app.blobs.read(*app.blobs.digests())
    assert list_failing_checks(app) == []


def test_words_that_another_wrote_too_stay_in_their_message(office, app, rows):
    lines = [f"{phone},in,{WORDS},2027-01-05" for phone in (PHONE, "5125550109")]
    office.ingest("cutover", "texts.csv", "\n".join(["phone,direction,body,date", *lines]))
    remove(app, PHONE)
    assert {row["body"] for row in rows("TABLE messages")} == {"[forgotten]", WORDS}


def test_her_scan_is_deleted(office, app):
    office.add_leads(HERS, header=HEADER)
    lines = ["NOTICE OF FEDERAL TAX LIEN", "Name of Taxpayer: ZELDA QUILLFEATHER"]
    lines += ["Property Address: 77 Wrenfield Ln, Round Rock, TX 78664", "Williamson County, Texas"]
    pdf = write_pdf(["\n".join(draw_text(72, 700 - 20 * at, t) for at, t in enumerate(lines))])
    assert office.ingest("filings", "quillfeather.pdf", pdf).rows["complete"] == 1
    assert remove(app, PHONE).deleted == ["the stored copy of quillfeather.pdf"]
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert len(app.blobs.digests()) == 1 and list_failing_checks(app) == []


def test_a_waiting_text_never_goes_and_one_in_flight_is_waited_for(office, app, tx):
    office.add_leads(HERS, header=HEADER)
    office.ask("/outbound", office.crm.add_contact(phone=PHONE))
    app.inbox.drain("outbound")
    assert tx.execute("UPDATE outbox SET status = 'sending'").rowcount == 1
    with pytest.raises(Transient, match="being sent"):
        remove(app, PHONE)
    tx.execute("UPDATE outbox SET status = 'queued'")
    remove(app, PHONE)
    office.work()
    office.work(hours=25)
    assert office.sent() == []
    assert search(app) == {"suppressions.contact", "codexcore.phone"}


def test_a_dismissed_arrival_of_theirs_cannot_be_retried(office, app, tx):
    office.add_leads(HERS, header=HEADER)
    office.ask("/outbound", office.crm.add_contact(phone=PHONE))
    query = "UPDATE inbox SET status = 'dismissed' WHERE kind = 'outbound' RETURNING id"
    ((inbox_id,),) = tx.execute(query)
    remove(app, PHONE)
    assert inbox.retry(tx, [inbox_id], app.now()) == 0


@pytest.mark.parametrize(
    "asked", [{"known_by": ["Zelda"]}, {"names": ["Zelda"]}, {"lead_ids": [404]}]
)
def test_what_names_nobody_is_refused(tx, asked):
    with pytest.raises(Refused):
        find_person(tx, **({"known_by": [], "names": [], "lead_ids": []} | asked))


def test_a_folder_that_cannot_be_written_or_listed_is_named_and_stops_nothing(office, app):
    office.add_leads(HERS, header=HEADER)
    for folder in ("landing/leads", "landing/shut", "exports"):
        (app.home / folder).mkdir(parents=True, exist_ok=True)
        (app.home / folder / "hers.csv").write_text(f"{HEADER}\n{HERS}\n")
    (app.home / "landing/leads/his.csv").write_text(f"{HEADER}\n{HIS}\n")
    (app.home / "landing/leads").chmod(0o555)
    (app.home / "landing/shut").chmod(0)
    command = [*BOUND_BY_MODES, sys.executable, "-m", "viska_pipeline", "forget", PHONE]
    done = subprocess.run([*command, "--yes", "--json"], capture_output=True, check=True)
    left = [label.partition(":")[0] for label in json.loads(done.stdout)["left"]]
    assert left == ["landing/leads/hers.csv", "landing/shut"]
    for name in ("landing/leads", "landing/shut"):
        (app.home / name).chmod(0o755)
        shutil.rmtree(app.home / name)
    assert search(app) == {"suppressions.contact", "codexcore.phone"}


def test_the_embedded_postgres_keeps_no_old_bytes(viska, tmp_path):
    home = tmp_path / "own"
    (tmp_path / "list.csv").write_text("\n".join([HEADER, HERS, HIS]))

    def list_holders():
        files = (path for path in home.rglob("*") if path.is_file())
        return [p.parent.name for p in files if b"quillfeather" in p.read_bytes().lower()]

    viska("ingest", "leads", tmp_path / "list.csv", VISKA_HOME=str(home))
    assert "pg_wal" in list_holders()
    assert viska("forget", PHONE, "--yes", VISKA_HOME=str(home)).returncode == 0
    assert list_holders() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_keeps_its_encoding_and_every_other_byte(tmp_path, encoding):
    lines = ["Name;Note\r\n", 'Añil Paz;5" pipe\r\n', '"Muñoz, José";x\r\n', "José Muñozo;y\r\n"]
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("a.csv", "".join(lines).encode(encoding))
    copy = io.BytesIO()
    assert copy_without(tmp_path / "in.zip", copy, Terms(names=["José Muñoz"]))
    lines[2] = "\r\n"
    assert unpack(copy.getvalue()) == "".join(lines).encode(encoding)


@given(
    st.sampled_from(["{}{}{}", "+1{}{}{}", "({}) {}-{}", "1-{}-{}-{}", "{}.{}.{}", "+1 {} {} {}"]),
    st.integers(0, 9999),
    st.sampled_from(["", "x", "tel:", "a,", '"']),
)
def test_a_number_is_found_however_it_is_spelt_and_no_other(spelling, line, around):
    text = around + spelling.format(512, 555, f"{line:04}") + around
    assert Terms([f"+1512555{line:04}"]).is_theirs(text)
    assert not Terms([f"+1512555{(line + 1) % 10000:04}"]).is_theirs(text)
    assert not Terms([f"+1513555{line:04}"]).is_theirs(text)


def capture(office, *comments, post=("Pat Vane", "Deal in 78664")):
    said = [
        {"author": name, "profile_url": f"https://facebook.com/{name.split()[0]}", "text": text}
        for name, text in (post, *comments)
    ]
    body = {"url": "https://facebook.com/groups/1/posts/2", "post": said[0], "comments": said[1:]}
    assert office.gateway.post("/fb-capture", json=body).json()["ok"]


def load_roll(office, *houses):
    houses = [House(n, *house) for n, house in enumerate(houses, 101)]
    assert office.ingest("roll", "roll.zip", make_zip(orion_tables(houses))).status == "landed"


@pytest.mark.parametrize("has_model", [False])
def test_her_roll_row_deed_and_community_post_go_and_others_stay(office, app, rows, value):
    office.add_leads(HERS, header=HEADER)
    load_roll(
        office,
        ("QUILLFEATHER ZELDA MARIE", "77 WRENFIELD LN", "OAKS, BLOCK A, LOT 1"),
        ("TULL OMAR", "9 OAK ST", "OAKS, BLOCK A, LOT 2"),
    )
    deeds = "buyer,address,zip,sale_date\nZelda M Quillfeather,77 Wrenfield Ln,78664,2020-01-02\n"
    office.ingest("deeds", "deeds.csv", deeds + "Omar Tull,9 Oak St,78664,2021-03-04\n")
    posts = [("Zelda Quillfeather", "A widow here, 512.555.0142"), ("Omar Tull", "I can JV")]
    office.gateway.post("/jv-signals", json=[{"author": who, "text": t} for who, t in posts])
    app.inbox.drain("jv-signals")
    assert search(app) >= {"roll_owners.owner_name", "zip_buyers.buyer", "jv_signals.author"}
    his = search(app, re.compile(rb"(?i)omar|tull|9 oak"))
    remove(app, PHONE)
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert search(app, re.compile(rb"(?i)omar|tull|9 oak")) == his
    assert value("SELECT count(*) FROM zip_buyers") == 2 and list_failing_checks(app) == []


def test_the_same_street_line_elsewhere_and_her_houses_next_owner_are_kept(office, app, rows):
    office.add_leads(HERS, "5 Elm St,Austin,78701,Mary Zelda Quillfeather,,,,,", header=HEADER)
    load_roll(office, ("TULL OMAR", "77 WRENFIELD LN", "OAKS, BLOCK A, LOT 2", "TAYLOR", "76574"))
    kept = ("TABLE appraisal_roll", "SELECT * FROM leads WHERE zip = '78701'")
    before = list(map(rows, kept))
    remove(app, names=["Zelda Quillfeather"])
    assert list(map(rows, kept)) == before
    assert any(b"TULL OMAR" in unpack(app.blobs.read(d)) for d in app.blobs.digests())
    assert rows("SELECT lead_id FROM leads WHERE zip = '78664'") == []


def test_a_deed_to_her_old_house_loses_only_the_address(office, app, rows):
    office.add_leads(HERS, header=HEADER)
    office.ingest("deeds", "deeds.csv", "buyer,address,zip\nOmar Tull,77 Wrenfield Ln,78664\n")
    remove(app, PHONE)
    assert any(b"Omar Tull,[forgotten],78664" in app.blobs.read(d) for d in app.blobs.digests())
    assert search(app) == {"suppressions.contact", "codexcore.phone"}


def test_a_number_that_she_only_passed_on_is_not_hers(office, app, rows, value):
    office.add_leads(HIS, header=HEADER)
    capture(office, ("Zelda Quillfeather", f"I buy, {EMAIL}. Omar sells: 512-555-0109"))
    his = rows("TABLE leads")
    remove(app, "https://facebook.com/zelda")
    assert rows("TABLE leads") == his
    assert value("SELECT array_agg(contact) FROM suppressions") == [EMAIL]


def test_a_number_that_two_commenters_gave_needs_a_name(office, app, rows, value):
    capture(office, ("Omar Tull", f"Ask {PHONE}"), ("Zelda Quillfeather", f"{PHONE} or {EMAIL}"))
    with pytest.raises(Refused, match="Omar Tull, Zelda Quillfeather each gave"):
        remove(app, PHONE)
    remove(app, PHONE, names=["Zelda Quillfeather"])
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert value("SELECT array_agg(contact ORDER BY 1) FROM suppressions") == [PHONE, EMAIL]
    assert rows("SELECT 1 FROM commenters WHERE name = 'Omar Tull'")


def test_capturing_the_thread_again_does_not_bring_her_back(office, app, value):
    thread = [("Zelda Quillfeather", "I buy"), ("Omar Tull", "Interested")]
    post = ("Zelda Quillfeather", f"A widow's house in 78664. Call {PHONE}")
    capture(office, *thread, post=post)
    remove(app, PHONE)
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    capture(office, *thread, ("Ben Cole", "Me too"), post=post)
    assert search(app) == {"suppressions.contact", "codexcore.phone", "inbox.body"}
    assert value("SELECT count(*) FROM commenters") == 3 and list_failing_checks(app) == []


def test_the_next_pull_of_an_index_does_not_bring_her_filing_back(office, app, value):
    index = (
        "Instrument,Type,County,Debtor,Address\n"
        '2027001,Federal Tax Lien,Williamson,QUILLFEATHER ZELDA,"77 Wrenfield Ln, 78664"\n'
    )
    office.ingest("filings", "monday.csv", index)
    for _ in range(2):
        remove(app, lead_ids=[1])
    index += '2027002,Federal Tax Lien,Williamson,TULL OMAR,"9 Oak St, 78664"\n'
    rows = office.ingest("filings", "tuesday.csv", index).rows
    assert (rows["merged"], rows["complete"]) == (1, 1)
    assert search(app) == {"files/"} and list_failing_checks(app) == []


@pytest.mark.parametrize(
    "row",
    [
        "77 WRENFIELD LN,Round Rock,78664,QUILLFEATHER ZELDA M,512-555-0177,",
        "77 Wrenfield Ln,Round Rock,,Zelda Quillfeather,512-555-0177,",
        "77 Wrenfield Ln,Round Rock,78664,Hal Vane & Zelda Quillfeather,,",
        "77 Wrenfield Ln,Round Rock,78664,,,",
        ",Round Rock,78664,Zelda Quillfeather,,R-0101",
    ],
)
def test_the_next_list_does_not_bring_her_lead_back(office, app, value, row):
    header = "Address,City,Zip,Owner,Phone,APN"
    office.add_leads(
        f"77 Wrenfield Lane,Round Rock,78664,Zelda Quillfeather,{PHONE},R0101", header=header
    )
    remove(app, PHONE)
    receipt = office.ingest("leads", "next.csv", f"{header}\n{row}\n9 Oak St,Round Rock,78664,,,")
    assert (receipt.rows["merged"], receipt.rows["prep"]) == (1, 1)
    assert search(app) - {"suppressions.contact", "codexcore.phone"} == {"files/"}
    assert value("SELECT count(*) FROM lead_phones") == 0 and list_failing_checks(app) == []
    assert "its owner was forgotten" in value("SELECT max(notes) FROM lead_rows")


def test_her_houses_next_owner_and_its_twin_in_another_town_are_leads(office, app, rows):
    office.add_leads(HERS, header=HEADER)
    remove(app, PHONE)
    office.add_leads(
        "77 Wrenfield Ln,Round Rock,78664,Omar Tull,,,,,",
        "77 Wrenfield Ln,Round Rock,78664,,512-555-0109,,,,",
        "77 Wrenfield Ln,Round Rock,78664,Zelda Quillfeather,512-555-0177,,,,",
        "77 Wrenfield Ln,Austin,78701,Hal Quillfeather,512-555-0150,,,,",
        header=HEADER,
    )
    assert rows(
        "SELECT owner_name, p.phone FROM leads JOIN lead_phones p USING (lead_id) ORDER BY 1"
    ) == [
        {"owner_name": "Hal Quillfeather", "phone": "+15125550150"},
        {"owner_name": "Omar Tull", "phone": "+15125550109"},
    ]


def test_another_flat_on_her_parcel_is_a_lead(office, app, value):
    header = "Address,Zip,Owner,Phone,APN"
    office.add_leads(f"77 Wrenfield Ln Apt 1,78664,Zelda Quillfeather,{PHONE},R101", header=header)
    remove(app, PHONE)
    office.add_leads("77 Wrenfield Ln Apt 2,78664,,512-555-0109,R101", header=header)
    assert value("SELECT unit FROM master") == "Apt 2"


def test_her_next_filing_and_a_late_skip_trace_fill_no_lead(office, app, tx, rows):
    office.add_leads(HERS, header=HEADER)
    remove(app, PHONE)
    emptied = rows("TABLE leads")
    index = "Instrument,Type,County,Debtor,Address\n"
    index += '2027009,Federal Tax Lien,Williamson,QUILLFEATHER ZELDA,"77 Wrenfield Ln, 78664"\n'
    office.ingest("filings", "index.csv", index)
    late = LeadRecord(lead_id=emptied[0]["lead_id"], phones=[Phone("+15125550177")])
    add_records(tx, [late], Source("tracerfy"), app.now())
    assert rows("TABLE leads") == emptied and rows("TABLE lead_phones") == []
    remove(app, names=["Zelda Quillfeather"])
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert list_failing_checks(app) == []


def test_the_operator_is_told_why_her_address_is_not_taken(office, app, tx, value):
    office.add_leads(HERS, "Wrenfield Lane,Round Rock,78664,,,,,,", header=HEADER)
    waiting = value("SELECT lead_id FROM discovery")
    remove(app, PHONE)
    with pytest.raises(Refused, match="forgotten on request"):
        give_address(tx, waiting, "77 Wrenfield Ln", "", "78664", app.now())


def test_a_primer_that_quotes_her_call_is_emptied(office, app, tx, value):
    office.ingest("cutover", "calls.csv", f"phone,date\n{PHONE},2027-01-05\n")
    tx.execute(
        """INSERT INTO call_transcripts VALUES (DEFAULT, 1, 'I am a widow now', now(), 1);
        INSERT INTO call_readings VALUES (1, 'coach', 1, '{}', now(), 1);
        INSERT INTO call_findings
        SELECT 1, 'coach', unnest(ARRAY['pace', 'empathy']), 'weak', '', 'I am a widow now';
        ANALYZE call_findings;
        UPDATE inbox SET rows = '{"findings": 2}';
        INSERT INTO coach_primers (kind, text, calls, source, created_at)
        SELECT 'primer', unnest(ARRAY['"I am a widow now"', 'Ask more.']), 1, '', now()"""
    )
    remove(app, PHONE)
    assert search(app) == {"suppressions.contact", "codexcore.phone"}
    assert value("SELECT max(text) FROM coach_primers WHERE primer_id = 2") == "Ask more."
    assert value("SELECT rows FROM inbox") == {"findings": 0, "forgotten": 2}
    assert value("SELECT count(*) FROM pg_stats WHERE most_common_vals::text ~ 'widow'") == 0


def test_old_rows_that_a_running_query_holds_on_to_are_reported(office, app, tx, monkeypatch):
    monkeypatch.setattr("viska_pipeline.realestate.privacy.reclaiming._PATIENCE_SECONDS", 1)
    office.add_leads(HERS, header=HEADER)
    with tx.transaction():
        tx.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        assert "earlier work still runs" in remove(app, PHONE).left[0]
    assert remove(app, PHONE).left == []


def test_a_waiting_batch_keeps_the_other_addresses(office, app, value):
    office.add_leads(HERS.replace("Lane", "Ln"), HIS, header=HEADER)
    office.gateway.post("/zillow-batch", json={"addresses": ["77 Wrenfield Lane", "9 Oak St"]})
    remove(app, PHONE)
    body = value("SELECT body FROM inbox WHERE kind = 'zillow-batch' AND status = 'pending'")
    assert json.loads(body) == {"addresses": ["9 Oak St"]}


@pytest.mark.parametrize(
    ("record", "left"),
    [
        ("Smith,Kyle,7 Elm St", None),
        ("SMITH KYLE A", None),
        ("Bob Smith,Kyle,TX", "Bob Smith,Kyle,TX"),
        ("Kyle B Smith", "Kyle B Smith"),
        ("12 Kyle Smith Rd", "12 Kyle Smith Rd"),
        ("Omar,512-555-0109,buyer: Kyle Smith", "Omar,512-555-0109,buyer: [forgotten]"),
    ],
)
def test_a_line_goes_only_when_it_is_his(record, left):
    assert Terms(names=["Kyle A Smith"]).scrub_record(record) == left
