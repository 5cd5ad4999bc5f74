"""What vendors say of their own accounts."""

from resources.app import Handle


class VendorBilling(Handle):
    """The balance and spend endpoints of the paid vendors. See `[funding]` in viska.toml."""

    adapters = ("balances",)
    probed = True
