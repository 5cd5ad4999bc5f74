"""A slow export and a late retry send nothing twice."""

import pytest

from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.simulators.base import Fault


@pytest.mark.parametrize(("webhook_came", "lag_minutes"), [(True, 90), (False, 50)])
def test_a_text_that_the_export_lists_late_is_not_sent_again(
    office, value, webhook_came, lag_minutes
):
    seller = office.seller()
    office.crm.fail(Fault(path="/conversations/messages", acts=True))
    office.ask("/outbound", seller)
    office.work()
    (text,) = office.crm.sent()
    if webhook_came:
        office.notify(office.crm.marketplace_webhook(text))
    office.crm.messages.remove(text)
    office.work(minutes=lag_minutes)
    office.crm.messages.append(text)
    office.work(minutes=3)
    assert len(office.sent()) == 1 and value("SELECT status FROM message_log") == "sent"


def test_a_request_retried_within_the_hour_is_one_request(office):
    seller = office.seller()
    for minutes, texts in ((10, 1), (65, 1), (0, 2)):
        office.ask("/followup-generator", seller, track="A")
        office.work()
        assert len(office.sent()) == texts
        office.work(minutes=minutes)


@pytest.mark.parametrize(("minutes", "answers"), [(10, 1), (75, 2)])
def test_an_undated_reply_that_may_be_a_retry_goes_to_a_human(office, telegram, minutes, answers):
    reply = {"contact_id": office.seller(), "message": {"body": "What do you do exactly?"}}
    for _ in range(2):
        office.gateway.post("/inbound-text", json=reply)
        office.work()
        office.work(minutes=minutes)
    assert len(office.sent()) == answers
    assert any("repeating itself" in text for text in telegram.texts) == (answers == 1)


def test_the_operators_word_is_recorded_without_the_vendors(office, tx, value):
    def call_it_sent():
        office.work()
        unknown = value("SELECT id FROM outbox WHERE status = 'unknown'")
        assert outbox.resolve(tx, [unknown], True, office.clock())
        office.work()

    office.arm("crm-tags")
    office.add_leads(office.lead_line(1))
    seller = office.crm.add_contact(phone="+15125550101")
    office.crm.fail(Fault(path="/notes"))
    office.gateway.post("/import-cap", json={"textable": 1, "landline": 0})
    call_it_sent()
    assert office.crm.contacts[seller]["tags"] == ["viska-textable"]
    office.crm.fail(Fault(path="/conversations/messages"))
    office.ask("/outbound", seller)
    call_it_sent()
    assert value("SELECT status FROM message_log") == "sent" and not office.sent()
    assert value("SELECT count(*) FROM obsidian_error_handler WHERE node = 'recording'") == 0
