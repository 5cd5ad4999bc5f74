"""Takes an arrival back, by its kind's own undo."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime

from viska_pipeline.core.database.db import Tx, jsonb, lock, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind, Undone

# In an arrival's meta: the receipt to undo in the transaction that lands this one.
REPLACES = "replaces"


def undo(tx: Tx, kinds: Mapping[str, Kind], inbox_id: int, now: datetime) -> Undone:
    """All or nothing. The file stays stored, and the same bytes will be a new arrival."""
    with tx.transaction():
        # Its handler holds this for as long as it runs.
        lock(tx, f"inbox:{inbox_id}")
        query = "SELECT kind, status, rows_in FROM inbox WHERE id = %s"
        if not (found := rows(tx, query, [inbox_id])):
            raise Refused(f"there is no receipt {inbox_id}")
        arrival = found[0]
        if arrival["status"] == "undone":
            raise Refused(f"receipt {inbox_id} has already been undone")
        kind = kinds.get(arrival["kind"])
        if not (kind and kind.undo):
            able = ", ".join(name for name, each in kinds.items() if each.undo) or "nothing here"
            raise Refused(f"receipt {inbox_id} is for {arrival['kind']}; only {able} can be undone")
        undone = kind.undo(tx, inbox_id)
        undone = Undone({name: n for name, n in undone.counts.items() if n}, undone.notes)
        tx.execute(
            """UPDATE inbox SET status = 'undone', rows = '{}', rows_in = 0, reason = %s,
                answer = %s, finished_at = %s, keep_file = false, reported = false,
                event_id = event_id || ':' || id
            WHERE id = %s""",
            [
                f"its {arrival['rows_in']:,} row(s) were taken back",
                jsonb({"undone": asdict(undone)}),
                now,
                inbox_id,
            ],
        )
    return undone


def preview(tx: Tx, kinds: Mapping[str, Kind], inbox_id: int, now: datetime) -> Undone:
    """The undo itself, rolled back, so that the two cannot differ."""
    with tx.transaction(force_rollback=True):
        return undo(tx, kinds, inbox_id, now)
