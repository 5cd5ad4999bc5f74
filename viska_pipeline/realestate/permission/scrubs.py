"""When a do-not-call scrub still counts."""

from datetime import date, datetime, timedelta

SCRUB_LIFE = timedelta(days=31)


def is_fresh(scrub_date: date | None, today: date) -> bool:
    return scrub_date is not None and today - scrub_date <= SCRUB_LIFE


def describe_screening(
    dnc: bool | None, scrub_date: date | None, consent_at: datetime | None, *, today: date
) -> str:
    """A vendor's undated "not on DNC" is no scrub."""
    if consent_at:
        return f"{'on DNC, but ' if dnc else ''}consented {consent_at.date()}"
    if is_fresh(scrub_date, today):
        return f"scrubbed {scrub_date}"
    return f"unscreened since {scrub_date}" if scrub_date else "unscreened"
