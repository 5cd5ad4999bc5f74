"""Reads each account, keeps the snapshot, and alerts when a threshold is crossed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Database, Tx, lock, value
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.health.funding import rules
from viska_pipeline.health.funding.rules import LEVELS, Reading, Snapshot
from viska_pipeline.health.settings import DOMAIN, FundingSettings
from viska_pipeline.health.timetable import at, show

WORKFLOW = "funding"
_HISTORY = timedelta(days=60)
_STILL = timedelta(days=3)
# Less could be lost in a vendor's rounding.
_NOTICEABLE_USD = Decimal("0.25")


@dataclass(frozen=True)
class Account:
    vendor: str
    unit: Literal["USD", "credits"]
    read: Callable[[], Reading]
    billed_as: str | None = None
    """The vendor in `paid_calls` whose calls this account pays for."""


def track(
    db: Database,
    accounts: Sequence[Account],
    settings: FundingSettings,
    channel: str,
    now: datetime,
) -> int:
    """Take one reading of every account, and give how many could not be read."""
    outcomes = [(account, *_read(account)) for account in accounts]
    with db.transaction() as tx:
        lock(tx, WORKFLOW)
        for account, reading, failed in outcomes:
            spent_today, runway = _store(tx, account, reading, failed, now)
            if failed:
                note = f"the balance is unknown: {reading.note}"
                incident = errors.Incident(DOMAIN, WORKFLOW, account.vendor, note, "warning")
                errors.report(tx, incident, now)
            if reading.balance is not None:
                _alert_on_crossing(tx, account, reading.balance, runway, settings, channel, now)
            if spent_today is None:
                continue
            events.count(tx, WORKFLOW, {f"spend_{account.vendor}": spent_today}, now)
            if account.unit == "USD" and spent_today >= settings.high_daily_usd:
                since = show(_read_counted_from(tx, account.vendor, now))
                text = f"Funding: {account.vendor} has cost ${spent_today:,.2f} since {since}."
                key = f"funding:{account.vendor}:day:{day_of(now)}"
                alerts.alert(tx, channel, text, key=key, at=now)
        unread = sum(failed for _, _, failed in outcomes)
        counts = {"balances_read": len(outcomes) - unread, "funding_errors": unread}
        events.count(tx, WORKFLOW, {"funding_runs": 1, **counts}, now)
    return unread


def _read(account: Account) -> tuple[Reading, bool]:
    try:
        return account.read(), False
    except Exception as fault:
        return Reading(note=describe(fault)), True


def _store(
    tx: Tx, account: Account, reading: Reading, failed: bool, now: datetime
) -> tuple[Decimal | None, Decimal | None]:
    found = tx.execute(
        "SELECT read_at, balance, total_spent, spent_since_last FROM funding"
        " WHERE vendor = %s AND read_at >= %s AND read_at < %s ORDER BY read_at",
        [account.vendor, now - _HISTORY, now],
    )
    earlier = [Snapshot(*row) for row in found]
    spent = rules.find_spend(earlier, reading)
    snapshots = [*earlier, Snapshot(now, reading.balance, reading.total_spent, spent)]
    today, runway = rules.sum_today(snapshots), rules.find_runway(snapshots)
    tx.execute(
        "INSERT INTO funding VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING",
        [
            *(account.vendor, now, account.unit, reading.balance, reading.total_spent),
            *(spent, today, runway, reading.note, failed),
        ],
    )
    return today, runway


def _read_counted_from(tx: Tx, vendor: str, now: datetime) -> datetime:
    """The reading that today's spend is counted from. After an outage it is days old."""
    query = """
        SELECT coalesce(max(read_at) FILTER (WHERE read_at < %s), min(read_at)) FROM funding
        WHERE vendor = %s AND read_at >= %s AND coalesce(total_spent, balance) IS NOT NULL
    """
    since: datetime = value(tx, query, [at(day_of(now)), vendor, now - _HISTORY])
    return since


def _alert_on_crossing(
    tx: Tx,
    account: Account,
    balance: Decimal,
    runway: Decimal | None,
    settings: FundingSettings,
    channel: str,
    now: datetime,
) -> None:
    usual = settings.low_usd if account.unit == "USD" else settings.low_credits
    level = rules.grade(balance, settings.low.get(account.vendor, usual))
    before = value(tx, "SELECT level FROM funding_state WHERE key = %s", [account.vendor])
    if level == before:
        return
    tx.execute(
        "INSERT INTO funding_state VALUES (%s, %s, %s) ON CONFLICT (key)"
        " DO UPDATE SET level = excluded.level, changed_at = excluded.changed_at",
        [account.vendor, level, now],
    )
    if LEVELS.index(level) > LEVELS.index(before or "ok"):
        left = rules.spell(balance, account.unit)
        text = f"Funding: {account.vendor} is {level}, with {left} left."
        text += f" That is about {runway} days." if runway else ""
        alerts.alert(tx, channel, text, key=f"funding:{account.vendor}:{now.isoformat()}", at=now)
        events.count(tx, WORKFLOW, {"funding_alerts": 1}, now)


def judge_movement(tx: Tx, accounts: Sequence[Account], now: datetime) -> Verdict:
    """Fails when Viska paid a vendor whose own figures stood still: the wrong field or account."""
    still = [
        account.vendor
        for account in accounts
        if value(
            tx,
            """
            SELECT moved = 0 AND last_at - first_at >= interval '1 day' AND %s <= (
                SELECT sum(cost_usd) FROM paid_calls WHERE vendor = %s AND status = 'answered'
                    AND called_at BETWEEN first_at AND last_at - interval '12 hours'
            )
            FROM (
                SELECT sum(spent_since_last) AS moved, min(read_at) AS first_at,
                    max(read_at) AS last_at
                FROM funding WHERE vendor = %s AND read_at >= %s AND NOT failed
            ) AS readings
            """,
            [_NOTICEABLE_USD, account.billed_as, account.vendor, now - _STILL],
        )
    ]
    if still:
        return Verdict(False, f"Viska paid {', '.join(still)}, but the figures there stand still")
    return Verdict(True, "each vendor that was paid shows it")


def read_first_at(tx: Tx, vendor: str) -> datetime | None:
    first: datetime | None = value(
        tx, "SELECT min(read_at) FROM funding WHERE vendor = %s AND NOT failed", [vendor]
    )
    return first


def read_ledger(tx: Tx, vendor: str) -> Reading:
    """For a vendor that reports nothing: what Viska's own calls have cost."""
    query = "SELECT coalesce(sum(cost_usd), 0) FROM paid_calls WHERE vendor = %s"
    return Reading(None, value(tx, query, [vendor]), "by Viska's own count; no balance is offered")


def read_last_credits(tx: Tx, vendor: str) -> Reading:
    """For a vendor that states its credits only inside a paid answer."""
    found = tx.execute(
        "SELECT (answer ->> 'credits')::numeric, called_at FROM paid_calls"
        " WHERE vendor = %s AND answer ->> 'credits' IS NOT NULL"
        " ORDER BY called_at DESC, id DESC LIMIT 1",
        [vendor],
    ).fetchone()
    if not found:
        return Reading(note="it states its credits only when it verifies an address")
    return Reading(found[0], note=f"as of its last answer, on {day_of(found[1])}")
