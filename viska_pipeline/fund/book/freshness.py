"""Whether the book is fresh enough to act on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from viska_pipeline.core.faults import Refused

Gate = Literal["fresh", "stale", "pull_failed", "indeterminate"]
EXIT_CODES: dict[Gate, int] = {"fresh": 0, "stale": 2, "pull_failed": 3, "indeterminate": 4}
_GAPS_NAMED = 3


@dataclass(frozen=True)
class Pull:
    """A finished attempt to get a statement."""

    pull_id: int
    status: str
    last_node: str
    reason: str | None


class Gap(NamedTuple):
    """Days between two of an account's statements that neither covers."""

    account_id: str
    first_day: date
    last_day: date

    def describe(self) -> str:
        days = " to ".join(map(str, dict.fromkeys((self.first_day, self.last_day))))
        return f"{days} for {self.account_id}"


def describe_gaps(gaps: Sequence[Gap]) -> str:
    more = f", and {len(gaps) - _GAPS_NAMED:,} more gaps" if gaps[_GAPS_NAMED:] else ""
    return f"No statement covers {', '.join(gap.describe() for gap in gaps[:_GAPS_NAMED])}{more}."


@dataclass(frozen=True)
class Verdict:
    gate: Gate
    reason: str
    expected_book: date
    accounts: Mapping[str, date | None]
    pull: Pull | None
    gaps: Sequence[Gap] = ()
    # The arrival ids of the statements that wait for a person.
    held: Sequence[int] = ()

    @property
    def ok(self) -> bool:
        return self.gate == "fresh"

    @property
    def code(self) -> int:
        return EXIT_CODES[self.gate]

    @property
    def actual_book(self) -> date | None:
        """The book is as old as its oldest account."""
        return min(filter(None, self.accounts.values()), default=None)

    def receipt(self) -> dict[str, object]:
        return {
            "execution_id": self.pull and str(self.pull.pull_id),
            "status": self.pull and self.pull.status,
            "last_node": self.pull and self.pull.last_node,
            "actual_book": self.actual_book and self.actual_book.isoformat(),
            "expected_book": self.expected_book.isoformat(),
            "gate": self.gate,
            "reason": self.reason,
            "accounts": {name: day and day.isoformat() for name, day in self.accounts.items()},
            "gaps": [
                {"account": name, "from": first.isoformat(), "to": last.isoformat()}
                for name, first, last in self.gaps
            ],
            "held": list(self.held),
        }


def judge(
    pull: Pull | None,
    accounts: Mapping[str, date | None],
    expected: date,
    gaps: Sequence[Gap] = (),
    held: Sequence[int] = (),
) -> Verdict:
    """Judge the last pull, and the date of each active account's positions.

    Gaps and held statements are named, but the latest positions are no less true for them.
    """
    behind = [
        f"{name} is at {day}" if day else f"{name} has no statement of positions"
        for name, day in accounts.items()
        if day is None or day < expected
    ]
    gate: Gate
    if pull is None:
        gate, reason = "indeterminate", "No statement has been pulled or ingested."
    elif pull.status == "failed":
        gate, reason = "pull_failed", f"The last pull failed. {pull.reason}"
    elif not accounts:
        gate, reason = "indeterminate", f"No account with a statement was active on {expected}."
    elif behind:
        gate, reason = "stale", f"The book should reach {expected}, but {', '.join(behind)}."
    else:
        gate, reason = "fresh", f"Every active account reaches {expected}."
    if gaps:
        reason += f" {describe_gaps(gaps)}"
    if held and gate != "pull_failed":
        reason += " A statement is held for you under Fund, Book (`viska book held`)."
    return Verdict(gate, reason, expected, accounts, pull, gaps, held)


def find_last_session(day: date, calendar: str | None) -> date:
    """The latest trading day on or before `day`: a weekday, unless an exchange is named."""
    if not calendar:
        return day - timedelta(days=max(0, day.weekday() - 4))
    # The import brings pandas, which the default has no use for.
    import exchange_calendars

    try:
        # The library caches by these arguments, so a backfill builds one calendar a year.
        exchange = exchange_calendars.get_calendar(
            calendar.upper(), start=f"{day.year - 1}-11-01", end=f"{day.year}-12-31"
        )
    except exchange_calendars.errors.InvalidCalendarName:
        raise Refused(f"{calendar!r} is not an exchange calendar. Use a code like XNYS.") from None
    except ValueError as error:
        raise Refused(f"The {calendar} calendar does not cover {day}: {error}") from None
    session: date = exchange.sessions[exchange.sessions <= str(day)][-1].date()
    return session
