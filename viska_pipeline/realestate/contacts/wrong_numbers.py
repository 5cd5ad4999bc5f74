"""The wrong-number round trip: poison the number, and close when a good one is known."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.realestate.contacts import consent
from viska_pipeline.realestate.leads import marks, routing, store
from viska_pipeline.realestate.leads.contacts import Phone, require_phone
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import LeadId, LeadRecord, Source

WORKFLOW = "wrong-number"


class WrongNumber(Body):
    """Other fields are ignored, so a CRM workflow can post its whole contact."""

    model_config = ConfigDict(str_max_length=200)

    phone: str = Field(description="The number that reached the wrong person.")
    source: str = Field("/wrong-number", pattern=r"^[^\x00]+$", description="Who found out.")


class Resolution(Body):
    """Name the lead, or the wrong number that was reported for it."""

    model_config = ConfigDict(str_max_length=200)

    lead_id: LeadId | None = None
    phone: str | None = Field(None, description="The wrong number.")
    new_phone: str | None = Field(None, description="Needed unless the lead has a good number.")


class Report(NamedTuple):
    poisoned: bool
    """False when the number was already poisoned."""
    leads: dict[int, str]
    """The door that each lead with this number is behind now."""


def report(tx: Tx, phone: str, source: str, now: datetime, inbox_id: int | None = None) -> Report:
    """Poison an E.164 number on every lead, present and future, and set DND in the CRM."""
    poisoned, marked = (
        store.add_suppressions(tx, [(phone, kind)], source, now) for kind in ("wrong_number", "dnc")
    )
    consent.leave_stranger_alone(tx, phone, now)
    holders = store.find_holders(tx, [phone])
    moves = routing.redecide(tx, holders, f"wrong number, from {source}", now)
    # A lead with another good number has no trip to make, so its row is closed at once.
    tx.execute(
        """insert into wrong_numbers
            (lead_id, phone, source, reported_at, resolved_at, new_phone, inbox_id)
        select lead_id, %(phone)s, %(source)s, %(now)s,
            case when phone is not null then %(now)s end, phone, %(inbox_id)s
        from leads where lead_id = any(%(leads)s) on conflict do nothing""",
        {"phone": phone, "source": source, "now": now, "inbox_id": inbox_id, "leads": holders},
    )
    counters = {"wrong_numbers_reported": 1, "phones_poisoned": poisoned, "dnc_marked": marked}
    counters["discovery_writes"] = sum(move.to_state == "discovery" for move in moves)
    events.count(tx, WORKFLOW, counters, now)
    doors = tx.execute("select lead_id, state from leads where lead_id = any(%s)", [holders])
    return Report(bool(poisoned), dict(doors.fetchall()))


def take_back(tx: Tx, phone: str, reason: str, now: datetime) -> None:
    """Undo a report that only the operator's own outcome made."""
    if consent.find_entered(tx, phone, "wrong_number"):
        marks.restore_phone(tx, phone, "a wrong number was taken back", now)
        tx.execute("delete from wrong_numbers where phone = %s and inbox_id is null", [phone])
        consent.welcome_back(tx, phone, reason, now)


def open_trips(tx: Tx, lead_ids: list[int], source: str, now: datetime) -> None:
    """For those that a wrong number has left with none. The prep queue goes by open trips."""
    tx.execute(
        """insert into wrong_numbers (lead_id, phone, source, reported_at)
        select lead_id, p.phone, %s, %s from lead_phones as p join leads as l using (lead_id)
        where lead_id = any(%s) and p.unusable = 'wrong number' and l.phone is null
        on conflict do nothing""",
        [source, now, lead_ids],
    )


def close_finished_trips(tx: Tx, now: datetime) -> int:
    """Close the trip of every lead that has a good number again, wherever that came from."""
    closed = tx.execute(
        """update wrong_numbers as w set resolved_at = %s, new_phone = l.phone from leads as l
        where w.resolved_at is null and l.lead_id = w.lead_id and l.phone is not null
        returning l.lead_id, l.state""",
        [now],
    ).fetchall()
    left = len({lead_id for lead_id, state in closed if state != "discovery"})
    events.count(tx, WORKFLOW, {"wn_resolutions": len(closed), "discovery_deletes": left}, now)
    return len(closed)


def resolve(
    tx: Tx, resolution: Resolution, now: datetime, inbox_id: int | None = None
) -> dict[str, Any]:
    """Give the lead its corrected number and close its trip, or refuse and change nothing."""
    with tx.transaction():
        lead_id = _find_traveller(tx, resolution)
        if resolution.new_phone:
            phone = require_phone(resolution.new_phone)
            if "wrong_number" in store.load_suppressions(tx, [phone])[phone]:
                raise Refused("that number was reported as wrong, and cannot come back")
            record = LeadRecord(lead_id=lead_id, phones=[Phone(phone, status="correct")])
            add_records(tx, [record], Source("/wrong-number-resolved", inbox_id), now)
        (lead,) = rows(tx, "select state, phone from leads where lead_id = %s", [lead_id])
        if not lead["phone"]:
            raise Refused(
                "the new number is suppressed or on a do-not-call list, so the trip stays open"
                if resolution.new_phone
                else f"lead {lead_id} has no good number yet; send new_phone"
            )
        close_finished_trips(tx, now)
    return {"lead_id": lead_id, "state": lead["state"]}


def _find_traveller(tx: Tx, resolution: Resolution) -> int:
    if not (resolution.lead_id or resolution.phone):
        raise Refused("name the lead_id, or the wrong phone")
    lead_id = resolution.lead_id
    if lead_id:
        lead_id = store.follow_aliases(tx, [lead_id]).get(lead_id, lead_id)
    phone = None if lead_id else require_phone(str(resolution.phone))
    query = "select distinct lead_id from wrong_numbers where lead_id = %s or phone = %s"
    found: list[int] = value(tx, f"select array({query})", [lead_id, phone])
    if not found:
        raise Refused("no wrong number was reported for that lead or phone")
    if len(found) > 1:
        raise Refused(f"that number was on leads {sorted(found)}; name one as lead_id")
    return found[0]


def handle_report(arrival: Arrival, tx: Tx) -> Outcome:
    body = WrongNumber.parse(arrival.read())
    phone = require_phone(body.phone)
    poisoned, leads = report(tx, phone, body.source, arrival.received_at, arrival.id)
    trips = value(tx, "select count(*) from wrong_numbers where inbox_id = %s", [arrival.id])
    doors = [{"lead_id": lead_id, "state": state} for lead_id, state in leads.items()]
    return Outcome({"trips": trips}, answer={"poisoned": poisoned, "leads": doors})


def handle_resolution(arrival: Arrival, tx: Tx) -> Outcome:
    body = Resolution.parse(arrival.read())
    return Outcome({"resolved": 1}, answer=resolve(tx, body, arrival.received_at, arrival.id))
