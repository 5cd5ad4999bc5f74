"""A PDF or a scan, read into text. Either business may ask for one."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

from viska_pipeline.core.parsing.layout.blocks import lay_out
from viska_pipeline.core.parsing.layout.model import Box, Layout, Pair, Sheet
from viska_pipeline.core.parsing.layout.pairs import find_pairs

_MARKUP = re.compile(r"(?<!\\)(\\*+)(<(?=[A-Za-z/!?])|(?<=\])\()")


def escape_markup(text: str) -> str:
    """In Markdown, an author's text stays text: it can open no tag, link or image."""
    return _MARKUP.sub(r"\1\1\\\2", text)


@dataclass(frozen=True)
class Figure:
    name: str
    """Such as `p2-1.png`. The page's Markdown links to `figures/<name>`."""
    image: bytes


@dataclass(frozen=True)
class Page:
    number: int
    text: str
    """The lines as printed, running headers and footers included."""
    markdown: str
    figures: tuple[Figure, ...] = ()
    ocr_confidence: float | None = None
    """From 0 to 1 on a page read by OCR; None on a page with a text layer."""
    sheet: Sheet | None = None
    """Its words and where they stand. Without one, `text` is set on a grid of characters."""
    plain: str | None = None
    """Its text layer by a second extraction, which knows nothing of layout."""
    left_out: str = ""
    """What the Markdown omits on purpose: running headers, overprints and symbols."""
    is_scan: bool = False
    """It is a picture of paper, so its words may be misread, whoever read them."""
    turn: float = 0
    """The degrees anticlockwise by which the page was turned to level its words."""
    shown: tuple[float, float] | None = None
    """Its width and height before that turn."""

    def locate(self, box: Box) -> Box | None:
        """A box of the sheet, as fractions of the page as it is displayed. Plain text has none."""
        if not self.sheet:
            return None
        width, height = self.shown or (self.sheet.width, self.sheet.height)
        cos, sin = math.cos(math.radians(self.turn)), math.sin(math.radians(self.turn))
        corners = [
            (x - self.sheet.width / 2, y - self.sheet.height / 2)
            for x in (box.left, box.right)
            for y in (box.top, box.bottom)
        ]
        across = [0.5 + (x * cos - y * sin) / width for x, y in corners]
        down = [0.5 + (x * sin + y * cos) / height for x, y in corners]
        edges = min(across), min(down), max(across), max(down)
        return Box(*(round(min(max(edge, 0), 1), 4) for edge in edges))

    @cached_property
    def layout(self) -> Layout:
        sheet = self.sheet or Sheet.of_text(self.text)
        return lay_out(sheet.words, sheet.width, sheet.height)

    @cached_property
    def pairs(self) -> list[Pair]:
        return find_pairs(self.layout)


@dataclass(frozen=True)
class Document:
    pages: tuple[Page, ...]
    title: str | None = None
    author: str | None = None
    created_at: datetime | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(page.text for page in self.pages)


class DocumentReader(Protocol):
    def read(self, path: Path) -> Document:
        """Safe to call from many threads.

        Raises `Refused` for a file that cannot be read, and `Waiting` when a scan needs an OCR
        program that is not installed.
        """


class ScanReader(DocumentReader, Protocol):
    def read_again(self, path: Path, numbers: Sequence[int]) -> Document:
        """These pages of a PDF by OCR, whatever their text layer says."""
