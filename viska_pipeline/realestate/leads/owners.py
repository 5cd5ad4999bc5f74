"""Read an owner's name as counties and list vendors write it."""

import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Literal, NamedTuple

from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads.street_words import capitalise

OwnerKind = Literal["person", "estate", "trust", "company", "government"]


class Owner(NamedTuple):
    """`name` is as the source gave it. A trust or an estate has names when it is a person's."""

    name: str
    kind: OwnerKind = "person"
    first_name: str | None = None
    last_name: str | None = None
    co_owner: str | None = None


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GIVEN = _words(files(__package__).joinpath("given_names.txt").read_text("ascii"))
_COMPANY = _words(
    """LLC LLP LP LTD INC CORP CORPORATION CO COMPANY PLLC PC LC INCORPORATED LIMITED HOLDINGS
    HOLDING PROPERTIES PROPERTY INVESTMENTS INVESTMENT INVESTORS PARTNERS PARTNERSHIP GROUP HOMES
    CAPITAL VENTURES VENTURE ENTERPRISES REALTY BANK MORTGAGE ASSOCIATION ASSN ASSOC ASSOCIATES HOA
    MINISTRIES BAPTIST METHODIST CATHOLIC FOUNDATION FUND BUILDERS DEVELOPMENT CONSTRUCTION RENTALS
    MANAGEMENT SERVICES SOLUTIONS ACQUISITIONS FINANCIAL APARTMENTS UNIVERSITY EQUITY REIT"""
)
_TRUST = _words("TRUST TRUSTS TRUSTEE TRUSTEES TR TRS TRST TTEE TTEES CO-TRUSTEE CO-TRUSTEES")
_ESTATE = _words("ESTATE EST DECEASED DECD HEIRS")
_FILLER = _words(
    """THE OF REVOCABLE IRREVOCABLE REV LIVING LIV LVG FAMILY LIFE ETAL MR MRS MS DR JR SR II III
    IV MD UNKNOWN"""
)
_PARTICLES = _words("DE DEL DELA LA LAS LOS VAN VON DER DEN DI DA MC ST SAN SANTA")
_GOVERNMENT = re.compile(
    r"\b(?:(?:CITY|COUNTY|STATE|TOWN|VILLAGE|SECRETARY|DEPT|DEPARTMENT) OF|ISD|DISTRICT|AUTHORITY"
    r"|UNITED STATES|COUNTY$)\b"
)
_COMPANY_PHRASE = re.compile(r"\b(?:L L C|L P|REAL ESTATE|CREDIT UNION|CHURCH OF|& SONS?)\b")
_REMARK = re.compile(r"\(.*?\)|(?:\bC/O|%|\bATTN|\bAKA|\bFKA|\bDATED|\bDTD)\b.*")
_ET = re.compile(r"\bET[ -](AL|UX|VIR)\b")
_JOINER = re.compile(r"&|\b(?:AND WIFE|AND HUSBAND|H/W|W/H|AND|ETUX|ETVIR)\b|[;/+]")
_COUNTY_STYLE = re.compile(r"\bET(?:AL|UX|VIR)\b|.\b(?:ESTATE OF|EST OF)$")
_MARK = re.compile(r"[\w-]+")
_NAME_WORD = re.compile(r"[^\W\d_][\w'’-]*")
_NOT_NAMES = _TRUST | _ESTATE | _FILLER
_SPECIAL = _COMPANY | _NOT_NAMES | _PARTICLES
_SPECIAL |= _words("AND ET ETUX ETVIR ISD DISTRICT AUTHORITY COUNTY STATES UNION AKA FKA L")


def parse_owner(text: str, surname_first: bool | None = None) -> Owner:
    """`surname_first` is the source's habit. Plain signs in the name itself outrank a guess."""
    upper = text.upper()
    words = upper.split()
    first: str | None
    last: str | None
    if _is_plain(words):
        first, last = _read_person(words, surname_first, text == upper)
        # A third quicker than `Owner(...)`.
        return tuple.__new__(Owner, (text, "person", first, last, None))

    plain = upper.replace(".", "")
    if "ET " in plain or "ET-" in plain:
        plain = _ET.sub(r"ET\1", plain)
    marks = frozenset(_MARK.findall(plain))
    plain, remarks = _REMARK.subn(" ", plain)
    plain = plain.strip()
    own_marks = _MARK.findall(plain) if remarks else marks
    if not _COMPANY.isdisjoint(own_marks) or _COMPANY_PHRASE.search(plain):
        return Owner(text, "company")
    if _GOVERNMENT.search(plain):
        return Owner(text, "government")
    kind: OwnerKind = "person"
    if marks & _TRUST:
        kind = "trust"
    elif marks & _ESTATE and "LIFE" not in marks:
        kind = "estate"
    if surname_first is None and _COUNTY_STYLE.search(plain):
        surname_first = True
    if plain.startswith(("ESTATE OF", "THE ")):
        surname_first = None
    first, last, co_owner = _read_people(plain, surname_first, text == upper)
    if kind == "trust" and ("FAMILY" in marks or any(map(str.isdigit, plain))) and not co_owner:
        first = first if first and _is_given(first.upper()) else None
    return Owner(text, kind, first, last, co_owner)


def join_owner(first: str | None, last: str | None, co_owner: str | None = None) -> Owner | None:
    """An owner from separate columns. Vendors put a company's name in either, or across both."""
    name = " ".join(filter(None, (first, last)))
    if not name:
        return None
    if not _is_plain(name.upper().split()):
        owner = parse_owner(name, surname_first=False)
        if owner.kind != "person":
            return owner._replace(co_owner=co_owner or owner.co_owner)
    return Owner(name, "person", first and _show(first), last and _show(last), co_owner)


def _is_plain(words: list[str]) -> bool:
    """Most names are two or three words that can only be a person's."""
    return 1 < len(words) < 4 and "".join(words).isalpha() and _SPECIAL.isdisjoint(words)


def find_name_order(column: Iterable[str]) -> bool | None:
    """Whether a column writes surnames first, or None when its names do not clearly agree."""
    votes = [_see_order(words) for cell in column if len(words := cell.upper().split()) in (2, 3)]
    ahead, behind = votes.count(True), votes.count(False)
    return ahead > behind if max(ahead, behind) > 4 * min(ahead, behind) + 4 else None


def has_given_name(text: str) -> bool:
    return any(map(_is_given, text.upper().replace(",", " ").split()))


def _is_given(word: str) -> bool:
    return word in _GIVEN or (not word.isascii() and header_key(word).upper() in _GIVEN)


def _see_order(words: list[str]) -> bool | None:
    if len(words) == 3 and (len(words[1]) == 1) != (len(words[2]) == 1):
        return len(words[2]) == 1
    leads, follows = _is_given(words[0]), _is_given(words[1])
    if len(words) > 2 and leads:
        return None if _is_given(words[-1]) else False
    return follows if leads != follows else None


def _read_person(words: list[str], surname_first: bool | None, capitals: bool) -> tuple[str, str]:
    if surname_first is None:
        seen = _see_order(words)
        # With nothing else to go on: county rolls shout, and put the surname first.
        surname_first = capitals if seen is None else seen
    first, last = (words[1], words[0]) if surname_first else (words[0], words[-1])
    return capitalise(first), capitalise(last)


def _read_people(
    text: str, surname_first: bool | None, capitals: bool
) -> tuple[str | None, str | None, str | None]:
    """The first person's given name and surname, and the second person's whole name."""
    people = [(part, names) for part in _JOINER.split(text) if (names := _name_words(part))]
    if not people:
        return None, None, None
    written, words = people[0]
    others = people[1][1] if len(people) > 1 else []
    before, _, after = written.partition(",")
    surname, given = (_name_words(f"{before},"), _name_words(f"{after},")) if after else ([], [])
    lone = len([word for word in words if len(word) > 1]) == 1
    if surname and given:
        first, last, surname_first = _show(given[0]), _show(" ".join(surname)), True
    elif lone and len(others) > 1 and len(others[-1]) > 1:
        first, last, surname_first = _show(words[0]), _show(others[-1]), False
    elif len(words) == 1:
        return None, _show(words[0]), None
    else:
        first, last = _read_person(words, surname_first, capitals)
        surname_first = last == _show(words[0])
    if not others:
        return first, last, None
    if len(others) == 1 or len(others[-1]) == 1 == len(others) - 1:
        return first, last, f"{_show(others[0])} {last}"
    if surname_first and _show(others[0]) == last:
        return first, last, f"{_show(others[1])} {last}"
    if surname_first and all(_is_given(word) or len(word) == 1 for word in others):
        return first, last, f"{_show(others[0])} {last}"
    return first, last, " ".join(_read_person(others, None, capitals and surname_first))


def _name_words(text: str) -> list[str]:
    """The words that are names, with `DE LA CRUZ` as one."""
    names, particles = [], []
    for word in _NAME_WORD.findall(text):
        if word in _PARTICLES:
            particles.append(word)
        elif word not in _NOT_NAMES:
            names.append(" ".join([*particles, word]) if particles else word)
            particles = []
    # Alone, "Van Nguyen" is a given name and a surname.
    whole = names + particles
    return (
        whole[0].split()
        if len(whole) == 1 and whole[0].count(" ") == 1 and "," not in text
        else whole
    )


def _show(name: str) -> str:
    return capitalise(name) if name.isupper() or name.islower() else name
