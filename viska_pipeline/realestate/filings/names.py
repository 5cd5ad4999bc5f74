"""Compares people and companies across filings and rolls."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz

from viska_pipeline.realestate.leads.owners import Owner, parse_owner

_INSTITUTION = re.compile(
    r"\b(?:BANK|BANCORP|MORTGAGE|MTG|LENDING|LOANS?|CREDIT UNION|SAVINGS|FSB"
    r"|N A$|SERVICING|ASSOCIATION|ASSN|HOA|POA|OWNERS|HOMEOWNERS|MERS|IRS"
    r"|INTERNAL REVENUE|TREASURY|UNITED STATES|COMPTROLLER|WORKFORCE|COMMISSION|TEXAS STATE"
    r"|(?:STATE|CITY|COUNTY) OF|(?:COUNTY|CITY OF|STATE OF|PUBLIC)$|ISD|SUBSTITUTE|SUB TR"
    r"|ATTORNEYS?|ATTY|ESQ|LAW (?:FIRM|OFFICES?|GROUP)|PLLC|LLP|TITLE CO\w*|TRUST CO\w*"
    r"|(?:FANNIE|GINNIE) MAE|FREDDIE MAC|SECRETARY OF|URBAN DEVELOPMENT)\b"
)
_MAY_LEND = re.compile(
    r"\b(?:FUNDING|FINANCE|FINANCIAL|CREDIT|RECOVERY|RECEIVABLES|USA|DISTRICT)\b"
)
_COMPANY_FORM = re.compile(r"\b(?:THE|L L C|L P|LLC|LP|LTD|INC|CORP|CORPORATION|CO|COMPANY)\b")
_NOT_MIDDLE = re.compile(r"AND|ET\w*|EST|ESTATE|DECD|DECEASED|TRUST\w*|TR|JR|SR|II|III|LIFE|AKA")
_GENERATION = re.compile(r"\b(?:JR|SR|II|III|IV)\b")
_ALIKE = 80


class Person(NamedTuple):
    key: str
    initial: str = ""
    """Of the middle name."""


def spell(text: str) -> str:
    """Capitals, digits and single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[A-Z0-9]+|&", text.upper().replace("'", "")))


@lru_cache(maxsize=16384)
def read_owner(name: str, read_by: str) -> Owner:
    """Indexes put the surname first, and documents last. A tax roll may do either."""
    return parse_owner(
        unicodedata.normalize("NFC", name), {"index": True, "tax roll": None}.get(read_by, False)
    )


def is_institution(name: str) -> bool:
    """A lender, association, tax authority, trustee or law firm: never a lead."""
    return bool(_INSTITUTION.search(spell(name)))


def is_creditor(name: str) -> bool:
    """An institution, or a firm that is taken for one unless a document calls it the debtor."""
    return is_institution(name) or bool(_MAY_LEND.search(spell(name)))


def list_keys(owner: Owner) -> list[str]:
    """One key for the owner and one for a co-owner, equal however the name is ordered."""
    if not (owner.first_name and owner.last_name):
        key = _COMPANY_FORM.sub("", spell(owner.name)).replace(" ", "")[:80]
        return [key] if key else []
    keys = [_key(owner.last_name, owner.first_name)]
    if owner.co_owner:
        first, _, last = owner.co_owner.partition(" ")
        keys.append(_key(last, first))
    return keys


@lru_cache(maxsize=65536)
def _squeeze(name: str) -> str:
    return spell(name).replace(" ", "")[:40]


def _key(last: str, first: str) -> str:
    return f"{_squeeze(last)} {_squeeze(first)}"


@lru_cache(maxsize=16384)
def _list_people(owner: Owner) -> list[Person]:
    words = spell(owner.name).split()
    people = []
    for key in list_keys(owner):
        last, _, first = key.partition(" ")
        middle = "".join(words[words.index(first) + 1 :][:1]) if first in words else ""
        is_surname = len(middle) > 1 and middle in last
        is_name = middle.isalpha() and not is_surname and not _NOT_MIDDLE.fullmatch(middle)
        people.append(Person(key, middle[0] if is_name else ""))
    return people


def is_namesake(one: Owner, other: Owner) -> bool:
    """The same given name and surname, with no middle initial or generation to part them."""
    generations = [_GENERATION.findall(spell(owner.name)) for owner in (one, other)]
    if all(generations) and generations[0] != generations[1]:
        return False
    return any(
        a.key == b.key and (a.initial == b.initial or not (a.initial and b.initial))
        for a in _list_people(one)
        for b in _list_people(other)
    )


def is_kin(one: Owner, other: Owner) -> bool:
    """Near enough to confirm a match made on other grounds: a spouse, or a misread letter."""
    for a, b in ((one, other), (other, one)):
        words = spell(b.name).split()
        targets = [*words, *map("".join, pairwise(words)), *list_keys(b)]
        for key in list_keys(a):
            surname = key.partition(" ")[0]
            if any(fuzz.ratio(surname, target.partition(" ")[0]) >= _ALIKE for target in targets):
                return True
    return False
