"""A note's front page as cells: each table cell, each short line, and each part of `a | b`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from viska_pipeline.fund.signals.money import CURRENCY
from viska_pipeline.fund.signals.prose import Prose

# A longer cell is prose.
LONGEST_FIELD = 110
_LONGEST_PAGE = 12_000

_PAGE = re.compile(r"<!-- page \d+ -->")
_LINE = re.compile(r"[^\n]+")
# A last cell in brackets, after a price, is the rest of that price's cell.
_BRACKETED = re.compile(rf"({CURRENCY} ?[\d.,]+ )\|( \([\d.,]+\) \|)$")
_PAIR = re.compile(r"([^:/]+?) ?/ ?([^:/]+): ([^/]+?) ?/ ?([^/]+)")


class Cell(NamedTuple):
    """`row` counts lines. `table` is the row at which the cell's table begins, or -1."""

    start: int
    end: int
    text: str
    row: int
    column: int
    table: int
    is_heading: bool

    @property
    def is_field(self) -> bool:
        return len(self.text) <= LONGEST_FIELD


def find_pages(body: str, most: int) -> list[tuple[int, int]]:
    """The spans of the first pages. A body without page marks is one page."""
    starts = [found.start() for found in islice(_PAGE.finditer(body), most + 1)]
    edges = [0, *starts[1:], len(body)][: most + 1]
    return [(a, min(b, a + _LONGEST_PAGE)) for a, b in pairwise(edges)]


def _unpair(text: str) -> list[str]:
    """`Rating/Target: Buy/$33` is two fields."""
    if len(text) > LONGEST_FIELD or not (pair := _PAIR.fullmatch(text)):
        return [text]
    return [f"{pair[1]}: {pair[3]}", f"{pair[2]}: {pair[4]}"]


def _cut(prose: Prose, start: int, end: int) -> Iterator[Cell]:
    table = -1
    row = 0
    for line in _LINE.finditer(prose.flat, start, end):
        text, at = line[0], line.start()
        if not text.strip("|-: ") or prose.body.startswith(("![", "<!--"), at):
            continue
        row += 1
        if text[0] == "|" and "\\|" in (raw := prose.body[at : line.end()]):
            # An escaped bar is within its cell, where it parts two things as a slash does.
            text = "".join(
                b if b == "/" else a for a, b in zip(text, raw.replace("\\|", " /"), strict=True)
            )
        if text[0] != "|":
            table = -1
        elif table < 0 or prose.body[at - 2 : at] == "\n\n":
            table = row
        if "| (" in text:
            text = _BRACKETED.sub(r"\1 \2", text)
        for column, part in enumerate(text.split("|")):
            if words := part.replace("<br>", " ").lstrip("#>•- ").rstrip():
                first = at + len(part) - len(part.lstrip("#>• "))
                last = at + len(part.rstrip())
                for one in _unpair(" ".join(words.split()) if "  " in words else words):
                    yield Cell(first, last, one, row, column, table, text[0] == "#")
            at += len(part) + 1


class Page:
    """The cells of one page, in reading order, and what stands around each."""

    def __init__(self, prose: Prose, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.cells = list(_cut(prose, start, end))
        self._places = {cell: at for at, cell in enumerate(self.cells)}
        self.rows: dict[int, list[Cell]] = defaultdict(list)
        self._columns: dict[tuple[int, int], list[Cell]] = defaultdict(list)
        for cell in self.cells:
            self.rows[cell.row].append(cell)
            if cell.table >= 0:
                self._columns[cell.table, cell.column].append(cell)

    def column(self, cell: Cell) -> list[Cell]:
        return self._columns.get((cell.table, cell.column), [])

    def right(self, cell: Cell) -> list[Cell]:
        return [one for one in self.rows[cell.row] if one.column > cell.column]

    def above(self, cell: Cell) -> list[Cell]:
        """Nearest first."""
        return [one for one in reversed(self.column(cell)) if one.row < cell.row]

    def below(self, cell: Cell) -> list[Cell]:
        return [one for one in self.column(cell) if one.row > cell.row]

    def before(self, cell: Cell, count: int) -> list[Cell]:
        """Nearest first."""
        at = self._places[cell]
        return self.cells[max(0, at - count) : at][::-1]

    def after(self, cell: Cell, count: int) -> list[Cell]:
        at = self._places[cell] + 1
        return self.cells[at : at + count]
