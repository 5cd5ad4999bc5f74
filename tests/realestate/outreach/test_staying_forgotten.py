"""No later list, roll, deed, filing or restore brings a forgotten person back."""

import re
import shutil

import pytest

from tests.realestate.outreach.test_forget import list_failing_checks, search
from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.backups.archive import back_up
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.demo.filing_samples import House, make_zip, orion_tables
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.privacy import forgetting

HEADER = "Address,City,Zip,Owner,Phone\n"
HERS = "77 Wrenfield Lane,Round Rock,78664,Zelda Quillfeather,512-555-0142\n"
HIS = "9 Oak St,Round Rock,78664,Omar Tull,512-555-0109\n"
LOT = "ELM PARK LOT 7 BLOCK A"


@pytest.fixture
def remove(app, monkeypatch):
    monkeypatch.setattr(forgetting, "_reclaim", lambda *_: None)

    def forget(*known_by, names=()):
        with app.db.connection() as tx:
            person = find_person(tx, known_by, names, ())
        forgetting.forget(app, person, rehearse=False)

    return forget


def roll(owner, house="77 WRENFIELD LN"):
    return make_zip(
        orion_tables([House(1, owner, house, LOT), House(2, "TULL OMAR", "9 OAK ST", "X")])
    )


def her_name(app):
    return search(app, re.compile(rb"(?i)zelda|quillfeather")) - {"files/"}


def test_nothing_later_brings_her_back_but_the_next_owner_is_kept(app, ingest, remove, value):
    ingest("leads", "a.csv", HEADER + HERS + HIS)
    ingest("roll", "a.zip", roll("QUILLFEATHER ZELDA"))
    remove("512-555-0142")
    rows = [
        "77 Wrenfield,Round Rock,78664,Zelda Quillfeather,",
        "77 Wrenfield,Round Rock,78664,,",
        "77 Wrenfield Ln,Round Rock,78664,Current Resident,",
        "77 Wrenfield Ln,Round Rock,78664,OWNER OF RECORD,",
    ]
    assert ingest("leads", "b.csv", HEADER + "\n".join(rows)).rows["merged"] == 4
    ingest("roll", "b.zip", roll("QUILLFEATHER ZELDA M"))
    deeds = "Buyer,Address,Zip,Buyer Phone\nZelda Quillfeather,{},78664,{}\n"
    ingest("deeds", "a.csv", deeds.format("77 Wrenfield Ln", ""))
    ingest("deeds", "b.csv", deeds.format("5 Ash St", "5125550142"))
    index = (
        "Instrument,Type,County,Debtor,Address,Legal Description\n"
        '1,Federal Tax Lien,Williamson,QUILLFEATHER ZELDA,"77 Wrenfield Ln, 78664",\n'
        f"2,Federal Tax Lien,Williamson,QUILLFEATHER ZELDA,,{LOT}\n"
    )
    assert ingest("filings", "a.csv", index).rows_in == 2
    assert her_name(app) == set() and list_failing_checks(app) == []
    assert value("SELECT count(*) FROM leads WHERE state <> 'disqualified'") == 1

    ingest("roll", "c.zip", roll("VANE HAL"))
    ingest("leads", "c.csv", f"{HEADER}77 Wrenfield Ln,Round Rock,78664,Hal Vane,")
    ingest("deeds", "c.csv", "Buyer,Address,Zip\nHal Vane,77 Wrenfield Ln,78664\n")
    kept = search(app, re.compile(rb"(?i)vane"))
    assert kept >= {"leads.owner_name", "roll_owners.owner_name", "zip_buyers.buyer"}


def test_someone_known_only_from_a_roll_never_becomes_a_lead(app, ingest, remove):
    ingest("roll", "a.zip", roll("QUILLFEATHER ZELDA"))
    remove(names=["Zelda Quillfeather"])
    assert ingest("leads", "a.csv", HEADER + HERS).rows["merged"] == 1
    assert her_name(app) == set() and list_failing_checks(app) == []


def test_a_restore_into_a_new_home_forgets_her_again(app, ingest, remove, make_app, tmp_path):
    ingest("leads", "a.csv", HEADER + HERS + HIS)
    ingest("roll", "a.zip", roll("QUILLFEATHER ZELDA"))
    back_up(app, tmp_path / "old.tar")
    remove("512-555-0142")
    record = (app.home / forgotten.RECORD).read_text()
    assert not re.search(r"(?i)zelda|quill|wrenfield|5550142", record)
    (app.home / forgotten.RECORD).unlink()

    restored = make_app({})
    assert "forgotten since" in restore(restored, tmp_path / "old.tar")[1][0]
    assert search(restored) == {"suppressions.contact", "codexcore.phone"}
    assert "leads.owner_name" in search(restored, re.compile(rb"Omar Tull"))
    assert list_failing_checks(restored) == [] and not forgetting.forget_again(restored)

    bare = make_app({})
    moved = shutil.copy(tmp_path / "old.tar", tmp_path / "moved.tar")
    assert "No record" in restore(bare, moved)[1][0] and her_name(bare)
