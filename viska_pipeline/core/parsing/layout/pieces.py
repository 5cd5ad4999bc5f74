"""The pieces that no column's edge may cut: a paragraph, or a label with its figures."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from viska_pipeline.core.parsing.layout.lines import BULLET, MARKER, is_value
from viska_pipeline.core.parsing.layout.model import Box, Line

_MAX_ROWS_APART = 8


@dataclass(eq=False, slots=True)
class Piece:
    kind: Literal["paragraph", "figures", "pair", "line"]
    lines: list[Line]
    box: Box

    @classmethod
    def of(cls, kind: Literal["paragraph", "figures", "pair"], lines: list[Line]) -> "Piece":
        return cls(kind, lines, Box.around([line.box for line in lines]))


def find_pieces(rows: list[list[Line]]) -> list[Piece]:
    values = _find_values(rows)
    labels = {
        line
        for row in rows
        for line, beside in itertools.pairwise(row)
        if beside in values and abs(line.box[3] - beside.box[3]) < 0.15 * line.size
    }
    under = find_lines_under([_without_cells(row, values) for row in rows])
    for row in rows:
        for label, first, second in zip(row, row[1:], row[2:], strict=False):
            if label in labels and first in labels and second in values and len(label.words) < 8:
                under.pop(label, None)
    pieces = [
        Piece.of("paragraph", paragraph)
        for chain in _chain(rows, under, labels)
        for paragraph in _split(chain)
        if _is_prose(paragraph, labels)
    ]
    starts = _find_row_starts(rows, values)
    pieces = [piece for piece in pieces if not _is_long_label(piece, starts)]
    taken = {line for piece in pieces for line in piece.lines}
    pieces += _find_figures(rows, values, taken)
    taken = {line for piece in pieces for line in piece.lines}
    for label, value in under.items():
        if label not in taken and value not in taken and _is_caption(label, value):
            pieces.append(Piece.of("pair", [label, value]))
            taken |= {label, value}
    loose = (line for row in rows for line in row if line not in taken)
    return pieces + [Piece("line", [line], line.box) for line in loose]


def _find_values(rows: list[list[Line]]) -> set[Line]:
    """The amounts, and a word that stands in for one in a column of them."""
    amounts = [[line for line in row if is_value(line.text)] for row in rows]
    values = set(itertools.chain.from_iterable(amounts))
    for at, row in enumerate(rows):
        for line in row[1:]:
            if len(line.text) < 9 and line not in values:
                near = itertools.chain.from_iterable(amounts[max(at - 3, 0) : at + 4])
                left, top, right, _ = line.box
                column = [o for o in near if o.box[0] < right and left < o.box[2]]
                if sum(abs(o.box[1] - top) < 4.5 * line.size for o in column) > 1:
                    values.add(line)
    return values


def _without_cells(row: list[Line], values: set[Line]) -> list[Line]:
    """An amount that starts a row, with no other after it, may end a sentence from above."""
    opens = not (len(row) > 1 and row[1] in values)
    return [x for x in row if x not in values or x.text[-1] in ".," or (opens and x is row[0])]


def find_lines_under(rows: list[list[Line]]) -> dict[Line, Line]:
    """For each line, the one line that stands close under it and under no other."""
    under: dict[Line, Line] = {}
    for at, row in enumerate(rows):
        following = rows[at + 1 : at + _MAX_ROWS_APART]
        for line in row:
            left, _, right, bottom = line.box
            for lower in following:
                if lower and lower[0].box[1] > bottom + 2 * line.size:
                    break
                found = [o for o in lower if o.box[0] < right and left < o.box[2]]
                if found:
                    if len(found) == 1 and found[0].box[1] < bottom + 1.45 * line.size:
                        under[line] = found[0]
                    break
    claims = Counter(under.values())
    return {line: lower for line, lower in under.items() if claims[lower] == 1}


def _chain(rows: list[list[Line]], under: dict[Line, Line], labels: set[Line]) -> list[list[Line]]:
    chains: list[list[Line]] = []
    open_ends: dict[Line, list[Line]] = {}
    for line in itertools.chain.from_iterable(rows):
        chain = open_ends.pop(line, None)
        lower = under.get(line)
        if lower and not _continues(line, lower):
            lower = None
        if chain is None and lower:
            chains.append(chain := [])
        if chain is not None:
            chain.append(line)
            if lower:
                open_ends[lower] = chain
    return chains


def _continues(line: Line, lower: Line) -> bool:
    slack = 0.12 if line.words[0].confidence is None else 0.4
    if abs(line.size - lower.size) > slack * max(line.size, lower.size):
        return False
    shift = line.box[0] - lower.box[0]
    centred = abs(shift + line.box[2] - lower.box[2]) < 2 * line.size
    return centred or abs(shift) < 8 * line.size or abs(line.box[2] - lower.box[2]) < 2


def _split(chain: list[Line]) -> list[list[Line]]:
    """A paragraph ends at a wider gap, before a bullet, or where the next word would have fit."""
    steps = [b.box[3] - a.box[3] for a, b in itertools.pairwise(chain)]
    paragraphs = [[chain[0]]]
    for at, (line, lower) in enumerate(itertools.pairwise(chain)):
        around = chain[max(at - 1, 0) : at + 3]
        if len(paragraphs[-1]) > 1:
            around = chain[at - 1 : at + 2]
        room = max(other.box[2] for other in around) - line.box[2]
        first = lower.words[0]
        fits = room > first.box[2] - first.box[0] + 1.5 * line.size
        usual = min(steps[max(at - 2, 0) : at + 3])
        ended = line.text[-1] in ".:!?”" or (line.bold and not first.bold and fits)
        titled = len(paragraphs[-1]) == 1 and not first.bold and line.bold
        runs_on = first.text[0].islower() and not ended and len(line.words) > 3
        if (
            steps[at] > usual + 0.3 * line.size + (0.3 * line.size if runs_on else 0)
            or BULLET.match(first.text)
            or (titled and first.text[0].isupper() and line.text[-1] not in ".,;:")
            or ((ended or fits) and MARKER.fullmatch(first.text))
            or (fits and not runs_on and (ended or room > 0.2 * line.box.width))
            or (ended and steps[at] > 2.2 * line.size)
        ):
            paragraphs.append([])
        paragraphs[-1].append(lower)
    return paragraphs


def _is_prose(lines: list[Line], labels: set[Line]) -> bool:
    if len(lines) < 2:
        return False
    wrapped = lines[:-1]
    words = sum(len(line.words) for line in wrapped) / len(wrapped)
    lower_case = sum(line.text[0].islower() for line in lines[1:])
    if sum(line in labels for line in lines) * 3 > len(lines) * 2:
        return words > 8 or (words > 4 and lower_case * 2 >= len(lines))
    return words >= 6 or (words >= 3 and lower_case * 2 >= len(wrapped))


def _find_row_starts(rows: list[list[Line]], values: set[Line]) -> list[tuple[Line | None, Line]]:
    """The first of several values in a row, and the line on its left."""
    return [
        (before, first)
        for row in rows
        for before, first, second in zip([None, *row], row, row[1:], strict=False)
        if first in values and second in values and before not in values and first.text[-1] != "."
    ]


def _is_long_label(piece: Piece, starts: list[tuple[Line | None, Line]]) -> bool:
    _, top, right, bottom = piece.box
    return (
        len(piece.lines) < 4
        and any(
            (before is None or before in piece.lines) and right < first.box[0]
            for before, first in starts
            if top < first.box[3] - first.size / 2 < bottom
        )
        and all(len(line.words) < 10 for line in piece.lines)
    )


def _find_figures(rows: list[list[Line]], values: set[Line], taken: set[Line]) -> list[Piece]:
    """A label with the values on its right, when a row near it has a value in the same column."""
    found: list[list[Line]] = []
    for row in rows:
        run: list[Line] = []
        for line in row:
            level = run and abs(run[-1].box[3] - line.box[3]) < 0.3 * line.size
            if level and line in values and line not in taken:
                run.append(line)
                if len(run) == 2:
                    found.append(run)
            else:
                run = [] if line in taken else [line]
    return [
        Piece.of("figures", run)
        for at, run in enumerate(found)
        if any(
            other is not run
            and abs(other[0].box[1] - run[0].box[1]) < 4 * run[0].size
            and other[-1].box.overlap(run[-1].box) > 0
            and abs(other[0].box[0] - run[0].box[0]) < 4 * run[0].size
            for other in found[max(at - 4, 0) : at + 5]
        )
    ]


def _is_caption(label: Line, value: Line) -> bool:
    """A word or two in small type, over what they name in large."""
    short = (
        len(label.words) <= 2 and len(value.words) <= 4 and label.text.replace(" ", "").isalpha()
    )
    flush = abs(label.box[0] - value.box[0]) < 2 and label.words[0].confidence is None
    return short and flush and value.size > 1.4 * label.size
