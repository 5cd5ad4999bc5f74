"""Pictures of a document's pages, for a vision model and for review."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

import pypdfium2
from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence

from viska_pipeline.adapters.documents.text_layer import read_words
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.core.parsing.layout import Sheet
from viska_pipeline.core.vendors.llm import Image

_LONGEST_SIDE = 2000
# PDFium may be used by one thread at a time.
_PDFIUM = threading.Lock()
_UNDRAWABLE = (OSError, ValueError, pypdfium2.PdfiumError, Pillow.DecompressionBombError)


def draw_pages(path: Path, numbers: Sequence[int], mode: Literal["L", "RGB"] = "L") -> list[Image]:
    """Pages count from 1. Those past the end are left out. `L` is grey."""
    try:
        pages = (_render if _is_pdf(path) else _frames)(path, numbers, mode)
        return [_encode(page) for page in pages]
    except _UNDRAWABLE:
        raise Refused("its pages cannot be drawn") from None


def count_pages(path: Path) -> int:
    """0 for a file that cannot be drawn, such as plain text."""
    try:
        if _is_pdf(path):
            with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
                return len(document)
        with Pillow.open(path) as image:
            return int(getattr(image, "n_frames", 1))
    except _UNDRAWABLE:
        return 0


def measure_pages(path: Path) -> list[tuple[float, float]]:
    """The width and height of each page of a PDF. None for a file that cannot be drawn."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            return [document.get_page_size(at) for at in range(len(document))]
    except _UNDRAWABLE:
        return []


def read_page(path: Path, number: int) -> Page:
    """Where the words of one page's text layer stand, and nothing else of it."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            page = document[number - 1]
            shown, rotation = page.get_size(), page.get_rotation()
            words, _ = read_words(page, page.get_textpage())
            sheet, turn = Sheet.of(words, *page.get_size()), rotation - page.get_rotation()
            return Page(number, "", "", sheet=sheet, turn=turn, shown=shown)
    except _UNDRAWABLE:
        raise Refused("its pages cannot be drawn") from None


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(1024)


def _render(path: Path, numbers: Sequence[int], mode: str) -> list[Pillow.Image]:
    with _PDFIUM:
        document = pypdfium2.PdfDocument(path)
        try:
            pages = (document[number - 1] for number in numbers if number <= len(document))
            return [
                p.render(_LONGEST_SIDE / max(p.get_size())).to_pil().convert(mode) for p in pages
            ]
        finally:
            document.close()


def _frames(path: Path, numbers: Sequence[int], mode: str) -> Iterator[Pillow.Image]:
    with Pillow.open(path) as image:
        for number, frame in enumerate(ImageSequence.Iterator(image), 1):
            if number in numbers:
                yield ImageOps.exif_transpose(frame).convert(mode)


def _encode(picture: Pillow.Image) -> Image:
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return Image(content.getvalue(), "image/jpeg")
