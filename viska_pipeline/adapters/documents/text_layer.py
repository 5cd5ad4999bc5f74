"""A PDF page's words and their boxes, in the order in which PDFium reads them."""

import ctypes
import itertools
import math
import re
import struct
from collections.abc import Callable
from functools import lru_cache

import pypdfium2
from pypdfium2 import raw

from viska_pipeline.core.parsing.layout.model import Box, Word

# PDFium joins a word that a hyphen broke across two lines, and leaves one of these between.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[•▪■●\ue000-\uf8ff](?=\w\w)|[^\s\0{_HYPHENS}]+[{_HYPHENS}]?")
_BOLD = re.compile(rb"bold|black|heavy|demi|[-,]bd", re.IGNORECASE)
_FAR = 1e6
_ASCENT, _DESCENT = 0.8, 0.2
Place = Callable[[float, float, float, float], tuple[float, float, float, float]]


def find_placing(page: pypdfium2.PdfPage, turn: int) -> Place:
    """From PDF's left, top, right and bottom to a box's, on a page turned clockwise."""
    x0, y0, x1, y1 = page.get_bbox()
    placings: dict[int, Place] = {
        0: lambda a, d, c, b: (a - x0, y1 - d, c - x0, y1 - b),
        90: lambda a, d, c, b: (b - y0, a - x0, d - y0, c - x0),
        180: lambda a, d, c, b: (x1 - c, b - y0, x1 - a, d - y0),
        270: lambda a, d, c, b: (y1 - d, x1 - c, y1 - b, x1 - a),
    }
    return placings[turn]


def read_characters(layer: pypdfium2.PdfTextPage) -> str:
    """One for each of PDFium's indexes."""
    count = layer.count_chars()
    text: str = layer.get_text_range(errors="replace")
    if len(text) == count:
        return text
    codes = (raw.FPDFText_GetUnicode(layer, at) for at in range(count))
    return "".join([chr(code) if code < 0x110000 else "\ufffd" for code in codes])


def read_plainly(layer: pypdfium2.PdfTextPage) -> str:
    """All that stands on the page, in PDFium's own lines."""
    text: str = layer.get_text_bounded(-_FAR, -_FAR, _FAR, _FAR, errors="replace")
    return re.sub(f"[{_HYPHENS}]", "-", text)


def read_words(
    page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage
) -> tuple[list[Word], list[str]]:
    """The words, and the letters that a symbol font shows as bullets.

    A page that is printed sideways is turned, so that most of its words are level.
    """
    text = read_characters(layer)
    read = _read(layer, text, page, page.get_rotation())
    if sum([word.turned for word in read[0]]) * 2 <= len(read[0]):
        return read
    tries = {turn: _read(layer, text, page, turn) for turn in (0, 90, 180, 270)}
    turn = min(tries, key=lambda turn: sum(word.turned for word in tries[turn][0]))
    page.set_rotation(turn)
    return tries[turn]


def _read(
    layer: pypdfium2.PdfTextPage, text: str, page: pypdfium2.PdfPage, turn: int
) -> tuple[list[Word], list[str]]:
    """The hottest loop of a conversion: it asks PDFium about each word's two ends only."""
    handle, place = layer.raw, find_placing(page, turn)
    rect, name = raw.FS_RECTF(), ctypes.create_string_buffer(128)
    pointer, unpack = ctypes.pointer(rect), struct.Struct("4f").unpack_from
    measure, name_font = raw.FPDFText_GetLooseCharBox, raw.FPDFText_GetFontInfo
    font, bold, box = b"", False, Box(0, 0, 0, 0)
    words: list[Word] = []
    symbols: list[str] = []
    seen, top, bottom, size, turned = None, 0.0, 0.0, 0.0, False
    spans = [found.span() for found in _WORD.finditer(text)][::-1]
    while spans:
        start, end = spans.pop()
        measure(handle, start, pointer)
        left, high, right, low = place(*unpack(rect))
        measure(handle, end - 1, pointer)
        ending = place(*unpack(rect))
        opens = not 0 <= left - box[2] < 0.5 * size
        if (high, low) != seen:
            seen, opens = (high, low), True
            base, size, turned = _measure_type(layer, start, low - high, place, turn)
            top, bottom = base - _ASCENT * size, base + _DESCENT * size
        if turned:
            box = Box(left, high, right, low).join(Box(*ending))
        else:
            width = ending[2] - left
            odd = not 0 <= width <= (0.75 * (end - start) + 0.5) * size
            if (odd or abs(ending[3] - low) > size) and (
                gaps := _find_gaps(layer, start, end, size, place)
            ):
                spans += list(itertools.pairwise([start, *gaps, end]))[::-1]
                continue
            box = Box(left, top, ending[2], bottom) if width > 0 else Box(left, top, right, bottom)
        spelt = text[start:end]
        if opens or bold:
            name_font(handle, start, name, 128, None)
            font = name.value
            bold = _is_bold(font)
        if opens and end - start == 1 and b"dings" in font:
            symbols.append(spelt)
            spelt = "•"
        elif spelt[-1] in _HYPHENS:
            spelt = f"{spelt[:-1]}-"
        words.append(Word(spelt, box, None, bold, turned))
    return words, symbols


@lru_cache(maxsize=256)
def _is_bold(font: bytes) -> bool:
    return bool(_BOLD.search(font))


def _measure_type(
    layer: pypdfium2.PdfTextPage, at: int, height: float, place: Place, turn: int
) -> tuple[float, float, bool]:
    """A letter's base line and size, and whether it is turned. Its font's box can be far taller."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(layer.raw, at, matrix)
    raw.FPDFText_GetCharOrigin(layer.raw, at, x, y)
    size = abs(raw.FPDFText_GetFontSize(layer.raw, at)) * math.hypot(matrix.c, matrix.d)
    if not (3 < size < 40 or 0.25 * height < size < 2.5 * height):
        size = height
    angle = math.degrees(math.atan2(matrix.b, matrix.a))
    base = place(x.value, y.value, x.value, y.value)[1]
    return base, max(size, 0.1), abs((angle - turn + 180) % 360 - 180) > 20


def _find_gaps(
    layer: pypdfium2.PdfTextPage, start: int, end: int, size: float, place: Place
) -> list[int]:
    """Where words meet that are set apart, with no space between them in the file."""
    edges = (layer.get_charbox(at, loose=True) for at in range(start, end))
    boxes = [Box(*place(left, top, right, bottom)) for left, bottom, right, top in edges]
    return [
        at
        for at, (before, box) in enumerate(itertools.pairwise(boxes), start + 1)
        if not -2 * size < box.left - before.right < 0.7 * size or box.top > before.bottom
    ]
