"""Census relationship files, and the outside geocoders."""

from collections.abc import Iterator
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.bootstrap.platform.llm import paid_calls
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.realestate.geo.geocoding import Geocoder, Geocoding, GeocodingSettings


def geocoding(app: App) -> Geocoding:
    census, google = partial(app.once, census_geocoder), partial(app.once, google_geocoder)
    return Geocoding(app.section(GeocodingSettings), app.once(paid_calls), census, google)


def census_geocoder(app: App) -> Geocoder:
    from viska_pipeline.adapters.geocoders import CensusGeocoder

    return CensusGeocoder(app.section(GeocodingSettings))


def google_geocoder(app: App) -> Geocoder:
    from viska_pipeline.adapters.geocoders import GoogleGeocoder

    return GoogleGeocoder(app.section(GeocodingSettings))


def _load(arrival: Arrival) -> Apply:
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.geo.handlers import load_relationships

    return load_relationships(read_tables, arrival)


def _kinds(app: App) -> Iterator[Kind]:
    yield Kind("geo", "realestate", _load, files=True, max_bytes=50 << 20)


def _doctor(app: App) -> Iterator[Finding]:
    setting = "geocoding.census or geocoding.google_key"
    is_on = app.once(geocoding).finds_addresses
    yield Finding.of_setting("Geocoder", is_on, setting, "address lookups")


FEATURE = Feature(sections=(GeocodingSettings,), kinds=_kinds, doctor=_doctor)
