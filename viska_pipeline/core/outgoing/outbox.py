"""The outbox table: what should be sent, and the operator's controls over it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from viska_pipeline.core.clock import system_clock
from viska_pipeline.core.database.db import Tx, jsonb, lock, value
from viska_pipeline.core.faults import Transient

WAKE = "viska_outbox"
FOUND_SENT = "the operator found that it was sent"
_FOUND_UNSENT = "the operator found that it was not sent"

# Whatever was due may have been sent after the backup was taken, so it must be reconciled.
AFTER_RESTORE = """
INSERT INTO restores VALUES (now());
DELETE FROM armed_channels;
UPDATE outbox SET status = 'unknown', reason = 'restored from a backup', approved_at = NULL,
    attempted_at = coalesce(attempted_at, due_at), next_at = now()
WHERE status IN ('queued', 'held', 'sending') AND due_at <= now();
UPDATE outbox SET approved_at = NULL WHERE finished_at IS NULL;
"""

_ADD = """INSERT INTO outbox
    (channel, key, subject, payload, due_at, next_at, expires_at, queued_at)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT (key) DO NOTHING"""
_PULL_BACK = (
    """UPDATE outbox SET due_at = %(now)s, expires_at = expires_at - (due_at - %(now)s)
    WHERE finished_at IS NULL AND due_at > %(now)s AND due_at <= queued_at""",
    # A gate that made one wait is asked again. One that no vendor can be asked about stays put.
    """UPDATE outbox SET
        next_at = CASE WHEN status IN ('queued', 'held') THEN greatest(due_at, %(now)s)
            WHEN next_at < '9999-01-01' THEN %(now)s ELSE next_at END,
        queued_at = CASE WHEN queued_at > %(now)s THEN %(now)s ELSE queued_at END,
        attempted_at = CASE WHEN attempted_at > %(now)s THEN %(now)s ELSE attempted_at END
    WHERE finished_at IS NULL AND greatest(next_at, queued_at, attempted_at) > %(now)s""",
)


def add(
    tx: Tx,
    channel: str,
    payload: Mapping[str, Any],
    *,
    key: str,
    due_at: datetime,
    expires_at: datetime,
    subject: str | None = None,
) -> int | None:
    """Queue a message, and give its id, or None when the key was used before.

    Count both times from the event's own, never from now: then a replay sends nothing late.
    """
    added: int | None = value(
        tx,
        f"{_ADD} RETURNING id",
        [channel, key, subject, jsonb(payload), due_at, due_at, expires_at, system_clock()],
    )
    _wake(tx)
    return added


def add_many(
    tx: Tx,
    channel: str,
    messages: Sequence[tuple[str, str, Mapping[str, Any]]],
    due_at: datetime,
    expires_at: datetime,
) -> None:
    """`add` for each key, subject and payload."""
    times = (due_at, due_at, expires_at, system_clock())
    tx.cursor().executemany(
        _ADD, [(channel, *named, jsonb(load), *times) for *named, load in messages]
    )
    _wake(tx)


def cancel(tx: Tx, outbox_ids: Sequence[int], reason: str, now: datetime) -> int:
    """Cancel those of the messages that have not been handed to their vendor."""
    return tx.execute(
        "UPDATE outbox SET status = 'cancelled', reason = %s, finished_at = %s"
        " WHERE id = ANY(%s) AND status IN ('queued', 'held')",
        [reason, now, list(outbox_ids)],
    ).rowcount


def withdraw(tx: Tx, outbox_ids: Sequence[int], now: datetime) -> int:
    """The operator's cancel, which also clears a message that has failed."""
    return tx.execute(
        "UPDATE outbox SET status = 'cancelled', reason = 'cancelled by the operator',"
        " finished_at = %s WHERE id = ANY(%s) AND status IN ('queued', 'held', 'failed')",
        [now, list(outbox_ids)],
    ).rowcount


def reword(tx: Tx, outbox_id: int, payload: Mapping[str, Any]) -> str | None:
    """Gives its status, or None and no change if it may have gone out."""
    status: str | None = value(
        tx,
        "UPDATE outbox SET payload = %s WHERE id = %s"
        " AND status NOT IN ('sending', 'unknown', 'sent') RETURNING status",
        [jsonb(payload), outbox_id],
    )
    return status


def empty(tx: Tx, outbox_ids: list[int], reason: str, now: datetime) -> int:
    """Drop what they say. One that has not gone never will."""
    query = "select status from outbox where id = any(%s) for update"
    if ("sending",) in tx.execute(query, [outbox_ids]).fetchall():
        raise Transient("a message about this person is being sent; try again in a moment")
    return tx.execute(
        """update outbox set payload = '{}', result = '{}', reason = %s,
            finished_at = coalesce(finished_at, %s),
            status = case when status in ('sent', 'expired') then status else 'cancelled' end
        where id = any(%s)""",
        [reason, now, outbox_ids],
    ).rowcount


def unsent(tx: Tx, subject: str, channels: Sequence[str]) -> list[int]:
    query = (
        "SELECT id FROM outbox"
        " WHERE subject = %s AND channel = ANY(%s) AND status IN ('queued', 'held')"
    )
    return [row[0] for row in tx.execute(query, [subject, list(channels)])]


def approve(tx: Tx, outbox_ids: Sequence[int], now: datetime) -> int:
    """Let messages pass a disarmed channel. Its gate and their expiry still apply."""
    _wake(tx)
    return tx.execute(
        "UPDATE outbox SET approved_at = %s, next_at = due_at"
        " WHERE id = ANY(%s) AND status IN ('queued', 'held')",
        [now, list(outbox_ids)],
    ).rowcount


def retry(tx: Tx, outbox_ids: Sequence[int], now: datetime) -> int:
    """Queue failed messages again. One whose outcome is unknown is never resent this way."""
    _wake(tx)
    return tx.execute(
        "UPDATE outbox SET status = 'queued', attempts = 0, finished_at = NULL, next_at = %s"
        " WHERE id = ANY(%s) AND status = 'failed'",
        [now, list(outbox_ids)],
    ).rowcount


def resolve(tx: Tx, outbox_ids: Sequence[int], sent: bool, now: datetime) -> int:
    """Take the operator's word on messages whose outcome is unknown.

    The courier marks a sent one as such, because its channel must record it like any other.
    """
    for outbox_id in sorted(outbox_ids):
        # Wait for a courier that is asking the vendor about it.
        lock(tx, f"outbox:{outbox_id}")
    _wake(tx)
    return tx.execute(
        "UPDATE outbox SET status = %s, reason = %s, next_at = %s"
        " WHERE id = ANY(%s) AND status = 'unknown'",
        [*(("unknown", FOUND_SENT) if sent else ("queued", _FOUND_UNSENT)), now, list(outbox_ids)],
    ).rowcount


def pull_back(tx: Tx, now: datetime) -> None:
    """After the clock has gone back: what was due when it was queued is due now."""
    for statement in _PULL_BACK:
        tx.execute(statement, {"now": now})
    _wake(tx)


def arm(tx: Tx, channel: str, now: datetime) -> None:
    tx.execute("INSERT INTO armed_channels VALUES (%s, %s) ON CONFLICT DO NOTHING", [channel, now])
    tx.execute(
        "UPDATE outbox SET next_at = due_at WHERE channel = %s AND status = 'held'", [channel]
    )
    _wake(tx)


def disarm(tx: Tx, channel: str) -> None:
    tx.execute("DELETE FROM armed_channels WHERE channel = %s", [channel])


def is_armed(tx: Tx, channel: str) -> bool:
    return bool(value(tx, "SELECT true FROM armed_channels WHERE channel = %s", [channel]))


def was_restored(tx: Tx) -> bool:
    return bool(value(tx, "SELECT EXISTS (TABLE restores)"))


def _wake(tx: Tx) -> None:
    tx.execute(f"NOTIFY {WAKE}")
