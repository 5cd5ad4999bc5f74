"""The rows of a JSON or JSON Lines file."""

from collections.abc import Container, Iterator
from pathlib import Path

from viska_pipeline.adapters.tabular.headers import count_known
from viska_pipeline.adapters.tabular.lines import read_lines
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Table, parse_json, table_from_records

MAX_JSON_BYTES = 100 << 20
"""Tables: a JSON document. JSON Lines are streamed, and may be larger."""


def read_json(path: Path, name: str, encoding: str, known: Container[str]) -> Table:
    def read_json_lines() -> Iterator[object]:
        for line in filter(str.strip, read_lines(path, name, encoding)):
            try:
                yield parse_json(line)
            except Refused:
                yield line

    start = filter(None, map(str.strip, read_lines(path, name, encoding, whole=False)))
    first, second = next(start, ""), next(start, "")
    if first[:1] + first[-1:] + second[:1] == "{}{":
        return table_from_records(read_json_lines, known)
    if path.stat().st_size > MAX_JSON_BYTES:
        raise Refused(f"{name} is over {MAX_JSON_BYTES >> 20} MB of JSON; use CSV or JSON Lines")
    document = parse_json("".join(read_lines(path, name, encoding, whole=False)))
    records = _find_records(document, known)
    return table_from_records(lambda: records, known)


def _find_records(document: object, known: Container[str]) -> list[object]:
    """A list of rows, an object that wraps such lists (`rows`, `data`), or a single row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {header_key(key): v for key, v in document.items() if isinstance(v, list)}
    if "rows" in lists:
        return lists["rows"]
    own = count_known([*document], known)
    wrapped = [
        record
        for records in lists.values()
        if records and isinstance(records[0], dict) and count_known([*records[0]], known) > own
        for record in records
    ]
    return wrapped or [document]
