"""Events in shapes and on channels that the vendor's specification does not lead one to expect."""

import pytest

from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services


def test_a_swept_call_keeps_its_status_and_ends_the_attempts(office, rows):
    seller = office.seller()
    office.ask("/outbound", seller)
    office.work()
    meta = {"call": {"duration": 600, "status": "completed"}}
    office.crm.add_message(seller, "", "Call", direction="outbound", meta=meta)
    sweep(office.app.once(services))
    office.work(hours=25)
    found = rows("SELECT connected, duration_seconds AS seconds FROM stage")
    assert (found, len(office.sent())) == ([{"connected": True, "seconds": 600}], 1)


def test_an_unreadable_email_goes_to_a_human_and_holds_up_no_other(office, telegram, value):
    office.crm.add_message(office.seller(1), "Hello", "Email")
    office.crm.add_message(office.seller(2), "unsubscribe", "Email")
    office.crm.fail(Fault(highlevel.error(404, "gone"), "/conversations/messages/email/"))
    for _ in range(2):
        sweep(office.app.once(services))
        office.work()
    handled = value("SELECT array_agg(handling ORDER BY message_id) FROM messages")
    assert handled == ["escalated", "opted_out"] and "no words" in telegram.texts[0]


@pytest.mark.parametrize("words", ["STOP", "Are you still buying?"])
def test_a_message_on_another_channel_is_acted_on(office, telegram, words):
    seller = office.seller()
    office.ask("/outbound", seller)
    webhook = office.crm.marketplace_webhook(office.crm.add_message(seller, words))
    for _ in range(2):
        office.notify(webhook | {"messageType": "WhatsApp"})
    office.work()
    assert not office.sent() and office.crm.contacts[seller]["dnd"] == (words == "STOP")
    assert sum(words in text for text in telegram.texts) == (words != "STOP")
