"""Runs each arrival of the inbox through its handler, exactly once."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx, claim, jsonb, rows
from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.incoming import undoing
from viska_pipeline.core.incoming.arrivals import (
    Arrival,
    Kind,
    Outcome,
    Progress,
    Receipt,
    Tally,
    no_progress,
)
from viska_pipeline.core.incoming.inbox import IN_TURN, add, close_incidents, envelope, receipt
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import describe, log_fault, plain
from viska_pipeline.core.storage.blobs import Blobs

MAX_ATTEMPTS = 6
"""Arrivals: attempts, over about half an hour. It is then parked."""


def backoff(attempts: int) -> timedelta:
    return min(timedelta(seconds=5 * 4 ** min(attempts - 1, 8)), timedelta(hours=1))


class Inbox:
    def __init__(
        self, db: Database, blobs: Blobs, clock: Clock, kinds: Callable[[], Mapping[str, Kind]]
    ) -> None:
        self._db = db
        self._blobs = blobs
        self._clock = clock
        self._kinds = kinds

    def add_file(self, kind: str, path: Path, meta: Mapping[str, Any] | None = None) -> int:
        """Copy a file into the store, then point an inbox row at it."""
        blob = self._blobs.put_file(path, self._kinds()[kind].max_bytes)
        modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        meta = {"modified_at": modified_at, "folder": path.absolute().parent.name, **(meta or {})}
        item = envelope(kind, self._clock(), blob=blob, name=path.name, meta=meta)
        return self._db.call(add, item)

    def process(self, inbox_id: int, progress: Progress = no_progress) -> Receipt:
        """Handle one arrival now, or wait for whoever is handling it, and give its receipt."""
        with self._db.connection() as connection:
            with claim(connection, f"inbox:{inbox_id}", wait=True):
                self._attempt(connection, inbox_id, None, progress)
            return receipt(connection, inbox_id)

    def drain(self, kind: str) -> int:
        """Handle every arrival of a kind that is due, and give the number attempted."""
        attempted = 0
        passed: list[int] = []
        with ThreadPoolExecutor(self._kinds()[kind].workers) as pool:
            while due := self._due(kind, passed):
                taken = list(pool.map(self._take, due))
                passed += [inbox_id for inbox_id, ours in zip(due, taken, strict=True) if not ours]
                attempted += sum(taken)
        return attempted

    def has_due(self, kind: str) -> bool:
        return bool(self._due(kind, []))

    def needing_a_run(self) -> set[str]:
        """Kinds with deferred work that is due, or with outcomes that Dagster has not recorded."""
        query = f"""
            SELECT kind FROM unnest(%s::text[], %s::bool[]) AS known (kind, live)
            WHERE EXISTS (
                SELECT FROM inbox WHERE kind = known.kind AND NOT reported AND status <> 'pending'
            ) OR NOT live AND EXISTS (
                SELECT FROM inbox
                WHERE kind = known.kind AND status = 'pending' AND due_at <= %s AND {IN_TURN}
            )
        """
        kinds = self._kinds()
        known = [list(kinds), [kind.live for kind in kinds.values()], self._clock()]
        with self._db.connection() as connection:
            return {name for (name,) in connection.execute(query, known)}

    def report(self, kinds: Sequence[str]) -> Tally:
        with self._db.connection() as connection:
            finished = connection.execute(
                "UPDATE inbox SET reported = true WHERE kind = ANY(%s) AND NOT reported"
                " AND status <> 'pending' RETURNING id, status, rows",
                [list(kinds)],
            ).fetchall()
            if finished:
                close_incidents(connection, self._clock())
        totals: Counter[str] = Counter()
        for _, _, counts in finished:
            totals.update(counts)
        statuses = Counter(status for _, status, _ in finished)
        return Tally(statuses, totals, sorted(row[0] for row in finished))

    def _due(self, kind: str, passed: list[int]) -> list[int]:
        query = f"""
            SELECT id FROM inbox WHERE kind = %s AND status = 'pending' AND due_at <= %s
            AND id <> ALL(%s) AND {IN_TURN} ORDER BY id LIMIT 500
        """
        with self._db.connection() as connection:
            return [row[0] for row in connection.execute(query, [kind, self._clock(), passed])]

    def _take(self, inbox_id: int) -> bool:
        with self._db.connection() as connection, claim(connection, f"inbox:{inbox_id}") as ours:
            return ours and self._attempt(connection, inbox_id, self._clock(), no_progress)

    def _attempt(
        self, connection: Tx, inbox_id: int, due_by: datetime | None, progress: Progress
    ) -> bool:
        # The attempt is counted first, so that an arrival which kills its process is parked too.
        claimed = rows(
            connection,
            f"""
            UPDATE inbox SET attempts = attempts + 1
            WHERE id = %s AND status = 'pending' AND due_at <= coalesce(%s, due_at) AND {IN_TURN}
            RETURNING id, kind, source, event_id, name, meta, received_at, attempts, body, blob
            """,
            [inbox_id, due_by],
        )
        if not claimed:
            return False
        arrival = Arrival(**claimed[0], path=None, progress=progress)
        try:
            if arrival.blob:
                arrival = replace(arrival, path=self._blobs.path(arrival.blob))
            if arrival.attempts > MAX_ATTEMPTS:
                raise Refused(f"its process ended during each of {MAX_ATTEMPTS} attempts")
            apply = self._kinds()[arrival.kind].handle(arrival)
            with connection.transaction():
                if undoing.REPLACES in arrival.meta:
                    undoing.make_way(connection, self._kinds(), arrival, self._clock())
                self._finish(connection, arrival, apply(connection))
        except Exception as fault:
            if connection.closed:
                raise
            with connection.transaction():
                self._fail(connection, arrival, fault)
        return True

    def _finish(self, tx: Tx, arrival: Arrival, outcome: Outcome) -> None:
        total = sum(outcome.rows.values())
        if outcome.rows_in not in (None, total):
            raise RuntimeError(f"{outcome.rows_in} rows came in but {total} were accounted for")
        tx.execute(
            "UPDATE inbox SET status = %s, finished_at = %s, rows_in = %s, rows = %s, reason = %s,"
            " answer = %s, keep_file = %s, reported = false WHERE id = %s",
            [
                *(outcome.status, self._clock(), total, jsonb(outcome.rows)),
                *(outcome.reason and plain(outcome.reason), jsonb(outcome.answer)),
                *(outcome.keep_file, arrival.id),
            ],
        )
        if outcome.status == "parked":
            self._raise_incident(tx, arrival, "parked", outcome.reason or "no reason", "error")

    def _fail(self, tx: Tx, arrival: Arrival, fault: Exception) -> None:
        reason = describe(fault)
        waiting = isinstance(fault, Waiting)
        if not isinstance(fault, Refused | Transient | Waiting):
            log_fault(f"{arrival.kind} arrival {arrival.id}", fault)
        if isinstance(fault, Refused) or (not waiting and arrival.attempts >= MAX_ATTEMPTS):
            self._finish(tx, arrival, Outcome(status="parked", reason=reason))
            return
        asked = fault.retry_after if isinstance(fault, Transient | Waiting) else None
        # Waiting is not a failure, so it uses up no attempt.
        tx.execute(
            "UPDATE inbox SET reason = %s, due_at = %s, attempts = attempts - %s WHERE id = %s",
            [
                reason,
                self._clock() + (asked or backoff(arrival.attempts)),
                int(waiting),
                arrival.id,
            ],
        )
        if not waiting:
            self._raise_incident(tx, arrival, "retrying", reason, "warning")

    def _raise_incident(
        self, tx: Tx, arrival: Arrival, node: str, reason: str, severity: errors.Severity
    ) -> None:
        kind = self._kinds()[arrival.kind]
        workflow = kind.workflow or kind.name
        file = arrival.name if arrival.blob else ""
        incident = errors.Incident(
            kind.domain, workflow, node, reason, severity, arrival.id, file=file
        )
        errors.report(tx, incident, self._clock())
