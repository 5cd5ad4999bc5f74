"""Which days a source has delivered, which it has not, and so where its next search begins."""

from collections.abc import Iterable
from datetime import date, timedelta

Days = tuple[date, date]
"""The first and the last, both included."""

LONGEST_CATCH_UP = timedelta(days=90)
_DAY = timedelta(days=1)


def find_gaps(wanted: Days, delivered: Iterable[Days]) -> list[Days]:
    gaps, (day, end) = [], wanted
    for first, last in sorted(delivered):
        if day < first and day <= end:
            gaps.append((day, min(first - _DAY, end)))
        day = max(day, last + _DAY)
    return [*gaps, (day, end)] if day <= end else gaps


def has_weekday(days: Days) -> bool:
    return days[0].weekday() < 5 or days[1].weekday() < 5 or (days[1] - days[0]).days > 1


def begin_search(
    first_asked: date | None, delivered: Iterable[Days], today: date, lookback: timedelta
) -> date:
    """Clerks index late, so a search reaches back beyond the last of the unbroken days."""
    earliest = max(first_asked or today, today - LONGEST_CATCH_UP - lookback)
    gaps = find_gaps((earliest, today), delivered)
    reached = gaps[0][0] - _DAY if gaps else today
    return min(max(reached - lookback, earliest), today - lookback)
