"""Words into lines, and lines into the rows in which they are printed."""

import itertools
import re
from collections.abc import Iterable, Sequence

from viska_pipeline.core.parsing.layout.model import Box, Line, Word

# Symbol fonts give bullets and tick boxes control or private-use codes.
BULLET = re.compile("[\x80-\x9f\ue000-\uf8ff•▪■●○◦◆♦►▶➢➤❑□✓·▌◼]")
MARKER = re.compile(rf"{BULLET.pattern}|[-–*o§]|\(?(\d{{1,2}}|[a-z]|[ivx]{{2,4}})[.)]")
_NUMBER = re.compile(r"[-+−–(]?[$€£¥]?\d[\d,. ]*(%|x|bps?|bn|[kKmMB])?\)?")
_FIGURE = re.compile(r"[-(]?\d+([,.]\d+)+[%x]?\)?")
_VALUE = re.compile(
    r"[-+−–(]{0,2}([A-Z]{0,3}[$€£¥₹]|[A-Z]{3}|R[sm]b?\.?)? ?[-(]?\.?\d[-–\d,./ %x()]*[A-Za-z]{0,3}"
    r"|[-–—]+|[nN][./]?[aAmM]\.?"
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_value(text: str) -> bool:
    """What a table of figures holds: an amount, a range, or the mark for none."""
    return len(text) < 24 and _VALUE.fullmatch(text) is not None


def lines_within(box: Box, lines: Iterable[Line]) -> list[Line]:
    """Those whose middle it holds. A page can have thousands, so this makes no call for each."""
    left, top, right, bottom = (2 * edge for edge in box)
    return [
        line
        for line in lines
        if top <= (at := line.box)[1] + at[3] <= bottom and left <= at[0] + at[2] <= right
    ]


def find_rows(words: Sequence[Word]) -> list[list[Line]]:
    """The words may come in any order, but those that follow each other are joined more readily."""
    lines = _follow(words)
    after = dict(itertools.pairwise(lines))
    rows = group_rows(lines)
    for at, row in enumerate(rows):
        if len(row) > 1:
            near = rows[max(at - 3, 0) : at] + rows[at + 1 : at + 4]
            rows[at] = _join(row, after, near)
    return rows


def group_rows(lines: Iterable[Line]) -> list[list[Line]]:
    """Top to bottom, and left to right."""
    rows: list[list[Line]] = []
    middle = size = 0.0
    for line in sorted(lines, key=lambda line: line.box[1] + line.box[3]):
        own = (line.box[1] + line.box[3]) / 2
        if rows and own - middle < 0.4 * min(size, line.size) + 0.5:
            rows[-1].append(line)
        else:
            rows.append([line])
            middle, size = own, line.size
    for row in rows:
        row.sort(key=lambda line: line.box[0])
    return rows


def _follow(words: Sequence[Word]) -> list[Line]:
    runs: list[list[Word]] = []
    last = ""
    last_top = last_right = last_bottom = size = 0.0
    for word in words:
        text, (left, top, right, bottom) = word[:2]
        height, gap = bottom - top, left - last_right
        size = max(size, height)
        follows = runs and gap > -0.5 * size and top < last_bottom and last_top < bottom
        if follows and abs(top + bottom - last_top - last_bottom) > 1.1 * size:
            follows = False
        if follows and gap > 0.45 * size:
            if len(runs[-1]) == 1 and len(last) == 1 and BULLET.match(last):
                follows = gap < 4 * size
            else:
                follows = _is_space(gap, runs[-1][-1], word)
        elif follows and last[-1] in "0123456789%)x" and _are_figures(last, text):
            follows = False
        if follows:
            runs[-1].append(word)
        else:
            runs.append([word])
            size = height
        last, last_top, last_right, last_bottom = text, top, right, bottom
    return [Line.of(run) for run in runs]


def _are_figures(one: str, other: str) -> bool:
    """In a tight table they are only a space apart."""
    return bool(_FIGURE.fullmatch(one) and _FIGURE.fullmatch(other))


def _is_space(gap: float, last: Word, word: Word) -> bool:
    """A typewriter's space is as wide as a letter, and a typist puts two after a stop."""
    letter, own = last.box.width / len(last.text), word.box.width / len(word.text)
    if gap > 2.1 * max(letter, own):
        return False
    if word.confidence is not None:
        letter = (letter + own) / 2
    elif abs(letter - own) > 0.01 * own or own < 0.48 * word.box.height:
        return False
    if last.text[-1] in ".,;":
        return True
    if is_value(word.text):
        return gap < 1.1 * letter and (last.confidence is None or not is_value(last.text))
    return gap < 1.6 * letter


def _join(row: list[Line], after: dict[Line, Line], near: list[list[Line]]) -> list[Line]:
    groups = [[row[0]]]
    gaps = [line.box[0] - last.box[2] for last, line in itertools.pairwise(row)]
    for at, (last, line) in enumerate(itertools.pairwise(row)):
        gap = gaps[at] / (max(last.size, line.size) or 1)
        even = sum([abs(other - gaps[at]) < 0.3 for other in gaps[max(at - 2, 0) : at + 3]]) > 2
        if -0.5 < gap < 5 and _belong(last, line, gap, after.get(last) is line, even, near):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [
        group[0] if len(group) == 1 else Line.of([word for line in group for word in line.words])
        for group in groups
    ]


def _belong(
    last: Line, line: Line, gap: float, in_turn: bool, even: bool, near: list[list[Line]]
) -> bool:
    """`gap` is in letter heights. `even` is whether the gaps beside it are just as wide."""
    if _are_figures(last.words[-1].text, line.words[0].text):
        return gap < 0.45 and len(last.words) + len(line.words) > 8
    if gap < 0.4 or (gap < 1.5 and last.text.endswith(" -")):  # a range, padded to line up
        return True
    if len(last.text) == 1 and BULLET.match(last.text):
        return gap < 4
    amount = is_value(line.text)
    if amount and last.text in ("$", "€", "£"):
        return True
    if amount and is_value(last.text) and not last.text.endswith(","):
        return False
    if in_turn and len(last.text) < 6 and MARKER.fullmatch(last.text) and len(line.words) > 2:
        return gap < 3
    if in_turn and (gap < 0.65 or (even and line.text.islower() and line.text.isalpha())):
        return True
    if (gap > 3 and not even) or (gap > 1 and not in_turn):
        return False
    # Justified prose has wide spaces, but the lines around it run across them.
    above = [
        other.box[1] < line.box[1]
        for row in near
        for other in row
        if other.box[0] < last.box[2]
        and line.box[0] < other.box[2]
        and len(other.words) > 4
        and abs(other.box[1] - line.box[1]) < 2.9 * line.size
        and abs(other.size - line.size) < 0.2 * line.size
    ]
    if in_turn and (gap < 0.8 or (not amount and (gap < 1.2 or even))):
        return bool(above) or (gap < 0.8 and min(len(last.words), len(line.words)) > 4)
    return len(set(above)) == 2 or (
        not amount and len(above) > 1 and (gap < 2 or len(line.words) > 3)
    )
