"""The files kept with a deal. Their bytes are in the file store, which a backup holds whole."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows

MAX_BYTES = 50 * 2**20
"""Deals: one document."""
NAMES = "select blob, name from deal_documents"


def list_of(tx: Tx, deal_id: int) -> list[dict[str, Any]]:
    return rows(tx, "select * from deal_documents where deal_id = %s order by 1", [deal_id])


def add(tx: Tx, deal_id: int, buyer_id: int | None, name: str, blob: str, now: datetime) -> None:
    """The same file again replaces its earlier entry."""
    tx.execute("delete from deal_documents where deal_id = %s and blob = %s", [deal_id, blob])
    tx.execute(
        """insert into deal_documents (deal_id, buyer_id, name, blob, added_at)
        values (%s, (select buyer_id from buyers where buyer_id = %s), %s, %s, %s)""",
        [deal_id, buyer_id, name, blob, now],
    )


def set_aside(tx: Tx, deal_id: int, document_id: int, *, removed: bool) -> None:
    query = "update deal_documents set removed = %s where deal_id = %s and document_id = %s"
    tx.execute(query, [removed, deal_id, document_id])


def replace_file(tx: Tx, digest: str, other: str) -> None:
    tx.execute("update deal_documents set blob = %s where blob = %s", [other, digest])
