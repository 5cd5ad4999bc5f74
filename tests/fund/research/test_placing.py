"""Where a quote is printed on its page."""

import io

import pypdfium2
import pytest

from viska_pipeline.adapters.page_pictures import read_page
from viska_pipeline.core.parsing.layout.model import Sheet
from viska_pipeline.demo.research_samples import draw_text, write_pdf
from viska_pipeline.fund.research.placing import place_quote


def marked(printed, markdown, quote):
    """The numbers of the printed lines that are marked, for the quote's last occurrence."""
    words = Sheet.of_text(printed).words
    tops = sorted({word.box.top for word in words})
    start = markdown.rindex(quote)
    boxes = place_quote(words, markdown, start, start + len(quote))
    return sorted({tops.index(box.top) for box in boxes})


@pytest.mark.parametrize(
    ("printed", "markdown", "quote", "lines"),
    [
        ("Top\nWe down-\ngrade the ﬁrm", "We **downgrade** the firm", None, [1, 2]),
        ("Once: Sell\nNow: Sell\nEnd", "Once: Sell\n\nNow: Sell\n\nEnd", "Sell", [1]),
        ("Peer   40\nTarget   was   40\nPeer   40", "| Target | 40 |", None, [1]),
        ("Radar™ ½\nCut to Sell", "Cut to Sell", None, [1]),
        ("Buyback\nBuy/Hold", "Buy", None, [1]),
        ("We like the ships", "We downgrade Wexcombe to Sell", None, []),
        ("Words", "| --- |", None, []),
    ],
)
def test_a_quote_is_placed_or_left_unmarked(printed, markdown, quote, lines):
    assert marked(printed, markdown, quote or markdown) == lines


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_mark_covers_the_ink_of_a_turned_and_cropped_page(tmp_path, rotation):
    pdf = pypdfium2.PdfDocument(write_pdf([draw_text(100, 600, "Cut to Sell", 20)]))
    pdf[0].set_rotation(rotation)
    pdf[0].set_cropbox(50, 200, 500, 700)
    pdf.save(saved := io.BytesIO())
    (path := tmp_path / "a.pdf").write_bytes(saved.getvalue())
    page = read_page(path, 1)
    [box] = place_quote(page.sheet.words, "Cut to Sell", 0, 11)
    picture = pypdfium2.PdfDocument(path)[0].render().to_pil().convert("L")
    ink = picture.point(lambda shade: shade < 128).getbbox()
    edges = [edge / side for edge, side in zip(ink, picture.size * 2, strict=True)]
    assert list(page.locate(box)) == pytest.approx(edges, abs=0.015)
