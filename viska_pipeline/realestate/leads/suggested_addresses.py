"""Find the property's address and the owner's among unknown columns, whole or in parts."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from viska_pipeline.core.parsing.cells import read_zip
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads.addresses import HOME_STATE
from viska_pipeline.realestate.leads.column_evidence import NAME, PO_BOX, Column, Columns
from viska_pipeline.realestate.leads.header_words import (
    ADDRESS,
    ADDRESSEE,
    IDENTIFIER,
    LAST,
    MAILING,
    MAY_BAR,
    NOT_A_TOWN,
    NOT_A_UNIT,
    OWNER,
    PERSON,
    PROPERTY,
    RESIDENCE,
    STAFF,
    UNIT,
)
from viska_pipeline.realestate.leads.street_words import DIRECTIONS, PLAIN_SUFFIXES, SUFFIXES

_BLOCK_WIDTH = 6
_NUMBER_WORDS = r"number|no\b|house|block"
_HEADS = ("address", "street_name", "mailing_address")
_MAILING_LINES = ("mailing_address", "mailing_address_2", "mailing_address_3")
_AS_MAILING: dict[str | None, str] = {
    **dict.fromkeys(("unit", "address_2"), "mailing_address_2"),
    **{part: f"mailing_{part}" for part in ("city", "state", "zip")},
    "city_state_zip": "mailing_address_3",
}

_LAST_LINE = re.compile(r"[A-Za-z .'-]+,? (?:[A-Za-z]{2}|(?i:texas)),? +\d{5}(?:-?\d{4})?$")
HOUSE_NUMBER = re.compile(r"\d{1,6}(?:\.0|[ -]?[A-Za-z]| 1/2)?$")
_STREET_NAME = re.compile(r"(?:[A-Za-z]|\d+(?:st|nd|rd|th)\b)[\w .'-]*$", re.I)
_UNIT = re.compile(r"(?:(?:apt|unit|ste|suite|lot|bldg|trlr|spc)\b\.? ?#?|#) ?[\w-]{1,5}$", re.I)
_STATE_AND_ZIP = re.compile(r"\b([A-Z]{2}),? +\d{5}(?:-\d{4})?$")


def find_addresses(columns: Columns) -> None:
    _find_street_parts(columns)
    _find_mailing_lines(columns)
    streets = [column for column in columns.undecided() if column.holds_streets]
    _choose_streets(columns, [c for c in streets if not (c.is_anothers or _is_one_place(c))])
    heads = [column for column in columns if column in streets or column.meaning in _HEADS]
    for column in heads:
        column.is_open = False
    _release_plain_parts(columns, heads)
    for column in columns.undecided():
        if not column.is_anothers:
            _place(columns, column, _find_head(column, heads))


def is_direction(value: str) -> bool:
    return value.upper().rstrip(".") in DIRECTIONS


def is_suffix(value: str) -> bool:
    return value.upper().rstrip(".") in SUFFIXES


def is_unit(value: str) -> bool:
    return bool(_UNIT.match(value))


def is_zip(value: str) -> bool:
    return len(value) > 4 and bool((code := read_zip(value)) and zips.resolve(code))


def is_city(value: str) -> bool:
    return bool(zips.city_zips(value, HOME_STATE))


def is_last_line(value: str) -> bool:
    """A city with its state, its ZIP or both."""
    city, _, last = value.replace(",", " ").rpartition(" ")
    return bool(_LAST_LINE.match(value) or (is_city(city) and (state_code(last) or is_zip(last))))


def is_county(value: str) -> bool:
    return bool(zips.find_county(value, HOME_STATE))


def _is_home_zip(value: str) -> bool:
    return len(value) > 4 and read_zip(value) in _list_home_zips()


@cache
def _list_home_zips() -> frozenset[str]:
    return frozenset(place.zip for place in zips.places(HOME_STATE))


def _is_one_place(column: Column) -> bool:
    """A courthouse or a sender's office is the same on every row."""
    is_named = column.says(PROPERTY) or _says_mailing(column)
    return column.repeats and len(set(column.values)) == 1 and not is_named


def _says_mailing(column: Column) -> bool:
    return column.says(MAILING) or (column.says(ADDRESSEE) and not column.says(PROPERTY))


def _find_street_parts(columns: Columns) -> None:
    """A house number, then a street's name, each with the small parts that stand beside it."""
    number, name = _find_number_and_name(columns)
    if not (number and name):
        return
    columns.give(number, "street_number")
    columns.give(name, name.meaning or "street_name")
    plain = columns.find("address")
    if plain and plain is not name and plain.may_move and not plain.says(PROPERTY):
        is_same = _agree(plain, number)
        if not is_same and columns.lacks("mailing_address"):
            columns.give(plain, "mailing_address")
    near = [*columns.each[max(min(number.at, name.at) - 1, 0) : name.at], *columns.after(name, 4)]
    for column in near:
        if not column.is_open or _says_mailing(column):
            continue
        is_before = column.says("pre") or (column.at < name.at and not column.says("post|suf"))
        if column.holds(is_direction) or (not column.values and column.says(r"\w*dir|pre")):
            meaning = "pre_direction" if is_before else "post_direction"
        elif column.at > name.at and column.holds(is_suffix):
            meaning = "street_suffix"
        elif number.at < column.at < name.at and column.holds(
            re.compile(r"1/2|[A-Za-z]").fullmatch
        ):
            meaning = "street_number_suffix"
        else:
            continue
        if columns.lacks(meaning):
            columns.give(column, meaning)


def _find_number_and_name(columns: Columns) -> tuple[Column | None, Column | None]:
    known_number, known_name = columns.find("street_number"), columns.find("street_name")
    whole = columns.find("address")
    bare = whole if whole and not whole.holds(re.compile(r"\d+\w? ").match, 0.3) else None
    if known_number and (known_name or bare):
        return known_number, known_name or bare
    if whole and not (known_name or bare) and whole.says(PROPERTY):
        return None, None
    lines = (c for c in columns.undecided() if not (c.is_anothers or _says_mailing(c)))
    has_whole_line = any(line.holds_streets and not _strays(columns, line) for line in lines)
    for number in [known_number] if known_number else columns.undecided():
        # Beside a whole address, values alone are too little to build another from.
        if has_whole_line and number is not known_number and not number.says(_NUMBER_WORDS):
            continue
        if not number.holds(HOUSE_NUMBER.match, 0.8) or number.is_anothers:
            continue
        if _says_mailing(number) or number.says(rf"{IDENTIFIER}|\w*zip|postal|year|row|value|of\b"):
            continue
        if number is not known_number and not number.holds(re.compile(r"\d\d").match, 0.5):
            continue
        # A number that says it is a street's may come after the name.
        before = columns.beside(number)[1:] if number.says(rf"(?:{ADDRESS})\w* (?:num|no)") else []
        named = [c for c in before if c in (known_name, bare) or c.says("street")]
        for name in (*named, *columns.after(number, 3)):
            if name in (known_name, bare) or (
                not known_name and _holds_street_names(columns, name)
            ):
                return number, name
            if name.holds(lambda value: len(value) > 3 and not is_direction(value)):
                break
            if name.holds(HOUSE_NUMBER.match, 0.8):
                break
    return None, None


def _holds_street_names(columns: Columns, column: Column) -> bool:
    if not column.is_open or _says_mailing(column) or column.is_anothers:
        return False
    if column.holds(is_direction) or not column.holds(_STREET_NAME.match, 0.8):
        return False
    if column.says(r"street|st name|road|rd\b|calle\b|situs name") and not column.holds(state_code):
        return not column.says("city|cross|condition|view|light")
    return column.holds(lambda v: SUFFIXES.get(v.upper().split()[-1]) in PLAIN_SUFFIXES) or any(
        other.holds(is_suffix) for other in columns.after(column, 1)
    )


def _find_mailing_lines(columns: Columns) -> None:
    """Counties number a label's lines, and put a name or nothing on the first."""
    for first in columns:
        if not (first.is_open or first.meaning == "mailing_address") or not _says_mailing(first):
            continue
        lines = [first]
        for column in columns.after(first, 2):
            if column.stem == first.stem and column.words != first.words:
                lines.append(column)
        is_free = columns.find("mailing_address") in (None, first) and not first.is_anothers
        if is_free and lines[1:] and any(line.holds(is_delivery, 0.3) for line in lines):
            for line, meaning in zip(lines, _MAILING_LINES, strict=False):
                if line.is_open:
                    columns.give(line, meaning)
            return


def is_delivery(value: str) -> bool:
    return bool(PO_BOX.match(value) or re.match(r"\d+\w? [A-Za-z]", value))


def _choose_streets(columns: Columns, streets: Sequence[Column]) -> None:
    mailing = [column for column in streets if _says_mailing(column)]
    rest = [column for column in streets if column not in mailing]
    if mailing and columns.lacks("mailing_address"):
        columns.give(mailing[0], "mailing_address")
    house = columns.find("address", "street_name")
    # A plain `Address` may be where the owner gets mail.
    is_plain = house and house.meaning == "address" and house.may_move and not house.says(PROPERTY)
    if house is None:
        house = _choose_house(columns, rest)
    elif is_plain and (others := [c for c in rest if _may_displace(columns, c, house)]):
        plain, house = house, _choose_house(columns, [house, *others])
        if house and house is not plain:
            columns.reopen(plain)
            rest.insert(0, plain)
    for column in rest:
        if column.is_open and house and columns.lacks("mailing_address"):
            is_owners = column.says(rf"{PERSON}|{RESIDENCE}")
            is_owners |= _strays(columns, column) and not _follows_its_person(columns, column)
            is_plain = house.says(PROPERTY) and column.says(r"^(?:(?:address|street|line|\d) ?)+$")
            is_owners = is_owners or is_plain or column.overlaps(house)
            is_past = column.says("prev|prior|former|old|decedent|deceased")
            if is_owners and not is_past and not _agree(column, house):
                columns.give(column, "mailing_address")


def _follows_its_person(columns: Columns, street: Column) -> bool:
    """`Filer Address` is the filer's, wherever it is."""
    people = (c for c in columns.each[: street.at] if c.holds_people and not c.says(OWNER))
    return any(c.words and c.words.split()[0] in street.words.split() for c in people)


def _may_displace(columns: Columns, other: Column, plain: Column) -> bool:
    if _agree(other, plain) or _strays(columns, other):
        return False
    is_twin = other.overlaps(plain) or plain.overlaps(other)
    return other.says(PROPERTY) or _strays(columns, plain) or is_twin


def _choose_house(columns: Columns, streets: list[Column]) -> Column | None:
    """Headers say which is the house. Failing that, the owner's is the one that strays."""
    tests: list[Callable[[Column], bool]] = [
        lambda street: street.says(PROPERTY),
        lambda street: not _strays(columns, street),
        lambda street: not street.says(rf"{PERSON}|{RESIDENCE}"),
    ]
    for test in tests:
        streets = list(filter(test, streets)) or streets
    if len(streets) == 2 and streets[1].overlaps(streets[0]):
        streets = _keep_to_one_town(columns, streets)
    if streets and all(_agree(streets[0], other) for other in streets[1:]):
        columns.give(streets[0], "address")
        return streets[0]
    for column in streets:
        columns.ask(column, "an address")
    return None


def _agree(one: Column, other: Column) -> bool:
    """One address, written twice."""
    return [v.split()[0] for v in one.values] == [v.split()[0] for v in other.values]


def _keep_to_one_town(columns: Columns, streets: list[Column]) -> list[Column]:
    """A list's houses lie close together, and its owners are scattered."""
    towns = [next((c for c in columns.after(s, 2) if c.holds(is_city)), None) for s in streets]
    counts = [len(set(town.values)) for town in towns if town]
    is_clear = len(counts) == len(streets) and 2 * min(counts) < max(counts)
    return [streets[counts.index(min(counts))]] if is_clear else streets


def _strays(columns: Columns, street: Column) -> bool:
    """No house for sale is a post office box, or in another state."""

    def is_away(value: str) -> bool:
        last_line = _STATE_AND_ZIP.search(value)
        return state_code(last_line[1] if last_line else value) not in (None, HOME_STATE)

    if street.holds(lambda value: PO_BOX.match(value) or is_away(value), 0):
        return True
    for column in columns.after(street, 4):
        if column.holds_streets:
            break
        if column.holds(lambda v: state_code(v) or is_last_line(v)) and column.holds(is_away, 0):
            return True
    return False


def _release_plain_parts(columns: Columns, heads: Sequence[Column]) -> None:
    """A bare `Unit` or `City` is the owner's, if it follows their street and not the house's."""
    for head in heads:
        if head.meaning != "mailing_address" or head.holds(_STATE_AND_ZIP.search):
            continue
        is_apart = any(h is not head and (h.says(PROPERTY) or h.at in columns.read) for h in heads)
        for column in columns.after(head, 4):
            is_owners = is_apart or (column.at == head.at + 1 and column.says(UNIT))
            if column in heads or not (is_owners and column.may_move) or column.says(PROPERTY):
                break
            if (meaning := _AS_MAILING.get(column.meaning)) and columns.lacks(meaning):
                columns.give(column, meaning)


def _find_head(column: Column, heads: Sequence[Column]) -> Column | None:
    """The street whose header is most like the column's, or else the one before it."""

    def rank(head: Column) -> tuple[int, bool, int]:
        shared = set(head.words.split()) & set(column.words.split()) - {"address", "1", "2"}
        return len(shared), head.at < column.at, -abs(head.at - column.at)

    return max(heads, key=rank, default=None)


def _place(columns: Columns, column: Column, head: Column | None) -> None:
    """Read a unit, city, state, ZIP or county as part of the address that it belongs to."""
    follows = head is not None and 0 < column.at - head.at <= _BLOCK_WIDTH
    whose = head.meaning if head else "address"
    if _says_mailing(column) and (column.says(MAILING) or not columns.lacks("mailing_address")):
        whose = "mailing_address"
    elif column.says(PROPERTY):
        whose = "address"
    if whose is None:
        return
    is_mailing = whose == "mailing_address"
    if part := _see_part(columns, column, follows, is_mailing):
        clashes = [part, "city"] if part == "city_state_zip" else [part]
        meanings = [_AS_MAILING.get(each, each) for each in clashes] if is_mailing else clashes
        if columns.lacks(*meanings):
            columns.give(column, meanings[0])


def _stands_as_unit(columns: Columns, column: Column) -> bool:
    """Between the street and the city, with a letter or a short number on some rows only."""
    if len(around := columns.beside(column)) < 2 or len(column.values) >= len(around[1].values):
        return False
    after, before = around
    is_short = column.holds(re.compile(r"[A-Z]?-?\d{1,4}[A-Z]?|[A-H]").fullmatch, 0.9)
    is_street = before.meaning in (*_HEADS, "street_suffix", "post_direction")
    return is_short and is_street and any(map(after.holds, (is_city, is_zip, is_last_line)))


def _see_part(columns: Columns, column: Column, follows: bool, is_mailing: bool) -> str | None:
    if column.holds(is_last_line, 0.3 if is_mailing else 0.6):
        # A label's last line is split only if it has its ZIP, where a house's may stand apart.
        return "city" if is_mailing and column.holds(NAME.fullmatch) else "city_state_zip"
    is_unnamed_county = column.holds(is_county, 1) and not column.holds(is_city, 1)
    if column.says("county") or (
        is_unnamed_county and not column.says(rf"{PERSON}|{LAST}|{STAFF}")
    ):
        is_theirs = is_mailing and _says_mailing(column)
        return "county" if column.holds(is_county, 0.2) and not is_theirs else None
    is_short = not column.values or column.holds(lambda value: len(value) < 13)
    if follows and column.holds(is_unit):
        return "address_2" if column.says("2$") else "unit"
    is_placed_as_unit = (is_short and column.says(UNIT)) or _stands_as_unit(columns, column)
    if follows and is_placed_as_unit and not column.says(NOT_A_UNIT):
        return "unit"
    may_be_unnamed = not column.says(
        rf"first|last|name\b|price|value|amount|{IDENTIFIER}|{NOT_A_TOWN}|{MAY_BAR}|status"
        r"|market|metro"
    )
    for part, hint, test, sure in (
        ("zip", r"\w*zip|postal|post code", is_zip, _is_home_zip),
        ("state", r"\w*state|st\b|region", state_code, HOME_STATE.__eq__),
        ("city", r"\w*city|town|municip|locality", is_city, is_city),
    ):
        if column.says(hint) and column.holds(test, 0.2):
            return part
        if may_be_unnamed and (column.holds(test, 0.8) if follows else column.holds(sure, 0.9)):
            return part
    if follows and is_short and column.says(rf"(?:{ADDRESS}|{MAILING}|line)\w* (?:line )?2$"):
        return "address_2"
    # Owners live in any state, and only the home state's cities are looked up.
    before_state = any(other.holds(state_code) for other in columns.after(column, 1))
    is_town = column.says(r"\w*city") or (follows and may_be_unnamed and before_state)
    return "city" if is_mailing and is_town and column.holds(NAME.fullmatch) else None
