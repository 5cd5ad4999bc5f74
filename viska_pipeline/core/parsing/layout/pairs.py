"""Labels and their values, as forms and rating boxes set them."""

import itertools
from collections.abc import Iterator

from viska_pipeline.core.parsing.layout.lines import group_rows, is_value
from viska_pipeline.core.parsing.layout.model import Layout, Line, Pair, Word
from viska_pipeline.core.parsing.layout.pieces import find_lines_under

_MAX_LABEL_WORDS = 7


def find_pairs(layout: Layout) -> list[Pair]:
    """Top to bottom. Each is a likely reading: the caller knows which labels it wants."""
    rows = [list(row) for row in layout.rows]
    under = find_lines_under(rows)
    beside = {a: b for row in rows for a, b in itertools.pairwise(row)}
    cells = {
        line
        for block in layout.blocks
        if block.rows
        for row in group_rows(block.lines)
        for line in row[:-1]
    }
    captions = {b.lines[0] for b in layout.blocks if len(b.rows) == 1 and len(b.lines) == 2}
    listed = {pair.label: pair for pair in _find_listed(layout.lines, beside)}
    answered = set(beside.values())

    def wrap(words: list[Word], line: Line, in_column: bool) -> Line:
        """With the lines that carry it on: those under it that have no label of their own."""
        start = words[0].box.left
        while (lower := under.get(line)) and not _count_label_words(lower):
            flush = abs(lower.box.left - start) < 2 * line.size
            if lower.box.top - line.box.bottom > 0.8 * line.size or (in_column and not flush):
                break
            if lower in answered and any(beside[o] is lower for o in cells if o in beside):
                break
            words, line = words + lower.words, lower
        return Line.of(words)

    pairs = []
    for line in itertools.chain.from_iterable(rows):
        count, right, lower = _count_label_words(line), beside.get(line), under.get(line)
        short = len(line.words) <= _MAX_LABEL_WORDS and not is_value(line.text)
        if line in listed:
            pairs.append(listed[line])
        elif 0 < count < len(line.words):
            value = wrap(line.words[count:], line, in_column=False)
            pairs.append(Pair(Line.of(line.words[:count]), value, "inline"))
        elif right and (count or (short and line in cells)) and not _count_label_words(right):
            pairs.append(Pair(line, wrap(right.words, right, in_column=True), "beside"))
        elif lower and (count or line in captions) and not _count_label_words(lower):
            pairs.append(Pair(line, wrap(lower.words, lower, in_column=False), "below"))
            cells.discard(lower)
    return pairs


def _count_label_words(line: Line) -> int:
    """The words up to a colon near its start."""
    opening = line.words[:_MAX_LABEL_WORDS]
    return next((at for at, word in enumerate(opening, 1) if word.text.endswith(":")), 0)


def _find_listed(lines: list[Line], beside: dict[Line, Line]) -> Iterator[Pair]:
    """All the labels, and then all the values."""
    at = 0
    for bare, group in itertools.groupby(lines, lambda x: x.text[-1] == ":" and x not in beside):
        labels = list(group)
        at += len(labels)
        values = lines[at : at + len(labels)]
        if bare and len(values) == len(labels) > 1 and not any(map(_count_label_words, values)):
            yield from (Pair(*both, "listed") for both in zip(labels, values, strict=True))
