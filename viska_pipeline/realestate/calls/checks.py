"""The ways that calls could fail without a sound."""

from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict, expect_none, judge_share

_DAY = timedelta(days=1)
_PROMPTLY = timedelta(minutes=30)
# After this the phone has been picked up blind.
_LATE_MS = 5000


def alerts_arrive(tx: Tx, now: datetime) -> Verdict:
    """Every ring had a prompt alert, with context. If not, read `call_alerts.reason`."""
    query = """
        call_alerts WHERE rang_at > %s AND status <> 'unconfigured'
        AND (status <> 'sent' OR NOT with_context OR elapsed_ms > %s)
    """
    what = "rings in the last day had no alert, a late one, or one without context"
    return expect_none(tx, query, [now - _DAY, _LATE_MS], what)


def alerts_are_deleted(tx: Tx, now: datetime) -> Verdict:
    query = """
        call_alerts JOIN outbox AS o ON o.id = outbox_id
        WHERE o.status <> 'sent' AND due_at BETWEEN %s AND %s
    """
    what = "alerts are still showing after their call"
    return expect_none(tx, query, [now - 2 * _DAY, now - _PROMPTLY], what)


def calls_are_read(tx: Tx, now: datetime) -> Verdict:
    query = """
        call_transcripts AS t WHERE received_at BETWEEN %s AND %s
        AND (SELECT count(*) FROM call_readings WHERE transcript_id = t.transcript_id) < 2
    """
    what = "transcripts of the last week lack the deal's or the coach's reading"
    return expect_none(tx, query, [now - 7 * _DAY, now - _PROMPTLY], what)


def quotes_hold(tx: Tx, now: datetime) -> Verdict:
    query = "call_readings WHERE read_at > %s AND cardinality(dropped) > kept"
    what = "readings in the last day misquoted most of their findings"
    return expect_none(tx, query, [now - _DAY], what)


def primers_are_delivered(tx: Tx, now: datetime) -> Verdict:
    """Every primer arrived. If not, see `viska outbox`."""
    query = "boxingcoachqueue WHERE status <> 'delivered' AND created_at BETWEEN %s AND %s"
    what = "primers of the last day did not reach the operator"
    return expect_none(tx, query, [now - _DAY, now - timedelta(minutes=5)], what)


def calls_have_outcomes(tx: Tx, now: datetime) -> Verdict:
    query = """
        stage JOIN contacts AS c USING (contact_id)
        WHERE connected AND occurred_at BETWEEN %s AND %s
        AND EXISTS (SELECT FROM lead_phones WHERE phone = c.phone AND unusable IS NULL)
        AND NOT EXISTS (
            SELECT FROM call_outcomes AS o
            WHERE o.phone = c.phone AND o.occurred_at >= stage.occurred_at
        )
    """
    what = "answered calls of the last day have no outcome, so they do not order the list"
    return expect_none(tx, query, [now - _DAY, now - 4 * _PROMPTLY], what)


def bookings_are_known(tx: Tx, now: datetime) -> Verdict:
    """No booking stays in doubt. If one does, check Google's heartbeat and look in the calendar."""
    query = "bookings WHERE status = 'unknown' AND requested_at < %s"
    return expect_none(tx, query, [now - _PROMPTLY], "bookings are still unconfirmed")


def no_slot_is_booked_twice(tx: Tx, now: datetime) -> Verdict:
    """No two coming appointments overlap.

    If they do, move one, and see that every calendar is shared with Viska.
    """
    query = """
        bookings AS a JOIN bookings AS b USING (calendar_id, status)
        WHERE status = 'booked' AND a.booking_id < b.booking_id AND least(a.ends_at, b.ends_at) > %s
        AND (a.starts_at, a.ends_at) OVERLAPS (b.starts_at, b.ends_at)
    """
    return expect_none(tx, query, [now], "pairs of coming appointments overlap")


def briefs_are_full(tx: Tx, now: datetime) -> Verdict:
    query = """
        SELECT coalesce(sum(amount) FILTER (WHERE category = 'calls_prepped'), 0),
            coalesce(sum(amount) FILTER (WHERE category = 'thin_briefs'), 0)
        FROM observability.counted_events WHERE workflow = 'due-diligence' AND occurred_at > %s
    """
    return judge_share(tx, query, "call briefs were thin", now)
