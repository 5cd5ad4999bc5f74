"""An office with a CRM, a language model and Telegram, on a Wednesday at ten."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pytest

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.outgoing import outbox

HEADER = "Address,City,Zip,Owner,Phone 1,Phone 1 Type,SMS Consent,Email,List"
ANSWER = "We look at houses as they stand. What shape is yours in?"


@pytest.fixture
def own_settings():
    return {}


@pytest.fixture
def has_model():
    return True


@pytest.fixture
def config(crm, model, telegram, own_settings, has_model):
    sender = {"outreach": {"sender_name": "Sam at Acme Homes", "postal_address": "1 Example Way"}}
    llm = model.settings() if has_model else {}
    return [crm.settings(), llm, telegram.settings(), sender, own_settings]


@dataclass
class Office:
    app: Any
    clock: Any
    gateway: Any
    crm: Any
    model: Any
    ingest: Any
    answer = ANSWER

    def at(self, text):
        self.clock.set(datetime.fromisoformat(text).replace(tzinfo=CHICAGO))

    def add_leads(self, *lines, header=HEADER):
        receipt = self.ingest("leads", "leads.csv", "\n".join([header, *lines]))
        assert receipt.status == "landed", receipt

    def lead_line(self, n, kind="Mobile", consent="Yes", niche="absentee"):
        contact = f"512-555-01{n:02},{kind},{consent},owner{n}@example.com"
        return f"{n} Oak St,Round Rock,78664,Dana Reed,{contact},{niche}"

    def seller(self, n=1, **lead):
        """A lead who is in the CRM already. Gives their id there."""
        self.add_leads(self.lead_line(n, **lead))
        handles = {"phone": f"+151255501{n:02}", "email": f"owner{n}@example.com"}
        return self.crm.add_contact(firstName="Dana", lastName="Reed", **handles)

    def arm(self, *channels):
        with self.app.db.transaction() as tx:
            for channel in channels:
                outbox.arm(tx, channel, self.clock())

    def reads_as(self, intent="question", **changes):
        reading = {"motivation": "medium", "confidence": 0.9, "spanish": False, "reply": ANSWER}
        self.model.script("conversation_reply", {"intent": intent, **reading, **changes})

    def notify(self, payload, path="/inbound-text"):
        response = self.gateway.post(path, **self.crm.signed(payload))
        assert response.is_success, response.text
        return response.json()

    def says(self, crm_id, words, kind="SMS", **fields):
        message = self.crm.add_message(crm_id, words, kind, **fields)
        path = "/couriernet" if kind == "Email" else "/inbound-text"
        return self.notify(self.crm.marketplace_webhook(message), path)

    def ask(self, path, crm_id, **custom):
        return self.gateway.post(path, json=self.crm.workflow_webhook(crm_id, **custom)).json()

    def work(self, **span):
        """Let time pass, and do what the sensors and the worker would."""
        self.clock.advance(**span)
        live = ["inbound-text", "couriernet", "crm-notice", "outbound", "followup-generator"]
        for kind in (*live, "outbound-attempt", "crm-import"):
            self.app.inbox.drain(kind)
        while self.app.deliver():
            pass

    def sent(self, crm_id=None):
        return [message["body"] for message in self.crm.sent(crm_id)]


@pytest.fixture
def office(app, clock, gateway, crm, model, ingest):
    office = Office(app, clock, gateway, crm, model, ingest)
    office.at("2027-03-10 10:00")
    office.arm("sms", "email")
    office.reads_as()
    return office
