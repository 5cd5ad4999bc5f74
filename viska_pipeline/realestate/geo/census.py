"""Census relationship files: the share of each ZIP that lies in each county."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, header_key, read_number, read_zip
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import bare_county, state_code
from viska_pipeline.realestate.geo.zips import County

_HEADERS = {
    "zip": ("geoid_zcta5_20", "zcta5", "zcta", "zip"),
    "fips": ("geoid_county_20", "fips_code_county", "county_fips", "geoid", "fips"),
    "population": ("poppt", "population"),
    "land": ("arealand_part", "arealandpt"),
    "name": ("namelsad_county_20", "county_name"),
    "state": ("state_usps",),
}
KNOWN_HEADERS = frozenset(header_key(header) for names in _HEADERS.values() for header in names)


class Share(NamedTuple):
    zip: str
    county_fips: str
    population_share: float | None
    land_share: float | None


@dataclass
class Relationships:
    sizes: dict[tuple[str, str], tuple[float | None, float | None]] = field(default_factory=dict)
    """People and land, for each ZIP and county code."""
    names: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """The name and state of each county code, where the file gives them."""
    outcomes: Counter[str] = field(default_factory=Counter)

    def list_shares(self) -> list[Share]:
        import pandas as pd

        if not self.sizes:
            return []
        places = pd.MultiIndex.from_tuples(self.sizes)
        sizes = pd.DataFrame(list(self.sizes.values()), places, dtype=float)
        shares = sizes / sizes.groupby(level=0).transform("sum")
        known = shares.astype(object).where(shares.notna(), None).reset_index()
        return list(map(Share._make, known.itertuples(index=False)))


def is_zip_crosswalk(table: Table) -> bool:
    return {"zip", "zcta"} <= set(table.keys) and table.find_column(*_HEADERS["fips"]) is None


def read_relationships(table: Table, name: str, into: Relationships) -> None:
    """One bad row would skew its ZIP's other shares, so it refuses the file."""
    found = {role: table.find_column(*names) for role, names in _HEADERS.items()}
    columns = {role: column for role, column in found.items() if column is not None}
    has_shares = "zip" in columns and bool(columns.keys() & {"population", "land"})
    if "fips" not in columns or not (has_shares or columns.keys() >= {"name", "state"}):
        raise Refused(
            f"{name} is not a Census ZCTA-to-county relationship file: it needs zcta5, a county "
            f"geoid, and poppt or arealand_part, but has {', '.join(table.headers[:12])[:300]}"
        )
    marks = {role: table.decimal_mark(column) for role, column in columns.items()}
    for row in table.rows:
        try:
            if row.fault:
                raise BadCell(row.fault)
            cells = {role: row.cells[column] for role, column in columns.items()}
            into.outcomes[_read_row(cells, marks, has_shares, into)] += 1
        except BadCell as fault:
            raise Refused(f"{name}, {table.locate(row)}: {fault}") from None


def _read_row(
    cells: Mapping[str, str], marks: Mapping[str, str | None], has_shares: bool, into: Relationships
) -> str:
    digits = re.fullmatch(r"([0-9]{1,2})[,.\s]?([0-9]{3})(?:[.,]0+)?", cells["fips"])
    if digits is None:
        raise BadCell(f"{cells['fips'][:20]!r} is not a five-digit county code")
    fips = digits[1].zfill(2) + digits[2]
    if cells.get("name"):
        into.names[fips] = cells["name"], state_code(cells.get("state", ""))
    if not has_shares:
        return "county_names"
    # A spreadsheet turns Puerto Rico's 00601 into 601.
    code = read_zip(cells["zip"].zfill(5))
    if code is None:
        return "without_zip"
    people, land = (
        read_number(cells.get(role, ""), marks.get(role)) for role in ("population", "land")
    )
    if min(people or 0, land or 0) < 0:
        raise BadCell("a population or an area is negative")
    repeated = (code, fips) in into.sizes
    into.sizes[code, fips] = (
        people if people is None else float(people),
        (land if land is None else float(land)),
    )
    return "repeated" if repeated else "shares"


def name_counties(
    shares: Iterable[Share], given: Mapping[str, tuple[str, str | None]]
) -> tuple[dict[str, County], dict[str, County]]:
    """Names that the file gives, and names inferred from the ZIPs that lie mostly in a county."""
    votes: Counter[tuple[str, County]] = Counter()
    for share in shares:
        place, part = zips.resolve(share.zip), share.population_share or share.land_share or 0
        if place and place.county and part > 0.5:
            votes[share.county_fips, County(place.county, place.state)] += round(100 * part**4)
    inferred: dict[str, County] = {}
    taken = set()
    for (fips, county), _ in votes.most_common():
        if fips not in inferred and county not in taken:
            inferred[fips] = county
            taken.add(county)
    # A code's first two digits are its state.
    states = {fips[:2]: county.state for fips, county in reversed(inferred.items())}
    named = {
        fips: zips.find_county(name, state) or County(bare_county(name).title(), state)
        for fips, (name, stated) in given.items()
        if (state := stated or states.get(fips[:2]))
    }
    return named, inferred
