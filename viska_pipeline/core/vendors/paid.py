"""Calls that cost money: cached by input, counted, and capped by a daily budget per vendor."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from hashlib import sha256
from typing import Any

import orjson

from viska_pipeline.core.clock import CHICAGO, Clock, day_of
from viska_pipeline.core.database.db import Database, Tx, claim, jsonb, lock, value
from viska_pipeline.core.faults import Uncertain, ViskaError, Waiting
from viska_pipeline.core.monitoring import errors, events

# The operator may raise the budget, so waiting work does not sleep until midnight.
_LOOK_AGAIN = timedelta(minutes=15)


@dataclass(frozen=True)
class Budget:
    vendor: str
    """Names the counters `VENDOR_calls`, `VENDOR_cache_hits` and `spend_VENDOR`."""
    daily_usd: float
    setting: str
    """Where the operator raises it, such as `llm.daily_budget_usd`."""


@dataclass(frozen=True)
class Payer:
    """The part that a call is counted against."""

    domain: str
    workflow: str


@dataclass(frozen=True)
class Bought:
    answer: Any
    """Anything that JSON can hold. None is an answer too, such as "no match"."""
    cost_usd: float
    fault: ViskaError | None = None
    """For an answer that was billed but is no use. It is raised, and nothing is cached."""


class OverBudget(Waiting):
    """Nothing was called."""


class PaidCalls:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    def call(
        self,
        budget: Budget,
        payer: Payer,
        request: object,
        buy: Callable[[], Bought],
        *,
        estimate_usd: float,
        max_age: timedelta | None = None,
    ) -> Any:
        """The stored answer to this request, or else what `buy` brings.

        Spending is committed at once on a connection of its own, so a caller that fails later
        neither hides the cost nor pays again. Call it outside any transaction.
        """
        text = orjson.dumps([budget.vendor, request], option=orjson.OPT_SORT_KEYS, default=str)
        key = sha256(text).hexdigest()
        with self._db.connection() as connection, claim(connection, f"paid:{key}", wait=True):
            now = self._clock()
            stored = connection.execute(
                "SELECT answer FROM paid_calls WHERE request_key = %s AND status = 'answered'"
                " AND called_at >= coalesce(%s::timestamptz, '-infinity')"
                " ORDER BY called_at DESC LIMIT 1",
                [key, None if max_age is None else now - max_age],
            ).fetchone()
            if stored:
                events.count(connection, payer.workflow, {f"{budget.vendor}_cache_hits": 1}, now)
                return stored[0]
            try:
                call_id = _reserve(connection, budget, payer, key, estimate_usd, now)
                bought = _attempt(buy, estimate_usd)
                answer = _settle(connection, call_id, budget, payer, bought, now)
                if bought.fault:
                    raise bought.fault
            except Waiting as fault:
                stalled = errors.Incident(
                    payer.domain, payer.workflow, budget.vendor, str(fault), "warning"
                )
                errors.report(connection, stalled, now)
                raise
            return answer

    def left_today(self, budget: Budget) -> float:
        return max(0.0, budget.daily_usd - self._db.call(spent_today, budget.vendor, self._clock()))


def spent_today(tx: Tx, vendor: str, now: datetime) -> float:
    """Dollars since midnight in Chicago, calls in flight included."""
    midnight = datetime.combine(day_of(now), time(), CHICAGO)
    # A call dated after today was made by a clock that has since gone back.
    query = (
        "SELECT sum(cost_usd) FROM paid_calls"
        " WHERE vendor = %s AND called_at >= %s AND called_at < %s AND cost_usd <> 0"
    )
    return float(value(tx, query, [vendor, midnight, midnight + timedelta(days=1)]) or 0)


def _reserve(
    connection: Tx, budget: Budget, payer: Payer, key: str, estimate: float, now: datetime
) -> int:
    with connection.transaction():
        lock(connection, f"budget:{budget.vendor}")
        spent = spent_today(connection, budget.vendor, now) if estimate else 0
        if round(spent + estimate, 9) > budget.daily_usd:
            raise OverBudget(
                f"today's budget of ${budget.daily_usd:.2f} for {budget.vendor} is spent; "
                f"work resumes at midnight, or when {budget.setting} is raised",
                _LOOK_AGAIN,
            )
        return int(
            value(
                connection,
                "INSERT INTO paid_calls (vendor, workflow, request_key, cost_usd, called_at)"
                " VALUES (%s, %s, %s, %s, %s) RETURNING id",
                [budget.vendor, payer.workflow, key, estimate, now],
            )
        )


def _attempt(buy: Callable[[], Bought], estimate: float) -> Bought:
    try:
        return buy()
    except ViskaError as fault:
        return Bought(None, estimate if isinstance(fault, Uncertain) else 0, fault)


def _settle(
    connection: Tx, call_id: int, budget: Budget, payer: Payer, bought: Bought, now: datetime
) -> Any:
    """Gives the answer as stored, so that a first caller and a later one see the same."""
    failure = "unknown" if isinstance(bought.fault, Uncertain) else "failed"
    counters = {f"{budget.vendor}_calls": 1, f"spend_{budget.vendor}": bought.cost_usd}
    with connection.transaction():
        events.count(connection, payer.workflow, counters, now)
        return value(
            connection,
            "UPDATE paid_calls SET status = %s, cost_usd = %s, answer = %s WHERE id = %s"
            " RETURNING answer",
            [
                failure if bought.fault else "answered",
                bought.cost_usd,
                jsonb(bought.answer),
                call_id,
            ],
        )


def drop_answers(tx: Tx, call_ids: list[int], mark: str) -> int:
    """Take these out of the cache. What they cost stays."""
    query = "UPDATE paid_calls SET answer = NULL, request_key = %s WHERE id = ANY(%s)"
    return tx.execute(query, [mark, call_ids]).rowcount
