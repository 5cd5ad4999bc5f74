"""The inbound-call alert. It goes out before any write, and the ring is recorded afterwards."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Transient, Uncertain, ViskaError, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.core.storage.spool import Record
from viska_pipeline.realestate.calls import store
from viska_pipeline.realestate.calls.reports import CallReport, CallServices
from viska_pipeline.realestate.calls.rules.wording import join, say_outcome, say_time
from viska_pipeline.realestate.calls.settings import DOMAIN, RING
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.permission import gate

# Without an id, the same caller again within this time is the same ring.
_SAME_RING = timedelta(seconds=20)
_SAME_ID = timedelta(hours=2)
_LONGEST_PAUSE = timedelta(seconds=2)
_STALE = timedelta(minutes=5)


@dataclass(frozen=True)
class Alert:
    """What became of one ring. `ended` is a report of a call that is not ringing any more."""

    status: Literal["sent", "unknown", "failed", "unconfigured", "ended", "duplicate"]
    reason: str | None = None
    with_context: bool = False
    elapsed_ms: int = 0
    telegram_message_id: int | None = None


class Bell:
    """Has threads of its own, so that no other work, and no hung query, can make an alert wait."""

    def __init__(self, services: CallServices, send: Callable[[str], int]) -> None:
        self._desk, self._send = services, send
        self.ringers, self._readers = ThreadPoolExecutor(16), ThreadPoolExecutor(4)
        self._rung: dict[object, datetime] = {}
        self._turn = threading.Lock()

    def close(self) -> None:
        for pool in (self.ringers, self._readers):
            pool.shutdown(wait=False, cancel_futures=True)

    def ring(self, report: CallReport, now: datetime) -> Alert:
        started, call = time.monotonic(), report.call
        if report.ended or (call.occurred_at and now - call.occurred_at > _STALE):
            return Alert("ended")
        if self._has_rung(report, now):
            return Alert("duplicate")
        lookup = self._readers.submit(self._read_context, report, now)
        try:
            context, reason = lookup.result(self._desk.calls.context_ms / 1000), None
        except Exception as fault:
            lookup.cancel()
            context, reason = ["No context: the database did not answer."], describe(fault)
        if context is None:
            return Alert("duplicate")
        alert = self._tell("\n".join([f"Incoming call: {name_caller(report)}", *context]))
        if alert.status == "failed":
            self._rung.pop(_key_of(report), None)
        elapsed_ms = round(1000 * (time.monotonic() - started))
        return replace(
            alert, reason=alert.reason or reason, with_context=not reason, elapsed_ms=elapsed_ms
        )

    def _has_rung(self, report: CallReport, now: datetime) -> bool:
        key = _key_of(report)
        with self._turn:
            self._rung = {each: until for each, until in self._rung.copy().items() if until > now}
            if key in self._rung:
                return True
            self._rung[key] = now + (_SAME_ID if report.call.message_id else _SAME_RING)
        return False

    def _tell(self, text: str, *, again: bool = True) -> Alert:
        try:
            return Alert("sent", telegram_message_id=self._send(text))
        except Waiting as fault:
            return Alert("unconfigured", str(fault))
        except Uncertain as fault:
            return Alert("unknown", describe(fault))
        except ViskaError as fault:
            if again and isinstance(fault, Transient):
                time.sleep(min(fault.retry_after or timedelta(), _LONGEST_PAUSE).total_seconds())
                return self._tell(text, again=False)
            return Alert("failed", describe(fault))

    def _read_context(self, report: CallReport, now: datetime) -> list[str] | None:
        """None when another process, or this one before a restart, has alerted for the call."""
        query = """
            SELECT true FROM stage JOIN call_alerts USING (stage_id)
            WHERE crm_message_id = %s AND status IN ('sent', 'unknown')
        """
        with self._desk.db.connection() as connection:
            if report.call.message_id and value(connection, query, [report.call.message_id]):
                return None
            return list(_describe_caller(connection, report.call.who, now))


def _key_of(report: CallReport) -> object:
    return report.call.message_id or report.call.who


def name_caller(report: CallReport) -> str:
    who = report.call.who
    return join(report.name, who.phone) or join(who.email, who.crm_id) or "number withheld"


def _describe_caller(tx: Tx, who: Identity, now: datetime) -> Iterator[str]:
    known = people.find(tx, who)
    caller = known or Contact(0, None, None, None, None, None)
    caller = replace(caller, phone=who.phone or caller.phone, email=who.email or caller.email)
    if barred := gate.find_suppression(people.standing_of(tx, caller, now)):
        yield f"Careful: {barred}"
    leads = people.find_leads(tx, caller)
    query = """
        SELECT owner_name, coalesce(s.auction_date, l.auction_date) AS auction_date, motivation_why
        FROM leads AS l LEFT JOIN lead_scores AS s USING (lead_id) WHERE lead_id = %s
    """
    for lead in leads[:3]:
        (more,) = rows(tx, query, [lead["lead_id"]])
        auction = more["auction_date"] and f"auction {more['auction_date']}"
        facts = (more["owner_name"], lead["address"], lead["city"], lead["call_tier"], auction)
        why = more["motivation_why"] or join(*lead["lists"])
        yield f"Lead {lead['lead_id']}: {join(*facts, why)}"[:400]
        for outcome in store.read_outcomes(tx, lead["lead_id"])[-1:]:
            yield f"Last outcome: {say_outcome(outcome)}"[:300]
    if not leads:
        yield "No lead has this number."
    for line in history.read(tx, caller.contact_id, 3) if known else ():
        speaker = "They" if line.author == "contact" else "We"
        yield f"{speaker} ({line.channel}): {join(line.body)[:200] or say_time(line.occurred_at)}"


def write_down(body: bytes, alert: Alert, now: datetime) -> Record:
    """The ring as the spool keeps it."""
    return {"id": uuid.uuid4().hex, "body": body.decode(), "alert": asdict(alert), "at": now}


def store_rings(tx: Tx, rings: Sequence[Record]) -> None:
    for ring in rings:
        details = {"body": ring["body"].encode(), "event_id": ring["id"], "meta": ring["alert"]}
        inbox.add(tx, inbox.envelope(RING, ring["at"], **details))


def find_arrival(tx: Tx, ring: Record) -> int:
    query = "SELECT id FROM inbox WHERE source = %s AND event_id = %s"
    return int(value(tx, query, [RING, ring["id"]]))


def record(services: CallServices, arrival: Arrival, tx: Tx) -> Outcome:
    report = services.read_report(arrival.read())
    assert report
    alert, at = Alert(**arrival.meta), arrival.received_at
    call, ended = replace(report.call, direction="inbound"), alert.status == "ended"
    contact_id = people.identify(tx, call.who, at).contact_id
    if ended:
        joined = store.join_recent_call(tx, contact_id, call, "call_transcripts", at)
        call = joined if joined.direction == "inbound" else call
        store.end_alerts(tx, contact_id, at, call.message_id)
    stage_id = history.record_call(tx, contact_id, call, at, arrival.id)
    first = value(tx, "SELECT inbox_id FROM stage WHERE stage_id = %s", [stage_id])
    is_new = not ended or first == arrival.id
    if not ended:
        _record_alert(services, tx, arrival, alert, stage_id)
    if is_new and alert.status not in ("sent", "unknown"):
        # Too late for the ring, but the operator can still call back.
        rang_at, key = call.occurred_at or at, f"called:{arrival.id}"
        text = f"{name_caller(report)} called at {say_time(rang_at)}."
        alerts.alert(tx, services.alert_channel(), text, key=key, at=rang_at)
    counters = {
        "stage_writes": 1,
        "inbound_calls": int(is_new),
        "caller_id_alerts": int(alert.status == "sent"),
        "alert_errors": int(alert.status in ("failed", "unknown")),
    }
    events.count(tx, RING, counters, at)
    return Outcome({"ended" if ended else "rings": 1})


def _record_alert(
    services: CallServices, tx: Tx, arrival: Arrival, alert: Alert, stage_id: int
) -> None:
    at, key, outbox_id = arrival.received_at, f"call-alert:{arrival.id}", None
    if alert.telegram_message_id:
        due_at = at + timedelta(minutes=services.calls.alert_minutes)
        outbox_id = store.queue_deletion(tx, alert.telegram_message_id, key, due_at, at)
    tx.execute(
        "INSERT INTO call_alerts VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)",
        [arrival.id, stage_id, at, *asdict(alert).values(), outbox_id],
    )
    if alert.reason and alert.status != "unconfigured":
        incident = errors.Incident(DOMAIN, RING, "alert", alert.reason)
        if alert.status == "sent":
            incident = replace(incident, node="context", severity="warning")
        errors.report(tx, incident, at)
