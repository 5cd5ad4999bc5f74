"""The error table. Every failure, in any process, becomes or joins an incident here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, DatabaseDown, Tx
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import disk
from viska_pipeline.core.monitoring.redact import describe, log_fault, redact
from viska_pipeline.core.storage.spool import Record, Spool

Severity = Literal["warning", "error", "critical"]

_FOLD = """
WITH incident AS (
    INSERT INTO obsidian_error_handler AS open
        (signature, domain, workflow, node, message, severity, first_at, last_at)
    VALUES (
        %(signature)s, %(domain)s, %(workflow)s, %(node)s, %(message)s, %(severity)s, %(at)s, %(at)s
    )
    ON CONFLICT (signature) WHERE status = 'OPEN' DO UPDATE SET
        occurrences = open.occurrences + 1,
        message = excluded.message,
        severity = CASE WHEN excluded.severity = 'critical' OR open.severity = 'warning'
                        THEN excluded.severity ELSE open.severity END,
        first_at = least(open.first_at, excluded.first_at),
        last_at = greatest(open.last_at, excluded.last_at)
    RETURNING id
)
INSERT INTO incident_items
SELECT id, queue, item_id FROM incident, (
    VALUES ('inbox', %(inbox_id)s::bigint), ('outbox', %(outbox_id)s::bigint)
) AS item (queue, item_id)
WHERE item_id IS NOT NULL ON CONFLICT DO NOTHING
"""


@dataclass(frozen=True)
class Incident:
    """`workflow` is the name that the same part gives its counters; `node` is the failed step."""

    domain: str
    workflow: str
    node: str
    message: str
    severity: Severity = "error"
    inbox_id: int | None = None
    outbox_id: int | None = None
    file: str = ""
    """Heads the message. Files that fail alike share an incident."""


def report(tx: Tx, incident: Incident, now: datetime) -> None:
    """Record an incident together with the caller's other writes."""
    _fold(tx, [_record(incident, now)])


def _record(incident: Incident, now: datetime) -> Record:
    record = asdict(incident) | {"at": now}
    for name in ("domain", "workflow", "node"):
        record[name] = redact(record[name])[:100]
    record["message"] = redact(incident.message)
    shape = re.sub(r"\d+", "#", record["message"])[:400]
    if file := record.pop("file"):
        record["message"] = redact(f"{file}: {incident.message}")
    return record | {"signature": f"{record['workflow']} | {record['node']} | {shape}"}


def _fold(tx: Tx, records: Sequence[Record]) -> None:
    for record in records:
        tx.execute(_FOLD, record)


class Errors:
    """Reports from outside a transaction. With Postgres down the report waits on disk."""

    def __init__(self, db: Database, home: Path, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._home = home
        # An empty file, which a full disk still takes. Its name is the whole report.
        self._disk_mark = home / "disk-was-full"
        self.spool = Spool(home / "spool" / "errors", _fold)

    def replay(self) -> int:
        """Write the reports that had to wait, and give how many there were."""
        if was_full := self._disk_mark.exists():
            message = disk.find_full(self._home) or f"that holds {self._home} was full"
            incident = Incident("platform", "supervisor", "disk", message, "critical")
            self._db.call(report, incident, self._clock())
            self._disk_mark.unlink(missing_ok=True)
        return was_full + self.spool.replay(self._db)

    def check_disk(self) -> str | None:
        """Says so if the disk is full, and leaves word for an incident."""
        if not (full := disk.find_full(self._home)):
            return None
        self._mark_disk()
        return f"the disk {full}"

    def _mark_disk(self) -> None:
        with suppress(OSError):
            self._disk_mark.touch()

    def report(self, incident: Incident) -> None:
        try:
            self._db.call(report, incident, self._clock())
        except (DatabaseDown, ViskaError):
            self.keep(incident)

    def resolve(self, workflow: str, node: str, note: str) -> None:
        """Close a step's or a check's incidents, now that it has worked."""
        which = "workflow = %s AND node = %s"
        self._db.call(close_where, which, [workflow, node], note, self._clock())

    def keep(self, incident: Incident) -> None:
        """Report without trying Postgres, for a caller that cannot wait on it."""
        records = [_record(incident, self._clock())]
        try:
            self.spool.keep(records)
        except OSError as fault:
            self.spool.hold(records)
            # If this process dies first, the disk's mark still tells why.
            if disk.is_lack_of_room(fault):
                self._mark_disk()
            log_fault(f"the error '{redact(incident.message)}' waits in memory", fault)

    def caught(self, domain: str, workflow: str, node: str, fault: BaseException) -> None:
        log_fault(f"{workflow}/{node}", fault)
        self.report(Incident(domain, workflow, node, describe(fault)))


def close_where(tx: Tx, which: str, params: Sequence[object], note: str, now: datetime) -> set[int]:
    closed = tx.execute(
        "UPDATE obsidian_error_handler SET status = 'CLOSED', closed_at = %s, resolution_notes = %s"
        f" WHERE status = 'OPEN' AND {which} RETURNING id",
        [now, note, *params],
    )
    return {each for (each,) in closed}


def pull_back(tx: Tx, now: datetime) -> None:
    """After the clock has gone back, so that a repeat counts as the latest occurrence."""
    tx.execute(
        "UPDATE obsidian_error_handler SET first_at = least(first_at, %s), last_at = %s"
        " WHERE last_at > %s",
        [now] * 3,
    )


def reword(tx: Tx, incident_id: int, message: str) -> None:
    query = "UPDATE obsidian_error_handler SET message = %s WHERE id = %s"
    tx.execute(query, [redact(message), incident_id])
