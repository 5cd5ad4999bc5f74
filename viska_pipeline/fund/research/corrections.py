"""What the manager has said of a note. It is kept beside the parcel, and outranks the reader."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research import attribution, houses, store

FIELDS = {
    "publisher": "publisher",
    "subject": "subject",
    "rating": "rating",
    "stance": "stance",
    "prior_rating": "earlier rating",
    "target": "target",
    "prior_target": "earlier target",
}
NONE = "none"
"""The value that says: the note gives none."""

_WITHDRAW = """
UPDATE research_corrections SET withdrawn_at = %s
WHERE document_id = %s AND field = ANY(%s) AND withdrawn_at IS NULL RETURNING marks
"""


def read_standing(tx: Tx, document_id: str) -> dict[str, str]:
    query = (
        "SELECT field, value FROM research_corrections"
        " WHERE document_id = %s AND withdrawn_at IS NULL ORDER BY correction_id"
    )
    return dict(tx.execute(query, [document_id]).fetchall())


def record(
    tx: Tx, note: store.Stored, said: Mapping[str, str], now: datetime, *, remember: bool = True
) -> int:
    """Replace what was said of those fields. Gives how many other notes changed publisher."""
    marks: list[str] = []
    if publisher := said.get("publisher"):
        if note.parcel.fields["source_kind"] != "broker":
            raise Refused("a post's publisher is its address, and cannot be corrected")
        if remember and publisher != houses.UNKNOWN:
            marks = value(
                tx, "SELECT marks FROM okf_parcels WHERE parcel_id = %s", [note.parcel_id]
            )
            marks = marks or attribution.read_marks(note.parcel, from_body=True)
            marks = [*marks, houses.mark(publisher.replace("-", " "))]
    replaced = _withdraw(tx, note.document_id, list(said), now)
    tx.cursor().executemany(
        "INSERT INTO research_corrections (document_id, field, value, marks, said_at)"
        " VALUES (%s, %s, %s, %s, %s)",
        [
            (note.document_id, field, text, sorted({*marks}) if field == "publisher" else [], now)
            for field, text in said.items()
        ],
    )
    return attribution.settle(tx, note.document_id, [marks, *replaced])


def withdraw(tx: Tx, document_id: str, fields: Sequence[str], now: datetime) -> int:
    """Let the reader's word stand again. Gives how many other notes changed publisher."""
    if not (withdrawn := _withdraw(tx, document_id, fields, now)):
        raise Refused("there is no such correction of that note")
    return attribution.settle(tx, document_id, withdrawn)


def _withdraw(tx: Tx, document_id: str, fields: Sequence[str], now: datetime) -> list[list[str]]:
    lock(tx, f"correction:{document_id}")
    return [marks for (marks,) in tx.execute(_WITHDRAW, [now, document_id, list(fields)])]


def tell(tx: Tx, parcel_id: str) -> Iterator[str]:
    """For `viska why`: what was said of a note, and of another from which its publisher came."""
    query = """
        SELECT one.*, one.document_id = note.document_id AS is_own,
            coalesce(note.source_as_read, note.source) AS as_read
        FROM okf_parcels AS note JOIN research_corrections AS one
            ON one.document_id = note.document_id
            OR one.marks && note.marks AND withdrawn_at IS NULL AND value = note.source
        WHERE parcel_id = %s ORDER BY correction_id
    """
    for one in rows(tx, query, [parcel_id]):
        step = f"{one['said_at']:%Y-%m-%d %H:%M} UTC the manager said: "
        step += f"{FIELDS[one['field']]} {one['value']}"
        if one["field"] == "publisher" and one["as_read"] != one["value"]:
            step += f" (read as {one['as_read']})"
        if not one["is_own"]:
            step += f", of {one['document_id']}, which has the same marks"
        if one["withdrawn_at"]:
            step += f"; withdrawn {one['withdrawn_at']:%Y-%m-%d %H:%M} UTC"
        yield step
