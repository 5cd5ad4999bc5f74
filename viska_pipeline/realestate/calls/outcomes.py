"""Record how a call went: for the phone, the lead's stage and the call list."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.calls import naming, promises, store
from viska_pipeline.realestate.calls.requests import OutcomeRequest, to_cents
from viska_pipeline.realestate.calls.rules import outcomes as rules
from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.contacts import consent, facts, people, verdicts, wrong_numbers
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.deals import opening
from viska_pipeline.realestate.leads import marks, routing
from viska_pipeline.realestate.leads.store import BY_OUTCOME
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.outreach.crm import Called
from viska_pipeline.realestate.ranking import plans
from viska_pipeline.realestate.ranking.call_list import NUMBER_ORDER

WORKFLOW = "call-outcome"
_DOUBLE_PRESS = timedelta(minutes=1)
_JUST_BEGUN = timedelta(minutes=15)


@dataclass(frozen=True)
class Recorded:
    outcome_id: int
    lead_id: int
    duplicate: bool
    stage: str
    plan: str | None
    """`rest`, `call_back` or `done`; None when the lead keeps its place."""
    next_call_at: datetime | None
    obstacle: str | None
    """What will keep the lead off the call list at that time."""


def record(
    tx: Tx,
    asked: OutcomeRequest,
    source: str,
    settings: CallSettings,
    now: datetime,
    booking_id: int | None = None,
) -> Recorded:
    """`asked.at` must have its offset."""
    if asked.outcome == "call_back" and not asked.at:
        raise Refused("say when to call back")
    lead_id = naming.require_one(tx, asked)
    lock(tx, f"outcomes:{lead_id}")
    if not booking_id and (repeated := _find_repeat(tx, lead_id, asked, now)):
        return describe(tx, repeated, lead_id, duplicate=True)
    # The calendar has judged a booking's time, and may confirm it late.
    if asked.at and not booking_id:
        _require_future(asked.outcome, asked.at, now)
    phone = _choose_phone(tx, lead_id, asked, now)
    before = store.read_outcomes(tx, lead_id)
    after = [*(each["outcome"] for each in before), asked.outcome]
    stage = rules.find_stage(after)
    deal_id = opening.find_or_open(tx, lead_id, asked.outcome, to_cents(asked.amount), now)
    outcome_id = value(
        tx,
        """
        INSERT INTO call_outcomes (
            lead_id, phone, outcome, due_at, amount_cents, note, source, request_id, stage_id,
            booking_id, occurred_at, deal_id
        ) VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s) RETURNING outcome_id
        """,
        [
            *(lead_id, phone, asked.outcome, asked.at, to_cents(asked.amount), asked.note, source),
            *(asked.request_id, phone and _write_stage(tx, phone, asked, stage, now)),
            *(booking_id, now, deal_id),
        ],
    )
    if asked.outcome == "do_not_contact":
        # Opt out whoever spoke. If that was at no number of the owner's, bar the owner by the lead.
        if phone:
            consent.opt_out(tx, people.identify(tx, Identity(phone=phone), now), BY_OUTCOME, now)
        ban_unless_barred(tx, lead_id, now)
    elif phone:
        mark_phone(tx, lead_id, phone, asked.outcome, now)
    held_until = value(tx, "SELECT due_at FROM call_plans WHERE lead_id = %s", [lead_id])
    if plan := rules.make_plan(after, asked.at, held_until, settings, now):
        follow(tx, lead_id, plan, asked.outcome.replace("_", " "))
    recorded = describe(tx, outcome_id, lead_id)
    if asked.outcome == "call_back" and asked.at:
        _require_reachable(tx, lead_id, asked.at)
    events.count(tx, WORKFLOW, {"call_outcomes": 1}, now)
    recount(tx, before, store.read_outcomes(tx, lead_id))
    return recorded


def _require_future(outcome: str, at: datetime, now: datetime) -> None:
    earliest = {"call_back": now, "appointment": now - _JUST_BEGUN}.get(outcome)
    if earliest and at <= earliest:
        raise Refused("that time has passed; choose one in the future")


def _require_reachable(tx: Tx, lead_id: int, at: datetime) -> None:
    """Asked last, since a call back lifts some bars. The refusal undoes the transaction."""
    verdict = promises.judge(tx, [lead_id], at).get(lead_id)
    if verdict and verdict.answer == "no":
        remedy = f"; {verdict.remedy}" if verdict.remedy else ""
        raise Refused(f"this lead may not be called back ({verdict.reason}){remedy}")


def recount(tx: Tx, before: list[dict[str, Any]], after: list[dict[str, Any]]) -> None:
    """Keep the counters equal to the funnel: each lead counts once, on the day it got that far."""
    was, is_now = (set(rules.find_firsts(each).items()) for each in (before, after))
    for change, firsts in ((-1, was - is_now), (1, is_now - was)):
        for measure, at in firsts:
            events.count(tx, WORKFLOW, {measure: change}, at)


def follow_booking(
    tx: Tx, booking_id: int, starts_at: datetime | None, settings: CallSettings, now: datetime
) -> None:
    """A booking has moved or, with no time, is cancelled: then its lead is due a call at once."""
    query = "SELECT lead_id FROM call_outcomes WHERE booking_id = %s"
    before = store.read_outcomes(tx, value(tx, query, [booking_id]))
    changed = tx.execute(
        "UPDATE call_outcomes SET due_at = coalesce(%s, due_at), withdrawn_at = %s"
        " WHERE booking_id = %s RETURNING outcome_id, lead_id, stage_id",
        [starts_at, None if starts_at else now, booking_id],
    )
    for outcome_id, lead_id, stage_id in changed.fetchall():
        standing = store.read_outcomes(tx, lead_id)
        recount(tx, before, standing)
        words = [each["outcome"] for each in standing]
        if not starts_at and rules.find_stage(words) != "appointment":
            history.withdraw_appointment(tx, stage_id)
        if any(
            each["outcome_id"] > outcome_id and each["outcome"] not in rules.UNANSWERED
            for each in standing
        ):
            continue
        plan = rules.make_plan([*words, "appointment"], starts_at, None, settings, now)
        if plan and plan.kind == "call_back":
            reason = "appointment" if starts_at else "the appointment was cancelled"
            follow(tx, lead_id, plan if starts_at else plan._replace(due_at=now), reason)


def _find_repeat(tx: Tx, lead_id: int, asked: OutcomeRequest, now: datetime) -> int | None:
    if asked.request_id:
        query = "SELECT outcome_id, lead_id, outcome FROM call_outcomes WHERE request_id = %s"
        earlier = tx.execute(query, [asked.request_id]).fetchone()
        if earlier and earlier[1:] != (lead_id, asked.outcome):
            raise Refused("that request_id was used for another outcome")
        return earlier[0] if earlier else None
    for last in store.read_outcomes(tx, lead_id)[-1:]:
        said = (asked.outcome, asked.at, to_cents(asked.amount), asked.note)
        # With no phone named, a second "wrong number" would poison the lead's next number too.
        if (
            said == (last["outcome"], last["due_at"], last["amount_cents"], last["note"])
            and naming.phone_of(asked) in (None, last["phone"])
            and now - last["occurred_at"] < _DOUBLE_PRESS
        ):
            return int(last["outcome_id"])
    return None


def find_offered(tx: Tx, lead_id: int, now: datetime) -> str | None:
    """The number that the call list shows for this lead."""
    query = f"""SELECT lead_id, p.phone FROM lead_phones AS p JOIN leads AS l USING (lead_id)
        WHERE lead_id = %s ORDER BY {NUMBER_ORDER}"""
    numbers = tx.execute(query, [lead_id]).fetchall()
    judged = zip(numbers, verdicts.ask_many(tx, "dial", now, numbers), strict=True)
    return next((phone for (_, phone), verdict in judged if verdict.offered), None)


def _choose_phone(tx: Tx, lead_id: int, asked: OutcomeRequest, now: datetime) -> str | None:
    best: str | None = value(tx, "SELECT phone FROM leads WHERE lead_id = %s", [lead_id])
    phone = naming.phone_of(asked) or find_offered(tx, lead_id, now) or best
    query = "SELECT true FROM lead_phones WHERE lead_id = %s AND phone = %s"
    if asked.outcome == "wrong_number" and not value(tx, query, [lead_id, phone]):
        raise Refused(f"give the phone that was wrong: one of lead {lead_id}'s own")
    return phone


def _write_stage(tx: Tx, phone: str, asked: OutcomeRequest, stage: str, now: datetime) -> int:
    contact = people.identify(tx, Identity(phone=phone), now)
    call = Called(contact.identity, "outbound", connected=asked.outcome != "no_answer")
    call = store.join_recent_call(tx, contact.contact_id, call, "call_outcomes", now)
    store.end_alerts(tx, contact.contact_id, now)
    moved = None if asked.outcome in rules.UNANSWERED else stage
    call = replace(call, summary=asked.note, stage=moved)
    return history.record_call(tx, contact.contact_id, call, now, None, confirmed=True)


def ban_unless_barred(tx: Tx, lead_id: int, now: datetime) -> None:
    plans.clear(tx, lead_id)
    if verdicts.ask(tx, "trace", now, lead_id=lead_id).answer != "no":
        plans.finish(tx, lead_id, facts.BANNED)


def mark_phone(tx: Tx, lead_id: int, phone: str, outcome: str, now: datetime) -> None:
    status, outranks = {
        "no_answer": ("no_answer", []),
        "wrong_number": ("wrong", ["no_answer", "correct", "dead"]),
    }.get(outcome, ("correct", ["no_answer", "dead"]))
    changed = marks.set_phone_status(tx, lead_id, phone, status, outranks)
    if outcome == "wrong_number":
        wrong_numbers.report(tx, phone, BY_OUTCOME, now)
    elif changed and status == "correct":
        routing.redecide(tx, [lead_id], "a call", now)


def follow(tx: Tx, lead_id: int, plan: rules.Plan, reason: str) -> None:
    if plan.due_at:
        (plans.rest if plan.kind == "rest" else plans.call_back)(tx, lead_id, plan.due_at, reason)
    else:
        plans.finish(tx, lead_id, reason)


def describe(tx: Tx, outcome_id: int, lead_id: int, *, duplicate: bool = False) -> Recorded:
    stage = rules.find_stage([each["outcome"] for each in store.read_outcomes(tx, lead_id)])
    planned = rows(tx, "SELECT plan, due_at FROM call_plans WHERE lead_id = %s", [lead_id])
    plan, due_at = planned[0].values() if planned else (None, None)
    obstacle = due_at and promises.find_obstacle(tx, lead_id, plan, due_at)
    return Recorded(outcome_id, lead_id, duplicate, stage, plan, due_at, obstacle)
