"""Where a captured deal is. A city or county can be inferred; a ZIP has to be stated."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.buyers.capture import city_mentions
from viska_pipeline.realestate.buyers.capture.thread import Commenter
from viska_pipeline.realestate.buyers.capture.zip_mentions import find_zips
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.geo.zips import County, Place

# A city with this many ZIPs is what its bare name means: Austin, and not Austin County.
_WELL_KNOWN_ZIPS = 5


class Source(StrEnum):
    """How a location was found, the most trusted first."""

    OPERATOR = "operator"
    DISMISSED = "dismissed"
    GIVEN = "given"
    POST = "in_text_regex"
    AUTHOR_REPLY = "author_reply"
    COMMENTERS = "commenter_agreement"
    UNVERIFIED = "unverified"
    KNOWN_CITY = "known_city"
    CITY_PATTERN = "city_pattern"
    COUNTY_NAME = "county_name"
    GEOCODER = "google_geocoding"
    NONE = "none"

    @property
    def rank(self) -> int:
        return list(Source).index(self)


@dataclass(frozen=True)
class Location:
    source: Source
    zip: str | None = None
    city: str | None = None
    county: str | None = None
    state: str | None = None

    @classmethod
    def of_zip(cls, source: Source, place: Place) -> "Location":
        return cls(source, place.zip, place.city, place.county, place.state)

    @classmethod
    def of_county(cls, source: Source, county: County, city: str | None = None) -> "Location":
        return cls(source, None, city, county.name, county.state)

    @classmethod
    def at_zip(cls, typed: str) -> "Location":
        code, county = zips.require_county_of(typed)
        return cls(Source.OPERATOR, code, None, county.name, county.state)

    def describe(self) -> str:
        if self.source == Source.DISMISSED:
            return "It is dismissed, and counts for no place."
        if self.county is None:
            return "No location found, so it is kept for review."
        county = f"{self.county} County, {self.state}"
        if self.source == Source.UNVERIFIED:
            return f"ZIP {self.zip} ({county}) rests on a comment, so it is kept for review."
        if self.zip:
            return f"ZIP {self.zip}, {county}."
        return f"{self.city} suggests {county}; no ZIP." if self.city else f"{county}; no ZIP."


def locate(
    given_zip: str, text: str, people: Sequence[Commenter], home_states: Sequence[str]
) -> Location:
    """The first rule that gives an answer, without asking any outside service."""
    if given := zips.resolve(given_zip):
        return Location.of_zip(Source.GIVEN, given)
    replies = _author_replies(people)
    for source, words in ((Source.POST, text), (Source.AUTHOR_REPLY, replies)):
        if places := find_zips(words, home_states):
            return Location.of_zip(source, places[0])
    others = (person for person in people if not person.is_author)
    votes = Counter(place for person in others for place in find_zips(person.text, home_states))
    if votes:
        (place, count), *rest = votes.most_common(2)
        agreed = count > 1 and not (rest and rest[0][1] == count)
        return Location.of_zip(Source.COMMENTERS if agreed else Source.UNVERIFIED, place)
    return _locate_by_name(f"{text}\n{replies}", home_states)


def read_place(typed: str, home_states: Sequence[str]) -> Location:
    """The ZIP, city or county that the operator typed, with or without its state."""
    typed = " ".join(typed.split())
    if code := re.search(r"\d[\d-]*$", typed):
        return Location.at_zip(code[0])
    parts = re.fullmatch(r"(.+?)(?:, ?(.+)| ([a-z]{2}(?<!co)|texas))", typed, re.I)
    state = state_code(parts[2] or parts[3]) if parts else None
    name, states = (parts[1], [state]) if parts and state else (typed, home_states)
    places: dict[County, str | None] = {}
    for each in states:
        own, usual = zips.city_zips(name, each), zips.city_county(name, each)
        if len(own) < _WELL_KNOWN_ZIPS and (named := zips.find_county(name, each)):
            places[named] = None
        if usual:
            places.setdefault(usual, name.title())
    if not places:
        raise Refused(f"{name[:60]!r} is no ZIP, city or county of {' or '.join(states)}")
    if len(places) > 1:
        meant = " or ".join(f"{each.name} County, {each.state}" for each in places)
        raise Refused(f"{name!r} names more than one place; write {meant}")
    return Location.of_county(Source.OPERATOR, *places.popitem())


def list_unverified_cities(
    text: str, people: Sequence[Commenter], home_state: str
) -> list[city_mentions.City]:
    """What a geocoder could be asked about when `locate` finds no city."""
    return city_mentions.guess_cities(f"{text}\n{_author_replies(people)}", home_state)


def _locate_by_name(text: str, home_states: Sequence[str]) -> Location:
    named = city_mentions.find_counties(text, home_states)
    for source, cities in (
        (Source.KNOWN_CITY, city_mentions.find_cities(text, home_states)),
        (Source.CITY_PATTERN, city_mentions.guess_cities(text, home_states[0])),
    ):
        for city in cities:
            if usual := zips.city_county(*city):
                # Cities cross county lines, and the author knows which side the house is on.
                reached = {(place.county, place.state) for place in zips.city_zips(*city)}
                county = next((county for county in named if county in reached), usual)
                return Location.of_county(source, county, city.name)
    return Location.of_county(Source.COUNTY_NAME, named[0]) if named else Location(Source.NONE)


def _author_replies(people: Sequence[Commenter]) -> str:
    return "\n".join(person.text for person in people if person.is_author)
