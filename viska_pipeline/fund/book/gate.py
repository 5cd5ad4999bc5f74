"""The book's gates. The command, the asset checks and downstream work all call them here."""

from datetime import UTC, date, datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring import gates
from viska_pipeline.fund.book import freshness, held, store
from viska_pipeline.fund.book.freshness import Gap, Verdict
from viska_pipeline.fund.book.holdings import read_book
from viska_pipeline.fund.book.sections import Section
from viska_pipeline.fund.book.settings import FlexSettings

DAY = timedelta(days=1)
# The broker gives statements for a year back, so an older gap is past mending.
GAP_HORIZON = timedelta(days=365)


def has_broker(conn: Tx, settings: FlexSettings) -> bool:
    """Whether the fund keeps a book at all, by pulls or by saved statements."""
    return bool(settings.token or settings.query_id or store.read_last_pull(conn))


def judge_now(
    conn: Tx, now: datetime, calendar: str | None, expected: date | None = None
) -> Verdict:
    """Judge the book as it stands. By default it should reach the prior trading day."""
    today = now.astimezone(UTC).date()
    expected = expected or freshness.find_last_session(today - DAY, calendar)
    # A statement misdated into the future must not hold the gate open until then.
    until = max(today + DAY, expected)
    return freshness.judge(
        store.read_last_pull(conn),
        store.read_book_dates(conn, expected, until),
        expected,
        find_gaps(conn, expected - GAP_HORIZON, until, calendar),
        [statement.inbox_id for statement in held.list_held(conn)],
    )


def judge_day(conn: Tx, day: date, now: datetime, calendar: str | None) -> Verdict:
    """Judge the book that belonged to `day`, which should reach that day's last session.

    Later statements do not count. A failed pull counts only against the session it was after.
    """
    # Today has no statement yet, so yesterday's is the one that it can be held to.
    day = min(day, now.astimezone(UTC).date() - DAY)
    expected = freshness.find_last_session(day, calendar)
    is_past = expected < freshness.find_last_session(now.astimezone(UTC).date() - DAY, calendar)
    pull = store.read_last_pull(conn, successful=is_past)
    gaps = find_gaps(conn, expected - GAP_HORIZON, day, calendar)
    return freshness.judge(pull, store.read_book_dates(conn, expected, until=day), expected, gaps)


def find_gaps(conn: Tx, since: date, until: date, calendar: str | None) -> list[Gap]:
    """A weekend or a holiday between two statements is no gap."""
    gaps = store.read_gaps(conn, since, until)
    return [gap for gap in gaps if _has_session(gap, None) and _has_session(gap, calendar)]


def _has_session(gap: Gap, calendar: str | None) -> bool:
    try:
        return freshness.find_last_session(gap.last_day, calendar) >= gap.first_day
    except Refused:
        # The gate and the doctor report a wrong calendar. It must not keep a file from landing.
        return True


def remark_on_file(conn: Tx, inbox_id: int, calendar: str | None) -> list[str]:
    """What a file's receipt must say: the gaps that it leaves, and what has no value."""
    periods = store.read_periods(conn, inbox_id)
    first = min(first for first, _ in periods.values())
    last = max(last for _, last in periods.values())
    gaps = [gap for gap in find_gaps(conn, first, last, calendar) if gap.account_id in periods]
    return [freshness.describe_gaps(gaps)] * bool(gaps) + read_book(conn, last).unconverted


def check_periods(conn: Tx, now: datetime, calendar: str | None) -> gates.Verdict:
    """Passes when the last year's statements leave no trading day out."""
    gaps = judge_now(conn, now, calendar).gaps
    reason = freshness.describe_gaps(gaps) if gaps else "The statements leave no day out."
    return gates.Verdict(not gaps, reason, {"gaps": len(gaps)})


def check_values(conn: Tx, now: datetime) -> gates.Verdict:
    """Passes when every current position and NAV can be stated in the book's currency."""
    book = read_book(conn, now.astimezone(UTC).date())
    reason = " ".join(book.unconverted) or "Every position has a value in the book's currency."
    return gates.Verdict(not book.unconverted, reason, {"positions": len(book.positions)})


def precedes_the_book(conn: Tx, day: date) -> bool:
    """Whether `day` is before the first statement, so that no book could have been fresh."""
    return not read_book(conn, day).book_date and bool(read_book(conn, date.max).book_date)


def read_book_date(conn: Tx, now: datetime) -> date | None:
    """The date that every account still open has reached."""
    today = now.astimezone(UTC).date()
    return min(filter(None, store.read_book_dates(conn, today, today + DAY).values()), default=None)


def reconcile(conn: Tx) -> gates.Verdict:
    """Passes when each balance in an account's latest full statement file adds up to its NAV."""
    balances = store.read_balances(conn)
    faults = [balance.describe() for balance in balances if not balance.reconciles]
    facts = {"days_compared": len(balances), "days_apart": len(faults)}
    if not balances:
        return gates.Verdict(True, "No statement has positions, cash and NAV together.", facts)
    reason = " ".join(faults[:5]) or "Positions and cash add up to NAV."
    return gates.Verdict(not faults, reason, facts)


def audit(conn: Tx, section: Section) -> gates.Verdict:
    """Passes when the table holds exactly the rows that were written and not since replaced."""
    counts = store.count_ledger(conn, section)
    if unbalanced := counts.pop("unbalanced"):
        astray = abs(counts["rows_written"] - counts["rows_replaced"] - counts["rows_found"])
        reason = f"{astray:,} rows differ from the ledger of arrivals {unbalanced}"
        return gates.Verdict(False, reason, counts)
    return gates.Verdict(True, "every statement's rows are accounted for", counts)
