"""A seeded weekend of everything going wrong, judged by what the vendors saw."""

import itertools
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.faults import Transient
from viska_pipeline.demo.simulators import highlevel, openrouter
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services

SEND = "/conversations/messages"
WORDS = ["amber", "birch", "cedar", "dune", "elm", "fern", "grove", "heath", "iris", "juniper"]
WORDS += ["kelp", "larch", "moss", "nettle", "oak"]
FAULTS = [
    Fault(highlevel.error(429, "slow down"), SEND),
    Fault(path=SEND, acts=True),
    Fault(highlevel.error(504, "timed out"), SEND, acts=True),
    Fault(highlevel.error(502, "lost"), SEND),
    Fault(highlevel.error(503, "down"), "/contacts"),
]
WORKER = """
import sys
from datetime import datetime
from viska_pipeline.bootstrap.app import App
app = App(clock=lambda: datetime.fromisoformat(sys.argv[1]))
app.inbox.drain("inbound-text")
app.deliver()
"""


class Weekend:
    def __init__(self, office, seed):
        self.office, self.crm, self.dice = office, office.crm, random.Random(seed)
        office.add_leads(*map(office.lead_line, range(1, 13)))
        self.sellers = [
            self.crm.add_contact(phone=f"+151255501{n:02}", email=f"owner{n}@example.com")
            for n in range(1, 13)
        ]
        self.numbers, self.faults = itertools.count(), itertools.cycle(FAULTS)
        self.in_flight, self.delivered, self.replies = [], [], []
        self.stops, self.told_at = {}, {}
        for prompt in ("outbound_text", "followup"):
            office.model.script(prompt, lambda _: {"subject": "Hello", "body": self.prose()})
        reading = {"intent": "question", "motivation": "low", "confidence": 1, "spanish": False}
        office.model.script(
            "conversation_reply", lambda _: reading | {"reply": f"Answer {self.prose()}"}
        )

    def prose(self):
        return " ".join(random.Random(next(self.numbers)).choices(WORDS, k=7))

    def write(self, seller, words):
        message = self.crm.add_message(seller, words)
        if words == "STOP":
            self.stops.setdefault(seller, message)
        else:
            self.replies.append(message)
        shapes = [self.crm.marketplace_webhook(message), self.crm.workflow_webhook(seller, message)]
        # Some webhooks never come. A workflow's has no time, so it is never late here.
        if self.dice.random() < 0.3:
            self.deliver(shapes[1])
            self.deliver(shapes[1])
        self.in_flight += [shapes[0]] * self.dice.choice([0, 1, 1, 2, 3])

    def deliver(self, webhook):
        if "webhookId" in webhook:
            self.office.notify(webhook)
            self.delivered.append(webhook)
        else:
            assert self.office.gateway.post("/inbound-text", json=webhook).is_success
        if webhook.get("message", webhook)["body"] == "STOP":
            seller = webhook.get("contactId") or webhook["contact_id"]
            self.told_at.setdefault(seller, len(self.crm.calls))

    def sweep(self):
        with suppress(Transient):
            sweep(self.office.app.once(services))
            for seller in self.stops:
                self.told_at.setdefault(seller, len(self.crm.calls))

    def step(self):
        dice, office, seller = self.dice, self.office, self.dice.choice(self.sellers)
        if dice.random() < 0.5:
            self.crm.fail(next(self.faults))
        if dice.random() < 0.05:
            office.model.fail(Fault(openrouter.error(500)))
        for _ in range(dice.randint(1, 2)):
            office.ask(
                "/followup-generator", seller, track="B", channel=dice.choice(["sms", "email"])
            )
        if dice.random() < 0.6:
            words = dice.choices(["Tell me about {}", "How much for {}", "STOP"], [7, 1, 1.5])[0]
            self.write(dice.choice(self.sellers[:9]), words.format(self.prose()))
        dice.shuffle(self.in_flight)
        while self.in_flight and dice.random() < 0.6:
            self.deliver(self.in_flight.pop())
        if dice.random() < 0.25:
            self.sweep()
        office.work()
        office.work(minutes=dice.choice([3, 7, 45, 120, 240]))

    def kill_a_worker(self, vendor, path):
        """With SIGKILL, once the vendor has acted and before it answers."""
        vendor.faults[:] = [Fault(path=path, acts=True, delay=5)]
        command = [sys.executable, "-c", WORKER, self.office.clock().isoformat()]
        with subprocess.Popen(command) as worker:
            while vendor.faults:
                assert worker.poll() is None
                time.sleep(0.02)
            worker.kill()

    def tried_to_send(self, seller, since):
        calls = (call for call in self.crm.calls[since:] if call.path == SEND)
        return [call for call in calls if call.json()["contactId"] == seller]


@pytest.mark.parametrize(("seed", "saturday"), [(1, "2027-03-13"), (2, "2027-11-06")])
def test_nothing_is_lost_sent_twice_or_sent_out_of_turn(
    office, telegram, tx, value, seed, saturday
):
    office.at(f"{saturday} 10:00")
    started, weekend, crm = office.clock(), Weekend(office, seed), office.crm
    for seller in weekend.sellers * 2:
        office.ask("/outbound", seller)
    weekend.kill_a_worker(crm, SEND)
    weekend.replies.append(crm.add_message(weekend.sellers[1], "Is anybody there"))
    weekend.sweep()
    weekend.kill_a_worker(office.model, "/chat")
    for _ in range(45):
        weekend.step()
    crm.faults.clear()
    for webhook in weekend.in_flight:
        weekend.deliver(webhook)
    weekend.sweep()
    for _ in range(16):
        office.work(hours=6)

    # A backfill: every webhook again, and a sweep from the beginning.
    before = len(crm.sent()), len(telegram.texts)
    for webhook in list(weekend.delivered):
        weekend.deliver(webhook)
    tx.execute("UPDATE crm_sweeps SET swept_to = %s", [started])
    weekend.sweep()
    office.work()
    assert (len(crm.sent()), len(telegram.texts)) == before

    sent = crm.sent()
    assert len(sent) > 25 and len(weekend.stops) >= 2 and len(weekend.replies) > 10
    outcomes = value("SELECT array_agg(DISTINCT outcome) FROM smsretry")
    assert {"rate_limited", "unknown"} <= set(outcomes)
    assert max(Counter((each["contactId"], each["body"]) for each in sent).values()) == 1
    assert len(sent) == value("SELECT count(*) FROM message_log WHERE status = 'sent'")
    for each in sent:
        local = datetime.fromisoformat(each["dateAdded"]).astimezone(CHICAGO)
        assert (12 if local.isoweekday() == 7 else 9) <= local.hour < 21
    for seller in weekend.stops:
        assert not weekend.tried_to_send(seller, weekend.told_at[seller])
        assert crm.contacts[seller]["dnd"]
    for reply in weekend.replies:
        assert value("SELECT count(*) FROM messages WHERE body = %s", [reply["body"]]) == 1
        later = crm.messages[crm.messages.index(reply) :]
        assert (
            any(reply["body"] in text for text in telegram.texts)
            or any(m["contactId"] == reply["contactId"] and "Answer" in m["body"] for m in later)
            or reply["contactId"] in weekend.stops
        )
    assert value("SELECT count(*) FROM outbox WHERE finished_at IS NULL") == 0
    assert value("SELECT count(*) FROM inbox WHERE status IN ('pending', 'parked')") == 0


@pytest.fixture
def ahead(office):
    """A seller, and a clock that is two hours ahead of the CRM's."""
    seller = office.seller()
    office.crm.clock = lambda: office.clock() - timedelta(hours=2)
    return seller


def test_a_clock_that_is_ahead_does_not_hide_a_message_that_went(office, ahead):
    office.crm.fail(Fault(path=SEND, acts=True))
    office.says(ahead, "Tell me more")
    for _ in range(3):
        office.work(minutes=35)
    assert len(office.sent()) == 1


def test_an_earlier_message_without_words_is_not_taken_for_one_that_was_lost(office):
    seller = office.seller()
    office.crm.add_message(seller, "", direction="outbound", source="workflow")
    sweep(office.app.once(services))
    office.clock.advance(minutes=30)
    office.crm.fail(Fault(highlevel.error(502, "lost"), SEND))
    office.says(seller, "Tell me more")
    for _ in range(3):
        office.work(minutes=35)
    assert len(office.sent()) == 1


def test_what_the_sweep_missed_while_the_clock_was_ahead_is_found_after(office, ahead):
    sweep(office.app.once(services))
    office.crm.add_message(ahead, "STOP")
    office.clock.advance(hours=3)
    assert not sweep(office.app.once(services))["missed"]
    office.clock.advance(hours=-2)
    office.crm.clock = office.clock
    assert sweep(office.app.once(services))["missed"] == 1
