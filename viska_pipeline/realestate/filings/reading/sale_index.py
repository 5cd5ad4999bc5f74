"""Williamson's monthly index of trustee sales: a PDF whose text runs column by column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.core.parsing.layout.model import Word
from viska_pipeline.core.parsing.tables import Table, table_from_records

NAME = re.compile(r"(.*_File_)IDX\b.*\.pdf", re.I)
_ENTRY = re.compile(r"(?:\d+ )?(.*?) ?(\d{1,4}) (\d\d?/\d\d?/\d{4})")
_DAY = re.compile(r"\d\d?/\d\d?/\d{4}")
_TITLE = re.compile(r"([A-Z]+ 20\d\d) NOTICES? OF FORECLOSURE", re.I)
_BLANKS = ("NO ADDRESS", "NO CITY", "SEE ATTACHMENT")
_COLUMNS = ("address", "city", "legal")
_HEADINGS = ("ADDRESS", "CITY", "LEGAL", "DESCRIPTION")

Line = list[Word]


def read_sale_index(pages: Sequence[Page], name: str) -> Table:
    """Each row names its scan, so the two become one filing."""
    sheets = [_list_lines(page.sheet.words) for page in pages if page.sheet]
    lines = [line for sheet in sheets for line in sheet]
    headings = {w.text: w.box.right for line in lines[:8] if not _find_day(line) for w in line}
    title = _TITLE.search(" ".join(map(_join, lines)))
    if not (title and headings.keys() >= set(_HEADINGS) and (named := NAME.fullmatch(name))):
        raise Refused(f"{name} lacks the title or the columns of an index of foreclosures")
    entries = list(filter(_find_day, lines))
    city = _find_edge(entries, headings["ADDRESS"], headings["CITY"])
    legal = _find_edge(entries, headings["CITY"], headings["DESCRIPTION"])

    def name_column(word: Word) -> str:
        return _COLUMNS[(word.box.left >= city) + (word.box.left >= legal)]

    records = []
    for sheet in sheets:
        for at, line in enumerate(sheet):
            if not (end := _find_day(line)):
                continue
            if not (entry := _ENTRY.fullmatch(_join(line[:end]))):
                raise Refused(f"a row of {name} has no file number before its date")
            # A cell that wraps could belong to the row above or below, so neither keeps it.
            doubted = {
                name_column(word)
                for other in sheet[max(at - 1, 0) : at + 2]
                if not _find_day(other) and not _is_furniture(other, line)
                for word in other
                if word.box.left > line[end - 1].box.right
            }
            record = {"grantor": entry[1].replace("/", ";"), "date": entry[3]}
            record |= {"file": f"{named[1]}{entry[2]:0>3}.pdf", "sale month": title[1]}
            for column in _COLUMNS:
                cell = _join([word for word in line[end:] if name_column(word) == column])
                record[column] = "" if cell in _BLANKS or column in doubted else cell
            records.append(record)
    if not records:
        raise Refused(f"{name} has the columns of an index, and no row that can be read")
    return table_from_records(lambda: records)


def _join(line: Line) -> str:
    return " ".join(word.text for word in line)


def _find_day(line: Line) -> int:
    """How many words an entry has up to its date. 0 for any other line."""
    return next((at for at, word in enumerate(line, 1) if at > 1 and _DAY.fullmatch(word.text)), 0)


def _is_furniture(other: Line, entry: Line) -> bool:
    is_far = abs(other[0].box.top - entry[0].box.top) > 2 * entry[0].box.height
    return is_far or bool(re.search(r"\b(?:DESCRIPTION|FORECLOSURES?)$", _join(other)))


def _list_lines(words: Sequence[Word]) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda each: each.box.top + each.box.bottom):
        if lines and (word.box.top + word.box.bottom) / 2 < lines[-1][0].box.bottom:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.box.left) for line in lines]


def _find_edge(entries: Sequence[Line], after: float, before: float) -> float:
    """Where a column begins: the place between two headings at which most cells do."""
    starts = Counter(
        round(word.box.left)
        for line in entries
        for last, word in pairwise(line)
        if after < word.box.left < before and word.box.left - last.box.right > word.box.height / 2
    )
    if entries and not starts:
        raise Refused("the columns of its index cannot be told apart")
    return starts.most_common(1)[0][0] - 2 if starts else before
