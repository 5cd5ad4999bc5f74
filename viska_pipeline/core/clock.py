"""The one place that reads the time. Everything else takes it as an argument."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

CHICAGO = ZoneInfo("America/Chicago")

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def day_of(moment: datetime) -> date:
    """The business's own day."""
    return moment.astimezone(CHICAGO).date()


def stamp(moment: datetime) -> str:
    """For a line of a history."""
    return f"{moment.astimezone(CHICAGO):%Y-%m-%d %H:%M %Z}"
