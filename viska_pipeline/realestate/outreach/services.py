"""What outreach's handlers work with."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.core.vendors.llm import Llm
from viska_pipeline.core.vendors.prompts import Prompts
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.outreach.crm import Crm, FreeSlots
from viska_pipeline.realestate.outreach.settings import HighLevelSettings, OutreachSettings

DOMAIN = "realestate"
# The kind of arrival, and the name of the counters, for a reply on each channel.
REPLY_KINDS = {"sms": "inbound-text", "email": "couriernet"}
_ERROR_COUNTERS = {"outbound": "draft_errors", "followup-generator": "draft_errors"}
_ALERT_LASTS = timedelta(days=7)
_SPEAKERS = {"contact": "They", "machine": "Auto-reply", "viska": "Viska", "person": "You"}


def quote(words: str, limit: int) -> str:
    """On one line, so that a contact's words cannot pass for Viska's."""
    line = " ".join(words.split()) or "(no words)"
    return line if len(line) <= limit else f"{line[:limit]}…"


@dataclass(frozen=True)
class Services:
    db: Database
    clock: Clock
    settings: OutreachSettings
    crm_settings: HighLevelSettings
    crm: Callable[[], Crm]
    llm: Callable[[], Llm]
    prompts: Prompts
    free_slots: FreeSlots
    alert_channel: Callable[[], str]

    def load(self, contact_id: int) -> Contact:
        return self.db.call(people.load, contact_id)

    def look_up(self, contact: Contact) -> Contact:
        """Ask the CRM about a contact of whom a webhook gave only the id, or no id."""
        if contact.crm_id and (contact.phone or contact.email):
            return contact
        crm = self.crm()
        who = crm.contact(contact.crm_id) if contact.crm_id else crm.find(contact.identity)
        if not who:
            return contact
        return self.db.transact(people.identify, who, self.clock())

    def report(self, workflow: str, node: str, fault: Exception) -> None:
        """Record a fault that the work goes on without."""
        incident = errors.Incident(DOMAIN, workflow, node, describe(fault), "warning")
        with self.db.transaction() as tx:
            errors.report(tx, incident, self.clock())
            counter = _ERROR_COUNTERS.get(workflow, "inbound_errors")
            events.count(tx, workflow, {counter: 1}, self.clock())

    def tell_operator(
        self, tx: Tx, contact: Contact, channel: str, headline: str, key: str, now: datetime
    ) -> None:
        """An alert with what a human needs to pick up the conversation."""
        handles = (contact.name, contact.phone, contact.email)
        lines = [headline, ", ".join(filter(None, handles)) or f"CRM contact {contact.crm_id}"]
        for lead in people.find_leads(tx, contact)[:3]:
            auction = lead["auction_date"] and f"auction {lead['auction_date']}"
            facts = (lead["address"], lead["city"], lead["call_tier"], *lead["lists"], auction)
            lines.append(f"Lead {lead['lead_id']}: {', '.join(filter(None, facts))}"[:200])
        lines.append("")
        for line in history.read(tx, contact.contact_id, 6):
            speaker = _SPEAKERS.get(line.author, "CRM")
            lines.append(f"{speaker} ({line.channel}): {quote(line.body, 200)}")
        text = "\n".join(lines)
        if alerts.alert(tx, self.alert_channel(), text, key=key, at=now, lasts=_ALERT_LASTS):
            events.count(tx, REPLY_KINDS[channel], {"telegram_notified": 1}, now)
