"""What GoHighLevel does that its callers would not guess."""

import json

import pytest

from viska_pipeline.adapters.highlevel_calls import read_report
from viska_pipeline.adapters.highlevel_events import read_event, read_message
from viska_pipeline.core.faults import Uncertain, Waiting
from viska_pipeline.demo.simulators import highlevel as simulated
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.demo.simulators.highlevel_calls import CALENDAR_ID
from viska_pipeline.realestate.outreach.crm import Called
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import highlevel, services

PHONE, EMAIL = "+15125550101", "owner1@example.com"
BARRED = "SELECT ARRAY(SELECT contact FROM suppressions WHERE kind = 'opt_out' ORDER BY 1)"
TEXTS = "SELECT ARRAY(SELECT status FROM outbox WHERE channel = 'sms')"


def unsubscribed(office):
    return sweep(office.app.once(services))["unsubscribed"]


def opt_in(office, *handles):
    office.gateway.post(
        "/opt-in", json={"contacts": handles, "source": "a call"}
    ).raise_for_status()


def test_an_unsubscribe_from_email_stops_the_next_text(office, crm, value):
    seller = office.seller()
    office.says(seller, "Who is this?")
    crm.unsubscribe(seller)
    office.work(minutes=5)
    assert office.sent() == [] and value(TEXTS) == ["cancelled"]
    assert value(BARRED) == [PHONE, EMAIL] and crm.contacts[seller]["dnd"]
    assert value("SELECT count(*) FROM smsretry") == 0


def test_a_workflow_can_report_dnd_at_once(office, value):
    office.ask("/inbound-text", office.seller(), type="ContactDndUpdate", dnd="true")
    assert value(BARRED) == [PHONE, EMAIL]


def test_a_text_waits_while_dnd_cannot_be_read(office, crm, value):
    office.says(office.seller(), "Who is this?")
    crm.fail(Fault(simulated.error(503, "down"), "/contacts/contact"))
    office.work(minutes=5)
    assert office.sent() == [] and value(TEXTS) == ["queued"]
    office.work(minutes=5)
    assert len(office.sent()) == 1


@pytest.mark.parametrize("listed", [False, True])
def test_the_sweep_bars_whoever_left_and_nobody_else(office, crm, value, listed):
    crm.search_has_dnd_settings, crm.page_size = listed, 1
    bounced, _, seller = office.seller(3), office.seller(2), office.seller(1)
    crm.contacts[bounced]["dndSettings"] = {"Email": {"status": "active", "message": "bounce"}}
    assert unsubscribed(office) == 0
    office.work(hours=2)
    assert unsubscribed(office) == 0
    crm.unsubscribe(seller)
    crm.calls.clear()
    assert unsubscribed(office) == 1 and value(BARRED) == [PHONE, EMAIL]
    assert [call.path for call in crm.calls if "/contacts/c" in call.path] == [
        f"/contacts/{seller}"
    ]
    office.work()
    assert value("SELECT count(*) FROM leads WHERE state = 'master'") == 2
    assert unsubscribed(office) == 0


@pytest.mark.parametrize("status", ["active", "permanent"])
def test_the_sweep_does_not_undo_an_opt_in(office, crm, value, status):
    seller = office.seller()
    crm.contacts[seller]["dndSettings"] = {"SMS": {"status": status}}
    assert unsubscribed(office) == 1
    office.work()
    for handle in (PHONE, EMAIL):
        opt_in(office, handle)
        assert unsubscribed(office) == 0
    office.work(minutes=1)
    assert unsubscribed(office) == 0 and value(BARRED) == []
    crm.unsubscribe(seller)
    assert unsubscribed(office) == 1


def test_a_text_with_the_status_opt_out_bars_the_number_until_an_opt_in(office, crm, value):
    office.says(office.seller(), "Who is this?")
    office.work(minutes=5)
    crm.sent()[0]["status"] = "opt_out"
    unsubscribed(office)
    assert value(BARRED) == [PHONE, EMAIL]
    assert value("SELECT undelivered FROM messages WHERE author = 'viska'")
    office.work(minutes=1)
    opt_in(office, PHONE, EMAIL)
    unsubscribed(office)
    assert value(BARRED) == []


def test_a_send_that_times_out_with_a_401_goes_once(office, crm, value):
    office.says(office.seller(), "Who is this?")
    crm.fail(Fault(simulated.TIMED_OUT, "/conversations/messages", acts=True))
    office.work(minutes=5)
    assert value(TEXTS) == ["unknown"]
    office.work(minutes=20)
    assert value(TEXTS) == ["sent"] and len(office.sent()) == 1


def test_the_export_outlasts_slow_work_and_empty_pages(app, crm, clock):
    since, seller = clock(), crm.add_contact()
    for n in range(3):
        crm.add_message(seller, f"Email {n}", "Email")
    crm.page_size, crm.empty_pages, read = 1, 2, []
    for said in app.once(highlevel).messages("email", since):
        clock.advance(minutes=3)
        read.append(said.body)
    assert read == ["Email 0", "Email 1", "Email 2"]
    crm.empty_pages = 1000
    with pytest.raises(Uncertain, match="empty pages"):
        list(app.once(highlevel).messages("email", since))


def test_each_missing_scope_is_named_and_the_check_changes_nothing(app, crm):
    crm.add_contact()
    before, client = json.dumps(crm.contacts), app.once(highlevel)
    client.check_scopes(CALENDAR_ID)
    assert json.dumps(crm.contacts) == before and not crm.messages
    kinds = ("contacts", "conversations/message")
    for scope in [
        "calendars.readonly",
        *(f"{k}.{a}" for k in kinds for a in ("readonly", "write")),
    ]:
        crm.lacking_scopes = {scope}
        with pytest.raises(Waiting, match=f"scope: {scope}$"):
            client.check_scopes(CALENDAR_ID)


@pytest.mark.parametrize("kind", ["TYPE_IVR_CALL", "TYPE_CAMPAIGN_MANUAL_CALL", "IVR Call"])
def test_every_kind_of_call_is_a_call(kind):
    assert isinstance(read_message({"contactId": "c", "messageType": kind}), Called)


def test_a_campaigns_manual_text_is_a_person_taking_over(office, crm, value):
    crm.add_message(office.seller(), "Sam here", "CAMPAIGN_MANUAL_SMS", direction="outbound")
    unsubscribed(office)
    assert value("SELECT taken_over_at FROM contacts")


@pytest.mark.parametrize(
    ("status", "connected"), [("Answered", True), ("Not Answered", False), ("not_answered", False)]
)
def test_a_call_trigger_names_its_own_ending_and_direction(status, connected):
    payload = {"contact_id": "c", "message": {"type": 1}, "callDirection": "Outgoing"}
    report = read_report(payload | {"callStatus": status}, "inbound")
    assert report.ended and (report.call.direction, report.call.connected) == (
        "outbound",
        connected,
    )
    call = read_event(payload, "sms")
    assert isinstance(call, Called) and call.direction == "outbound"
    assert read_event(payload | {"message": {"type": 1, "body": "STOP"}}, "sms").body == "STOP"
