"""One conversation with the broker: ask for a statement, then poll its reference to a deadline."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO, TypeVar

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx
from viska_pipeline.fund.book import pacing, pull_store
from viska_pipeline.fund.book.broker import Broker, BrokerError, Reference

T = TypeVar("T")


class Capped(BrokerError):
    """Nothing was asked of the broker."""


@dataclass
class Conversation:
    """`conn` is in autocommit, so each request is on record before it is sent."""

    conn: Tx
    broker: Broker
    pull_id: int
    daily_cap: int
    time_allowed: timedelta
    clock: Clock
    sleep: Callable[[float], None]
    node: str = "SendRequest"

    def __post_init__(self) -> None:
        self._waited_until = self.clock()
        self._deadline = self._waited_until + self.time_allowed

    def download(self, into: IO[bytes]) -> None:
        if pull_store.is_locked_out(self.conn, pacing.find_day_start(self._now())):
            raise Capped(pacing.ADVICE[pacing.LOCKED_OUT])
        if reference := pull_store.find_open_reference(self.conn, self._now()):
            try:
                return self._poll(reference, into)
            except BrokerError as error:
                # A reference left by an earlier pull may have lapsed, or belong to an old token.
                if error.can_retry or error.code not in (None, pacing.BAD_REFERENCE):
                    raise
        return self._poll(self._request(), into)

    def _request(self) -> Reference:
        self.node = "SendRequest"
        today = pacing.find_day_start(self._now())
        left = self.daily_cap - len(pull_store.list_request_times(self.conn, today, self.node))
        if left <= 0:
            raise Capped(f"The {self.daily_cap} statement requests allowed so far today are used.")
        return self._persist(self.broker.request_statement, min(left, pacing.REQUESTS_PER_PULL))

    def _poll(self, reference: Reference, into: IO[bytes]) -> None:
        def fetch() -> None:
            into.seek(0)
            into.truncate()
            self.broker.fetch_statement(reference, into)

        self.node = "GetStatement"
        ticket = {"reference_code": reference.code, "reference_url": reference.url}
        pull_store.update_pull(self.conn, self.pull_id, last_node=self.node, **ticket)
        self._persist(fetch, max_attempts=None)

    def _persist(self, send: Callable[[], T], max_attempts: int | None) -> T:
        slot = self._find_slot(self._now())
        attempts = 0
        while True:
            attempts += 1
            self.sleep(max(0, (slot - self._now()).total_seconds()))
            self._waited_until = slot
            pull_store.add_request(self.conn, self.pull_id, self.node, self._now())
            try:
                return send()
            except BrokerError as error:
                pause = pacing.find_pause(attempts, error.code, has_reference=not max_attempts)
                slot = self._find_slot(self._now() + pause)
                if not error.can_retry or attempts == max_attempts or slot > self._deadline:
                    raise

    def _find_slot(self, earliest: datetime) -> datetime:
        sent = pull_store.list_request_times(self.conn, earliest - pacing.WINDOW)
        # A request that lies ahead was sent before the clock went back.
        return pacing.find_next_slot([at for at in sent if at < earliest + pacing.WINDOW], earliest)

    def _now(self) -> datetime:
        # Time slept counts even if the clock is set back, so the deadline always comes.
        return max(self.clock(), self._waited_until)
