from datetime import UTC, date, datetime

import pytest

from viska_pipeline.adapters.dnc_downloads import read_lists
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts.dnc_files import DncSheet, KnownHeaders
from viska_pipeline.realestate.contacts.verdicts import read_standing
from viska_pipeline.realestate.enrichment import checks
from viska_pipeline.realestate.leads import store

ONE, TWO, THREE = "+15125550101", "+15125550102", "+15125550103"
DAY = date(2026, 9, 1)


@pytest.fixture
def read(tmp_path):
    """What a file is taken for, what it bars, and what it clears."""

    def go(name, text):
        (tmp_path / "file").write_text(text)
        ((_, table),) = [*read_lists(tmp_path / "file", name, KnownHeaders())]
        sheet = DncSheet(table, name, date(2026, 9, 10))
        lines = [line for _, line in sheet]
        clear = {(*line.screened, line.scrub_date) for line in lines if line.outcome == "clear"}
        return sheet.registry, {entry for line in lines for entry in line.barred}, clear

    return go


@pytest.mark.parametrize(
    "text",
    [
        "5125550101\n(512) 555-0102\n",
        "Our list\n\nPHONE;Name\n512.555.0101;Ann\n+1 512 555 0102;Bo\n",
        "Ann Lee,5125550101,asked on 2026-01-02\nBo Lin,5125550102,\n",
        "Area Code,Number\n512,5550101\n512,555-0102\n",
        "Address,Phone\n1 Oak St,5125550101\n2 Oak St,5125550102\n",
        "Cell,Home Phone\n5125550101,5125550102\n",
        "DNC list\n5125550101\n5125550102\n",
        "Phone,Status\n5125550101,asked to stop\n5125550102,\n",
    ],
)
def test_an_own_list_bars_every_number(read, text):
    assert read("dnc.csv", text) == (None, {(ONE, "internal"), (TWO, "internal")}, set())


def test_only_a_plain_no_spares_a_row_of_an_own_list(read):
    text = f"Phone,Email,DNC\n{ONE},,yes\n,A@example.com,\n{THREE},,no\n"
    assert read("opt-outs.csv", text)[1] == {(ONE, "internal"), ("a@example.com", "internal")}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a 2026-09-01.csv", "Phone,DNC\n5125550101,Yes\n5125550102,No\n5125550103,\n"),
        ("a.csv", "Phone,DNC,Scrub Date\n5125550101,DO NOT CALL,\n5125550102,clean,9/1/2026\n"),
        ("a.csv", "Scrubbed 09/01/2026\nNumber,Result\n5125550101,Federal DNC\n5125550102,Clean\n"),
        ("20260901.csv", "phone,is_clean\n5125550101,false\n5125550102,true\n"),
        (
            "tracerfy_2026_09_01.csv",
            "phone,national_dnc,state_dnc,state_dnc_list,litigator,is_clean\n"
            "5125550101,false,true,[TX],false,false\n5125550102,false,false,[],false,true\n",
        ),
    ],
)
def test_a_scrub_bars_its_hits_and_dates_the_rest(read, name, text):
    assert read(name, text) == ("national", {(ONE, "dnc")}, {(TWO, DAY)})


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("clean numbers.csv", "Phone\n5125550101\n", "may hold clean"),
        ("dnc.csv", "5125550101,Y\n5125550102,N\n", "may hold clean"),
        ("scrub.csv", "Phone,Flagged\n5125550101,yes\n5125550102,no\n", "may hold clean"),
        pytest.param("512.txt", "512,5550101\n" * 100_001, "may be a registry", id="long"),
        ("absentee.csv", "Owner,Address,Phone\nAl,1 Oak St,5125550101\n", "list of sellers"),
        ("ftc 2027-01-01", "Phone\n5125550101\n", "in the future"),
    ],
)
def test_an_ambiguous_file_is_refused(read, name, text, reason):
    with pytest.raises(Refused, match=reason):
        read(name, text)


def find_scrub_date(tx, phone):
    screening = read_standing(tx, phone, None, datetime(2026, 9, 10, 17, tzinfo=UTC)).screening
    return date.fromisoformat(screening.split()[1]) if screening.startswith("scrubbed") else None


def test_a_scrub_moves_leads_and_holds_for_later_ones(app, tx, clock, houses, ingest, doors):
    houses(ONE, TWO, THREE)
    text = f"Phone,DNC,Litigator\n{ONE},y,n\n{TWO},n,n\n{THREE},n,y\n5125550104,y,\nnone,n,n\n"
    undated = ingest("dnc", "scrub.csv", text)
    assert (undated.status, "put the date in its name" in undated.reason) == ("refused", True)
    assert (doors(), find_scrub_date(tx, TWO)) == (["prep", "master", "prep"], None)
    dated = ingest("dnc", "scrub 2026-09-01.csv", text)
    assert dated.rows == {"suppressed": 3, "clear": 1, "unscreened": 0, "unreadable": 1}
    assert dated.reason == "read as a national scrub of 2026-09-01; 1 unreadable, first at line 6"

    ingest("dnc", "older 2026-08-01.csv", f"Phone,DNC\n{ONE},n\n{TWO},n\n")
    ingest("dnc", "texas 2026-09-09.csv", f"Phone,DNC\n{TWO},n\n")
    houses("5125550104", start=4, name="later.csv")
    assert (doors(), find_scrub_date(tx, TWO)) == (["prep", "master", "prep", "prep"], DAY)
    assert checks.scrubs_are_fresh(tx, app.now()).ok
    clock.advance(days=23)
    assert not checks.scrubs_are_fresh(tx, app.now()).ok


def test_only_the_whole_registry_clears_the_numbers_that_it_leaves_out(tx, houses, ingest, doors):
    houses(ONE, TWO, "7375550103")
    ingest("dnc", "national hits 2026-09-02.csv", f"{ONE}\n")
    assert (doors()[0], find_scrub_date(tx, TWO)) == ("prep", None)
    receipt = ingest("dnc", "national 2026-09-01.txt", "512,5550101\n512,5550999\n")
    assert receipt.reason == "read as the national registry for 1 area code(s) of 2026-09-01"
    days = tx.execute("select national_scrub_date from phone_screening order by lead_id")
    assert days.fetchall() == [(DAY,), (DAY,), (None,)]


@pytest.mark.parametrize("name", ["TexasNoCall_Q3.txt", "TXDNC.txt", "texas.txt"])
def test_the_texas_list_is_not_taken_for_your_own(read, name):
    assert read(name, "5125550101\n")[:2] == ("state", {(ONE, "dnc")})


def test_a_registry_is_kept_as_bits_and_holds_for_later_leads(tx, value, houses, ingest, doors):
    edges = ("+15125550000", "+15125559999")
    houses(ONE, TWO)
    first = ingest("dnc", "national 2026-09-01.txt", "512,5550101\n512,5550000\n512,555\n")
    assert first.rows == {"suppressed": 2, "clear": 0, "unscreened": 0, "unreadable": 1}
    ingest("dnc", "texas.txt", "5125559999\n5125550101\n+44 20 7946 0958\n")
    assert value("select count(*) from suppressions") == 0
    assert value("select sum(bit_count(listed)) from dnc_registry") == 4

    houses(*edges, "+15125550001", start=3, name="later.csv")
    assert doors() == ["prep", "master", "prep", "prep", "master"]
    assert [find_scrub_date(tx, phone) for phone in (ONE, TWO, *edges)] == [None, DAY, None, None]
    assert not store.load_suppressions(tx, ["+1512555@a.b"])


def test_a_verdict_that_is_also_a_header_does_not_hide_the_real_one(read):
    text = "Phone,Kind,Result\n5125550101,Mobile,DNC\n5125550102,Landline,Clean\n"
    assert read("a 2026-09-01.csv", text) == ("national", {(ONE, "dnc")}, {(TWO, DAY)})


def test_a_file_with_no_contact_is_refused(ingest):
    assert "holds no phone number" in ingest("dnc", "x.csv", "Name,City\nAnn,Waco\n").reason


@pytest.mark.parametrize(("kept", "status", "day"), [(900, "landed", 2), (500, "refused", 1)])
def test_a_registry_that_is_cut_short_renews_no_scrub(ingest, value, kept, status, day):
    lines = [f"512,555{number:04}\n" for number in range(1000)]
    ingest("dnc", "national 2026-09-01.txt", "".join(lines))
    receipt = ingest("dnc", "national 2026-09-02.txt", "".join(lines[:kept]))
    assert (receipt.status, "cut short" in receipt.reason) == (status, status == "refused")
    assert value("SELECT scrub_date FROM dnc_scrubs").day == day
