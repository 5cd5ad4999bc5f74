"""The operator's notes. Their foreign key carries them through a merge, and holds off an undo."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads.corrections import require

MAX_CHARACTERS = 5000
"""Leads: characters of a note."""


def add(tx: Tx, lead_id: int, body: str, now: datetime) -> None:
    if not 0 < len(body := body.strip()) <= MAX_CHARACTERS:
        raise Refused(f"write a note of 1 to {MAX_CHARACTERS:,} characters")
    require(tx, lead_id)
    query = "insert into lead_notes (lead_id, body, written_at) values (%s, %s, %s)"
    tx.execute(query, [lead_id, body, now])


def remove(tx: Tx, note_id: int) -> None:
    tx.execute("delete from lead_notes where note_id = %s", [note_id])


def move(tx: Tx, note_ids: list[int], from_id: int, to_id: int) -> int:
    query = "update lead_notes set lead_id = %s where lead_id = %s and note_id = any(%s)"
    return tx.execute(query, [to_id, from_id, note_ids]).rowcount


def read(tx: Tx, lead_id: int) -> list[dict[str, Any]]:
    return rows(tx, "select * from lead_notes where lead_id = %s order by note_id desc", [lead_id])
