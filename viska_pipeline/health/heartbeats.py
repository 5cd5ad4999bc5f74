"""Light probes of credentials and browser sessions."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.vendors.browsing import Blocked
from viska_pipeline.health.settings import DOMAIN
from viska_pipeline.health.timetable import BRIEF, HEARTBEATS

WORKFLOW = "heartbeats"


@dataclass(frozen=True)
class Probe:
    name: str
    check: Callable[[], object]
    """Raises when the credential does not work."""
    proof: str = "it accepted the credential"


class Untested(ViskaError):
    """There is no free way to try the credential, and it has not been used lately."""


@dataclass(frozen=True)
class Beat:
    name: str
    result: Literal["ok", "failed", "blocked", "unknown"]
    detail: str
    elapsed_ms: int


def take(probe: Probe, seconds: float) -> Beat:
    """A probe that hangs is left behind on a thread that does not keep the process alive."""
    outcome: Future[object] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(probe.check())
        except Exception as fault:
            outcome.set_exception(fault)

    started = time.monotonic()
    threading.Thread(target=attempt, daemon=True).start()
    try:
        fault = outcome.exception(seconds)
    except TimeoutError:
        fault = ViskaError(f"no answer within {seconds:g} seconds")
    elapsed_ms = round(1000 * (time.monotonic() - started))
    if fault is None:
        return Beat(probe.name, "ok", probe.proof, elapsed_ms)
    if isinstance(fault, Untested):
        return Beat(probe.name, "unknown", describe(fault), elapsed_ms)
    blocked = isinstance(fault, Blocked)
    return Beat(probe.name, "blocked" if blocked else "failed", describe(fault), elapsed_ms)


def record(tx: Tx, beats: Sequence[Beat], now: datetime) -> int:
    """Replace the last results, and give how many probes failed."""
    names = [beat.name for beat in beats]
    tx.execute("DELETE FROM probe_results WHERE script_name <> ALL(%s)", [names])
    # No grace reaches past the brief, which must not show yesterday's result as today's.
    stale_at = BRIEF.next_due(HEARTBEATS.next_due(now))
    for beat in beats:
        tx.execute(
            """
            INSERT INTO probe_results AS last VALUES (%s, %s, %s, %s, %s, %s, %s)
            ON CONFLICT (script_name) DO UPDATE SET
                result = excluded.result, detail = excluded.detail,
                elapsed_ms = excluded.elapsed_ms, checked_at = excluded.checked_at,
                stale_at = excluded.stale_at,
                last_ok_at = coalesce(excluded.last_ok_at, last.last_ok_at)
            """,
            [
                *(beat.name, beat.result, beat.detail, beat.elapsed_ms, now, stale_at),
                now if beat.result == "ok" else None,
            ],
        )
    failed = [beat for beat in beats if beat.result in ("failed", "blocked")]
    for beat in failed:
        errors.report(tx, errors.Incident(DOMAIN, WORKFLOW, beat.name, beat.detail), now)
    counts = {"heartbeats_recorded": len(beats), "heartbeat_errors": len(failed)}
    events.count(tx, WORKFLOW, {"heartbeat_runs": 1, **counts}, now)
    return len(failed)
