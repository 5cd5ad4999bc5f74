"""Where county filings are fetched from."""

from resources.app import Resource
from viska_pipeline.wiring.realestate.filings import feature


class CountySites(Resource):
    """The counties' open pages and services. `viska sources` shows which are switched on."""

    clients = (feature.county_sites,)


class GoogleDrive(Resource):
    """A folder of scanned filings."""

    clients = (feature.drive,)
    settings = ("filings.drive_", "google.")
    probed = True


class Scraper(Resource):
    """A service that searches county portals."""

    clients = (feature.scraper,)
    settings = ("filings.scraper_",)
