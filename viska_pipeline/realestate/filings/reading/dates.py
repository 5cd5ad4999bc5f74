"""The dates in a document, and which are those of its filing and of its sale."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from viska_pipeline.realestate.filings.reading.clues import ENOUGH, Choice, Clue, take, weigh
from viska_pipeline.realestate.filings.reading.script import Script

SALE, FILED, SIGNED, EARLIER, UNSAID = "sale", "filed", "signed", "earlier paper", "date"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_DAY, _YEAR = r"(?P<day>[\dOIl]?\d|[123][OIl]|(?<= )[Il](?=,))", r"(?P<year>[12][\dO] ?[\dOIl]\d)"
_SPELLINGS = [
    re.compile(rf"(?<![\w/-]){spelling}(?![\d/]|-\d)", re.IGNORECASE)
    for spelling in (
        rf"{_MONTH} ?{_DAY}(?:st|nd|rd|th|[\"'*°]+)? ?[,.]? ?{_YEAR}",
        rf"(?P<month>[\dOIl]?[\dOIl])(?P<mark>[/-]){_DAY}(?P=mark)(?P<year>\d{{4}}|\d\d)",
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY}[^\s\d]{{0,3}} (?:day of |of )?{_MONTH}[,.]? (?:A\.? ?D\.?,? )?{_YEAR}",
        # A sale is in a month's first week.
        rf"(?P<nth>{'|'.join(_ORDINALS)}) (?:\(\w+\) )?(?:day )?of {_MONTH},? {_YEAR}",
        rf"(?P<first>first|1st) Tuesday (?:of|in) (?:the month of )?{_MONTH},? {_YEAR}",
        # A clerk's time stamp.
        rf"(?P<stamp>){_YEAR} {_MONTH} ?-? ?{_DAY}(?= [AP])",
    )
]
_DIGITS = str.maketrans("OoIiLl", "001111", " ")
# Whichever of these stands last before a date says what it is.
_CUES = re.compile(
    r"(?P<sale>\bdate(?:,? (?:and |& )?(?:time|place),?){0,2} of (?:\S+ ){0,3}(?:sale|auction)"
    r"|(?:sale|auction|foreclosure) (?:date|information|details)|\b(?:tues|wednes)day"
    r"|auction(?:ed)?\b(?!\. ?com)|(?:will|shall|to) (?:\w+ ){0,3}"
    r"(?:sell|sold)\b|sale (?:is|will|shall|on|to be)\b|\bsale:|(?:given|notified) that,? on"
    r"|(?:postponed|rescheduled|reset) (?:to|until|for)|\b(?:will|shall),? on\b|\bwhen:)"
    r"|(?P<earlier>(?:deed of trust|note|lien|judgment|lis pendens|(?<!this )notice|instrument"
    r"|contract|agreement|order|mortgage)\b(?:[^\w.\n]{0,3}|:?\n(?=date))(?:\w+ ){0,3}(?:dated?"
    r"|was|filed|recorded(?!:)"
    r"|executed|signed|entered)\b(?! for record \w+ \d)(?:,? (?:and )?(?:filed|recorded))?"
    r"|date of (?:the )?(?:deed|note|security|lien|judgment|birth|death)|recorded (?:on|in|as"
    r"|under)"
    r"|\b(?:levied|seized|rendered)\b|matur\w+|whereas,? on|\bdied\b|expires|(?:originally"
    r"|previously) (?:scheduled|set|posted))"
    r"|(?P<filed>\b(?:filed|posted|e-?recorded|recorded)\b)"
    r"|(?P<signed>\b(?:signed|executed|dated|issued|sworn|posting|declare|witness|given under"
    r"|published|(?:notice|posting) date|date of (?:this )?notice)\b)",
    re.IGNORECASE,
)
_ROLES = {"sale": SALE, "earlier": EARLIER, "filed": FILED, "signed": SIGNED}
_REACH = {"sale": 160, "earlier": 70, "filed": 70, "signed": 50}
_HOUR_FOLLOWS = re.compile(
    r"(?i)\W{1,3}(?:time\b|place:|location:|earliest|(?:\w+ ){0,5}(?:1[0-2]|[1-4])(?::[03]0 ?"
    r"| ?)(?:[ap]\.? ?m|o'c)"
    r"|the (?:\w+ ){0,2}(?:sale|trustee) (?:will|shall))"
)
_SELLS = re.compile(
    r"(?i)\b(?<!order of )(?:sale|sell|sold)\b(?:[^.\n]|\.(?<=\b\w\.))* (?:on|for) $"
)
_LEAST_NOTICE, _MOST_NOTICE = timedelta(20), timedelta(366)


def is_sale_day(day: date) -> bool:
    """The first Tuesday, or the Wednesday after it when that is 1 January or 4 July."""
    if (day.month, day.day) in ((1, 2), (7, 5)) and day.weekday() == 2:
        return True
    return day.weekday() == 1 and day.day <= 7 and (day.month, day.day) not in ((1, 1), (7, 4))


def day_of(clue: Clue) -> date:
    return date.fromisoformat(clue.value)


def _read_day(parts: dict[str, str]) -> date:
    year, month = int(parts["year"].translate(_DIGITS)), parts["month"].lower()
    number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month.translate(_DIGITS))
    first = date(year if year > 99 else year + (2000 if year < 70 else 1900), number, 1)
    if "first" in parts:
        return next(filter(is_sale_day, (first + timedelta(days) for days in range(8))))
    if "nth" in parts:
        return first.replace(day=_ORDINALS.index(parts["nth"].lower()) + 1)
    return first.replace(day=int(parts["day"].translate(_DIGITS)))


def find_dates(script: Script, today: date) -> Iterator[Clue]:
    matches = [match for spelling in _SPELLINGS for match in spelling.finditer(script.flat)]
    done = 0
    for match in sorted(matches, key=re.Match.start):
        with suppress(ValueError):
            day = _read_day(match.groupdict())
            if match.start() < done or not 1950 < day.year <= today.year + 1:
                continue
            # A cue is spent on the first date after it.
            lead = script.prose[max(done, match.start() - 220) : match.start()]
            role = _find_role(lead)
            if "stamp" in match.groupdict():
                role = FILED
            elif is_sale_day(day) and (
                "first" in match.groupdict()
                or (role in (UNSAID, SIGNED) and _HOUR_FOLLOWS.match(script.flat, match.end()))
                or (role == UNSAID and _SELLS.search(lead))
            ):
                role = SALE
            done = match.end()
            clue = take(script, *match.span(), day.isoformat(), role)
            # Few misreadings land on a first Tuesday, so the calendar vouches for a faint one.
            yield clue._replace(weight=max(clue.weight, ENOUGH)) if is_sale_day(day) else clue


def _find_role(lead: str) -> str:
    cues = list(_CUES.finditer(lead))
    if not cues or len(lead) - cues[-1].end() > _REACH[kind := str(cues[-1].lastgroup)]:
        return SIGNED if re.search(r"(?i)\bdate: ?$", lead) else UNSAID
    return _ROLES[kind]


def choose_filed(clues: Sequence[Clue], today: date, sale: date | None) -> date | None:
    """The day it was filed, or else signed. Nothing that it mentions as past can be later."""
    days = (day_of(c) for c in clues if c.role in (FILED, SIGNED) and c.weight >= ENOUGH)
    own = (day for day in days if not sale or timedelta() < sale - day < _MOST_NOTICE)
    return max((day for day in own if day <= today), default=None)


def choose_sale(clues: Sequence[Clue]) -> Choice:
    said = [clue for clue in clues if clue.role == SALE]
    lawful = [clue for clue in said if is_sale_day(day_of(clue))]
    # A paper of years ago may have been signed on a first Tuesday too.
    last = max(map(day_of, lawful), default=date.min)
    lawful = [clue for clue in lawful if last - day_of(clue) < _MOST_NOTICE * 2]
    if not lawful and said:
        return Choice(doubt=f"{said[0].value} is not a first Tuesday, when Texas sales are held")
    choice = weigh(lawful or _find_unsaid(clues), day_of, "the date of the sale")
    if not choice.clue:
        return Choice(doubt=choice.doubt or "the date of the sale could not be read")
    sale = day_of(choice.clue)
    # The clerk's stamp speaks first. One date that fits is enough, since stamps are often misread.
    stamps = [day_of(clue) for clue in clues if clue.role == FILED]
    noticed = stamps + [day_of(clue) for clue in clues if clue.role == SIGNED]
    fits = any(timedelta() < sale - day < _MOST_NOTICE for day in noticed)
    if not fits and any(day > sale or day in stamps for day in noticed if day >= sale):
        return Choice(doubt=f"the sale on {sale} would not be after the notice")
    return choice


def _find_unsaid(clues: Sequence[Clue]) -> list[Clue]:
    """A sale day with no label counts when it comes last, by the notice that the law asks for."""
    last = max(map(day_of, clues), default=None)
    noticed = [day_of(clue) for clue in clues if clue.role in (FILED, SIGNED)]
    # With no date of the notice to tell it from, it may be that date itself.
    if not (last and noticed and _LEAST_NOTICE <= last - max(noticed) < _MOST_NOTICE):
        return []
    return [c for c in clues if c.role == UNSAID and day_of(c) == last and is_sale_day(last)]
