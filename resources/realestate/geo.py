"""The geocoders."""

from resources.app import Handle


class Geocoder(Handle):
    """The Census Bureau's or Google's address lookup. See `[geocoding]` in viska.toml."""

    adapters = ("geocoders",)
