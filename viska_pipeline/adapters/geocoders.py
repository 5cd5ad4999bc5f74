"""The Census Bureau's geocoder, and Google's."""

from typing import Any

from viska_pipeline.adapters.http import Vendor, reading
from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.settings import reveal
from viska_pipeline.realestate.geo.geocoding import GeocodingSettings, Match

_CITY_TYPES = ("locality", "sublocality", "neighborhood", "administrative_area_level_3")


class CensusGeocoder(Vendor):
    """Needs a house number and street. A match lies on an address range, and proves no house."""

    def __init__(self, settings: GeocodingSettings) -> None:
        super().__init__("the Census geocoder", settings.census_url)

    def geocode(self, query: str, timeout: float) -> list[Match]:
        params = {
            "address": query[:100],
            "benchmark": "Public_AR_Current",
            "vintage": "Current_Current",
            "layers": "Counties",
            "format": "json",
        }
        path = "/geocoder/geographies/onelineaddress"
        body = self.json("GET", path, params=params, timeout=timeout)
        with reading(self.name):
            return [_read_census(match) for match in body["result"]["addressMatches"]]


def _read_census(match: dict[str, Any]) -> Match:
    street, city, state, code = match["matchedAddress"].rsplit(", ", 3)
    counties = match.get("geographies", {}).get("Counties") or [{}]
    return Match(
        source="census_geocoding",
        street=street,
        city=city.title(),
        state=state,
        zip=code,
        county=counties[0].get("NAME"),
        latitude=match["coordinates"]["y"],
        longitude=match["coordinates"]["x"],
    )


class GoogleGeocoder(Vendor):
    def __init__(self, settings: GeocodingSettings) -> None:
        super().__init__("Google's geocoder", settings.google_url)
        self._key = reveal(settings.google_key)

    def geocode(self, query: str, timeout: float) -> list[Match]:
        params = {"address": query, "components": "country:US", "key": self._key}
        body = self.json("GET", "/maps/api/geocode/json", params=params, timeout=timeout)
        with reading(self.name):
            self._check_status(body["status"])
            return [
                _read_google(found) for found in body["results"] if not found.get("partial_match")
            ]

    def _check_status(self, status: str) -> None:
        message = f"{self.name} answered {status[:40]}"
        if status in ("OVER_DAILY_LIMIT", "REQUEST_DENIED"):
            raise Waiting(f"{message}: check geocoding.google_key and its billing")
        if status == "INVALID_REQUEST":
            raise Refused(message)
        if status not in ("OK", "ZERO_RESULTS"):
            raise Transient(message)


def _read_google(result: dict[str, Any]) -> Match:
    parts = {kind: part for part in result["address_components"] for kind in part["types"]}

    def name(kind: str, form: str = "long_name") -> str | None:
        return parts[kind][form] if kind in parts else None

    number, road = name("street_number"), name("route", "short_name")
    return Match(
        source="google_geocoding",
        street=f"{number} {road}" if number and road else None,
        city=next(filter(None, map(name, _CITY_TYPES)), None),
        state=name("administrative_area_level_1", "short_name"),
        zip=name("postal_code"),
        county=name("administrative_area_level_2"),
        latitude=result["geometry"]["location"]["lat"],
        longitude=result["geometry"]["location"]["lng"],
    )
