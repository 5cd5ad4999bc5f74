"""Read deeds from a table: Viska's own columns, or XLeads', ListSource's or InvestorBase's."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import lru_cache, partial
from typing import Any, NamedTuple

from viska_pipeline.core.parsing import cells
from viska_pipeline.core.parsing.cells import BadCell, header_key
from viska_pipeline.core.parsing.tables import Row, Table
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones
from viska_pipeline.realestate.leads.reading import SQFT_PER_ACRE


class Deed(NamedTuple):
    zip: str
    county: str
    state: str
    buyer: str | None
    buyer_key: str | None
    address: str | None
    sale_date: date | None
    price_cents: int | None
    beds: float | None
    baths: float | None
    sqft: int | None
    year_built: int | None
    lot_sqft: int | None
    latitude: float | None
    longitude: float | None
    buyer_phones: list[str] | None = None
    buyer_emails: list[str] | None = None


class Reading(NamedTuple):
    """A deed, a problem, or both: a deed is kept even when one of its values cannot be read."""

    deed: Deed | None
    problem: str | None


# In order of preference: an export names the owner's mailing address as well as the house's.
ZIP_HEADERS = (
    "property zip", "property zip code", "property postal code", "situs zip", "site zip",
    "zip", "zip code", "zip5", "postal code",
)  # fmt: skip
_BUYER_HEADERS = ("buyer", "buyer name", "grantee", "entity name")
_OWNER_HEADERS = ("owner 1 label name", "owner name", "owner")
# Only columns that are the buyer's beyond doubt: a bare `Phone` may be an agent's.
_CONTACT_HEADERS = {
    "buyer_phones": ("buyer phone", "wireless 1", "wireless 2", "landline 1"),
    "buyer_emails": ("buyer email", "beta: possible email"),
}
_HEADERS = {
    "zip": ZIP_HEADERS,
    "address": ("property address", "situs address", "site address", "address", "street address"),
    "buyer": (*_BUYER_HEADERS, *_OWNER_HEADERS),
    "buyer_type": ("buyer type",),
    "first_name": ("first name", "owner 1 first name", "owner first name"),
    "last_name": ("last name", "owner 1 last name", "owner last name"),
    "sale_date": (
        "sale date", "last sales date", "last sale date", "last market sale date", "sold date",
        "deed date", "recording date", "last sale recording date", "most recent sale date", "date",
    ),
    "prior_date": ("prior sale date",),
    "prior_price": ("prior sale price",),
    "price": (
        "price", "sale price", "last sales price", "last sale price", "last market sale price",
        "last sale amount", "sold price", "most recent sale price",
    ),
    "beds": ("beds", "bedrooms", "bedroom count", "bed"),
    "baths": ("baths", "bathrooms", "total bathrooms", "bathroom count", "bath"),
    "sqft": (
        "sqft", "square footage", "square feet", "sqft living", "living area", "bldg/living area",
        "building sqft",
    ),
    "year_built": ("year built", "yr built", "effective year built"),
    "lot_sqft": ("lot sqft", "lot size sqft", "sqft lot", "lot area", "lot size"),
    "lot_acres": ("lot acres", "lot size acres", "acres"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "long", "lon", "lng"),
}  # fmt: skip
KNOWN_HEADERS = frozenset(header_key(header) for names in _HEADERS.values() for header in names)
_DISTRESS_HEADERS = ("auction date", "foreclosure sale date", "default date", "taxes owed")
_YES = ("1", "true", "yes")
_NEARLY_ALL = 0.9
_LATELY_DAYS = 5 * 366
_COMPANY_ENDING = re.compile(r"(?: (?:llc|inc|corp|co|ltd|lp|llp|et ?al|et ?ux))+$")


@lru_cache(maxsize=65536)
def buyer_key(name: str) -> str:
    """Equal for `Oak & Vine, L.L.C.` and `OAK AND VINE LLC`."""
    words = re.findall(r"\w+", name.casefold().replace(".", "").replace("&", " and "))
    return _COMPANY_ENDING.sub("", " ".join(words)) or name


def lists_sales(table: Table) -> bool:
    has = {field for field, names in _HEADERS.items() if table.find_column(*names) is not None}
    return "zip" in has and bool(has & {"buyer", "sale_date"})


def may_list_sellers(table: Table, deeds: Sequence[Deed], today: date) -> bool:
    """A list that names only owners is one of buyers if nearly all of them have bought lately.

    Any list of owners has some who have, and in a new subdivision half may have.
    """
    column = table.find_column("buyer", "buyer name", "grantee", "buyer type")
    if column is not None and any(_name_buyer(r.cells[column], None, None) for r in table.sample):
        return False
    if (column := table.find_column("cash buyer")) is not None:
        flagged = sum(row.cells[column].lower() in _YES for row in table.sample)
        if flagged >= _NEARLY_ALL * len(table.sample):
            return False
    distress = table.find_column(*_DISTRESS_HEADERS)
    marked = [row for row in table.sample if distress is not None and row.cells[distress]]
    if table.find_column(*_HEADERS["sale_date"]) is None or 2 * len(marked) > len(table.sample):
        return True
    if not any(deed.buyer for deed in deeds):
        # Bare sales may be of any age, but a date to come is an auction's.
        return 2 * sum((deed.sale_date or today) > today for deed in deeds) > len(deeds)
    lately = sum(
        0 <= (today - deed.sale_date).days <= _LATELY_DAYS
        if deed.sale_date
        else bool(deed.price_cents)
        for deed in deeds
    )
    return lately < _NEARLY_ALL * len(deeds)


def read_deeds(table: Table, pull_zip: str | None = None) -> Iterator[Reading]:
    """One reading per row. With `pull_zip`, a row needs no ZIP, and may not have another."""
    columns = {field: table.find_column(*names) for field, names in _HEADERS.items()}
    if columns["buyer_type"] is None:
        del columns["prior_date"], columns["prior_price"]
    contacts = [
        [at for name in names if (at := table.find_column(name)) is not None]
        for names in _CONTACT_HEADERS.values()
    ]
    has_contacts = any(contacts)
    readers = [
        (field, column, lru_cache(maxsize=4096)(_choose_reader(field, table, column)))
        for field, column in columns.items()
        if column is not None
    ]
    for row in table.rows:
        deed, problem = _read_row(row, readers, pull_zip)
        if deed and has_contacts:
            phones, emails = (" | ".join(row.cells[at] for at in each) for each in contacts)
            deed = deed._replace(
                buyer_phones=list(read_phones(phones)) or None,
                buyer_emails=list(read_emails(emails)) or None,
            )
            if not deed.buyer_phones and any(map(str.isdigit, phones)):
                problem = "; ".join(filter(None, (problem, "its phone cannot be read")))
        yield Reading(deed, problem and f"{table.locate(row)}: {problem}")


def _read_row(
    row: Row, readers: Sequence[tuple[str, int, Callable[[str], Any]]], pull_zip: str | None
) -> Reading:
    if row.fault:
        return Reading(None, row.fault)
    values, unread = {}, []
    for field, column, read in readers:
        try:
            values[field] = read(row.cells[column])
        except BadCell as fault:
            if field == "zip":
                return Reading(None, str(fault))
            unread.append(f"{field}: {str(fault)[:200]}")
    get = values.get
    # A flipper's most recent sale is the resale. The one before it is their purchase.
    if get("prior_date") and "flip" in (get("buyer_type") or "").lower():
        values.update(sale_date=get("prior_date"), price=get("prior_price"))
    place = zips.resolve(get("zip") or pull_zip)
    if place is None or place.county is None:
        return Reading(None, f"ZIP {get('zip')} is in no county" if get("zip") else "it has no ZIP")
    if pull_zip not in (None, place.zip):
        return Reading(None, f"it is in ZIP {place.zip}, and this pull is for {pull_zip}")
    buyer = _name_buyer(get("buyer"), get("first_name"), get("last_name"))
    if not (buyer or get("address") or get("sale_date")):
        return Reading(None, "it has no buyer, address or sale date")
    deed = Deed(
        place.zip, place.county, place.state, buyer, buyer and buyer_key(buyer), get("address"),
        get("sale_date"), get("price"), get("beds"), get("baths"), get("sqft"), get("year_built"),
        get("lot_sqft") or get("lot_acres"), get("latitude"), get("longitude"),
    )  # fmt: skip
    return Reading(deed, "; ".join(unread) or None)


def _name_buyer(buyer: str | None, first: str | None, last: str | None) -> str | None:
    # Some exports use "Buyer" as a yes-or-no flag beside the owner's name.
    if buyer and buyer.lower() not in (*_YES, "0", "false", "no"):
        return buyer
    return " ".join(filter(None, (first, last))) or None


def _choose_reader(field: str, table: Table, column: int) -> Callable[[str], Any]:
    if field == "zip":
        return cells.read_zip
    if field in ("sale_date", "prior_date"):
        return partial(cells.read_date, day_first=table.day_first(column))
    if not (measure := _MEASURES.get(field.removeprefix("prior_"))):
        return _read_words
    return partial(_read_measure, measure=measure, mark=table.decimal_mark(column))


def _read_words(cell: str) -> str | None:
    return cells.read_text(cell[:500])


class _Measure(NamedTuple):
    low: float
    high: float
    store: Callable[[float], float]


_MEASURES = {
    "price": _Measure(0, 1e11, lambda dollars: round(dollars * 100)),
    "beds": _Measure(0, 1000, float),
    "baths": _Measure(0, 1000, float),
    "sqft": _Measure(0, 1e8, round),
    "year_built": _Measure(1600, 2200, round),
    "lot_sqft": _Measure(0, 1e11, round),
    "lot_acres": _Measure(0, 1e6, lambda acres: round(acres * SQFT_PER_ACRE)),
    "latitude": _Measure(-90, 90, float),
    "longitude": _Measure(-180, 180, float),
}


def _read_measure(cell: str, measure: _Measure, mark: str | None) -> float | None:
    """Zero is how exports say "unknown", above all for Texas's undisclosed prices."""
    number = cells.read_number(cell, mark)
    if not number:
        return None
    if not measure.low <= number <= measure.high:
        raise BadCell(f"{cell!r} is out of range")
    return measure.store(float(number))
