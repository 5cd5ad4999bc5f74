"""The ways that a Flex query can spell numbers, dates and times."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, Literal

from viska_pipeline.fund.book.sections import BROKER_ZONE, ValueType

DateOrder = Literal["mdy", "dmy"]
ColumnParser = Callable[[Sequence[str | None]], Iterable[Any]]

# Statements repeat their values heavily. The bound keeps memory flat when they do not.
CACHE_SIZE = 8192

_NULLS = frozenset((None, "", "-", "--", "N/A"))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER = re.compile(
    r"[-+]?(?:(?:\d{1,40}|[1-9]\d{0,2}(?:,\d{3}){1,12})(?:\.\d{0,60})?|\.\d{1,60})"
    r"(?:[eE][-+]?\d{1,3})?",
    re.ASCII,
)
_PLAIN_NUMBERS = re.compile(r"(?:-?\d{1,40}+(?:\.\d{1,60}+)?+\0)*+", re.ASCII)
_MOMENT = re.compile(
    r"""(?: (?P<year>\d{4}) -? (?P<month>\d\d) -? (?P<day>\d\d)
          | (?P<first>\d\d?) (?: - (?P<name>[a-z]{3}) - | / (?P<second>\d\d?) / )
            (?P<short_year>\d{4}|\d\d) )
        (?: [;,T]? \s* (?P<hour>\d\d) :? (?P<minute>\d\d) :? (?P<seconds>\d\d)
            (?: \s* (?P<zone>[a-z]{1,5}|(?:GMT|UTC)?[-+]\d\d:?\d\d) )? )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# CST, IST and the like name several zones, so they are left out.
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2,
    "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7,
    "PST": -8,
}  # fmt: skip


@lru_cache(CACHE_SIZE)
def parse_text(value: str | None) -> str | None:
    value = value and value.strip()
    return None if value in _NULLS else value


def parse_number(value: str | None) -> Decimal | None:
    text = value and value.strip()
    if text is None or text in _NULLS:
        return None
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    return Decimal(text.replace(",", ""))


def infer_date_order(*values: str | None) -> DateOrder | None:
    """Tell the order of slash dates from one whose day is past the twelfth."""
    for value in values:
        match = value and "/" in value and _MOMENT.fullmatch(value.strip())
        if match and match["second"] and max(int(match["first"]), int(match["second"])) > 12:
            return "dmy" if int(match["first"]) > 12 else "mdy"
    return None


def parse_day(value: str | None, order: DateOrder | None) -> date | None:
    """Read the day as written, ignoring any time after it."""
    match = _match_moment(value)
    return _read_day(match, order) if match else None


@lru_cache(CACHE_SIZE)
def parse_moment(
    value: str | None, order: DateOrder | None, unknown_zone: tzinfo | None = None
) -> datetime | None:
    """Read a time, which is the broker's unless it names a zone. A bare day is its midnight."""
    match = _match_moment(value)
    if not match:
        return None
    day = _read_day(match, order)
    zone = _find_zone(match["zone"]) or unknown_zone
    if zone is None:
        return None
    hour, minute, second = (
        map(int, match.group("hour", "minute", "seconds")) if match["hour"] else (0, 0, 0)
    )
    try:
        return datetime(day.year, day.month, day.day, hour, minute, second, tzinfo=zone)
    except ValueError:
        raise ValueError("is not a real time") from None


_recall_number = lru_cache(CACHE_SIZE)(parse_number)


def _parse_numbers(values: Sequence[Any]) -> Iterable[Decimal | None]:
    """One match clears a whole column of plain numbers. XML cannot hold the NUL between them."""
    is_plain = all(values) and _PLAIN_NUMBERS.fullmatch("\0".join(values) + "\0")
    return map(Decimal if is_plain else _recall_number, values)


def _parse_rates(values: Sequence[Any]) -> Iterable[Decimal | None]:
    """The broker writes -1 or 0 where it has no rate."""
    return (rate if rate and not rate.is_signed() else None for rate in _parse_numbers(values))


@lru_cache
def make_parsers(order: DateOrder | None) -> dict[ValueType, ColumnParser]:
    """Each gives its values one by one, so that a fault can be traced to its row."""
    remember = lru_cache(CACHE_SIZE)
    return {
        "text": partial(map, parse_text),
        "number": _parse_numbers,
        "rate": _parse_rates,
        "day": partial(map, remember(lambda value: parse_day(value, order))),
        "moment": lambda values: map(parse_moment, values, repeat(order)),
    }


def _match_moment(value: str | None) -> re.Match[str] | None:
    text = parse_text(value)
    if text is None or text == "MULTI":
        return None
    match = _MOMENT.fullmatch(text)
    if not match:
        raise ValueError("is not a date in any of the broker's formats")
    return match


def _read_day(match: re.Match[str], order: DateOrder | None) -> date:
    if match["second"] and order is None:
        raise ValueError(
            "could be month first or day first. Set flex.date_order to mdy or dmy, "
            "or save the Flex query with yyyyMMdd dates"
        )
    try:
        if match["year"]:
            return date(int(match["year"]), int(match["month"]), int(match["day"]))
        year = int(match["short_year"])
        if year < 100:
            year += 2000 if year < 90 else 1900
        day = int(match["first"])
        month = _MONTHS.index(match["name"].lower()) + 1 if match["name"] else int(match["second"])
        if match["second"] and order == "mdy":
            day, month = month, day
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a real date") from None


@lru_cache(64)
def _find_zone(name: str | None) -> tzinfo | None:
    if name is None:
        return BROKER_ZONE
    if name[-1].isdigit():
        return datetime.strptime(name.upper().lstrip("GMTUC"), "%z").tzinfo
    hours = _ZONE_HOURS.get(name.upper())
    return None if hours is None else timezone(timedelta(hours=hours))
