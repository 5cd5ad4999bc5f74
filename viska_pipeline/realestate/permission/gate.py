"""The verdict: whether a person may be reached, for one purpose and at one time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from viska_pipeline.realestate.permission import hours, rules
from viska_pipeline.realestate.permission.rules import Answer, Purpose

# How the outbox names a purpose.
Reach = Literal["sms", "email", "call"]
PURPOSE_OF: dict[Reach, Purpose] = {"sms": "text", "email": "email", "call": "dial"}

# The reasons that a later consent or scrub lifts.
LIFTABLE = (rules.LISTED.reason, rules.UNSCRUBBED.reason, rules.NO_CONSENT.reason)


@dataclass(frozen=True)
class Standing:
    """What is on record about one person's phone and email."""

    phone: str | None = None
    email: str | None = None
    marks: frozenset[str] = frozenset()
    """The facts that `rules.RULES` names."""
    zip_codes: tuple[str, ...] = ()
    screening: str | None = None


class Verdict(NamedTuple):
    answer: Answer
    reason: str | None = None
    remedy: str | None = None
    until: datetime | None = None
    """Set when only the hour is wrong."""
    screening: str | None = None
    """Of a phone: the consent or the scrub that it rests on."""

    @property
    def offered(self) -> bool:
        """Lists and exports are made ahead of the call, so the hour does not count."""
        return self.answer == "yes" or self.until is not None

    @property
    def awaits_scrub(self) -> bool:
        return self.reason == rules.UNSCRUBBED.reason


def judge_any_hour(who: Standing, purpose: Purpose, *more_marks: str) -> Verdict:
    held = (mark for mark, has in (("has_phone", who.phone), ("has_email", who.email)) if has)
    if rule := rules.find_rule(who.marks.union(held, more_marks), purpose):
        return Verdict(rule.answer, rule.reason, rule.remedy, screening=who.screening)
    return Verdict("yes", screening=who.screening)


def judge(who: Standing, purpose: Purpose, now: datetime, *more_marks: str) -> Verdict:
    """`more_marks` are those that only the asker knows: `cold_texts_allowed` and `answering`."""
    verdict = judge_any_hour(who, purpose, *more_marks)
    if verdict.answer != "yes" or purpose in ("mail", "trace"):
        return verdict
    opening = find_opening(who, now)
    if opening is None:
        reason = "no hour is daytime in every place where they may be"
        return verdict._replace(answer="no", reason=reason, remedy="write to them instead")
    if opening > now:
        reason, remedy = "outside the recipient's hours", "wait for their daytime"
        return Verdict("not_yet", reason, remedy, opening, who.screening)
    return verdict


def find_opening(who: Standing, now: datetime) -> datetime | None:
    places = who.phone, who.zip_codes
    return hours.next_opening(now, hours.find_zones(*places), hours.find_closing(*places))


def find_suppression(who: Standing) -> str | None:
    """Why nothing at all may reach this person."""
    barring = (rule for rule in (*rules.BARS, *rules.HOLDS) if rule.mark in who.marks)
    return next((rule.reason for rule in barring), None)
