"""From a file or a request to a lead."""

import json
from datetime import date

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import landing
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.filing_samples import notice_of_sale, typeset
from viska_pipeline.demo.research_samples import make_scan
from viska_pipeline.realestate.filings import checks
from viska_pipeline.realestate.filings.correcting import choose_candidate
from viska_pipeline.wiring.realestate.filings.feature import catch_up

LP = "1|LIS PENDENS|LARKSPUR OWNERS ASSOCIATION|OKAFOR CHIDI|LT 13 BLK C LARKSPUR MEADOWS SEC 2"


def tally(receipt):
    return {outcome: count for outcome, count in receipt.rows.items() if count}


def test_a_skewed_scan_with_only_a_legal_description_becomes_a_lead(
    app, ingest, load_roll, notice, filings, rows, counted, tmp_path
):
    load_roll()
    receipt = ingest("filings", "scan.tif", make_scan(notice(), "TIFF", 3))
    assert (receipt.status, tally(receipt)) == ("landed", {"complete": 1})
    assert (tmp_path / "scan.tif").exists()
    (filing,) = filings()
    assert (filing["read_by"], filing["county"]) == ("ocr", "Williamson")
    assert (filing["instrument_number"], filing["refers_to"]) == ("2026090417", ["2019041877"])
    assert (filing["filed_date"], filing["auction_date"]) == (date(2026, 9, 8), date(2026, 10, 6))
    assert (filing["amount_cents"], filing["stated_address"]) == (21_450_000, None)
    (lead,) = rows("select * from leads")
    expected = {"state": "prep", "address": "1418 Larkspur Bnd", "zip": "78664", "beds": 3}
    expected |= {"owner_name": "Marisol Delgado", "owner_occupied": True, "sqft": 1650}
    expected |= {"lists": ["trustee sale"], "lot_sqft": 7200, "auction_date": date(2026, 10, 6)}
    assert {name: lead[name] for name in expected} == expected
    names = ("docs_processed", "docs_complete", "documents_written", "prep_sheet_updates")
    assert [counted()[name] for name in names] == [1, 1, 1, 1]
    told = str([story for f in app.features for story in f.why(app, "1418 Larkspur Bend")])
    for step in ("scan.tif, read by OCR", "in 26 days", "parcel R101", "The roll filled in"):
        assert step in told


def test_a_filing_waits_for_its_roll_and_keeps_its_lead(ingest, load_roll, notice, filings, rows):
    assert tally(ingest("filings", "a.pdf", notice())) == {"needs_address": 1}
    (waiting,) = rows("select * from discovery")
    load_roll()
    assert [(f["status"], f["lead_id"]) for f in filings()] == [("complete", waiting["lead_id"])]
    assert [lead["state"] for lead in rows("select state from leads")] == ["prep"]


def test_a_waiting_lead_is_folded_into_the_property_that_it_proves_to_be(
    ingest, load_roll, notice, filings, rows
):
    ingest("leads", "list.csv", "Address,Zip,Phone\n1418 Larkspur Bend,78664,512-555-0142\n")
    ingest("filings", "a.pdf", notice())
    load_roll()
    (lead,) = rows("select * from leads")
    assert (lead["state"], lead["lead_id"]) == ("master", filings()[0]["lead_id"])
    assert "trustee sale" in lead["lists"]


def test_the_four_statuses_stay_apart_and_add_up(ingest, load_roll, index, filings, tx, counted):
    load_roll()
    export = index(
        LP,
        LP,
        "2|FEDERAL TAX LIEN|NOBODY NED|INTERNAL REVENUE SERVICE",
        "3|WARRANTY DEED|VANCE HOLLIS|SOMEONE ELSE",
        "4|LIS PENDENS|A BANK|VANCE HOLLIS|||the ides of March",
    )
    receipt = ingest("filings", "williamson.csv", export)
    assert tally(receipt) == dict.fromkeys(
        ("complete", "needs_address", "skipped", "error", "merged"), 1
    )
    assert "line 6, Recorded Date" in receipt.reason
    assert all(counted()[f"docs_{status}"] == 1 for status in tally(receipt))
    assert counted()["intake_errors"] == 1
    assert audit(tx, checks.ROWS).ok and audit(tx, checks.FILINGS).ok
    tx.execute("delete from lis_pendens where status = 'skipped'")
    assert not audit(tx, checks.ROWS).ok and not audit(tx, checks.FILINGS).ok


@pytest.mark.parametrize("scan_first", [True, False])
def test_an_index_row_and_its_scan_are_one_filing(
    ingest, load_roll, notice, index, filings, value, scan_first
):
    load_roll()
    row = index(
        "2026-090417|NOTICE OF TRUSTEE SALE|DELGADO MARISOL|FENWICK TOBIAS TR|SEE INSTRUMENT"
    )
    files = [("a.pdf", notice()), ("williamson.csv", row)]
    receipts = [ingest("filings", *file) for file in (files if scan_first else files[::-1])]
    assert tally(receipts[1]) == {"merged": 1}
    (filing,) = filings()
    assert (filing["status"], filing["auction_date"]) == ("complete", date(2026, 10, 6))
    assert value("select array_agg(auction_date) from leads") == [date(2026, 10, 6)]


def test_numbers_that_a_spreadsheet_rounded_do_not_become_one_filing(ingest, index, filings):
    lines = ("2.027E+09|LP||DOE JANE", "2.027E+09|LP||ROE RICHARD", "2,026,000,001|LP||POE EDGAR")
    assert "save that column as text" in ingest("filings", "travis.csv", index(*lines)).reason
    assert [f["instrument_number"] for f in filings()] == [None, None, "2026000001"]


def test_one_number_in_two_counties_is_two_filings(ingest, index, filings):
    ingest("filings", "travis.csv", index(LP))
    ingest("filings", "hays.csv", index(LP) + b"\n")
    assert [filing["county"] for filing in filings()] == ["Travis", "Hays"]


def test_a_file_of_several_notices_gives_a_row_for_each(ingest, load_roll, filings):
    load_roll()
    notices = [
        notice_of_sale(
            name, f"Lot {lot}, Block C, Larkspur Meadows Section 2", date(2026, 9, 8), number
        )
        for name, lot, number in (
            ("Marisol Delgado", 12, "2026000001"),
            ("Ada Okafor", 13, "2026000002"),
        )
    ]
    exhibit = "NOTICE OF SUBSTITUTE TRUSTEE'S SALE\n\nPage two, with the terms of the sale: cash."
    assert tally(ingest("filings", "month.pdf", typeset(notices[0], exhibit, notices[1]))) == {
        "complete": 2
    }
    assert [f["address"][:4] for f in filings()] == ["1418", "1420"]


def test_an_ambiguous_match_waits_for_a_choice(app, ingest, load_roll, index, filings, rows, viska):
    load_roll()
    ingest("filings", "williamson.csv", index("1|FEDERAL TAX LIEN|PRUITT DALE|IRS"))
    assert rows("select state, reason from leads") == [
        {"state": "discovery", "reason": "ambiguous: it could be 2 parcels"}
    ]
    assert [c["parcel_id"] for c in filings()[0]["candidates"]] == ["R104", "R105"]
    with pytest.raises(Refused, match="1 to 2"), app.db.transaction() as tx:
        choose_candidate(tx, 1, 3, app.now())
    (picked,) = json.loads(viska("candidates", 1, "--pick", 2, "--json").stdout)
    assert picked["address"] == "311 Flint Ct, Round Rock, TX 78664"
    lead = {"state": "prep", "parcel_id": "R105", "owner_occupied": False}
    assert rows("select state, parcel_id, owner_occupied from leads") == [lead]
    with pytest.raises(Refused, match="not waiting"), app.db.transaction() as tx:
        choose_candidate(tx, 1, 1, app.now())


@pytest.mark.parametrize("release_first", [False, True])
def test_a_release_retires_its_signal_and_no_other(
    ingest, load_roll, index, rows, value, release_first
):
    load_roll()
    signals = index(LP, "2|ABSTRACT OF JUDGMENT|A BANK|OKAFOR CHIDI")
    release = index("3|RELEASE OF LIS PENDENS|LARKSPUR OWNERS ASSOCIATION|OKAFOR CHIDI|||9/5/2026")
    for content in (release, signals) if release_first else (signals, release):
        ingest("filings", "williamson.csv", content)
    assert rows("select doc_type from filing_signals") == [{"doc_type": "abstract_of_judgment"}]
    assert value("select array_agg(lists) from leads") == [["abstract of judgment"]]


@pytest.mark.parametrize(
    "line",
    [
        "3|PARTIAL RELEASE OF LIS PENDENS|A BANK|OKAFOR CHIDI|||9/5/2026",
        "3|RELEASE OF LIS PENDENS|A BANK|OKAFOR CHIDI|||8/5/2026",
        "3|RELEASE OF LIS PENDENS|A BANK|OKAFOR CHIDI|REF 2020123456||9/5/2026",
        "3|RELEASE OF LIS PENDENS|A BANK|VANCE HOLLIS|||9/5/2026",
        "3|RELEASE OF LIEN|A BANK|OKAFOR CHIDI|||9/5/2026",
    ],
)
def test_a_release_of_something_else_retires_nothing(ingest, index, value, line):
    ingest("filings", "williamson.csv", index(LP, line))
    assert value("select count(*) from filing_signals") == value("select count(*) from leads") == 1


def test_paying_off_the_deed_of_trust_ends_the_sale(ingest, notice, filings, value):
    ingest("filings", "notice.pdf", notice(address="1418 Larkspur Bend, Round Rock, TX 78664"))
    text = """
        RELEASE OF LIEN

        The holder acknowledges payment in full, and releases the lien of the deed of trust
        executed by Marisol Delgado and recorded as Instrument No. 2019041877
        in Williamson County."""
    assert "ends filing 1" in ingest("filings", "release.pdf", typeset(text)).reason
    assert filings()[0]["retired_by"] == 2
    assert value("select auction_date from leads") is None


def tax_roll(*rows):
    headers = "Quick Ref,Tax Year,Fee Balance,Owner Name,Situs Address"
    lines = (f"R{n},{year},{due},OWNER  PAT,{n} ELM ST LEANDER 78641" for n, year, due in rows)
    return "\n".join([headers, *lines])


def test_a_parcel_that_leaves_the_delinquent_roll_is_paid_off(ingest, rows, value):
    def standing():
        return value("select array_agg(amount_cents / 100 order by filing_id) from filing_signals")

    others = [(n, 2025, 10 * n) for n in (3, 4, 5)]
    receipt = ingest(
        "filings", "a.csv", tax_roll((1, 2024, 100), (1, 2025, 50), (2, 2025, 20), *others)
    )
    assert tally(receipt) == {"complete": 5, "merged": 1}
    assert standing() == [150, 20, 30, 40, 50]
    ingest("filings", "b whole.csv", tax_roll((2, 2025, 0), *others))
    assert standing() == [30, 40, 50]
    assert value("select lists from leads where address = '1 Elm St'") == []
    part = ingest("filings", "part.csv", tax_roll((1, 2025, 70), *others[1:]))
    assert standing() == [70, 30, 40, 50]
    assert "lacks 1 of" in part.reason and "none was retired" in part.reason


def test_only_a_complete_scan_leaves_the_landing_folder(
    app, load_roll, houses, notice, filings, monkeypatch
):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", 0)
    load_roll(houses[:1])
    folder = app.landing.root / "filings"
    folder.mkdir(parents=True)
    files = {
        "complete.pdf": notice(),
        "needs_address.pdf": notice("Chidi Okafor", 13, "2026000002"),
        "skipped.pdf": typeset(
            "WARRANTY DEED\n\nGrantor: Hollis Vance\nGrantee: Someone Else Entirely"
        ),
        "error.pdf": b"%PDF-1.4 cut short",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    app.apply_pending(["filings"])
    assert all(f["filename"] == f"{f['status']}.pdf" for f in filings()) and len(filings()) == 4
    assert {path.stem for path in folder.iterdir()} == {"needs_address", "skipped", "error"}
    load_roll()
    catch_up(app)
    assert {path.stem for path in folder.iterdir()} == {"skipped", "error"}


def test_a_damaged_scan_is_one_error_however_often_it_comes(ingest, filings):
    for _ in range(2):
        receipt = ingest("filings", "scan.tif", b"II*\0 not really")
        assert (receipt.status, tally(receipt)) == ("refused", {"error": 1})
    assert len(filings()) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Colour,Size\nred,4\n", "no scan, clerk's index"),
        ("Doc Number,Grantor\n1,A B\n", "no type column"),
    ],
)
def test_a_file_that_is_no_index_is_refused_with_its_cause(ingest, content, cause):
    receipt = ingest("filings", "file.csv", content)
    assert receipt.status == "refused" and cause in receipt.reason


def test_both_routes_take_rows_and_files(app, gateway, notice, filings):
    row = {
        "doc_number": "7",
        "grantee": "VANCE HOLLIS",
        "address": "702 Yarrow Cv, Round Rock TX 78664",
    }
    answers = [
        gateway.post("/write", json={"source": "travis-lis-pendens", "rows": [row]}),
        gateway.post("/webhook/write-processing?source=travis-lis-pendens", json=row),
        gateway.post(
            "/write-processing", json={"county": "Hays", "doc_type": "divorce", "items": [row]}
        ),
        gateway.post("/write", files={"file": ("notice.pdf", notice())}),
    ]
    assert [answer.status_code for answer in answers] == [202] * 4
    assert gateway.post("/write?source=mars-probate", json=row).status_code == 422
    assert gateway.post("/write", json=row, headers={"Authorization": ""}).status_code == 401
    gateway.post("/write", json={"greeting": "hello"})
    assert app.apply_pending(["filings"]).arrivals == {"done": 4, "parked": 1}
    kinds = {(f["county"], f["doc_type"]) for f in filings()}
    assert kinds == {("Travis", "lis_pendens"), ("Hays", "divorce"), ("Williamson", "trustee_sale")}


def test_the_check_fails_when_filings_stop_finding_addresses(app, ingest, index, tx):
    placed = (f"{n}|LP|A BANK|DOE JANE||{n} Elm St, Austin, TX 78704" for n in range(1, 21))
    ingest("filings", "travis.csv", index(*placed))
    assert checks.addresses_are_found(tx, app.now()).ok
    ingest("filings", "travis.csv", index(*(f"{n}|LP|A BANK|ROE RICHARD" for n in range(30, 70))))
    assert not checks.addresses_are_found(tx, app.now()).ok


@pytest.mark.corpus
def test_the_public_layouts_are_read(ingest, shared, filings):
    for path in sorted((shared / "data/layouts").glob("[ct][la][ex]*")):
        assert ingest("filings", path).status == "landed", path.name
    found = {(f["county"], f["doc_type"], f["owner_name"], f["status"]) for f in filings()}
    assert found >= {
        ("Travis", "lis_pendens", "SAMPLE ALEX B", "complete"),
        ("Travis", "lis_pendens", "PLACEHOLDER PAT", "needs_address"),
        ("Travis", "tax_delinquent", "SAMPLE ALEX B & JORDAN C", "complete"),
        ("Bell", "tax_delinquent", "SAMPLE, ALEX ETUX JORDAN", "complete"),
    }
    assert "EXAMPLE ADDITION LOT 1 BLOCK 1" in [f["legal_description"] for f in filings()]
    assert 659_052 in [f["amount_cents"] for f in filings() if f["county"] == "Williamson"]


def test_a_zip_that_a_spreadsheet_took_for_a_number_is_read(ingest):
    text = "Doc Type,Grantee,Address,Zip\nLIS PENDENS,ORR IDA,9 Oak St,78664.0\n"
    assert ingest("filings", "williamson.csv", text).rows["complete"] == 1
