"""When a do-not-call scrub still counts, and which lists it covers."""

from datetime import date, timedelta

SCRUB_LIFE = timedelta(days=31)
_TEXAS_BINDS_AFTER = timedelta(days=60)


def is_fresh(scrub_date: date | None, today: date) -> bool:
    return scrub_date is not None and today - scrub_date <= SCRUB_LIFE


def find_texas_gap(scrub_date: date | None, today: date) -> str | None:
    """Texas publishes on each quarter's first day, and that edition binds 60 days later."""
    if scrub_date is None:
        return "no Texas list"
    bound = today - _TEXAS_BINDS_AFTER
    edition = date(bound.year, bound.month - (bound.month - 1) % 3, 1)
    return f"the Texas list of {scrub_date} is stale" if scrub_date < edition else None


def describe_screening(
    marks: frozenset[str],
    national: date | None,
    texas: date | None,
    consented: date | None,
    today: date,
) -> str:
    """A vendor's undated "not on DNC" is no scrub."""
    listed = "on DNC, but " if "dnc" in marks else ""
    if consented:
        return f"{listed}consented {consented}"
    if "scrubbed" in marks:
        gap = find_texas_gap(texas, today)
        return f"scrubbed {national} (national{f' only; {gap}' if gap else ' and Texas'})"
    if "enquired" in marks:
        return f"{listed}enquired in the last 90 days"
    return "on DNC" if listed else f"unscreened since {national}" if national else "unscreened"
