"""What is due, for Today and the brief. Each feature's `agenda.py` gives its own items."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from viska_pipeline.core.clock import day_of
from viska_pipeline.health.timetable import at

DAYS_AHEAD = 7
MOST = 40
"""A feature need give no more items of one kind than these, on each side of now."""
OVERDUE, TODAY, LATER = "Overdue", "Today", "Coming up"
_LINES = {OVERDUE: 5, TODAY: 10, LATER: 5}


@dataclass(frozen=True)
class Item:
    due: date | datetime
    """A day, unless a time was agreed."""
    what: str
    about: str
    link: str | None = None
    note: str | None = None
    warning: str | None = None

    @property
    def time(self) -> datetime | None:
        return self.due if isinstance(self.due, datetime) else None

    @property
    def day(self) -> date:
        return day_of(self.time) if self.time else self.due


def arrange(items: Iterable[Item], now: datetime) -> dict[str, list[Item]]:
    """The overdue first, and of those the latest, which is the likeliest to be saved."""
    today = day_of(now)
    groups: dict[str, list[Item]] = {OVERDUE: [], TODAY: [], LATER: []}
    for item in sorted(items, key=lambda each: (each.day, not each.time, each.time or at(today))):
        is_late = item.time <= now if item.time else item.day < today
        groups[OVERDUE if is_late else TODAY if item.day == today else LATER].append(item)
    groups[OVERDUE].sort(key=lambda each: each.day, reverse=True)
    return {name: found for name, found in groups.items() if found}


def say_due(item: Item, today: date, zone: tzinfo) -> str:
    day = "" if item.day == today else f"{item.day:%a %b %-d}"
    hour = f"{item.time.astimezone(zone):%-I:%M %p %Z}" if item.time else ""
    return ", ".join(filter(None, (day, hour))) or "Today"


def _say_count(items: list[Item]) -> str:
    return f"at least {len(items)}" if len(items) >= MOST else str(len(items))


def write_lines(items: Iterable[Item], now: datetime, zone: tzinfo) -> list[str]:
    """The brief's section. Its first line names nobody."""
    groups = arrange(items, now)
    counts = ", ".join(f"{_say_count(found)} {name.lower()}" for name, found in groups.items())
    lines = [counts or "nothing is due"]
    for name, found in groups.items():
        for each in found[: _LINES[name]]:
            late = "Overdue, " * (name == OVERDUE)
            warning = f" ({each.warning})" if each.warning else ""
            due = say_due(each, day_of(now), zone)
            lines.append(f"{late}{due}: {each.what}, {each.about}{warning}")
        if found[_LINES[name] :]:
            lines.append(f"and more {name.lower()}, on the Today page")
    return lines
