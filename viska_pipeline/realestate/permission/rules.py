"""The one table of rules on who may be contacted. It judges marks: facts that have a name."""

from datetime import timedelta
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

Purpose = Literal["dial", "text", "email", "mail", "trace"]
Answer = Literal["yes", "no", "not_yet"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)

# An enquiry exempts a number from the do-not-call rules for three months.
ENQUIRY_LASTS = timedelta(days=90)
# Of a written "not interested". One that is said on a call lasts `calls.not_interested_days`.
DECLINE_LASTS = timedelta(days=180)


class Rule(NamedTuple):
    mark: str | None
    """The rule applies to whoever has this mark or, with None, to everybody."""
    answer: Answer
    reason: str
    remedy: str | None = None
    purposes: tuple[Purpose, ...] = PURPOSES
    unless: tuple[str, ...] = ()


_BY_PHONE: tuple[Purpose, ...] = ("dial", "text")
_INVITED = ("consented", "enquired")
_ELSEWHERE = "at another number or address"
_OPT_IN = "if they ask to hear from you, run `viska contact opt-in`"
_CONSENT = "record their consent on the lead's page (`viska contact consent`)"
_ANOTHER = "press Trace on the lead's page to find another number (`viska prep start`)"
_TRACE = "press Trace on the lead's page (`viska prep start`)"
_DECIDE = "decide what they meant under Review, Replies (`viska contact decide`)"
CONFIRM = "if it proves to be the owner's, record the call's outcome"

# These stop everything, even a note to the CRM.
BARS = (
    Rule("opt_out", "no", "opted out", _OPT_IN),
    Rule("wrong_number", "no", "wrong number", _ANOTHER),
    Rule("internal", "no", "on the do-not-contact list"),
    Rule("litigator", "no", "litigator"),
    Rule("owner_opt_out", "no", f"opted out {_ELSEWHERE}", _OPT_IN),
    Rule("owner_internal", "no", f"on the do-not-contact list {_ELSEWHERE}"),
    Rule("owner_litigator", "no", f"a litigator {_ELSEWHERE}"),
    Rule("owner_banned", "no", "asked not to be contacted", "if they relent, record a call back"),
)
HOLDS = tuple(
    Rule(mark, "not_yet", "held for a doubtful refusal", _DECIDE) for mark in ("held", "owner_held")
)
LISTED = Rule("dnc", "no", "on a do-not-call list, with no consent", _CONSENT, _BY_PHONE, _INVITED)
UNSCRUBBED = Rule(
    None,
    "not_yet",
    "not scrubbed in the last 31 days, and no consent",
    "export the numbers to scrub from Calls (`viska export scrub`), have them checked,"
    " and import the result (`viska ingest dnc`)",
    _BY_PHONE,
    ("scrubbed", *_INVITED),
)
NO_CONSENT = Rule(
    None,
    "not_yet",
    "no consent to be texted",
    _CONSENT,
    ("text",),
    ("consented", "texted", "cold_texts_allowed"),
)

# The first that applies decides, so each no comes before any not yet.
RULES = (
    *BARS,
    Rule(None, "no", "no phone number", _TRACE, _BY_PHONE, ("has_phone",)),
    Rule(None, "no", "no email address", None, ("email",), ("has_email",)),
    Rule("bounce", "no", "bounced", "repair it with `POST /emailverify`", ("email",)),
    Rule("dead", "no", "the number is dead", _ANOTHER, _BY_PHONE, ("texted",)),
    Rule("no_mail", "no", "wants no mail", None, ("mail",)),
    LISTED,
    Rule("relative", "no", "a relative's", CONFIRM, unless=("correct", "deceased")),
    Rule("resident", "no", "a resident's", CONFIRM, unless=("correct",)),
    Rule("other", "no", "someone else's", CONFIRM, unless=("correct",)),
    Rule("landline", "no", "a landline", "call instead", ("text",), ("texted",)),
    *HOLDS,
    *(
        Rule(
            mark,
            "not_yet",
            "said that they are not interested",
            "wait, or record a call back if they change their mind",
            unless=("owner_in_talks", "answering"),
        )
        for mark in ("declined", "owner_declined")
    ),
    UNSCRUBBED,
    NO_CONSENT,
)


@lru_cache(10_000)
def find_rule(marks: frozenset[str], purpose: Purpose) -> Rule | None:
    """The rule that stands in the way, if any does."""
    for rule in RULES:
        applies = purpose in rule.purposes and (rule.mark is None or rule.mark in marks)
        if applies and marks.isdisjoint(rule.unless):
            return rule
    return None
