"""Judges a PDF page's text layer, and reads the page by OCR where that is missing or bad."""

import math

import pypdfium2

from viska_pipeline.adapters.documents import ocr
from viska_pipeline.core.documents import Page
from viska_pipeline.core.layout import Word

_SCAN_DPI = 250
# A recorder's or a scanner's stamp is often the only text on a scanned page.
_MAX_STAMP_CHARACTERS = 200


def read_if_scanned(
    page: pypdfium2.PdfPage, number: int, words: list[Word], pictured: float, drawn: bool
) -> Page | None:
    """None when `words`, the text layer, will do.

    `pictured` is the share of the page that images cover, and `drawn` is whether it has paths.
    """
    text = "".join(word.text for word in words)
    garbled = sum(not letter.isprintable() or letter == "\ufffd" for letter in text) > len(text) / 3
    stamped = len(text) < _MAX_STAMP_CHARACTERS and pictured > 0.5
    # Letters turned into outlines leave no text layer either.
    if not (garbled or stamped or (not text and (pictured or drawn))):
        return None
    width, height = page.get_size()
    scale = min(_SCAN_DPI / 72, math.sqrt(ocr.MAX_PIXELS / max(width * height, 1)))
    scan = ocr.read_scan(page.render(scale=scale, grayscale=True).to_pil(), number)
    return scan if len(scan.text) > len(text) * (0.5 if garbled else 1.5) else None
