"""What happens once a document is read: sense, re-postings, corrections and re-reads."""

from datetime import date
from importlib.resources import files

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.realestate.filings import checks, fields, rereading, review
from viska_pipeline.realestate.filings.records import PLACE_OF_SALE, Candidate, Filing
from viska_pipeline.realestate.leads.checks import imports_landed
from viska_pipeline.wiring.realestate.filings.feature import correct_filing

COURT = "900 Larchmont Road, Round Rock, TX 78664"
HOUSE = "418 Quillwort Lane, Round Rock, TX 78664"
OTHER = "77 Tern Court, Round Rock, TX 78664"
ORIN = {"owner_name": "Orin Tallis", "legal_description": "Lot 4, Block B, Sedge Park"}
IDA = {"owner_name": "Ida Brume", "legal_description": "Lot 19, Block F, Tern Hollow"}
VENUE = {"stated_address": [Candidate(COURT, 1, [(0.1, 0.2, 0.3, 0.22)], "at", PLACE_OF_SALE)]}
OCTOBER, DECEMBER = date(2026, 10, 6), date(2026, 12, 1)
TODAY = date(2026, 9, 10)


@pytest.fixture(autouse=True)
def everything_adds_up(app):
    yield
    with app.db.connection() as tx:
        assert audit(tx, checks.ROWS).ok and audit(tx, checks.FILINGS).ok and imports_landed(tx).ok


@pytest.fixture
def leads(rows):
    return lambda columns="owner_name, address": [
        tuple(row.values()) for row in rows(f"select {columns} from leads order by 1, 2")
    ]


@pytest.fixture
def reread(app):
    def run():
        with app.db.transaction() as tx:
            requests = rereading.queue(tx, [], app.now())
        return [app.inbox.process(request) for request in requests]

    return run


def call(tx, lead_id):
    tx.execute("insert into call_plans values (%s, 'done', null, 'not interested')", [lead_id])


@pytest.mark.parametrize("second", [IDA, {"owner_name": "Ida Brume"}, IDA | {"owner_name": None}])
def test_one_address_on_two_properties_is_taken_back_from_both(page, leads, filings, tx, second):
    page("a.pdf", **ORIN, stated_address=COURT)
    assert leads() == [("Orin Tallis", "900 Larchmont Rd")]
    page("b.pdf", **second, stated_address=COURT)
    assert [address for _, address in leads()] == [None, None]
    assert [f["stated_address"] for f in filings()] == [None, None]
    assert "also on filing 2" in filings()[0]["doubts"]["stated_address"]
    assert len(review.list_waiting(tx, TODAY)) == 2


def test_a_packet_is_tested_against_itself(page, leads):
    page("all.pdf", ORIN | {"stated_address": COURT}, IDA | {"stated_address": COURT})
    assert leads() == [("Ida Brume", None), ("Orin Tallis", None)]


@pytest.mark.parametrize(
    "second",
    [
        ORIN | {"owner_name": "Ida Brume"},
        {"owner_name": "Ida Brume", "doc_type": "probate", "auction_date": None},
        IDA | {"stated_address": "418 Quillwort Lane, Plano, TX 75023"},
    ],
)
def test_one_house_may_have_two_filings_and_two_towns_one_street(page, filings, second):
    page("a.pdf", **ORIN, stated_address=HOUSE)
    page("b.pdf", **{"stated_address": HOUSE} | second)
    assert [f["status"] for f in filings()] == ["complete", "complete"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_place_of_sale_is_learnt_in_either_order(page, leads, order):
    notices = [ORIN | {"stated_address": HOUSE, "evidence": VENUE}, IDA | {"stated_address": COURT}]
    for name, notice in list(zip(("a.pdf", "b.pdf"), notices, strict=True))[::order]:
        page(name, notice)
    assert leads() == [("Ida Brume", None), ("Orin Tallis", "418 Quillwort Ln")]


def test_an_address_from_a_page_does_not_join_a_lead_on_another_lot(ingest, page, leads):
    row = 'Address,Zip,Legal Description\n418 Quillwort Lane,78664,"Lot 4, Block B, Sedge Park"\n'
    ingest("leads", "list.csv", row)
    page("b.pdf", **IDA, stated_address=HOUSE)
    assert leads() == [("Ida Brume", None), (None, "418 Quillwort Ln")]


def test_a_later_roll_moves_a_notice_off_a_strangers_house(page, load_roll, leads):
    legal = "Lot 12, Block C, Larkspur Meadows, Section Two"
    stranger = "88 Quarry Loop, Round Rock, TX 78664"
    page("a.pdf", owner_name="Marisol Delgado", legal_description=legal, stated_address=stranger)
    load_roll()
    assert leads() == [("Marisol Delgado", "1418 Larkspur Bnd")]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("addresses", "number"),
    [((HOUSE, HOUSE), "2019000999"), ((HOUSE, None), None), ((None, None), None)],
)
def test_a_reposted_notice_moves_the_auction(page, leads, rows, order, addresses, number):
    for day, address in list(zip((OCTOBER, DECEMBER), addresses, strict=True))[::order]:
        page(
            f"{day}.pdf", **ORIN, stated_address=address, auction_date=day, instrument_number=number
        )
    assert leads("auction_date, lists") == [(DECEMBER, ["trustee sale"])]
    assert rows("select auction_date from filing_signals") == [{"auction_date": DECEMBER}]


def test_a_reposting_whose_date_was_in_doubt_joins_its_lead_once_settled(app, page, leads):
    page("a.pdf", **ORIN, stated_address=HOUSE)
    page("b.pdf", **ORIN, auction_date=None, doubts={"auction_date": "smudged"})
    page("c.pdf", **IDA, auction_date=None, doubts={"auction_date": "smudged"})
    for filing_id in (2, 3):
        correct_filing(app, filing_id, {"auction_date": "Dec 1, 2026"})
    assert leads("lead_id, auction_date") == [(1, DECEMBER), (3, DECEMBER)]


def test_a_second_lien_is_no_reposting_and_a_correction_revives_the_first(app, page, leads, value):
    page("bank.pdf", **ORIN, stated_address=HOUSE, amount_cents=200_000_00)
    page("hoa.pdf", **ORIN, stated_address=HOUSE, auction_date=DECEMBER)
    assert value("select count(*) from filing_signals") == 1
    correct_filing(app, 2, {"amount_cents": "$4,100"})
    assert value("select count(*) from filing_signals") == 2
    assert leads("auction_date, lists") == [(OCTOBER, ["trustee sale"])]


def test_doubts_wait_nearest_auction_first_until_they_are_settled(app, page, leads, filings, tx):
    page("a.pdf", **ORIN | {"owner_name": None}, stated_address=HOUSE, doubts={"owner_name": "two"})
    page(
        "b.pdf", **IDA, doc_type=None, auction_date=date(2026, 9, 15), doubts={"doc_type": "stamp"}
    )
    page("c.pdf", owner_name="Cal Ostry", stated_address=OTHER, doubts={"amount_cents": "tiny"})
    assert [f["status"] for f in filings()] == ["needs_review", "needs_review", "complete"]
    assert [row["filing_id"] for row in review.list_waiting(tx, TODAY)] == [2, 1]
    assert leads() == [("Cal Ostry", "77 Tern Ct"), (None, "418 Quillwort Ln")]
    correct_filing(app, 1, {"owner_name": ""})
    correct_filing(app, 2, {"doc_type": "Trustee sale"})
    assert [f["status"] for f in filings()] == ["complete", "needs_address", "complete"]
    assert not review.list_waiting(tx, TODAY)


def test_a_correction_moves_the_signal_and_outlives_rereads(app, page, leads, filings, reread):
    page("a.pdf", **ORIN, stated_address=COURT)
    correct_filing(
        app, 1, {"stated_address": HOUSE, "owner_name": "Orin Wren", "auction_date": "12/1/26"}
    )
    expected = [("Orin Wren", "418 Quillwort Ln", DECEMBER)]
    assert leads("owner_name, address, auction_date") == expected
    page("again.pdf", **ORIN, stated_address=COURT)
    page("a.pdf", **ORIN, stated_address=OTHER, amount_cents=9_000_00)
    page("again.pdf", **ORIN, stated_address=OTHER, amount_cents=9_000_00)
    reread()
    assert leads("owner_name, address, auction_date") == expected
    (filing,) = filings()
    assert (filing["as_read"]["stated_address"], filing["amount_cents"]) == (OTHER, 9_000_00)
    told = str([story for f in app.features for story in f.why(app, "418 Quillwort Ln")])
    assert "owner: Orin Tallis -> Orin Wren" in told and "lead 1 was removed" in told


@pytest.mark.parametrize("work", ["call", "list"])
def test_a_lead_with_other_work_is_kept_without_the_signal(app, page, ingest, tx, leads, work):
    page("a.pdf", **ORIN, stated_address=OTHER)
    if work == "call":
        call(tx, 1)
    else:
        ingest("leads", "x.csv", "Address,Zip,Owner\n77 Tern Court,78664,Orin Tallis\n")
    correct_filing(app, 1, {"stated_address": HOUSE})
    new, old = leads("address, auction_date, 'trustee sale' = any(lists), owner_name")
    assert new == ("418 Quillwort Ln", OCTOBER, True, "Orin Tallis")
    assert old[:3] == ("77 Tern Ct", None, False)
    assert work == "call" or old[3] == "Orin Tallis"


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_a_name_is_corrected_on_a_traced_lead_but_not_on_a_lists_own(
    app, tx, page, ingest, leads, is_from_first_release
):
    ingest("leads", "list.csv", "Address,Zip,Owner\n77 Tern Ct,78664,Ida Brume\n")
    page("a.pdf", owner_name="Ruth Ann", stated_address=HOUSE)
    page("b.pdf", owner_name="Ida Brume", stated_address=OTHER)
    trace = "Address,Zip,Owner,Phone\n418 Quillwort Ln,78664,Ruth Ann,512-555-0142\n"
    ingest("leads", "trace.csv", trace)
    tx.execute("update lead_rows set said = null where %s", [is_from_first_release])
    correct_filing(app, 1, {"owner_name": "Ruth Ann Pellam"})
    correct_filing(app, 2, {"owner_name": "Cal Ostry"})
    assert leads("lead_id, owner_last_name, state") == [
        (1, "Brume", "prep"),
        (2, "Pellam", "master"),
    ]


def test_what_is_no_filing_leaves_no_lead(app, page, leads):
    page("a.pdf", **ORIN, stated_address=HOUSE)
    assert correct_filing(app, 1, {"doc_type": ""}).status == "skipped"
    assert leads() == []
    assert correct_filing(app, 1, {"doc_type": "trustee_sale"}).status == "complete"


@pytest.mark.parametrize(
    ("name", "typed", "cause"),
    [
        ("stated_address", "418 Quillwort Ln", "no ZIP or city"),
        ("auction_date", "soon", "auction"),
        ("amount_cents", "0", "above zero"),
        ("doc_type", "deed", "one of probate"),
        ("county", "Atlantis", "no county"),
        ("owner_name", "x" * 3000, "characters"),
    ],
    ids=lambda given: given[:20],
)
def test_a_bad_correction_names_its_cause(name, typed, cause):
    with pytest.raises(Refused, match=cause):
        fields.read_typed(name, typed, ["probate"])


def test_an_upgrade_parts_merged_leads_and_keeps_their_calls(
    app, page, leads, tx, value, monkeypatch
):
    with monkeypatch.context() as before:
        before.setattr("viska_pipeline.realestate.filings.sense.note_buildings", lambda _: None)
        page("a.pdf", **ORIN, stated_address=COURT)
        page("b.pdf", **IDA, stated_address=COURT)
    assert len(leads()) == 1
    call(tx, 1)
    tx.execute("update lead_rows set said = null")
    page("a.pdf", **ORIN, stated_address=HOUSE, evidence=VENUE)
    page("b.pdf", IDA, {"owner_name": "Cal Ostry", "stated_address": OTHER})
    migration = (files("viska_pipeline") / "migrations/420_filing_review.sql").read_text()
    tx.execute(migration[migration.index("update lis_pendens as f") :])
    assert app.apply_pending(["reread"]).rows == {"changed": 2, "unchanged": 0, "added": 1}
    assert leads("owner_name, address, state") == [
        ("Cal Ostry", "77 Tern Ct", "prep"),
        ("Ida Brume", None, "discovery"),
        ("Orin Tallis", "418 Quillwort Ln", "prep"),
        (None, "900 Larchmont Rd", "discovery"),
    ]
    assert value("select lead_id from call_plans") == 1
    assert any("lead 1 was kept, with its calls" in c["told"] for c in review.list_changes(tx))


def test_a_reread_keeps_what_an_index_added_and_changes_nothing_twice(
    page, ingest, index, filings, reread, value
):
    page("a.pdf", **ORIN, instrument_number="2026000777")
    ingest(
        "filings",
        "williamson.csv",
        index(f"2026000777|NOTICE OF TRUSTEE SALE|TALLIS ORIN|||{HOUSE}"),
    )
    before = [(f["address"], f["filed_date"], f["lead_id"]) for f in filings()]
    assert before == [(HOUSE, date(2026, 9, 1), 1)]
    assert [receipt.status for receipt in reread()] == ["done", "done"]
    assert [(f["address"], f["filed_date"], f["lead_id"]) for f in filings()] == before
    assert value("select count(*) from filing_changes") == 0


def test_an_index_that_gives_a_filing_two_rows_is_reread_as_one(ingest, index, reread, value):
    rows = ("7|LIS PENDENS|A BANK|TALLIS ORIN", f"7|LIS PENDENS|A BANK|TALLIS ORIN||{HOUSE}")
    ingest("filings", "williamson.csv", index(*rows))
    assert reread()[0].rows == {"changed": 0, "unchanged": 1, "added": 0}
    assert value("select array_agg(lead_id) from leads") == [1]


def test_a_packet_that_is_split_anew_keeps_each_filing_its_own():
    old = [Filing("ocr", identity=f"old {at}", **each) for at, each in enumerate((ORIN, IDA))]
    new = [Filing("ocr", identity=f"new {at}", **each) for at, each in enumerate(({}, IDA, ORIN))]
    assert rereading.pair(old, new) == {new[2]: old[0], new[1]: old[1]}


def test_the_commands_find_correct_and_reread(ingest, index, viska):
    ingest("filings", "williamson.csv", index("7|LIS PENDENS|A BANK|TALLIS ORIN"))
    assert f"none -> {HOUSE}" in viska("filings", "correct", "1", "--address", HOUSE).stdout
    assert "Nothing changed" in viska("filings", "reread").stdout
    assert "complete" in viska("filings", "list", "tallis", "quillwort").stdout


def test_forgetting_reaches_evidence_and_corrections(app, page, viska, rows):
    offered = [Candidate("Orin Tallis", 1, [], "Grantor: Orin Tallis", "borrower")]
    page(
        "a.pdf", stated_address=OTHER, evidence={"owner_name": offered}, doubts={"owner_name": "?"}
    )
    correct_filing(app, 1, {"stated_address": HOUSE})
    assert viska("forget", "--name", "Orin Tallis", "--yes").returncode == 0
    left = str([rows(f"select * from {t}") for t in ("lis_pendens", "filing_changes", "leads")])
    assert not any(word in left.lower() for word in ("tallis", "quillwort", "tern c"))
    with pytest.raises(Refused, match="no filing 1"):
        correct_filing(app, 1, {"owner_name": "Orin Tallis"})


@pytest.mark.corpus
@pytest.mark.parametrize("order", [1, -1])
def test_the_shared_courthouse_and_reposting(shared, ingest, leads, order):
    for path in sorted(shared.glob("cases/filings/notice-*.txt"))[::order]:
        if path.name.split("-")[1] in ("01", "02", "13a", "13b"):
            ingest("filings", path.name, path.read_bytes())
    assert leads("upper(owner_name), address, auction_date") == [
        ("GIL HARROW", "562 Quillwort Ln", date(2027, 2, 2)),
        ("IDA BRUME", None, date(2027, 2, 2)),
        ("ORIN TALLIS", "418 Quillwort Ln", date(2027, 2, 2)),
    ]
