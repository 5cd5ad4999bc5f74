"""Read CSV, TSV, workbooks and JSON as tables of text, the way people really save them.

The format comes from the bytes, because stored files have no extension and downloads often have
the wrong one. Delimited text and JSON Lines are streamed; a workbook is held one sheet at a time.
"""

from collections.abc import Container, Iterator
from pathlib import Path

from viska_pipeline.adapters.tabular.text import read_text_file
from viska_pipeline.adapters.tabular.workbooks import read_workbook
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.tables import Choice, Table

MAX_FILE_BYTES = 4 << 30
"""Tables: one delimited file of an appraisal roll, unpacked."""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
}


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
    read = read_workbook if start in _WORKBOOKS else read_text_file
    if choice and choice.sheets and start not in _WORKBOOKS:
        raise Refused(f"{name} is no workbook, so it has no sheets to choose")
    empty = True
    for table in read(path, name, known, choice):
        empty = False
        yield table
    if empty:
        raise Refused(f"{name} is empty")
