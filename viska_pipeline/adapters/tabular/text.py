"""Tables in text files: split delimited lines into cells, and hand JSON on."""

import csv
import re
from collections import deque
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median_low

from viska_pipeline.adapters.tabular.headers import Line, count_known, find_table
from viska_pipeline.adapters.tabular.json_rows import read_json
from viska_pipeline.adapters.tabular.lines import find_encoding, read_lines
from viska_pipeline.core.parsing.tables import Choice, Table

MAX_LINES_IN_ROW = 100

_SEPARATORS = ",\t;|"
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')


def read_text_file(
    path: Path, name: str, known: Container[str], choice: Choice | None
) -> Iterator[Table]:
    encoding = find_encoding(path)
    head = list(islice(filter(str.strip, read_lines(path, name, encoding, whole=False)), 100))
    if _JSON_START.match("".join(line[:100] for line in head)):
        table = read_json(path, name, encoding, known)
        yield replace(table, meanings=choice.find_meanings("", table.headers)) if choice else table
        return

    rows = _split_rows(read_lines(path, name, encoding), _find_separator(head, known))
    for table in find_table(rows, name, known, choice):
        yield replace(table, about_rows=path.stat().st_size // median_low(map(len, head)))


def _find_separator(head: list[str], known: Container[str]) -> str:
    """The one that reveals the most known headers, or failing that splits the most lines."""
    ratings = {}
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _split_rows(iter(head), separator)]
        best = max(((count_known(cells, known), len(cells)) for cells in rows), default=(0, 0))
        ratings[separator] = best if best[0] else (0, sum(len(cells) > 1 for cells in rows))
    separator = max(ratings, key=ratings.__getitem__)
    # Under a single header, a comma is part of the value.
    return "\x1f" if ratings[separator] == (1, 1) else separator


def _split_rows(lines: Iterator[str], separator: str) -> Iterator[Line]:
    """Split lines into cells. A quote that never closes costs nothing but itself."""
    ahead: deque[str] = deque()
    number = 0

    def look_ahead(first: str) -> Iterator[str]:
        yield first
        for position in range(MAX_LINES_IN_ROW):
            if position == len(ahead):
                ahead.extend(islice(lines, 1))
            if position == len(ahead):
                return
            yield ahead[position]

    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        number += 1
        if '"' not in line:
            yield number, list(map(str.strip, line.split(separator)))
            continue
        reader = csv.reader(
            look_ahead(line), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            cells, extra_lines = next(reader), reader.line_num - 1
        except csv.Error:
            cells, extra_lines = _split_misquoted(line, separator), 0
        if '="' in line:
            cells = [cell[2:-1] if cell.startswith('="') else cell for cell in cells]
        yield number, list(map(str.strip, cells))
        number += extra_lines
        for _ in range(extra_lines):
            ahead.popleft()


def _split_misquoted(line: str, separator: str) -> list[str]:
    """Keep the cells that are properly quoted, and take any other quote as a stray."""
    mark = re.escape(separator)
    cell = re.compile(rf'{mark}(?: *+"((?:[^"]|"")*+)" *+(?={mark}|$)|([^{mark}]*))')
    found = cell.findall(separator + line.rstrip("\n"))
    return [quoted.replace('""', '"') or bare.lstrip(' "') for quoted, bare in found]
