"""A PDF or a scan, read into text. Either business may ask for one."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Protocol

from viska_pipeline.core.layout import Layout, Pair, Sheet, find_pairs, lay_out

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
