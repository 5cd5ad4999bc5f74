"""Do-not-call lists as registries hand them out: zipped, and in the FTC's XML."""

import re
import shutil
import zipfile
from collections.abc import Container, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from xml.parsers import expat

from viska_pipeline.adapters.tabular import MAX_FILE_BYTES, read_tables
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.archives import DAMAGED_ARCHIVE
from viska_pipeline.core.parsing.tables import MAX_NESTING, SAMPLE_ROWS, Choice, Row, Table
from viska_pipeline.realestate.contacts.dnc_changes import read_change

MAX_MEMBERS = 1000
"""Do-not-call files: lists in one ZIP."""
# Sorted numbers in XML shrink about sevenfold.
MAX_RATIO = 200
MAX_ENTRY_BYTES = 1 << 20

_BLOCK_BYTES = 1 << 16
_XML_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe)?\s*<[?!a-zA-Z]")
# A list's notes may give a helpline's number.
_NOTES = re.compile(r"(?:^|/)(?:\.|__MACOSX/|read.?me|licen[cs]e)|\.(?:pdf|docx?|rtf|html?)$", re.I)


def read_lists(path: Path, name: str, known: Container[str]) -> Iterator[tuple[str, Table]]:
    """Each table, with the name that says whose list it is and of what date. Hidden sheets too."""
    if not _is_archive(path):
        yield from _read_one(path, name, known)
        return
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            unpacked = Path(folder, "list")
            for member in _choose_members(archive, name, path.stat().st_size):
                inner = f"{PurePosixPath(member.filename).name} in {name}"
                with archive.open(member) as source, unpacked.open("wb") as target:
                    shutil.copyfileobj(source, target)
                if _is_archive(unpacked):
                    raise Refused(f"{inner} is another zip; unpack it, and load what it holds")
                yield from _read_one(unpacked, inner, known)
    except DAMAGED_ARCHIVE as error:
        raise Refused(f"{name} cannot be unzipped ({error}); download it again") from None


def _is_archive(path: Path) -> bool:
    """A zip that is no workbook. The table reader names the fault of one that is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except DAMAGED_ARCHIVE:
        return False


def _choose_members(archive: zipfile.ZipFile, name: str, size: int) -> list[zipfile.ZipInfo]:
    members = [m for m in archive.infolist() if m.file_size and not _NOTES.search(m.filename)]
    if not 0 < len(members) <= MAX_MEMBERS:
        raise Refused(f"{name} must hold 1 to {MAX_MEMBERS:,} lists, and holds {len(members):,}")
    most = min(MAX_FILE_BYTES, max(MAX_RATIO * size, 1 << 20))
    if sum(member.file_size for member in members) > most:
        raise Refused(
            f"{name} unpacks to over {MAX_FILE_BYTES >> 30} GB, or {MAX_RATIO} times its size;"
            " download the list by state or area code"
        )
    if any(member.header_offset < 0 for member in members):
        raise zipfile.BadZipFile("its index is damaged")
    if any(member.flag_bits & 1 for member in members):
        raise Refused(f"{name} has a password; unpack it, and load what it holds")
    return members


def _read_one(path: Path, name: str, known: Container[str]) -> Iterator[tuple[str, Table]]:
    with path.open("rb") as file:
        is_xml = _XML_START.match(file.read(200).replace(b"\0", b""))
    if not is_xml:
        yield from ((name, table) for table in read_tables(path, name, known, Choice()))
        return
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise Refused(f"{name} is larger than {MAX_FILE_BYTES >> 30} GB; download it by state")
    xml = _FtcXml(name)
    rows = xml.read(path)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        raise Refused(f"{name} is XML, but not the national registry's: it has no <ph> element")
    table = Table([], chain(sample, rows), sample, recognised=False, about_rows=size // 22)
    yield f"{name} (national {'changes' if xml.is_changes else 'list'})", table


class _FtcXml:
    """`<list type="full"><ac val="512"><ph val="5550101"/>`, as the flat file's rows.

    A change's time and mark are sought among the attributes, text and children of its `<ph>`.
    """

    def __init__(self, name: str) -> None:
        self._name, self._area, self._depth = name, "", 0
        self.is_changes = False
        self._rows: list[Row] = []
        self._entry: list[str] | None = None
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler = self._add_text
        parser.StartDoctypeDeclHandler = lambda *_: self._refuse("it has a DOCTYPE")

    def read(self, path: Path) -> Iterator[Row]:
        barren = 0
        try:
            with path.open("rb") as file:
                for block in chain(iter(partial(file.read, _BLOCK_BYTES), b""), [b""]):
                    self._parser.Parse(block, not block)
                    barren = 0 if self._rows else barren + len(block)
                    if barren > MAX_ENTRY_BYTES:
                        self._refuse(f"{MAX_ENTRY_BYTES >> 20} MB of it hold no number")
                    yield from self._rows
                    self._rows.clear()
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise Refused(f"{self._name} is not whole XML ({error}); download it again") from None

    def _refuse(self, why: str) -> None:
        raise Refused(f"{self._name} cannot be read as the FTC's XML: {why}; use its flat file")

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self._refuse(f"it is nested over {MAX_NESTING} deep")
        if self._entry is not None:
            self._entry += attributes.values()
        elif tag == "ph":
            self._entry = [attributes.pop("val", ""), *attributes.values()]
        elif tag == "ac" or attributes.get("level") == "ac":
            self._area = attributes.get("val", "")
        if self._depth == 1:
            self.is_changes = attributes.get("type", "full").lower() != "full"

    def _add_text(self, text: str) -> None:
        if self._entry is not None and (text := text.strip()):
            self._entry.append(text)

    def _close(self, tag: str) -> None:
        self._depth -= 1
        if tag != "ph" or self._entry is None:
            return
        number, *rest = list(filter(None, self._entry)) or [""]
        self._entry, line = None, self._parser.CurrentLineNumber
        digits = self._area + number if len(number) == 7 else number
        if self.is_changes or rest:
            if not (mark := next(filter(read_change, rest), None)):
                self._refuse(f"line {line} does not say whether its number was added or deleted")
            rest = [" ".join(each for each in rest if each != mark), str(mark)]
        self._rows.append(Row(line, [digits[:3], digits[3:], *rest]))
