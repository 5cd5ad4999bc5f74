import pytest

from viska_pipeline.core.incoming import undoing
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.realestate.filings import checks, correcting
from viska_pipeline.realestate.filings.settings import REREADS
from viska_pipeline.realestate.leads import checks as lead_checks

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
        correcting.correct(tx, filings()[1]["filing_id"], {"amount_cents": "5"}, {}, app.now())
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
