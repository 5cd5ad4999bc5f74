import pytest

from viska_pipeline.core.database.db import claim
from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services

OUTSIDER = {"Authorization": "Bearer test-webhook-token"}


def test_stop_bars_every_channel_cancels_the_queue_and_sets_dnd(office, rows, value, counters):
    office.add_leads(
        "1 Oak St,78664,Dana Reed,512-555-0101,Yes,512-555-0102,d@x.com,512-555-0103",
        header="Address,Zip,Owner,Phone 1,SMS Consent,Phone 2,Email,Relative 1 Phone 1",
    )
    seller = office.crm.add_contact(phone="+15125550101", email="d@x.com")
    office.ask("/outbound", seller)
    office.ask("/followup-generator", seller, track="B", channel="email")
    assert office.says(seller, "Please stop")["status"] == "opted_out"
    assert value("SELECT count(*) FROM message_log WHERE status = 'cancelled'") == 2
    office.work()
    assert office.crm.contacts[seller]["dnd"] and not office.sent()
    assert not office.model.asked("conversation_reply")
    barred = value("SELECT array_agg(contact ORDER BY contact) FROM suppressions")
    assert barred == ["+15125550101", "+15125550102", "d@x.com"]
    assert value("SELECT state FROM leads") != "master"
    assert counters("inbound-text")["dnc_triggered"] == 1


def test_stop_does_not_wait_behind_a_stuck_event(office, tx, value):
    seller = office.seller()
    office.ask("/followup-generator", seller, track="B")
    office.says(seller, "Who is this?")
    stuck = value(
        "UPDATE inbox SET status = 'pending', due_at = due_at + '1 hour'"
        " WHERE kind = 'inbound-text' RETURNING id"
    )
    with claim(tx, f"inbox:{stuck}"):
        assert office.says(seller, "STOP")["status"] == "pending"
        office.work()
    assert office.crm.contacts[seller]["dnd"] and not office.sent()
    assert value("SELECT count(*) FROM suppressions WHERE kind = 'opt_out'") == 2


def test_stop_from_a_bare_id_holds_while_the_crm_is_down(office, value):
    seller = office.seller()
    office.crm.fail(Fault(highlevel.error(503, "down"), "/contacts"), 2)
    assert office.gateway.post("/outbound", json={"contactId": seller}).status_code == 202
    assert office.says(seller, "STOP")["status"] == "opted_out"
    office.app.deliver()
    assert value("SELECT count(*) FROM suppressions WHERE contact = '+15125550101'") == 1
    office.work(minutes=1)
    assert value("SELECT reason FROM inbox WHERE kind = 'outbound'") == "opted out"
    assert not office.sent()


def test_a_duplicate_contact_shares_the_opt_out(office):
    first, second = office.seller(), office.crm.add_contact(phone="+15125550101")
    office.ask("/outbound", second)
    office.says(first, "unsubscribe")
    office.work()
    assert office.crm.contacts[second]["dnd"] and not office.sent()


def test_the_crms_own_opt_outs_count_but_its_delivery_blocks_do_not(office, value):
    def dnd(crm_id, message):
        settings = {"SMS": {"status": "active", "message": message}}
        contact = office.crm.contacts[crm_id] | {"dndSettings": settings}
        return office.notify({"type": "ContactDndUpdate", **contact})["status"]

    assert dnd(office.seller(1), "TWILIO_ERROR_CODE: 30006") == "ignored"
    assert dnd(office.seller(2), "STOP_KEYWORD") == "opted_out"
    office.seller(3)
    report = {"event": "complained", "recipient": "owner3@example.com"}
    office.notify(
        {"type": "LCEmailStats", "locationId": office.crm.location_id, "webhookPayload": report}
    )
    phones = value("SELECT array_agg(contact ORDER BY 1) FROM suppressions WHERE contact ~ '^[+]'")
    assert sorted(phones) == ["+15125550102", "+15125550103"]


def test_consent_opens_the_gate_but_lifts_no_opt_out(office, viska, rows):
    seller = office.seller(consent="")
    assert "no consent" in office.ask("/outbound", seller)["reason"]
    consent = {"phone": "512.555.0101", "source": "web form"}
    assert office.gateway.post("/consent", json=consent).json()["suppressed"] is None
    assert rows("SELECT source, given_at FROM consents") == [
        {"source": "web form", "given_at": office.clock()}
    ]
    office.clock.advance(minutes=6)
    assert office.ask("/outbound", seller)["status"] == "queued"
    assert office.gateway.post("/opt-out", json={"contact": "owner1@example.com"}).is_success
    said = viska("contact", "consent", "5125550101", "--source", "call").stdout
    assert "stays barred: opted out" in said
    office.work()
    assert not office.sent()
    assert "for sms: opted out" in viska("why", "1 Oak St").stdout


def test_bad_consent_is_refused(office):
    for body in (
        {"phone": "12", "source": "form"},
        {"phone": "5125550101", "source": " "},
        {"phone": "5125550101", "source": "form", "given_at": "2030-01-01T00:00Z"},
    ):
        assert office.gateway.post("/consent", json=body).status_code == 422


def opt_in(office, *handles, source="they asked"):
    return office.gateway.post("/opt-in", json={"contacts": handles, "source": source})


def test_only_the_operator_lifts_an_opt_out_and_a_second_one_holds(office, telegram, value, viska):
    seller = office.seller()
    office.says(seller, "STOP")
    assert office.says(seller, "START")["status"] == "escalated"
    office.work()
    assert office.crm.contacts[seller]["dnd"] and "viska contact opt-in" in telegram.texts[0]
    assert opt_in(office, "5125550101", source=" ").status_code == 422
    assert opt_in(office, "5125550101", "5125550199").status_code == 422
    assert opt_in(office, "5125550101").json()["still_opted_out"] == ["owner1@example.com"]
    assert "opted out" in office.ask("/followup-generator", seller, track="A")["reason"]
    assert opt_in(office, "Owner1@example.com").json()["still_opted_out"] == []
    assert viska("contact", "release", "5125550101").returncode == 0
    office.work(minutes=6)
    office.ask("/followup-generator", seller, track="A")
    office.work()
    assert len(office.sent()) == 1 and value("SELECT state FROM leads") == "master"
    story = viska("contact", "show", "5125550101").stdout
    assert "opted out, by their sms" in story and "opt-out lifted: they asked" in story
    office.says(seller, "STOP")
    office.work()
    assert office.crm.contacts[seller]["dnd"]


def test_a_lifting_that_is_overtaken_never_reaches_the_crm(office):
    seller = office.seller()
    office.says(seller, "STOP")
    office.work()
    opt_in(office, "5125550101", "owner1@example.com")
    office.says(seller, "I said stop")
    office.work()
    changes = [call.json()["dnd"] for call in office.crm.calls if call.method == "PUT"]
    assert changes == [True, True]


def test_the_crms_opt_out_bars_again_what_was_lifted_in_part(office, value):
    seller = office.seller()
    office.says(seller, "STOP")
    opt_in(office, "5125550101")
    office.notify({"type": "ContactDndUpdate", **office.crm.contacts[seller], "dnd": True})
    assert value("SELECT count(*) FROM suppressions WHERE contact = '+15125550101'") == 1


def test_a_block_that_the_crm_keeps_is_reported(office, value):
    seller = office.seller()
    office.says(seller, "STOP")
    office.crm.contacts[seller]["dndSettings"] = {"SMS": {"status": "permanent"}}
    opt_in(office, "5125550101", "owner1@example.com")
    office.work()
    assert "until they text START" in value("SELECT message FROM obsidian_error_handler")


@pytest.mark.parametrize(
    ("words", "told"), [("No thanks, not selling.", 0), ("No, and let that be all", 1)]
)
def test_a_no_that_says_more_is_shown_to_the_operator(office, telegram, words, told):
    office.reads_as("not_interested")
    assert office.says(office.seller(), words)["status"] == ("escalated" if told else "declined")
    office.work()
    assert sum("/decide +15125550101" in text for text in telegram.texts) == told


@pytest.mark.parametrize(
    ("kind", "words"), [("SMS", "Who is this?"), ("Email", "Text me at 512-555-0101")]
)
@pytest.mark.parametrize("in_crm", [True, False])
def test_the_webhook_token_alone_makes_no_consent(office, kind, words, in_crm):
    seller = office.seller(consent="")
    message = office.crm.add_message(seller, words, kind)
    if not in_crm:
        office.crm.messages.clear()
    hook = office.crm.workflow_webhook(seller, message)
    answer = office.gateway.post("/inbound-text", json=hook, headers=OUTSIDER).json()
    office.work()
    assert (answer["status"], len(office.sent())) == (
        ("answered", 1) if in_crm else ("escalated", 0)
    )


@pytest.mark.parametrize("kind", ["SMS", "Call"])
def test_the_sweep_confirms_an_enquiry(office, tx, kind):
    seller = office.seller(consent="")
    message = office.crm.add_message(seller, "Who is this?", kind, **{"from": "+15125550101"})
    office.crm.messages.clear()
    office.gateway.post(
        "/inbound-text", json=office.crm.marketplace_webhook(message), headers=OUTSIDER
    )
    assert "enquired" not in people.read_standing(tx, "+15125550101", None, office.clock()).marks
    office.crm.messages.append(message)
    sweep.sweep(office.app.once(services))
    assert "enquired" in people.read_standing(tx, "+15125550101", None, office.clock()).marks
