"""Lands files and handles them at once, for `viska ingest` and the console."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from viska_pipeline.core.database.db import Database
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Progress, no_progress
from viska_pipeline.core.incoming.inbox import cancel, receipt
from viska_pipeline.core.incoming.runner import Inbox
from viska_pipeline.core.monitoring.redact import plain

FileStatus = Literal["landed", "duplicate", "skipped", "refused"]

_STATUS: dict[str, FileStatus] = {
    "done": "landed",
    "duplicate": "duplicate",
    "skipped": "skipped",
    "parked": "refused",
}


class TooLate(KeyboardInterrupt):
    """Ctrl-C came when the file had landed, or while another process was handling it."""


@dataclass(frozen=True)
class FileReceipt:
    file: str
    status: FileStatus
    rows_in: int = 0
    rows: dict[str, int] = field(default_factory=dict)
    reason: str | None = None
    id: int | None = None
    """What `viska undo` takes. None when the file could not be stored."""


def ingest_file(
    db: Database,
    inbox: Inbox,
    kind: str,
    path: Path,
    progress: Progress = no_progress,
    meta: Mapping[str, Any] | None = None,
) -> FileReceipt:
    file = plain(str(path))
    try:
        inbox_id = inbox.add_file(kind, path, meta)
    except Refused as fault:
        return FileReceipt(file, "refused", reason=str(fault))
    except OSError as fault:
        return FileReceipt(file, "refused", reason=f"cannot be stored: {fault.strerror}")
    try:
        before = db.call(receipt, inbox_id)
        after = inbox.process(inbox_id, progress) if before.status == "pending" else before
    except KeyboardInterrupt:
        if db.call(cancel, inbox_id):
            raise
        raise TooLate(
            f"{file} could not be stopped; `viska undo {inbox_id}` takes it back"
        ) from None
    if after.status == "pending":
        reason = f"{after.reason}; it is kept for another try"
        return FileReceipt(file, "refused", reason=reason, id=inbox_id)
    if before.status == "done":
        reason = f"already_delivered as {after.name}"
        return FileReceipt(file, "duplicate", reason=reason, id=inbox_id)
    status = _STATUS.get(after.status, "skipped")
    return FileReceipt(file, status, after.rows_in, dict(after.rows), after.reason, inbox_id)
