"""Copies a file without some of its records: text, CSV, JSON, workbooks and ZIP archives."""

import codecs
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Protocol

from viska_pipeline.adapters.tabular.json_rows import MAX_JSON_BYTES
from viska_pipeline.adapters.tabular.text import MAX_LINES_IN_ROW
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.archives import DAMAGED_ARCHIVE
from viska_pipeline.core.parsing.tables import write_cell

_BLOCK = 1 << 22
_OPENS_A_CELL = re.compile(r'(?:^|[,;\t|])"')
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*[\[{])')
_PICTURES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")


class Scrubber(Protocol):
    def might_be_in(self, text: str) -> bool: ...

    def scrub_record(self, record: str) -> str | None:
        """What is left of a line or a row; None when nothing is."""

    def scrub_document(self, content: bytes) -> bytes | None:
        """What is left of a JSON document; None when the bytes are not one."""


def copy_without(source: Path, target: IO[bytes], scrubber: Scrubber) -> bool:
    """True when `target` holds a copy that differs. `Refused` for a file that cannot be edited."""
    with source.open("rb") as file:
        try:
            return _copy(file, source.stat().st_size, target, scrubber)
        except (*DAMAGED_ARCHIVE, RuntimeError, UnicodeError):
            raise Refused("it is damaged or encrypted") from None


def _copy(file: IO[bytes], size: int, target: IO[bytes], scrubber: Scrubber) -> bool:
    start = file.read(4096)
    file.seek(0)
    if start.startswith(_PICTURES):
        return False
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return _copy_workbook(file, target, scrubber)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(file) as archive:
            if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                return _copy_archive(archive, target, scrubber)
        file.seek(0)
        return _copy_workbook(file, target, scrubber)
    if start.startswith(b"\x1f\x8b") or start[257:262] == b"ustar":
        raise Refused("it is an archive that cannot be edited")
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if _JSON.match(start) and size <= MAX_JSON_BYTES:
        content = file.read()
        if (left := scrubber.scrub_document(content)) is not None:
            target.write(left)
            return left != content
        file.seek(0)
    # Bytes that are not UTF-8 pass through as they are.
    encoding, errors = ("utf-16", "replace") if wide else ("utf-8", "surrogateescape")
    text = io.TextIOWrapper(file, encoding, errors, newline="")
    try:
        blocks = iter(lambda: text.read(_BLOCK) + text.readline(_BLOCK), "")
        if not any(map(scrubber.might_be_in, blocks)):
            return False
        text.seek(0)
        encode, changed = codecs.getincrementalencoder(encoding)(errors).encode, False
        for record in _split_records(text):
            kept = scrubber.scrub_record(record)
            changed |= kept != record
            # An empty line stands in, so the lines after it keep their numbers.
            target.write(encode(re.sub(r"[^\r\n]", "", record) if kept is None else kept))
        return changed
    finally:
        text.detach()


def _split_records(lines: Iterator[str]) -> Iterator[str]:
    """Lines, but a CSV cell that holds line breaks stays with its row."""
    ahead: list[str] = []
    while line := ahead.pop(0) if ahead else next(lines, ""):
        if line.count('"') % 2 and _OPENS_A_CELL.search(line):
            ahead += islice(lines, MAX_LINES_IN_ROW - len(ahead))
            end = next((at for at, each in enumerate(ahead, 1) if each.count('"') % 2), 0)
            line, ahead = "".join(chain([line], ahead[:end])), ahead[end:]
        yield line


def _copy_archive(archive: zipfile.ZipFile, target: IO[bytes], scrubber: Scrubber) -> bool:
    changed = False
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for member in archive.infolist():
            with tempfile.TemporaryFile() as plain, tempfile.TemporaryFile() as edited:
                with archive.open(member) as packed:
                    shutil.copyfileobj(packed, plain)
                plain.seek(0)
                differs = _copy(plain, member.file_size, edited, scrubber)
                chosen, changed = edited if differs else plain, changed or differs
                chosen.seek(0)
                with copy.open(member.filename, "w", force_zip64=True) as packed:
                    shutil.copyfileobj(chosen, packed)
    return changed


def _copy_workbook(file: IO[bytes], target: IO[bytes], scrubber: Scrubber) -> bool:
    """The copy is an XLSX of the values of every sheet, hidden ones included."""
    import xlsxwriter
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except CalamineError:
        raise Refused("it is no workbook that can be read") from None
    left = {name: list(map(partial(_scrub_row, scrubber), rows)) for name, rows in sheets.items()}
    if left == sheets:
        return False
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(target, options | as_text) as copy:
        for name, rows in left.items():
            sheet = copy.add_worksheet(name[:31])
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return True


def _scrub_row(scrubber: Scrubber, row: list[Any]) -> list[Any]:
    record = "\t".join(write_cell(cell).replace("\t", " ") for cell in row)
    kept = scrubber.scrub_record(record)
    return row if kept == record else [] if kept is None else list(kept.split("\t"))
