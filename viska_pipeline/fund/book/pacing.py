"""When the broker may be asked, and what each of its error codes means."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

PULL_TIME = time(13, 30, tzinfo=UTC)
SUNDAY = 6

# The broker's limits are one request a second and ten a minute. The margin absorbs network jitter.
MIN_GAP = timedelta(seconds=1.1)
WINDOW = timedelta(seconds=61)
REQUESTS_PER_WINDOW = 10

# A statement left unfetched is polled again by the next pull within this time.
REFERENCE_LIFE = timedelta(hours=1)
# Asking again and again after a refusal is reported to lock the token out.
REQUESTS_PER_PULL = 3

RETRYABLE_CODES = frozenset((1001, 1004, 1005, 1006, 1007, 1008, 1009, 1018, 1019, 1021))
NOT_GENERATED = 1001
RATE_LIMITED = 1018
BAD_REFERENCE = 1017
LOCKED_OUT = 1025

ADVICE: dict[int | None, str] = {
    1010: "Create the query again as an Activity Flex Query.",
    1011: "Enable the Flex Web Service in the broker's portal.",
    1012: "Generate a new token and set flex.token.",
    1013: "Allow this machine's address in the token's IP restriction.",
    1014: "Check flex.query_id.",
    1015: "Check flex.token; generating a new token cancels the old one.",
    LOCKED_OUT: "The token is locked out, so Viska asks nothing more until 00:00 UTC.",
}


def find_day_start(now: datetime) -> datetime:
    """The daily cap and a lockout both last until midnight UTC."""
    return datetime.combine(now.astimezone(UTC).date(), time(tzinfo=UTC))


def find_cap(daily_requests: int, trigger: str, now: datetime) -> int:
    """Callers leave one request for a scheduled pull that is still to come today."""
    is_pending = find_day_start(find_next_run(now)) == find_day_start(now)
    return max(1, daily_requests - (trigger == "on_demand" and is_pending))


def find_next_slot(sent: Sequence[datetime], now: datetime) -> datetime:
    """The first moment for another request, given the times of earlier ones in order."""
    slots = [now]
    if sent:
        slots.append(sent[-1] + MIN_GAP)
    if len(sent) >= REQUESTS_PER_WINDOW:
        slots.append(sent[-REQUESTS_PER_WINDOW] + WINDOW)
    return max(slots)


def find_pause(attempts: int, code: int | None, *, has_reference: bool) -> timedelta:
    """How long to wait after the broker has said "not now" `attempts` times."""
    if code == RATE_LIMITED:
        return WINDOW
    return timedelta(seconds=min(2 ** min(attempts, 5), 30) if has_reference else 30 * attempts)


def find_next_run(now: datetime) -> datetime:
    """The next scheduled pull: 13:30 UTC, Monday to Saturday."""
    run = datetime.combine(now.astimezone(UTC).date(), PULL_TIME)
    while run <= now or run.weekday() == SUNDAY:
        run += timedelta(days=1)
    return run
