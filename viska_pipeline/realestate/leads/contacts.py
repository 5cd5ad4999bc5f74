"""Phones and email addresses: their one spelling, and whether one may be used."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Literal

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.permission import rules

LineType = Literal["mobile", "landline", "voip"]
Relation = Literal["owner", "relative", "resident", "other"]
PhoneStatus = Literal["correct", "no_answer", "wrong", "dead"]
SuppressionKind = Literal["opt_out", "wrong_number", "internal", "litigator", "bounce", "dnc"]


@dataclass(slots=True)
class Phone:
    """A row of `lead_phones`. `phone` is E.164, and a `dnc` of None means unscreened."""

    phone: str
    line_type: LineType | None = None
    person: str | None = None
    relation: Relation = "owner"
    status: PhoneStatus | None = None
    dnc: bool | None = None
    litigator: bool | None = None
    scrub_date: date | None = None
    consent_source: str | None = None
    consent_at: datetime | None = None
    unusable: str | None = None

    @property
    def contact(self) -> str:
        return self.phone


@dataclass(slots=True)
class Email:
    """A row of `lead_emails`."""

    email: str
    person: str | None = None
    relation: Relation = "owner"
    status: Literal["valid", "risky", "invalid"] | None = None
    unusable: str | None = None

    @property
    def contact(self) -> str:
        return self.email


_AMERICAN = re.compile(
    r"(?<![\d+])(?:\+?1[-. ]*)?\(?([2-9]\d\d)[-.,/)– ]*([2-9]\d\d)[-.,– ]*(\d{4})(?!\d)",
    re.ASCII,
)
_FOREIGN = re.compile(r"\+[2-9][\d ().-]{6,20}")
_SPREADSHEET = re.compile(r"(\d)[.,](\d{9,10})E\+?(?:0?9|10)|(1?[,. ]?\d(?:[,. ]\d{3}){3})", re.I)
_EMAIL = re.compile(r"[\w.%+'-]{1,64}@(?:[^\W_][\w-]{0,62}\.)+[^\W\d_]{2,24}")


def read_phones(text: str) -> list[str]:
    """Every dialable number in a cell, as E.164. Extensions and remarks are left behind."""
    if plain := _AMERICAN.fullmatch(text):
        area, exchange, line = plain.groups()
        return [f"+1{area}{exchange}{line}"] if _is_area_code(area) else []
    if text.startswith("+") and (foreign := _FOREIGN.match(text)):
        return _read_foreign(foreign[0])
    found = _AMERICAN.findall(text)
    if not found and (number := _SPREADSHEET.fullmatch(text)):
        found = _AMERICAN.findall(re.sub(r"\D", "", "".join(filter(None, number.groups()))))
    return [f"+1{area}{exchange}{line}" for area, exchange, line in found if _is_area_code(area)]


def read_phone(text: str) -> str | None:
    return next(iter(read_phones(text)), None)


def require_phone(typed: str) -> str:
    if len(phones := read_phones(typed.strip()[:100])) != 1:
        raise Refused("give one phone number that can be dialled, with its area code")
    return phones[0]


@cache
def _is_area_code(digits: str) -> bool:
    # Asking the library about every number would take longer than the rest of an import.
    import phonenumbers

    return digits[0] > "1" and phonenumbers.is_valid_number(
        phonenumbers.parse(f"+1{digits}2345678")
    )


def _read_foreign(text: str) -> list[str]:
    import phonenumbers

    numbers = (match.number for match in phonenumbers.PhoneNumberMatcher(text, None))
    return [phonenumbers.format_number(n, phonenumbers.PhoneNumberFormat.E164) for n in numbers]


def read_emails(text: str) -> list[str]:
    return [email.lstrip("'.") for email in _EMAIL.findall(text[:1000].lower())]


_NO_KINDS: frozenset[str] = frozenset()
_STATUS_MARKS = {"wrong": "wrong_number", "dead": "dead", "invalid": "bounce"}


def judge_contact(
    contact: Phone | Email, suppressed: Collection[str], owner_deceased: bool
) -> str | None:
    """Why this is no way to reach the seller, or None when it is one.

    `suppressed` holds the kinds of suppression on the contact. Only the verdict's "no" closes a
    door: a lead keeps its place through a "not yet".
    """
    kinds = frozenset(suppressed) if suppressed else _NO_KINDS
    relation, status = contact.relation, contact.status
    if isinstance(contact, Email):
        return _find_no("email", kinds, relation, status, owner_deceased)
    dnc, litigator, consented = contact.dnc, contact.litigator, contact.consent_at is not None
    return _find_no("dial", kinds, relation, status, owner_deceased, dnc, litigator, consented)


@cache
def _find_no(
    purpose: rules.Purpose,
    kinds: frozenset[str],
    relation: str,
    status: str | None,
    deceased: bool,
    dnc: bool | None = None,
    litigator: bool | None = None,
    consented: bool = False,
) -> str | None:
    flags = {"deceased": deceased, "dnc": dnc, "litigator": litigator, "consented": consented}
    by_status = _STATUS_MARKS.get(status or "", status or "")
    marks = {"has_phone", "has_email", relation, by_status, *filter(flags.get, flags)}
    # That it reached a stranger matters most: they spoke for nobody on the lead.
    rule = rules.find_rule(kinds & {"wrong_number"} or kinds | marks, purpose)
    if rule is None or rule.answer != "no":
        return None
    if rule.mark == by_status and by_status not in kinds:
        return f"marked {status}"
    return "do not call" if rule is rules.LISTED else rule.reason
