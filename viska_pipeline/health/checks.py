"""Checks for failures that raise no error: work that stopped, or that stopped having effect."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.health import readings
from viska_pipeline.health.timetable import GRACE, Routine, show

_WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Flow:
    """Counters that should follow one another."""

    cause: tuple[str, str]
    effect: tuple[str, str]
    """Each is a workflow and a category."""
    times: int = 1
    """How many causes in a row, with no effect, are no longer chance."""


def judge_routine(tx: Tx, routine: Routine, counter: tuple[str, str], now: datetime) -> Verdict:
    """Fails when a routine has not emitted its counter since it was last due."""
    due = routine.missed(readings.read_installed_at(tx), now)
    query = (
        "SELECT EXISTS (SELECT FROM observability.intake_events"
        " WHERE workflow = %s AND sensor = %s AND occurred_at >= %s)"
    )
    if due and not value(tx, query, [*counter, due]):
        return Verdict(False, f"{routine.job} has missed its last turn", {"due": show(due)})
    return Verdict(True, f"{routine.job} has missed no turn")


def judge_flow(tx: Tx, flow: Flow, now: datetime) -> Verdict:
    unanswered = value(
        tx,
        """
        SELECT count(*) FROM observability.counted_events
        WHERE (workflow, category) = (%s, %s) AND occurred_at < %s AND occurred_at > (
            SELECT coalesce(max(occurred_at), %s) FROM observability.counted_events
            WHERE (workflow, category) = (%s, %s) AND occurred_at > %s
        )
        """,
        [*flow.cause, now - GRACE, now - _WEEK, *flow.effect, now - _WEEK],
    )
    reason = f"{unanswered} {flow.cause[1]} events have come since the last {flow.effect[1]}"
    return Verdict(unanswered < flow.times, reason)


def judge_brief(tx: Tx, now: datetime) -> Verdict:
    brief = readings.read_brief(tx, day_of(now))
    if thin := [each for each in brief["sections"] if each["failed"]] if brief else []:
        return Verdict(False, "; ".join(f"{each['title']} {each['lines'][0]}" for each in thin))
    return Verdict(True, "no section is missing")


def judge_key(tx: Tx, now: datetime) -> Verdict:
    """Fails while the SQL endpoint's latest caller had the wrong key."""
    refused = value(
        tx,
        """
        SELECT max(last_at) > coalesce(
            (SELECT max(asked_at) FROM sql_audit WHERE caller = 'endpoint'), '-infinity'
        )
        FROM obsidian_error_handler
        WHERE workflow = 'cipher-sql' AND node = 'key' AND status = 'OPEN'
        """,
    )
    if refused:
        return Verdict(False, "the last caller's X-Cipher-Key is not sql.key")
    return Verdict(True, "no caller is being turned away")
