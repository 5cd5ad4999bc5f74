"""A PDF's pages, from the text layer where there is one and by OCR where there is not."""

import contextlib
import re
from dataclasses import replace
from datetime import datetime

import pypdfium2

from viska_pipeline.adapters.documents import figures, markdown, ocr, scans
from viska_pipeline.adapters.documents.charts import find_charts
from viska_pipeline.adapters.documents.drawings import read_drawings
from viska_pipeline.adapters.documents.repeats import Repeats, drop_overprints
from viska_pipeline.adapters.documents.text_layer import read_plainly, read_words
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Document, Figure, Page
from viska_pipeline.core.parsing.layout.blocks import arrange
from viska_pipeline.core.parsing.layout.lines import find_rows, group_rows, lines_within
from viska_pipeline.core.parsing.layout.model import Box, Sheet

# A scan fills its page. A pasted chart or table leaves room for the margins.
_SCANNED_SHARE = 0.9
_PASSWORD_ERRORS = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)


def read_pdf(content: bytes, for_markdown: bool = False) -> Document:
    """For Markdown, pages carry no sheet, and a picture in a typeset document is only a figure."""
    with contextlib.closing(_open(content)) as pdf:
        pages, seen, typeset = [], Repeats(), False
        try:
            for at in range(len(pdf)):
                with contextlib.closing(pdf[at]) as page:
                    shown, rotation = page.get_size(), page.get_rotation()
                    read = _read_page(page, at + 1, seen, for_markdown, typeset)
                    typeset = typeset or (for_markdown and bool(read.plain))
                    if turn := rotation - page.get_rotation():
                        read = replace(read, turn=read.turn + turn, shown=shown)
                    pages.append(read)
        except pypdfium2.PdfiumError as error:
            raise Refused(f"the PDF is damaged: {error}") from None
        title, author, created = (_read_info(pdf, k) for k in ("Title", "Author", "CreationDate"))
        return Document(tuple(pages), title or None, author or None, _parse_moment(created))


def _open(content: bytes) -> pypdfium2.PdfDocument:
    # PDFium rebuilds what it can of a cut file, and would pass part of it off as the whole.
    _, end, after = content.rpartition(b"%%EOF")
    if not end or re.search(rb"\d+ \d+ obj", after):
        raise Refused("the PDF is truncated: it stops before its end-of-file mark")
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _PASSWORD_ERRORS:
            raise Refused("the PDF is encrypted: it needs a password to open") from None
        raise Refused("the PDF is damaged or has no pages") from None
    ocr.check_page_count(len(pdf))
    return pdf


def _read_info(pdf: pypdfium2.PdfDocument, key: str) -> str:
    with contextlib.suppress(UnicodeDecodeError):
        return " ".join(markdown.make_printable(pdf.get_metadata_value(key)).split())
    return ""


def _parse_moment(text: str) -> datetime | None:
    if digits := re.match(r"(?:D:)?(\d{8})(\d{6})?", text):
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(f"{digits[1]}T{digits[2] or '000000'}Z")
    return None


def _read_page(
    page: pypdfium2.PdfPage, number: int, seen: Repeats, for_markdown: bool, typeset: bool
) -> Page:
    layer = page.get_textpage()
    words, symbols = read_words(page, layer)
    words, overprints = drop_overprints(words)
    images, paths = read_drawings(page)
    width, height = page.get_size()
    whole = Box(0, 0, width, height)
    pictured = min(sum(image.box.area for image in images) / (whole.area or 1), 1)
    if typeset and words and pictured < _SCANNED_SHARE:
        pictured = 0
    if scan := scans.read_if_scanned(page, number, words, pictured, bool(paths)):
        return scan

    kept: list[Figure] = []
    links: dict[Box, str] = {}

    def keep(box: Box, image: bytes, extension: str, label: str) -> None:
        kept.append(Figure(f"p{number}-{len(kept) + 1}.{extension}", image))
        links[box] = markdown.link_figure(kept[-1].name, label)

    rows = find_rows([word for word in words if not word.turned])
    turned = [word for word in words if word.turned]
    text = markdown.write_lines(rows, turned)
    for box, image in figures.take_pictures(page, images, len(text), seen.images):
        keep(box, image, "jpg", f"Figure on page {number}")
    lines = [line for row in rows for line in row]
    for box in find_charts(paths, lines, whole):
        # Its labels leave the flow of the text, but stay searchable in the image's description.
        labels = set(lines_within(box, lines))
        upright = [word for word in turned if box.holds_middle_of(word.box)]
        label = markdown.write_lines(group_rows(x for x in lines if x in labels), upright)
        keep(box, figures.draw_chart(page, box), "png", f"Chart: {label}")
        rows = [left for row in rows if (left := [line for line in row if line not in labels])]
        turned = [word for word in turned if not box.holds_middle_of(word.box)]
    layout, running = seen.drop_running(arrange(rows, turned, width, height), number)
    return Page(
        number,
        text,
        markdown.write_page(layout, links),
        tuple(kept),
        sheet=None if for_markdown else Sheet.of(words, width, height),
        plain=markdown.make_printable(read_plainly(layer)),
        left_out=markdown.make_printable(" ".join([*running, *overprints, *symbols])),
    )
