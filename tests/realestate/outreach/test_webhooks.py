import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.adapters.highlevel_events import read_event, read_request
from viska_pipeline.core.faults import Refused, Uncertain
from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services

ANONYMOUS = {"Authorization": ""}


def test_each_shape_must_prove_itself(office, value):
    crm, post, seller = office.crm, office.gateway.post, office.seller()
    message = crm.add_message(seller, "STOP")
    signed = crm.signed(crm.marketplace_webhook(message))
    elsewhere = crm.signed(crm.marketplace_webhook(message) | {"locationId": "another"})
    workflow = crm.workflow_webhook(seller, message)
    for path in ("/inbound-text", "/couriernet", "/outbound", "/followup-generator"):
        assert post(path, json=workflow, headers=ANONYMOUS).status_code == 401
        assert post(path, **signed | {"content": signed["content"] + b" "}).status_code == 401
        assert post(path, **elsewhere).status_code == 403
        assert post(path, **crm.signed({"contactId": seller, "body": "x"})).status_code == 403
    sender = {"Authorization": "Bearer test-webhook-token"}
    for path in ("/import-cap", "/calling_all_leads", "/consent", "/opt-out"):
        assert post(path, json={}, headers=sender).status_code == 401
    assert value("SELECT count(*) FROM contacts") == 0
    by_query = "/webhook/inbound-text?token=test-webhook-token"
    assert post(by_query, json=workflow, headers=ANONYMOUS).json()["status"] == "opted_out"


def test_one_text_by_every_road_is_one_message(office, value):
    crm, seller = office.crm, office.seller()
    message = crm.add_message(seller, "Yes")
    workflow = crm.workflow_webhook(seller, message)
    statuses = [office.gateway.post("/inbound-text", json=workflow).json()["status"] for _ in "12"]
    statuses.append(office.notify(crm.marketplace_webhook(message))["status"])
    assert statuses == ["answered", "duplicate", "duplicate"]
    assert sweep(office.app.once(services))["missed"] == 0
    assert office.says(seller, "Yes")["status"] == "answered"
    office.clock.advance(minutes=6)
    assert office.gateway.post("/inbound-text", json=workflow).json()["status"] == "escalated"
    assert value("SELECT count(*) FROM messages WHERE author = 'contact'") == 3


def test_an_event_that_cannot_be_stored_is_answered_429(office, tx, value, monkeypatch):
    signed = office.crm.signed(
        office.crm.marketplace_webhook(office.crm.add_message(office.seller(), "STOP"))
    )

    def down():
        raise psycopg.OperationalError("connection refused")

    with monkeypatch.context() as patch:
        patch.setattr(office.app.db, "connection", down)
        assert office.gateway.post("/inbound-text", **signed).status_code == 429
    assert office.app.errors.spool.waiting()
    assert office.gateway.post("/inbound-text", **signed).json()["status"] == "opted_out"


def test_a_bad_body_is_refused_and_kept(office, rows):
    for body in (b"{", b"[]", b'{"message": "hi"}', b'{"contact_id": "c"}'):
        answer = office.gateway.post("/inbound-text", content=body)
        assert answer.status_code == 422 and answer.json()["reason"]
        assert rows("SELECT status FROM inbox WHERE body = %s", [body]) == [{"status": "parked"}]
    assert office.gateway.post("/couriernet", content=b" " * (3 << 20)).status_code == 413
    assert office.says(office.seller(), "nul \x00 here")["status"] == "answered"


def test_the_sweep_recovers_what_was_missed_page_by_page(office, telegram, value):
    crm, sellers = office.crm, [office.seller(n) for n in (1, 2, 3, 4)]
    crm.page_size = 1
    late = crm.add_message(sellers[0], "How much?")
    crm.add_message(sellers[1], "STOP")
    crm.add_message(sellers[2], "<p>Who is this?</p>", "Email", subject="Hello")
    crm.add_message(sellers[3], "", "Call", meta={"callStatus": "completed", "callDuration": "40"})
    office.clock.advance(minutes=20)
    crm.fail(Fault(highlevel.error(500, "down"), "/export"))
    with pytest.raises(Uncertain):
        sweep(office.app.once(services))
    assert value("SELECT count(*) FROM crm_sweeps") == 3
    assert [sweep(office.app.once(services))["missed"] for _ in "12"] == [2, 0]
    office.work(minutes=10)
    retried = office.gateway.post("/inbound-text", json=crm.workflow_webhook(sellers[0], late))
    assert retried.json()["status"] == "duplicate"
    assert len(telegram.texts) == 1 and crm.contacts[sellers[1]]["dnd"]
    assert [message["subject"] for message in crm.sent()] == ["Re: Hello"]
    assert value("SELECT array_agg(duration_seconds) FROM stage") == [40]


FIELDS = "type contactId phone email body message messageType direction dateAdded from to meta"
FIELDS += " callDuration webhookId webhookPayload dndSettings headers track channel status source"
VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["CALL", "Email", "outbound"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3)
    ),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(FIELDS.split()), VALUES))
def test_any_payload_is_read_or_refused(payload):
    for read in (read_request, lambda given: read_event(given, "sms")):
        try:
            assert read({"contactId": "c", "body": "b"} | payload)
        except Refused as fault:
            assert str(fault).startswith(("no contact", "no message", "channel must"))


def test_telegram_takes_commands_once_and_only_from_the_operator(office, telegram, value):
    def say(number, text, chat=telegram.chat_id, secret=telegram.webhook_secret, age=0):
        date = int(office.clock().timestamp()) - age
        update = {
            "update_id": number,
            "message": {"chat": {"id": chat}, "text": text, "date": date},
        }
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
        return office.gateway.post("/telegram", json=update, headers=headers)

    assert say(1, "/cap 9 9", secret="wrong").status_code == 401
    assert say(2, "/cap 9 9", chat=7).json()["status"] == "ignored"
    say(3, "/cap 9 9", age=7200)
    say(4, "/cap lots")
    say(5, "/release 512-555-0101")
    say(6, "what?")
    assert value("SELECT count(*) FROM import_caps") == 0
    say(7, "/Cap@viska_bot 3 2")
    say(7, "/Cap@viska_bot 3 2")
    office.work()
    expected = ["hour late", "give two numbers", "no contact", "/takeover:", "Agreed: 3 textable"]
    assert all(words in text for words, text in zip(expected, telegram.texts, strict=True))
