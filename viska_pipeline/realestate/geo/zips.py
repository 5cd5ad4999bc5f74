"""The one offline ZIP resolver, so that a ZIP never means two counties in two places.

A ZIP that crosses a county line belongs to the county where most of its people live.
County names carry no "County": 78664 is in `Williamson`, `TX`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import orjson
import zipcodes
from platformdirs import user_cache_path

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, read_zip
from viska_pipeline.core.storage.files import write_atomically
from viska_pipeline.realestate.geo.names import STATE_NAMES, bare_county, place_key, state_code

_JOINED_NAME = re.compile(r"(?i)(Mc|De(?=kalb|soto| witt)|Du(?=page)|La(?=grange| porte)) ?(.+)")


class County(NamedTuple):
    name: str
    state: str

    def __str__(self) -> str:
        return f"{self.name}, {self.state}"


@dataclass(frozen=True, slots=True)
class Place:
    """A ZIP. Military and a few private ZIPs have no county, time zone or coordinates."""

    zip: str
    city: str
    county: str | None
    state: str
    timezone: str | None
    latitude: float | None
    longitude: float | None
    kind: str
    """`standard`, `po_box`, `unique` or `military`."""
    other_cities: tuple[str, ...]
    """Other names that the postal service accepts for this ZIP."""


@lru_cache(maxsize=65536)
def resolve(value: object) -> Place | None:
    """The place of a typed ZIP (`78664-1234`, `2134`, `78664.0`); None when there is none."""
    try:
        code = read_zip(str(value))
    except BadCell:
        return None
    return _region(code[:2]).get(code) if code else None


def require_county_of(value: object) -> tuple[str, County]:
    """The five digits and the county of a typed ZIP, or a refusal that says which is missing."""
    place = resolve(value)
    if place is None:
        raise Refused(f"{str(value)[:20]!r} is not a United States ZIP code")
    if place.county is None:
        raise Refused(f"ZIP {place.zip} lies in no county")
    return place.zip, County(place.county, place.state)


def places(state: str | None = None) -> Iterator[Place]:
    """Every ZIP of one state, or of the nation."""
    for prefix in _prefixes(state) if state else (f"{n:02}" for n in range(100)):
        yield from (place for place in _region(prefix).values() if state in (None, place.state))


def find_county(name: str, state: str) -> County | None:
    """The county meant by `WILLIAMSON CO.` or `de witt county`, in its one spelling."""
    spellings = _county_spellings(state)
    found = spellings.get(place_key(bare_county(name))) or spellings.get(place_key(name))
    return County(found, state) if found else None


def require_county(name: str, state: str | None, home_states: Sequence[str]) -> County:
    """As `find_county`, with the state optional or after a comma; refuses what it cannot find."""
    name, _, after_comma = name.partition(",")
    state = (state or after_comma).strip()
    if state and not state_code(state):
        raise Refused(f"{state[:40]!r} is not a state")
    states = [state_code(state) or state] if state else home_states
    found = [county for each in states if (county := find_county(name, each))]
    if len(found) > 1:
        raise Refused(f"{' and '.join(map(str, found))} are both counties; name the state")
    if not found:
        raise Refused(f"{name[:60]!r} is not a county of {' or '.join(states)}")
    return found[0]


def city_zips(city: str, state: str) -> tuple[Place, ...]:
    """The ZIPs that carry this city's name; empty when the state has no such city."""
    return _cities(state).get(place_key(city), ())


def city_county(city: str, state: str) -> County | None:
    """The county that holds most of a city's ZIPs: a suggestion, as cities cross county lines."""
    votes: Counter[str] = Counter()
    for place in city_zips(city, state):
        if place.county:
            votes[place.county] += 10 if place.kind == "standard" else 1
    return County(votes.most_common(1)[0][0], state) if votes else None


@cache
def _region(prefix: str) -> Mapping[str, Place]:
    # The library's whole table costs 100 MB as dictionaries, so it is read a region at a time.
    records = _remember(f"region-{prefix}", zipcodes.similar_to, prefix)
    by_city: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for record in records:
        if record["county"]:
            by_city[record["city"], record["state"]][record["county"]] += 1
    return {
        record["zip_code"]: _place(record, by_city[record["city"], record["state"]])
        for record in records
    }


def _remember(name: str, look_up: Callable[[str], Any], key: str) -> Any:
    """The library takes a third of a second to unpack itself, so its answers are kept on disk."""
    path = user_cache_path("viska") / f"zipcodes-{zipcodes.__version__}" / f"{name}.json"
    with suppress(OSError, orjson.JSONDecodeError):
        return orjson.loads(path.read_bytes())
    answer = look_up(key)
    with suppress(OSError):
        write_atomically(path, orjson.dumps(answer))
    return answer


def _place(record: Mapping[str, Any], city_counties: Counter[str]) -> Place:
    # The newest ZIPs come without a county, and take their city's.
    county = record["county"] or next((name for name, _ in city_counties.most_common(1)), "")
    latitude, longitude = float(record["lat"] or 0), float(record["long"] or 0)
    return Place(
        zip=record["zip_code"],
        city=record["city"],
        county=_spelling(county) if county else None,
        state=record["state"],
        timezone=record["timezone"] if "/" in record["timezone"] else None,
        latitude=latitude or None,
        longitude=longitude or None,
        kind=record["zip_code_type"].lower().replace(" ", "_"),
        other_cities=tuple(record["acceptable_cities"]),
    )


@cache
def _spelling(county: str) -> str:
    # The library spells a few counties two ways, which would split their buyers in two.
    name = re.sub(r"^St ", "St. ", bare_county(county))
    joined = _JOINED_NAME.fullmatch(name)
    return joined[1] + joined[2].capitalize() if joined else name


@cache
def _prefixes(state: str) -> list[str]:
    records = (
        _remember(f"state-{state}", zipcodes.filter_by_state, state) if state in STATE_NAMES else []
    )
    return sorted({record["zip_code"][:2] for record in records})


@cache
def _county_spellings(state: str) -> Mapping[str, str]:
    return {place_key(place.county): place.county for place in places(state) if place.county}


@cache
def _cities(state: str) -> Mapping[str, tuple[Place, ...]]:
    named: defaultdict[str, list[Place]] = defaultdict(list)
    also_named: defaultdict[str, list[Place]] = defaultdict(list)
    for place in places(state):
        named[place_key(place.city)].append(place)
        for city in place.other_cities:
            also_named[place_key(city)].append(place)
    return {key: tuple(found) for key, found in (also_named | named).items()}
