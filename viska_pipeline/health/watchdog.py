"""Says so when the daemon, the worker, the database or the brief has stopped.

It needs neither Dagster nor the outbox: it sends at once, and keeps its cooldowns in a file.
The worker looks at everything. A Dagster sensor looks back at the worker.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import orjson

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Database, DatabaseDown, Tx, value
from viska_pipeline.core.faults import Refused, Uncertain, ViskaError, Waiting
from viska_pipeline.core.monitoring.errors import Errors, Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.storage.files import locked, write_atomically
from viska_pipeline.health import readings
from viska_pipeline.health.settings import DOMAIN, HealthSettings
from viska_pipeline.health.timetable import BRIEF, DELIVERY, SECTION_HEALTH, show

Process = Literal["worker", "daemon"]

_POSTGRES = "postgres"
# The import waits for an answer to the brief 25 minutes after it is due.
_BRIEF_GRACE = timedelta(minutes=10)
# What dies this soon after the database dies of it, and needs no alert of its own.
_FALLOUT = timedelta(seconds=15)


@dataclass(frozen=True)
class Trouble:
    subject: str
    text: str
    at: datetime
    """Now, for what is still going on. What happened once keeps its time, and so alerts once."""
    recorded: bool = False


class Watchdog:
    def __init__(
        self,
        db: Database,
        errors: Errors,
        settings: HealthSettings,
        send: Callable[[str], object],
        file: Path,
    ) -> None:
        self._db = db
        self._errors = errors
        self._send = send
        self._file = file
        self._silence = timedelta(seconds=settings.silence_seconds)
        self._cooldown = timedelta(minutes=settings.cooldown_minutes)
        self._alerted: dict[str, datetime] = {}
        self._looked_at: datetime | None = None
        self._awake_at: datetime | None = None
        self._outage_at: datetime | None = None

    def look(self, watcher: Process, now: datetime) -> list[Trouble]:
        # After a start, a suspend or an outage, the others need time to show that they live.
        if not (self._awake_at and self._looked_at and abs(now - self._looked_at) < self._silence):
            self._awake_at = now
        if self._outage_at and self._outage_at > now + self._silence:
            self._outage_at = None
        self._looked_at, awake_at = now, self._awake_at
        try:
            # A connection of its own, because one that was idle would wait for ever on a hang.
            with self._db.connect() as connection:
                connection.execute("SET statement_timeout = '10s'")
                troubles = list(self._find(connection, watcher, awake_at, now))
        except (DatabaseDown, ViskaError) as fault:
            self._awake_at, self._outage_at = None, now
            cause = self._errors.check_disk() or describe(fault)
            troubles = [Trouble(_POSTGRES, f"Postgres does not answer ({cause})", now)]
        for trouble in troubles:
            self._alert(trouble, now)
        return troubles

    def _find(
        self, tx: Tx, watcher: Process, awake_at: datetime, now: datetime
    ) -> Iterator[Trouble]:
        tx.execute(
            "INSERT INTO pulses VALUES (%s, %s)"
            " ON CONFLICT (process) DO UPDATE SET beat_at = excluded.beat_at",
            [watcher, now],
        )
        yield from self._find_restarts(tx, now)
        other = "daemon" if watcher == "worker" else "worker"
        # A beat that lies ahead was made before the clock went back, and shows nothing.
        query = "SELECT beat_at FROM pulses WHERE process = %s AND beat_at < %s"
        beat_at = value(tx, query, [other, now + self._silence])
        if now - max(beat_at or awake_at, awake_at) > self._silence:
            since = f"since {show(beat_at)}" if beat_at else "yet"
            yield Trouble(other, f"the {other} has shown no sign of life {since}", now)
        elif watcher == "worker":
            computed_at = value(tx, "SELECT max(computed_at) FROM section_health")
            if due := SECTION_HEALTH.missed(max(computed_at or awake_at, awake_at), now):
                yield Trouble("schedules", f"section_health did not run at {show(due)}", now)
        # Dagster runs a schedule that it missed soon after it starts.
        if watcher == "worker" and now - awake_at > self._silence:
            yield from _find_late_brief(tx, now)

    def _find_restarts(self, tx: Tx, now: datetime) -> Iterator[Trouble]:
        """`viska up` restarts what dies too quickly for a pulse to show it."""
        for name, message, last_at in tx.execute(
            "SELECT node, message, last_at FROM obsidian_error_handler"
            " WHERE status = 'OPEN' AND workflow = 'supervisor' AND last_at > %s"
            " ORDER BY node <> %s",
            [now - timedelta(days=1), _POSTGRES],
        ).fetchall():
            if name == _POSTGRES:
                self._outage_at = max(self._outage_at or last_at, last_at)
            elif self._outage_at and last_at <= self._outage_at + _FALLOUT:
                continue
            yield Trouble(name, f"{name} {message}", last_at, recorded=True)

    def _alert(self, trouble: Trouble, now: datetime) -> None:
        with ExitStack() as held:
            times = [self._alerted.get(trouble.subject)]
            # A folder that cannot be written is no reason to keep quiet.
            with suppress(OSError, ValueError):
                held.enter_context(locked(self._file.with_suffix(".lock")))
                kept = orjson.loads(self._file.read_bytes())
                self._alerted |= {name: datetime.fromisoformat(at) for name, at in kept.items()}
            times.append(self._alerted.get(trouble.subject))
            # An alert that lies ahead was sent before the clock went back.
            if any(at and trouble.at - self._cooldown < at < now + self._silence for at in times):
                return
            if not trouble.recorded:
                stopped = Incident(DOMAIN, "watchdog", trouble.subject, trouble.text, "critical")
                self._errors.keep(stopped)
            # Without a working chat the incident must do. An outage is tried at the next look.
            with suppress(Refused, Uncertain, Waiting):
                self._send(f"Viska: {trouble.text}.")
            self._alerted[trouble.subject] = now
            # A full disk stops Postgres too. Memory then keeps the cooldown.
            with suppress(OSError):
                write_atomically(self._file, orjson.dumps(self._alerted))


def _find_late_brief(tx: Tx, now: datetime) -> Iterator[Trouble]:
    due = DELIVERY.last_due(now - _BRIEF_GRACE)
    if day_of(due) != day_of(now) or BRIEF.last_due(due) < readings.read_installed_at(tx):
        return
    brief = readings.read_brief(tx, day_of(due))
    if not brief:
        yield Trouble("brief", "today's morning brief was not built", due)
    elif brief["outbox_id"] and brief["delivery"] not in ("sent", "cancelled"):
        yield Trouble("brief", f"today's morning brief is {brief['delivery']}, not sent", due)
