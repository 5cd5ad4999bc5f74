"""Finds where a quote from a parcel's Markdown is printed on its page."""

import itertools
import os
import re
import unicodedata
from collections.abc import Sequence

from viska_pipeline.core.parsing.layout.model import Box, Word

_CONTEXT = 60
_MOST_WORDS = 400
_MOST_PLACES = 200
_ENOUGH = 0.8
_TARGET = re.compile(r"!\[(?:Chart: |Figure on page \d+)?|\]\(figures/[^)\s]*\)|<br>")


def _split(text: str) -> list[str]:
    """Runs of letters and digits, which ligatures, hyphens and Markdown leave as they are."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def _squash(text: str) -> str:
    return "".join(_split(text))


class _Printed:
    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        # A quote may start or stop at a mark inside a word, as in "Buy/Hold".
        pieces = [(at, piece) for at, word in enumerate(words) for piece in _split(word.text)]
        self.text = "".join(piece for _, piece in pieces)
        self.owner = [at for at, piece in pieces for _ in piece]
        self.edges = set(itertools.accumulate((len(piece) for _, piece in pieces), initial=0))

    def find(self, letters: str) -> list[range]:
        places: list[range] = []
        at = -1
        while (at := self.text.find(letters, at + 1)) >= 0 and len(places) < _MOST_PLACES:
            if at in self.edges and at + len(letters) in self.edges:
                places.append(range(at, at + len(letters)))
        return places

    def box(self, at: int) -> Box:
        return self.words[self.owner[at]].box

    def count_shared(self, place: range, before: str, after: str) -> int:
        behind = self.text[max(place.start - _CONTEXT, 0) : place.start]
        ahead = self.text[place.stop : place.stop + _CONTEXT]
        pairs = ([behind[::-1], before[::-1]], [ahead, after])
        return sum(len(os.path.commonprefix(pair)) for pair in pairs)  # noqa: RUF071


def place_quote(words: Sequence[Word], page: str, start: int, end: int) -> list[Box]:
    """A box for each printed line of `page[start:end]`. None unless most of it is found."""
    printed = _Printed(words)
    wanted = [*filter(None, map(_squash, _TARGET.sub(" ", page[start:end]).split()))][:_MOST_WORDS]
    runs = _find_runs(printed, wanted)
    if not runs or sum(len(run[0]) for run in runs) < _ENOUGH * sum(map(len, wanted)):
        return []
    # A table's cells may be printed in any order. Each is sought beside the surest of them.
    surest = min(range(len(runs)), key=lambda at: (len(runs[at]), -len(runs[at][0])))
    before, after = _squash(page[max(start - 300, 0) : start]), _squash(page[end : end + 300])
    anchor = max(runs[surest], key=lambda place: printed.count_shared(place, before, after))

    def reach(place: range) -> float:
        one, other = printed.box(anchor.start), printed.box(place.start)
        return 10 * abs(one.top - other.top) + abs(one.left - other.left)

    chosen: list[range] = []
    for at, run in enumerate(runs):
        free = [place for place in run if place not in chosen] or run
        chosen.append(anchor if at == surest else min(free, key=reach))
    owners = sorted({printed.owner[at] for place in chosen for at in place})
    return _join_lines([printed.words[at].box for at in owners])


def _find_runs(printed: _Printed, wanted: list[str]) -> list[list[range]]:
    """The quote cut into the longest stretches that the page prints, each with its places."""
    runs, first = [], 0
    while first < len(wanted):
        places, last = [], first + 1
        for stop in range(first + 1, len(wanted) + 1):
            letters = "".join(wanted[first:stop])
            if letters not in printed.text:
                break
            if found := printed.find(letters):
                places, last = found, stop
        if places:
            runs.append(places)
        first = last
    return runs


def _join_lines(boxes: list[Box]) -> list[Box]:
    lines: list[Box] = []
    for box in boxes:
        last = lines[-1] if lines else None
        is_level = last and abs(box.bottom - last.bottom) < box.height / 2
        if last and is_level and -box.height < box.left - last.right < 2 * box.height:
            lines[-1] = last.join(box)
        else:
            lines.append(box)
    return lines
