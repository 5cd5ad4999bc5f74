"""The send gate: whether a person may be reached, and when."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from viska_pipeline.realestate.permission import hours

Reach = Literal["sms", "email", "call"]

# An enquiry exempts a number from the do-not-call rules for three months.
ENQUIRY_LASTS = timedelta(days=90)

_BARS = {
    "opt_out": "opted out",
    "wrong_number": "wrong number",
    "internal": "on the do-not-contact list",
    "litigator": "litigator",
    "owner_opt_out": "opted out at another number or address",
    "owner_internal": "on the do-not-contact list at another number or address",
    "owner_litigator": "a litigator at another number or address",
    "held": "held for a doubtful refusal",
    "owner_held": "held for a doubtful refusal",
}
_LISTED = "on a do-not-call list, with no consent"
_UNSCRUBBED = "not scrubbed in the last 31 days, and no consent"
_NO_CONSENT = "no consent to be texted"
# The bars that a later consent or scrub lifts.
LIFTABLE = (_LISTED, _UNSCRUBBED, _NO_CONSENT)


@dataclass(frozen=True)
class Standing:
    """What is on record about one person's phone and email."""

    phone: str | None = None
    email: str | None = None
    marks: frozenset[str] = frozenset()
    """Kinds of suppression on either, `dead` or `landline` for the phone, and `owner_KIND` for a
    refusal at any of an owner's numbers or addresses."""
    scrubbed: bool = False
    """Against the national list, in the last 31 days."""
    consented: bool = False
    has_texted: bool = False
    enquired_at: datetime | None = None
    zip_codes: tuple[str, ...] = ()


class Refusal(NamedTuple):
    reason: str
    until: datetime | None = None
    """When to ask again. None means that waiting will not help."""


def judge(who: Standing, reach: Reach, now: datetime, need_consent: bool) -> Refusal | None:
    if reason := find_bar(who, reach, now, need_consent):
        return Refusal(reason)
    opening = find_opening(who, now)
    if opening is None:
        return Refusal("no hour is daytime in every place where they may be")
    return Refusal("outside the recipient's hours", opening) if opening > now else None


def find_opening(who: Standing, now: datetime) -> datetime | None:
    return hours.next_opening(now, hours.find_zones(who.phone, who.zip_codes))


def find_suppression(who: Standing) -> str | None:
    """Why nothing at all may reach this person."""
    return next((reason for mark, reason in _BARS.items() if mark in who.marks), None)


def find_bar(who: Standing, reach: Reach, now: datetime, need_consent: bool) -> str | None:
    """The gate, hours aside."""
    if reason := find_suppression(who):
        return reason
    if reach == "email":
        return "no email address" if not who.email else "bounced" if "bounce" in who.marks else None
    if not who.phone:
        return "no phone number"
    if "dead" in who.marks and not who.has_texted:
        return "the number is dead"
    if not (who.consented or (who.enquired_at and now - who.enquired_at <= ENQUIRY_LASTS)):
        if "dnc" in who.marks:
            return _LISTED
        if not who.scrubbed:
            return _UNSCRUBBED
    if reach == "sms" and not who.has_texted:
        if "landline" in who.marks:
            return "a landline"
        if need_consent and not who.consented:
            return _NO_CONSENT
    return None
