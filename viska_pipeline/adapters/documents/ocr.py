"""Offline OCR with the Tesseract program, which downloads nothing."""

import io
import itertools
import os
import shutil
import signal
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import PIL
from PIL import Image, ImageChops, ImageFilter, ImageMath, ImageOps, ImageSequence

from viska_pipeline.adapters.documents.markdown import make_page
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.parsing.documents import Document, Page
from viska_pipeline.core.parsing.layout.model import Box, Word

MAX_PAGES = 3000
"""PDFs and scans: pages."""
MAX_PIXELS = 25_000_000
_FORMATS = ("TIFF", "PNG", "JPEG")
_SURE, _LEGIBLE = 0.7, 0.4
_MAX_SKEW_DEGREES = 8
_LETTER_POINTS = 612
# Shades from 0 to 255. `_WHITE` is past the top, so that a watermark's grain turns white too.
_INK, _SHADED, _WHITE = 110, 225, 320


class _Attempt(NamedTuple):
    words: list[Word]
    degrees: float
    size: tuple[int, int]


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
    except PIL.UnidentifiedImageError:
        raise Refused("it is not a PDF, nor a TIFF, PNG or JPEG scan") from None
    except (OSError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise Refused(f"the image is damaged or too large: {error}") from None


def _make_upright(frame: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(frame).convert("L")
    across, down = map(float, frame.info.get("dpi", (1, 1)))
    if down and across / down > 1.2:  # a fax has half as many rows as columns to the inch
        return picture.resize((picture.width, round(picture.height * across / down)))
    return picture


def read_scan(picture: Image.Image, number: int, width: float | None = None) -> Page:
    """A page with nothing legible on it, such as a photograph, has no text.

    `width` is the paper's, in points. Without it, the paper is taken for letter size.
    """
    scale = width / picture.width if width else _LETTER_POINTS / min(picture.size)
    washed = _wash(picture)
    best = _read_turned(washed, 0)
    for turn in (180, 90, 270):
        if not best.words or _is_upright(best.words):
            break
        best = max(best, _read_turned(washed, turn), key=lambda tried: _count_sure(tried.words))
    _restart_alarm()
    confidence = statistics.fmean(word.confidence or 0 for word in best.words) if best.words else 0
    if confidence < _LEGIBLE:
        return Page(number, "", "", ocr_confidence=confidence, is_scan=True)
    words = [word._replace(box=Box(*(edge * scale for edge in word.box))) for word in best.words]
    page = make_page(number, words, best.size[0] * scale, best.size[1] * scale, confidence)
    shown = picture.width * scale, picture.height * scale
    return replace(page, is_scan=True, turn=best.degrees, shown=shown)


def _restart_alarm() -> None:
    """A worker's time limit runs anew from each scanned page, so a packet may have hundreds."""
    _, allowed = signal.getitimer(signal.ITIMER_REAL)
    if allowed:
        signal.setitimer(signal.ITIMER_REAL, allowed, allowed)


def _count_sure(words: list[Word]) -> int:
    return sum(len(word.text) > 3 and (word.confidence or 0) > _SURE for word in words)


def _is_upright(words: list[Word]) -> bool:
    """Stamps and signatures read badly any way up, so the words that read well decide."""
    long = [word for word in words if len(word.text) > 3]
    level = [word for word in long if word.box.width > word.box.height]
    return _count_sure(level) * 2 >= len(long)


def _wash(picture: Image.Image) -> Image.Image:
    """Lifts out a watermark or a grey band, under which Tesseract loses a third of the words."""
    smooth = picture.filter(ImageFilter.BoxBlur(1))
    # What is left once the thin strokes of the letters are closed over is the paper's own shade.
    paper = _spread(_spread(smooth.reduce(3), ImageChops.lighter, 2), ImageChops.darker, 2)
    paper = _spread(paper.point(lambda shade: shade if shade > _INK else 255), ImageChops.darker, 1)
    if not any(paper.histogram()[:_SHADED]):
        return picture
    paper = paper.resize(picture.size, Image.Resampling.NEAREST)
    lifted = ImageMath.lambda_eval(
        lambda of: of["convert"](of["smooth"] * _WHITE / of["paper"], "L"),
        smooth=smooth,
        paper=paper,
    )
    return Image.composite(lifted, picture, paper.point(lambda shade: 255 * (shade < _SHADED)))


def _spread(
    picture: Image.Image, pick: Callable[[Image.Image, Image.Image], Image.Image], reach: int
) -> Image.Image:
    for across, down in ((1, 0), (-1, 0), (0, 1), (0, -1)) * reach:
        picture = pick(picture, ImageChops.offset(picture, across, down))
    return picture


def _read_turned(picture: Image.Image, turn: int) -> _Attempt:
    degrees = turn + _find_skew(picture.rotate(turn, expand=True))
    level = picture.rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
    return _Attempt(_recognise(level), degrees, level.size)


def _find_skew(picture: Image.Image) -> float:
    """Text is level at the angle where rows of pixels differ most from their neighbours."""
    small = ImageOps.invert(ImageOps.contain(picture, (600, 600)))

    def measure_stripes(degrees: float) -> int:
        rows = small.rotate(degrees).resize((1, small.height), Image.Resampling.BOX).tobytes()
        return sum((above - below) ** 2 for above, below in itertools.pairwise(rows))

    halves = sorted(range(-2 * _MAX_SKEW_DEGREES, 2 * _MAX_SKEW_DEGREES + 1), key=abs)
    return max((half / 2 for half in halves), key=measure_stripes)


def _recognise(picture: Image.Image) -> list[Word]:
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


def _read_word(row: list[str]) -> Word:
    left, top, width, height = map(int, row[6:10])
    return Word(row[11].strip(), Box(left, top, left + width, top + height), float(row[10]) / 100)
