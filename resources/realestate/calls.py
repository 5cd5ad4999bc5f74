"""The calendar."""

from resources.app import Handle


class GoogleCalendar(Handle):
    """Holds appointments. See `[calendar]` and `[google]` in viska.toml."""

    adapters = ("google_calendar",)
    probed = True
