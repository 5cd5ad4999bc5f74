"""The CRM."""

from resources.app import Handle


class Highlevel(Handle):
    """GoHighLevel: contacts, conversations and calls. See `[highlevel]` in viska.toml."""

    adapters = ("highlevel", "highlevel_calls")
    probed = True
