"""Moves a scan to Drive's trash, once its filings are complete and Viska holds its own copy."""

from datetime import datetime, timedelta
from functools import partial

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Message, Stop
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.realestate.filings import store
from viska_pipeline.realestate.filings.settings import EXTRACTOR

CHANNEL = "drive_trash"
_GRACE = timedelta(days=7)


def queue(tx: Tx, now: datetime) -> int:
    add = partial(outbox.add, tx, CHANNEL, due_at=now, expires_at=now + _GRACE)
    return sum(
        bool(add({"key": file["key"], "drive_id": file["drive_id"]}, key=f"trash:{file['key']}"))
        for file in store.list_finished_downloads(tx)
    )


def gate(blobs: Blobs, tx: Tx, message: Message) -> Stop | None:
    finished = store.list_finished_downloads(tx, message.payload["key"])
    if not finished:
        return Stop("its filing is no longer complete")
    return None if blobs.exists(finished[0]["blob"]) else Stop("Viska's own copy is missing")


def note(tx: Tx, message: Message, status: str, now: datetime) -> None:
    if status == "sent":
        query = "update filing_downloads set trashed_at = %s where key = %s"
        tx.execute(query, [now, message.payload["key"]])
        events.count(tx, EXTRACTOR, {"drive_files_deleted": 1}, now)
