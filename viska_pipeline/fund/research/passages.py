"""The passage of a body that best answers a search."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from viska_pipeline.fund.research.ranking import Term

_WINDOW, _CONTEXT = 260, 70
_MAX_PLACES = 60
_MARKUP = re.compile(r"(?<=\])\([^()\s]*\)|<!-- page \d+ -->")
_BREAK = re.compile(r"\n\n|(?<=[.!?]) (?=[A-Z])")


def _find_places(text: str, terms: Sequence[Term]) -> list[tuple[int, int]]:
    places: list[tuple[int, int]] = []
    for number, term in enumerate(terms):
        for stems in term.spellings:
            # A stem is the start of its word, but for the "i" of "compani".
            stem = max(stems, key=len)
            stem = stem.removesuffix("i") if len(stem) > 3 else stem
            # A short one may be followed by one more letter at most.
            word = rf"{re.escape(stem)}(?<![^\W_].{{{len(stem)}}})"
            word += r"(?![^\W\d_]{2})" * (len(stem) < 4)
            places += (
                (one.start(), number) for one in islice(re.finditer(word, text), _MAX_PLACES)
            )
    return sorted(places)


def find_passage(body: str, terms: Sequence[Term]) -> tuple[int, int]:
    """Its start and length: the earliest stretch with the most weight of terms, within a page."""
    # Lower case makes two characters of this one, which would shift every offset.
    text = _MARKUP.sub(lambda found: " " * len(found[0]), body).replace("İ", "I").lower()
    places = _find_places(text, terms)
    start = last = len(text) - len(text.lstrip())
    best, first = 0.0, 0
    inside: Counter[int] = Counter()
    for at, number in places:
        inside[number] += 1
        while places[first][0] < at - _WINDOW or inside[places[first][1]] > 1:
            inside[places[first][1]] -= 1
            first += 1
        if (weight := sum(terms[n].weight for n, count in inside.items() if count)) > best + 1e-9:
            best, start, last = weight, places[first][0], at
    floor = max(0, start - _CONTEXT)
    breaks = [found.end() for found in _BREAK.finditer(body, floor, start + 1)]
    start = breaks[-1] if breaks else (floor and body.find(" ", floor, start) + 1) or floor
    end = max(start + _WINDOW, last + _CONTEXT)
    if end < len(body):
        ends = [found.start() for found in _BREAK.finditer(body, last, end)]
        end = ends[-1] if ends else body.rfind(" ", last, end) + 1 or end
    if (mark := body.find("<!-- page", last, end + len("<!-- page"))) > start:
        end = mark
    return start, len(body[start:end].rstrip())
