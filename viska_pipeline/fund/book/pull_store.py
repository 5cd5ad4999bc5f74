"""SQL for pulls, their requests and the heartbeat."""

from datetime import date, datetime, timedelta
from typing import Literal

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.fund.book import pacing
from viska_pipeline.fund.book.broker import Reference
from viska_pipeline.fund.book.freshness import Pull
from viska_pipeline.fund.book.settings import WORKFLOW

Trigger = Literal["schedule", "on_demand", "file"]

# At its longest. What is dated beyond it was done by a clock that has since gone back.
_DAY = timedelta(hours=25)


def start_pull(tx: Tx, trigger: Trigger, requested_date: str | None, now: datetime) -> int:
    query = """
        insert into trading.pulls (trigger, requested_date, started_at, status, last_node)
        values (%s, %s, %s, 'running', 'SendRequest') returning pull_id
    """
    return int(value(tx, query, [trigger, requested_date, now]))


def update_pull(tx: Tx, pull_id: int, **columns: object) -> None:
    changes = ", ".join(f"{name} = %s" for name in columns)
    query = f"update trading.pulls set {changes} where pull_id = %s"
    tx.execute(query, [*columns.values(), pull_id])


def fail_abandoned_pulls(tx: Tx) -> None:
    """Close pulls whose process died. The caller holds the lease that a live one would hold."""
    query = """update trading.pulls set status = 'failed', finished_at = started_at, reason = %s
        where status = 'running'"""
    tx.execute(query, ["Its process ended before the statement was applied."])


def find_running_pull(tx: Tx, inbox_id: int) -> int | None:
    query = "select max(pull_id) from trading.pulls where inbox_id = %s and status = 'running'"
    pull_id: int | None = value(tx, query, [inbox_id])
    return pull_id


def find_open_reference(tx: Tx, now: datetime) -> Reference | None:
    """The last reference, if it is recent and the broker was still working on it."""
    query = """
        select reference_code, reference_url from (
            select * from trading.pulls where reference_code is not null
            order by pull_id desc limit 1
        ) last
        where inbox_id is null and (error_code is null or error_code = any(%s)) and not exists (
            select from trading.pulls where reference_code = last.reference_code and started_at < %s
        )
    """
    found = tx.execute(query, [list(pacing.RETRYABLE_CODES), now - pacing.REFERENCE_LIFE])
    return next((Reference(*row) for row in found), None)


def add_request(tx: Tx, pull_id: int, node: str, now: datetime) -> None:
    tx.execute("insert into trading.flex_requests values (%s, %s, %s)", [pull_id, node, now])


def list_request_times(tx: Tx, since: datetime, node: str | None = None) -> list[datetime]:
    query = """
        select sent_at from trading.flex_requests
        where sent_at between %s and %s and node = coalesce(%s, node) order by sent_at
    """
    return [sent_at for (sent_at,) in tx.execute(query, [since, since + _DAY, node])]


def is_locked_out(tx: Tx, since: datetime) -> bool:
    query = "select true from trading.pulls where error_code = %s and finished_at between %s and %s"
    return bool(value(tx, query, [pacing.LOCKED_OUT, since, since + _DAY]))


def has_pulled(tx: Tx, since: datetime) -> bool:
    query = """select true from trading.pulls
        where trigger <> 'file' and status = 'success' and finished_at >= %s"""
    return bool(value(tx, query, [since]))


def finish_pull(
    tx: Tx, pull: Pull, code: int | None, book_date: date | None, now: datetime
) -> None:
    """Record the outcome, and write the heartbeat."""
    update_pull(tx, **vars(pull), error_code=code, finished_at=now)
    query = """
        insert into flex_sync_status values (%s, %s, %s, %s, %s, %s)
        on conflict (workflow) do update set last_run_at = excluded.last_run_at,
            last_status = excluded.last_status, last_error = excluded.last_error,
            last_as_of = excluded.last_as_of, next_run_at = excluded.next_run_at
    """
    tx.execute(
        query, [WORKFLOW, now, pull.status, pull.reason, book_date, pacing.find_next_run(now)]
    )
