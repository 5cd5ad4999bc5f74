"""Where alerts go."""

from resources.app import Handle


class Telegram(Handle):
    """The operator's chat. The worker does the sending. See `[telegram]` in viska.toml."""

    adapters = ("telegram",)
    probed = True


class Slack(Handle):
    """The alert channel. The worker does the sending. See `[slack]` in viska.toml."""

    adapters = ("slack",)
    probed = True
