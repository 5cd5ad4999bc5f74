"""The images that a page's Markdown links to: its pictures, and its charts as drawn."""

import io
from collections.abc import Iterator

import pypdfium2

from viska_pipeline.adapters.documents.drawings import Shape
from viska_pipeline.core.layout import Box

_MIN_POINTS = 50
_SCALE, _MAX_SIDE_PIXELS = 2, 2000
# With more text than a stamp has, an image as large as the page is only behind the text.
_MAX_STAMP_CHARACTERS = 200


def take_pictures(
    page: pypdfium2.PdfPage, images: list[Shape], characters: int, seen: set[int]
) -> Iterator[tuple[Box, bytes, str]]:
    """Each with its extension. Not an icon, a repeated logo or the picture behind the text."""
    width, height = page.get_size()
    for box, handle in images:
        backdrop = box.area > 0.9 * width * height and characters >= _MAX_STAMP_CHARACTERS
        shown = Box(
            max(box.left, 0), max(box.top, 0), min(box.right, width), min(box.bottom, height)
        )
        if backdrop or min(shown.width, shown.height) < _MIN_POINTS:
            continue
        image = pypdfium2.PdfObject(handle, page=page, pdf=page.pdf)
        stored = bytes(image.get_data())
        if hash(stored) in seen:
            continue
        seen.add(hash(stored))
        if image.get_filters() == ["DCTDecode"]:
            yield box, stored, "jpg"
        else:
            yield box, render(page, shown), "png"


def render(page: pypdfium2.PdfPage, box: Box) -> bytes:
    width, height = page.get_size()
    crop = [max(0, edge) for edge in (box.left, height - box.bottom, width - box.right, box.top)]
    scale = min(_SCALE, _MAX_SIDE_PIXELS / max(box.width, box.height))
    png = io.BytesIO()
    picture = page.render(scale=scale, crop=crop, rev_byteorder=True)
    picture.to_pil().save(png, "PNG", compress_level=1)
    return png.getvalue()
