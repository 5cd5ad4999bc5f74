"""The rows of the roll's tables, whichever layout they came in."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from viska_pipeline.core.parsing.cells import BadCell, read_flag
from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.legal import MAX_CHARACTERS, make_legal_key
from viska_pipeline.realestate.filings.matching import bare_parcel_id
from viska_pipeline.realestate.filings.records import read_any_zip, read_id
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.reading import SQFT_PER_ACRE

Part = Literal["properties", "owners", "buildings", "land", "values"]

_HIDDEN_NAME = re.compile(r"CONFIDENTIAL|WITHHELD", re.IGNORECASE)
_HOMESTEAD = re.compile(r"\bHS\b", re.IGNORECASE)


class Cells(NamedTuple):
    """One row of a district's file. These are the fields that a layout can name."""

    id: str
    """What joins the district's tables."""
    parcel_id: str
    geo_id: str | None
    tax_year: float | None
    street: str | None
    unit: str | None
    city: str | None
    zip: str | None
    legal: str | None
    state_class: str | None
    value: float | None
    assessed: float | None
    deed_date: date | None
    sqft: float | None
    year_built: float | None
    beds: float | None
    lot_sqft: float | None
    lot_acres: float | None
    lot_unit: str | None
    owner: str | None
    confidential: str | None
    mail_line_1: str | None
    mail_line_2: str | None
    mail_line_3: str | None
    mail_city: str | None
    mail_state: str | None
    mail_zip: str | None
    homestead: str | None
    exemptions: str | None


class RollRow(NamedTuple):
    """`values` are the columns of `roll_PART` after `load_id`."""

    part: Part
    values: tuple[Any, ...]


def within(number: float | None, least: float, most: float) -> int | None:
    """Rounded. Rolls write zero for what they do not know."""
    return round(number) if number and least <= number <= most else None


def _cents(dollars: float | None) -> int | None:
    return round(dollars * 100) if dollars and 1 <= dollars <= 1e11 else None


@lru_cache(maxsize=256)
def _read_flag(cell: str | None, in_doubt: bool) -> bool:
    try:
        return bool(cell and read_flag(cell.removesuffix(".000000")))
    except BadCell:
        return in_doubt


def _is_confidential(cells: Cells) -> bool:
    return _read_flag(cells.confidential, True) or bool(_HIDDEN_NAME.search(cells.owner or ""))


def _measure_lot(cells: Cells) -> float:
    if cells.lot_unit and cells.lot_unit.upper().startswith("AC"):
        return (cells.lot_sqft or 0) * SQFT_PER_ACRE
    return cells.lot_sqft or (cells.lot_acres or 0) * SQFT_PER_ACRE


@lru_cache(maxsize=16384)
def _read_zip(cell: str | None) -> str | None:
    """A spreadsheet takes nine digits with no dash for a number."""
    try:
        return read_any_zip(read_id(cell or "") or "")
    except BadCell:
        return None


@lru_cache(maxsize=16384)
def _read_place(
    city: str | None, state: str | None, zip_code: str | None
) -> tuple[str | None, ...]:
    """Tarrant gives the city and the state in one cell, and Dallas spells the state out."""
    if city and not state:
        city, _, state = map(str.strip, city.partition(","))
    state = state and (state_code(state) or state)
    return city.title() if city else None, state or None, _read_zip(zip_code)


def _read_mail(cells: Cells) -> tuple[str, str | None]:
    """The owner's name, which may run on into the address, and the street line."""
    name = cells.owner or ""
    lines = list(filter(None, (cells.mail_line_1, cells.mail_line_2, cells.mail_line_3)))
    if len(lines) < 2:
        return name, lines[0] if lines else None
    if name.endswith("&"):
        name = f"{name} {lines.pop(0)}"
    streets = (line for line in lines if line[0].isdigit() or "BOX " in line.upper())
    return name, next(streets, lines[-1])


def make_property(cells: Cells) -> RollRow:
    street = cells.street and cells.street.partition(",")[0]
    unit = cells.unit and cells.unit.removesuffix(".0")
    # A spreadsheet gives a house number that has a column of its own a decimal point.
    address = parse_address(street.replace(".0 ", " ", 1), unit, cells.city) if street else None
    city = cells.city or (address and address.city)
    zip_code = _read_zip(cells.zip) or (address and address.zip)
    if address and address.key and not zip_code and not _is_confidential(cells):
        # An owner who gets mail at the house gives it the ZIP that the roll lacks.
        mail = _read_mail(cells)[1]
        mail_city, _, mail_zip = _read_place(cells.mail_city, cells.mail_state, cells.mail_zip)
        if mail and (mail == street or parse_address(mail).key == address.key):
            city, zip_code = mail_city or city, mail_zip
    return RollRow(
        "properties",
        (
            cells.id,
            cells.parcel_id[:100],
            bare_parcel_id(cells.parcel_id) or "0",
            cells.geo_id and bare_parcel_id(cells.geo_id),
            address and address.line,
            city,
            zip_code,
            address and address.key,
            cells.legal[:MAX_CHARACTERS] if cells.legal else None,
            make_legal_key(cells.legal) if cells.legal else None,
            cells.state_class,
            _cents(cells.value),
            _cents(cells.assessed),
            within(cells.sqft, 1, 1e7),
            within(_measure_lot(cells), 1, 1e11),
            cells.deed_date,
            within(cells.year_built, 1600, 2100),
            within(cells.beds, 1, 200),
        ),
    )


def make_owner(has_exemptions: bool, cells: Cells) -> RollRow:
    """Nothing that says who a confidential owner is, or where they get mail, is kept."""
    if _is_confidential(cells):
        return RollRow("owners", (cells.id, True, *[None] * 8, False))
    name, street = _read_mail(cells)
    key, co_key, *_ = *names.list_keys(names.read_owner(name, "index")), None, None
    mail = (street, *_read_place(cells.mail_city, cells.mail_state, cells.mail_zip))
    mail_key = street and parse_address(street).key
    homestead: bool | None = _read_flag(cells.homestead, False) or bool(
        cells.exemptions and _HOMESTEAD.search(cells.exemptions)
    )
    # Only an exemption tells a resident who has a PO box from an absentee.
    if not has_exemptions and "BOX " in (street or "").upper():
        homestead = None
    return RollRow(
        "owners", (cells.id, False, name or None, key, co_key, *mail, mail_key, homestead)
    )


def make_value(cells: Cells) -> RollRow:
    worth = (_cents(cells.value), _cents(cells.assessed))
    return RollRow("values", (cells.id, *worth, cells.state_class))


def sum_buildings(segments: Iterable[Cells]) -> Iterator[RollRow]:
    """A parcel's segments may be anywhere in the file."""
    parcels: dict[str, tuple[float, int, int]] = {}
    for cells in segments:
        sqft, year, beds = parcels.get(cells.id, (0, 9999, 0))
        parcels[cells.id] = (
            sqft + (cells.sqft or 0),
            min(year, within(cells.year_built, 1600, 2100) or 9999),
            max(beds, within(cells.beds, 1, 200) or 0),
        )
    for link, (sqft, year, beds) in parcels.items():
        size = (within(sqft, 1, 1e7), within(year, 1600, 2100))
        yield RollRow("buildings", (link, *size, beds or None))


def sum_land(pieces: Iterable[Cells]) -> Iterator[RollRow]:
    parcels: dict[str, tuple[float, str | None]] = {}
    for cells in pieces:
        total, state_class = parcels.get(cells.id, (0, cells.state_class))
        parcels[cells.id] = (total + _measure_lot(cells), state_class)
    for link, (total, state_class) in parcels.items():
        yield RollRow("land", (link, within(total, 1, 1e11), state_class))
