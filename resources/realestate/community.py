"""The investor communities."""

from resources.app import Handle


class CommunityFeeds(Handle):
    """The feeds from which comments are pulled. See `[community]` in viska.toml."""

    adapters = ("community",)
    probed = True
