"""Who published a report that no house signs: a student fund, a university or one person."""

import re
from collections import Counter
from collections.abc import Sequence

from viska_pipeline.fund.research.houses import NAME, is_generic, squash

_STUDENTS = re.compile(
    r"(?i:student[- ](?:managed|run|research|investment|fund|analyst)"
    r"|\b(?:by|of) (?:a )?students?\b|research challenge)|@[\w.]{1,40}\.edu\b"
)
_FUND = re.compile(rf"{NAME} (?:Fund|Investment (?:Club|Group|Society))\b")
_UNIVERSITY = re.compile(rf"University of {NAME}|{NAME} (?:University|College|Business School)\b")
_PERSON = r"[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-Z]\.?)?(?: [A-ZÀ-Þ][\w'’-]*[a-zß-ÿ]){1,2}"
_BYLINE = re.compile(
    r"(?:^|\| )(?i:(?:prepared|written|report|submitted|authored) by|author)[ :|-]{1,5}"
    rf"(?P<name>{_PERSON})(?=,| [|(]|$)"
    # A bare `By` heads a chart as often: `By Operating Unit`.
    rf"|(?:^|\| )By:? (?P<titled>{_PERSON}),? (?:CFA|CPA|MBA|PhD)\b"
)
_PRIVATE = re.compile(r"([\w.-]{1,40})@(?:gmail|outlook|hotmail|yahoo|icloud|proton\w*)\.")
_FIELD_OF_PERSON = re.compile(rf"(?:^|[|:] )({_PERSON})(?=,| [|(])")
# A house's analyst has a byline too, and the house's name may be only in its logo.
_OF_A_HOUSE = re.compile(r"analyst certification|its affiliates|investment banking", re.I)
_FIELD = 6_000


def find_school(pages: Sequence[str]) -> str | None:
    """The fund, or else the university, that the first page of students' work names most."""
    if not any(_STUDENTS.search(page) for page in (pages[0], pages[-1])):
        return None
    for pattern in (_FUND, _UNIVERSITY):
        names = Counter(
            found[0].removeprefix("The ") for found in pattern.finditer(pages[0], 0, _FIELD)
        )
        for name, times in names.most_common(1):
            # Funds and universities are also shareholders and customers, named once in passing.
            is_signed = times > 1 or name in pages[0][:200] or name in pages[0][-300:]
            if is_signed and not all(map(is_generic, name.split()[:-1])):
                return name
    return None


def find_author(pages: Sequence[str]) -> str | None:
    """The one person in the first page's byline, or beside a private mail address."""
    names = {found["name"] or found["titled"] for found in _BYLINE.finditer(pages[0], 0, _FIELD)}
    for address in _PRIVATE.findall(pages[0], 0, _FIELD)[:5]:
        for found in _FIELD_OF_PERSON.finditer(pages[0], 0, _FIELD):
            if squash(found[1].split()[-1]) in address.lower():
                names.add(found[1])
    names = {name for name in names if not any(map(is_generic, name.split()))}
    return names.pop() if len(names) == 1 and not any(map(_OF_A_HOUSE.search, pages)) else None
