"""The broker."""

from resources.app import Handle


class IbkrFlex(Handle):
    """Interactive Brokers' Flex Web Service, which gives statements. See `[flex]` in viska.toml."""

    adapters = ("flex_service",)
