"""The registries' own files. The samples are invented."""

import io
import random
import zipfile
from datetime import date

import pytest
from openpyxl import Workbook

from viska_pipeline.adapters.dnc_downloads import read_lists
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts.dnc_files import DncSheet, KnownHeaders

FTC = "2026-9-1_512_0F8A1C2E-1111-2222-3333-444455556666"
FLAT = "512,5550101\n512,5550999\n"
XML = (
    "<list type='full' level='ac' val='512'><ac val='512'>"
    "<ph val='5550101' /><ph val='5550999' /></ac></list>"
)
CHANGES = "5125550102,2026-09-02T08:00:00,A\n5125550103,2026-09-08T09:30:00,D\n"
XML_CHANGES = (
    "<list type='change'><ac val='512'><ph val='5550102' ts='2026-09-02T08:00:00' tp='A'/>"
    "<ph val='5550103'><ts>2026-09-08T09:30:00</ts><tp val='D'/></ph></ac></list>"
)
SCRUBS = "select covers, registry, scrub_date from dnc_scrubs order by 1"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def go(name, content):
        (path := tmp_path / "file").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        sheets = (
            DncSheet(table, inner, date(2026, 9, 10))
            for inner, table in read_lists(path, name, KnownHeaders())
        )
        return [(sheet, list(sheet.list_rows())) for sheet in sheets]

    return go


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("download.zip", zipped({f"{FTC}.txt": FLAT, "README.txt": "Help: 512-555-0102"})),
        (f"{FTC}.xml.zip", zipped({"512.xml": XML, "__MACOSX/._512.xml": "\0\5"})),
        ("2026-09-01.xml", XML.encode("utf-16")),
    ],
    ids=["zip", "zipped-xml", "xml"],
)
def test_every_form_of_the_full_list_gives_the_same(tx, houses, ingest, doors, name, content):
    houses("5125550101", "5125550102")
    receipt = ingest("dnc", name, content)
    assert receipt.reason == "read as the national registry for 1 area code(s) of 2026-09-01"
    assert doors() == ["prep", "master"]
    assert tx.execute(SCRUBS).fetchall() == [("+1512", "national", date(2026, 9, 1))]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("changes.txt", CHANGES),
        ("list.txt", "Area Code,Number,Date,Action\n" + CHANGES.replace("512", "512,")),
        ("list.xml", XML_CHANGES),
    ],
    ids=["flat", "headed", "xml"],
)
def test_a_change_list_bars_its_additions_and_renews(tx, value, houses, ingest, doors, name, text):
    houses("5125550101", "5125550102", "5125550103")
    ingest("dnc", f"{FTC}.txt", FLAT)
    assert "deletions bar nobody" in ingest("dnc", name, text).reason
    assert doors() == ["prep", "prep", "master"] and not value("select count(*) from suppressions")
    assert tx.execute(SCRUBS).fetchall() == [("+1512", "national", date(2026, 9, 8))]


def test_a_change_list_renews_nothing_after_a_gap_or_with_no_full_list(tx, ingest):
    assert "renews no scrub for 1 area" in ingest("dnc", "changes.txt", CHANGES).reason
    ingest("dnc", "national 2026-08-01.txt", FLAT)
    assert "renews no scrub for 1 area" in ingest("dnc", "changes.txt", CHANGES + "\n").reason
    assert tx.execute(SCRUBS).fetchall() == [("+1512", "national", date(2026, 8, 1))]


@pytest.mark.parametrize(
    ("dates", "renewed", "told"),
    [
        (("02/09/2026", "08/09/2026"), 1, "could be day or month first"),
        (("31/08/2026", "08/09/2026"), 8, "deletions"),
        (("8-31-2026", "9-8-2026"), 8, "deletions"),
        (("02.09.2026", "10.09.2026"), 10, "deletions"),
        (("2026-09-02", "2026-09-31"), 1, "renews no scrub for 1"),
    ],
)
def test_a_change_lists_dates_are_never_guessed(value, ingest, dates, renewed, told):
    ingest("dnc", f"{FTC}.txt", FLAT)
    changes = "5125550102,{},A\n5125550103,{},D\n".format(*dates)
    assert told in ingest("dnc", "changes.txt", changes).reason
    assert value("select scrub_date from dnc_scrubs") == date(2026, 9, renewed)
    assert value("select is_listed(listed, '+15125550102') from dnc_registry")


def test_the_texas_list_dates_its_area_codes_and_some_hits_do_not(tx, houses, ingest, doors):
    houses("5125550101", "7375550102")
    ingest("dnc", "texas scrub hits 2026-09-01.csv", "2145550101\n")
    lists = {
        "512.csv": "Name,Zip,Phone\nAnn Lee,78664,5125550101\n",
        "737.txt": "78664,737,5550102",
    }
    ingest("dnc", "TexasNoCall_Q3_2026.zip", zipped(lists))
    assert doors() == ["prep", "prep"]
    day = date(2026, 7, 1)
    assert tx.execute(SCRUBS).fetchall() == [("+1512", "state", day), ("+1737", "state", day)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dnc.csv", "Phone,Action\n5125550101,remove\n"),
        ("opt-outs.csv", "5125550101,2026-09-01,added\n"),
        ("scrub 2026-09-01.csv", "Phone,DNC,Tier\n5125550101,y,D\n5125550102,n,A\n"),
    ],
)
def test_other_marks_make_no_change_list(read, name, text):
    assert read(name, text)[0][0].change_column is None


REFUSED = {
    "may be a registry's change list": ("suppression.txt", CHANGES),
    "whose deletions bar nobody": ("national.txt", "5125550101,2026-09-01,D\n"),
    "no column says": ("national changes 2026-09-01.txt", FLAT),
    "added or deleted": ("a.xml", XML.replace("full", "change")),
    "not whole XML": ("a.xml", XML[:-10]),
    "no <ph>": ("a.xml", "<phones><n>5125550101</n></phones>"),
    "DOCTYPE": ("a.xml", "<!DOCTYPE list [<!ENTITY a 'b'>]>" + XML),
    "nested": ("a.xml", "<a>" * 100),
    "hold no number": ("a.xml", "<list val='" + "5" * 2**21),
    "another zip": ("a.zip", zipped({"b.zip": zipped({"c.txt": FLAT})})),
    "200 times": ("a.zip", zipped({"b.txt": "5" * 2**21})),
    "holds 1,001": ("a.zip", zipped({f"{n}.txt": FLAT for n in range(1001)})),
    "holds 0": ("a.zip", zipped({"notes.pdf": "%PDF"})),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_doubtful_or_oversized_file_is_refused(read, reason):
    with pytest.raises(Refused, match=reason):
        read(*REFUSED[reason])


def test_a_damaged_zip_is_refused_or_read_whole(read):
    dice, whole = random.Random(1), zipped({"national.xml": XML})
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[dice.randrange(4, len(whole))] ^= 1 << dice.randrange(8)
        try:
            ((_, rows),) = read("a.zip", bytes(damaged))
        except Refused:
            continue
        assert [row.cells for row in rows] == [["512", "5550101"], ["512", "5550999"]]


def test_a_hidden_sheet_bars_its_numbers_and_clears_none(tx, houses, ingest, doors):
    houses("5125550101", "5125550102", "5125550103")
    book, content = Workbook(), io.BytesIO()
    (old := book.create_sheet("2025")).sheet_state = "hidden"
    for sheet, rows in {book.active: ["1,n"], old: ["2,y", "3,n"]}.items():
        for row in ["Phone,DNC", *(f"512555010{row}" for row in rows)]:
            sheet.append(row.split(","))
    book.save(content)
    assert (
        "hidden sheet '2025'" in ingest("dnc", "scrub 2026-09-01.xlsx", content.getvalue()).reason
    )
    assert doors()[1] == "prep"
    assert tx.execute(SCRUBS).fetchall() == [("+15125550101", "national", date(2026, 9, 1))]


@pytest.mark.corpus
def test_an_own_lists_hidden_sheet_is_barred(value, ingest, shared):
    ingest("dnc", "dnc.xlsx", (shared / "cases/lists/dnc-hidden-sheet.xlsx").read_bytes())
    assert value("select count(*) from suppressions where kind = 'internal'") == 2
