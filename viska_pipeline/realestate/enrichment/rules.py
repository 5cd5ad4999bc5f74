"""Whose a number is, what a trace came to, and when a scrub or a match rate can be trusted."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rapidfuzz.distance import OSA

from viska_pipeline.realestate.enrichment.vendors import FoundPerson
from viska_pipeline.realestate.leads.contact_columns import read_line_type
from viska_pipeline.realestate.leads.contacts import Email, Phone, Relation, read_emails, read_phone


class KnownOwner(NamedTuple):
    first_name: str | None
    last_name: str | None
    co_owner: str | None


def _words(name: str | None) -> list[str]:
    plain = unicodedata.normalize("NFKD", name or "").encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z]+", plain.lower().replace("'", ""))
    return [word for word in words if word not in ("jr", "sr", "ii", "iii", "de", "la", "van")]


def _is_same_given_name(one: list[str], other: list[str]) -> bool:
    """`Chris` is `Christopher`, but `Daniel` is not `Daniela`."""
    if not (one and other):
        return False
    short, long = sorted((one[0], other[0]), key=len)
    return short == long or (
        len(short) >= 3 and len(long) - len(short) > 2 and long.startswith(short)
    )


def find_relation(person: FoundPerson, owner: KnownOwner) -> Relation:
    """The name on the record outranks the vendor's guess: a house may have changed hands."""
    given, surnames = _words(person.first_name), set(_words(person.last_name))
    co_owner = _words(owner.co_owner)
    family = bool(surnames & set(_words(owner.last_name)))
    if person.relative and not person.property_owner:
        return "relative"
    if family and _is_same_given_name(given, _words(owner.first_name)):
        return "owner"
    if surnames & set(co_owner[1:]) and _is_same_given_name(given, co_owner):
        return "owner"
    if person.property_owner and (family or not surnames or not owner.last_name):
        return "owner"
    return "relative" if family else "other"


class Findings(NamedTuple):
    phones: list[Phone]
    emails: list[Email]
    owner_deceased: bool
    undialable: int


def gather_findings(people: Iterable[FoundPerson], owner: KnownOwner) -> Findings:
    phones, emails, undialable = [], [], 0
    owners_alive = []
    for person in people:
        relation = find_relation(person, owner)
        if relation == "owner":
            owners_alive.append(not person.deceased)
        if person.deceased:
            continue
        name = " ".join(filter(None, (person.first_name, person.last_name))) or None
        for found in person.phones:
            if number := read_phone(found.number):
                phone = Phone(number, read_line_type(found.type or ""), name, relation)
                phone.dnc, phone.litigator = found.dnc, person.litigator or found.tcpa
                phones.append(phone)
            else:
                undialable += 1
        emails += [Email(e, name, relation) for text in person.emails for e in read_emails(text)]
    return Findings(phones, emails, bool(owners_alive) and not any(owners_alive), undialable)


def judge_trace(findings: Findings, lead_has_phone: bool) -> str:
    """The logbook's outcome, once the findings have been added to the lead."""
    if lead_has_phone and findings.phones:
        return "matched"
    working = [phone for phone in findings.phones if phone.status != "dead"]
    if any(phone.relation == "owner" for phone in working):
        return "unusable"
    if working:
        return "not_owner"
    return "phone_invalid" if findings.phones or findings.undialable else "no_match"


LEAST_ATTEMPTS = 20
_LEAST_MATCH_RATE = 0.10
_LEAST_SHARE_OF_USUAL = 0.6


def judge_match_rate(latest: Mapping[str, int], usual: Mapping[str, int]) -> str | None:
    """How one provider's match rate has fallen, or None. A blocked page counts as a miss."""
    tried, tried_before = sum(latest.values()), sum(usual.values())
    if tried < LEAST_ATTEMPTS:
        return None
    rate = latest.get("matched", 0) / tried
    commonest = max(latest, key=lambda outcome: (outcome != "matched", latest[outcome]))
    told = f"matched {rate:.0%} of its last {tried} leads"
    if tried_before >= LEAST_ATTEMPTS:
        was = usual.get("matched", 0) / tried_before
        if rate < _LEAST_SHARE_OF_USUAL * was:
            return f"{told}, down from {was:.0%} (mostly {commonest})"
    return f"{told} (mostly {commonest})" if rate < _LEAST_MATCH_RATE else None


_MAIL_HOSTS = (
    *("gmail.com", "yahoo.com", "hotmail.com", "outlook.com", "icloud.com", "aol.com"),
    *("sbcglobal.net", "comcast.net", "att.net", "austin.rr.com"),
)
# One letter from a large host, and real.
_LOOKALIKES = ("mail.com", "email.com", "ymail.com", "cloud.com", "aon.com")


def suggest_email(email: str) -> str | None:
    """The same mailbox with a slip of the keys put right, if there is one."""
    box, _, host = re.sub(r"\.{2,}", ".", email).rpartition("@")
    if host not in (*_MAIL_HOSTS, *_LOOKALIKES):
        host = next((known for known in _MAIL_HOSTS if OSA.distance(host, known) == 1), host)
    mended = f"{box.strip('.')}@{host}"
    return mended if mended != email else None
