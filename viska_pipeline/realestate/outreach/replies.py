"""Handles a contact's text or email: it is answered, or it reaches a human."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.redact import describe, log_fault
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.contacts import consent, people, wrong_numbers
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.leads.contacts import read_phones
from viska_pipeline.realestate.outreach import doubts, history, sending, writing
from viska_pipeline.realestate.outreach.crm import Said
from viska_pipeline.realestate.outreach.rules import drafts, stance, triage, wording
from viska_pipeline.realestate.outreach.rules.triage import Decision, Reading
from viska_pipeline.realestate.outreach.sending import Draft
from viska_pipeline.realestate.outreach.services import DOMAIN, REPLY_KINDS, Services, quote
from viska_pipeline.realestate.permission import gate, hours

_PROMPT = "conversation_reply"
_SLOTS_OFFERED = 2
_BETWEEN_SLOTS = timedelta(hours=2)


@dataclass(frozen=True)
class _Case:
    """A reply, and how things stood before the model was asked."""

    message: dict[str, Any]
    taken_as: stance.Stance
    answer: sending.Approach
    brief: writing.Brief
    standing: gate.Standing
    answers_today: int
    expires_at: datetime
    for_a_human: str | None
    """Why no model need be asked."""
    unanswerable: str | None

    @property
    def workflow(self) -> str:
        return REPLY_KINDS[self.message["channel"]]

    @property
    def contact(self) -> Contact:
        return self.answer.contact


def handle(services: Services, arrival: Arrival) -> Apply:
    """No vendor's fault is retried here: the contact is waiting, so it goes to a human."""
    contact = services.load(arrival.meta["contact_id"])
    try:
        contact = services.look_up(contact)
        _confirm(services, contact, arrival.meta["message_id"])
    except ViskaError as fault:
        services.report(arrival.kind, "identify", fault)
    with services.db.transaction() as tx:
        case = _open_case(services, tx, arrival.meta["message_id"], contact, services.clock())
    decision, draft = _decide(services, case), None
    if decision.handling == "answered" and decision.reading:
        decision, draft = _write_answer(services, case, decision, decision.reading)

    def apply(tx: Tx) -> Outcome:
        _carry_out(services, tx, case, decision, draft, arrival.id)
        return Outcome({decision.handling: 1}, reason=decision.reason or None)

    return apply


def _confirm(services: Services, contact: Contact, message_id: int) -> None:
    """Look for an unconfirmed message in the CRM, where its answer may rest on it."""
    with services.db.connection() as connection:
        message = history.load_message(connection, message_id)
        if not (message["unconfirmed"] and contact.crm_id):
            return
        with doubts.as_if_read(connection, contact):
            standing = people.standing_of(connection, contact, services.clock())
        if "consented" in standing.marks or gate.find_suppression(standing):
            return
    since = message["occurred_at"] - history.RETRY_WINDOW
    for each in services.crm().messages(message["channel"], since, contact.crm_id):
        if (
            isinstance(each, Said)
            and each.author == "contact"
            and drafts.has_same_words(each.body, message["body"])
        ):
            services.db.call(history.confirm, message_id, each)


def _open_case(
    services: Services, tx: Tx, message_id: int, contact: Contact, now: datetime
) -> _Case:
    # Counted before anything is read, so that a message which arrives meanwhile outdates this one.
    heard = history.count_heard(tx, contact.contact_id)
    message = history.load_message(tx, message_id)
    answer_by, unanswerable = message["channel"], None
    if answer_by == "email" and wording.asks_for_a_text(message["body"]):
        answer_by, named = "sms", read_phones(message["body"])
        if contact.phone and contact.phone in named:
            if not message["unconfirmed"]:
                source = f"their email, message {message_id}"
                consent.record_consent(tx, contact.phone, source, now, message["occurred_at"])
        elif named:
            unanswerable = "they gave a number that is not the one on file"
    taken_as = stance.read(message["subject"], message["body"])
    purpose = "answer" if answer_by == message["channel"] else "bridge"
    answer = sending.Approach(contact, answer_by, purpose, heard)
    doubts.follow(tx, contact, now)
    with doubts.as_if_read(tx, contact):
        standing = people.standing_of(tx, contact, now)
        bar = sending.find_bar(tx, services.settings, answer, now)
    brief = writing.prepare(services, tx, contact)
    expires_at = sending.find_expiry(tx, answer, message["occurred_at"])
    missing = services.settings.find_missing(answer_by)
    suppression = gate.find_suppression(standing)
    if suppression and (taken_as != "doubtful" or "held" not in standing.marks):
        for_a_human: str | None = f"they are suppressed ({suppression}) and have written"
        if "opt_out" in standing.marks:
            for_a_human = f"{for_a_human}; if they ask to hear from you, see viska contact opt-in"
    elif people.is_taken_over(tx, contact.contact_id):
        for_a_human = people.TAKEN_OVER
    elif not people.find_leads(tx, contact):
        for_a_human = "an unknown sender"
    elif history.may_be_a_retry(tx, message):
        for_a_human = "the same words as a little earlier, which may be the CRM repeating itself"
    else:
        for_a_human = None if message["body"] else "a message with no words, such as a picture"
    return _Case(
        message,
        taken_as,
        answer,
        brief,
        standing,
        history.count_answers(tx, contact.contact_id, now - timedelta(days=1)),
        expires_at,
        for_a_human,
        unanswerable
        or (missing and f"{missing} is not set")
        or ("it reached Viska too late" if now >= expires_at else None)
        or bar,
    )


def _decide(services: Services, case: _Case) -> Decision:
    body, taken_as = case.message["body"], case.taken_as
    by_text = case.message["channel"] == "sms" and case.contact.phone
    if by_text and taken_as in ("opt_out", "wrong_number") and wording.is_wrong_number(body):
        return Decision("wrong_number")
    if taken_as == "opt_out":
        return Decision("opted_out")
    if taken_as == "wrong_number":
        return Decision("escalated", "they say that it is the wrong person", held=True)
    # In the operator's own conversation the model only saves them from clearing each "ok".
    is_asked = not case.for_a_human or (case.for_a_human, taken_as) == (people.TAKEN_OVER, "unread")
    reading, why_unread = _try_reading(services, case) if is_asked else (None, "")
    topic = wording.find_topic_for_a_human(body)
    urgent = topic and triage.REASONS[topic]
    if case.for_a_human:
        reason = "; ".join(filter(None, (urgent, case.for_a_human)))
        decision = Decision("escalated", reason, reading)
    elif urgent:
        decision = Decision("escalated", urgent, reading)
    elif reading:
        decision = triage.decide(reading, services.settings.min_confidence, case.answers_today)
    elif taken_as == "decline":
        decision = Decision("declined", "not interested")
    else:
        decision = Decision("escalated", why_unread)
    if not triage.holds(taken_as, reading, services.settings.min_confidence):
        return decision
    reason = decision.reason if decision.handling == "escalated" else triage.REASONS["unclear"]
    return Decision("escalated", reason, reading, held=True)


def _try_reading(services: Services, case: _Case) -> tuple[Reading | None, str]:
    """The model's reading, or why there is none."""
    if not services.llm().configured:
        return None, "no language model is set up"
    try:
        return _read(services, case), ""
    except Exception as fault:
        log_fault(case.workflow, fault)
        services.report(case.workflow, "classify", fault)
        return None, f"the language model failed: {describe(fault)}"


def _read(services: Services, case: _Case) -> Reading:
    said = {name: case.message[name] for name in ("channel", "subject", "body")}
    return services.llm().ask(
        Prompt(_PROMPT, Payer(DOMAIN, case.workflow), 700),
        {**case.brief.for_model(), "message": said, "answer_by": case.answer.reach},
        Reading,
        variant=writing.find_variant(services, _PROMPT, case.brief),
        timeout_seconds=writing.LLM_TIMEOUT_SECONDS,
    )


def _write_answer(
    services: Services, case: _Case, decision: Decision, reading: Reading
) -> tuple[Decision, Draft | None]:
    wants_call = reading.intent == "wants_call"
    if case.message["superseded"] and not wants_call:
        return replace(decision, handling="superseded", reason="a later message follows"), None
    body = reading.reply.strip()
    fault = case.brief.find_fault(body, case.answer.reach)
    obstacle = case.unanswerable or (fault and f"the model's draft {fault}")
    if wants_call and not obstacle:
        if times := None if case.message["superseded"] else _offer_times(services, case, reading):
            body = f"{body} {times}"
        else:
            obstacle = "they want to talk, and no free time could be offered"
    if obstacle:
        return replace(decision, handling="escalated", reason=f"not answered: {obstacle}"), None
    if case.answer.reach == "sms":
        return decision, Draft(body)
    subject = " ".join(case.message["subject"].split()) or "your message"
    subject = subject if subject.lower().startswith("re:") else f"Re: {subject}"
    return decision, Draft(body, subject, case.message["thread_id"])


def _offer_times(services: Services, case: _Case, reading: Reading) -> str | None:
    """Real free slots that are still ahead, however long the answer is held."""
    try:
        free = services.free_slots(case.expires_at)
    except ViskaError as fault:
        services.report(case.workflow, "free slots", fault)
        return None
    chosen: list[datetime] = []
    for slot in free:
        apart = not chosen or slot - chosen[-1] >= _BETWEEN_SLOTS
        if apart and gate.find_opening(case.standing, slot) == slot:
            chosen.append(slot)
        if len(chosen) == _SLOTS_OFFERED:
            break
    zone = min(hours.find_zones(None, case.standing.zip_codes), key=str)
    return drafts.offer_times(chosen, zone, reading.spanish) if chosen else None


def _carry_out(
    services: Services, tx: Tx, case: _Case, decision: Decision, draft: Draft | None, inbox_id: int
) -> None:
    now, message, contact, reading = services.clock(), case.message, case.contact, decision.reading
    source, headline = f"their {message['channel']}", None
    is_held = decision.held and doubts.add(
        tx, contact, source, message["body"], now, message_id=message["message_id"]
    )
    if decision.handling == "wrong_number":
        doubts.settle(tx, contact, message["message_id"], "wrong", "the rules", now)
    elif case.taken_as == "unread" and not decision.held:
        doubts.settle(tx, contact, message["message_id"], "clear", "the language model", now)
    if decision.handling == "escalated":
        people.take_over(tx, contact.contact_id, decision.reason, now)
        events.count(tx, case.workflow, {"escalated": 1}, now)
        headline = f"Needs you: {decision.reason}."
    elif decision.handling == "opted_out":
        consent.opt_out(tx, contact, source, now)
        if not wording.is_only_a_keyword(message["body"]):
            topic = wording.find_topic_for_a_human(message["body"])
            also = f"; {triage.REASONS[topic]}" if topic and topic != "unclear" else ""
            headline = f"Opted out{also}. Every channel is suppressed: do not reply."
            headline += " If that is a misreading, see viska contact opt-in."
    elif decision.handling == "wrong_number" and contact.phone:
        wrong_numbers.report(tx, contact.phone, source, now, inbox_id)
        if wording.find_topic_for_a_human(message["body"]):
            headline = "Taken as a wrong number, and suppressed."
    elif draft:
        headline = _queue_answer(services, tx, case, draft, inbox_id)
        if reading and reading.intent == "wants_call" and not headline:
            headline = "They want to talk. Viska has offered free times."
    if headline:
        headline += f"\nThey wrote: {quote(message['body'], 1200)}"
        if reading:
            headline += f"\nIntent {reading.intent}, motivation {reading.motivation}."
        if is_held:
            headline += f"\n{doubts.advise(contact, services.alert_channel())}"
        key = f"reply:{message['message_id']}"
        services.tell_operator(tx, contact, message["channel"], headline, key, now)
    found = (reading.intent, reading.motivation, reading.confidence) if reading else (None,) * 3
    tx.execute(
        "UPDATE messages SET (handling, reason, intent, motivation, confidence)"
        # The operator may have decided while the model was reading.
        " = (coalesce(handling, %s), %s, %s, %s, %s) WHERE message_id = %s",
        [decision.handling, decision.reason or None, *found, message["message_id"]],
    )


def _queue_answer(
    services: Services, tx: Tx, case: _Case, draft: Draft, inbox_id: int
) -> str | None:
    """Gives what the operator must be told, when the answer will not go out without them."""
    key, due_at = f"answer:{case.message['message_id']}", case.message["occurred_at"]
    outbox_id = sending.queue(tx, services, case.answer, draft, key, due_at, inbox_id)
    bridged = {"sms_bridge_triggered": int(case.answer.purpose == "bridge")}
    events.count(tx, case.workflow, bridged, services.clock())
    if outbox.is_armed(tx, channel := case.answer.reach):
        return None
    return (
        f"An answer is held, as {channel} is disarmed. Approve it under Review, Messages"
        f" (`viska outbox approve {outbox_id}`).\nDraft: {quote(draft.body, 600)}"
    )
