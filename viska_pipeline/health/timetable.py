"""When each routine is due, in Chicago. Schedules and staleness are both read from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from viska_pipeline.core.clock import CHICAGO, day_of

GRACE = timedelta(minutes=30)
_SUNDAY = 6


def at(day: date, clock: time = time()) -> datetime:
    return datetime.combine(day, clock, CHICAGO).astimezone(UTC)


def show(moment: datetime) -> str:
    return f"{moment.astimezone(CHICAGO):%a %d %b %H:%M}"


@dataclass(frozen=True)
class Routine:
    job: str
    times: tuple[time, ...]
    sundays: bool = True

    @property
    def crons(self) -> list[str]:
        hours: dict[int, list[str]] = {}
        for each in self.times:
            hours.setdefault(each.minute, []).append(str(each.hour))
        days = "*" if self.sundays else "1-6"
        return [
            f"{minute} {'*' if len(listed) == 24 else ','.join(listed)} * * {days}"
            for minute, listed in hours.items()
        ]

    def last_due(self, now: datetime) -> datetime:
        return max(tick for tick in self._around(now) if tick <= now)

    def next_due(self, now: datetime) -> datetime:
        return min(tick for tick in self._around(now) if tick > now)

    def missed(self, last_run: datetime, now: datetime) -> datetime | None:
        """The latest time at which it should have run, if it has not run since."""
        due = self.last_due(now - GRACE)
        return due if last_run < due else None

    def _around(self, now: datetime) -> Iterator[datetime]:
        for offset in range(-2, 3):
            day = day_of(now) + timedelta(days=offset)
            if self.sundays or day.weekday() != _SUNDAY:
                yield from (at(day, each) for each in self.times)


AGGREGATION = Routine("aggregate_events", (time(0), time(9), time(14), time(19, 55)))
SECTION_HEALTH = Routine("section_health", (*map(time, range(24)), time(23, 50)))
END_OF_DAY = Routine("end_of_day", (time(23, 55),))
RETENTION = Routine("retention", (time(3),))
HEARTBEATS = Routine("heartbeats", (time(4, 15),), sundays=False)
BRIEF = Routine("morning_brief", (time(4, 30),), sundays=False)
DELIVERY = Routine("morning_brief", (time(5, 20),), sundays=False)
REAPER = Routine("reap_errors", (time(6, 30),), sundays=False)
FUNDING = Routine("funding", (time(5, 5), time(9, 30), time(14, 15), time(19, 50)))
