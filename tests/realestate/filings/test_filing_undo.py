from datetime import timedelta

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox, undoing
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.filing_samples import make_zip, orion_tables
from viska_pipeline.realestate.filings import checks, correcting
from viska_pipeline.realestate.filings.settings import REREADS
from viska_pipeline.realestate.leads import checks as lead_checks
from viska_pipeline.wiring.realestate.filings.feature import FEATURE

OKAFOR = "1|LIS PENDENS|LARKSPUR OWNERS ASSOCIATION|OKAFOR CHIDI|LT 13 BLK C LARKSPUR MEADOWS SEC 2"
VANCE = "2|LIS PENDENS|LARKSPUR OWNERS ASSOCIATION|VANCE HOLLIS|LT 12 BLK C LARKSPUR MEADOWS SEC 1"
LEADS = "select lead_id, owner_name, lists, state, legal_description, beds from leads order by 1"


@pytest.fixture
def undo(app, tx):
    def take_back(receipt):
        undone = undoing.undo(tx, app.kinds, receipt.id, app.now())
        ledgers = (checks.ROWS, checks.FILINGS, lead_checks.ROWS, lead_checks.LEADS)
        assert all(audit(tx, each).ok for each in ledgers) and lead_checks.imports_landed(tx).ok
        return undone.counts

    return take_back


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_a_filings_word_is_taken_off_its_lead(
    tx, ingest, index, load_roll, rows, filings, undo, is_from_first_release
):
    load_roll()
    ingest("leads", "list.csv", "Address,Zip,Phone\n1420 Larkspur Bend,78664,512-555-0142\n")
    export = index(OKAFOR, VANCE)
    wrong = ingest("filings", "williamson.csv", export)
    if is_from_first_release:
        tx.execute("update lead_rows set said = null")
    counts = undo(wrong)
    assert (counts["filings removed"], counts["leads removed"], filings()) == (2, 1, [])
    (lead,) = rows(LEADS)
    assert (lead["lead_id"], lead["lists"], lead["state"]) == (1, ["list"], "master")
    assert ingest("filings", "williamson.csv", export).rows["complete"] == 2


def test_a_filing_that_another_file_has_or_a_person_corrected_stays(
    app, tx, ingest, index, load_roll, filings, undo
):
    load_roll()
    first = ingest("filings", "williamson.csv", index(OKAFOR, VANCE))
    later = ingest("filings", "williamson 2.csv", index(OKAFOR))
    with tx.transaction():
        recorder = correcting.Recorder(tx, {}, correcting.BY_HAND, app.now(), None)
        correcting.correct(recorder, filings()[1]["filing_id"], {"amount_cents": "5"})
    assert list(undo(first).values()) == [1, 1]
    app.apply_pending([REREADS])
    assert [(f["inbox_id"], f["status"]) for f in filings()] == [
        (later.id, "complete"),
        (0, "complete"),
    ]
    assert undo(later)["leads removed"] == 1


def test_what_a_release_ended_stands_again(ingest, index, load_roll, rows, filings, undo):
    load_roll()
    ingest("filings", "williamson.csv", index(OKAFOR))
    before = rows(LEADS)
    release = OKAFOR.replace("1|LIS", "3|RELEASE OF LIS") + "||9/5/2026"
    wrong = ingest("filings", "williamson 2.csv", index(release))
    assert filings()[0]["retired_at"] and rows(LEADS) != before
    undo(wrong)
    assert (filings()[0]["retired_at"], rows(LEADS)) == (None, before)


def test_an_undone_roll_gives_way_to_the_one_before(
    ingest, index, load_roll, houses, rows, value, filings, undo
):
    def state():
        roll = rows("select parcel_id, address, owner_names from appraisal_roll order by 1")
        return roll, rows("select address, owner_name, parcel_id, state from leads order by 1")

    ingest("leads", "list.csv", "Address,Zip\n88 Quarry Loop,78664\n")
    ingest("filings", "williamson.csv", index(OKAFOR, VANCE))
    bare = state()
    first = load_roll(houses[:2])
    before = state()
    changed = [houses[0]._replace(owner="WRONG WALT"), *houses[2:4]]
    wrong = ingest("roll", "whole.zip", make_zip(orion_tables(changed)))
    assert value("select owner_name from leads where lead_id = 1") and filings()[1]["address"]
    assert undo(wrong)["filings that lose the address that it gave"] == 1
    assert state() == before
    undo(first)
    assert (state()[0], [f["address"] for f in filings()]) == ([], [None, None])
    assert sorted(map(str, state()[1])) == sorted(map(str, bare[1]))


def test_a_roll_stands_if_the_file_before_it_is_gone(app, tx, load_roll, houses, value, undo):
    first, second = load_roll(houses[:2]), load_roll(houses[1:])
    app.blobs.path(value("select blob from inbox where id = %s", [first.id])).unlink()
    with pytest.raises(Refused, match="Import the right roll instead"):
        undo(second)
    assert value("select count(*) from appraisal_roll") == 6


@pytest.fixture
def prune(app, tx, clock):
    """As if one connector had fetched these, a month apart, and a night had passed."""

    def as_fetched(*receipts):
        for months, receipt in enumerate(reversed(receipts)):
            inbox.annotate(tx, receipt.id, {"source": "williamson-tax-delinquent", "whole": True})
            came = clock() - timedelta(days=30 * months)
            tx.execute("update inbox set received_at = %s where id = %s", [came, receipt.id])
        return FEATURE.prune(app)

    return as_fetched


def test_a_roll_is_undone_after_older_ones_were_pruned(ingest, houses, rows, undo, prune):
    def load(some):
        return ingest("roll", "whole.zip", make_zip(orion_tables(some)))

    roll = "select parcel_id, owner_names from appraisal_roll order by 1"
    first, second = load(houses[:2]), load(houses[1:3])
    before = rows(roll)
    wrong = load(houses[3:])
    assert prune(first, second, wrong) == 1
    undo(wrong)
    assert rows(roll) == before


@pytest.mark.parametrize("is_pruned", [False, True])
def test_an_undone_tax_roll_gives_way_to_the_one_before(ingest, rows, undo, prune, is_pruned):
    def owe(name, *bills):
        lines = (f"R{n},{year},{due},OWNER PAT,{n} ELM ST LEANDER 78641" for n, year, due in bills)
        headers = "Quick Ref,Tax Year,Fee Balance,Owner Name,Situs Address"
        return ingest("filings", name, "\n".join([headers, *lines]))

    def state():
        signals = rows("select lead_id, amount_cents from filing_signals order by 1")
        return signals, rows("select tax_due_cents, lists from leads order by lead_id")

    first = owe("a.csv", *((n, 2025, 10 * n) for n in (1, 2, 3, 4)))
    second = owe("b whole.csv", *((n, 2025, 10 * n) for n in (1, 2, 3)))
    before = state()
    wrong = owe("c whole.csv", (1, 2024, 999), (2, 2025, 0), (4, 2025, 45))
    assert not is_pruned or prune(first, second, wrong) == 1
    undo(wrong)
    assert state() == before
