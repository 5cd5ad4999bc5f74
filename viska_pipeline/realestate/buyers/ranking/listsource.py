"""Rank a county's ZIPs from ListSource: a row per ZIP, or an export with a row per house."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, header_key, read_number
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.realestate.buyers.deeds.rows import ZIP_HEADERS
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.zips import County

_HEADERS = {
    "zip": ZIP_HEADERS,
    "rank": ("rank", "listsource rank"),
    "matches": ("matches", "count", "record count", "records", "properties", "leads"),
    "county": ("county", "property county"),
    "address": ("property address", "address"),
}
KNOWN_HEADERS = frozenset(header_key(header) for names in _HEADERS.values() for header in names)


class Ranked(NamedTuple):
    zip: str
    county: str
    state: str
    rank: int
    matches: int | None


@dataclass
class _Seen:
    county: County
    rows: int = 0
    rank: float = inf
    matches: int | None = None


@dataclass
class Ranking:
    zips: list[Ranked] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def read_ranking(tables: Iterable[Table], county: County | None) -> Ranking:
    """By the rank given, else by matching houses, else in the order listed."""
    ranking, named = Ranking(), {county} if county else set()
    seen: dict[str, _Seen] = {}
    for table in tables:
        if table.recognised or not seen:
            in_column = _read_table(table, seen, ranking)
            named |= set() if county else in_column
    if not seen:
        raise Refused(f"there is no ZIP to rank. {' '.join(ranking.notes[:3])}".strip())
    # A county's list reaches over its borders, and must not replace a neighbour's ranking.
    named = named or {Counter(each.county for each in seen.values()).most_common(1)[0][0]}
    places: Counter[County] = Counter()
    for code, each in sorted(seen.items(), key=lambda kv: (kv[1].rank, -(kv[1].matches or 0))):
        if each.county in named:
            places[each.county] += 1
            ranking.zips.append(Ranked(code, *each.county, places[each.county], each.matches))
            ranking.outcomes.update(ranked=1, counted=each.rows - 1)
        else:
            ranking.outcomes["other_county"] += each.rows
            ranking.notes.append(f"{code} is left out: it belongs to {each.county}.")
    if not ranking.zips:
        raise Refused(f"none of the ZIPs is in {' or '.join(sorted(map(str, named)))}")
    return ranking


def _read_table(table: Table, seen: dict[str, _Seen], ranking: Ranking) -> set[County]:
    """Adds the table's ZIPs to `seen`, and gives the counties that its rows name."""
    columns = {role: table.find_column(*names) for role, names in _HEADERS.items()}
    if columns["zip"] is None:
        raise Refused(f"a zip column is needed, not {', '.join(table.headers[:12])[:300]}")
    named = set()
    for row in table.rows:
        cells = {role: "" if at is None else row.cells[at] for role, at in columns.items()}
        try:
            if row.fault:
                raise BadCell(row.fault)
            code, county = zips.require_county_of(cells["zip"])
            rank, matches = _read_count(cells["rank"]), _read_count(cells["matches"])
        except Refused as fault:
            ranking.outcomes["left_out"] += 1
            ranking.notes.append(f"{table.locate(row)}: {fault}.")
            continue
        each = seen.setdefault(code, _Seen(county))
        each.rows += 1
        each.rank = min(each.rank, inf if rank is None else rank)
        if matches is not None:
            each.matches = max(each.matches or 0, matches)
        elif columns["address"] is not None or each.rows > 1:
            each.matches = each.rows
        named.add(zips.find_county(cells["county"], county.state))
    return {county for county in named if county}


def _read_count(cell: str) -> int | None:
    # A count is whole, so the mark in 1.200 or 1,200 can only set off thousands.
    number = read_number(cell, "," if re.fullmatch(r"\d{1,3}(?:\.\d{3})+", cell) else ".")
    if number is not None and not 0 <= number < 1e9:
        raise BadCell(f"{cell[:20]!r} is not a count")
    return None if number is None else int(number)
