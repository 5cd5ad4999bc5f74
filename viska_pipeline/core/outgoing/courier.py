"""Delivers the outbox. A message is handed to its vendor at most once unless proven unsent."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, DatabaseDown, Tx, claim, jsonb, rows
from viska_pipeline.core.faults import Refused, Transient, Uncertain, Waiting
from viska_pipeline.core.incoming.runner import backoff
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import describe, log_fault
from viska_pipeline.core.outgoing import outbox

Result = Mapping[str, Any]

# Long enough for a vendor to finish, and list, a request that timed out here.
RECONCILE_AFTER = timedelta(minutes=2)
_LOOK_AGAIN = timedelta(minutes=1)
_FINAL = ("sent", "failed", "expired", "cancelled")


@dataclass(frozen=True)
class Message:
    id: int
    channel: str
    key: str
    subject: str | None
    payload: Mapping[str, Any]
    status: str
    due_at: datetime
    expires_at: datetime
    approved_at: datetime | None
    attempts: int
    attempted_at: datetime | None
    reason: str | None = None


@dataclass(frozen=True)
class Stop:
    """A gate's refusal: the message waits until a time or, with none, is cancelled."""

    reason: str
    until: datetime | None = None


@dataclass(frozen=True)
class Channel:
    name: str
    domain: str
    send: Callable[[Message], Result | Stop]
    """Raises Refused, Transient, Waiting or Uncertain. Any other fault counts as Uncertain.

    It gives a Stop, having sent nothing, when the vendor knows a reason that the gate did not.
    """
    missing: str | None = None
    """The setting that it lacks. Its messages are held until then."""
    needs_arming: bool = False
    gate: Callable[[Tx, Message, datetime], Stop | None] | None = None
    """Asked at send time, in the transaction that marks the message as being sent."""
    reconcile: Callable[[Message], Result | None] | None = None
    """After an unknown outcome: the vendor's record of it, or None if sending again is safe."""
    changed: Callable[[Tx, Message, str, Result], None] | None = None
    """Told each status that the courier gives a message, in the same transaction."""

    def has_switch(self, tx: Tx) -> bool:
        return self.needs_arming or outbox.was_restored(tx)

    def is_open(self, tx: Tx) -> bool:
        return not self.has_switch(tx) or outbox.is_armed(tx, self.name)


class Courier:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    def deliver(self, channel: Channel) -> int:
        """Advance every message of a channel that is due, and give how many were looked at."""
        looked = 0
        with self._db.connection() as connection:
            due = connection.execute(
                "SELECT id FROM outbox WHERE channel = %s AND next_at <= %s"
                " AND status IN ('queued', 'held', 'sending', 'unknown') ORDER BY due_at, id",
                [channel.name, self._clock()],
            )
            for (outbox_id,) in due.fetchall():
                with claim(connection, f"outbox:{outbox_id}") as ours:
                    looked += ours
                    if ours and not self._advance(connection, channel, outbox_id):
                        break
        return looked

    def _advance(self, connection: Tx, channel: Channel, outbox_id: int) -> bool:
        """Move one message on. False when the vendor is in no state to take the next."""
        with connection.transaction():
            found = rows(
                connection,
                "SELECT id, channel, key, subject, payload, status, due_at, expires_at,"
                " approved_at, attempts, attempted_at, reason FROM outbox"
                " WHERE id = %s AND next_at <= %s AND finished_at IS NULL FOR UPDATE",
                [outbox_id, self._clock()],
            )
            if not found:
                return True
            message = Message(**found[0])
            if message.status == "sending":
                # The claim was free, so whoever was sending it has died.
                self._lose_track(connection, channel, message, "the sender stopped mid-send")
                return True
            if message.status != "unknown" and not self._admit(connection, channel, message):
                return True
        if message.status == "unknown":
            self._reconcile(connection, channel, message)
            return True
        return self._send(connection, channel, message)

    def _admit(self, tx: Tx, channel: Channel, message: Message) -> bool:
        now = self._clock()
        if now >= message.expires_at:
            self._set(tx, channel, message, "expired", "its time passed before it could be sent")
            if message.status == "queued" and not channel.missing:
                self._raise_incident(tx, channel, message, "expired", "not sent in time", "warning")
            return False
        try:
            with tx.transaction():
                stop = channel.gate(tx, message, now) if channel.gate else None
        except Exception as fault:
            log_fault(f"gate of message {message.id}", fault)
            self._raise_incident(tx, channel, message, "gate", describe(fault), "error")
            stop = Stop(f"its gate failed: {describe(fault)}", now + _LOOK_AGAIN)
        if stop and not stop.until:
            self._set(tx, channel, message, "cancelled", stop.reason)
        elif channel.missing:
            self._set(tx, channel, message, "held", f"set {channel.missing}", now + _LOOK_AGAIN)
        elif not (message.approved_at or channel.is_open(tx)):
            reason = f"{channel.name} is disarmed"
            self._set(tx, channel, message, "held", reason, message.expires_at)
        elif stop:
            self._set(tx, channel, message, "queued", stop.reason, stop.until)
        else:
            tx.execute(
                "UPDATE outbox SET status = 'sending', attempts = attempts + 1, attempted_at = %s"
                " WHERE id = %s",
                [now, message.id],
            )
            return True
        return False

    def _send(self, connection: Tx, channel: Channel, message: Message) -> bool:
        try:
            result = channel.send(message)
        except Exception as fault:
            with connection.transaction():
                self._fail(connection, channel, message, fault)
            return isinstance(fault, Refused)
        with connection.transaction():
            if isinstance(result, Stop):
                status = "queued" if result.until else "cancelled"
                self._set(connection, channel, message, status, result.reason, result.until)
            else:
                self._set(connection, channel, message, "sent", None, result=result)
        return True

    def _fail(self, tx: Tx, channel: Channel, message: Message, fault: Exception) -> None:
        reason = describe(fault)
        if isinstance(fault, Refused):
            self._set(tx, channel, message, "failed", reason)
            self._raise_incident(tx, channel, message, "failed", reason, "error")
        elif isinstance(fault, Transient | Waiting) and not isinstance(fault, Uncertain):
            again = self._clock() + (fault.retry_after or backoff(message.attempts + 1))
            self._set(tx, channel, message, "queued", reason, again, {"deferred": reason})
            self._raise_incident(tx, channel, message, "retrying", reason, "warning")
            if isinstance(fault, Transient) and fault.retry_after:
                # The vendor asked for a pause, and that holds for the whole channel.
                tx.execute(
                    "UPDATE outbox SET next_at = %s WHERE id IN (SELECT id FROM outbox"
                    " WHERE channel = %s AND status = 'queued' AND next_at < %s"
                    " FOR UPDATE SKIP LOCKED)",
                    [again, channel.name, again],
                )
        else:
            log_fault(f"{channel.name} message {message.id}", fault)
            self._lose_track(tx, channel, message, reason)

    def _lose_track(self, tx: Tx, channel: Channel, message: Message, reason: str) -> None:
        self._set(tx, channel, message, "unknown", reason, self._clock() + RECONCILE_AFTER)
        self._raise_incident(tx, channel, message, "unknown", reason, "error")

    def _reconcile(self, connection: Tx, channel: Channel, message: Message) -> None:
        if message.reason == outbox.FOUND_SENT:
            result = None
            # The vendor's record only adds its ids to the operator's word.
            with suppress(Exception):
                result = channel.reconcile(message) if channel.reconcile else None
            with connection.transaction():
                self._set(connection, channel, message, "sent", message.reason, result=result)
            return
        if not channel.reconcile:
            # This vendor cannot be asked. The message stays unknown, and its incident open.
            connection.execute(
                "UPDATE outbox SET next_at = '9999-01-01' WHERE id = %s", [message.id]
            )
            return
        try:
            result = channel.reconcile(message)
        except Exception as fault:
            with connection.transaction():
                self._lose_track(connection, channel, message, f"unreconciled: {describe(fault)}")
            return
        with connection.transaction():
            if result is None:
                reason = "the vendor has no record of it"
                self._set(connection, channel, message, "queued", reason, self._clock())
            else:
                self._set(connection, channel, message, "sent", "reconciled", result=result)

    def _set(
        self,
        tx: Tx,
        channel: Channel,
        message: Message,
        status: str,
        reason: str | None,
        next_at: datetime | None = None,
        result: Result | None = None,
    ) -> None:
        finished_at = self._clock() if status in _FINAL else None
        tx.execute(
            "UPDATE outbox SET status = %s, reason = %s, next_at = coalesce(%s, next_at),"
            " finished_at = %s, result = %s WHERE id = %s",
            [status, reason, next_at, finished_at, jsonb(result or {}), message.id],
        )
        if channel.changed and (result or status != message.status):
            try:
                with tx.transaction():
                    channel.changed(tx, message, status, result or {})
            except Exception as fault:
                if isinstance(fault, DatabaseDown) and channel.reconcile:
                    # Such as a full disk. Reconciling will find the message, and record all of it.
                    raise
                # Losing the status with it would leave a sent message looking unsent.
                log_fault(f"recording message {message.id}", fault)
                self._raise_incident(tx, channel, message, "recording", describe(fault), "error")

    def _raise_incident(
        self,
        tx: Tx,
        channel: Channel,
        message: Message,
        node: str,
        reason: str,
        severity: errors.Severity,
    ) -> None:
        incident = errors.Incident(
            channel.domain, channel.name, node, reason, severity, outbox_id=message.id
        )
        errors.report(tx, incident, self._clock())
