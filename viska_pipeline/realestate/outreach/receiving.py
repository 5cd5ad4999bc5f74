"""The door for the CRM's events, whether a webhook or the sweep brings them.

What must not wait happens here, in the transaction that stores the event: the message joins the
history, a reply cancels what was queued, and an opt-out or a hold takes effect. The handler, which
may queue behind a slow or failing one, only decides what to say.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.contacts import consent, people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.enrichment import emails
from viska_pipeline.realestate.outreach import crm, delivery, doubts, history, sending, unsubscribes
from viska_pipeline.realestate.outreach.crm import Bounced, Called, Elsewhere, Event, Revoked, Said
from viska_pipeline.realestate.outreach.rules import stance, wording
from viska_pipeline.realestate.outreach.services import REPLY_KINDS, Services, quote
from viska_pipeline.realestate.outreach.unsubscribes import NOTICE_KIND


@dataclass(frozen=True)
class Received:
    status: str
    """`stored` for an arrival to handle; else `recorded`, `duplicate` or `ignored`."""
    inbox_id: int | None = None
    reason: str | None = None


def receive(
    services: Services, tx: Tx, event: Event, body: bytes | None, confirmed: bool
) -> Received:
    """`body` is the webhook's, and None for an event that the sweep found.

    Outside senders hold the webhook token too. An event that it alone vouches for is not
    `confirmed`: it can stop messages, and never allow one.
    """
    now = services.clock()
    if isinstance(event, crm.Ignored):
        return Received("ignored", reason=event.reason)
    if isinstance(event, Bounced):
        known = people.find(tx, event.who)
        notice = {"bounced": event.who.email or (known and known.email)}
        return _store(tx, NOTICE_KIND, now, body, notice, event_id=event.event_id)
    if isinstance(event, Said | Called) and history.is_forgotten(tx, event):
        return Received("ignored", reason="it is from before they were forgotten")
    is_new = people.find(tx, event.who) is None
    contact = people.identify(tx, event.who, now)
    events.count(tx, REPLY_KINDS["sms"], {"identity_stored": int(is_new)}, now)
    if isinstance(event, Elsewhere):
        if stance.read("", event.body) != "opt_out":
            return _hand_over(services, tx, contact, event, now)
        event = Revoked(event.who, f"their {event.channel} message")
    if isinstance(event, Revoked):
        notice_id = unsubscribes.revoke(tx, contact, event.source, body, now)
        return Received("stored" if notice_id else "duplicate", notice_id)
    if isinstance(event, Called):
        history.record_call(tx, contact.contact_id, event, now, None, confirmed)
        delivery.hand_over_silenced(services, tx, contact.contact_id, event.occurred_at, now)
        return Received("recorded")
    if event.opted_out and not unsubscribes.was_lifted_since(tx, contact, event.occurred_at):
        unsubscribes.revoke(tx, contact, "an opt-out in the CRM", body, now)
    return _receive_message(services, tx, contact, event, body, confirmed)


def _hand_over(
    services: Services, tx: Tx, contact: Contact, said: Elsewhere, now: datetime
) -> Received:
    people.take_over(tx, contact.contact_id, f"they wrote by {said.channel}", now)
    headline = f"Needs you: a {said.channel} message.\nThey wrote: {quote(said.body, 1200)}"
    key = f"elsewhere:{contact.contact_id}:{said.message_id or now.isoformat()}"
    if stance.read("", said.body) not in stance.CLEAR and doubts.add(
        tx, contact, f"their {said.channel} message", said.body, now, key=key
    ):
        headline += f"\n{doubts.advise(contact, services.alert_channel())}"
    services.tell_operator(tx, contact, "sms", headline, key, now)
    return Received("recorded", reason="Viska cannot answer there, so it went to the operator")


def _receive_message(
    services: Services, tx: Tx, contact: Contact, said: Said, body: bytes | None, confirmed: bool
) -> Received:
    now = services.clock()
    if twin := history.find_twin(tx, contact.contact_id, said, now):
        if confirmed:
            history.confirm(tx, twin, said)
        if said.undelivered:
            delivery.record_undelivered(services, tx, twin, now)
        return Received("duplicate")
    message_id = history.add_message(
        tx, contact.contact_id, said, now, swept=body is None, confirmed=confirmed
    )
    if said.author == "person":
        people.take_over(tx, contact.contact_id, "a person wrote from the CRM", now)
        delivery.hand_over_silenced(services, tx, contact.contact_id, said.occurred_at, now)
    if said.author not in ("contact", "machine"):
        return Received("recorded")
    kind = REPLY_KINDS[said.channel]
    counters = ["texts_inbound"] if said.channel == "sms" else ["emails_received", f"{kind}_logged"]
    events.count(tx, kind, dict.fromkeys(counters, 1), now)
    taken_as = stance.read(said.subject, said.body)
    if taken_as == "opt_out":
        stranger = said.channel == "sms" and wording.is_wrong_number(said.body)
        consent.bar(tx, contact, f"their {said.channel}", now, stranger=stranger)
    elif said.author == "machine" and not wording.revokes(said.subject, said.body):
        return Received("recorded", reason="an auto-reply")
    else:
        people.hush(tx, contact.contact_id, sending.HEARD_SINCE, now)
        if taken_as not in stance.CLEAR:
            words, firm = said.body or said.subject, taken_as == "doubtful"
            source = f"their {said.channel}"
            doubts.add(tx, contact, source, words, now, message_id=message_id, firm=firm)
    meta = {"message_id": message_id, "contact_id": contact.contact_id}
    stored = _store(tx, kind, now, body, meta, sequence_key=f"replies:{contact.contact_id}")
    tx.execute(
        "UPDATE messages SET inbox_id = %s WHERE message_id = %s", [stored.inbox_id, message_id]
    )
    return stored


def receive_request(
    tx: Tx, kind: str, request: crm.Request, body: bytes, now: datetime
) -> Received:
    """Store a call for a first touch or a follow-up, unless it repeats one."""
    contact = people.identify(tx, request.who, now)
    # Apart from the replies, so that a request which waits for a setting holds up none of them.
    sequence_key = f"requests:{contact.contact_id}"
    earlier = value(
        tx,
        "SELECT id FROM inbox WHERE sequence_key = %(key)s AND sequence_key LIKE 'requests:%%'"
        " AND kind = %(kind)s AND CASE"
        " WHEN %(id)s::text IS NULL THEN body = %(body)s AND received_at > %(retries)s AND ("
        # One that wrote nothing may soon be made again, once what stopped it is put right.
        "received_at > %(repeats)s OR status = 'pending' OR EXISTS ("
        "SELECT FROM messages WHERE contact_id = %(contact_id)s AND inbox_id = inbox.id))"
        " ELSE meta ->> 'request_id' = %(id)s END",
        {
            "key": sequence_key,
            "kind": kind,
            "id": request.request_id,
            "body": body,
            "contact_id": contact.contact_id,
            "repeats": now - history.REPEAT_WINDOW,
            "retries": now - history.RETRY_WINDOW,
        },
    )
    if earlier:
        return Received("duplicate", earlier)
    events.count(tx, kind, {"webhook_received": 1}, now)
    meta = {
        "contact_id": contact.contact_id,
        "heard": history.count_heard(tx, contact.contact_id),
        **{name: getattr(request, name) for name in ("channel", "track", "niche", "request_id")},
    }
    return _store(tx, kind, now, body, meta, sequence_key=sequence_key)


def keep_unreadable(tx: Tx, route: str, body: bytes, fault: Refused, now: datetime) -> Received:
    """Its handler parks it, so that the body is kept and an incident names the route."""
    events.count(tx, route, {"inbound_errors": 1}, now)
    return _store(tx, NOTICE_KIND, now, body, {"unreadable": f"/{route}: {fault}"})


def _store(
    tx: Tx, kind: str, now: datetime, body: bytes | None, meta: dict[str, Any], **details: Any
) -> Received:
    item = inbox.envelope(kind, now, body=body, meta=meta, **details)
    return Received("stored", inbox.add(tx, item))


def handle_notice(services: Services, arrival: Arrival, tx: Tx) -> Outcome:
    """A bounce, or an opt-out that the CRM took."""
    meta, now = arrival.meta, services.clock()
    if "unreadable" in meta:
        raise Refused(meta["unreadable"])
    if "revoked" in meta:
        consent.opt_out(tx, people.load(tx, meta["revoked"]), meta["source"], now)
        return Outcome({"opted_out": 1})
    if not meta["bounced"]:
        raise Refused("a bounce came for a contact whose email address is not known")
    emails.queue_repair(tx, meta["bounced"], now, f"crm:{arrival.id}")
    events.count(tx, REPLY_KINDS["email"], {"emails_bounced": 1}, now)
    return Outcome({"bounced": 1})
