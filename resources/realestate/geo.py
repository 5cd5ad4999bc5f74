"""The geocoders."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.geo import feature


class Geocoder(Resource):
    """The Census Bureau's or Google's address lookup."""

    clients = (feature.census_geocoder, feature.google_geocoder)
    settings = ("geocoding.",)
