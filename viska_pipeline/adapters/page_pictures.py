"""Pictures of a document's pages, for a vision model and for review."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

import pypdfium2
from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence

from viska_pipeline.adapters.documents.text_layer import read_words
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.core.parsing.layout.model import Sheet
from viska_pipeline.core.vendors.llm import Image

_LONGEST_SIDE = 2000
# PDFium may be used by one thread at a time.
_PDFIUM = threading.Lock()


@contextmanager
def _open(path: Path) -> Iterator[pypdfium2.PdfDocument | Pillow.Image]:
    """A PDF or a scan. A fault in it, even one that shows later, is refused."""
    try:
        with path.open("rb") as file:
            is_pdf = b"%PDF-" in file.read(1024)
        with _PDFIUM, closing(pypdfium2.PdfDocument(path) if is_pdf else Pillow.open(path)) as one:
            yield one
    except (OSError, ValueError, pypdfium2.PdfiumError, Pillow.DecompressionBombError):
        raise Refused("its pages cannot be drawn") from None


def draw_pages(path: Path, numbers: Sequence[int], mode: Literal["L", "RGB"] = "L") -> list[Image]:
    """Pages count from 1. Those past the end are left out. `L` is grey."""
    with _open(path) as document:
        if isinstance(document, Pillow.Image):
            frames = enumerate(ImageSequence.Iterator(document), 1)
            drawn = (ImageOps.exif_transpose(one) for number, one in frames if number in numbers)
        else:
            pages = (document[number - 1] for number in numbers if number <= len(document))
            drawn = (one.render(_LONGEST_SIDE / max(one.get_size())).to_pil() for one in pages)
        return [_encode(picture.convert(mode)) for picture in drawn]


def count_pages(path: Path) -> int:
    """0 for a file that cannot be drawn, such as plain text."""
    with suppress(Refused), _open(path) as one:
        return getattr(one, "n_frames", 1) if isinstance(one, Pillow.Image) else len(one)
    return 0


def measure_pages(path: Path) -> list[tuple[float, float]]:
    """The width and height of each page of a PDF. None for a file that cannot be drawn."""
    with suppress(Refused), _open(path) as document:
        if not isinstance(document, Pillow.Image):
            return [document.get_page_size(at) for at in range(len(document))]
    return []


def read_page(path: Path, number: int) -> Page:
    """Where the words of one page of a PDF's text layer stand, and nothing else of it."""
    with _open(path) as document:
        assert not isinstance(document, Pillow.Image)
        page = document[number - 1]
        shown, rotation = page.get_size(), page.get_rotation()
        words, _ = read_words(page, page.get_textpage())
        sheet, turn = Sheet.of(words, *page.get_size()), rotation - page.get_rotation()
        return Page(number, "", "", sheet=sheet, turn=turn, shown=shown)


def _encode(picture: Pillow.Image) -> Image:
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return Image(content.getvalue(), "image/jpeg")
