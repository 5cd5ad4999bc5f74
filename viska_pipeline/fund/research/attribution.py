"""Keeps `okf_parcels.source`: one per house, and the manager's word before the reader's."""

import re
from collections.abc import Sequence

from viska_pipeline.core.database.db import Tx, lock, value
from viska_pipeline.fund.research.houses import UNKNOWN
from viska_pipeline.fund.research.parcel import Parcel
from viska_pipeline.fund.research.publisher import find_publisher

_LOCK = "research:publishers"

_SAME_HOUSE = """
SELECT coalesce(source_as_read, source) FROM okf_parcels
WHERE marks && %s AND status = 'stable' AND coalesce(source_as_read, source) <> 'unknown' LIMIT 1
"""

_SETTLE = """
UPDATE okf_parcels AS parcel
SET source = coalesce(said, as_read), source_as_read = CASE WHEN said <> as_read THEN as_read END
FROM (
    SELECT parcel_id, coalesce(source_as_read, source) AS as_read, (
        SELECT value FROM research_corrections AS one
        WHERE field = 'publisher' AND withdrawn_at IS NULL
            AND (one.document_id = note.document_id OR one.marks && note.marks)
        ORDER BY one.document_id = note.document_id DESC, correction_id DESC LIMIT 1
    ) AS said
    FROM okf_parcels AS note WHERE document_id = %s OR marks && %s
) AS found
WHERE parcel.parcel_id = found.parcel_id AND parcel.source <> coalesce(said, as_read)
RETURNING document_id
"""


def read_marks(parcel: Parcel, *, from_body: bool) -> list[str]:
    """Another producer's parcel states no marks, but its body may show them."""
    stated = parcel.meta.get("publisher_marks")
    if isinstance(stated, list):
        return [mark for mark in stated if isinstance(mark, str) and mark.isascii()][:20]
    if not from_body:
        return []
    pages = re.split(r"<!-- page (?!1 )\d+ -->", parcel.body.replace("\\", ""))
    return list(find_publisher(pages, {}).marks)


def attribute(tx: Tx, parcel: Parcel, document_id: str, source: str) -> None:
    """Give a parcel that has just been stored the source that its house already goes by."""
    if parcel.fields["source_kind"] != "broker":
        return
    is_foreign = not parcel.contract.startswith("viska-")
    marks = read_marks(parcel, from_body=source == UNKNOWN and is_foreign)
    if not marks and document_id == parcel.parcel_id:
        return
    lock(tx, _LOCK)
    if marks:
        # A firm that is only named somewhere in a note has not signed it.
        telling = [mark for mark in marks if source != UNKNOWN or mark.startswith("mail:")]
        tx.execute(
            "UPDATE okf_parcels SET source = %s, marks = %s WHERE parcel_id = %s",
            [value(tx, _SAME_HOUSE, [telling]) or source, marks, parcel.parcel_id],
        )
    tx.execute(_SETTLE, [document_id, []])


def are_two_houses(tx: Tx, parcel_id: str, source: str) -> bool:
    """Whether both the source and the one that a note was read as sign other notes on file."""
    query = """
        SELECT count(DISTINCT coalesce(other.source_as_read, other.source)) = 2
        FROM okf_parcels AS note JOIN okf_parcels AS other
            ON other.document_id <> note.document_id AND other.marks <> '{}'
            AND coalesce(other.source_as_read, other.source)
                IN (%s, nullif(coalesce(note.source_as_read, note.source), 'unknown'))
        WHERE note.parcel_id = %s
    """
    return bool(value(tx, query, [source, parcel_id]))


def settle(tx: Tx, document_id: str, marks: Sequence[list[str]]) -> int:
    """Apply what now stands to a document and those with any of the marks. Counts others moved."""
    lock(tx, _LOCK)
    moved = tx.execute(_SETTLE, [document_id, [mark for each in marks for mark in each]])
    return len({each for (each,) in moved} - {document_id})
