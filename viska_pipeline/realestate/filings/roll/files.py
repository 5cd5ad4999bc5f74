"""Tells a roll's files apart by their content, alone or inside the ZIP that they came in."""

import io
import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Progress
from viska_pipeline.core.parsing.tables import Table, TableReader
from viska_pipeline.realestate.filings.roll.fixed_width import MAX_LINE_CHARACTERS, cut_table
from viska_pipeline.realestate.filings.roll.layouts import Layout, Layouts
from viska_pipeline.realestate.filings.roll.reading import RollTable
from viska_pipeline.realestate.filings.roll.rows import RollRow
from viska_pipeline.realestate.filings.settings import MAX_ROLL_BYTES
from viska_pipeline.realestate.filings.sources.registry import spell_county

MAX_MEMBERS = 200
"""Appraisal rolls: files in one ZIP."""
_TABLES = (".txt", ".csv", ".tsv", ".dat", ".xlsx")


class RollFile(NamedTuple):
    name: str
    rows: Iterator[RollRow]
    tax_year: int | None
    county: str | None
    """When its layout is one district's."""


class RollReader:
    """`counts` fills as the rows are read. Finish each file before asking for the next."""

    def __init__(self, layouts: Layouts, read_tables: TableReader, progress: Progress) -> None:
        self._layouts, self._read_tables, self._progress = layouts, read_tables, progress
        self.counts: Counter[str] = Counter()
        self.unknown: dict[str, list[str]] = {}
        """The headers of each file that has no layout."""

    def read(self, path: Path, name: str) -> Iterator[RollFile]:
        if self._layouts.is_unused(name):
            return
        with path.open("rb") as file:
            is_zip = file.read(4) == b"PK\x03\x04"
        if is_zip:
            yield from self._read_archive(path, name)
        else:
            with path.open("rb") as file:
                yield from self._read_one(file, name, path.stat().st_size, lambda: path)

    def _read_archive(self, path: Path, name: str) -> Iterator[RollFile]:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            members = archive.infolist()
            if "[Content_Types].xml" in archive.namelist():
                yield from self._read_delimited(path, name)
                return
            if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_ROLL_BYTES:
                raise Refused(f"{name} holds over {MAX_MEMBERS} files or {MAX_ROLL_BYTES >> 30} GB")
            if any(member.header_offset < 0 for member in members):
                raise zipfile.BadZipFile("bytes are missing from it")
            if any(member.flag_bits & 1 for member in members):
                raise Refused(f"{name} is protected by a password")
            self.unknown[name] = []
            for member in members:
                inner = Path(member.filename).name
                is_text = inner.lower().endswith(_TABLES) and not inner.startswith(".")
                if is_text and member.file_size and not self._layouts.is_unused(inner):
                    self.unknown.pop(name, None)
                    unpack = partial(_unpack, archive, member, Path(folder, "table"))
                    with archive.open(member) as file:
                        yield from self._read_one(file, inner, member.file_size, unpack)

    def _read_one(
        self, file: IO[bytes], name: str, size: int, as_path: Callable[[], Path]
    ) -> Iterator[RollFile]:
        text = io.TextIOWrapper(file, "latin-1")
        lines = iter(partial(text.readline, MAX_LINE_CHARACTERS), "")
        first = next(filter(str.strip, lines), "").removeprefix("ï»¿")
        if not (layout := self._layouts.find_by_line(first)):
            yield from self._read_delimited(as_path(), name)
        elif layout.columns:
            table = cut_table(chain([first], lines), layout, name, size // len(first))
            yield self._open(table, layout, name)

    def _read_delimited(self, path: Path, name: str) -> Iterator[RollFile]:
        for table in self._read_tables(path, name, set(self._layouts.list_headers())):
            if not (layout := self._layouts.find_by_headers(table.keys)):
                self.unknown[name] = table.headers if table.recognised else []
            elif layout.columns:
                yield self._open(table, layout, name)

    def _open(self, table: Table, layout: Layout, name: str) -> RollFile:
        roll = RollTable(table, layout, self.counts)
        rows = roll.read(lambda done: self._progress(done, table.about_rows))
        county = layout.county and spell_county(layout.county)
        return RollFile(name, rows, roll.find_year(), county)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> Path:
    with archive.open(member) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return target
