"""The browser."""

from resources.app import Handle


class Browser(Handle):
    """Chromium, for county portals and signed-in pages. See `[browser]` in viska.toml."""

    adapters = ("browser", "portal")
    probed = True
