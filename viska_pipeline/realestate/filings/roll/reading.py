"""Reads one table of a roll by its layout. The fields that it has say what it holds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from fnmatch import translate
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from viska_pipeline.core.parsing.cells import (
    BadCell,
    header_key,
    read_date,
    read_number,
    read_texts,
)
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.realestate.filings.records import read_id
from viska_pipeline.realestate.filings.roll import rows
from viska_pipeline.realestate.filings.roll.layouts import Layout, split_join
from viska_pipeline.realestate.filings.roll.rows import Cells, RollRow

UNREADABLE, BAD_VALUES = "unreadable", "unreadable values"
_NUMBERS = ("value", "assessed", "sqft", "lot_sqft", "lot_acres", "year_built", "beds", "tax_year")

_Texts = Sequence[str | None]


class RollTable:
    """`counts` fills as the rows are read."""

    def __init__(self, table: Table, layout: Layout, counts: Counter[str]) -> None:
        self._table, self._layout, self._counts = table, layout, counts
        # A span of positions is its own header: 1-12 and 11-2 would share a key.
        find = table.headers.index if layout.line else table.find_column
        self._columns = {s: at for s in layout.sources if (at := find(s)) is not None}
        self._places = {source: place for place, source in enumerate(self._columns)}
        self._pick = itemgetter(*self._columns.values(), 0)
        self._cities = {header_key(c).lstrip("0"): city for c, city in layout.cities.items()}
        self._readers = {
            field: reader
            for field, choices in layout.columns.items()
            if (reader := self._compile(field, choices))
        }
        has_exemptions = not self._readers.keys().isdisjoint(("homestead", "exemptions"))
        self._make_owner = partial(rows.make_owner, has_exemptions)

    def find_year(self) -> int | None:
        """The tax year that most of the first rows give."""
        read = self._readers.get("tax_year")
        sample = (read_texts(list(self._pick(row.cells))) for row in self._table.sample)
        years = Counter(filter(None, map(read, sample))) if read else None
        return rows.within(years.most_common(1)[0][0], 1900, 2200) if years else None

    def read(self, progress: Callable[[int], None]) -> Iterator[RollRow]:
        has = self._readers.keys()
        if has & {"street", "legal"}:
            return self._read_parcels(self._read_cells(progress, None, "not real property"))
        if "owner" in has:
            return map(self._make_owner, self._read_cells(progress, "owners", "not real property"))
        if has & {"sqft", "year_built"}:
            return rows.sum_buildings(self._read_cells(progress, "living areas", "other segments"))
        if "value" in has:
            return map(rows.make_value, self._read_cells(progress, "values", "not real property"))
        return rows.sum_land(self._read_cells(progress, "land records", "not real property"))

    def _read_parcels(self, parcels: Iterable[Cells]) -> Iterator[RollRow]:
        """A parcel may have a row for each part owner."""
        has_owners = "owner" in self._readers
        again = "more owners" if has_owners else "repeated"
        # Hashes take half the memory of two million ids.
        seen: set[int] = set()
        for cells in parcels:
            if has_owners:
                yield self._make_owner(cells)
            if (mark := hash(cells.id)) in seen:
                self._counts[again] += 1
            else:
                seen.add(mark)
                self._counts["parcels"] += 1
                yield rows.make_property(cells)

    def _read_cells(
        self, progress: Callable[[int], None], kept: str | None, left: str
    ) -> Iterator[Cells]:
        layout, counts, pick = self._layout, self._counts, self._pick
        keep, drop, hide = map(self._compile_tests, (layout.keep, layout.drop, layout.hide))
        readers = [(Cells._fields.index(field), read) for field, read in self._readers.items()]
        hidden, blank = Cells._fields.index("confidential"), [None] * len(Cells._fields)
        link, geo_id = Cells._fields.index("id"), Cells._fields.index("geo_id")
        parcel_id = Cells._fields.index("parcel_id")
        for number, row in enumerate(self._table.rows):
            if not number % 5000:
                progress(number)
            texts = read_texts(list(pick(row.cells)))
            if not row.fault and (
                (keep and not all(fits(texts[at]) for at, fits in keep))
                or (drop and any(fits(texts[at]) for at, fits in drop))
            ):
                counts[left] += 1
                continue
            values: list[Any] = blank.copy()
            for at, read in () if row.fault else readers:
                values[at] = read(texts)
            if not (given := values[link] and read_id(values[link])):
                counts[UNREADABLE] += 1
                continue
            values[link] = given.lstrip("0")[:100] or "0"
            values[parcel_id] = read_id(values[parcel_id] or values[link]) or values[link]
            if layout.join_on_geo_id:
                values[link] = f"{values[link]}|{values[geo_id] or ''}"[:100]
            if hide and any(fits(texts[at]) for at, fits in hide):
                values[hidden] = "yes"
            if kept:
                counts[kept] += 1
            yield Cells._make(values)

    def _compile_tests(
        self, tests: Mapping[str, list[str]]
    ) -> list[tuple[int, Callable[[str | None], object]]]:
        def compile_one(patterns: list[str]) -> Callable[[str | None], object]:
            pattern = re.compile("|".join(map(translate, patterns)), re.IGNORECASE)
            return lambda text: pattern.match(text or "")

        return [(self._places[s], compile_one(p)) for s, p in tests.items() if s in self._places]

    def _compile(self, field: str, choices: list[str]) -> Callable[[_Texts], Any] | None:
        """A function that gives the field's first choice that is filled."""
        joins = [[s for s in split_join(choice) if s in self._places] for choice in choices]
        readers = [self._compile_join(field, join) for join in joins if join]
        if len(readers) < 2:
            return next(iter(readers), None)

        def read_first(texts: _Texts) -> Any:
            for read in readers:
                if value := read(texts):
                    return value
            return None

        return read_first

    def _compile_join(self, field: str, sources: list[str]) -> Callable[[_Texts], Any]:
        pick = itemgetter(*(self._places[source] for source in sources))
        text = pick if len(sources) == 1 else lambda texts: " ".join(filter(None, pick(texts)))
        parse: Callable[[str], object]
        column = self._columns[sources[0]]
        if field in _NUMBERS:
            scale = 10 ** self._layout.implied_decimals.get(field, 0)
            parse = _read_numbers(self._table.decimal_mark(column) or ".", scale)
        elif field == "deed_date":
            parse = _read_dates(bool(self._table.day_first(column)))
        elif field == "city":
            parse = lru_cache(1024)(self._read_city)
        else:
            return text

        def read(texts: _Texts) -> object:
            try:
                return parse(cell) if (cell := text(texts)) else None
            except BadCell:
                # Orion's bedrooms are codes as often as numbers.
                if field != "beds":
                    self._counts[BAD_VALUES] += 1
                return None

        return read

    def _read_city(self, cell: str) -> str | None:
        """Dallas adds the county in brackets. A code that the layout lacks is no city."""
        city = self._cities.get(header_key(cell.removesuffix(".0")).lstrip("0"))
        if city is None and any(map(str.isalpha, cell)):
            return cell.partition("(")[0].strip().title()
        return city


def _read_numbers(mark: str, scale: int) -> Callable[[str], float]:
    def read(cell: str) -> float:
        whole, _, fraction = cell.partition(".")
        if whole.isdecimal() and len(whole) < 21 and fraction in ("", "00", "000000"):
            return int(whole) / scale
        return min(float(read_number(cell, mark) or 0) / scale, 1e20)

    return read


def _read_dates(day_first: bool) -> Callable[[str], date | None]:
    @lru_cache(32768)
    def read(cell: str) -> date | None:
        """Districts write zeros, or a day in 1900, for a deed that they do not know."""
        day = read_date(cell, day_first) if cell.strip("0/-: ") else None
        return day if day and day.year > 1900 else None

    return read
