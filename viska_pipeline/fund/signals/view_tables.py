"""Views that stand in a table of ratings and price targets."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from viska_pipeline.fund.signals.mentions import Mention
from viska_pipeline.fund.signals.money import MONEY
from viska_pipeline.fund.signals.prose import Prose
from viska_pipeline.fund.signals.ratings import name_rating
from viska_pipeline.fund.signals.views import Statement, judge_rating, judge_target

_TABLE = re.compile(r"\|(?<![^\n]\|)(?P<head>.*)\n\|[-:| ]+\n(?P<rows>(?:\|.*\n?)+)")
_COLUMN = re.compile(
    r"(?:(?P<old>old|prior|previous|prev\.?)|new|current|our)? ?"
    r"(?:(?P<rating>rating|recommendation|rec\.?|opinion)|price target|target price|target|pt|tp)"
    r"(?: \(?(?:(?P<old2>old|prior|previous)|new|[$€£]|usd)\)?)?"
)
_PRICE = re.compile(MONEY)


def _name_columns(head: str) -> dict[str, int]:
    cells = [" ".join(cell.split()) for cell in head.lower().split("|")]
    if "date" in cells:  # A rating history, as the disclosures print it.
        return {}
    columns = {}
    for at, cell in enumerate(cells):
        if found := _COLUMN.fullmatch(cell):
            age = "old " if found["old"] or found["old2"] else ""
            columns[age + ("rating" if found["rating"] else "target")] = at
    names_price = re.search(r"price target|target price|\bpt\b", head, re.I)
    return columns if "rating" in columns or names_price else {}


def _read_row(row: str, at: int, symbol: str, columns: dict[str, int]) -> Iterator[Statement]:
    cells = [cell.strip() for cell in row[1:].split("|")]
    cell = {name: cells[column] for name, column in columns.items()}
    rating, was = name_rating(cell.get("rating")), name_rating(cell.get("old rating"))
    if rating and (kind := judge_rating(0, rating, was)):
        yield Statement(at, symbol, kind, "table row", rating=rating, prior=was)
    target, old = (
        found[0] if (found := _PRICE.fullmatch(cell.get(name, ""))) else None
        for name in ("target", "old target")
    )
    if target and (kind := judge_target(0, target, old)):
        yield Statement(at, symbol, kind, "table row", target=target, prior=old)


def find_table_views(prose: Prose, mentions: list[Mention]) -> Iterator[Statement]:
    """Read only the rows that name one instrument and have as many cells as the header."""
    starts = [mention.start for mention in mentions]
    for table in _TABLE.finditer(prose.flat):
        columns = _name_columns(table["head"])
        at = table.start("rows")
        for row in table["rows"].split("\n") if columns else ():
            inside = mentions[bisect_left(starts, at) : bisect_left(starts, at + len(row))]
            if inside and row.count("|") == table["head"].count("|") + 1:
                for symbol in sorted(set.intersection(*(set(one.symbols) for one in inside))):
                    yield from _read_row(row, at, symbol, columns)
            at += len(row) + 1
