"""How figures, times and names are written on a page. Each is a template filter."""

import re
from datetime import date, datetime, tzinfo
from decimal import Decimal
from urllib.parse import urlencode

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.health.funding.rules import spell

UNKNOWN = "–"
Number = int | float | Decimal
_NAME = re.compile(r"\S*\w[.@/]\w")
_COMMAND = re.compile(r" \(`viska [^`]*`\)")
_SPANS = (("d", 86_400), ("h", 3600), ("min", 60))


def number(figure: Number | None, places: int = 2) -> str:
    """With at most so many decimals."""
    if figure is None:
        return UNKNOWN
    text = f"{figure:z,.{places}f}"
    return (text.rstrip("0").rstrip(".") if places else text).replace("-", "−")


def dollars(cents: Number | None, places: int = 0) -> str:
    if cents is None:
        return UNKNOWN
    return f"{'−' * (cents < 0)}${abs(float(cents)) / 100:,.{places}f}"


def percent(part: Number | None, whole: Number | None = 1) -> str:
    if part is None or not whole:
        return UNKNOWN
    return f"{number(100 * float(part) / float(whole), 1)}%"


def measure(figure: Number | None, unit: str) -> str:
    return UNKNOWN if figure is None else spell(figure, unit)


def count(figure: int, noun: str) -> str:
    return f"{figure:,} {noun}{'s' * (figure != 1)}"


def since(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    for unit, length in _SPANS:
        if whole := int(abs(seconds) // length):
            return f"{whole} {unit} ago" if seconds > 0 else f"in {whole} {unit}"
    return "just now"


def day(when: date | None) -> str:
    return f"{when:%b %-d, %Y}" if when else UNKNOWN


def moment(when: datetime, zone: tzinfo = CHICAGO) -> str:
    return f"{when.astimezone(zone):%a %b %-d, %-I:%M %p %Z}"


def phone(e164: str | None) -> str:
    return re.sub(r"^\+1(\d{3})(\d{3})(\d{4})$", r"(\1) \2-\3", e164 or UNKNOWN)


def clicks(text: str | None) -> str:
    """A message names the next click, and then in brackets the same step for a terminal."""
    return _COMMAND.sub("", text or "")


def sentence(text: str | None) -> str:
    """A file's name, an address or a setting at its start keeps its case."""
    if not (text := clicks(text)) or _NAME.match(text):
        return text
    return text[0].upper() + text[1:]


def label(name: str | None) -> str:
    return sentence(name and name.replace("_", " "))


def web(url: str | None) -> str | None:
    """Somebody else's address, if it is safe to link to."""
    return url if url and re.match(r"https?://", url, re.IGNORECASE) else None


def link(path: str, **query: object) -> str:
    given = urlencode({name: each for name, each in query.items() if each not in (None, "")})
    return f"{path}{'&' if '?' in path else '?'}{given}" if given else path
