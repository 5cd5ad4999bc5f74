"""The counties' own files: Williamson's index of sales, and the tax rolls."""

import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest

from viska_pipeline.demo.county_samples import dallas_lines, sale_index, tax_archive
from viska_pipeline.demo.filing_samples import make_zip, typeset, write_csv
from viska_pipeline.demo.simulators.county_sites import invent
from viska_pipeline.realestate.filings.reading import arrivals
from viska_pipeline.realestate.filings.reading.tax_archives import read_tax_archive
from viska_pipeline.realestate.filings.sources.days import begin_search, find_gaps

SALE, INDEX = date(2026, 10, 6), "10-06-2026_File_IDX.pdf"
ROWS = [
    (62, "EXAMPLE HOSPITALITY LLC", 3, "8/10/2026", "NO ADDRESS", "NO CITY", "SEE ATTACHMENT"),
    (43, "DELGADO", 5, "9/8/2026", "1418 LARKSPUR BND", "ROUND ROCK", "LOT 12, BLOCK C, LARKSPUR"),
    (17, "TESTER / DEMO", 18, "7/7/2026", "200 MAGNUM FORCE DR", "JARRELL", "LOT 9, BLOCK S, FAR"),
    ("", "", "", "", "", "", "WEST, SECTION 8"),
]


@pytest.mark.parametrize("indent", [0, 25])
def test_the_index_is_read_by_position(ingest, filings, indent):
    ingest("filings", INDEX, sale_index(SALE, ROWS, indent))
    assert [(f["stated_address"], f["legal_description"], f["filename"]) for f in filings()] == [
        (None, None, "10-06-2026_File_003.pdf"),
        ("1418 LARKSPUR BND, ROUND ROCK", "LOT 12, BLOCK C, LARKSPUR", "10-06-2026_File_005.pdf"),
        ("200 MAGNUM FORCE DR, JARRELL", None, "10-06-2026_File_018.pdf"),
    ]
    assert {(f["county"], f["auction_date"]) for f in filings()} == {("Williamson", SALE)}


@pytest.mark.parametrize("order", [1, -1])
def test_an_index_row_and_its_scan_are_one_filing(ingest, notice, filings, rows, order):
    files = [(INDEX, sale_index(SALE, ROWS[1:2])), ("10-06-2026_File_005.pdf", notice())]
    for name, content in files[::order]:
        ingest("filings", name, content)
    assert [f["owner_name"] for f in filings()] == ["Marisol Delgado"]
    (lead,) = rows("select address, owner_name from leads")
    assert lead == {"address": "1418 Larkspur Bnd", "owner_name": "Marisol Delgado"}


def test_forgetting_an_owner_deletes_the_index_that_lists_them(app, ingest, viska, value):
    ingest("filings", INDEX, sale_index(SALE, ROWS[1:2]))
    blob = value("select blob from inbox")
    assert app.blobs.exists(blob)
    viska("forget", "--lead", str(value("select lead_id from leads")), "--yes")
    assert not app.blobs.exists(blob)


def test_an_index_of_another_shape_is_refused(ingest):
    assert "lacks the title" in ingest("filings", INDEX, typeset("A new look")).reason


@pytest.mark.parametrize(("day", "owed"), [((1, 31), [100_00]), ((2, 1), [300_00, 200_00, 200_00])])
def test_bills_not_yet_late_go_before_the_row_limit(ingest, clock, filings, monkeypatch, day, owed):
    clock.set(datetime(2027, *day, 15, tzinfo=UTC))
    monkeypatch.setattr(arrivals, "MAX_ROWS", 4 if owed[1:] else 1)
    bills = [(1, 2025, 100), (1, 2026, 200), (2, 2026, 200), (3, 2026, 200)]
    rows = ((f"R{n}", year, due, f"{n} ELM ST LEANDER 78641") for n, year, due in bills)
    roll = write_csv("Quick Ref,Tax Year,Fee Balance,Situs Address", rows)
    receipt = ingest("filings", "roll.csv", roll)
    assert [f["amount_cents"] for f in filings()] == owed
    assert ("3 bills that are not yet late" in str(receipt.reason)) == (len(owed) == 1)


def test_an_amount_that_cannot_be_read_is_said(ingest):
    roll = write_csv("Address,Zip,Total Due", [("1 Elm St", 78704, "about 10")])
    assert "1 amounts, years or other cells" in ingest("filings", "travis.csv", roll).reason


def test_a_due_date_outranks_the_year(ingest, filings):
    rows = [("1 Elm St", 78704, 2025, 10, "9/10/2026"), ("2 Elm St", 78704, 2026, 20, "9/9/2026")]
    ingest("filings", "travis.csv", write_csv("Address,Zip,Years Owed,Total Due,Due Date", rows))
    assert [f["amount_cents"] for f in filings()] == [20_00]


@pytest.mark.parametrize("county", ["Dallas", "Tarrant", "Collin", "Denton"])
def test_an_archive_gives_each_parcels_late_total(tmp_path, county):
    chance, path = random.Random(county), tmp_path / "roll"
    houses = [invent(county, n)._replace(owner="MUÑOZ ANA") for n in range(30)]
    if county == "Tarrant":
        houses = [house._replace(owner="MUNOZ ANA") for house in houses]
    bills = [
        (chance.choice(houses), chance.randint(2023, 2026), chance.choice([0, 7, 123_456]))
        for _ in range(100)
    ]
    path.write_bytes(tax_archive(county, bills))
    table = read_tax_archive(path, "roll.zip", date(2027, 1, 31), 100, left_out := Counter())
    found = [dict(zip(table.headers, row.cells, strict=True)) for row in table.rows]
    late = Counter()
    for house, year, cents in bills:
        late[house.number] += cents * (year < 2026)
    assert {int(r["parcel_id"]): int(r["Total Due"].replace(".", "")) for r in found} == +late
    assert left_out.total() == sum(year == 2026 and cents > 0 for _, year, cents in bills)
    assert {(r["owner_name"], r["mailing_zip"]) for r in found} == {
        (houses[0].owner, houses[0].zip)
    }


@pytest.mark.parametrize("spoil", [lambda line: " " + line, lambda line: line[:300]])
def test_a_shifted_or_cut_archive_is_refused(ingest, spoil):
    (line,) = dallas_lines([(invent("Dallas", 1), 2024, 1234)])
    receipt = ingest("filings", "trwfile.zip", make_zip({"flat404.X": spoil(line).encode()}))
    assert receipt.status == "refused" and "cut short or shifted" in receipt.reason


def test_a_search_never_begins_after_a_day_that_was_missed():
    chance, days = random.Random(1), [date(2026, 9, 1) + timedelta(n) for n in range(40)]
    for _ in range(300):
        delivered = [tuple(sorted(chance.choices(days, k=2))) for _ in range(chance.randint(0, 4))]
        missed = [day for day in days if not any(a <= day <= b for a, b in delivered)]
        gaps = find_gaps((days[0], days[-1]), delivered)
        assert [day for day in days if any(a <= day <= b for a, b in gaps)] == missed
        assert (
            days[0]
            <= begin_search(days[0], delivered, days[-1], timedelta(7))
            <= min([*missed, days[-8]])
        )
