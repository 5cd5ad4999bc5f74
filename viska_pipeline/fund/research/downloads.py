"""Fetches a watched folder's PDFs, and writes their parcels back beside them."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Transient, Uncertain, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.outgoing.courier import Message, Result
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.fund.research import source_store, sources, store
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.sources import PDF_WORKFLOW, File, Folder, Gone

Folders = Mapping[str, Folder]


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
    if file.size_bytes > sources.MAX_PDF_BYTES:
        raise TooLarge(sources.MAX_PDF_BYTES)
    try:
        if source not in folders:
            raise Gone(f"{source} is no longer watched")
        blob = library.blobs.put(folders[source].fetch(file))
    except Gone as fault:
        reason = str(fault)
        return lambda tx: Outcome({"gone": 1}, 1, "skipped", reason)
    except Waiting as fault:
        # Listing can go on working while every download waits, as with a missing scope.
        library.report(PDF_WORKFLOW, "download", str(fault), "warning")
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
    stored = library.db.call(store.read_one, message.payload["parcel_id"])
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
