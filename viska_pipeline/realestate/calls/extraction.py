"""After a call: keep its transcript, act on what must not wait, and have it read twice."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import get_args

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.realestate.calls import store
from viska_pipeline.realestate.calls.extractors import EXTRACTORS, Finding, check_findings
from viska_pipeline.realestate.calls.reports import CallReport, CallServices
from viska_pipeline.realestate.calls.rules import speech
from viska_pipeline.realestate.calls.rules.speech import Heard
from viska_pipeline.realestate.calls.rules.wording import join
from viska_pipeline.realestate.calls.settings import CALL_EXT, READING
from viska_pipeline.realestate.contacts import consent, people, wrong_numbers
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import doubts, history
from viska_pipeline.realestate.outreach.crm import Called

# About six hours of talk.
MAX_TRANSCRIPT_CHARS = 300_000
"""Calls: characters of a transcript."""
_LOOK_BACK = timedelta(hours=3)
_SUMMARISED = ("motivation", "condition", "timeline", "price")


def receive(tx: Tx, report: CallReport, body: bytes, now: datetime) -> int:
    """Store the report. The alert goes, and a known call is on record, whatever follows."""
    call = report.call
    contact_id = people.identify(tx, call.who.require_known(), now).contact_id
    if call.message_id:
        history.record_call(tx, contact_id, call, now, None)
    store.end_alerts(tx, contact_id, now, call.message_id)
    known_by = (call.message_id or (contact_id, day_of(now)), report.transcript, call.connected)
    event_id = sha256(repr(known_by).encode()).hexdigest()
    item = inbox.envelope(
        CALL_EXT,
        now,
        body=body,
        meta={"contact_id": contact_id},
        # A workflow may say no more than who was called. Two such reports can be two calls.
        event_id=event_id if call.message_id or report.transcript else None,
    )
    return inbox.add(tx, item)


def keep_transcript(services: CallServices, arrival: Arrival) -> Apply:
    report = services.read_report(arrival.read())
    assert report
    contact = services.load(arrival.meta["contact_id"])
    call, transcript = report.call, report.transcript
    if not (transcript or call.message_id or call.connected is False):
        call = _find_last_call(services, contact, arrival.received_at)
    # A voicemail that they left has words, too.
    if not transcript and call.message_id and (call.connected is not False or report.is_voicemail):
        transcript = services.fetch_transcript(call.message_id)
    if len(transcript) > MAX_TRANSCRIPT_CHARS:
        raise Refused(f"the transcript is over {MAX_TRANSCRIPT_CHARS:,} characters")
    heard = list(speech.listen(speech.read_turns(transcript)))
    # An opt-out must not wait for the CRM. Without the phone, the operator is asked to finish it.
    with suppress(ViskaError):
        contact = services.look_up(contact) if not contact.phone else contact

    def apply(tx: Tx) -> Outcome:
        at, contact_id = arrival.received_at, contact.contact_id
        joined = store.join_recent_call(tx, contact_id, call, "call_transcripts", at)
        stage_id = history.record_call(tx, contact_id, joined, at, arrival.id)
        answer = {"stage_id": stage_id}
        if not transcript:
            return Outcome(status="skipped", reason="nobody answered", answer=answer)
        transcript_id = value(
            tx,
            "INSERT INTO call_transcripts (stage_id, transcript, received_at, inbox_id)"
            " VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING transcript_id",
            [stage_id, transcript, at, arrival.id],
        )
        if not transcript_id:
            return Outcome(status="duplicate", answer=answer)
        _act_on(services, tx, contact, f"{transcript_id}:rules", heard)
        for name in EXTRACTORS:
            meta = {"transcript_id": transcript_id, "lens": name}
            inbox.add(tx, inbox.envelope(READING, services.clock(), name=name, meta=meta))
        events.count(tx, CALL_EXT, {"transcripts_received": 1}, at)
        return Outcome({"transcripts": 1}, answer=answer)

    return apply


def _find_last_call(services: CallServices, contact: Contact, reported_at: datetime) -> Called:
    if not (crm_id := services.look_up(contact).crm_id):
        raise Refused("give `transcript`, or a contact whom the CRM knows")
    listed = services.crm().messages("call", reported_at - _LOOK_BACK, crm_id)
    calls = [
        each
        for each in listed
        if isinstance(each, Called) and (each.occurred_at or reported_at) <= reported_at
    ]
    if not calls:
        raise Transient("the CRM lists no recent call for this contact")
    return replace(calls[-1], who=contact.identity)


def read(services: CallServices, arrival: Arrival) -> Apply:
    """One extractor's turn. The other has an arrival of its own, and so its own retries."""
    transcript_id, name = arrival.meta["transcript_id"], arrival.meta["lens"]
    extractor, db, clock = EXTRACTORS[name], services.db, services.clock
    query = """
        SELECT transcript, stage_id, contact_id FROM call_transcripts JOIN stage USING (stage_id)
        WHERE transcript_id = %s
    """
    with db.connection() as connection:
        (call,) = rows(connection, query, [transcript_id])
        contact = people.load(connection, call["contact_id"])
    try:
        answer = services.llm().ask(
            extractor.prompt, {"transcript": call["transcript"]}, extractor.shape
        )
    except (Refused, Transient):
        db.call(events.count, CALL_EXT, {"extraction_errors": 1}, clock())
        raise
    findings = list(check_findings(answer, speech.read_turns(call["transcript"])))
    kept = [each for each in findings if each.quote]
    dropped = [each.field for each in findings if not each.quote]

    def apply(tx: Tx) -> Outcome:
        tx.execute(
            "INSERT INTO call_readings VALUES (%s, %s, %s, %s, %s, %s)",
            [transcript_id, name, len(kept), dropped, clock(), arrival.id],
        )
        tx.cursor().executemany(
            "INSERT INTO call_findings VALUES (%s, %s, %s, %s, %s, %s)",
            [(transcript_id, name, *each) for each in kept],
        )
        if name == "deal":
            _act_on(services, tx, contact, f"{transcript_id}:model", _list_heard(findings))
            if said := join(*(f"{f.field} {f.value}" for f in kept if f.field in _SUMMARISED)):
                history.summarise_call(tx, call["stage_id"], said)
        counters = {extractor.counter: 1, "findings_dropped": len(dropped)}
        events.count(tx, CALL_EXT, counters, clock())
        return Outcome({"findings": len(kept), "dropped": len(dropped)}, len(findings))

    return apply


def _list_heard(findings: list[Finding]) -> list[Heard]:
    """The model's word holds a person, and never bars one."""
    return [
        Heard(kind, each.quote or "words that the transcript does not hold", False)
        for each in findings
        for kind in get_args(speech.Plea)
        if each.field == kind
    ]


def _act_on(
    services: CallServices, tx: Tx, contact: Contact, hearing: str, heard: list[Heard]
) -> None:
    """The wrong number goes first, so that a stranger's opt-out does not speak for the owner."""
    now = services.clock()
    for each in sorted(heard, key=lambda each: (each.kind == "opt_out", not each.is_plain)):
        if each.kind in people.standing_of(tx, contact, now).marks:
            continue
        is_plain = each.is_plain and bool(contact.phone)
        key, advice = f"heard:{hearing}:{each.kind}:{is_plain}", ""
        if each.is_plain and each.kind == "opt_out":
            consent.opt_out(tx, contact, "a call", now)
        elif is_plain:
            wrong_numbers.report(tx, str(contact.phone), "a call", now)
        else:
            people.take_over(tx, contact.contact_id, "something heard on a call", now)
            words = " … ".join(other.quote for other in heard if other.kind == each.kind)
            if doubts.add(tx, contact, "a call", words, now, key=key):
                advice = f"\n{doubts.advise(contact, services.alert_channel())}"
        what = "an opt-out" if each.kind == "opt_out" else "a wrong number"
        headline = f"Recorded {what}" if is_plain else f"Please check what may be {what}"
        whose = join(contact.name, contact.phone) or f"CRM contact {contact.crm_id}"
        text = f'{headline} from the call with {whose}: "{join(each.quote)[:300]}"{advice}'
        alerts.alert(tx, services.alert_channel(), text, key=key, at=now)
