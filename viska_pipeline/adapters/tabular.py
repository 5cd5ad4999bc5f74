"""Read CSV, TSV, workbooks and JSON as tables of text, the way people really save them.

The format comes from the bytes, because stored files have no extension and downloads often have
the wrong one. Delimited text and JSON Lines are streamed; a workbook is held one sheet at a time.
"""

import csv
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Container, Iterator
from dataclasses import replace
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from statistics import median_low

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import (
    MAX_COLUMNS,
    SAMPLE_ROWS,
    Choice,
    Row,
    Table,
    is_street_line,
    parse_json,
    table_from_records,
    write_cell,
)

MAX_FILE_BYTES = 4 << 30
MAX_JSON_BYTES = 100 << 20
MAX_UNZIPPED_BYTES = 1 << 30
MAX_SHEET_CELLS = 40_000_000
MAX_LINE_CHARACTERS = 1 << 20
MAX_LINES_IN_ROW = 100
HEADER_SEARCH_ROWS = 50

_BLOCK_CHARACTERS = 1 << 14
_SEPARATORS = ",\t;|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
}
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?", re.I)
_STREET_LINE = re.compile(r"\d+\w? [A-Za-z]\S* \w")
_NUMBER = re.compile(r"[(+]?(?!(?:19|20)\d\d(?!\d))\d+(?![a-z\d])")
_DATUM = re.compile(r"\d{5}(?:-\d{4})?$|\+?1?\W{0,2}\d{3}\W{0,2}\d{3}\W?\d{4}\b|\S+@\S+\.\w+$")
_UNDECODED = "[\udc80-\udcff]"
# What UTF-8's accents and quotes turn into when they are read as Windows-1252.
_GARBLED = "[ÂÃ][\xa0-\xbf‘’“”‰š]|â€"

_Line = tuple[int, list[str]]


def read_tables(
    path: Path, name: str, known: Container[str], choice: Choice | None = None
) -> Iterator[Table]:
    """One table per visible sheet that has rows; finish each before asking for the next.

    The header is the early row with the most cells whose `header_key` is in `known`. Titles above
    it are skipped, as are empty, ruled, comment, total and repeated header rows below it. A second
    header with other columns is refused, as the rows under it would be misread.
    `name` is the file's original name, for messages. With a `choice`, even an empty one, hidden
    sheets come too, and a table that starts with data is `headless`.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Refused(f"{name} is larger than {MAX_FILE_BYTES >> 30} GB; split it")
    with path.open("rb") as file:
        start = file.read(4)
    for magic, kind in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise Refused(f"{name} is {kind}, not a CSV, TSV, XLSX or JSON table")
    read = _read_workbook if start in _WORKBOOKS else _read_text
    if choice and choice.sheets and start not in _WORKBOOKS:
        raise Refused(f"{name} is no workbook, so it has no sheets to choose")
    empty = True
    for table in read(path, name, known, choice):
        empty = False
        yield table
    if empty:
        raise Refused(f"{name} is empty")


def _read_text(
    path: Path, name: str, known: Container[str], choice: Choice | None
) -> Iterator[Table]:
    encoding = _find_encoding(path)
    head = list(islice(filter(str.strip, _read_lines(path, name, encoding, whole=False)), 100))
    if _JSON_START.match("".join(line[:100] for line in head)):
        table = _read_json(path, name, encoding, known)
        yield replace(table, meanings=choice.find_meanings("", table.headers)) if choice else table
        return

    rows = _split_rows(_read_lines(path, name, encoding), _find_separator(head, known))
    for table in _find_table(rows, name, known, choice):
        yield replace(table, about_rows=path.stat().st_size // median_low(map(len, head)))


def _find_separator(head: list[str], known: Container[str]) -> str:
    """The one that reveals the most known headers, or failing that splits the most lines."""
    ratings = {}
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _split_rows(iter(head), separator)]
        best = max(((_count_known(cells, known), len(cells)) for cells in rows), default=(0, 0))
        ratings[separator] = best if best[0] else (0, sum(len(cells) > 1 for cells in rows))
    separator = max(ratings, key=ratings.__getitem__)
    # Under a single header, a comma is part of the value.
    return "\x1f" if ratings[separator] == (1, 1) else separator


def _find_encoding(path: Path) -> str:
    """Judged on the first line that is not plain ASCII, however late it comes."""
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline(MAX_LINE_CHARACTERS):
            if not block.isascii():
                from bs4 import UnicodeDammit

                line = next(line for line in block.splitlines(True) if not line.isascii())
                whole_units = line + b"\0" * (-len(line) % 4)
                text = UnicodeDammit(whole_units, user_encodings=["utf-8", "windows-1252"])
                return text.original_encoding or "utf-8"
    return "utf-8"


def _read_lines(path: Path, name: str, encoding: str, whole: bool = True) -> Iterator[str]:
    """Without `whole`, a line that is too long comes in pieces."""
    foreign = re.compile(_UNDECODED if "utf" in encoding else f"{_UNDECODED}|{_GARBLED}")

    def read_blocks() -> Iterator[StringIO]:
        line = 1
        try:
            with path.open(encoding=encoding, errors="surrogateescape") as file:
                while block := file.read(_BLOCK_CHARACTERS):
                    rest = file.readline(MAX_LINE_CHARACTERS)
                    if whole and len(block.rpartition("\n")[2] + rest) >= MAX_LINE_CHARACTERS:
                        raise Refused(
                            f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters"
                        )
                    block += rest
                    if not block.isascii() and (found := foreign.search(block)):
                        line += block.count("\n", 0, found.start())
                        raise UnicodeError
                    line += block.count("\n")
                    # Files that were joined end to end have a byte-order mark each.
                    yield StringIO(block.replace("\0", "").replace("\ufeff", ""))
        except UnicodeError:
            raise Refused(
                f"{name} is not all {encoding} text: see line {line:,}. Type its accents and "
                "quotes again, and save the file as UTF-8"
            ) from None

    return chain.from_iterable(read_blocks())


def _split_rows(lines: Iterator[str], separator: str) -> Iterator[_Line]:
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


def _count_known(cells: list[str], known: Container[str]) -> int:
    return len(
        {key for cell in cells if 0 < len(cell) < 200 and (key := header_key(cell)) in known}
    )


def _find_table(
    lines: Iterator[_Line], name: str, known: Container[str], choice: Choice | None, sheet: str = ""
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
        if all(cells[:filled]) and _count_known(cells, known) > max(filled // 2, 1):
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
            yield Row(number, cells, fault)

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
    head: list[_Line], name: str, known: Container[str], choice: Choice | None, sheet: str
) -> tuple[int | None, bool]:
    """The header's position among the first rows, if any, and whether a cell of it is known."""
    line = choice.header_lines.get(sheet, choice.header_lines.get("")) if choice else None
    if line is None:
        at, recognised = _find_header([cells for _, cells in head], known)
        return None if choice and not recognised and _count_data(head[at][1]) else at, recognised
    for at, (number, cells) in enumerate(head):
        if number == line:
            return at, _count_known(cells, known) > 0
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
        count = _count_known(cells, known)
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


def _read_json(path: Path, name: str, encoding: str, known: Container[str]) -> Table:
    def read_json_lines() -> Iterator[object]:
        for line in filter(str.strip, _read_lines(path, name, encoding)):
            try:
                yield parse_json(line)
            except Refused:
                yield line

    start = filter(None, map(str.strip, _read_lines(path, name, encoding, whole=False)))
    first, second = next(start, ""), next(start, "")
    if first[:1] + first[-1:] + second[:1] == "{}{":
        return table_from_records(read_json_lines, known)
    if path.stat().st_size > MAX_JSON_BYTES:
        raise Refused(f"{name} is over {MAX_JSON_BYTES >> 20} MB of JSON; use CSV or JSON Lines")
    document = parse_json("".join(_read_lines(path, name, encoding, whole=False)))
    records = _find_records(document, known)
    return table_from_records(lambda: records, known)


def _find_records(document: object, known: Container[str]) -> list[object]:
    """A list of rows, an object that wraps such lists (`rows`, `data`), or a single row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {header_key(key): v for key, v in document.items() if isinstance(v, list)}
    if "rows" in lists:
        return lists["rows"]
    own = _count_known([*document], known)
    wrapped = [
        record
        for records in lists.values()
        if records and isinstance(records[0], dict) and _count_known([*records[0]], known) > own
        for record in records
    ]
    return wrapped or [document]


def _read_workbook(
    path: Path, name: str, known: Container[str], choice: Choice | None
) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            _check_expansion(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            chosen = choice.sheets if choice else ()
            if missing := [sheet for sheet in chosen if sheet not in book.sheet_names]:
                sheets = ", ".join(book.sheet_names)
                raise Refused(f"{name} has no sheet {missing[0]!r}; its sheets are {sheets}")
            for about in book.sheets_metadata:
                hidden = about.visible != SheetVisibleEnum.Visible and not chosen
                is_wanted = about.name in chosen if chosen else choice or not hidden
                if about.typ != SheetTypeEnum.WorkSheet or not is_wanted:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.start is not None:
                    rows = (list(map(write_cell, row)) for row in sheet.iter_rows())
                    for table in _find_table(enumerate(rows, 1), name, known, choice, about.name):
                        yield replace(
                            table, about_rows=sheet.height, hidden=hidden, chosen=bool(chosen)
                        )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refused(
            f"{name} cannot be opened as a workbook ({error}); it may be damaged, "
            "protected by a password, or another kind of archive"
        ) from None


_WIDE_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_CELL = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>/]*>', re.S)


def _check_expansion(path: Path, name: str) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise Refused(f"{name} unpacks to over {MAX_UNZIPPED_BYTES >> 30} GB; save it as CSV")
        for member in archive.namelist():
            if not member.startswith("xl/worksheets/"):
                continue
            rows, columns = 0, 26
            with archive.open(member) as xml:
                while block := xml.read(1 << 22):
                    for letters in set(_WIDE_CELL.findall(block)):
                        place = sum((c - 64) * 26**i for i, c in enumerate(reversed(letters)))
                        columns = max(columns, place)
                    if last := _LAST_CELL.match(block):
                        rows = max(rows, int(last[1]))
            if rows * columns > MAX_SHEET_CELLS:
                raise Refused(
                    f"{name} has a sheet of {rows:,} rows by {columns:,} columns, over "
                    f"{MAX_SHEET_CELLS:,} cells; delete stray cells, or save it as CSV"
                )
