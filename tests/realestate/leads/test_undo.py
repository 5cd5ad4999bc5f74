import csv
import io
import random
import re
from importlib.resources import files
from unittest.mock import ANY

import pytest
from typer.testing import CliRunner

from viska_pipeline.cli.main import cli
from viska_pipeline.core.faults import Question, Refused
from viska_pipeline.core.incoming import inbox, undoing
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.core.parsing.tables import Choice
from viska_pipeline.realestate.leads import checks, corrections, editing, marks, routing
from viska_pipeline.realestate.leads.contacts import Phone
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.mappings import correct_mapping
from viska_pipeline.realestate.leads.records import ORPHANED, LeadRecord, Source
from viska_pipeline.wiring.realestate.leads.feature import catalogue

HEADER = "Owner,Address,City,Zip,Phone,Est. Value\n"
ANN = "Ann Lee,1 Oak St,Leander,78641,512-555-0101,200000\n"
BOB = "Bob Ray,2 Oak St,Leander,78641,512-555-0102,210000\n"
STREETS = ("Oak St", "OAK STREET", "Oak St", "Oak", "Oak", "Oak Dr")
SNAPSHOT = """
    select to_jsonb(l) - '{lead_id, inbox_id, created_at, updated_at}'::text[] as lead,
        array(select to_jsonb(p) - 'lead_id' - 'position' from lead_phones as p
            where p.lead_id = l.lead_id order by position) as phones,
        array(select to_jsonb(e) - 'lead_id' - 'position' from lead_emails as e
            where e.lead_id = l.lead_id order by position) as emails
    from leads as l"""


@pytest.fixture
def undo(app, tx):
    def take_back(receipt):
        undone = undoing.undo(tx, app.kinds, receipt.id, app.now())
        assert_whole(tx)
        return undone

    return take_back


@pytest.fixture
def lead(rows):
    def find(owner):
        (found,) = rows("select * from leads where owner_name = %s", [owner])
        return found

    return find


def assert_whole(tx):
    verdicts = [audit(tx, checks.ROWS), audit(tx, checks.LEADS), checks.imports_landed(tx)]
    verdicts += [checks.contacts_landed(tx, "lead_phones", "phone")]
    verdicts += [checks.suppressions_are_applied(tx), checks.master_is_workable(tx)]
    assert [verdict.reason for verdict in verdicts if not verdict.ok] == []


def invent_list(chance):
    """Few houses, so that rows collide: with and without a ZIP, by parcel, after a sale."""

    def maybe(*choices, blank=0.4):
        return "" if chance.random() < blank else chance.choice(choices)

    text = io.StringIO()
    out = csv.writer(text)
    header = "Owner,Address,City,Zip,County,APN,Phone,Email,Beds,Est. Value,Last Sale Date"
    out.writerow([*header.split(","), "Mailing Address", "MLS Status", "Mood"])
    for _ in range(chance.randint(3, 12)):
        house = chance.randint(1, 4)
        out.writerow(
            [
                maybe("Ann Lee", "A Lee", "Bob Ray", "Cy Moss Estate", "Oak LLC", blank=0.2),
                maybe(*(f"{house} {street}" for street in STREETS), "Oak St", blank=0.15),
                maybe("Austin", "Austin", "Leander"),
                maybe("78704", "78704", "78745", "99999"),
                maybe("Travis", blank=0.2),
                maybe(f"R10{house}", f"R10{house}", f"R20{house}"),
                maybe(*(f"512-555-010{n}" for n in range(5))),
                maybe("a@example.com", "b@example.com", blank=0.7),
                maybe("2", "3"),
                maybe("200000", "300000"),
                maybe("2019-05-01", "2024-02-03"),
                maybe("9 Elm St, Kyle, TX 78640", "PO Box 4", blank=0.6),
                maybe("Active", "Expired", blank=0.8),
                maybe("keen", "cross"),
            ]
        )
    return text.getvalue()


def test_undoing_a_list_leaves_what_the_others_would_have_made(tx, rows, ingest, undo, monkeypatch):
    def describe():
        # The one thing that may differ is a lead's number.
        return sorted(re.sub(r"\(lead \d+\)", "", repr(row)) for row in rows(SNAPSHOT))

    def land(lists):
        for table in ("lead_aliases", "lead_rows", "lead_imports", "lead_phones", "lead_emails"):
            tx.execute(f"delete from {table}")
        tx.execute("delete from leads; delete from inbox")
        return {name: ingest("leads", f"{name}.csv", text) for name, text in lists.items()}

    for seed in range(20, 40):
        chance = random.Random(seed)
        lists = {name: invent_list(chance) for name in "abc"}
        wrong = chance.choice("abbbc")
        receipt = land(lists)[wrong]
        del lists[wrong]
        # Nor may it matter where the batches of an undo or an import end.
        with monkeypatch.context() as patch:
            patch.setattr(routing, "BATCH_ROWS", 1 + seed % 4)
            undo(receipt)
            undone = describe()
            land(lists)
        assert undone == describe(), seed


def test_a_preview_changes_nothing_and_an_undone_file_can_come_again(app, tx, ingest, undo, lead):
    first = ingest("leads", "a.csv", HEADER + ANN)
    wrong = ingest(
        "leads", "b.csv", HEADER + ANN.replace("200000", "1").replace("01,", "09,") + BOB
    )
    lead_id = lead("Ann Lee")["lead_id"]
    shown = undoing.preview(tx, app.kinds, wrong.id, app.now())
    assert lead("Ann Lee")["value_cents"] == 100
    assert undo(wrong) == shown
    assert list(shown.counts.values()) == [1, 1]
    ann = lead("Ann Lee")
    assert (ann["lead_id"], ann["value_cents"], ann["lists"]) == (lead_id, 20_000_000, ["a"])
    with pytest.raises(Refused, match="already been undone"):
        undo(wrong)
    undo(first)
    assert ingest("leads", "a.csv", HEADER + ANN).rows["master"] == 1


def test_bars_outlast_their_list(app, tx, ingest, undo, lead):
    both = "Owner,Address,Zip,Phone 1,Phone 2\nAnn Lee,1 Oak St,78641,512-555-0101,512-555-0109\n"
    flagged = "Owner,Address,Zip,Phone 1,Phone 1 DNC\nBob Ray,2 Oak St,78641,512-555-0102,Yes\n"
    ingest("leads", "a.csv", HEADER + ANN + BOB)
    wrong = [ingest("leads", "b.csv", both), ingest("leads", "c.csv", flagged)]
    routing.suppress(tx, ["+15125550109"], "opt_out", "STOP", app.now())
    for receipt in wrong:
        undo(receipt)
    assert (lead("Ann Lee")["phone"], lead("Bob Ray")["phone"]) == (None, None)


@pytest.mark.parametrize(("owner", "state"), [("Ann Lee", "prep"), ("Al Gent", "master")])
def test_an_owners_opt_out_covers_the_numbers_that_come_after_an_undo(
    app, tx, ingest, undo, lead, owner, state
):
    ingest("leads", "a.csv", "Owner,Address,Zip\nAnn Lee,1 Oak St,78641\n")
    traced = ingest("leads", "b.csv", HEADER + ANN.replace("Ann Lee", owner))
    routing.suppress(tx, ["+15125550101"], "opt_out", "STOP", app.now())
    undo(traced)
    ingest("leads", "c.csv", HEADER + ANN.replace("01,", "09,"))
    assert lead("Ann Lee")["state"] == state


def test_a_traced_and_called_lead_is_kept_until_a_list_names_it_again(
    app, tx, ingest, undo, lead, rows
):
    wrong = ingest("leads", "a.csv", HEADER + ANN)
    lead_id = lead("Ann Lee")["lead_id"]
    trace = LeadRecord(lead_id=lead_id, phones=[Phone("+15125550177")])
    add_records(tx, [trace], Source("a trace"), app.now())
    marks.set_phone_status(tx, lead_id, "+15125550177", "no_answer", ())
    tx.execute("insert into call_plans values (%s, 'rest', now(), 'no answer')", [lead_id])
    undo(wrong)
    assert (lead("Ann Lee")["state"], lead("Ann Lee")["reason"]) == ("disqualified", ORPHANED)
    ingest("leads", "b.csv", HEADER + BOB.replace("2 Oak", "1 Oak"))
    assert (lead("Bob Ray")["lead_id"], lead("Bob Ray")["state"]) == (lead_id, "master")
    assert rows("select phone, status, person from lead_phones order by 1") == [
        {"phone": "+15125550102", "status": None, "person": ANY},
        {"phone": "+15125550177", "status": "no_answer", "person": None},
    ]
    assert_whole(tx)


def test_what_reached_the_crm_is_said(tx, ingest, undo, lead):
    wrong = ingest("leads", "a.csv", HEADER + ANN + BOB)
    tx.execute(
        """with sent as (
            insert into outbox (channel, key, payload, status, due_at, next_at, expires_at)
            values ('crm', 'k', '{}', 'sent', now(), now(), now()) returning id
        ) insert into crm_imports select id, %s, now(), 'textable', null, now() from sent""",
        [lead("Ann Lee")["lead_id"]],
    )
    assert undo(wrong).notes[0].startswith("1 of its leads reached the CRM")


def test_an_import_of_the_first_release_is_undone_from_its_cells(tx, ingest, undo, lead, value):
    wrong = ingest("leads", "a.csv", HEADER + ANN.replace("Ann Lee", "Al Gent") + BOB)
    ingest("leads", "b.csv", HEADER + ANN.replace("01,", "09,"))
    tx.execute("update lead_rows set said = null")
    undo(wrong)
    assert (lead("Ann Lee")["phone"], value("select count(*) from leads")) == ("+15125550109", 1)


def test_a_mapping_may_change_before_the_first_releases_import_is_undone(
    app, tx, ingest, undo, lead
):
    ingest("leads", "a.csv", "Owner,Address,Zip\nAnn Lee,1 Oak St,78641\n")
    wrong = ingest("leads", "b.csv", HEADER + ANN)
    tx.execute("update lead_rows set said = null")
    headers = HEADER.strip().split(",")
    correct_mapping(tx, "b", headers, {4: "extra", 5: "extra"}, catalogue(app), app.now())
    undo(wrong)
    assert (lead("Ann Lee")["phone"], lead("Ann Lee")["value_cents"]) == (None, None)


def test_an_edit_outranks_later_lists_and_outlasts_an_undo(app, tx, ingest, undo, lead, value):
    ingest("leads", "a.csv", HEADER + ANN)
    lead_id = lead("Ann Lee")["lead_id"]
    typed = {"address": "7 Elm St", "owner_name": "Anne Leigh", "value_cents": "$250,000"}
    with tx.transaction():
        editing.edit(tx, lead_id, typed, app.now())
    again = ingest("leads", "b.csv", HEADER + ANN + BOB)
    for _ in range(2):
        anne = lead("Anne Leigh")
        assert (anne["address"], anne["value_cents"]) == ("7 Elm St", 25_000_000)
        assert value("select count(*) from leads where address = '1 Oak St'") == 0
        again = again and undo(again) and None
    with pytest.raises(Refused, match="Beds"):
        editing.edit(tx, lead_id, {"beds": "many"}, app.now())


def test_a_typed_number_outlasts_an_undo_and_keeps_its_bar(app, tx, ingest, undo, lead):
    ingest("leads", "a.csv", "Address,Zip,Owner\n1 Oak St,78641,Ann Lee\n")
    later = ingest("leads", "b.csv", "Address,Zip,Beds\n1 Oak St,78641,3\n")
    ingest("dnc", "opt-outs.csv", "5125550178\n")
    lead_id = lead("Ann Lee")["lead_id"]
    with tx.transaction():
        editing.add_phone(tx, lead_id, "512-555-0178", app.now())
        assert editing.add_phone(tx, lead_id, "(512) 555-0177", app.now()).state == "master"
    undo(later)
    usable = "select right(phone, 3), unusable is null from lead_phones"
    assert dict(tx.execute(usable).fetchall()) == {"177": True, "178": False}
    with pytest.raises(Refused, match="area code"):
        editing.add_phone(tx, lead_id, "555-0177", app.now())


def test_a_typed_number_outlasts_the_only_list_of_its_lead(app, tx, ingest, undo, lead):
    text = "Address,Zip,Owner\n1 Oak St,78641,Ann Lee\n"
    only = ingest("leads", "a.csv", text)
    editing.add_phone(tx, 1, "512-555-0177", app.now())
    undo(only)
    ingest("leads", "a.csv", text)
    assert (lead("Ann Lee")["state"], lead("Ann Lee")["phone"]) == ("master", "+15125550177")


def test_a_repair_asks_before_it_joins_and_a_split_parts_them(app, tx, ingest, lead, rows):
    text = HEADER + ANN + BOB.replace("2 Oak", "Oak")
    ingest("leads", "a.csv", text)
    ann, bob = lead("Ann Lee")["lead_id"], lead("Bob Ray")["lead_id"]
    tx.execute("insert into call_plans values (%s, 'rest', now(), '')", [ann])
    tx.execute("insert into call_plans values (%s, 'call_back', now(), '')", [bob])
    with pytest.raises(Question, match="Jefferson County"):
        corrections.give_address(tx, bob, "1 Oak St", "Leander", "77641", app.now())
    with pytest.raises(Question, match="owned by Ann Lee") as asked:
        corrections.give_address(tx, bob, "1 Oak St", "Leander", "78641", app.now())
    assert lead("Bob Ray")["state"] == "discovery"
    corrections.give_address(tx, bob, "1 Oak St", "Leander", "78641", app.now(), [asked.value.key])
    joined = lead("Ann Lee")
    assert (joined["value_cents"], joined["extra"]) == (20_000_000, {"Other owner": "Bob Ray"})
    assert rows(
        "select plan, displaced #>> '{call_plans,0,plan}' as was from call_plans, lead_aliases"
    ) == [{"plan": "call_back", "was": "rest"}]

    (row,) = rows("select import_id, line from lead_rows where line = 3")
    part = editing.split(tx, ann, [tuple(row.values())], catalogue(app), app.now())
    ingest("leads", "b.csv", text + "\n")
    assert (lead("Bob Ray")["lead_id"], lead("Bob Ray")["state"]) == (part, "discovery")
    phones = rows("select lead_id, phone from lead_phones order by 1")
    assert [tuple(each.values()) for each in phones] == [
        (ann, "+15125550101"),
        (part, "+15125550102"),
    ]
    assert (lead("Ann Lee")["value_cents"], lead("Ann Lee")["extra"]) == (20_000_000, None)
    assert_whole(tx)


@pytest.mark.parametrize(("other_source", "left"), [("a filing", 200_000), ("a list", 300_000)])
def test_an_undo_takes_its_values_off_a_lead_that_a_repair_joined(
    app, tx, ingest, undo, value, other_source, left
):
    text = HEADER + BOB.replace("2 Oak", "Oak") + ANN
    first = ingest("leads", "a.csv", text)
    wrong = ingest("leads", "b.csv", HEADER + ANN.replace("200000", "1"))
    ingest("leads", "c.csv", HEADER + "Cy Moss,Elm St,Leander,78641,,300000\n")
    for lead_id in (1, 3):
        corrections.give_address(tx, lead_id, "1 Oak St", "", "78641", app.now(), ["join-2"])
    if other_source == "a filing":
        filing = LeadRecord("1 Oak St", zip="78641", notes=("filing 1",))
        add_records(tx, [filing], Source("a filing"), app.now())
    else:
        ingest("leads", "a.csv", text.replace("210000", "").replace("200000", ""))
        undo(first)
    undo(wrong)
    assert value("select value_cents / 100 from leads") == left


@pytest.mark.parametrize(
    "order", [("restore", "read"), ("read", "restore"), ("again", "restore", "undo")]
)
def test_a_restored_error_row_is_one_still_when_its_list_is_read_again(
    app, tx, tmp_path, ingest, undo, rows, order
):
    text = HEADER + ANN + BOB.replace("2 Oak St", "")
    first = ingest("leads", "a.csv", text)
    corrections.set_aside(tx, 2, app.now())
    steps = {
        "restore": lambda: corrections.restore(tx, 2, app.now()),
        "read": lambda: ingest_file(
            app.db, app.inbox, "leads", tmp_path / "a.csv", meta={undoing.REPLACES: first.id}
        ),
        "again": lambda: ingest("leads", "a.csv", text + "\n"),
        "undo": lambda: undo(first),
    }
    for name in order:
        steps[name]()
    assert rows("select reason, line from error") == [{"reason": "no address", "line": 3}]
    assert rows("select rows -> 'error' as n from inbox where status = 'done'") == [{"n": 1}]
    assert_whole(tx)


@pytest.mark.parametrize("address", [None, "1 Oak St Unit 2"])
def test_a_split_holds_when_its_list_comes_again_and_the_first_is_undone(
    app, tx, ingest, undo, rows, address
):
    back_house = HEADER + BOB.replace("2 Oak", "1 Oak")
    ingest("leads", "a.csv", HEADER + ANN)
    first = ingest("leads", "b.csv", back_house)
    part = editing.split(tx, 1, [(2, 2)], catalogue(app), app.now())
    if address:
        editing.edit(tx, part, {"address": address}, app.now())
    parted = rows(f"{SNAPSHOT} order by lead_id")
    ingest("leads", "b.csv", back_house + "\n")
    undo(first)
    assert rows(f"{SNAPSHOT} order by lead_id") == parted


@pytest.mark.corpus
@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_repairs_hold_when_the_list_comes_again(
    app, tx, ingest, shared, rows, undo, is_from_first_release
):
    text = (shared / "cases/lists/broken-rows.csv").read_text()
    ingest("leads", "list.csv", text)
    waiting = rows("select lead_id from leads where state in ('discovery', 'error') order by 1")
    for number, (lead_id,) in enumerate(map(dict.values, waiting)):
        if number % 3:
            corrections.give_address(tx, lead_id, f"{number} Mended St", "", "78641", app.now())
        else:
            corrections.set_aside(tx, lead_id, app.now())
    query = "select lead_id, state, address from leads order by 1"
    mended = rows(query)
    if is_from_first_release:
        tx.execute("update lead_rows set said = null; delete from lead_repairs")
        tx.execute((files("viska_pipeline") / "migrations/850_earlier_repairs.sql").read_text())
    again = ingest("leads", "list.csv", text + ANN)
    assert (len(waiting), rows(query)[:-1]) == (11, mended)
    undo(again)
    assert rows(query) == mended
    corrections.restore(tx, waiting[0]["lead_id"], app.now())
    assert len(rows("select from error")) == 1


def test_ctrl_c_cancels_an_ingest(app, tx, tmp_path, value):
    def interrupt(done, total):
        raise KeyboardInterrupt

    (path := tmp_path / "a.csv").write_text(HEADER + ANN)
    with pytest.raises(KeyboardInterrupt):
        ingest_file(app.db, app.inbox, "leads", path, interrupt)
    app.apply_pending(["leads"])
    assert (value("select count(*) from leads"), inbox.receipt(tx, 1).status) == (0, "dismissed")
    assert ingest_file(app.db, app.inbox, "leads", path).status == "landed"


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "wrong", "right", "expected"),
    [
        (
            "agent-and-seller",
            {"1": "owner_name", "2": "extra", "6": "phone 1", "7": "extra"},
            {"1": "extra", "2": "owner_name", "6": "extra", "7": "phone 1"},
            [("Real Rita", "530 Owner St", ["+15125550159"])],
        ),
        (
            "two-addresses",
            {"2": "address", "3": "city", "4": "zip", "5": "extra", "6": "extra", "7": "extra"},
            {"2": "extra", "3": "extra", "4": "extra", "5": "address", "6": "city", "7": "zip"},
            [
                ("Walt Wrong", "301 Right St", ["+15125550121"]),
                ("Wendy Wrong", "302 Right St", ["+15125550122"]),
                ("Will Wrong", "303 Right St", ["+15125550123"]),
            ],
        ),
    ],
)
def test_a_corrected_mapping_replaces_the_first_reading(
    app, tx, shared, name, wrong, right, expected
):
    path = shared / f"cases/lists/{name}.csv"
    first = ingest_file(
        app.db, app.inbox, "leads", path, meta=Choice(columns={"": wrong}).as_meta()
    )
    tx.execute("insert into call_plans values (1, 'rest', now(), 'no answer')")
    meta = Choice(columns={"": right}).as_meta() | {undoing.REPLACES: first.id}
    ingest_file(app.db, app.inbox, "leads", path, meta=meta)
    query = """select owner_name, address, array_agg(p.phone)
        from master join lead_phones as p using (lead_id) group by 1, 2 order by 2"""
    assert tx.execute(query).fetchall() == expected
    assert_whole(tx)


def test_the_command_asks_first(ingest, value):
    receipt = ingest("leads", "a.csv", HEADER + ANN)
    asked = CliRunner().invoke(cli, ["undo", str(receipt.id)], input="n\n")
    assert (asked.exit_code, "1  leads removed" in asked.output) == (1, True)
    assert value("select count(*) from leads") == 1
    assert CliRunner().invoke(cli, ["undo", str(receipt.id), "--yes"]).exit_code == 0
    assert value("select count(*) from leads") == 0


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_read_again", [True, False])
def test_a_join_holds_when_its_list_comes_again(
    app, tx, ingest, undo, rows, lead, order, is_read_again
):
    text = HEADER + "".join([BOB.replace("2 Oak", "Oak"), ANN][::order])
    first = ingest("leads", "a.csv", text)
    bob, sure = lead("Bob Ray")["lead_id"], [f"join-{lead('Ann Lee')['lead_id']}"]
    corrections.give_address(tx, bob, "1 Oak St", "", "78641", app.now(), sure)
    query = "select owner_name, value_cents, extra, state, phone from leads"
    joined = rows(query)
    if is_read_again:
        undo(first)
    ingest("leads", "a.csv", text + "\n")
    assert rows(query) == joined and joined[0]["owner_name"] == "Ann Lee"
    assert_whole(tx)


@pytest.mark.parametrize(
    ("history", "dollars"),
    [("its row undone", 200_000), ("the other undone", 250_000), ("the other split off", 250_000)],
)
def test_a_joined_row_only_fills_gaps_while_its_lead_has_another_source(
    app, tx, ingest, undo, value, history, dollars
):
    first = ingest("leads", "a.csv", HEADER + ANN)
    text = HEADER + BOB.replace("2 Oak", "Oak")
    second = ingest("leads", "b.csv", text)
    if history == "its row undone":
        corrections.give_address(tx, 2, "2 Oak St", "", "78641", app.now())
        ingest("leads", "c.csv", HEADER + BOB)
        undo(second)
    editing.edit(tx, 2, {"address": "1 Oak St"}, app.now(), ["join-1"])
    if history == "the other undone":
        undo(first)
    if history == "the other split off":
        editing.split(tx, 1, [(1, 2)], catalogue(app), app.now())
    ingest("leads", "b.csv", text.replace("210000", "250000"))
    assert value("select value_cents / 100 from leads where lead_id = 1") == dollars
