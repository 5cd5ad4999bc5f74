"""The days that a question names: "in March", "since 2025", "last week"."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:{_YEAR}-\d\d-\d\d|(?:{_DAY} )?(?:{_MONTH})(?: {_DAY}\b)?(?:,? {_YEAR})?|{_YEAR})(?![\w-])"
)
_RANGE = re.compile(rf"\b(?:between|from) ({_DATE}) (?:and|to|until) ({_DATE})", re.I)
_BOUND = re.compile(rf"\b(in|on|during|from|since|after|before|until) ({_DATE})", re.I)
_RECENT = re.compile(
    r"\b(since )?(?:(today|yesterday)|(this|last|(?:the )?past|the last) "
    r"(?:(\d{1,3}) )?(day|week|month|year)s?)\b",
    re.I,
)
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}


class Period(NamedTuple):
    since: date | None = None
    until: date | None = None


def _read_date(text: str, today: date) -> tuple[date, date]:
    """Its first and last day. A month with no year is the latest that has begun."""
    if "-" in text:
        return (date.fromisoformat(text),) * 2
    year = int(found[0]) if (found := re.search(_YEAR, text)) else None
    if not (name := re.search(_MONTH, text, re.I)):
        return date(int(text), 1, 1), date(int(text), 12, 31)
    month = _MONTHS.index(name[0][:3].lower()) + 1
    year = year or today.year - (month > today.month)
    if day := re.search(r"\b\d\d?(?!\d)", text):
        return (date(year, month, int(day[0])),) * 2
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _begin(unit: str, day: date) -> date:
    monday = day - timedelta(day.weekday())
    starts = {"week": monday, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    return starts.get(unit, day)


def _read_recent(found: re.Match[str], today: date) -> Period:
    since, day, which, count, unit = (part.lower() for part in found.groups(""))
    if count or which.endswith(("past", "the last")):
        return Period(today - timedelta(int(count or 1) * _DAYS_IN[unit]))
    if day == "today" or which == "this":
        return Period(_begin(unit, today))
    last = _begin(unit, today) - timedelta(1)
    return Period(_begin(unit, last), None if since else last)


def _read_bound(found: re.Match[str], today: date) -> Period:
    first, last = _read_date(found[2], today)
    return {
        "since": Period(first),
        "after": Period(last + timedelta(1)),
        "before": Period(None, first - timedelta(1)),
        "until": Period(None, last),
    }.get(found[1].lower(), Period(first, last))


def _read_range(found: re.Match[str], today: date) -> Period:
    last = _read_date(found[2], today)[1]
    return Period(_read_date(found[1], last)[0], last)


def overlap(one: Period, other: Period) -> Period:
    return Period(
        max(filter(None, (one.since, other.since)), default=None),
        min(filter(None, (one.until, other.until)), default=None),
    )


def take_period(text: str, today: date) -> tuple[Period, str]:
    """The period, and the text without it."""
    period, text = Period(), " ".join(text.split())
    for pattern, read in ((_RANGE, _read_range), (_BOUND, _read_bound), (_RECENT, _read_recent)):
        for found in pattern.finditer(text):
            try:
                period = overlap(period, read(found, today))
            except ValueError:  # No such day: it stays as words.
                continue
            text = text.replace(found[0], "", 1)
    return period, text
