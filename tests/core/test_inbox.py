from concurrent.futures import ThreadPoolExecutor

import pytest

from viska_pipeline.core.database.db import claim
from viska_pipeline.core.faults import Transient, Waiting
from viska_pipeline.core.incoming import inbox, runner
from viska_pipeline.core.monitoring.gates import Ledger, audit

LEDGER = Ledger(("notes",), ("written",), "SELECT inbox_id FROM notes")


@pytest.fixture
def arrive(app, tx, notes):
    return lambda body, **details: inbox.add(
        tx, inbox.envelope("notes", app.now(), body=body, **details)
    )


def test_an_event_id_makes_a_repeat_one_arrival_and_without_one_it_is_two(arrive):
    assert arrive(b"a", event_id="e") == arrive(b"a", event_id="e")
    assert arrive(b"a") != arrive(b"a")


def test_a_body_is_stored_byte_for_byte(arrive, value):
    arrive(b'\x00\xff"\\u0000"', name="a\x00b")
    assert value("SELECT body FROM inbox") == b'\x00\xff"\\u0000"'


def test_racing_callers_handle_each_arrival_once(app, arrive, value):
    ids = [arrive(b"a\nb") for _ in range(30)]
    with ThreadPoolExecutor(4) as pool:
        drains = [pool.submit(app.inbox.drain, "notes") for _ in range(2)]
        receipts = list(pool.map(app.inbox.process, ids))
    assert sum(drain.result() for drain in drains) <= 30
    assert {receipt.status for receipt in receipts} == {"done"}
    assert value("SELECT count(*) FROM notes") == 60


def test_a_bad_arrival_is_parked_aloud_and_blocks_nothing(app, arrive, rows):
    bad, _ = arrive(b"bad"), arrive(b"a")
    tally = app.apply_pending(["notes"])
    assert (tally.arrivals, tally.rows) == ({"parked": 1, "done": 1}, {"written": 1})
    query = "SELECT message, item_id FROM obsidian_error_handler JOIN incident_items"
    assert rows(f"{query} ON incident_id = id") == [{"message": "it is bad", "item_id": bad}]
    assert app.apply_pending(["notes"]).arrivals == {}


def test_a_failure_rolls_back_backs_off_and_is_parked_in_the_end(app, arrive, notes, clock, value):
    notes.faults += [Transient("down")] * runner.MAX_ATTEMPTS
    arrive(b"a")
    for _ in range(runner.MAX_ATTEMPTS):
        assert value("SELECT status FROM inbox") == "pending"
        assert (app.inbox.drain("notes"), app.inbox.drain("notes")) == (1, 0)
        clock.advance(hours=2)
    assert value("SELECT status FROM inbox") == "parked"
    assert value("SELECT count(*) FROM notes") == 0


def test_waiting_uses_no_attempt_and_raises_no_incident(app, arrive, notes, clock, value):
    notes.faults += [Waiting("set a.key")] * 10
    first = arrive(b"a")
    for _ in range(10):
        assert app.inbox.process(first).reason == "set a.key"
    assert app.inbox.process(first).status == "done"
    assert value("SELECT count(*) FROM obsidian_error_handler") == 0


def test_rows_that_do_not_add_up_are_never_committed(app, arrive, value):
    receipt = app.inbox.process(arrive(b"a\nuncounted"))
    assert "2 rows came in but 1 were accounted for" in receipt.reason
    assert value("SELECT count(*) FROM notes") == 0


def test_an_arrival_that_keeps_killing_its_process_is_parked(app, arrive, tx):
    first = arrive(b"a")
    tx.execute("UPDATE inbox SET attempts = %s", [runner.MAX_ATTEMPTS])
    assert "process ended" in app.inbox.process(first).reason


def test_a_claim_ends_with_its_connection(app, arrive, value):
    first = arrive(b"a")
    holder = app.db.connect()
    with claim(holder, f"inbox:{first}"):
        assert app.inbox.drain("notes") == 0
        value("SELECT pg_terminate_backend(%s, 5000)", [holder.info.backend_pid])
        holder.close()
    assert app.inbox.drain("notes") == 1


def test_a_sequence_waits_for_its_earlier_arrival(app, arrive, notes, clock, rows):
    notes.faults.append(Transient("down"))
    for body in (b"1", b"2", b"3"):
        arrive(body, sequence_key="ann")
    app.inbox.drain("notes")
    assert rows("SELECT line FROM notes") == []
    assert app.inbox.needing_a_run() == set()
    clock.advance(minutes=1)
    assert app.inbox.needing_a_run() == {"notes"}
    app.inbox.drain("notes")
    assert [row["line"] for row in rows("SELECT line FROM notes")] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "damage", ["DELETE FROM notes WHERE line = 'a'", "INSERT INTO notes SELECT * FROM notes"]
)
def test_the_audit_sees_a_row_lost_or_doubled(app, arrive, tx, damage):
    app.inbox.process(arrive(b"a\nb"))
    assert audit(tx, LEDGER).ok
    tx.execute(damage)
    assert not audit(tx, LEDGER).ok


def test_receipts_of_files(notes, ingest, tmp_path):
    assert ingest("notes", "a.txt", "a\nb").rows == {"written": 2}
    assert ingest("notes", "again.txt", "a\nb").status == "duplicate"
    assert [ingest("notes", "bad.txt", "bad").status for _ in range(2)] == ["refused"] * 2
    assert "larger than" in ingest("notes", "big.txt", "a" * 1001).reason
    assert "No such file" in ingest("notes", tmp_path / "absent").reason


def test_ingesting_again_restores_bytes_that_vanished(app, notes, ingest, value):
    ingest("notes", "a.txt", "a")
    stored = app.blobs.path(value("SELECT blob FROM inbox"))
    stored.unlink()
    ingest("notes", "a.txt", "a")
    assert stored.read_text() == "a"


def test_long_ids_that_differ_only_at_the_end_are_two_arrivals(arrive):
    ids = [arrive(b"a", event_id="x" * 5000 + end) for end in "aba"]
    assert ids[0] == ids[2] != ids[1]
