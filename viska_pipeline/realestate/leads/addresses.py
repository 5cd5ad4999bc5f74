"""Read a street address, and give it a key that is equal for every real spelling of one door.

A wrong merge hides a house, while a missed one only repeats it. So anything that could tell two
doors apart (a unit, a half number, a suffix, a direction) stays in the key.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import place_key, state_code
from viska_pipeline.realestate.leads.street_words import (
    DIRECTIONS,
    KEY_WORDS,
    PLAIN_SUFFIXES,
    ROADS,
    SAME_ROADS,
    SUFFIXES,
    UNIT_PLACES,
    UNIT_WORDS,
    capitalise,
)

HOME_STATE = "TX"
MAX_ADDRESS_CHARACTERS = 200


class Address(NamedTuple):
    """`line` is for people, unit included. `key` is None without a house number and a street.

    `city`, `state` and `zip` are only what the text itself carried.
    """

    line: str
    key: str | None
    unit: str | None = None
    city: str | None = None
    state: str | None = None
    zip: str | None = None


_PUNCTUATION = str.maketrans(
    {"#": " # ", ",": " , ", ";": " , ", "\n": " , ", "–": "-", "—": "-", "⁄": "/"}
    | dict.fromkeys('.()"*', " ")
    | dict.fromkeys("'’‘`")
)
_NUMBER = re.compile(r"0*([1-9]\d{0,6}(?:-\d+)?)(?:-?([A-Z]))?( [13]/[24])? (?:, )?(?=\S)")
_LEADING_UNIT = re.compile(r"((?:APT|APARTMENT|UNIT|STE|SUITE|#)(?: #)? \S+) (?:, |- )?(\d.*)")
_ROAD_KINDS = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in ROADS.items())
_ROAD = re.compile(
    rf"(?P<before>(?:(?:OLD|BUSINESS|BUS|{'|'.join(DIRECTIONS)}) )*)(?:{_ROAD_KINDS})"
    r"(?: #| NO)?[ -]?0*(?P<number>\d+[A-Z]??)(?P<side>[NSEW])?(?: ROAD| RD)?(?= |$)"
)
_SPLIT_DIRECTION = re.compile(r"^([NS])(?:ORTH|OUTH)? ([EW])(?:AST|EST)? (?=(?:LOOP|LP) \d)")
_ZIP = re.compile(r"(\d{5})(?:-?\d{4}|-)?")
_ORDINAL = re.compile(r"(\d+)(?:ST|ND|RD|TH)")
_GLUED_UNIT = re.compile(r"\b(APT|UNIT|STE|SPC|LOT|BLDG)-?(?=\d)")
_LETTER_HYPHEN = re.compile(r"(?<=\d)[- ](?=[A-Z])|(?<=[A-Z])[- ](?=\d)")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_COUNTRIES = (["USA"], ["US"], ["UNITED", "STATES"])
# A line that ends in one of these has no city or state after its street.
_NEVER_PLACES = PLAIN_SUFFIXES - {"CT", "WAY", "BND", "PASS"}
_UNIT_SIGNS = {*UNIT_WORDS, *UNIT_PLACES, "UPSTAIRS", "DOWNSTAIRS", "GARAGE", "BACK"}
_CAPITALS = {*DIRECTIONS.values(), *ROADS, "PO", "MLK"} - {"HWY"}


def parse_address(text: str, unit: str | None = None, city: str | None = None) -> Address:
    """Read a street line or a whole one-line address. `unit` and `city` are separate columns."""
    number, street, unit, letter = take_number(text, unit)
    line, key, unit, city, state, zip_code = _recall_street(street, unit, city, letter)
    return Address(
        number + line, number + key if number and key else None, unit, city, state, zip_code
    )


def take_number(text: str, unit: str | None) -> tuple[str, str, str | None, str]:
    """The house number and its space, if any; then the rest, the unit, and the B of `205B`."""
    number, _, rest = text.partition(" ")
    # Most lines start with a plain number, and share the rest with their neighbours.
    if number.isascii() and number.isdigit() and number[0] != "0" and rest[:1].isalpha():
        return f"{number} ", rest, unit, ""
    clean = " ".join(_split_words(text))
    if leading := _LEADING_UNIT.fullmatch(clean):
        unit, clean = leading.groups()
    if match := _NUMBER.match(clean):
        return f"{match[1]}{match[3] or ''} ", clean[match.end() :], unit, match[2] or ""
    return "", clean, unit, ""


def shorten_key(key: str) -> str | None:
    """`82 ELM` for itself and for `82 ELM ST`. None for a street that has no such short form."""
    street, sign, unit = key.partition(" #")
    stem, _, last = street.rpartition(" ")
    if last in PLAIN_SUFFIXES:
        street, last = stem, stem.rpartition(" ")[2]
    return street + sign + unit if last.isalpha() and last not in SUFFIXES else None


def list_fuller_keys(key: str) -> list[str]:
    """The keys that one without a suffix may be short for, as `82 ELM` is for `82 ELM ST`."""
    street, sign, unit = key.partition(" #")
    suffixes = sorted(PLAIN_SUFFIXES) if shorten_key(key) == key else ()
    return [f"{street} {suffix}{sign}{unit}" for suffix in suffixes]


def _split_words(text: str) -> list[str]:
    if not text.isascii():
        spelt = unicodedata.normalize("NFKD", text.replace("½", " 1/2"))
        text = "".join(c for c in spelt if not unicodedata.combining(c))
    text = text[:MAX_ADDRESS_CHARACTERS].upper()
    return (text if text.replace(" ", "").isalnum() else text.translate(_PUNCTUATION)).split()


def parse_street(text: str, unit_cell: str | None, city_cell: str | None, letter: str) -> Address:
    """Everything after the house number. `letter` is the B of `205B`, which is a unit."""
    words, city, state, zip_code = _take_place(_split_words(text), city_cell)
    street = " ".join([word for word in words if word not in (",", "-")])
    if split := _SPLIT_DIRECTION.match(street):
        street = f"{split[1]}{split[2]} {street[split.end() :]}"
    road = _ROAD.match(street)
    if road:
        kind = next(kind for kind in ROADS if road[kind])
        before = road["before"].split()
        words = [
            *before,
            kind,
            road["number"],
            *(road["side"] or ""),
            *street[road.end() :].split(),
        ]
        words, unit_words = _take_unit(words, len(before) + 2)
    else:
        words, unit_words = _take_unit(_unglue(street).split(), 1)
    shown, key = _name_street(tuple(words), bool(road))
    if not (letter or unit_words or unit_cell):
        return Address(shown, key, None, city, state, zip_code)
    units = [_name_unit(*part) for part in ([letter], unit_words) if any(part)]
    if unit_cell:
        # A script that saves a column with blanks writes 104 as 104.0.
        units.append(_name_unit(*_split_words(_unglue(unit_cell.upper().removesuffix(".0")))))
    parts = dict(part for unit in units for part in unit)
    if not parts:
        return Address(shown, key, None, city, state, zip_code)
    unit = " ".join(parts[part] for part in sorted(parts))
    key = key and f"{key} #{' #'.join(sorted(parts))}"
    return Address(f"{shown} {unit}", key, unit, city, state, zip_code)


_recall_street = lru_cache(maxsize=65536)(parse_street)


def _unglue(text: str) -> str:
    """`APT4` is `APT 4`."""
    return _GLUED_UNIT.sub(lambda glued: f"{glued[1]} ", text)


def _take_place(
    words: list[str], city_cell: str | None
) -> tuple[list[str], str | None, str | None, str | None]:
    """Take the ZIP, state and city off the end of a line, where it has them."""
    if len(words) < 3:
        return words, None, None, None
    ends_in_unit = words[-2] in UNIT_WORDS and words[-1].isdigit()
    if (ends_in_unit or SUFFIXES.get(words[-1]) in _NEVER_PLACES) and "," not in words:
        return words, None, None, None
    words = _trim(words)
    for country in _COUNTRIES:
        if words[-len(country) :] == country:
            words = _trim(words[: -len(country)])
    if len(words) > 3 and len(words[-1]) == 4 and words[-1].isdigit() and _ZIP.fullmatch(words[-2]):
        words = words[:-1]
    zip_code = None
    if len(words) > 1 and (match := _ZIP.fullmatch(words[-1])) and words[-2] not in UNIT_WORDS:
        road = _ROAD.fullmatch(" ".join(words))
        if road is None:
            zip_code, words = match[1], _trim(words[:-1])
    place = zips.resolve(zip_code) if zip_code else None

    state = None
    for size in (2, 1):
        code = state_code(" ".join(words[-size:])) if len(words) > size + 1 else None
        # CT, WY, MT and NE also end streets, so a state needs more than its letters.
        if code and (code in (HOME_STATE, place and place.state) or "," in words[:-size]):
            if code in DIRECTIONS and not place:
                break
            state, words = code, _trim(words[:-size])
            break

    if "," in words:
        at = len(words) - words[::-1].index(",")
        tail = words[at:]
        if _could_be_city(tail):
            name = " ".join(tail).title()
            # Anything else after a comma may tell two doors apart, so it stays in the key.
            named = place_key(name) == place_key(city_cell or "")
            if zip_code or state or named or zips.city_zips(name, HOME_STATE):
                return _trim(words[:at]), name, state, zip_code
    stated = bool(zip_code or state)
    for size in (4, 3, 2, 1):
        # Without a ZIP or a state to vouch for it, a city must follow a finished street.
        if len(words) <= size or not (stated or _ends_street(words[:-size])):
            continue
        name = " ".join(words[-size:])
        if not stated and words[-1] in SUFFIXES and SUFFIXES[words[-1]] in PLAIN_SUFFIXES:
            break
        if city_cell and not stated:
            found = place_key(name) == place_key(city_cell)
        else:
            found = bool(zips.city_zips(name, place.state if place else state or HOME_STATE))
        own = place is not None and place_key(name) == place_key(place.city)
        # "Main St South Houston 77002" is in Houston, although South Houston is a city too.
        if place and words[-size] in DIRECTIONS:
            found = place_key(name) in map(place_key, (place.city, *place.other_cities))
        if found and name not in DIRECTIONS and (own or state or _ends_street(words[:-size])):
            return words[:-size], name.title(), state, zip_code
    return words, None, state, zip_code


def _could_be_city(words: list[str]) -> bool:
    plain = all(len(word) > 1 and word.replace("-", "").isalpha() for word in words)
    return plain and _UNIT_SIGNS.isdisjoint(words) and " ".join(words) not in DIRECTIONS


def _trim(words: list[str]) -> list[str]:
    while words and words[-1] == ",":
        words = words[:-1]
    return words


def _ends_street(words: list[str]) -> bool:
    last = words[-1]
    return len(words) > 1 and (
        SUFFIXES.get(last) in PLAIN_SUFFIXES or last in DIRECTIONS or _is_unit_name(last)
    )


def _is_unit_name(word: str) -> bool:
    return len(word) == 1 or not word.isalpha() or (len(word) == 2 and word not in SUFFIXES)


def _is_unit(words: list[str]) -> bool:
    """`APT 4`, `2ND FLOOR`, or a bare `4B`."""
    if len(words) == 1:
        return _is_unit_name(words[0])
    if _ORDINAL.fullmatch(words[0]):
        return UNIT_WORDS.get(words[1]) == "FL"
    return words[0] in UNIT_WORDS and (_is_unit_name(words[1]) or words[1] in UNIT_PLACES)


def _take_unit(words: list[str], least: int) -> tuple[list[str], list[str]]:
    """Split the street from its unit. The first `least` words are surely the street."""
    for at in range(least, len(words)):
        word, after_suffix = words[at], at > 1 and SUFFIXES.get(words[at - 1]) in PLAIN_SUFFIXES
        if at + 1 < len(words):
            found = _is_unit(words[at:]) or (after_suffix and word in UNIT_WORDS)
        else:
            # "E Avenue B" is a street; "Elm Avenue B" and "Elm St W B" have a unit.
            named = any(w not in DIRECTIONS for w in words[: at - 1])
            closed = (after_suffix and named) or (at > 2 and words[at - 1] in DIRECTIONS)
            bare = word in UNIT_PLACES or (_is_unit_name(word) and word not in DIRECTIONS)
            found = (bare and (closed or least > 1)) or word == "#"
        if found:
            return words[:at], words[at:]
    return words, []


@lru_cache(maxsize=4096)
def _name_unit(*words: str) -> list[tuple[str, str]]:
    """The key and the shown form of each part: `BLDG 2 APT 4-B` has two."""
    if len(words) > 1 and _ORDINAL.fullmatch(words[0]) and UNIT_WORDS.get(words[1]) == "FL":
        words = ("FL", words[0][:-2], *words[2:])
    parts: list[tuple[str, list[str]]] = []
    for word in words:
        if word in UNIT_WORDS:
            # In "BLDG # 2" the sign adds nothing.
            if not parts or parts[-1][1]:
                parts.append((word, []))
        elif word not in (",", "-"):
            parts = parts or [("UNIT", [])]
            parts[-1][1].append(UNIT_PLACES.get(word, word))
    named = []
    for word, names in parts:
        if names:
            kind, name = UNIT_WORDS[word], " ".join(names)
            key = _LEADING_ZEROS.sub("", _LETTER_HYPHEN.sub("", name))
            shown = word if word in ("APT", "STE", "SPC", "LOT", "TRLR") else kind
            # Sorted keys put the building first, then the floor, then the door.
            named.append((f"{kind[0]}{key}", f"{shown.title()} {name}"))
    return named


@lru_cache(maxsize=65536)
def _name_street(words: tuple[str, ...], is_road: bool) -> tuple[str, str | None]:
    """The shown form and the key. `MILTON ST W` and `W MILTON ST` get one key."""
    before, after = [], []
    # In "Avenue N" and "West Ave" the direction is the name.
    if len(words) > 1 and words[-1] in DIRECTIONS and not _is_bare_suffix(words[:-1], "AVE"):
        after, words = [DIRECTIONS[words[-1]]], words[:-1]
    if len(words) > 1 and words[0] in DIRECTIONS and not (len(words) == 2 and words[1] in SUFFIXES):
        before, words = [DIRECTIONS[words[0]]], words[1:]
    if len(words) > 1 and words[-1] in SUFFIXES:
        words = (*words[:-1], SUFFIXES[words[-1]])
    shown = " ".join([_show_word(word, is_road) for word in (*before, *words, *after)])
    if not any(map(str.isalpha, shown)) or shown.upper().startswith(("PO BOX", "P O BOX")):
        return shown, None
    names = [
        KEY_WORDS.get(word) or (word[:-2] if _ORDINAL.fullmatch(word) else word)
        for word in " ".join(words).replace("-", " ").replace("MC ", "MC").split()
    ]
    if is_road:
        names = [SAME_ROADS.get(word, word) for word in words]
    elif words[0] in DIRECTIONS and len(words) == 2:
        names[0] = words[0]
    return shown, " ".join(after + before + names if after != before else before + names)


def _is_bare_suffix(words: tuple[str, ...], suffix: str) -> bool:
    return SUFFIXES.get(words[-1]) == suffix and all(word in DIRECTIONS for word in words[:-1])


def _show_word(word: str, is_road: bool) -> str:
    if word in _CAPITALS and (is_road or word not in ROADS):
        return word
    if word[0].isdigit():
        return word.lower() if _ORDINAL.fullmatch(word) else word
    return capitalise(word)
