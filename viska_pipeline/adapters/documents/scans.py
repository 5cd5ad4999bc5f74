"""Judges a PDF page's text layer, and reads the page by OCR where that is missing or bad."""

import contextlib
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import pypdfium2
from pypdfium2 import raw
from spellchecker import SpellChecker

from viska_pipeline.adapters.documents import ocr
from viska_pipeline.adapters.documents.markdown import make_page
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Document, Page
from viska_pipeline.core.parsing.layout.model import Word

_SCAN_DPI = 250
# A recorder's or a scanner's stamp is often the only text on a scanned page.
_MAX_STAMP_CHARACTERS = 200
# Of a scanner's longer words. A page of trustees' names still reaches this.
_MIN_REAL_WORDS = 0.6
_LEAST_POINTS = 9

_dictionary = cache(SpellChecker)


def read_if_scanned(
    page: pypdfium2.PdfPage, number: int, words: list[Word], pictured: float, drawn: bool
) -> Page | None:
    """None for a page that was born digital, whose text layer is `words`.

    `pictured` is the share of the page that images cover, and `drawn` is whether it has paths.
    """
    text = "".join([word.text for word in words])
    unreadable = (letter for letter in {*text} if not letter.isprintable() or letter == "\ufffd")
    garbled = sum(map(text.count, unreadable)) > len(text) / 3
    stamped = len(text) < _MAX_STAMP_CHARACTERS and pictured > 0.5
    # Letters turned into outlines leave no text layer either.
    if garbled or stamped or (not text and (pictured or drawn)):
        scan = _read_picture(page, number)
        if len(scan.text) > len(text) * (0.5 if garbled else 1.5):
            return scan
    if not words or pictured <= 0.5 or not _is_hidden(page):
        return None
    width, height = page.get_size()
    layer = replace(make_page(number, _close_gaps(words), width, height, None), is_scan=True)
    if garbled or stamped or _rate(layer) >= _MIN_REAL_WORDS:
        return layer
    return max(layer, _read_picture(page, number), key=_rate)


def read_again(content: bytes, numbers: Sequence[int]) -> Document:
    try:
        with contextlib.closing(pypdfium2.PdfDocument(content)) as pdf:
            return Document(tuple(_read_picture(pdf[number - 1], number) for number in numbers))
    except pypdfium2.PdfiumError as error:
        raise Refused(f"the PDF is damaged: {error}") from None


def _is_hidden(page: pypdfium2.PdfPage) -> bool:
    """A scanner writes what it read in invisible ink, or else under the picture."""
    width, height = page.get_size()
    seen = hidden = 0
    for drawing in page.get_objects():
        if drawing.type == raw.FPDF_PAGEOBJ_TEXT:
            shows = raw.FPDFTextObj_GetTextRenderMode(drawing) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            seen, hidden = seen + shows, hidden + (not shows)
        elif drawing.type == raw.FPDF_PAGEOBJ_IMAGE and not raw.FPDFPageObj_HasTransparency(
            drawing
        ):
            left, bottom, right, top = drawing.get_bounds()
            if (right - left) * (top - bottom) > 0.9 * width * height:
                seen, hidden = 0, hidden + seen
    return hidden > seen


def _close_gaps(words: list[Word]) -> list[Word]:
    """A scanner's words are narrower than the printed ones, so each space looks like a column."""
    closed = []
    for word, following in itertools.pairwise(words):
        box, size = word.box, max(word.box.height, _LEAST_POINTS)
        level = abs(following.box.bottom - box.bottom) < 0.5 * size
        if level and 0 < following.box.left - box.right < size + 0.25 * max(box.width, 4 * size):
            word = word._replace(box=box._replace(right=following.box.left - 0.2 * box.height))
        closed.append(word)
    return closed + words[-1:]


def _rate(page: Page) -> float:
    """The share of its longer words that are English."""
    words = re.findall(r"[a-z]\w{3,}", page.text.lower())
    return sum(word in _dictionary() for word in words) / max(len(words), 1)


def _read_picture(page: pypdfium2.PdfPage, number: int) -> Page:
    width, height = page.get_size()
    scale = min(_SCAN_DPI / 72, math.sqrt(ocr.MAX_PIXELS / max(width * height, 1)))
    return ocr.read_scan(page.render(scale=scale, grayscale=True).to_pil(), number, width)
