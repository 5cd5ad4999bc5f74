"""The vendors that are paid to find out about a lead."""

from resources.app import Handle


class Tracerfy(Handle):
    """Skip tracing. See `[tracerfy]` in viska.toml."""

    adapters = ("tracerfy",)


class Batchdata(Handle):
    """Skip tracing. See `[batchdata]` in viska.toml."""

    adapters = ("batchdata",)
    probed = True


class OwnLookups(Handle):
    """The operator's own services. See `[trace_service]` and `[listing_service]` in viska.toml."""

    adapters = ("own_lookups",)


class Rentcast(Handle):
    """Listing checks and comparables. See `[rentcast]` in viska.toml."""

    adapters = ("rentcast", "rentcast_value")


class Twilio(Handle):
    """Line types. See `[twilio]` in viska.toml."""

    adapters = ("twilio",)


class Captainverify(Handle):
    """Email verification. See `[captainverify]` in viska.toml."""

    adapters = ("captainverify",)
