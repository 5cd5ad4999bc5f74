"""A document's words as one text in reading order, where each letter knows its place on a page."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.core.parsing.layout.model import Line, Word

# What ends a printed line: the sentence wraps, the next line follows closely, or there is a gap.
WRAP, BREAK, GAP = "\r", "\n", "\v"
_RUNS_ON = re.compile(
    r"(?:[,&:-]|\b(?:and|of|by|vs?\.?|against|is|the|with|as|an?|lot|block|section))$", re.I
)
_CARRIES_ON = re.compile(
    r"[a-z&(]|(?:AND|BLOCK|SECTION|PHASE)\b|(?i:plaintiff|defendant|petitioner|respondent"
    r"|deceased)s?\W*$"
)
_LABELLED = re.compile(r"[A-Z][\w'’()/.# ]{1,36}:(?: |$)|\d\d?\. [A-Z]")
_BARE_LABEL = re.compile(
    r"(?i)(?=(?-i:[A-Z]))(?!notice|the |and )(?:[a-z'()/]+ ){0,3}(?:[a-z()]+/)?(?:address|date"
    r"|principal|amount|information|property"
    r"|description|of sale|grantor|mortgag[eo][er]|trustor|borrower|owner|trustee|beneficiary"
    r"|lender"
    r"|servicer|claimant|transferee)(?:\(s\)|s)?|Time|Place|Location|County"
)
_FULL_CHARACTERS = 36
_KEY_WORDS = (
    "block filed plaintiff legal claimant section release sale original principal april july"
)
_LABEL_ENDS = "debtor grantor borrower mortgagor owner \\(s\\) address date property lender trustee"
_AFTER_LABEL = "|".join(f"(?<={word})" for word in _LABEL_ENDS.split())
_MENDS = [
    (re.compile(slip), mended)
    for slip, mended in (
        ("[’‘`]", "'"),
        ("[“”]", '"'),
        # A row of dots or a dash does a colon's work.
        (rf"(?i) ?(?:\. ?){{3,}}\.|(?= [-–—])(?:{_AFTER_LABEL}) [-–—]{{1,2}}(?= )", ":"),
        # What parts a file number from an address is no fraction's stroke.
        (r"(?<=\d{4}) [/|] (?=\d+ [A-Z])", " //"),
        (r"(?<=\d{3}\.)[Oo0][Oo]\b|(?<=\d{3}\.)O0\b", "00"),
        (r"(?<=[A-Z]{4})0(?=[A-Z]+\b|[\s,])", "O"),
        # Rules and specks.
        (r"(?<!\S)[|_~«»•*!]+ | [|_~«»•*!]+(?!\S)|\|", ""),
        (r"(?<=[a-z])-\r(?=[a-z])|(?<=\d/)\r(?=\d)|(?<=\$)\r", ""),
        # A scanner's text layer sets a space after every mark.
        (r"(?<=[(/$]) +| +(?=[)/](?!/))|(?<=\w') (?=[sS]\b)|(?<=\w-) (?=\w)", ""),
        (r"(?<=[\w).]) (?=[,:]\s|\. ,)", ""),
        (r"(?<=\d,) (?=\d{3}(?:[,.] ?\d|\b(?! ?\w)))|(?<=\d\.) (?=\d\d\b(?!\.? [A-Z][a-z]))", ""),
        (r'(?<=\w)(?=" ?\w|\(\d)|(?<=\w)(?=\$)', " "),
        (r"(?<=\w)(?=& )|(?<=\b[Oo]f)(?=(?:the|Trust|Sale|said)\b)", " "),
        *(
            (rf"\b{re.sub('[il]', '[il1tI]', spelt)}\b", spelt)
            for word in _KEY_WORDS.split()
            for spelt in (word, word.title())
        ),
    )
]


class Spot(NamedTuple):
    page: Page
    line: Line
    word: Word


@dataclass(frozen=True)
class Script:
    """Its views differ only in what ends a line, so a span of one is a span of each."""

    raw: str
    spots: list[Spot]
    """One for each character."""

    @cached_property
    def lines(self) -> str:
        """As printed."""
        return self.raw.replace(WRAP, BREAK).replace(GAP, BREAK)

    @cached_property
    def prose(self) -> str:
        """A line ends only where its sentence or its value does."""
        return self.raw.replace(WRAP, " ").replace(GAP, BREAK)

    @cached_property
    def flat(self) -> str:
        return self.prose.replace(BREAK, " ")

    @property
    def pages(self) -> list[Page]:
        return list({spot.page.number: spot.page for spot in self.spots}.values())

    def __getitem__(self, span: slice) -> "Script":
        return Script(self.raw[span], self.spots[span])

    def before(self, at: int, reach: int) -> str:
        return self.flat[max(0, at - reach) : at]

    def sub(self, pattern: re.Pattern[str], text: str) -> "Script":
        parts, spots, done = [], [], 0
        for match in pattern.finditer(self.raw):
            start = match.start()
            parts += [self.raw[done:start], text]
            spots += self.spots[done:start] + self.spots[start : start + 1] * len(text)
            done = match.end()
        if not parts:
            return self
        return Script("".join(parts) + self.raw[done:], spots + self.spots[done:])


def join(scripts: Iterable[Script]) -> Script:
    parts = list(scripts)
    return Script("".join(part.raw for part in parts), [s for part in parts for s in part.spots])


def transcribe(page: Page, straight: bool = False) -> Script:
    """Each label is followed by its value. `straight` reads across any columns instead."""
    bare = {} if straight else _find_bare_labels(page)
    lines = list(itertools.chain(*page.layout.rows) if straight else _order(page, bare))
    text, spots = [], []
    for at, line in enumerate(lines):
        for word in line.words:
            spelt = "".join(word.text.replace("\0", "").split())
            text += [spelt, " "]
            spots += [Spot(page, line, word)] * (len(spelt) + 1)
        if line in bare:
            text[-1] = f":{WRAP}"
            spots.append(spots[-1])
        else:
            labelled = at + 1 < len(lines) and lines[at + 1] in bare
            text[-1] = GAP if labelled else _find_ending(lines, at)
    script = Script("".join(text), spots)
    for slip, mended in _MENDS:
        script = script.sub(slip, mended)
    return script


def _find_bare_labels(page: Page) -> dict[Line, Line]:
    """A table's labels need no colon. Each has its value beside it or, in a row of them, below."""
    found: dict[Line, Line] = {}
    for row, lower in itertools.pairwise([*page.layout.rows, ()]):
        labels = [line for line in row if _BARE_LABEL.fullmatch(line.text)]
        if len(labels) == len(row) > 1:
            under = ((x, [y for y in lower if y.box.overlap(x.box) > 0]) for x in labels)
            found |= {label: values[0] for label, values in under if values}
        else:
            beside = itertools.pairwise(row)
            found |= {x: y for x, y in beside if x in labels and not _LABELLED.match(y.text)}
    return found


def _order(page: Page, bare: dict[Line, Line]) -> Iterator[Line]:
    lines = page.layout.lines
    line_of = {word: line for line in lines for word in line.words}
    values = {label: [value] for label, value in bare.items() if value not in bare}
    moved = {own[0] for own in values.values()}
    taken = moved | {line_of[pair.value.words[0]] for pair in page.pairs if pair.how == "beside"}
    for pair in page.pairs:
        label = line_of[pair.label.words[0]]
        first, *rest = dict.fromkeys(map(line_of.__getitem__, pair.value.words))
        wrapped = itertools.takewhile(lambda line: line not in taken, rest)
        own = [line for line in (first, *wrapped) if line is not label]
        used = [label, *own]
        if (pair.how != "listed" and moved.isdisjoint(used) and values.keys().isdisjoint(used)) or (
            values.get(label) == own[:1]
            and moved.isdisjoint(rest)
            and values.keys().isdisjoint(rest)
        ):
            values[label] = own
            moved.update(own)
    for first in itertools.filterfalse(moved.__contains__, lines):
        yield from (first, *values.get(first, ()))


def _find_ending(lines: Sequence[Line], at: int) -> str:
    if at + 1 == len(lines):
        return GAP
    line, following = lines[at], lines[at + 1]
    drop = (following.box.top - line.box.top) / (max(line.size, following.size) or 1)
    near = -0.7 < drop < 2.2
    if _LABELLED.match(following.text):
        return BREAK if near else GAP
    if _RUNS_ON.search(line.text[-10:]) or _CARRIES_ON.match(following.text):
        return WRAP
    if not near:
        return GAP
    if drop < 0.5:
        # Justified words stand wide apart, and columns wider.
        return WRAP if 0 < following.box.left - line.box.right < 2.5 * line.size else BREAK
    # A line is full when the next word would not have fitted on it.
    around = (x.box for x in lines[max(at - 3, 0) : at + 4] if x.box.overlap(line.box) > 0)
    room = max((box.right for box in around), default=0) - line.box.right
    full = room < following.words[0].box.width + 0.15 * line.box.width
    return WRAP if full and len(line.text) >= _FULL_CHARACTERS else BREAK
