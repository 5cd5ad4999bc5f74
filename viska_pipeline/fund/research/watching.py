"""Follows folders and the mailbox, so that whatever they hold becomes an arrival once."""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from viska_pipeline.core.database.db import Tx, claim
from viska_pipeline.core.faults import Transient, Uncertain, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.outgoing.courier import Message, Result
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.fund.research import source_store, store
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.sources import (
    MAIL_WORKFLOW,
    MAX_PDF_BYTES,
    PDF_WORKFLOW,
    Changes,
    File,
    Folder,
    Gone,
    Letters,
    Mailbox,
)

Folders = Mapping[str, Folder]
# Stores a page that has been read, and gives the number of arrivals in it.
_Keep = Callable[[Tx], int]

_RETRY = timedelta(minutes=1)
# Mail servers lock an account whose password is tried too often.
_RETRY_REFUSED = timedelta(minutes=5)


def wake(library: Library, watched: Folder | Mailbox) -> None:
    with library.db.connection() as connection:
        source_store.wake(connection, watched.source, library.clock())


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
                page, keep = (
                    _read_mailbox(library, watched, position)
                    if isinstance(watched, Mailbox)
                    else _read_folder(library, watched, position)
                )
                with connection.transaction():
                    found += keep(connection)
                    source_store.advance(connection, source, page.position, now, page.more)
            except Exception as fault:
                _record_failure(connection, watched, fault, now)
                raise
            if not page.more or time.monotonic() > deadline:
                break
    return found


def _read_folder(library: Library, folder: Folder, position: str | None) -> tuple[Changes, _Keep]:
    changes, now = folder.list_changes(position), library.clock()

    def keep(tx: Tx) -> int:
        files = source_store.apply_changes(tx, folder.source, changes)
        for file in files:
            meta = {"source": folder.source, "file": asdict(file)}
            item = inbox.envelope(
                "research_file", now, event_id=file.version, name=file.path, meta=meta
            )
            inbox.add(tx, item)
        for path in changes.unreadable:
            message = f"the folder {path} cannot be read, so its PDFs are not seen"
            errors.report(tx, errors.Incident("fund", PDF_WORKFLOW, "poll", message), now)
        if changes.entries:
            source_store.revive_downloads(tx, folder.source, now)
        return len(files)

    return changes, keep


def _read_mailbox(
    library: Library, mailbox: Mailbox, position: str | None
) -> tuple[Letters, _Keep]:
    page = mailbox.read_after(position)
    items = [
        inbox.envelope(
            "email",
            library.clock(),
            blob=library.blobs.put(letter.content),
            name=f"{mailbox.source} {letter.locator}",
            meta={"modified_at": letter.received_at, "locator": letter.locator},
        )
        for letter in page.letters
    ]
    return page, lambda tx: len([inbox.add(tx, item) for item in items])


def _record_failure(tx: Tx, watched: Folder | Mailbox, fault: Exception, now: datetime) -> None:
    pause = (fault.retry_after or _RETRY) if isinstance(fault, Transient | Waiting) else None
    source_store.fail(tx, watched.source, describe(fault), now + (pause or _RETRY_REFUSED))
    workflow = MAIL_WORKFLOW if isinstance(watched, Mailbox) else PDF_WORKFLOW
    severity: errors.Severity = "warning" if pause else "error"
    errors.report(tx, errors.Incident("fund", workflow, "poll", describe(fault), severity), now)


def _read_file(meta: Mapping[str, Any]) -> File:
    listed = meta["file"]
    return File(**listed | {"modified_at": datetime.fromisoformat(listed["modified_at"])})


def locate(library: Library, source: str, blob: str) -> File | None:
    """Where in a folder the bytes of a stored PDF are now."""
    with library.db.connection() as connection:
        files = list(map(_read_file, source_store.read_downloads(connection, blob)))
        versions = [file.version for file in files]
        return source_store.find_copy(connection, source, versions, files[0].path if files else "")


def handle_download(library: Library, folders: Folders, arrival: Arrival) -> Apply:
    """Downloading is an arrival apart from converting, so that no retry downloads again."""
    listed = _read_file(arrival.meta)
    with library.db.connection() as connection:
        # The same bytes may have been listed under an earlier setting of the folder.
        copies = (
            (source, file)
            for source in folders
            if (file := source_store.find_copy(connection, source, [listed.version], listed.path))
        )
        source, file = next(copies, (arrival.meta["source"], listed))
    if file.size_bytes > MAX_PDF_BYTES:
        raise TooLarge(MAX_PDF_BYTES)
    try:
        if source not in folders:
            raise Gone(f"{source} is no longer watched")
        blob = library.blobs.put(folders[source].fetch(file))
    except Gone as fault:
        reason = str(fault)
        return lambda tx: Outcome({"gone": 1}, 1, "skipped", reason)
    except Waiting as fault:
        # Listing can go on working while every download waits, as with a missing scope.
        incident = errors.Incident("fund", PDF_WORKFLOW, "download", str(fault), "warning")
        with library.db.connection() as connection:
            errors.report(connection, incident, library.clock())
        raise

    def apply(tx: Tx) -> Outcome:
        meta = {"source": source, "path": listed.path, "modified_at": listed.modified_at}
        name = PurePosixPath(listed.path).name
        inbox.add(tx, inbox.envelope("pdf", library.clock(), blob=blob, name=name, meta=meta))
        return Outcome({"downloaded": 1}, 1, answer={"blob": blob})

    return apply


def export_beside(library: Library, folders: Folders, message: Message) -> Result:
    """Write `NAME.okf.md` beside the PDF, wherever that has moved to."""
    if not (folder := folders.get(message.payload["source"])):
        return {"written": False, "reason": "its folder is no longer watched"}
    with library.db.connection() as connection:
        stored = store.read_one(connection, message.payload["parcel_id"])
    if not (file := locate(library, folder.source, stored.source_sha256 or "")):
        return {"written": False, "reason": "the PDF has left the folder"}
    path = file.path[: -len(".pdf")] + ".okf.md"
    try:
        written = folder.add(path, stored.text.encode())
    except Uncertain as fault:
        # Adding never overwrites, so it is safe to repeat.
        raise Transient(str(fault)) from None
    reason = {} if written else {"reason": "another file has that name, and was left alone"}
    return {"written": written, "path": path, **reason}
