"""Cuts a fixed-width file into a table whose headers are its layout's positions."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.tables import SAMPLE_ROWS, Row, Table
from viska_pipeline.realestate.filings.roll.layouts import Layout

MAX_LINE_CHARACTERS = 1 << 16
_UTF8_LETTER = re.compile("[\xc2-\xf4][\x80-\xbf]")


def cut_table(lines: Iterable[str], layout: Layout, name: str, about_rows: int) -> Table:
    rows = _cut_rows(lines, layout, name)
    sample = list(islice(rows, SAMPLE_ROWS))
    return Table(layout.sources, chain(sample, rows), sample, about_rows=about_rows)


def _cut_rows(lines: Iterable[str], layout: Layout, name: str) -> Iterator[Row]:
    assert layout.line
    spans = [source.split("-") for source in layout.sources]
    cut = itemgetter(*(slice(int(first) - 1, int(last)) for first, last in spans), slice(0))
    width, before = max(int(last) for _, last in spans), ""
    for number, whole in enumerate(lines, 1):
        line = whole.rstrip("\x1a\r\n")
        # In UTF-8 an accent takes two bytes, and moves each later field, such as a flag.
        is_uneven = before and len(line) >= width and len(line) != len(before)
        if is_uneven and _UTF8_LETTER.search(max(before, line, key=len)):
            raise Refused(
                f"{name} was saved as UTF-8, which shifts its columns near line {number:,}; "
                "use the district's own file, or save it as Latin-1"
            )
        if len(line) >= width and layout.line.match(line):
            before = line
            yield Row(number, list(map(str.strip, cut(line))))
        elif line.strip():
            fault = f"line {number:,} of {name} is cut short or shifted; download the file again"
            raise Refused(fault)
