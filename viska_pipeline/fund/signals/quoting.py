"""How a quote is shown: as plain words or as a table, and with a link to its place."""

import re

from viska_pipeline.fund.research.parcel import describe
from viska_pipeline.fund.signals.model import Signal

_CELL_EDGE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\|[-:| ]+\|")
_MARKUP = re.compile(r"\*\*|\\(?=[^\w\s])|^#+ ", re.MULTILINE)
_MOST_ROWS_ABOVE, _OPENING_CHARACTERS = 200, 12_000
# A caption, a legal notice, or the tail of a sentence that began in another column.
_NO_POINT = re.compile(
    r"^(?:[a-z]+\b|(?:Figure|Fig\.|Exhibit|Chart|Table|Source)\b)"
    r"|(?i:\bthis (?:material|report|document|publication)\b|\bdisclosures?\b|\bcopyright\b"
    r"|conflicts? of interest|subject to change|seeks to do business)"
)


def link_quote(signal: Signal) -> str:
    return f"/fund/parcels/{signal.parcel_id}?signal={signal.signal_id}#quote"


def strip_markup(quote: str) -> str:
    return " ".join(_MARKUP.sub("", quote).replace("<br>", " ").split())


def is_point(sentence: str) -> bool:
    return not _NO_POINT.search(sentence)


def find_point(body: str) -> str:
    """The first sentence that opens a paragraph and says something."""
    sentences = map(describe, body[:_OPENING_CHARACTERS].split("\n"))
    return next((one for one in sentences if one and is_point(one)), "")


def read_table(body: str, signal: Signal) -> list[list[str]] | None:
    """The rows that a quote lies in, under their table's header. None for a quote of prose."""
    start = body.rfind("\n", 0, signal.offset) + 1
    end = body.find("\n", signal.offset + len(signal.quote))
    lines = body[start : end if end >= 0 else None].split("\n")
    if not all(line.startswith("|") for line in lines):
        return None
    header = []
    for line in reversed(body[:start].rsplit("\n", _MOST_ROWS_ABOVE)[:-1]):
        if not line.startswith("|"):
            break
        header = [line]
    rows = [
        [strip_markup(cell) for cell in _CELL_EDGE.split(line.strip().strip("|"))]
        for line in header + lines
        if not _RULE.fullmatch(line)
    ]
    return [row for row in rows if any(row)]
