from datetime import datetime

import pytest

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault

SEND = "/conversations/messages"
without_a_model = pytest.mark.parametrize("has_model", [False])


def times(office):
    moments = (datetime.fromisoformat(each["dateAdded"]) for each in office.crm.sent())
    return [f"{moment.astimezone(CHICAGO):%a %H:%M}" for moment in moments]


@without_a_model
def test_three_attempts_keep_their_gaps_and_the_hours(office, counters):
    seller = office.seller()
    office.at("2027-03-13 06:00")
    assert [office.ask("/outbound", seller)["status"] for _ in "12"] == ["queued", "duplicate"]
    for _ in range(6 * 24):
        office.work(hours=1)
    assert times(office) == ["Sat 09:00", "Sun 12:00", "Tue 12:00"]
    first, second, _ = office.sent()
    assert "Sam at Acme Homes" in first and "1 Oak St" in first and "Reply STOP" in first
    assert "STOP" not in second and len(set(office.sent())) == 3
    assert "had its sequence" in office.ask("/outbound", seller)["reason"]
    expected = {f"texts_sent_day{n}": 1 for n in (1, 2, 3)} | {"webhook_received": 2}
    assert expected.items() <= counters("outbound").items()


@without_a_model
@pytest.mark.parametrize("kind", ["SMS", "Email", "Call"])
def test_any_reply_stops_the_attempts(office, kind, value):
    seller = office.seller()
    office.ask("/outbound", seller)
    office.work()
    office.says(seller, "hm", kind)
    office.work(hours=24)
    assert len(office.sent()) == 1 and value("SELECT ended_reason FROM outbound_sequences")


def test_each_attempt_is_written_fresh_and_a_bad_draft_is_replaced(office, value):
    drafts = iter(["Open to selling, Dana?", "Open to selling Dana??", "We can pay $9."])
    office.model.script("outbound_text", lambda _: {"subject": "", "body": next(drafts)})
    office.ask("/outbound", office.seller())
    office.work()
    office.work(hours=24)
    _, second, retry = office.model.asked("outbound_text")
    assert second["attempt"] == 2 and "Open to selling" in second["history"][0]["text"]
    assert retry["rejected"][0]["because it"] == "nearly repeats an earlier message"
    assert office.sent()[1].startswith("Hi Dana, this is Sam")
    assert "a template was used" in value("SELECT message FROM obsidian_error_handler")


@without_a_model
def test_templates_are_the_operators_per_niche(office):
    own = office.app.home / "prompts/templates/outbound.tax_delinquent.md"
    own.parent.mkdir(parents=True)
    own.write_text("Howdy $first_name, about $address.")
    office.ask("/outbound", office.seller(1, niche="Tax Delinquent"))
    office.ask("/outbound", office.seller(2), niche="Probate")
    office.work()
    assert office.sent()[0] == (
        "Howdy Dana, about 1 Oak St. - Sam at Acme Homes. Reply STOP to opt out."
    )
    assert "your family" in office.sent()[1]


@without_a_model
def test_every_outcome_of_a_send_is_recorded_and_counted(office, counters, value):
    faults = [
        Fault(highlevel.error(429, "slow down"), SEND),
        Fault(highlevel.error(400, "bad number"), SEND),
        Fault(path=SEND, acts=True),
        Fault(highlevel.error(502, "gateway"), SEND),
    ]
    sellers = [office.seller(n) for n in range(1, 5)]
    for seller, fault in zip(sellers, faults, strict=True):
        office.crm.fail(fault)
        office.ask("/outbound", seller)
        office.work()
        office.work(minutes=3)
    assert not office.sent(sellers[3])
    office.work(hours=1)
    assert [len(office.sent(seller)) for seller in sellers] == [1, 0, 1, 1]
    outcomes = value("SELECT array_agg(outcome ORDER BY message_id) FROM smsretry")
    assert outcomes == ["rate_limited", "failed", "unknown", "unknown"]
    expected = {"send_errors": 4, "send_rate_limited": 1, "send_failed": 1, "send_unknown": 2}
    assert (expected | {"texts_sent_day1": 3}).items() <= counters("outbound").items()
    office.work(hours=25)
    assert [len(office.sent(seller)) for seller in sellers] == [2, 0, 2, 2]


@without_a_model
def test_arming_releases_nothing_stale(office, tx):
    outbox.disarm(tx, "sms")
    office.ask("/outbound", office.seller(1))
    office.work(hours=25)
    fresh = office.seller(2)
    office.ask("/outbound", fresh)
    office.work()
    assert not office.sent()
    office.arm("sms")
    office.work()
    assert [message["contactId"] for message in office.crm.sent()] == [fresh]


@without_a_model
@pytest.mark.parametrize("own_settings", [{"outreach": {"texts_need_consent": False}}])
def test_the_gate_is_asked_at_send_time(office, tx, value):
    sellers = [office.seller(n, consent="") for n in (1, 2, 3)]
    tx.execute("UPDATE lead_phones SET scrub_date = '2027-02-08'")
    tx.execute("UPDATE lead_phones SET scrub_date = '2027-02-07' WHERE phone LIKE '%02'")
    office.at("2027-03-10 22:00")
    assert {office.ask("/outbound", seller)["status"] for seller in sellers} == {"queued"}
    tx.execute("UPDATE lead_phones SET litigator = true WHERE phone LIKE '%03'")
    office.work(hours=11)
    assert value("SELECT array_agg(reason ORDER BY message_id) FROM nimbus") == [
        None,
        "not scrubbed in the last 31 days, and no consent",
        "litigator",
    ]
    assert len(office.sent()) == 1


@pytest.mark.parametrize("own_settings", [{"outreach": {"sender_name": ""}}])
def test_with_no_sender_name_a_touch_waits_and_holds_up_no_reply(office):
    seller = office.seller()
    assert office.ask("/outbound", seller)["reason"] == "set outreach.sender_name"
    assert "sender_name" in office.says(seller, "Hello")["reason"]


@without_a_model
def test_follow_ups_never_repeat_and_say_when_they_run_out(office, value):
    seller, answers = office.seller(), []
    for channel in ("sms", "email", "sms", "email", "sms"):
        answers.append(office.ask("/followup-generator", seller, track="Track B", channel=channel))
        office.work(hours=1)
    assert [each["status"] for each in answers] == ["queued"] * 4 + ["skipped"]
    assert [each["type"] for each in office.crm.sent()] == [2, 3, 2, 3]
    assert "Dana" not in str(answers)
    assert "every template" in value("SELECT message FROM obsidian_error_handler")
    assert office.ask("/followup-generator", seller, track="C")["reason"] == "track must be A or B"


@without_a_model
def test_follow_ups_know_the_stage(office, tx):
    seller = office.seller()
    office.says(seller, "", "Call")
    tx.execute("UPDATE stage SET stage = 'offer'")
    office.ask("/followup-generator", seller, track="A")
    office.work()
    assert "look over the offer" in office.sent()[0]
    tx.execute("UPDATE stage SET stage = 'closed'")
    assert office.ask("/followup-generator", seller, track="B")["reason"] == "their stage is closed"


def test_an_empty_draft_is_never_sent_and_a_no_ends_follow_ups(office):
    office.model.script("followup", {"subject": "", "body": " "})
    seller = office.seller()
    office.ask("/followup-generator", seller, track="A", channel="email")
    office.work()
    assert "think more about 1 Oak St" in office.sent()[0]
    office.reads_as("not_interested")
    assert office.says(seller, "We are not selling")["status"] == "declined"
    assert "not interested" in office.ask("/followup-generator", seller, track="B")["reason"]
