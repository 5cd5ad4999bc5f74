"""Takes an arrival back, by its kind's own undo."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime

from viska_pipeline.core.database.db import Tx, jsonb, lock, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival, Kind, Undone

# In an arrival's meta: the receipt to undo in the transaction that lands this one.
REPLACES = "replaces"
# Ends such an arrival's event id, as the file's own stays with the reading that stands.
AGAIN = ":again"
# The receipt that it replaces, any that a refused one was to replace, and the file's own.
_EARLIER = """
WITH RECURSIVE replaced (id) AS (
    SELECT %(replaces)s::bigint
    UNION SELECT (meta ->> 'replaces')::bigint FROM inbox JOIN replaced USING (id)
) SELECT id, kind FROM inbox WHERE status <> 'undone' AND id <> %(id)s AND id = ANY(ARRAY(
    SELECT id FROM replaced
    UNION SELECT id FROM inbox WHERE source = %(source)s AND event_id = %(own)s
)) ORDER BY id DESC
"""
_SUCCEED = """
UPDATE inbox SET event_id = CASE WHEN EXISTS (
    SELECT FROM inbox WHERE source = %(source)s AND event_id = %(own)s AND id <> %(id)s
) THEN event_id || ':' || id ELSE %(own)s END WHERE id = %(id)s
"""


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
                _say_taken_back(arrival["rows_in"]),
                jsonb({"undone": asdict(undone)}),
                now,
                inbox_id,
            ],
        )
    return undone


def _say_taken_back(count: int) -> str:
    few = {0: "it had brought no rows", 1: "its one row was taken back"}
    return few.get(count, f"its {count:,} rows were taken back")


def make_way(tx: Tx, kinds: Mapping[str, Kind], arrival: Arrival, now: datetime) -> None:
    """Undo a file's earlier readings, so that it is a duplicate of this one if it comes again."""
    own = arrival.event_id.removesuffix(AGAIN)
    given = {**arrival.meta, "id": arrival.id, "source": arrival.source, "own": own}
    for earlier, kind in tx.execute(_EARLIER, given).fetchall():
        if kind in kinds and kinds[kind].undo:
            undo(tx, kinds, earlier, now)
    tx.execute(_SUCCEED, given)


def preview(tx: Tx, kinds: Mapping[str, Kind], inbox_id: int, now: datetime) -> Undone:
    """The undo itself, rolled back, so that the two cannot differ."""
    with tx.transaction(force_rollback=True):
        return undo(tx, kinds, inbox_id, now)
