"""Applies a statement file, and pulls one from the broker. Every outcome writes the heartbeat."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import IO

import psycopg

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx, claim
from viska_pipeline.core.incoming import inbox, runner
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import describe, log_fault
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.fund.book import gate, held, loading, pacing, pull_store, store
from viska_pipeline.fund.book.broker import Broker, BrokerError
from viska_pipeline.fund.book.freshness import Pull
from viska_pipeline.fund.book.polling import Capped, Conversation
from viska_pipeline.fund.book.settings import FILE_KIND, WORKFLOW, FlexSettings
from viska_pipeline.fund.book.statement import Batch, Statement

LAST_NODE = "Write Heartbeat"

Reader = Callable[[IO[bytes]], Iterator[Batch | Statement]]


def handle_file(read: Reader, clock: Clock, calendar: str | None, arrival: Arrival) -> Apply:
    """The file streams into its transaction, so no more than a chunk of it is ever in memory."""

    def apply(tx: Tx) -> Outcome:
        rows_in = 0

        def read_parts() -> Iterator[Batch | Statement]:
            nonlocal rows_in
            assert arrival.path
            size = arrival.path.stat().st_size
            with arrival.path.open("rb") as file:
                for part in read(file):
                    rows_in += part.size if isinstance(part, Batch) else 1
                    arrival.progress(file.tell(), size)
                    yield part

        with tx.transaction():
            rows, withdrawn = loading.load_file(tx, arrival.id, read_parts(), arrival.received_at)
            if not held.is_allowed(arrival, withdrawn):
                raise psycopg.Rollback
        if not held.is_allowed(arrival, withdrawn):
            return held.hold(arrival, withdrawn)
        remarks = [f"As accepted, it removed {held.describe(withdrawn)}."] if withdrawn else []
        if store.has_activity(tx, arrival.id):
            now = clock()
            pull_id = pull_store.find_running_pull(tx, arrival.id)
            if pull_id is None:
                pull_id = pull_store.start_pull(tx, "file", None, now)
                pull_store.update_pull(tx, pull_id, inbox_id=arrival.id)
            _record(tx, Pull(pull_id, "success", LAST_NODE, None), None, now)
            remarks += gate.remark_on_file(tx, arrival.id, calendar)
        return Outcome(rows, rows_in, reason=" ".join(remarks) or None)

    return apply


@dataclass(frozen=True)
class Puller:
    db: Database
    inbox: runner.Inbox
    blobs: Blobs
    broker: Broker
    settings: FlexSettings
    alert_channel: str
    clock: Clock
    sleep: Callable[[float], None] = time.sleep

    def pull_if_due(self) -> Pull | None:
        """Activity changes once a day, so a rerun with a fresh book spends no request."""
        now = self.clock()
        with self.db.connection() as conn:
            has_pulled = pull_store.has_pulled(conn, pacing.find_day_start(now))
            if has_pulled and gate.judge_now(conn, now, self.settings.calendar).ok:
                return None
        return self.pull("schedule")

    def pull(self, trigger: pull_store.Trigger, requested_date: str | None = None) -> Pull:
        """Give the outcome, whatever it is. Pulls take turns, since pacing is per token."""
        with self.db.connection() as conn, claim(conn, WORKFLOW, wait=True):
            pull_store.fail_abandoned_pulls(conn)
            pull_id = pull_store.start_pull(conn, trigger, requested_date, self.clock())
            cap = pacing.find_cap(self.settings.daily_requests, trigger, self.clock())
            allowed = timedelta(seconds=self.settings.deadline_seconds)
            talk = Conversation(conn, self.broker, pull_id, cap, allowed, self.clock, self.sleep)
            code = None
            try:
                pull = self._fetch_and_apply(conn, talk, pull_id)
            except Exception as fault:
                log_fault(WORKFLOW, fault)
                code = fault.code if isinstance(fault, BrokerError) else None
                status = "capped" if isinstance(fault, Capped) else "failed"
                pull = Pull(pull_id, status, talk.node, describe(fault))
            with conn.transaction():
                _record(conn, pull, code, self.clock())
            with conn.transaction():
                self._raise_alarm(conn, pull, code)
        return pull

    def _fetch_and_apply(self, conn: Tx, talk: Conversation, pull_id: int) -> Pull:
        with tempfile.TemporaryFile() as file:
            talk.download(file)
            file.seek(0)
            blob = self.blobs.put_stream(iter(partial(file.read, 2**20), b""))
        now = self.clock()
        name = f"flex-{now:%Y-%m-%d}-{pull_id}.xml"
        with conn.transaction():
            inbox_id = inbox.add(conn, inbox.envelope(FILE_KIND, now, blob=blob, name=name))
            pull_store.update_pull(conn, pull_id, inbox_id=inbox_id, last_node="Apply")
        receipt = self.inbox.process(inbox_id)
        if receipt.status != "done":
            return Pull(pull_id, "failed", "Apply", receipt.reason)
        if not store.has_activity(conn, inbox_id):
            reason = "The query gives trade confirmations; the book needs an Activity Flex Query."
            return Pull(pull_id, "failed", "Apply", reason)
        return Pull(pull_id, "success", LAST_NODE, None)

    def _raise_alarm(self, tx: Tx, pull: Pull, code: int | None) -> None:
        """Queue the alert. The worker sends it, so a dead Slack cannot cost the heartbeat."""
        now = self.clock()
        if pull.reason:
            severity: errors.Severity = "warning" if pull.status == "capped" else "error"
            incident = errors.Incident("fund", WORKFLOW, pull.last_node, pull.reason, severity)
            errors.report(tx, incident, now)
            key = f"flex:{pull.status}:{now:%Y-%m-%d}:{pull.last_node}:{code}"
            text = f"Flex pull {pull.status}. {pull.reason}"
            alerts.alert(tx, self.alert_channel, text, key=key, at=now)
        elif not (verdict := gate.judge_now(tx, now, self.settings.calendar)).ok:
            text = f"The Flex pull worked, but the book is {verdict.gate}. {verdict.reason}"
            key = f"flex:stale:{verdict.expected_book}"
            alerts.alert(tx, self.alert_channel, text, key=key, at=now)


def handle_request(puller: Puller, arrival: Arrival) -> Apply:
    """A failed pull still completes its request: retrying is the caller's or the schedule's."""
    outcome = puller.pull("on_demand", arrival.json().get("report_date"))
    answer = {"execution_id": str(outcome.pull_id)}
    return lambda tx: Outcome({outcome.status: 1}, 1, reason=outcome.reason, answer=answer)


def _record(tx: Tx, pull: Pull, error_code: int | None, now: datetime) -> None:
    pull_store.finish_pull(tx, pull, error_code, gate.read_book_date(tx, now), now)
