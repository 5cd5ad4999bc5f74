"""Follows folders and the mailbox, so that whatever they hold becomes an arrival once."""

import time
from dataclasses import asdict
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx, claim
from viska_pipeline.core.faults import Transient, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.fund.research import source_store, sources
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.sources import PDF_WORKFLOW, Folder, Mailbox

_RETRY = timedelta(minutes=1)
# Mail servers lock an account whose password is tried too often.
_RETRY_REFUSED = timedelta(minutes=5)


def wake(library: Library, watched: Folder | Mailbox) -> None:
    library.db.call(source_store.wake, watched.source, library.clock())


def poll(library: Library, watched: Folder | Mailbox, seconds: float) -> int:
    """If a poll is due, read pages for about `seconds`, and give the number of arrivals.

    The position moves in the same transaction as the page that it follows.
    """
    deadline, found, source = time.monotonic() + seconds, 0, watched.source
    with library.db.connection() as connection, claim(connection, f"poll:{source}") as ours:
        while ours:
            now = library.clock()
            due, position = source_store.start_poll(connection, source, now, now + watched.interval)
            if not due:
                break
            try:
                page = (
                    watched.read_after(position)
                    if isinstance(watched, Mailbox)
                    else watched.list_changes(position)
                )
                with connection.transaction():
                    found += _keep(library, connection, source, page)
                    source_store.advance(connection, source, page.position, now, page.more)
            except Exception as fault:
                _record_failure(connection, watched, fault, now)
                raise
            if not page.more or time.monotonic() > deadline:
                break
    return found


def _keep(library: Library, tx: Tx, source: str, page: sources.Changes | sources.Letters) -> int:
    """Make arrivals of a page that has been read, and give their number."""
    now = library.clock()
    if isinstance(page, sources.Letters):
        for letter in page.letters:
            blob, name = library.blobs.put(letter.content), f"{source} {letter.locator}"
            meta = {"modified_at": letter.received_at, "locator": letter.locator}
            inbox.add(tx, inbox.envelope("email", now, blob=blob, name=name, meta=meta))
        return len(page.letters)
    files = source_store.apply_changes(tx, source, page)
    for file in files:
        meta = {"source": source, "file": asdict(file)}
        item = inbox.envelope(
            "research_file", now, event_id=file.version, name=file.path, meta=meta
        )
        inbox.add(tx, item)
    for path in page.unreadable:
        message = f"the folder {path} cannot be read, so its PDFs are not seen"
        errors.report(tx, errors.Incident("fund", PDF_WORKFLOW, "poll", message), now)
    if page.entries:
        source_store.revive_downloads(tx, source, now)
    return len(files)


def _record_failure(tx: Tx, watched: Folder | Mailbox, fault: Exception, now: datetime) -> None:
    pause = (fault.retry_after or _RETRY) if isinstance(fault, Transient | Waiting) else None
    source_store.fail(tx, watched.source, describe(fault), now + (pause or _RETRY_REFUSED))
    workflow = sources.MAIL_WORKFLOW if isinstance(watched, Mailbox) else PDF_WORKFLOW
    severity: errors.Severity = "warning" if pause else "error"
    errors.report(tx, errors.Incident("fund", workflow, "poll", describe(fault), severity), now)
