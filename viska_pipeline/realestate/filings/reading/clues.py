"""What a page offers for a field, and how a choice is made among the offers."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from viska_pipeline.realestate.filings.reading.script import Script, Spot
from viska_pipeline.realestate.filings.records import Candidate

ENOUGH = 0.5
"""The weight that a value needs. A mention that was read clearly weighs 1."""
FAINT = 0.25
_CLEAR, _LEGIBLE = 0.85, 0.6
_QUOTED_CHARACTERS = 60
_LABELS = re.compile(r"(?:[A-Z][A-Za-z'()/ ]{1,40}:\s*)+")


class Clue(NamedTuple):
    value: str
    role: str
    spots: list[Spot]
    words: str
    weight: float

    @property
    def candidate(self) -> Candidate:
        page = self.spots[0].page
        placed = (page.locate(spot.word.box) for spot in self.spots if spot.page is page)
        boxes = [(box.left, box.top, box.right, box.bottom) for box in placed if box]
        return Candidate(self.value, page.number, boxes, self.words, self.role)

    def is_at(self, other: "Clue") -> bool:
        """Whether both start at one place on the paper, as two readings of a word do."""
        one, two = self.spots[0], other.spots[0]
        boxes = [spot.page.locate(spot.word.box) or spot.word.box for spot in (one, two)]
        return one.page.number == two.page.number and boxes[0].holds_middle_of(boxes[1])


class Choice(NamedTuple):
    """Neither a clue nor a doubt means that the document does not say."""

    clue: Clue | None = None
    doubt: str | None = None


def take(script: Script, start: int, end: int, value: str, role: str, telling: int = 0) -> Clue:
    """`telling` is how many of its first words must be legible. Unset, all of them."""
    spots = list({spot.word: spot for spot in script.spots[start:end]}.values())
    read = (spot.word.confidence for spot in spots[: telling or None] if len(spot.word.text) > 2)
    worst = min((each for each in read if each is not None), default=1)
    weight = 1 if worst >= _CLEAR else ENOUGH if worst >= _LEGIBLE else FAINT
    words = script.flat[max(0, start - _QUOTED_CHARACTERS) : end + _QUOTED_CHARACTERS // 2]
    return Clue(value, role, spots, words.strip(), weight)


def weigh(clues: Sequence[Clue], key: Callable[[Clue], Hashable], what: str) -> Choice:
    """The value that has twice the weight of any other, in its best attested spelling."""
    if not clues:
        return Choice()
    votes: dict[Hashable, float] = {}
    for clue in clues:
        votes[key(clue)] = votes.get(key(clue), 0) + clue.weight
    best, *others = sorted(votes, key=votes.__getitem__, reverse=True)
    agreed = [clue for clue in clues if key(clue) == best]
    if others and votes[best] < 2 * votes[others[0]]:
        rival = next(clue for clue in clues if key(clue) == others[0])
        return Choice(doubt=f"{what} reads both {agreed[0].value[:80]} and {rival.value[:80]}")
    if votes[best] < ENOUGH:
        return Choice(doubt=f"{what} is too faint to be sure of")
    spellings = Counter(clue.value for clue in agreed if clue.weight > FAINT)
    return Choice(max(agreed, key=lambda clue: (spellings[clue.value], clue.weight)))


def list_stacks(script: Script) -> list[tuple[list[str], int]]:
    """Runs of labels with no value between them, as a form's column gives, and where each ends."""
    runs = re.finditer(rf"(?m)^{_LABELS.pattern}$", script.lines)
    stacks = ((run[0].split(":")[:-1], run.end()) for run in runs)
    return [(labels, end) for labels, end in stacks if len(labels) > 1]
