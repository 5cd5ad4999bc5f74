"""Makes a page's layout from its words, and gives each block its role."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from viska_pipeline.core.parsing.layout.columns import find_regions
from viska_pipeline.core.parsing.layout.lines import BULLET, find_rows, group_rows
from viska_pipeline.core.parsing.layout.model import Block, Box, Layout, Line, Role, Word
from viska_pipeline.core.parsing.layout.pieces import Piece, find_pieces
from viska_pipeline.core.parsing.layout.tables import find_cells

_MARGIN_SHARE, _MAX_MARGIN = 0.075, 64
_STAMP = re.compile(r"\W*(FILED|RECEIVED|RECORDED|POSTED)\b")
_SECTION = re.compile(r"\d{1,2}(\.\d{1,2})+( [A-Z][A-Za-z-]+| and| of| the| in| for){2,8}")


def lay_out(words: Sequence[Word], width: float, height: float) -> Layout:
    """The words may be a PDF's, an OCR program's or plain text's. Give them in their own order."""
    rows = find_rows([word for word in words if not word.turned])
    return arrange(rows, [word for word in words if word.turned], width, height)


def arrange(rows: list[list[Line]], turned: list[Word], width: float, height: float) -> Layout:
    sizes: Counter[float] = Counter()
    for line in itertools.chain.from_iterable(rows):
        sizes[round(line.size, 1)] += len(line.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    head, body, foot = _peel(find_pieces(rows), height)
    # A title can stand as high as a running header does, but in larger type.
    blocks = [
        _make(_judge(p.lines, usual) if p.lines[0].size > 1.4 * usual else "header", p.lines)
        for p in head
    ]
    for region, aside in find_regions(body):
        blocks += _join_headings(_read_down(region, aside, usual))
    blocks = [_mark_stamp(block) for block in blocks]
    blocks += [_make("footer", piece.lines) for piece in foot]
    if turned:
        blocks.append(_make("stamp", [Line.of(turned)]))
        rows = [*rows, list(blocks[-1].lines)]
    return Layout(width, height, tuple(blocks), tuple(map(tuple, rows)))


def _make(role: Role, lines: list[Line], rows: Sequence[Sequence[str]] = ()) -> Block:
    box = Box.around([line.box for line in lines])
    return Block(role, tuple(lines), box, tuple(map(tuple, rows)))


def _peel(pieces: list[Piece], height: float) -> tuple[list[Piece], list[Piece], list[Piece]]:
    """What stands in the top margin, the body, and what stands in the bottom margin."""
    margin = min(_MARGIN_SHARE * height, _MAX_MARGIN)
    figures = [piece.box for piece in pieces if piece.kind == "figures"]
    top = min([margin, *(box.top - 30 for box in figures)])
    bottom = max([height - margin, *(box.bottom for box in figures)])
    head, body, foot = [], [], []
    for piece in sorted(pieces, key=lambda piece: (piece.box[3] // 4, piece.box[0])):
        if piece.box[3] < top and piece.kind != "pair":
            head.append(piece)
        elif piece.box[1] > bottom and piece.kind != "pair":
            foot.append(piece)
        else:
            body.append(piece)
    return head, body, foot


def _read_down(region: list[Piece], aside: bool, usual: float) -> Iterator[Block]:
    whole = {piece.lines[0]: piece for piece in region if piece.kind in ("paragraph", "pair")}
    loose = [line for piece in region if piece.lines[0] not in whole for line in piece.lines]
    rows = group_rows([*whole, *loose])
    at = 0
    while at < len(rows):
        end = _find_table_end(rows, at, whole)
        if end > at:
            table = [[_as_cell(line, whole) for line in row] for row in rows[at:end]]
            printed = [line for row in rows[at:end] for line in row]
            lines = [
                x for line in printed for x in (whole[line].lines if line in whole else [line])
            ]
            yield _make("table", lines, find_cells(table))
            at = end
            continue
        for line in rows[at]:
            piece = whole.get(line)
            lines = piece.lines if piece else [line]
            if piece and piece.kind == "pair":
                yield _make("table", lines, [[line.text for line in lines]])
            else:
                yield _make("aside" if aside else _judge(lines, usual), lines)
        at += 1


def _join_headings(blocks: Iterator[Block]) -> list[Block]:
    """A title in large type can take several lines."""
    joined: list[Block] = []
    for block in blocks:
        if joined and block.role == joined[-1].role == "heading":
            last, line = joined[-1].lines[-1], block.lines[0]
            close = 0 < line.box.bottom - last.box.bottom < 1.3 * line.size
            if close and abs(last.size - line.size) < 0.1 and last.box.width > line.box.width / 2:
                block = _make("heading", [*joined.pop().lines, *block.lines])
        joined.append(block)
    return joined


def _as_cell(line: Line, whole: dict[Line, Piece]) -> Line:
    if line not in whole:
        return line
    piece = whole[line]
    text = " ".join(each.text for each in piece.lines)
    return Line(line.words, text, line.box._replace(right=piece.box.right), line.size)


def _find_table_end(rows: list[list[Line]], start: int, whole: dict[Line, Piece]) -> int:
    """A table runs from one row of several cells to the last that follows closely."""
    end, bottom = start, rows[start][0].box[3]
    for at in range(start, len(rows)):
        row = rows[at]
        if row[0].box[1] - bottom > 2.5 * row[0].size:
            break
        if len(row) > 2 and at - start > 2 and all(len(r) < 3 for r in rows[start:at]):
            break  # a box of labels and values, above a wider table
        if len(row) > 1 and any(line not in whole and len(line.words) < 9 for line in row):
            end = at + 1
        elif (
            at == start
            or at - end >= 2
            or row[0] in whole
            or (len(row[0].words) > 7 and row[0].box[2] > rows[end - 1][1].box[0])
            or row[0].size > 1.15 * rows[end - 1][0].size
            or (end - start < 2 and len(rows[start]) < 3)
        ):
            break
        bottom = max(whole[line].box[3] if line in whole else line.box[3] for line in row)
    return end


def _judge(lines: list[Line], usual: float) -> Role:
    first, last = lines[0], lines[-1]
    words = sum(len(line.words) for line in lines)
    if len(lines) > 3 or words > 25 or BULLET.match(first.text):
        return "prose"
    if sum(map(str.isalpha, first.text)) < 3:
        return "prose"
    large = first.size > (1.18 if first.words[0].confidence is None else 1.35) * usual
    if large and (last.text[-1] not in ".," or first.size > 1.5 * usual):
        return "heading"
    titled = len(lines) == 1 and last.text[-1] not in ".,;" and first.size > 0.93 * usual
    return "heading" if titled and (first.bold or _SECTION.fullmatch(first.text)) else "prose"


def _mark_stamp(block: Block) -> Block:
    stamped = len(block.lines) < 6 and not block.rows and _STAMP.match(block.lines[0].text)
    return replace(block, role="stamp") if stamped and len(block.words) < 16 else block
