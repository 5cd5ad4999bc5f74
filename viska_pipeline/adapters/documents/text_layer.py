"""A PDF page's words and their boxes, in the order in which PDFium reads them."""

import ctypes
import math
import re
from collections.abc import Callable

import pypdfium2
from pypdfium2 import raw

from viska_pipeline.core.layout import Box, Word

# PDFium joins a word that a hyphen broke across two lines, and leaves one of these between.
_HYPHENS = "\x02\ufffe"
_WORD = re.compile(rf"[•▪■●\ue000-\uf8ff](?=\w\w)|[^\s\0{_HYPHENS}]+[{_HYPHENS}]?")
_BOLD = re.compile(rb"bold|black|heavy|demi|[-,]bd", re.IGNORECASE)
_ASCENT, _DESCENT = 0.8, 0.2
Place = Callable[[float, float, float, float], Box]


def find_placing(page: pypdfium2.PdfPage, turn: int) -> Place:
    """From PDF's left, bottom, right and top to a box on the page, once it is turned clockwise."""
    x0, y0, x1, y1 = page.get_bbox()
    placings: dict[int, Place] = {
        0: lambda a, b, c, d: Box(a - x0, y1 - d, c - x0, y1 - b),
        90: lambda a, b, c, d: Box(b - y0, a - x0, d - y0, c - x0),
        180: lambda a, b, c, d: Box(x1 - c, b - y0, x1 - a, d - y0),
        270: lambda a, b, c, d: Box(y1 - d, x1 - c, y1 - b, x1 - a),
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


def read_words(page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage) -> list[Word]:
    """A page that is printed sideways is turned, so that most of its words are level."""
    text = read_characters(layer)
    words = _read(layer, text, page, page.get_rotation())
    if sum(word.turned for word in words) * 2 > len(words):
        turns = (0, 90, 180, 270)
        tries = {turn: _read(layer, text, page, turn) for turn in turns}
        turn = min(turns, key=lambda turn: sum(word.turned for word in tries[turn]))
        page.set_rotation(turn)
        return tries[turn]
    return words


def _read(
    layer: pypdfium2.PdfTextPage, text: str, page: pypdfium2.PdfPage, turn: int
) -> list[Word]:
    handle, place = layer.raw, find_placing(page, turn)
    first, last, matrix = raw.FS_RECTF(), raw.FS_RECTF(), raw.FS_MATRIX()
    x, y, name = ctypes.c_double(), ctypes.c_double(), ctypes.create_string_buffer(128)
    measure, name_font = raw.FPDFText_GetLooseCharBox, raw.FPDFText_GetFontInfo
    bold_fonts: dict[bytes, bool] = {}
    words: list[Word] = []
    seen, top, bottom, size, turned = None, 0.0, 0.0, 0.0, False
    for found in _WORD.finditer(text):
        spans = [found.span()]
        while spans:
            start, end = spans.pop()
            measure(handle, start, first)
            measure(handle, end - 1, last)
            box = place(first.left, first.bottom, first.right, first.top)
            ending = place(last.left, last.bottom, last.right, last.top)
            if (box[1], box[3]) != seen:
                # A font's own box can be many lines tall, so the height comes from its size.
                seen = box[1], box[3]
                raw.FPDFText_GetMatrix(handle, start, matrix)
                raw.FPDFText_GetCharOrigin(handle, start, x, y)
                size = abs(raw.FPDFText_GetFontSize(handle, start)) * math.hypot(matrix.c, matrix.d)
                if not 0.25 * box.height < size < 2.5 * box.height and not 3 < size < 40:
                    size = box.height
                angle = math.degrees(math.atan2(matrix.b, matrix.a))
                turned = abs((angle - turn + 180) % 360 - 180) > 20
                base = place(x.value, y.value, x.value, y.value)[1]
                top, bottom = base - _ASCENT * size, base + _DESCENT * size
            stretched = ending[2] - box[0] > (0.75 * (end - start) + 0.5) * size
            astray = ending[2] < box[0] or abs(ending[3] - box[3]) > size
            if (
                (stretched or astray)
                and not turned
                and (gap := _find_gap(layer, start, end, size, place))
            ):
                spans += [(gap, end), (start, gap)]
                continue
            name_font(handle, start, name, 128, None)
            font = name.value
            if font not in bold_fonts:
                bold_fonts[font] = bool(_BOLD.search(font))
            spelt = text[start:end]
            if len(spelt) == 1 and b"dings" in font:
                spelt = "•"
            elif spelt[-1] in _HYPHENS:
                spelt = f"{spelt[:-1]}-"
            if turned:
                box = box.join(ending)
            else:
                box = Box(min(box[0], ending[0]), top, max(box[2], ending[2]), bottom)
            words.append(Word(spelt, box, None, bold_fonts[font], turned))
    return words


def _find_gap(layer: pypdfium2.PdfTextPage, start: int, end: int, size: float, place: Place) -> int:
    """Where two words, set apart with no space between them in the file, meet. Zero if nowhere."""
    before = place(*layer.get_charbox(start, loose=True))
    for at in range(start + 1, end):
        box = place(*layer.get_charbox(at, loose=True))
        if not -2 * size < box.left - before.right < 0.7 * size or box.top > before.bottom:
            return at
        before = box
    return 0
