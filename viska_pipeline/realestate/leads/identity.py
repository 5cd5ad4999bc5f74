"""Which property a record is about."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import compress
from operator import eq, not_

from viska_pipeline.core.digests import digest
from viska_pipeline.core.parsing.cells import BadCell, header_key, read_zip
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import bare_county, place_key, state_code
from viska_pipeline.realestate.leads.addresses import (
    HOME_STATE,
    list_fuller_keys,
    parse_street,
    shorten_key,
    take_number,
)
from viska_pipeline.realestate.leads.owners import Owner
from viska_pipeline.realestate.leads.records import Lead, LeadRecord, Values

# A street line or parcel id shared by more leads than this identifies none, and comparing a row
# with them all would make an import's time grow as its square.
MAX_ALIKE = 50

Shorten = Callable[[str], str | None]
"""`shorten_key`, or a look-up of its answers."""

_NOT_ID = re.compile(r"\.0$|[^A-Z0-9]")
# Rounded to 9.9999E+12, one id would stand for a whole district.
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
# No street is spelt `Pe–a` or `Pe¤a`, as an old Mac's or MS-DOS's `Peña` reads.
_MISREAD = re.compile("[A-Za-z](?:[–—][a-z]|[¡¢£¤¥†‡‚„ƒŽœ])")
_CLUES = {"city", "zip", "county", "owner_name", "parcel_id", "legal_description"}


def describe(record: LeadRecord) -> Values:
    """The lead that this record would make alone, before its door is chosen."""
    number, street, unit, letter = take_number(record.address or "", record.address and record.unit)
    place, line, key = _describe_street(
        street, unit, letter, record.city, record.state, record.zip, record.county
    )
    values = {**place, "lists": record.lists}
    if line := number + line:
        values["address"] = line
    if record.facts:
        values |= record.facts
        if None in values.values():
            values = {name: value for name, value in values.items() if value is not None}
    if record.owner:
        _describe_owner(record.owner, values)
    if record.parcel_id:
        values["parcel_id"] = record.parcel_id
        if parcel_key := make_parcel_key(values.get("county"), record.parcel_id):
            values["parcel_key"] = parcel_key
    if number and key:
        values["street_key"] = number + key
    else:
        _describe_unplaced(record, values)
    if record.doubt:
        values["doubt"] = record.doubt
    if record.source_key:
        values["source_key"] = record.source_key
    if record.fault:
        values["fault"] = record.fault
    if "fault" in values:
        # A broken row is nobody's property, so nothing may match it.
        for name in ("street_key", "parcel_key", "source_key"):
            values.pop(name, None)
    return values


@lru_cache(maxsize=65536)
def _describe_street(
    street: str, unit: str | None, letter: str, *cells: str | None
) -> tuple[Values, str, str | None]:
    """What the houses of a street share: their place, and their line and key after the number."""
    city, state, zip_code, county = cells
    line, key, unit, own_city, own_state, own_zip = parse_street(street, unit, city, letter)
    if own_zip and not (zip_code or own_zip).startswith(own_zip):
        # The line is surely the property's, while the columns may be the owner's.
        city = state = zip_code = None
    place = _locate(city or own_city, state or own_state, zip_code or own_zip, county)
    if not street.isascii() and _MISREAD.search(street):
        place = place | {"doubt": "an accent in the street is garbled; save the file as CSV UTF-8"}
    return (place | {"unit": unit} if unit else place), line, key


def _describe_owner(owner: Owner, values: Values) -> None:
    values["owner_name"], kind, first, last, co_owner = owner
    values["owner_kind"] = kind
    if first:
        values["owner_first_name"] = first
    if last:
        values["owner_last_name"] = last
    if co_owner:
        values["co_owner_name"] = co_owner
    if kind == "estate":
        values["owner_deceased"] = True


def make_parcel_key(county: str | None, parcel_id: str) -> str | None:
    """Parcel ids repeat between counties, and spreadsheets drop dashes and zeros, or add `.0`."""
    bare = parcel_id.upper()
    if not (bare.isascii() and bare.isalnum()):
        bare = "" if _ROUNDED.fullmatch(parcel_id) else _NOT_ID.sub("", bare)
    bare = bare.lstrip("0")[:60]
    whole = bare and not bare.isalpha()
    return f"{place_key(county)}:{bare}" if county and whole else None


def _describe_unplaced(record: LeadRecord, values: Values) -> None:
    line = values.get("address", "")
    if line.startswith(("PO Box", "P O Box")):
        values["doubt"] = "the address is a PO box, not a property"
    # Words alone, with no place or person, are more likely a footer than a property.
    elif any(map(str.isalpha, line)) and (record.phones or _CLUES & values.keys()):
        values["doubt"] = "the address lacks a house number or a street"
    elif record.parcel_id or record.source_key or record.lead_id or "legal_description" in values:
        values["doubt"] = "no street address"
    else:
        values["fault"] = "the address cannot be read" if record.address else "no address"
    if not values.get("parcel_key") and not record.lead_id:
        values["source_key"] = _fingerprint(values)


def _fingerprint(values: Values) -> str:
    """Without a house to go by, only a record that says all the same things is the same."""
    columns = ("address", "city", "zip", "parcel_id", "owner_name", "legal_description")
    return digest(*(header_key(values.get(column) or "") for column in columns))


@lru_cache(maxsize=16384)
def _locate(
    city: str | None, state: str | None, zip_text: str | None, county: str | None
) -> Values:
    """Complete a place from its ZIP or its city, and say what is doubtful about it."""
    doubt = zip_code = None
    try:
        zip_code = read_zip(zip_text or "")
    except BadCell as error:
        doubt = str(error)
    place = zips.resolve(zip_code) if zip_code else None
    code = state_code(state) if state else None
    if city and city.isdecimal():
        city = None  # An appraisal district's code for it.
    if city and (city.isupper() or city.islower()):
        city = city.title()
    found_county = None
    if place:
        if code and code != place.state:
            doubt = f"ZIP {zip_code} is in {place.state}, not {code}"
        city, code, found_county = city or place.city, code or place.state, place.county
    elif zip_code:
        doubt = f"there is no ZIP {zip_code}"
    elif not city:
        doubt = doubt or "no ZIP or city"
    elif town := zips.city_county(city, code or HOME_STATE):
        found_county, code = town
    else:
        doubt = doubt or f"no ZIP, and no city called {city} in {code or HOME_STATE}"
    # Half of the ZIPs here cross a county line, so the source's own county comes first.
    if county and (stated := zips.find_county(county, code or HOME_STATE)):
        found_county, code = stated
    located = {
        "city": city,
        "state_code": code,
        "zip": zip_code,
        "county": found_county or (county and bare_county(county).title()[:60]),
        "doubt": doubt,
    }
    return {column: value for column, value in located.items() if value}


def is_verified(values: Values) -> bool:
    return "street_key" in values and "doubt" not in values


def is_same_owner(one: Values, other: Values) -> bool | None:
    """None when either has no owner. A family counts as one owner, and so does its trust."""
    if "owner_name" not in one or "owner_name" not in other:
        return None
    if one["owner_name"].upper() == other["owner_name"].upper():
        return True
    for a, b in ((one, other), (other, one)):
        if surname := a.get("owner_last_name"):
            words = set(map(header_key, b["owner_name"].split()))
            if words.issuperset(map(header_key, surname.split())):
                return True
    return header_key(one["owner_name"]) == header_key(other["owner_name"])


class Clues:
    """What some records could share with a lead."""

    def __init__(self, described: Iterable[Values]) -> None:
        self.zips: list[str] = []
        self.keys: list[str] = []
        self.parcels: set[str] = set()
        self.sources: set[str] = set()
        for values in described:
            if "street_key" in values:
                self.keys.append(values["street_key"])
                self.zips.append(values.get("zip", ""))
            if "parcel_key" in values:
                self.parcels.add(values["parcel_key"])
            if "source_key" in values:
                self.sources.add(values["source_key"])
        self.shortened = [shorten_key(key) or "" for key in self.keys]
        """With `zips` and `keys`, a row for each door. What is lacking is an empty text."""
        self.shorten = dict(zip(self.keys, self.shortened, strict=True)).get
        is_short = list(map(eq, self.keys, self.shortened))
        self.short_keys = set(compress(self.keys, is_short))
        for code, key in set(compress(zip(self.zips, self.keys, strict=True), is_short)):
            for fuller in list_fuller_keys(key):
                self.zips.append(code)
                self.keys.append(fuller)
                self.shortened.append("")
        self.streets = {*self.keys, *self.shortened}
        lacks_zip = list(map(not_, self.zips))
        self.anywhere = {*compress(self.keys, lacks_zip), *compress(self.shortened, lacks_zip)}


class Directory:
    """The leads that a batch of records could be about."""

    def __init__(self, leads: Iterable[Lead], shorten: Shorten) -> None:
        self._shorten = shorten
        self._by_street: defaultdict[str, list[Lead]] = defaultdict(list)
        self._by_parcel: defaultdict[str, list[Lead]] = defaultdict(list)
        self._by_source: dict[str, Lead] = {}
        for lead in leads:
            self.add(lead)

    def add(self, lead: Lead) -> None:
        values = lead.values
        if "street_key" in values:
            self._by_street[values["street_key"]].append(lead)
        if "parcel_key" in values and len(self._by_parcel[values["parcel_key"]]) < MAX_ALIKE:
            self._by_parcel[values["parcel_key"]].append(lead)
        if "source_key" in values:
            self._by_source[values["source_key"]] = lead

    def remove(self, lead: Lead) -> None:
        values = lead.values
        if "street_key" in values:
            self._by_street[values["street_key"]].remove(lead)
        if lead in self._by_parcel.get(values.get("parcel_key", ""), ()):
            self._by_parcel[values["parcel_key"]].remove(lead)
        self._by_source.pop(values.get("source_key", ""), None)

    def list_near(self, clues: Clues) -> Iterator[Lead]:
        for key in self._by_street.keys() & clues.streets:
            yield from self._by_street[key]
        for key in self._by_parcel.keys() & clues.parcels:
            yield from self._by_parcel[key]
        yield from map(self._by_source.__getitem__, self._by_source.keys() & clues.sources)

    def may_know(self, values: Values) -> bool:
        """False for most rows, and then no search can find anything."""
        key, streets = values.get("street_key", ""), self._by_street
        short = self._shorten(key)
        has_papers = "source_key" in values or "parcel_key" in values
        return has_papers or key in streets or short in streets or short == key

    def find_by_address(self, new: Lead) -> Lead | None:
        """The one lead at this address. A record that cannot be told apart gains a doubt."""
        values = new.values
        street = self._by_street.get(values.get("street_key", ""))
        if not street:
            return self._find_by_other_key(new)
        zip_code = values.get("zip", "")
        found = next((lead for lead in street if lead.values.get("zip") == zip_code), None)
        if not zip_code and len(street) >= MAX_ALIKE:
            del values["street_key"]
            values["doubt"] = "no ZIP, and too many leads share the street line"
            values.setdefault("source_key", _fingerprint(values))
            return None
        found = found or _find_without_zip(street, new)
        if found and _is_another_parcel(found.values, values):
            del values["street_key"]
            values["doubt"] = (
                f"another parcel and owner share this address (lead {found.values['lead_id']}); "
                "it needs a unit"
            )
            return None
        return found or self._find_by_other_key(new)

    def _find_by_other_key(self, new: Lead) -> Lead | None:
        """`82 Elm` and `82 Elm St` are one house if the ZIP and a person agree."""
        values = new.values
        key = values.get("street_key")
        short = key and self._shorten(key)
        if not short or (short != key and short not in self._by_street) or "zip" not in values:
            return None
        others = list_fuller_keys(short) if short == key else [short]
        near = (lead for other in others for lead in self._by_street.get(other, ()))
        for lead in near:
            if lead.values.get("zip") == values["zip"] and _shares_a_person(lead, new):
                return lead
        return None

    def find_by_papers(self, values: Values) -> Lead | None:
        """The lead with this record's source key or parcel, where one of the two lacks a street."""
        if "source_key" in values and (found := self._by_source.get(values["source_key"])):
            return found
        parcel = "parcel_key" in values and self._by_parcel.get(values["parcel_key"])
        if not parcel:
            return None
        unplaced = [lead for lead in parcel if "street_key" not in lead.values]
        if unplaced or "street_key" in values:
            return unplaced[0] if unplaced else None
        return parcel[0] if len(parcel) == 1 else None


def _find_without_zip(street: list[Lead], new: Lead) -> Lead | None:
    near = [lead for lead in street if _may_be_one_house(lead, new)]
    if len(near) > 1:
        near = [lead for lead in near if _shares_a_person(lead, new)] or near
    if len(near) > 1 and "zip" not in new.values:
        new.values["doubt"] = "no ZIP, and the address exists in more than one"
        near = [lead for lead in near if "zip" not in lead.values]
    return near[0] if len(near) == 1 else None


def _may_be_one_house(lead: Lead, new: Lead) -> bool:
    """Two equal street lines, at least one without a ZIP."""
    one, other = lead.values, new.values
    if "zip" in one and "zip" in other:
        return False
    if "city" in one and "city" in other:
        same_state = one.get("state_code", HOME_STATE) == other.get("state_code", HOME_STATE)
        if not same_state or _city_names(one).isdisjoint(_city_names(other)):
            return False
        if "doubt" not in one or "zip" not in other:
            return True
    nowhere = not {"city", "zip"} & (one.keys() | other.keys())
    return _shares_a_person(lead, new) or (nowhere and is_same_owner(one, other) is None)


def _city_names(values: Values) -> set[str]:
    place = zips.resolve(values["zip"]) if "zip" in values else None
    return {place_key(name) for name in (values["city"], place.city if place else values["city"])}


def _shares_a_person(lead: Lead, new: Lead) -> bool:
    numbers = {phone.phone for phone in lead.phones}
    return is_same_owner(lead.values, new.values) or any(p.phone in numbers for p in new.phones)


def _is_another_parcel(one: Values, other: Values) -> bool:
    """Rolls list every flat of a block at one address. Ids of unlike form prove nothing."""
    a, b = one.get("parcel_key"), other.get("parcel_key")
    if not a or not b or a == b or is_same_owner(one, other) is not False:
        return False
    return re.sub(r"\d", "9", a) == re.sub(r"\d", "9", b)
