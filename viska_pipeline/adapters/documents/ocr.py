"""Offline OCR with the Tesseract program, which downloads nothing."""

import io
import itertools
import os
import shutil
import statistics
import subprocess
from typing import NamedTuple

from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from viska_pipeline.adapters.documents.markdown import make_page
from viska_pipeline.core.documents import Document, Page
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.layout import Box, Word

MAX_PAGES = 3000
MAX_PIXELS = 25_000_000
_FORMATS = ("TIFF", "PNG", "JPEG")
_SURE, _LEGIBLE = 0.7, 0.4
_MAX_SKEW_DEGREES = 8


class _Word(NamedTuple):
    paragraph: tuple[str, str]
    line: str
    box: Box
    confidence: float
    text: str


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise Refused(f"it has {count:,} pages, and the limit is {MAX_PAGES:,}")


def read_image_file(content: bytes) -> Document:
    """Each frame of a TIFF, or a PNG or JPEG, is a page."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_page_count(getattr(image, "n_frames", 1))
            frames = enumerate(ImageSequence.Iterator(image), start=1)
            return Document(tuple(read_scan(_make_upright(f), number) for number, f in frames))
    except UnidentifiedImageError:
        raise Refused("it is not a PDF, nor a TIFF, PNG or JPEG scan") from None
    except (OSError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise Refused(f"the image is damaged or too large: {error}") from None


def _make_upright(frame: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(frame).convert("L")
    across, down = map(float, frame.info.get("dpi", (1, 1)))
    if down and across / down > 1.2:  # a fax has half as many rows as columns to the inch
        return picture.resize((picture.width, round(picture.height * across / down)))
    return picture


def read_scan(picture: Image.Image, number: int) -> Page:
    """A page with nothing legible on it, such as a photograph, has no text."""
    words = _recognise(_straighten(picture))
    for turn in (180, 90, 270):
        if not words or _mean_confidence(words) >= _SURE:
            break
        turned = _recognise(_straighten(picture.rotate(turn, expand=True)))
        words = max(words, turned, key=_mean_confidence)
    confidence = _mean_confidence(words)
    if confidence < _LEGIBLE:
        return Page(number, "", "", ocr_confidence=confidence)
    scale = 612 / min(picture.size)  # to points, as if the paper were letter size
    placed = [Word(w.text, Box(*(edge * scale for edge in w.box)), w.confidence) for w in words]
    return make_page(number, placed, picture.width * scale, picture.height * scale, confidence)


def _straighten(picture: Image.Image) -> Image.Image:
    """Text is level at the angle where rows of pixels differ most from their neighbours."""
    small = ImageOps.invert(ImageOps.contain(picture, (600, 600)))

    def measure_stripes(degrees: float) -> int:
        rows = small.rotate(degrees).resize((1, small.height), Image.Resampling.BOX).tobytes()
        return sum((above - below) ** 2 for above, below in itertools.pairwise(rows))

    halves = sorted(range(-2 * _MAX_SKEW_DEGREES, 2 * _MAX_SKEW_DEGREES + 1), key=abs)
    degrees = max((half / 2 for half in halves), key=measure_stripes)
    return picture.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)


def _recognise(picture: Image.Image) -> list[_Word]:
    program = shutil.which("tesseract")
    if not program:
        raise Waiting("a scanned page needs OCR: install Tesseract with its English data")
    pixels = io.BytesIO()
    picture.save(pixels, "PPM")
    done = subprocess.run(
        [program, "stdin", "stdout", "-l", "eng", "-c", "tessedit_create_tsv=1"],
        input=pixels.getvalue(),
        capture_output=True,
        # Files are already read in parallel, and its own threads only fight them.
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    if b"Failed loading language" in done.stderr:
        raise Waiting("a scanned page needs OCR: install Tesseract's English data")
    if done.returncode:
        raise Refused(f"OCR failed: {done.stderr.decode(errors='replace').strip()[-200:]}")
    rows = (line.split("\t") for line in done.stdout.decode().split("\n")[1:])
    return [_read_word(row) for row in rows if len(row) == 12 and row[11].strip()]


def _read_word(row: list[str]) -> _Word:
    left, top, width, height = map(int, row[6:10])
    box = Box(left, top, left + width, top + height)
    return _Word((row[2], row[3]), row[4], box, float(row[10]) / 100, row[11])


def _mean_confidence(words: list[_Word]) -> float:
    return statistics.fmean(word.confidence for word in words) if words else 0
