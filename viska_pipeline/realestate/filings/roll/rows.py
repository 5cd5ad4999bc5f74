"""The rows of the roll's four tables, whichever layout they came in."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, Literal, NamedTuple

from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.legal import MAX_CHARACTERS, parse_legal
from viska_pipeline.realestate.filings.matching import bare_parcel_id
from viska_pipeline.realestate.filings.records import read_any_zip
from viska_pipeline.realestate.leads.addresses import parse_address

Part = Literal["properties", "owners", "buildings", "land"]

# Main areas, and the floors that Travis lists in their place.
LIVING_AREA = re.compile(r"MA.*|1ST|2ND|3RD")
_HIDDEN_NAME = re.compile(r"CONFIDENTIAL|WITHHELD", re.IGNORECASE)


class RollRow(NamedTuple):
    """`values` are the columns of `roll_PART` after `load_id`."""

    part: Part
    values: tuple[Any, ...]


def within(number: float | None, least: float, most: float) -> Any:
    """Rolls write zero for what they do not know."""
    return number if number and least <= number <= most else None


def _cents(dollars: float | None) -> int | None:
    return round(dollars * 100) if dollars and within(dollars, 1, 1e11) else None


def make_property(
    link: str,
    parcel_id: str,
    geo_id: str,
    street: str,
    unit: str,
    city: str,
    zip_code: str,
    legal: str,
    state_class: str,
    value: float | None,
    assessed: float | None,
    sqft: float | None = None,
    lot_sqft: float | None = None,
    deed_date: date | None = None,
) -> RollRow:
    address = parse_address(street, unit or None, city or None) if street else None
    plat = parse_legal(legal)
    return RollRow(
        "properties",
        (
            *(link, parcel_id, bare_parcel_id(parcel_id) or "0", bare_parcel_id(geo_id)),
            address and address.line,
            city.title() or (address and address.city),
            read_any_zip(zip_code) or (address and address.zip),
            address and address.key,
            *(legal[:MAX_CHARACTERS] or None, plat and plat.key, state_class or None),
            *(_cents(value), _cents(assessed)),
            *(within(round(sqft or 0), 1, 1e7), within(round(lot_sqft or 0), 1, 1e11), deed_date),
        ),
    )


def make_owner(
    link: str,
    confidential: bool,
    name: str,
    lines: list[str],
    city: str,
    state: str,
    zip_code: str,
    homestead: bool,
) -> RollRow:
    """Nothing that says who a confidential owner is, or where they get mail, is kept."""
    if confidential or _HIDDEN_NAME.search(name):
        return RollRow("owners", (link, True, *[None] * 8, False))
    lines = [line for line in lines if line]
    if name.endswith("&") and len(lines) > 1:
        name = f"{name} {lines.pop(0)}"
    streets = (line for line in lines if line[0].isdigit() or "BOX " in line.upper())
    street = next(streets, None) or (lines[-1] if lines else None)
    key, co_key, *_ = *names.list_keys(names.read_owner(name, "index")), None, None
    mail = (street, city.title() or None, state or None, read_any_zip(zip_code))
    mail_key = street and parse_address(street).key
    return RollRow("owners", (link, False, name or None, key, co_key, *mail, mail_key, homestead))


class Segment(NamedTuple):
    link: str
    sqft: float | None
    year_built: float | None
    beds: float | None = None


def sum_buildings(segments: Iterable[Segment]) -> Iterator[RollRow]:
    """A parcel's segments may be anywhere in the file."""
    parcels: dict[str, tuple[float, int, int]] = {}
    for link, area, built, beds in segments:
        sqft, year, most_beds = parcels.get(link, (0, 9999, 0))
        parcels[link] = (
            sqft + (area or 0),
            min(year, round(within(built, 1600, 2100) or 9999)),
            max(most_beds, round(within(beds, 1, 200) or 0)),
        )
    for link, (sqft, year, most_beds) in parcels.items():
        size = (within(round(sqft), 1, 1e7), within(year, 1600, 2100))
        yield RollRow("buildings", (link, *size, most_beds or None))
