"""Scanned pages: watermarks, where a word stands, a scanner's text layer, and the time limit."""

import signal

import pypdfium2
import pytest
from PIL import Image, ImageChops, ImageDraw

from viska_pipeline.adapters.documents import ocr, scans
from viska_pipeline.adapters.documents.pdf import read_pdf
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.demo.research_samples import draw_text, write_pdf

LINE = "The trustee will sell the house under the deed of trust"
PRINTED = "".join(draw_text(72, 700 - 16 * row, LINE, 11) for row in range(6))
GARBLED = "".join(draw_text(72, 700 - 16 * row, "trnstcc wlll scll honsc " * 3) for row in range(6))
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID FA> EI Q\n"


def render(drawing):
    page = pypdfium2.PdfDocument(write_pdf([drawing]))[0]
    return page.render(scale=3.5, crop=(0, 560, 200, 0), grayscale=True).to_pil().convert("L")


def test_words_under_a_dotted_watermark_are_read():
    picture = render(PRINTED)
    mark = Image.new("L", picture.size, 255)
    ImageDraw.Draw(mark).line((300, 700, 1100, 200), fill=175, width=90)
    marked = ImageChops.multiply(picture, mark).convert("1").convert("L")
    assert " ".join(ocr.read_scan(marked, 1).text.split()).count(LINE) == 6


def test_a_box_fits_the_page_as_it_was_scanned_upside_down_and_askew():
    word = draw_text(300, 580, "Quillwort", 11)
    picture, alone = (
        render(drawing).rotate(183, Image.Resampling.BILINEAR, True, fillcolor=255)
        for drawing in (PRINTED + word, word)
    )
    page = ocr.read_scan(picture, 1)
    (box,) = [page.locate(each.box) for each in page.layout.words if each.text == "Quillwort"]
    ink = zip(ImageChops.invert(alone).getbbox(), picture.size * 2, strict=True)
    assert box == pytest.approx([edge / size for edge, size in ink], abs=0.005)


@pytest.mark.parametrize(
    ("drawing", "is_scan", "by_ocr"),
    [
        (PRINTED, False, False),
        (f"3 Tr {PRINTED}", True, False),
        (f"3 Tr {GARBLED}", True, True),
    ],
    ids=["born digital", "a good layer", "a bad layer"],
)
def test_only_a_scanners_bad_layer_is_read_again(monkeypatch, drawing, is_scan, by_ocr):
    read = Page(1, LINE, LINE, ocr_confidence=0.9, is_scan=True)
    monkeypatch.setattr(scans, "_read_picture", lambda *_: read)
    (page,) = read_pdf(write_pdf([PICTURE + drawing])).pages
    assert (page.is_scan, page.ocr_confidence is not None) == (is_scan, by_ocr)


def test_each_scanned_page_starts_a_workers_time_limit_anew():
    before = signal.setitimer(signal.ITIMER_REAL, 200, 600)
    try:
        ocr.read_scan(Image.new("L", (200, 200), 255), 1)
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 500
    finally:
        signal.setitimer(signal.ITIMER_REAL, *before)
