import csv
import json
import random
from datetime import date

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import undoing
from viska_pipeline.demo.buyer_samples import make_deeds, split_pull, write_xleads
from viska_pipeline.demo.filing_samples import write_csv
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.realestate.buyers.deeds.rows import buyer_key
from viska_pipeline.wiring.realestate.buyers.feature import deed_pulls, submit

TODAY = date(2026, 7, 1)


def pull(count, batch_id=None, code="78664"):
    return split_pull(make_deeds(code, count, TODAY), batch_id)


@pytest.fixture
def send(app, gateway, clock):
    def post(*chunks):
        for chunk in chunks:
            clock.advance(seconds=1)
            assert gateway.post("/zip-buyers", json=chunk).status_code == 202
        return app.apply_pending(["zip-buyers"])

    return post


@pytest.fixture
def wait(app, clock):
    def go_quiet(**span):
        clock.advance(**span)
        with app.db.transaction() as tx:
            return dict(app.once(deed_pulls).settle_due(tx).rows)

    return go_quiet


@pytest.fixture
def deeds(tx):
    return lambda: dict(tx.execute("SELECT zip, count(*) FROM zip_buyers GROUP BY zip").fetchall())


def test_a_batch_replaces_its_zip_only_once_complete_and_touches_no_other(send, deeds, counted):
    send(*pull(100, "a"), *pull(10, "a", "76541"))
    first, second, third = pull(130, "b")
    assert send(third, first, first).rows == {"gathered": 70, "repeated": 60}
    assert deeds() == {"78664": 100, "76541": 10}
    send(second, third)
    assert deeds() == {"78664": 130, "76541": 10}
    assert (counted("buyer_rows_received"), counted("buyer_rows_written")) == (240, 240)


@pytest.mark.parametrize("seed", range(3))
def test_order_repeats_and_numbering_from_zero_change_nothing(send, tx, seed):
    chunks = [each | {"chunk": each["chunk"] - seed % 2} for each in pull(200, "a")]
    send(*random.Random(seed).sample(chunks * 2, 8))
    stored = {address for (address,) in tx.execute("SELECT address FROM zip_buyers")}
    assert stored == {row["address"] for chunk in chunks for row in chunk["rows"]}
    assert gates.rows_landed(tx).ok


def test_a_complete_batch_may_be_much_smaller(send, deeds):
    send(*pull(100, "a"), *pull(3, "b"))
    assert deeds() == {"78664": 3}


def test_an_incomplete_batch_warns_and_can_still_finish(send, wait, deeds, incidents, tx, counted):
    *most, last = pull(130, "b")
    send(*pull(100, "a"), *most)
    assert (wait(minutes=5), gates.no_pull_awaits_the_operator(tx).ok) == ({}, True)
    assert (wait(minutes=30), deeds()) == ({"incomplete": 1}, {"78664": 100})
    assert incidents()[0].startswith("warning") and "only 2 of 3 chunks" in incidents()[0]
    assert (gates.no_pull_awaits_the_operator(tx).ok, counted("ingest_errors")) == (False, 1)
    send(last)
    assert (deeds(), gates.no_pull_awaits_the_operator(tx).ok) == ({"78664": 130}, True)


@pytest.mark.parametrize("rows", [[], [{"colour": "red"}, 7]])
def test_an_empty_pull_leaves_the_old_rows(send, deeds, incidents, rows):
    send(*pull(20, "a"), {"zip": "78664", "rows": rows, "batch_id": "b", "chunk": 1, "chunks": 1})
    assert deeds() == {"78664": 20}
    assert "is empty" in incidents()[-1]


def test_an_old_batch_that_finishes_late_does_not_undo_a_newer_one(send, deeds):
    first, last = pull(100, "old")
    send(first, *pull(30, "new"), last)
    assert deeds() == {"78664": 30}


def test_a_reused_batch_id_is_parked_and_changes_nothing(send, deeds, incidents):
    assert send(*pull(20, "a"), *pull(25, "a")).arrivals == {"done": 1, "parked": 1}
    assert deeds() == {"78664": 20}
    assert "new batch_id" in incidents()[0]


def test_a_gap_in_the_numbers_shows_a_batch_of_unknown_length_incomplete(send, wait, deeds):
    first, second, third, fourth = (chunk | {"chunks": None} for chunk in pull(200, "a"))
    send(first, third)
    assert (wait(minutes=2), deeds()) == ({"incomplete": 1}, {})
    send(second)
    assert deeds() == {"78664": 180}
    send(fourth)
    assert deeds() == {"78664": 200}


def test_nameless_chunks_gather_until_the_sender_is_quiet(send, wait, deeds):
    first, second = pull(100)
    send(first, second, first)
    assert (wait(seconds=30), deeds()) == ({}, {})
    assert (wait(seconds=31), deeds()) == ({"current": 1}, {"78664": 100})
    send(*pull(90))
    assert (wait(minutes=2), deeds()) == ({"current": 1}, {"78664": 90})


def test_nameless_pulls_stay_apart_when_they_are_handled_together(app, gateway, clock, wait, deeds):
    for count in (50, 45):
        gateway.post("/zip-buyers", json=pull(count)[0])
        assert wait(hours=1) == {}
    app.apply_pending(["zip-buyers"])
    assert (wait(seconds=0), deeds()) == ({"current": 1}, {"78664": 45})


def test_a_sharply_smaller_nameless_pull_waits_for_the_operator(send, wait, deeds, gateway):
    send(*pull(200, "a"), *pull(60))
    assert (wait(minutes=2), deeds()) == ({"held": 1}, {"78664": 200})
    held, old = gateway.get("/deed-pulls", params={"zip": "78664"}).json()["pulls"]
    assert "60 rows against 200" in held["reason"]
    for chosen, count in ((held, 60), (old, 200)):
        gateway.post("/deed-pulls", json={"pull_id": chosen["pull_id"], "action": "approve"})
        assert deeds() == {"78664": count}


def test_a_late_repeat_of_one_chunk_is_held_and_can_be_declined(app, send, wait, deeds, tx):
    first, second = pull(70)
    send(first, second)
    wait(minutes=2)
    send(first)
    assert wait(minutes=2) == {"held": 1}
    submit(app, "pull-decision", pull_id=2, action="decline")
    assert (deeds(), gates.no_pull_awaits_the_operator(tx).ok) == ({"78664": 70}, True)
    with pytest.raises(Refused, match="in use"):
        submit(app, "pull-decision", pull_id=1, action="decline")


def test_a_swap_that_fails_keeps_the_old_rows(send, deeds, spoil):
    send(*pull(20, "a"))
    spoil("zip_buyers")
    send(*pull(30, "b"))
    assert deeds() == {"78664": 20}


def test_a_row_of_another_zip_is_left_out_and_a_bad_value_is_unknown(send, rows):
    (chunk,) = pull(3, "a")
    chunk["rows"][0] |= {"zip": "76541"}
    chunk["rows"][1] |= {"beds": "lots", "price": "$0", "zip": None}
    assert send(chunk).rows == {"gathered": 2, "left_out": 1}
    assert rows("SELECT zip, beds, price_cents FROM zip_buyers ORDER BY address")[0] == {
        "zip": "78664",
        "beds": None,
        "price_cents": None,
    }
    problems = rows("SELECT row_number, kept FROM deed_problems ORDER BY 1")
    assert [tuple(row.values()) for row in problems] == [(1, False), (2, True)]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"rows": []}, "zip: Field required"),
        ({"zip": "00000", "rows": []}, "not a United States ZIP"),
        ({"zip": 78664, "rows": {}}, "rows"),
        ({"zip": 78664, "rows": [], "chunk": 4, "chunks": 3}, "no chunk 4"),
    ],
)
def test_a_malformed_chunk_is_refused_at_once(gateway, counted, body, named):
    response = gateway.post("/zip-buyers", json=body)
    assert (response.status_code, counted("ingest_errors")) == (422, 1)
    assert named in response.json()["reason"]


def test_a_whole_file_replaces_each_of_its_zips_and_the_old_pull_can_be_restored(
    app, ingest, deeds, tx
):
    both = make_deeds("78664", 40, TODAY) + make_deeds("76541", 30, TODAY)
    assert ingest("deeds", "a.csv", write_xleads(both + both[:2])).rows == {
        "deeds": 70,
        "repeated": 2,
    }
    ingest("deeds", "b-whole.json", json.dumps(make_deeds("78664", 5, TODAY)))
    assert deeds() == {"78664": 5, "76541": 30}
    submit(app, "pull-decision", pull_id=1, action="approve")
    assert (deeds(), gates.rows_landed(tx).ok) == ({"78664": 40, "76541": 30}, True)
    tx.execute("DELETE FROM zip_buyers WHERE zip = '76541'")
    assert "76541" in gates.rows_landed(tx).reason


def test_a_stray_row_in_a_file_does_not_wipe_its_zip(ingest, deeds):
    ingest("deeds", "a.csv", write_xleads(make_deeds("78665", 50, TODAY)))
    mostly_other = make_deeds("78664", 40, TODAY) + make_deeds("78665", 1, TODAY)
    assert ingest("deeds", "whole.csv", write_xleads(mostly_other)).rows == {"deeds": 40, "held": 1}
    assert deeds() == {"78664": 40, "78665": 50}


def test_a_file_as_a_spreadsheet_saves_it(ingest, tx):
    saved = "Cash buyers\n\nGrantee;ZIP Code;Sale Date;Sale Price;Baths;Acres\nOak LLC;78664-0001;"
    ingest("deeds", "a.csv", (saved + "13.02.2026;212.800,50;2,5;0,25\n").encode("utf-16"))
    assert tx.execute(
        "SELECT sale_date, price_cents, baths, lot_sqft FROM zip_buyers"
    ).fetchall() == [(date(2026, 2, 13), 21_280_050, 2.5, 10_890)]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("address,zip,phone\n1 Elm St,78664,5125550100\n", "needs a zip column, and a buyer"),
        ("buyer,zip\n", "holds no deed"),
        ("buyer,zip\nOak LLC,Texas\n", "line 2: 'Texas' is not a ZIP"),
    ],
)
def test_a_file_that_lists_no_sales_is_refused(ingest, content, named):
    receipt = ingest("deeds", "a.csv", content)
    assert receipt.status == "refused" and named in receipt.reason


@pytest.mark.corpus
def test_an_xleads_export_is_read_by_the_houses_zip(ingest, shared, tx):
    path = shared / "data/layouts/xleads.csv"
    assert "list of sellers" in ingest("deeds", path).reason
    owners = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    buyers = write_csv(",".join(owners[0]), ((row | {"CashBuyer": 1}).values() for row in owners))
    assert ingest("deeds", "buyers.csv", buyers).rows == {"deeds": 2}
    assert tx.execute("SELECT buyer, zip, price_cents FROM zip_buyers ORDER BY 1").fetchall() == [
        ("ALEX SAMPLE", "78641", None),
        ("EXAMPLE HOLDINGS LLC", "78641", 21_280_000),
    ]


def test_a_buyer_is_one_however_the_deed_spells_them():
    assert (
        buyer_key("Oak & Vine, L.L.C.") == buyer_key("OAK AND VINE") != buyer_key("Oak and Vine II")
    )


def test_undoing_a_posted_chunk_takes_its_whole_pull_back(app, tx, send, deeds, value):
    send(*pull(100, "a"))
    send(*pull(130, "b"))
    undone = undoing.undo(tx, app.kinds, value("SELECT max(id) - 1 FROM inbox"), app.now())
    assert (deeds(), undone.notes) == ({"78664": 100}, ["Its whole pull goes, with all 3 chunks."])
    send(pull(130, "b")[0])
    assert "new batch_id" in value("SELECT reason FROM inbox WHERE status = 'parked'")
    assert deeds() == {"78664": 100} and gates.rows_landed(tx).ok
