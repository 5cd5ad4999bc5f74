"""Where county filings are fetched from."""

from resources.app import Handle


class GoogleDrive(Handle):
    """A folder of scanned filings. See `[filings]` and `[google]` in viska.toml."""

    adapters = ("drive",)
    probed = True


class Scraper(Handle):
    """A service that searches county portals. See `filings.scraper_url` in viska.toml."""

    adapters = ("scraper",)
