"""Chooses the day's leads under the agreed cap, and hands each to the CRM."""

import heapq
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import alerts, outbox
from viska_pipeline.core.outgoing.courier import Message, Result, Stop
from viska_pipeline.realestate.contacts import consent, facts, people, verdicts
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.enrichment import logbook
from viska_pipeline.realestate.outreach import caps, history, sending, tagging
from viska_pipeline.realestate.outreach.crm import Address
from viska_pipeline.realestate.outreach.services import Services
from viska_pipeline.realestate.permission import gate
from viska_pipeline.realestate.ranking import scoring
from viska_pipeline.realestate.ranking.call_list import NUMBER_ORDER

WORKFLOW = "ghl-import"
CHANNEL = "crm-import"
LANES = ("textable", "landline")
_BY_EMAIL = "email only"
_BATCH = 500

Row = dict[str, Any]

# Only narrows the search. The verdict decides.
_MAY_BE_TEXTABLE = f"""
SELECT lead_id FROM lead_phones
    WHERE consent_at IS NOT NULL AND line_type IS DISTINCT FROM 'landline'
UNION ALL SELECT lead_id FROM consents JOIN lead_phones USING (phone)
UNION ALL SELECT lead_id FROM messages JOIN contacts USING (contact_id)
    JOIN lead_phones USING (phone) WHERE author = 'contact'
UNION ALL SELECT lead_id FROM ({facts.CLEARED_LEADS}) AS cleared WHERE NOT %(need_consent)s
"""
# An import that carried a wrong number, or none, does not count once there is a good one.
_CANDIDATES = f"""
SELECT s.rank_key, s.call_tier, s.motivation_score, l.lead_id, l.address, l.city, l.state_code,
    l.zip, l.lists, l.owner_name, l.owner_first_name, l.owner_last_name, l.email,
    (SELECT count(*) FROM crm_imports WHERE lead_id = s.lead_id) AS times_chosen
FROM lead_scores AS s JOIN leads AS l USING (lead_id)
WHERE {{pool}} AND s.rank_key > %(after)s AND l.state = 'master'
  AND NOT EXISTS (
    SELECT FROM imports_logbook AS b
    WHERE lead_id = s.lead_id AND action = 'crm_import' AND outcome = 'imported'
    AND NOT (s.callable AND detail IS NOT DISTINCT FROM '{_BY_EMAIL}') AND NOT EXISTS (
        SELECT FROM wrong_numbers AS w WHERE w.lead_id = b.lead_id AND reported_at >= attempted_at
        AND NOT EXISTS (
            SELECT FROM contacts WHERE phone = w.new_phone COLLATE "C" AND crm_id IS NOT NULL
        )
    )
  )
  AND NOT EXISTS (
    SELECT FROM crm_imports JOIN outbox AS o ON o.id = outbox_id WHERE lead_id = s.lead_id
    AND (o.status NOT IN ('cancelled', 'expired')
         OR (cap_date = %(day)s AND o.reason <> '{caps.LOWERED}'))
    AND NOT (s.callable AND payload -> 'who' -> 'phone' IS NOT DISTINCT FROM 'null')
    AND NOT EXISTS (
        SELECT FROM wrong_numbers WHERE lead_id = s.lead_id AND phone = payload -> 'who' ->> 'phone'
    )
  )
  AND NOT EXISTS (SELECT FROM imported_earlier WHERE lead_id = s.lead_id)
  AND NOT EXISTS (SELECT FROM call_plans WHERE lead_id = s.lead_id AND plan = 'done')
ORDER BY s.rank_key LIMIT {_BATCH}
"""
_IN_LANE = {
    "textable": f"s.callable AND s.lead_id IN ({_MAY_BE_TEXTABLE})",
    "landline": f"s.callable AND s.lead_id IN ({facts.CLEARED_LEADS})",
}
_PHONELESS = "s.state = 'master' AND NOT s.callable"


@dataclass(frozen=True)
class Run:
    date: date
    stale_cap: bool
    textable: int = 0
    landline: int = 0

    def __str__(self) -> str:
        if self.stale_cap:
            return f"stale_cap: no cap is agreed for {self.date}, so nothing is imported"
        return f"{self.textable} textable and {self.landline} landline leads chosen for {self.date}"


def run(services: Services, tx: Tx, cause: str) -> Run:
    """Queue the best leads that today's cap still has room for."""
    now = services.clock()
    day = day_of(now)
    caps.take_turn(tx)
    cap = caps.find_cap(tx, day)
    result = Run(day, False, *_fill(services, tx, cap, now)) if cap else Run(day, True)
    if not cap and services.crm_settings.token:
        text = f"The CRM import found no cap for {day}. To release it: /cap TEXTABLE LANDLINE"
        key, lasts = f"stale-cap:{day}", _end_of(day) - now
        alerts.alert(tx, services.alert_channel(), text, key=key, at=now, lasts=lasts)
    tx.execute(
        "INSERT INTO import_runs (cap_date, stale_cap, textable, landline, cause, ran_at)"
        " VALUES (%s, %s, %s, %s, %s, %s)",
        [*asdict(result).values(), cause, now],
    )
    events.count(tx, WORKFLOW, {"imports_requested": 1, "stale_cap": int(not cap)}, now)
    return result


def release(services: Services, arrival: Arrival, tx: Tx) -> Outcome:
    """Runs the import for a cap that has been agreed."""
    if arrival.meta["day"] != day_of(services.clock()).isoformat():
        return Outcome(status="skipped", reason="the cap's day has passed")
    result = run(services, tx, "cap agreed")
    return Outcome({"textable": result.textable, "landline": result.landline})


def _fill(services: Services, tx: Tx, cap: caps.Cap, now: datetime) -> list[int]:
    scoring.catch_up(tx, now)
    search = facts.parameters(now) | {
        "day": cap.cap_date,
        "need_consent": services.settings.texts_need_consent,
        "marks": sending.list_marks(services.settings),
    }
    counts = []
    for lane in LANES:
        used = f"SELECT count(*) FROM {caps.PLACES} WHERE {caps.USED}"
        room = max(getattr(cap, lane) - value(tx, used, [cap.cap_date, lane]), 0)
        tagged = tagging.make_up(services, tx, lane, room, cap.cap_date, now)
        pool = _choose(tx, lane, search, now)
        if lane == "landline":
            by_email = _choose_by_email(tx, search, now)
            pool = heapq.merge(pool, by_email, key=lambda pair: pair[0]["rank_key"])
        chosen = list(islice(pool, room - tagged))
        for lead, number in chosen:
            _queue(tx, lead, number, lane, cap.cap_date, now)
        counts.append(tagged + len(chosen))
    return counts


def _list_candidates(tx: Tx, pool: str, search: dict[str, Any]) -> Iterator[list[Row]]:
    after, query = -(2**63), _CANDIDATES.format(pool=pool)
    while batch := rows(tx, query, search | {"after": after}):
        after = batch[-1]["rank_key"]
        yield batch


def _choose(tx: Tx, lane: str, search: dict[str, Any], now: datetime) -> Iterator[tuple[Row, Row]]:
    """Each lead of a lane that may be imported, best first, with the number to import."""
    query = f"""
        SELECT lead_id, p.phone, person, relation
        FROM lead_phones AS p JOIN leads AS l USING (lead_id)
        WHERE lead_id = ANY(%s) ORDER BY {NUMBER_ORDER}
    """
    for batch in _list_candidates(tx, _IN_LANE[lane], search):
        numbers = rows(tx, query, [[lead["lead_id"] for lead in batch]])
        subjects = [(number["lead_id"], number["phone"]) for number in numbers]
        texts = verdicts.ask_many(tx, "text", now, subjects, *search["marks"])
        calls = verdicts.ask_many(tx, "dial", now, subjects)
        best: dict[str, dict[int, Row]] = {each: {} for each in LANES}
        for number, text, call in zip(numbers, texts, calls, strict=True):
            if text.offered or call.offered:
                found = "textable" if text.offered else "landline"
                best[found].setdefault(number["lead_id"], number)
        for lead in batch:
            own = "textable" if lead["lead_id"] in best["textable"] else "landline"
            if own == lane and lead["lead_id"] in best[lane]:
                yield lead, best[lane][lead["lead_id"]]


def _choose_by_email(tx: Tx, search: dict[str, Any], now: datetime) -> Iterator[tuple[Row, Row]]:
    query = """
        SELECT NULL AS phone, person, relation FROM lead_emails
        WHERE lead_id = %(lead_id)s AND email = %(email)s AND relation = 'owner'
    """
    for batch in _list_candidates(tx, _PHONELESS, search):
        judged = verdicts.ask_many(tx, "email", now, [(b["lead_id"], b["email"]) for b in batch])
        for lead, verdict in zip(batch, judged, strict=True):
            if verdict.offered:
                yield from ((lead, whose) for whose in rows(tx, query, lead))


def _queue(tx: Tx, lead: Row, number: Row, lane: str, day: date, now: datetime) -> None:
    first, last = lead["owner_first_name"], lead["owner_last_name"] or lead["owner_name"]
    is_owner = number["relation"] == "owner"
    if number["person"] or not is_owner:
        first, _, last = (number["person"] or "").partition(" ")
    who = Identity(None, number["phone"], lead["email"] if is_owner else None, first, last)
    address = Address(lead["address"], lead["city"], lead["state_code"], lead["zip"])
    place = ", ".join(filter(None, asdict(address).values()))
    note = (
        f"Viska lead {lead['lead_id']}: {place}. Call tier {lead['call_tier']}, motivation"
        f" {lead['motivation_score']}. Lists: {', '.join(lead['lists']) or 'none'}."
    )
    payload = {"who": asdict(who), "address": asdict(address), "note": note}
    key, end = f"import:{lead['lead_id']}:{day}:{lead['times_chosen']}", _end_of(day)
    outbox_id = outbox.add(tx, CHANNEL, payload, key=key, due_at=now, expires_at=end)
    tx.execute(
        "INSERT INTO crm_imports (outbox_id, lead_id, cap_date, lane) VALUES (%s, %s, %s, %s)",
        [outbox_id, lead["lead_id"], day, lane],
    )


def _end_of(day: date) -> datetime:
    return datetime.combine(day + timedelta(days=1), time(), CHICAGO)


def admit(_: Services, tx: Tx, message: Message, now: datetime) -> Stop | None:
    query = """
        SELECT lead_id, state, EXISTS (SELECT FROM imported_earlier WHERE lead_id = l.lead_id)
        FROM crm_imports JOIN leads AS l USING (lead_id) WHERE outbox_id = %s"""
    lead_id, state, is_earlier = tx.execute(query, [message.id]).fetchone() or (None,) * 3
    who = message.payload["who"]
    standing = verdicts.read_standing(tx, who["phone"], who["email"], now, lead_id=lead_id)
    if reason := gate.judge_any_hour(standing, "dial" if who["phone"] else "email").reason:
        return Stop(reason)
    if is_earlier:
        return Stop("the old system has imported it")
    return None if state == "master" else Stop("the lead has left master")


def send(services: Services, message: Message) -> Result:
    """Every step looks before it writes, so the whole can be repeated."""
    crm, payload = services.crm(), message.payload
    crm.leave_room()
    who = crm.add_contact(Identity(**payload["who"]), Address(**payload["address"]))
    # The contact has one address. Each house has a note, so an owner's second one survives too.
    if not _has_note(services, who, message):
        crm.add_note(str(who.crm_id), payload["note"])
    return asdict(who)


def reconcile(services: Services, message: Message) -> Result | None:
    who = services.crm().find(Identity(**message.payload["who"]))
    return asdict(who) if who and _has_note(services, who, message) else None


def _has_note(services: Services, who: Identity, message: Message) -> bool:
    label = message.payload["note"].partition(":")[0]
    return any(f"{label}:" in note for note in services.crm().notes(str(who.crm_id)))


def record(services: Services, tx: Tx, message: Message, status: str, result: Result) -> None:
    if status not in ("sent", "failed", "expired"):
        return
    now = services.clock()
    query = (
        "SELECT lead_id, lane, reason FROM crm_imports JOIN outbox ON id = outbox_id WHERE id = %s"
    )
    (row,) = rows(tx, query, [message.id])
    how = row["lane"] if message.payload["who"]["phone"] else _BY_EMAIL
    outcome, detail = ("imported", how) if status == "sent" else (status, row["reason"])
    entry = logbook.Entry(row["lead_id"], "crm_import", "gohighlevel", outcome, detail, None)
    logbook.write(tx, [entry], now)
    counters = ["import_failed"]
    if status == "sent":
        who = Identity(**(result or message.payload["who"]))
        _welcome(services, tx, message, who, row["lane"], now)
        by_lane = "textible_imported" if row["lane"] == "textable" else "landline_imported"
        counters = ["leads_imported", by_lane, "master_discovery_deletes"]
    events.count(tx, WORKFLOW, dict.fromkeys(["logbook_writes", *counters], 1), now)


def _welcome(
    services: Services, tx: Tx, message: Message, who: Identity, lane: str, now: datetime
) -> None:
    contact = people.identify(tx, who, now)
    tx.execute(
        "UPDATE crm_imports SET contact_id = %s, imported_at = %s WHERE outbox_id = %s",
        [contact.contact_id, now, message.id],
    )
    if who.do_not_disturb or "opt_out" in people.standing_of(tx, contact, now).marks:
        consent.opt_out(tx, contact, "DND in the CRM", now)
    else:
        heard = history.count_heard(tx, contact.contact_id)
        tagging.queue(services, tx, tagging.approach(contact, lane, heard), now)
