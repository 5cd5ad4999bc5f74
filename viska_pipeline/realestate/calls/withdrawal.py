"""Take an outcome back, and leave the lead as if it had never been recorded."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import NotFound, Refused
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.calls import naming, outcomes, store
from viska_pipeline.realestate.calls.requests import OutcomeRequest
from viska_pipeline.realestate.calls.rules import outcomes as rules
from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.contacts import consent, wrong_numbers
from viska_pipeline.realestate.leads import marks, routing
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.ranking import plans

_CALL_IS_KNOWN = """
SELECT crm_message_id IS NOT NULL OR inbox_id IS NOT NULL OR direction = 'inbound'
    OR EXISTS (SELECT FROM call_alerts WHERE stage_id = s.stage_id)
    OR EXISTS (SELECT FROM call_transcripts WHERE stage_id = s.stage_id)
    OR EXISTS (SELECT FROM call_outcomes WHERE stage_id = s.stage_id)
FROM stage AS s WHERE stage_id = %s
"""


def load(tx: Tx, outcome_id: int) -> dict[str, Any]:
    """`event_id` is that of its booking, while the calendar holds it."""
    query = """
        SELECT o.*, b.event_id FROM call_outcomes AS o
        LEFT JOIN bookings AS b ON b.booking_id = o.booking_id AND b.status = 'booked'
        WHERE outcome_id = %s
    """
    if not (found := rows(tx, query, [outcome_id])):
        raise NotFound("no outcome has that id")
    return found[0]


def find_newest(tx: Tx, asked: OutcomeRequest) -> int:
    lead_id = naming.require_one(tx, asked)
    for each in reversed(store.read_outcomes(tx, lead_id)):
        if each["outcome"] == asked.outcome:
            return int(each["outcome_id"])
    raise Refused(f"lead {lead_id} has no such outcome")


def withdraw(
    tx: Tx, outcome_id: int, reason: str | None, settings: CallSettings, now: datetime
) -> outcomes.Recorded:
    """Cancel its booking first, if it has one. A repeat changes nothing."""
    lead_id = load(tx, outcome_id)["lead_id"]
    lock(tx, f"outcomes:{lead_id}")
    taken = load(tx, outcome_id)
    if taken["withdrawn_at"] and taken["withdrawn_reason"] is not None:
        return outcomes.describe(tx, outcome_id, lead_id, duplicate=True)
    reason = (reason or "").strip()
    if taken["outcome"] in rules.BARRING and not reason:
        raise Refused("say why: taking this back lets the person be called again")
    before = store.read_outcomes(tx, lead_id)
    tx.execute(
        "UPDATE call_outcomes SET withdrawn_at = %s, withdrawn_reason = %s, stage_id = NULL"
        " WHERE outcome_id = %s",
        [now, reason, outcome_id],
    )
    standing = store.read_outcomes(tx, lead_id)
    if taken["phone"]:
        _restore_phone(tx, taken, standing, reason, now)
    _restate_calls(tx, taken["stage_id"], standing)
    replan(tx, lead_id, standing, settings)
    events.count(tx, outcomes.WORKFLOW, {"call_outcomes": -1}, taken["occurred_at"])
    outcomes.recount(tx, before, standing)
    return outcomes.describe(tx, outcome_id, lead_id)


def _restore_phone(
    tx: Tx, taken: dict[str, Any], standing: list[dict[str, Any]], reason: str, now: datetime
) -> None:
    lead_id, phone, word = taken["lead_id"], taken["phone"], taken["outcome"]
    query = (
        "SELECT true FROM call_outcomes WHERE (phone, outcome) = (%s, %s) AND withdrawn_at IS NULL"
    )
    if word in rules.BARRING and value(tx, query, [phone, word]):
        return
    if word == "wrong_number":
        wrong_numbers.take_back(tx, phone, reason, now)
    elif word == "do_not_contact":
        consent.opt_in(tx, consent.find_entered(tx, phone, "opt_out"), reason, now)
    else:
        marks.clear_phone_status(tx, lead_id, phone, word if word == "no_answer" else "correct")
    for each in standing:
        if each["phone"] == phone and each["outcome"] not in rules.BARRING:
            outcomes.mark_phone(tx, lead_id, phone, each["outcome"], now)
    routing.redecide(tx, [lead_id], "an outcome was withdrawn", now)


def _restate_calls(tx: Tx, stage_id: int | None, standing: list[dict[str, Any]]) -> None:
    """A call that only this outcome vouched for goes. Later ones no longer carry its stage."""
    if stage_id and value(tx, _CALL_IS_KNOWN, [stage_id]):
        history.restate_call(tx, stage_id, None)
    elif stage_id:
        history.drop_call(tx, stage_id)
    words = []
    for each in standing:
        words.append(each["outcome"])
        if each["stage_id"] and each["outcome"] not in rules.UNANSWERED:
            history.restate_call(tx, each["stage_id"], rules.find_stage(words))


def replan(tx: Tx, lead_id: int, standing: list[dict[str, Any]], settings: CallSettings) -> None:
    """Make each outcome's plan again, as of its own time."""
    plans.clear(tx, lead_id)
    words, held_until = [], None
    for each in standing:
        words.append(word := each["outcome"])
        if word == "do_not_contact":
            held_until = None
            outcomes.ban_unless_barred(tx, lead_id, each["occurred_at"])
        if plan := rules.make_plan(
            words, each["due_at"], held_until, settings, each["occurred_at"]
        ):
            held_until = plan.due_at
            outcomes.follow(tx, lead_id, plan, word.replace("_", " "))
