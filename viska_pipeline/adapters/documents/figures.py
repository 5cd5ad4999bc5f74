"""The images that a page's Markdown links to: its pictures, and its charts as drawn."""

import io
import zlib
from collections.abc import Iterator

import pypdfium2
from PIL.Image import Image

from viska_pipeline.adapters.documents.drawings import Shape
from viska_pipeline.core.parsing.layout.model import Box

_MIN_POINTS = 50
_MAX_SCALE, _MAX_SIDE_PIXELS = 2, 2000
# With more text than a stamp has, an image as large as the page is only behind the text.
_MAX_STAMP_CHARACTERS = 200


def take_pictures(
    page: pypdfium2.PdfPage, images: list[Shape], characters: int, seen: set[int]
) -> Iterator[tuple[Box, bytes]]:
    """Each as a JPEG. Not an icon, a repeated logo or the picture behind the text."""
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
            yield box, stored
        else:
            sharpness = max(image.get_px_size()) / max(box.width, box.height)
            jpeg = io.BytesIO()
            _render(page, shown, max(sharpness, 1)).save(jpeg, "JPEG", quality=90, subsampling=0)
            yield box, jpeg.getvalue()


def draw_chart(page: pypdfium2.PdfPage, box: Box) -> bytes:
    png = io.BytesIO()
    _render(page, box, _MAX_SCALE).save(png, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return png.getvalue()


def _render(page: pypdfium2.PdfPage, box: Box, scale: float) -> Image:
    width, height = page.get_size()
    crop = [max(0, edge) for edge in (box.left, height - box.bottom, width - box.right, box.top)]
    scale = min(scale, _MAX_SCALE, _MAX_SIDE_PIXELS / max(box.width, box.height))
    picture: Image = page.render(scale=scale, crop=crop, rev_byteorder=True).to_pil()
    return picture
