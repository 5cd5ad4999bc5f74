"""The inbound-call alert."""

import time

import pytest

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.realestate.calls import checks
from viska_pipeline.wiring.realestate.calls.feature import ring_spool

RING = "/inbound-call-notify"
DANA = {"phone": "(512) 555-0101", "first_name": "Dana"}


@pytest.fixture
def calls():
    return {"context_ms": 5000}


@pytest.fixture
def config(crm, telegram, calls):
    return [crm.settings(), telegram.settings(), {"fund": False, "calls": calls}]


def test_a_ring_is_told_once_with_context_and_goes_when_the_call_ends(
    post, app, clock, telegram, value, counters, tx
):
    post("/call-outcome", lead_id=1, outcome="call back", at="2027-03-12 14:00", note="after work")
    clock.advance(hours=1)
    answer = post(RING, **DANA)
    assert (answer["status"], answer["with_context"], answer["recorded"]) == ("sent", True, True)
    assert post(RING, **DANA)["status"] == "duplicate"
    (text,) = telegram.texts
    assert text.startswith("Incoming call: Dana, +15125550101\nLead 1: Dana Reed, 1 Oak St")
    assert "call back, Fri Mar 12, 2:00 PM CST, after work" in text and "Dana" not in str(answer)
    clock.advance(minutes=20)
    app.deliver()
    assert telegram.deleted == []
    assert post(RING, **DANA, callStatus="completed")["status"] == "ended"
    app.deliver()
    assert (telegram.deleted, len(telegram.texts)) == ([1], 1)
    assert value("SELECT count(*) FROM stage WHERE direction = 'inbound' AND connected") == 1
    assert counters(RING[1:]) == {"inbound_calls": 1, "caller_id_alerts": 1, "stage_writes": 2}
    assert checks.alerts_arrive(tx, clock()).ok


def test_with_postgres_down_it_alerts_and_a_later_process_records_and_deletes(
    post, app, clock, telegram, monkeypatch, value, tx
):
    def refuse():
        raise DatabaseDown("connection refused")

    with monkeypatch.context() as outage:
        outage.setattr(app.db, "connect", refuse)
        app.db.close()
        answer = post(RING, **DANA)
    assert (answer["status"], answer["with_context"], answer["recorded"]) == ("sent", False, False)
    assert "Dana, +15125550101\nNo context" in telegram.texts[0]
    assert value("SELECT count(*) FROM stage") == 0
    clock.advance(minutes=61)
    with App(app.home, clock) as restarted:
        assert restarted.once(ring_spool).replay(restarted.db) == 1
        restarted.inbox.drain(RING[1:])
        assert not checks.alerts_are_deleted(tx, clock()).ok
        restarted.deliver()
    assert telegram.deleted == [1] and value("SELECT count(*) FROM stage") == 1
    assert checks.alerts_are_deleted(tx, clock()).ok and not checks.alerts_arrive(tx, clock()).ok


@pytest.mark.parametrize("calls", [{}])
def test_a_database_that_hangs_does_not_hold_the_alert(post, tx, telegram, patient):
    patient.undo()
    with tx.transaction():
        tx.execute("LOCK TABLE contacts")
        started = time.monotonic()
        answer = post(RING, **DANA)
        assert time.monotonic() - started < 10
    assert (answer["status"], answer["recorded"], len(telegram.texts)) == ("sent", False, 1)


@pytest.mark.parametrize(
    ("fault", "status", "texts"),
    [
        (Fault(Reply({"ok": False}, 403)), "failed", ["Dana, +15125550101 called at Wed Mar 10"]),
        (Fault(acts=True), "unknown", ["Incoming call"]),
    ],
)
def test_telegram_failing_is_an_error_and_the_call_is_kept(
    post, app, telegram, value, incidents, fault, status, texts
):
    telegram.fail(fault)
    assert post(RING, 502, **DANA)["status"] == status
    app.deliver()
    assert [text[: len(texts[0])] for text in telegram.texts] == texts
    assert value("SELECT count(*) FROM stage") == 1 and incidents() == ["inbound-call-notify/alert"]


def test_other_shapes_of_ring(post, app, gateway, crm, telegram, clock):
    call = crm.add_message(
        crm.add_contact(), "", "Call", status="ringing", **{"from": "5125550102"}
    )
    signed = crm.signed(crm.marketplace_webhook(call))
    assert gateway.post(RING, **signed).json()["status"] == "sent"
    clock.advance(minutes=1)
    assert gateway.post(RING, **signed).json()["status"] == "duplicate"
    post(RING, phone="Anonymous", status="open", dateAdded="2020-01-01T00:00:00Z")
    post(RING, phone="512-555-0199", full_name="A\nLead 9: fake")
    assert post(RING, **DANA, direction="outbound")["status"] == "ignored"
    assert post(RING, **DANA, messageId="m", dateAdded="2027-03-10T01:00:00Z")["status"] == "ended"
    app.deliver()
    known, withheld, stranger, late = telegram.texts
    assert late == "Dana, +15125550101 called at Tue Mar 9, 7:00 PM CST."
    assert "Lee Park" in known and "number withheld" in withheld
    assert stranger == "Incoming call: A Lead 9: fake, +15125550199\nNo lead has this number."
    assert gateway.post(RING, json=DANA, headers={"Authorization": ""}).status_code == 401
