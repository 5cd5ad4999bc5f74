"""The old system's exports: afterwards nobody is imported or contacted a second time."""

import json
import random
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.realestate.cutover.rows import read_moment
from viska_pipeline.realestate.cutover.store import LEDGER
from viska_pipeline.realestate.leads import checks as lead_checks
from viska_pipeline.realestate.outreach import checks

EXPORTS = {
    "master.csv": """Address,City,Zip,Owner,Phone 1,Phone 2,SMS Consent,ghl_contact_id,Notes
1 Oak St,Round Rock,78664,Ana Bell,512-555-0101,,Yes,,
2 Oak St,Round Rock,78664,Ben Cole,512-555-0102,,Yes,,
3 Oak St,Round Rock,78664,Cy Dunn,512-555-0103,,Yes,old3,
4 Oak St,Round Rock,78664,Di Eads,512-555-0104,,Yes,,
5 Oak St,Round Rock,78664,Ed Fox,512-555-0105,512-555-0155,Yes,,
6 Oak St,Round Rock,78664,Flo Gray,512-555-0106,,Yes,,
7 Oak St,Round Rock,78664,Gus Hart,512-555-0107,512-555-0177,Yes,,
8 Oak St,Round Rock,78664,Hal Ives,512-555-0108,,Yes,,❌ ZILLOW_DQ: for sale
9 Oak St,Round Rock,78664,Ida Jones,512-555-0109,,Yes,,
""",
    "disqualified.csv": "Address,Zip,Owner,Phone\n10 Oak St,78664,Jo King,512-555-0110\n",
    "lis_pendens.csv": """filename,county,owner_name,property_address,filed_date
a.png,Williamson,JONES IDA,"9 Oak Street, Round Rock, TX 78664",2027-01-04
""",
    "imports_logbook.csv": """phone,property_address,zip,status
(512) 555-0101,,,imported
,2 Oak Street,78664,success
5125550109,9 Oak St,78664,tps_no_match
""",
    "codexcore.csv": "phone,poisoned,dnc\n5125550106,t,t\n5125550109,f,f\n",
    "opt-outs.csv": "Phone\n+1 512 555 0105\n",
    "nimbus.csv": """phone_number,direction,message,created_at
5125550104,outbound,Would you sell 4 Oak St?,2027-03-09 17:00:00+00
5125550104,inbound,Who is this?,2027-03-09 18:00:00+00
5125550107,outbound,Would you sell 7 Oak St?,2027-03-01 17:00:00+00
5125550107,inbound,STOP,2027-03-01 17:05:00+00
""",
}


@pytest.fixture
def bring(ingest):
    def bring(*names):
        receipts = [ingest("cutover", name, EXPORTS[name]) for name in names or EXPORTS]
        assert {receipt.status for receipt in receipts} == {"landed"}, receipts
        return receipts

    return bring


def import_today(office):
    office.gateway.post("/import-cap", json={"textable": 50, "landline": 50})
    office.gateway.post("/calling_all_leads")
    office.work()
    return sorted(contact["phone"] for contact in office.crm.contacts.values())


def test_only_the_lead_that_was_never_imported_goes_to_the_crm(office, bring):
    bring()
    assert import_today(office) == ["+15125550109"]


def test_the_same_leads_without_the_rest_all_go(office):
    office.ingest("leads", "list.csv", EXPORTS["master.csv"])
    assert len(import_today(office)) == 9


def test_a_lead_that_comes_in_a_later_list_is_not_imported_either(office, bring):
    bring("imports_logbook.csv", "nimbus.csv")
    office.add_leads(*map(office.lead_line, (1, 2, 4, 7, 9)))
    assert import_today(office) == ["+15125550109"]


def test_an_import_that_was_already_queued_is_stopped(office, bring):
    office.add_leads(office.lead_line(1), office.lead_line(9))
    office.gateway.post("/import-cap", json={"textable": 5, "landline": 5})
    office.gateway.post("/calling_all_leads")
    bring("imports_logbook.csv")
    assert import_today(office) == ["+15125550109"]


def test_importing_sends_nothing_and_leaves_the_checks_passing(office, bring, tx, value):
    bring()
    office.work(hours=3)
    assert value("SELECT count(*) FROM outbox WHERE channel <> 'crm-dnd'") == 0
    assert value("SELECT count(*) FROM inbox WHERE kind <> 'cutover'") == 0
    assert value("SELECT count(*) FROM observability.intake_events") == 0
    assert value("SELECT count(*) FROM obsidian_error_handler") == 0
    assert checks.replies_are_handled("sms", tx, office.clock()).ok
    assert checks.nothing_follows_an_opt_out(tx, office.clock()).ok
    assert lead_checks.suppressions_are_applied(tx).ok and lead_checks.imports_landed(tx).ok
    assert audit(tx, LEDGER).ok
    tx.execute("DELETE FROM cutover_rows WHERE line = 2")
    assert not audit(tx, LEDGER).ok


def test_an_imported_opt_out_sets_dnd_in_the_crm(office):
    office.add_leads(office.lead_line(1), office.lead_line(9))
    import_today(office)
    office.ingest("cutover", "opt-outs.csv", "Phone\n512-555-0101\n512-555-0177\n")
    office.work()
    told = {each["phone"]: bool(each.get("dnd")) for each in office.crm.contacts.values()}
    assert told == {"+15125550101": True, "+15125550109": False}


def test_only_a_row_that_the_old_system_had_cleared_is_imported(office, value):
    marks = ["✅,Yes", "✅,", "❌ listed,Yes", ",Yes", "✅,FALSE"]
    lines = (f"{n} Elm St,78664,Ann Lee{n},512555010{n},{m}" for n, m in enumerate(marks, 1))
    header = "Address,Zip,Owner,Phone,Status,Good_To_Process\n"
    receipt = office.ingest("cutover", "master.csv", header + "\n".join(lines))
    assert (receipt.rows["master"], receipt.rows["disqualified"]) == (1, 4)
    office.ingest("cutover", "prep.csv", header + "6 Elm St,78664,Bo Ray,,,")
    standing = "SELECT array_agg(address ORDER BY address) FROM leads WHERE state <> 'disqualified'"
    assert value(standing) == ["1 Elm St", "6 Elm St"]


def test_an_export_of_disqualified_leads_is_no_sharp_shift(app, tx, ingest):
    for name, street in (("prep", "Elm"), ("disqualified", "Oak")):
        lines = "".join(f"{n} {street} St,78664\n" for n in range(1, 21))
        assert ingest("cutover", f"{name}.csv", f"Address,Zip\n{lines}").rows[name] == 20
    assert lead_checks.mix_is_steady(tx, app.now()).ok


def test_a_doubtful_reply_holds_its_sender_and_bars_nobody_for_good(ingest, rows):
    said = "5125550101,in,Stop texting me unless you can offer 300k,2027-01-05"
    ingest("cutover", "texts.csv", f"phone,direction,body,date\n{said}\n")
    assert rows("SELECT kind FROM suppressions") == [{"kind": "held"}]
    assert len(rows("TABLE doubts")) == 1


def test_nobody_is_texted_a_second_time(office, bring):
    bring()
    people = {n: office.crm.add_contact(phone=f"+151255501{n:02}") for n in (4, 55, 6, 7, 77, 9)}
    for n, crm_id in people.items():
        office.gateway.post("/consent", json={"phone": f"+151255501{n:02}", "source": "a form"})
        office.ask("/outbound", crm_id)
    office.work()
    assert [n for n, crm_id in people.items() if office.sent(crm_id)] == [9]


def test_a_first_text_that_was_waiting_is_cancelled(office, bring):
    office.ask("/outbound", office.seller(4))
    office.app.inbox.drain("outbound")
    bring("nimbus.csv")
    office.work()
    office.work(hours=25)
    assert office.sent() == []


def test_an_old_reply_is_not_answered_again_but_a_new_one_is(office, bring, value):
    bring()
    office.at("2027-03-09 12:01")
    crm_id = office.crm.add_contact(phone="+15125550104")
    assert office.says(crm_id, "Who is this?", **{"from": "+15125550104"})["status"] == "duplicate"
    office.at("2027-03-10 10:00")
    office.says(crm_id, "How does it work?")
    office.work()
    assert len(office.sent()) == 1
    assert value("SELECT count(*) FROM contacts WHERE phone = '+15125550104'") == 1


def test_a_conversation_that_a_human_had_stays_theirs(office):
    office.ingest("cutover", "smstatus.csv", "phone_number,human_takeover\n5125550101,true\n")
    office.says(office.seller(1), "How does it work?")
    office.work()
    assert office.sent() == []


STATE = (
    "SELECT street_key, state, reason, phone, lead_id IN (TABLE imported_earlier) FROM leads",
    "SELECT contact, kind FROM suppressions",
    "SELECT phone, unusable FROM lead_phones",
    "SELECT phone FROM opt_outs JOIN contacts USING (contact_id)",
    "SELECT phone, author, body, occurred_at FROM messages JOIN contacts USING (contact_id)",
    "SELECT phone, ended_reason FROM outbound_sequences",
    "SELECT phone, resolved_at FROM wrong_numbers",
    "SELECT f.status, street_key FROM lis_pendens AS f JOIN leads USING (lead_id)",
)


def test_the_order_of_the_files_does_not_matter(make_app, tmp_path):
    names = list(EXPORTS)
    shuffled = [random.Random(seed).sample(names, len(names)) for seed in range(2)]
    for name, text in EXPORTS.items():
        (tmp_path / name).write_text(text)
    states = []
    for order in (names, names[::-1], *shuffled):
        app = make_app()
        for name in order:
            assert ingest_file(app.db, app.inbox, "cutover", tmp_path / name).status == "landed"
        with app.db.connection() as tx:
            states.append([sorted(tx.execute(query), key=str) for query in STATE])
    assert all(states[0])
    assert states[1:] == [states[0]] * 3


def test_a_later_export_adds_only_what_is_new(bring, ingest, value):
    bring("nimbus.csv")
    later = EXPORTS["nimbus.csv"] + "5125550104,outbound,It is Sam,3/9/2027 1:05 PM\n"
    assert ingest("cutover", "nimbus 2.csv", later).rows == {"added": 1, "known": 4}
    assert value("SELECT max(occurred_at) FROM messages") == datetime(2027, 3, 9, 19, 5, tzinfo=UTC)


@pytest.fixture(autouse=True)
def after_the_exports(clock):
    clock.set(datetime(2027, 3, 10, 10, tzinfo=CHICAGO))


def test_columns_are_mapped_and_a_refused_file_can_be_given_again(app, ingest, rows, viska):
    text = "Tel;Way;Words;When\n512 555 0101;in;hello;2027-03-01 09:00\n"
    refused = ingest("cutover", "history.csv", text)
    assert refused.status == "refused" and "[columns.history]" in refused.reason
    (app.home / "cutover.toml").write_text(
        'timezone = "UTC"\n[columns.history]\n'
        'Tel = "phone"\nWay = "direction"\nWords = "body"\nWhen = "time"\n'
    )
    (sheet,) = json.loads(viska("cutover", "preview", refused.file, "--json").stdout)
    assert [c["meaning"] for c in sheet["columns"]] == ["phone", "direction", "body", "time"]
    assert ingest("cutover", "history.csv", text).rows == {"added": 1}
    assert rows("SELECT body, occurred_at FROM messages") == [
        {"body": "hello", "occurred_at": datetime(2027, 3, 1, 9, tzinfo=UTC)}
    ]


def test_leads_and_filings_are_mapped_too(app, ingest, rows):
    (app.home / "cutover.toml").write_text(
        '[columns.leads]\nHouse = "address"\nGHL = "crm_id"\n[columns.filings]\nKind = "doc_type"'
    )
    ingest("cutover", "prep.csv", "House,Zip,GHL\n1 Oak St,78664,x\n2 Oak St,78664,\n")
    ingest("cutover", "filings.csv", 'Kind,Address\nProbate,"1 Oak St, Round Rock, TX 78664"\n')
    query = "SELECT l.address FROM imported_earlier JOIN leads l USING (lead_id)"
    assert rows(f"{query} JOIN lis_pendens USING (lead_id)") == [{"address": "1 Oak St"}]


@pytest.mark.parametrize(
    ("name", "text", "mapping", "cause"),
    [
        ("export.csv", "phone\n5125550101\n", "", "does not say which export"),
        ("codexcore.csv", "phone,owner\n5125550101,A\n", "", "no column for status or poisoned"),
        ("opt-outs.csv", "5125550101\n5125550102\n", "", "no column for phone or email"),
        ("opt-outs.csv", "phone\n5125550101\n", '[columns.opt-outs]\nA = "fone"', "'fone'"),
        ("opt-outs.csv", "phone\n5125550101\n", 'timezone = "Mars"', "timezone"),
        ("filings.csv", "owner,county\nA B,Travis\n", "", "filings need a type"),
    ],
)
def test_a_file_that_could_mean_anything_is_refused(app, ingest, value, name, text, mapping, cause):
    (app.home / "cutover.toml").write_text(mapping)
    receipt = ingest("cutover", name, text)
    assert receipt.status == "refused" and cause in receipt.reason
    assert "555" not in receipt.reason
    assert value("SELECT count(*) FROM suppressions") == 0


def test_a_bad_row_is_reported_and_its_stop_still_counts(ingest, rows, value):
    text = "phone,direction,body,date\n5125550101,in,stop,someday\n555,in,hi,2027-03-01\n"
    receipt = ingest("cutover", "texts.csv", text + "5125550102,out,hi,2027-03-01\n")
    assert receipt.rows == {"unreadable": 2, "added": 1} and "line 2" in receipt.reason
    assert rows("SELECT contact FROM suppressions") == [{"contact": "+15125550101"}]
    assert value("SELECT count(*) FROM obsidian_error_handler WHERE workflow = 'cutover'") == 1


def test_only_the_operator_may_post_an_export(office, value):
    sender = {"Authorization": "Bearer test-webhook-token"}
    for headers, messages in ((sender, 0), ({}, 4)):
        office.gateway.post(
            "/files/cutover?name=nimbus.csv", content=EXPORTS["nimbus.csv"], headers=headers
        )
        office.app.inbox.drain("cutover")
        assert value("SELECT count(*) FROM messages") == messages


def test_a_stranger_speaks_only_for_the_wrong_number(bring, ingest, value):
    bring("master.csv")
    text = 'phone,inbound_message,date\n5125550107,"wrong number, stop",2027-03-01\n'
    ingest("cutover", "texts.csv", text)
    assert value("SELECT phone FROM master WHERE address = '7 Oak St'") == "+15125550177"


def test_a_workbook_is_read_sheet_by_sheet(ingest, rows, tmp_path):
    quoted = "Maybe.\n\nOn Mon, Mar 1, 2027 Sam wrote:\n> Reply STOP to unsubscribe"
    sheets = {
        "Couriernet": [
            ["Email", "Direction", "Body", "Date"],
            ["a@example.com", "in", quoted, 46447],
        ],
        "Stage": [["Phone", "Stage", "Date"], [5125550101, "Under contract", "2027-03-02"]],
        "Funding": [["Vendor", "Date"], ["A", "2027-03-02"]],
    }
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as book:
        for name, lines in sheets.items():
            sheet = book.add_worksheet(name)
            for at, line in enumerate(lines):
                sheet.write_row(at, 0, line)
    receipt = ingest("cutover", tmp_path / "old.xlsx")
    assert receipt.rows == {"added": 2} and "'Funding' is no export" in receipt.reason
    assert rows("SELECT channel, body FROM messages") == [{"channel": "email", "body": "Maybe."}]
    assert rows("SELECT stage FROM stage") == [{"stage": "contract"}]
    assert rows("TABLE suppressions") == []


@given(
    st.integers(0, 10**7),
    st.sampled_from(
        [
            *("%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %H:%M:%S.%f%z", "%Y-%m-%d %H:%M"),
            *("%m/%d/%Y %I:%M %p", "%m/%d/%y %H:%M:%S", "%b %d, %Y %I:%M %p %Z"),
        ]
    ),
)
def test_a_time_is_read_however_it_is_spelt(minutes, spelling):
    moment = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)).astimezone(CHICAGO)
    read = read_moment(moment.strftime(spelling), None, CHICAGO)
    assert read.astimezone(CHICAGO).replace(tzinfo=None) == moment.replace(tzinfo=None)


def test_a_spreadsheets_serial_keeps_its_time_of_day():
    assert read_moment("46447.75", None, CHICAGO) == datetime(2027, 3, 1, 18, tzinfo=CHICAGO)


def test_a_flag_is_a_yes_a_date_or_a_reason_and_never_a_guess(ingest, value):
    flags = ["TRUE", "2027-01-05 10:00:00+00", "STOP", "no", "", "clean", "02.03.2026"]
    lines = [f"512555010{n},{flag}" for n, flag in enumerate(flags)]
    receipt = ingest("cutover", "smstatus.csv", "\n".join(["phone,dnc", *lines]))
    assert receipt.rows == {"added": 4, "unmarked": 2, "unreadable": 1}
    assert value("SELECT count(*) FROM suppressions") == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("opt-outs.csv", "phone\n5125550101\n"),
        ("logbook.csv", "phone\n5125550101\n"),
        (
            "master.csv",
            "Address,Zip,Mobile 1,Mobile 2,ghl_id\n3 Elm St,78664,5125550100,5125550101,x",
        ),
    ],
)
def test_an_owner_with_a_new_number_in_a_later_list_is_not_imported_again(
    office, scrub, name, text
):
    scrub()
    office.ingest("cutover", name, text)
    office.ingest("dnc", "internal.csv", "Phone\n5125550101\n")
    header = "Address,Zip,Owner,Phone 1,Phone 2"
    lines = ["1 Oak St,78664,Ana Bell,5125550101,5125550155", "9 Oak St,78664,Ida Orr,5125550109,"]
    office.add_leads(*lines, header=header)
    assert import_today(office) == ["+15125550109"]


def test_an_opt_out_with_a_blank_date_is_not_passed_over_in_silence(ingest):
    receipt = ingest(
        "cutover", "opt-outs.csv", "phone,opted_out_at\n5125550101,\n5125550102,1/5/27"
    )
    assert receipt.rows == {"added": 1, "unreadable": 1} and "opted_out is blank" in receipt.reason


def test_a_status_that_denies_a_bar_is_none(ingest):
    said = ["opted_out", "not opted out", "DNC clear", "not poisoned"]
    lines = [f"512555010{n},{status}" for n, status in enumerate(said)]
    receipt = ingest("cutover", "statuses.csv", "\n".join(["phone,status", *lines]))
    assert receipt.rows == {"added": 1, "unmarked": 3}


@pytest.mark.parametrize(
    ("name", "export"), [("Lead Status - Master.csv", "leads"), ("ImportsLogbook.csv", "logbook")]
)
def test_a_tab_is_known_by_its_own_name(ingest, name, export):
    text = "Address,Zip,Phone,Status\n1 Oak St,78664,5125550101,new\n"
    assert ingest("cutover", name, text).reason.startswith(f"read as {export}")


def test_the_number_of_statements_does_not_grow_with_the_file(ingest, value, monkeypatch):
    execute, counts = psycopg.Connection.execute, []

    def count(*arguments, **options):
        counts[-1] += 1
        return execute(*arguments, **options)

    monkeypatch.setattr(psycopg.Connection, "execute", count)
    for people in (10, 200):
        counts.append(0)
        lines = [f"5125550{n:03},yes,yes" for n in range(people)]
        ingest("cutover", "statuses.csv", "\n".join(["phone,opted_out,taken_over", *lines]))
    assert counts[1] <= counts[0]
    assert (
        value("SELECT count(taken_over_at) FROM opt_outs JOIN contacts USING (contact_id)") == 200
    )


def test_a_lifted_opt_out_comes_back_only_with_a_file_that_states_it(office, bring, value):
    barred = "SELECT array_agg(contact ORDER BY contact) FROM suppressions WHERE kind = 'opt_out'"
    bring("master.csv", "opt-outs.csv")
    lift = {"contacts": ["5125550105", "5125550155"], "source": "they called"}
    assert office.gateway.post("/opt-in", json=lift).is_success
    bring("imports_logbook.csv")
    assert (value(barred), value("SELECT count(*) FROM opt_outs")) == (None, 0)
    again = office.ingest("cutover", "opt-outs.csv", "Phone\n5125550105\n")
    assert "2 phone(s) or email(s) whose opt-out you had lifted" in again.reason
    assert value(barred) == ["+15125550105", "+15125550155"]
