"""A table's cells, one row per printed line, from where its text stands."""

import bisect
import re

from viska_pipeline.core.parsing.layout.lines import is_value
from viska_pipeline.core.parsing.layout.model import Box, Line

Row = list[str]
_MAX_HEADER_LINES = 3
# Such a header is whole, and the words under it are values.
_COMPARES = re.compile(r"(?: ?(?:new|old|from|to|now|was|curr?(?:ent)?|prev(?:ious)?|prior)\.?){2}")


def find_cells(lines: list[list[Line]]) -> list[Row]:
    columns = _find_columns(lines)
    rows: list[Row] = []
    above = Box(0, 0, 0, 0)
    for printed in lines:
        row = [""] * len(columns)
        for line in printed:
            at = _choose_column(line.box, columns)
            row[at] = f"{row[at]} {line.text}".strip()
        # A label set midway between two lines belongs with the first of them.
        astride = rows and printed[0].box.top < above.bottom - above.height / 4
        if (astride and _interleave(rows[-1], row)) or (rows and _wraps(rows[-1], row)):
            rows[-1] = _stack([rows[-1], row])
        else:
            rows.append(row)
            above = printed[0].box
    numbers_from = next((at for at, row in enumerate(rows) if any(map(_is_value, row[1:]))), 0)
    labelled = sum(bool(row[0] and any(row[1:])) for row in rows[:numbers_from])
    filled = sum(map(bool, rows[numbers_from]))
    is_stacked = 1 < numbers_from <= _MAX_HEADER_LINES and filled > (2 if labelled < 2 else 5)
    if is_stacked and not (rows[1][0] and _COMPARES.fullmatch(" ".join(rows[0][1:]).lower())):
        rows = [_stack(rows[:numbers_from]), *rows[numbers_from:]]
    return _close_up(rows)


def _wraps(above: Row, row: Row) -> bool:
    """A long label takes two lines, and only one of them has the values."""
    if not (above[0] and row[0]) or (any(above[1:]) and any(row[1:])):
        return False
    unclosed = above[0].count("(") > above[0].count(")")
    return unclosed or row[0][0] == "(" or (row[0][0].islower() and row[0][1:2].islower())


def _close_up(rows: list[Row]) -> list[Row]:
    """Neighbours never filled together are one column: a centred heading over flush numbers."""
    columns: list[Row] = []
    for column in map(list, zip(*rows, strict=True)):
        if columns and _interleave(columns[-1], column):
            columns[-1] = _stack([columns[-1], column])
        else:
            columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _interleave(one: Row, other: Row) -> bool:
    return not any(a and b for a, b in zip(one, other, strict=True))


def _is_value(cell: str) -> bool:
    """A number or a range. One in brackets may be a heading's unit."""
    return is_value(cell.partition(" ")[0]) and not cell.startswith("(")


def _stack(rows: list[Row]) -> Row:
    return [" ".join(filter(None, cells)) for cells in zip(*rows, strict=True)]


def _find_columns(lines: list[list[Line]]) -> list[Box]:
    """The fullest rows go first, so that a heading across several columns cannot fuse them."""
    columns: list[Box] = []
    most = max(map(len, lines))
    for printed in sorted(lines, key=len, reverse=True):
        for line in printed:
            left, _, right, _ = box = line.box
            near = _find_near(box, columns)
            under = [at for at in near if columns[at][0] < right and left < columns[at][2]]
            if not under and len(printed) >= min(most / 2, 3):
                bisect.insort(columns, box)
            elif len(under) == 1 and len(printed) == most:
                column = columns[under[0]]
                if left < column[0] or right > column[2]:
                    columns[under[0]] = column.join(box)
    return columns


def _find_near(box: Box, columns: list[Box]) -> range:
    """The columns that start under a box, and one on either side. Columns never overlap."""
    first, last = bisect.bisect(columns, (box.left,)), bisect.bisect(columns, (box.right,))
    return range(max(first - 1, 0), min(last + 1, len(columns)))


def _choose_column(box: Box, columns: list[Box]) -> int:
    return max(_find_near(box, columns), key=lambda at: columns[at].overlap(box))
