"""Writes a page's layout as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from viska_pipeline.core.parsing.documents import Page, escape_markup
from viska_pipeline.core.parsing.layout.blocks import lay_out
from viska_pipeline.core.parsing.layout.lines import BULLET
from viska_pipeline.core.parsing.layout.model import Block, Box, Layout, Line, Sheet, Word

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffe\uffff]")
_BLOCK_MARK = re.compile(r"#{1,6}(?= |$)|[>|]|```|~~~")
_HEADING_LEVELS = 3


def make_printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def escape(text: str) -> str:
    return escape_markup(" ".join(make_printable(text).split()))


def make_page(
    number: int, words: Sequence[Word], width: float, height: float, confidence: float | None
) -> Page:
    """A page that is nothing but words, as OCR gives it."""
    layout = lay_out(words, width, height)
    sheet = Sheet.of(words, width, height)
    return Page(number, make_printable(layout.text), write_page(layout, {}), (), confidence, sheet)


def write_lines(rows: Iterable[Sequence[Line]], turned: Sequence[Word]) -> str:
    """Plain text, a row per printed line, with two spaces for a gap."""
    lines = ["  ".join([line.text for line in row]) for row in rows]
    return make_printable("\n".join([*lines, " ".join(word.text for word in turned)]).rstrip())


def link_figure(name: str, label: str) -> str:
    return f"![{escape(re.sub(r'[][]', ' ', label))}](figures/{name})"


def write_page(layout: Layout, figures: Mapping[Box, str]) -> str:
    """`figures` has the link for each picture and chart, by where it stands."""
    sizes = {round(block.lines[0].size) for block in layout.blocks if block.role == "heading"}
    levels = sorted(sizes, reverse=True)[: _HEADING_LEVELS - 1]
    parts = [(block.box, _write_block(block, levels)) for block in layout.blocks]
    for box, link in sorted(figures.items(), key=lambda item: (item[0].top, item[0].left)):
        parts.insert(_find_place(box, [box for box, _ in parts]), (box, link))
    return "\n\n".join(part for _, part in parts if part)


def _find_place(figure: Box, boxes: list[Box]) -> int:
    """After the last text that starts above it: in its own column, when there is any."""
    above = [(at, box) for at, box in enumerate(boxes) if box.top <= figure.top + 5]
    column = [(at, box) for at, box in above if box.overlap(figure) > 0]
    return max(column or above, key=lambda pair: pair[1].top, default=(-1, figure))[0] + 1


def _write_block(block: Block, levels: list[int]) -> str:
    if block.rows:
        return _write_table(block.rows)
    joined = _join(block.lines)
    if bullet := BULLET.match(joined):
        item = escape(joined[bullet.end() :])
        return item and f"- {item}"
    text = escape(joined)
    if block.role == "heading":
        size = round(block.lines[0].size)
        return f"{'#' * (levels.index(size) + 1 if size in levels else _HEADING_LEVELS)} {text}"
    return f"\\{text}" if _BLOCK_MARK.match(text) else text


def _join(lines: Sequence[Line]) -> str:
    """A hyphen at a line's end stays, since `year-end` cannot be told from `divi-dend`."""
    ends = ("" if x.text[-1] == "-" and x.text[-2:-1].isalnum() else " " for x in lines)
    return "".join([line.text + end for line, end in zip(lines, ends, strict=True)])


def _write_table(rows: Sequence[Sequence[str]]) -> str:
    cells = ("\t".join(row) for row in rows)
    text = escape_markup(make_printable("\n".join(cells))).replace("|", r"\|")
    head, *body = (f"| {row} |" for row in text.replace("\t", " | ").split("\n"))
    return "\n".join([head, "|" + "---|" * len(rows[0]), *body])
