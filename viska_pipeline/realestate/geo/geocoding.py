"""Outside geocoders, for what the offline resolver cannot know. Off unless configured."""

from collections.abc import Callable
from datetime import timedelta
from typing import Protocol

from pydantic import BaseModel, Field, SecretStr

from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.settings import Section
from viska_pipeline.core.vendors.paid import Bought, Budget, PaidCalls, Payer
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import place_key
from viska_pipeline.realestate.geo.zips import County

# Google's terms allow a result to be kept for 30 days.
_KEEP = timedelta(days=30)


class GeocodingSettings(Section):
    """Geocoders. Each one sends addresses or city names outside."""

    table = "geocoding"
    census: bool = Field(False, description="Ask the Census Bureau about street addresses.")
    census_url: str = Field("https://geocoding.geo.census.gov", description="Its server.")
    google_key: SecretStr | None = Field(None, description="Ask Google, about cities too.")
    google_url: str = Field("https://maps.googleapis.com", description="Its server.")
    google_usd_per_call: float = Field(0.005, ge=0, description="What one Google lookup costs.")
    daily_budget_usd: float = Field(2, ge=0, description="Google waits once a day has cost this.")


class Match(BaseModel):
    """Names are as the geocoder gives them, until `Geocoding` has checked them."""

    source: str
    street: str | None = None
    """House number and street; None when only a town or a road was found."""
    city: str | None = None
    state: str | None = None
    zip: str | None = None
    county: str | None = None
    latitude: float
    longitude: float


class Geocoder(Protocol):
    def geocode(self, query: str, timeout: float) -> list[Match]:
        """Whole matches only: a guess at part of the query is a miss."""


class Geocoding:
    def __init__(
        self,
        settings: GeocodingSettings,
        paid: PaidCalls,
        census: Callable[[], Geocoder],
        google: Callable[[], Geocoder],
    ) -> None:
        self._settings = settings
        self._paid = paid
        self._geocoders = {"census": census} if settings.census else {}
        if settings.google_key:
            self._geocoders["google"] = google
        self.finds_addresses = bool(self._geocoders)
        self.finds_cities = "google" in self._geocoders

    def find_address(self, address: str, payer: Payer, timeout: float = 20) -> list[Match]:
        """Census, then Google. Several matches are candidates; a fault is never a miss."""
        failure = None
        for name in self._geocoders:
            try:
                if found := [m for m in self._ask(name, address, payer, timeout) if m.street]:
                    return found
            except ViskaError as fault:
                failure = fault
        if failure:
            raise failure
        return []

    def find_city(self, city: str, state: str, payer: Payer, timeout: float = 20) -> County | None:
        """Google answers nearly anything with some place, so the name has to come back the same."""
        if self.finds_cities:
            for match in self._ask("google", f"{city}, {state}", payer, timeout):
                same = match.state == state and place_key(match.city or "") == place_key(city)
                if same and match.county and not match.street:
                    return County(match.county, state)
        return None

    def _ask(self, name: str, query: str, payer: Payer, timeout: float) -> list[Match]:
        query = " ".join(query.upper().split())
        price = self._settings.google_usd_per_call if name == "google" else 0
        budget = Budget(
            f"{name}_geocoding", self._settings.daily_budget_usd, "geocoding.daily_budget_usd"
        )

        def buy() -> Bought:
            matches = self._geocoders[name]().geocode(query, timeout)
            return Bought([match.model_dump() for match in matches], price)

        found = self._paid.call(budget, payer, query, buy, estimate_usd=price, max_age=_KEEP)
        return [_with_known_county(Match(**match)) for match in found]


def _with_known_county(match: Match) -> Match:
    named = zips.find_county(match.county or "", match.state or "")
    place = zips.resolve(match.zip)
    return match.model_copy(update={"county": named.name if named else place and place.county})
