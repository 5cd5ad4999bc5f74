"""No later list, roll, deed, filing or restore brings a forgotten person back."""

import json
import re
import shutil
from datetime import date, timedelta

import pytest

from tests.realestate.outreach.test_forget import list_failing_checks, search
from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.backups.archive import back_up
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.core.digests import digest
from viska_pipeline.core.incoming import inbox
from viska_pipeline.demo.filing_samples import (
    House,
    make_zip,
    notice_of_sale,
    orion_tables,
    typeset,
)
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.outreach.feature import services
from viska_pipeline.wiring.realestate.privacy import forgetting, later_copies

HEADER = "Address,City,Zip,Owner,Phone\n"
HERS = "77 Wrenfield Lane,Round Rock,78664,Zelda Quillfeather,512-555-0142\n"
HIS = "9 Oak St,Round Rock,78664,Omar Tull,512-555-0109\n"
LOT = "ELM PARK LOT 7 BLOCK A"


@pytest.fixture
def remove(app, monkeypatch):
    for name in ("rewrite_tables", "overwrite_log"):
        monkeypatch.setattr(forgetting.reclaiming, name, lambda _: ())

    monkeypatch.setattr(later_copies, "_SETTLES", -timedelta(seconds=1))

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
    later_copies.clear(app)
    return search(app, re.compile(rb"(?i)zelda|quillfeather"))


def test_nothing_later_brings_her_back_but_the_next_owner_is_kept(app, ingest, remove, value):
    def post_rows(*rows):
        with app.db.transaction() as tx:
            body = json.dumps(rows).encode()
            posted = inbox.envelope("sourcing", app.now(), body=body, meta={"list": "x"})
            return inbox.add(tx, posted)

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
    notice = notice_of_sale(
        "Zelda Quillfeather", "Lot 7, Block A, Elm Park", date(2026, 9, 8), "2026000009", ""
    )
    ingest("filings", "williamson.pdf", typeset(notice))
    app.inbox.process(post_rows({"address": "77 Wrenfield Ln, 78664", "owner": "Z Quillfeather"}))
    assert her_name(app) == set() and list_failing_checks(app) == []
    assert not value("SELECT count(blob) FROM inbox WHERE name IN ('', 'williamson.pdf')")
    assert value("SELECT count(*) FROM leads WHERE state <> 'disqualified'") == 1

    ingest("roll", "c.zip", roll("VANE HAL"))
    ingest("leads", "c.csv", f"{HEADER}77 Wrenfield Ln,Round Rock,78664,Hal Vane,")
    ingest("deeds", "c.csv", "Buyer,Address,Zip\nHal Vane,77 Wrenfield Ln,78664\n")
    assert not her_name(app)
    kept = search(app, re.compile(rb"(?i)vane"))
    assert kept >= {"files/", "leads.owner_name", "roll_owners.owner_name", "zip_buyers.buyer"}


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


@pytest.mark.parametrize(
    ("old_key", "line"),
    [
        ("12 S E LOOP 410", "12 S East Loop 410"),
        ("12 COUNTRY RD #U45", "12 Country Road 45"),
        ("12 WRENFIELD LN", "12 Wrenfield"),
    ],
)
def test_a_house_that_the_last_release_forgot_stays_out(ingest, remove, tx, value, old_key, line):
    ingest("leads", "a.csv", HEADER + HERS)
    remove("512-555-0142")
    place = digest(old_key)
    query = "INSERT INTO forgotten_houses VALUES (1, %s, '78664', %s)"
    tx.execute(query, [place, digest(place, "quillfeather")])
    ingest("leads", "b.csv", f"{HEADER}{line},Round Rock,78664,Zelda Quillfeather,")
    assert value("SELECT count(*) FROM leads") == 1


def test_the_sweep_brings_no_message_back(office, remove, value):
    seller = office.seller()
    office.says(seller, "Who is this, and how did you hear of my house?")
    office.crm.add_message(seller, "One that no webhook brought", **{"from": "+15125550101"})
    office.work(minutes=1)
    remove("512-555-0101")
    sweep(office.app.once(services))
    assert value("SELECT array_agg(DISTINCT body) FROM messages") == ["[forgotten]"]
    assert not value("SELECT count(coalesce(crm_id, phone)) FROM contacts")
