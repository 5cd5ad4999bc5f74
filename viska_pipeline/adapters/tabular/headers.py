"""Find the header among lines of cells, and the data among what follows it."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import chain, islice

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    Choice,
    Row,
    Table,
    is_street_line,
)

HEADER_SEARCH_ROWS = 50

_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?", re.I)
_STREET_LINE = re.compile(r"\d+\w? [A-Za-z]\S* \w")
_NUMBER = re.compile(r"[(+]?(?!(?:19|20)\d\d(?!\d))\d+(?![a-z\d])")
_DATUM = re.compile(r"\d{5}(?:-\d{4})?$|\+?1?\W{0,2}\d{3}\W{0,2}\d{3}\W?\d{4}\b|\S+@\S+\.\w+$")

Line = tuple[int, list[str]]


def count_known(cells: list[str], known: Container[str]) -> int:
    return len(
        {key for cell in cells if 0 < len(cell) < 200 and (key := header_key(cell)) in known}
    )


def find_table(
    lines: Iterator[Line], name: str, known: Container[str], choice: Choice | None, sheet: str = ""
) -> Iterator[Table]:
    head = list(islice((line for line in lines if any(line[1])), HEADER_SEARCH_ROWS))
    if not head:
        return
    at, recognised = _choose_header(head, name, known, choice, sheet)
    headless = at is None
    if at is None:
        # Titles above the data are narrower than it, and hold none.
        first_data = next((n for n, (_, cells) in enumerate(head) if _count_data(cells)), 0)
        at = min(first_data, _find_first_wide([cells for _, cells in head]))
    body = head[at if headless else at + 1 :]
    widths = Counter(len(cells) for _, cells in body)
    header_line, headers = head[at]
    if headless:
        header_line, headers = 0, [f"Column {n + 1}" for n in range(widths.most_common(1)[0][0])]
    if len(headers) > MAX_COLUMNS:
        raise Refused(f"{name} has more than {MAX_COLUMNS:,} columns")
    meanings = choice.find_meanings(sheet, headers) if choice else {}
    if headless:
        headers = [meanings.get(column, header) for column, header in enumerate(headers)]
    # Some programs end every row with a separator. Where only some rows do, they were shifted.
    usual_width = next((w for w, rows in widths.items() if rows >= 0.9 * len(body)), 0)
    names = frozenset(filter(None, headers) if recognised and not headless else ())

    def is_repeated_header(number: int, cells: list[str]) -> bool:
        if cells == headers:
            return True
        if _holds_number(cells):
            return False
        if list(map(header_key, cells)) == list(map(header_key, headers)):
            return True
        filled = _count_filled(cells)
        if all(cells[:filled]) and count_known(cells, known) > max(filled // 2, 1):
            raise Refused(
                f"{name} has headers with different columns at lines {min(number, header_line)} "
                f"and {max(number, header_line)}; put each table in a file or sheet of its own"
            )
        return False

    def clean_rows() -> Iterator[Row]:
        width, widest = len(headers), max(usual_width, len(headers))
        for number, cells in chain(body, lines):
            first = cells[0] or next(filter(None, cells), None)
            if not first or (first[0] in "#-=_*`$%(TtGgSs" and _is_furniture(first, cells)):
                continue
            if not names.isdisjoint(cells) and is_repeated_header(number, cells):
                continue
            fault = None
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            elif len(cells) > width and (len(cells) > widest or any(cells[width:])):
                fault = f"the row has {len(cells)} cells under {width} headers"
                fault += "; is a comma unquoted?"
            # A third quicker than `Row(...)`.
            yield tuple.__new__(Row, (number, cells, fault))

    # The rows of an earlier table must not pass for titles.
    is_chosen = choice and not {sheet, ""}.isdisjoint(choice.header_lines)
    for line in () if is_chosen else head[: max(at - 1, 0)]:
        is_repeated_header(*line)
    rows = clean_rows()
    sample = list(islice(rows, SAMPLE_ROWS))
    preamble = [Row(*line) for line in head[:at]]
    table = Table(headers, chain(sample, rows), sample, recognised, sheet, header_line, preamble)
    yield replace(table, headless=headless, meanings=meanings)


def _choose_header(
    head: list[Line], name: str, known: Container[str], choice: Choice | None, sheet: str
) -> tuple[int | None, bool]:
    """The header's position among the first rows, if any, and whether a cell of it is known."""
    line = choice.header_lines.get(sheet, choice.header_lines.get("")) if choice else None
    if line is None:
        at, recognised = _find_header([cells for _, cells in head], known)
        return None if choice and not recognised and _count_data(head[at][1]) else at, recognised
    for at, (number, cells) in enumerate(head):
        if number == line:
            return at, count_known(cells, known) > 0
    if line:
        raise Refused(
            f"line {line} of {name} cannot be the header: it is empty, or not among the first "
            f"{HEADER_SEARCH_ROWS} rows"
        )
    return None, False


def _find_header(head: list[list[str]], known: Container[str]) -> tuple[int, bool]:
    at = most = 0
    below_data = False
    for position, cells in enumerate(head):
        # Values such as Mobile, Owner and Vacant are headers too, but not among data.
        count = count_known(cells, known)
        is_data = _count_data(cells) * 2 > count
        is_stray = is_data or (below_data and count * 2 <= _count_filled(cells))
        if count > most and not is_stray and not (most and _holds_number(cells)):
            at, most = position, count
        below_data |= is_data and _count_filled(cells) * 2 > max(map(_count_filled, head))
    return (at, True) if most else (_find_first_wide(head), False)


def _find_first_wide(head: list[list[str]]) -> int:
    widths = list(map(_count_filled, head))
    return next(at for at, width in enumerate(widths) if width * 2 > max(widths))


def _count_data(cells: list[str]) -> int:
    """Street lines, ZIPs, phones and email addresses."""
    return sum(bool(_DATUM.match(cell[:200])) or is_street_line(cell[:200]) for cell in cells)


def _count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _holds_number(cells: list[str]) -> bool:
    """A house number, a ZIP or a phone, which no header is. A year may be one."""
    return any(map(_NUMBER.match, cells))


def _is_furniture(first: str, cells: list[str]) -> bool:
    """A comment, a ruled line, a row of units or a total: part of the page, not of the data."""
    if first.startswith("# "):
        return not any(cells[1:])
    if first[0].isalpha():
        return bool(_TOTAL.fullmatch(first)) and not any(map(_STREET_LINE.match, cells))
    return not "".join(cells).strip("-=_*+` #$%()")
