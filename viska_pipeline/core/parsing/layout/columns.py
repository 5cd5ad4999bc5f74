"""Reading order: cuts a page at the gutters between its columns, the tallest first."""

import bisect
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from viska_pipeline.core.parsing.layout.lines import is_value
from viska_pipeline.core.parsing.layout.model import Box
from viska_pipeline.core.parsing.layout.pieces import Piece

_MAX_EDGES = 10
_MAX_DEPTH = 30


class _Cut(NamedTuple):
    height: float
    left: list[Piece]
    right: list[Piece]


def find_regions(
    pieces: list[Piece], aside: bool = False, depth: int = 0
) -> Iterator[tuple[list[Piece], bool]]:
    """Each stretch that reads straight down, and whether it is beside the main text."""
    cut = _find_cut(pieces) if len(pieces) > 1 and depth < _MAX_DEPTH else None
    if not cut:
        if pieces:
            yield pieces, aside
        return
    inside = {*cut.left, *cut.right}
    top = min(piece.box[1] + piece.box[3] for piece in inside)
    rest = [piece for piece in pieces if piece not in inside]
    parts = [
        ([piece for piece in rest if piece.box[1] + piece.box[3] < top], False),
        (cut.left, _is_beside(cut.left, cut.right)),
        (cut.right, _is_beside(cut.right, cut.left)),
        ([piece for piece in rest if piece.box[1] + piece.box[3] >= top], False),
    ]
    for part, beside in parts:
        yield from find_regions(part, aside or beside, depth + 1)


def _is_beside(side: list[Piece], main: list[Piece]) -> bool:
    width = Box.around([piece.box for piece in side]).width
    return any(piece.kind == "paragraph" and 0.65 * piece.box.width > width for piece in main)


def _find_cut(pieces: list[Piece]) -> _Cut | None:
    edges: Counter[int] = Counter()
    leftmost = min(piece.box[0] for piece in pieces)
    rightmost = max(piece.box[0] for piece in pieces)
    for piece in pieces:
        left, top, right, bottom = piece.box
        if left > leftmost + 20:
            edges[int(left) - 2] += int(bottom - top)
        if piece.kind != "line" and right < rightmost:
            edges[int(right) + 3] += int(bottom - top)
    cuts = [cut for x, _ in edges.most_common(_MAX_EDGES) for cut in _cut_at(x, pieces)]
    cuts.sort(key=lambda cut: -cut.height)
    return next((cut for cut in cuts if _are_columns(cut.left, cut.right)), None)


def _cut_at(x: float, pieces: list[Piece]) -> Iterator[_Cut]:
    """One for each stretch, between the pieces that cross the line, with text on both sides."""
    walls = sorted([p.box[1] + p.box[3] for p in pieces if p.box[0] < x < p.box[2]])
    sides: dict[int, tuple[list[Piece], list[Piece]]] = {}
    for piece in pieces:
        left, top, right, bottom = piece.box
        if not left < x < right:
            sides.setdefault(bisect.bisect(walls, top + bottom), ([], []))[left >= x].append(piece)
    for one, other in sides.values():
        if one and other:
            top = max(min([p.box[1] for p in one]), min([p.box[1] for p in other]))
            bottom = min(max([p.box[3] for p in one]), max([p.box[3] for p in other]))
            if bottom > top:
                yield _Cut(bottom - top, one, other)


def _are_columns(left: list[Piece], right: list[Piece]) -> bool:
    """Two texts side by side, rather than the cells of one table or form."""
    kinds = [Counter(piece.kind for piece in side) for side in (left, right)]
    if not kinds[1]["paragraph"] and _parts_rows(left, right):
        return False
    if all(kind["figures"] > 1 and kind["figures"] * 3 > kind["line"] for kind in kinds):
        return all(any(p.lines[0].text[0].isalpha() for p in side) for side in (left, right))
    if _is_flanked(left, right) or _is_flanked(right, left):
        return True
    if all(kind["paragraph"] for kind in kinds):
        return len(left) < 4 or _share_level(left, right) < 0.8 or not kinds[0]["line"]
    if kinds[0]["paragraph"]:
        return len(left) < 3 or _share_level(right, left) < 0.8 or _share_level(left, right) < 0.8
    if kinds[1]["paragraph"]:
        colons = sum(piece.lines[-1].text[-1] == ":" for piece in left)
        return colons * 2 < len(left) and _share_level(left, right) < 0.8
    if kinds[0]["pair"] or kinds[1]["pair"]:
        return True
    few, many = sorted((left, right), key=len)
    return len(few) > 2 and _share_level(few, many) < 0.5


def _is_flanked(side: list[Piece], other: list[Piece]) -> bool:
    """Several things start beside one paragraph, which a table's cell would not allow."""
    return any(
        len({round(o.box[1]) for o in other if piece.lines[0].box[3] - 2 < o.box[1] < piece.box[3]})
        > 1
        for piece in side
        if piece.kind == "paragraph" and len(piece.lines) > 3
    )


def _parts_rows(left: list[Piece], right: list[Piece]) -> bool:
    """Whether the right side is mostly the values of labels, or the ends of rows, on the left."""
    cells = [p for p in left if p.kind != "paragraph" and len(p.lines[0].words) < 7]
    ends = [p for p in right if p.kind == "line" or not p.lines[0].text[0].isalpha()]
    if len(cells) == len(left) and all(is_value(p.lines[0].text) for p in right):
        return True
    level = _share_level(ends, cells, 0.1) * len(ends) if ends else 0
    return level > 1 and level >= 0.5 * len(right)


def _share_level(side: list[Piece], other: list[Piece], within: float = 0.25) -> float:
    """How many of one side's pieces start level with a piece of the other."""
    starts = sorted([(p.lines[0].box[1] + p.lines[0].box[3]) / 2 for p in other])
    level = 0
    for piece in side:
        first = piece.lines[0]
        middle, slack = (first.box[1] + first.box[3]) / 2, within * first.size
        level += bisect.bisect(starts, middle - slack) < bisect.bisect(starts, middle + slack)
    return level / len(side)
