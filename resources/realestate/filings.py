"""Where county filings are fetched from."""

from resources.app import Handle


class CountySites(Handle):
    """The counties' open pages and services. `viska sources` shows which are switched on."""

    adapters = ("county_sites",)


class GoogleDrive(Handle):
    """A folder of scanned filings. See `[filings]` and `[google]` in viska.toml."""

    adapters = ("drive",)
    probed = True


class Scraper(Handle):
    """A service that searches county portals. See `filings.scraper_url` in viska.toml."""

    adapters = ("scraper",)
