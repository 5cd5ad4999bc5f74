"""What stands on a page. Every measure is in points from its top left corner."""

import marshal
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["prose", "heading", "aside", "table", "stamp", "header", "footer"]
_GRID_ACROSS, _GRID_DOWN, _GRID_SIZE, _GRID_MARGIN = 5.0, 12.0, 10.0, 72.0


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def join(self, other: "Box") -> "Box":
        return Box.around((self, other))

    def grow(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def overlap(self, other: "Box") -> float:
        """The width that the two share. Less than zero is the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def touches(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def encloses(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def holds_middle_of(self, other: "Box") -> bool:
        return (
            self.left <= (other.left + other.right) / 2 <= self.right
            and self.top <= (other.top + other.bottom) / 2 <= self.bottom
        )


class Word(NamedTuple):
    text: str
    box: Box
    confidence: float | None = None
    """From 0 to 1 when read by OCR."""
    bold: bool = False
    """Known for the words that open a line, as far as the first that is not."""
    turned: bool = False
    """It does not run from left to right, as a note up the margin."""


@dataclass(eq=False, slots=True)
class Line:
    """Words a space apart on one row. A wide gap starts another line, as between two cells."""

    words: list[Word]
    text: str
    box: Box
    size: float
    """The height of its usual letters."""

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Line":
        if len(words) == 1:
            text, box = words[0][:2]
            return cls(list(words), text, box, box[3] - box[1])
        boxes = [word[1] for word in words]
        heights = sorted([box[3] - box[1] for box in boxes])
        text = " ".join([word[0] for word in words])
        return cls(list(words), text, Box.around(boxes), heights[len(heights) * 2 // 3])

    @property
    def bold(self) -> bool:
        return all(word.bold for word in self.words)


@dataclass(frozen=True)
class Block:
    role: Role
    lines: tuple[Line, ...]
    box: Box
    rows: tuple[tuple[str, ...], ...] = ()
    """A table's cells. Every row has the same number."""

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def text(self) -> str:
        return " ".join([line.text for line in self.lines])


class Pair(NamedTuple):
    label: Line
    value: Line
    """A value that wraps is one line here, with a box around all of it."""
    how: Literal["inline", "beside", "below", "listed"]


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    blocks: tuple[Block, ...]
    """In reading order. Each word of the page is in exactly one."""
    rows: tuple[tuple[Line, ...], ...]
    """The same lines as printed: top to bottom, and each row straight across the page."""

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines]

    @property
    def words(self) -> list[Word]:
        return [word for block in self.blocks for word in block.words]

    @property
    def text(self) -> str:
        """A row per printed line, with two spaces for a gap."""
        return "\n".join(["  ".join([line.text for line in row]) for row in self.rows])


@dataclass(frozen=True)
class Sheet:
    """A page's size and words, packed so that they cost little until someone asks for them."""

    width: float
    height: float
    packed: bytes

    @classmethod
    def of(cls, words: Iterable[Word], width: float, height: float) -> "Sheet":
        # Version 2 writes equal values as equal bytes.
        return cls(width, height, marshal.dumps([(*w[1], w[0], *w[2:]) for w in words], 2))

    @classmethod
    def of_text(cls, text: str) -> "Sheet":
        """Plain text, set on a grid of characters inside a margin."""
        words, rows = [], text.expandtabs().splitlines()
        for number, row in enumerate(rows):
            top = _GRID_MARGIN + number * _GRID_DOWN
            for found in re.finditer(r"\S+", row):
                left, right = (_GRID_MARGIN + at * _GRID_ACROSS for at in found.span())
                words.append(Word(found[0], Box(left, top, right, top + _GRID_SIZE)))
        width, height = max(map(len, rows), default=0) * _GRID_ACROSS, len(rows) * _GRID_DOWN
        return cls.of(words, width + 2 * _GRID_MARGIN, height + 2 * _GRID_MARGIN)

    @property
    def words(self) -> list[Word]:
        return [Word(w[4], Box(*w[:4]), *w[5:]) for w in marshal.loads(self.packed)]
