"""What an outcome does to a lead's stage, and to its place on the call list."""

from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.realestate.calls.settings import CallSettings

UNANSWERED = ("no_answer", "wrong_number")
STAGES = ("new", "contacted", "replied", "appointment", "offer", "contract", "closed")
_WON = ("contract", "closed")

# Taking one of these back lets a person be reached again, so it needs a reason.
BARRING = ("wrong_number", "do_not_contact")
# The outcomes that show a lead to have got as far as each measure. A contract is an offer taken.
MEASURED = {
    "appointments": ("appointment",),
    "offers": ("offer", *_WON),
    "contracts": _WON,
    "closings": ("closed",),
}
_AS_OUTCOME = {
    "sent": "no_answer",
    "heard": "call_back",
    "declined": "not_interested",
    "opted_out": "do_not_contact",
}


class Plan(NamedTuple):
    kind: Literal["rest", "call_back", "done"]
    due_at: datetime | None = None


def find_stage(outcomes: Sequence[str], stage: str = "new") -> str:
    """Outcomes come oldest first. Only a no sets a lead back, and a later yes undoes that."""
    for outcome in outcomes:
        step = "contacted" if outcome in UNANSWERED else outcome.replace("call_back", "replied")
        if step in ("not_interested", "do_not_contact"):
            stage = stage if stage == "closed" else "not_interested"
        elif stage == "not_interested":
            stage = stage if step == "contacted" else step
        else:
            stage = max(stage, step, key=STAGES.index)
    return stage


def find_firsts(outcomes: Sequence[Mapping[str, Any]]) -> dict[str, datetime]:
    """When a lead first reached each measure, by its standing outcomes, oldest first."""
    return {
        measure: each["occurred_at"]
        for each in reversed(outcomes)
        for measure, words in MEASURED.items()
        if each["outcome"] in words
    }


def measure(
    outcomes: Sequence[Mapping[str, Any]], touches: Sequence[Mapping[str, Any]]
) -> tuple[str, dict[str, datetime]]:
    """A lead's stage, and when it first reached each measure. Both lists come oldest first.

    Touches are messages, and calls with no outcome. They can take a lead as far as `replied`.
    """
    # A contract that fell through was signed, but the lead is no longer under one.
    said = ((each["outcome"], each["fell_through"]) for each in outcomes)
    stage = find_stage(["offer" if word == "contract" and fell else word for word, fell in said])
    if stage in ("new", "contacted"):
        stage = find_stage([_AS_OUTCOME[each["kind"]] for each in touches], stage)
    talks = [each for each in outcomes if each["outcome"] not in (*UNANSWERED, "do_not_contact")]
    talks += [each for each in touches if each["kind"] in ("heard", "declined")]
    firsts = find_firsts(outcomes)
    for name, counted in (("contacts", [*outcomes, *touches]), ("conversations", talks)):
        if counted:
            firsts[name] = min(each["occurred_at"] for each in counted)
    return stage, firsts


def make_plan(
    outcomes: Sequence[str],
    at: datetime | None,
    held_until: datetime | None,
    settings: CallSettings,
    now: datetime,
) -> Plan | None:
    """The plan after the last of `outcomes`, or None where the standing one holds."""
    outcome, stage = outcomes[-1], find_stage(outcomes)
    if outcome == "call_back":
        return Plan("call_back", at)
    if [each for each in outcomes if each not in UNANSWERED][-1:] == ["do_not_contact"]:
        # The bar keeps the lead off the list.
        return None
    if outcome == "wrong_number":
        # The lead's next number takes its place.
        return None
    if outcome == "no_answer" and held_until and held_until > now:
        return None
    if stage in _WON:
        return Plan("done")
    if outcome == "not_interested":
        return Plan("rest", _morning(now, settings.not_interested_days))
    if outcome != "no_answer":
        return Plan("call_back", _morning(max(at or now, now), settings.follow_up_days))
    missed = len(list(takewhile("no_answer".__eq__, reversed(outcomes))))
    again = _morning(now, settings.no_answer_days[:missed][-1])
    # Somebody who has talked to us stays ahead of those who never have.
    return Plan("call_back" if stage in ("replied", "appointment", "offer") else "rest", again)


def _morning(moment: datetime, days_later: int) -> datetime:
    """Midnight, so that a list exported before work has the lead."""
    day = day_of(moment) + timedelta(days=days_later)
    return datetime.combine(day, time(), CHICAGO)
