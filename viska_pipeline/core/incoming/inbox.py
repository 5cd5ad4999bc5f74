"""The inbox table: every arrival is stored here before anything is done with it."""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, claim, jsonb, rows
from viska_pipeline.core.incoming.arrivals import Receipt
from viska_pipeline.core.incoming.undoing import AGAIN, REPLACES
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.parsing.wholeness import says_whole
from viska_pipeline.core.storage.spool import Record

# An index entry holds about 2,700 bytes.
_MAX_ID_CHARS = 500

# A repeat of a parked arrival is a request to try it again.
_AGAIN = "inbox.status IN ('parked', 'dismissed')"
INSERT = f"""
WITH given AS (
    SELECT * FROM jsonb_to_recordset(%s) AS given (
        key text, kind text, source text, event_id text, name text, blob text, meta jsonb,
        sequence_key text, received_at timestamptz, due_at timestamptz, position int
    )
), stored AS (
    INSERT INTO inbox
        (kind, source, event_id, name, body, blob, meta, sequence_key, received_at, due_at)
    SELECT kind, source, event_id, name, (%b::bytea[])[position], blob, meta, sequence_key,
           received_at, due_at
    FROM (SELECT DISTINCT ON (source, event_id) * FROM given) AS once ORDER BY position
    ON CONFLICT (source, event_id) DO UPDATE SET
        repeated_at = excluded.received_at,
        status = CASE WHEN {_AGAIN} THEN 'pending' ELSE inbox.status END,
        attempts = CASE WHEN {_AGAIN} THEN 0 ELSE inbox.attempts END,
        name = CASE WHEN {_AGAIN} THEN excluded.name ELSE inbox.name END,
        meta = CASE WHEN {_AGAIN} THEN excluded.meta ELSE inbox.meta END
    RETURNING source, event_id, id
)
SELECT key, id FROM given JOIN stored USING (source, event_id)
"""

IN_TURN = """
NOT EXISTS (
    SELECT FROM inbox AS earlier
    WHERE earlier.sequence_key = inbox.sequence_key
      AND earlier.status = 'pending' AND earlier.id < inbox.id
)
"""

# Of a row of inbox. A file that was mended and brought again has other bytes, but the same name.
_UNMENDED = """NOT EXISTS (
    SELECT FROM inbox AS later
    WHERE later.kind = inbox.kind AND md5(later.name) = md5(inbox.name) AND later.name <> ''
      AND later.blob IS NOT NULL AND later.id > inbox.id AND later.status = 'done'
)"""
_STUCK = f"""
    FROM incident_items JOIN inbox ON inbox.id = item_id
    WHERE incident_id = obsidian_error_handler.id AND queue = 'inbox'
      AND inbox.status IN ('pending', 'parked') AND {_UNMENDED}
"""


def envelope(
    kind: str,
    now: datetime,
    *,
    body: bytes | None = None,
    blob: str | None = None,
    source: str | None = None,
    event_id: str | None = None,
    name: str = "",
    meta: Mapping[str, Any] | None = None,
    sequence_key: str | None = None,
    due_at: datetime | None = None,
) -> Record:
    """An arrival to store. A file is its own identity; a body with no `event_id` is always new."""
    key = uuid.uuid4().hex
    if blob and not event_id and says_whole(name, meta or {}):
        # The same bytes say more under such a name.
        event_id = f"{blob}:whole"
    if meta and REPLACES in meta:
        event_id = f"{event_id or blob}{AGAIN}"
    if event_id and len(event_id) > _MAX_ID_CHARS:
        event_id = hashlib.sha256(plain(event_id).encode()).hexdigest()
    return {
        "key": key,
        "kind": kind,
        "source": source or kind,
        "event_id": event_id or blob or key,
        "name": name,
        "body": body,
        "blob": blob,
        "meta": meta or {},
        "sequence_key": sequence_key,
        "received_at": now,
        "due_at": due_at or now,
    }


def parameters(envelopes: Sequence[Record]) -> list[Any]:
    numbered = [{**item, "body": None, "position": at} for at, item in enumerate(envelopes, 1)]
    return [jsonb(numbered), [item["body"] for item in envelopes]]


def add(tx: Tx, item: Record) -> int:
    """Store an envelope, and give its inbox id, which for a repeat is the first one's."""
    return int(tx.execute(INSERT, parameters([item])).fetchall()[0][1])


def retry(tx: Tx, inbox_ids: Sequence[int], now: datetime) -> int:
    """Make parked, dismissed or waiting arrivals due now."""
    return tx.execute(
        "UPDATE inbox SET status = 'pending', attempts = 0, due_at = %s"
        f" WHERE id = ANY(%s) AND ({_AGAIN} OR status = 'pending')",
        [now, list(inbox_ids)],
    ).rowcount


def dismiss(tx: Tx, inbox_ids: Sequence[int]) -> int:
    """Take parked arrivals off the operator's list. They keep their bytes and their reason."""
    return tx.execute(
        "UPDATE inbox SET status = 'dismissed', keep_file = false, reported = false"
        " WHERE id = ANY(%s) AND status = 'parked'",
        [list(inbox_ids)],
    ).rowcount


def cancel(tx: Tx, inbox_id: int) -> bool:
    """Keep an arrival from being handled. False if it has been, or another process has it."""
    query = """UPDATE inbox SET status = 'dismissed', reason = 'it was cancelled', reported = false
        WHERE id = %s AND status = 'pending'"""
    with claim(tx, f"inbox:{inbox_id}") as ours:
        return ours and bool(tx.execute(query, [inbox_id]).rowcount)


def wake(tx: Tx, inbox_ids: Sequence[int], now: datetime) -> None:
    """Make waiting arrivals due at once."""
    tx.execute("UPDATE inbox SET due_at = %s WHERE id = ANY(%s)", [now, list(inbox_ids)])


def pull_back(tx: Tx, now: datetime) -> None:
    """After the clock has gone back: only a timer, which was set for later, goes on waiting."""
    tx.execute(
        """UPDATE inbox SET due_at = %(now)s WHERE status = 'pending' AND due_at > %(now)s
            AND (due_at <= received_at OR reason IS NOT NULL)""",
        {"now": now},
    )
    tx.execute("UPDATE inbox SET received_at = %s WHERE received_at > %s", [now, now])


def allow_again(tx: Tx, inbox_id: int) -> None:
    """The same bytes will be a new arrival, and not a duplicate of this one."""
    tx.execute("UPDATE inbox SET event_id = event_id || ':' || id WHERE id = %s", [inbox_id])


def empty(tx: Tx, inbox_ids: list[int], reason: str, now: datetime) -> int:
    """Drop what they said. One that was still to be handled never will be."""
    return tx.execute(
        """update inbox set body = null, meta = '{}', answer = '{}', name = '', reason = %s,
            sequence_key = null, finished_at = coalesce(finished_at, %s),
            status = case when status in ('done', 'duplicate') then status else 'skipped' end
        where id = any(%s)""",
        [reason, now, inbox_ids],
    ).rowcount


def recount(tx: Tx, inbox_ids: Sequence[int | None], outcome: str, instead: str) -> None:
    """Move one row of a receipt to another outcome, for each time that its id is given."""
    tx.execute(
        """UPDATE inbox SET rows = rows || jsonb_build_object(
            %(old)s::text, (rows ->> %(old)s)::int - moved,
            %(new)s::text, coalesce((rows ->> %(new)s)::int, 0) + moved
        ) FROM (
            SELECT id, count(*) AS moved FROM unnest(%(ids)s::bigint[]) AS id GROUP BY 1
        ) AS each
        WHERE inbox.id = each.id AND rows ? %(old)s""",
        {"ids": list(inbox_ids), "old": outcome, "new": instead},
    )


def restate(tx: Tx, inbox_id: int, counts: Mapping[str, int], *, is_done: bool) -> None:
    """The receipt of an arrival that was read again. A skipped one may now be done."""
    tx.execute(
        """UPDATE inbox SET rows = %s, rows_in = %s,
            status = CASE WHEN status = 'skipped' AND %s THEN 'done' ELSE status END
        WHERE id = %s""",
        [jsonb(counts), sum(counts.values()), is_done, inbox_id],
    )


def annotate(tx: Tx, inbox_id: int, meta: Mapping[str, Any]) -> None:
    """Add to what its handler is told."""
    tx.execute("UPDATE inbox SET meta = meta || %s WHERE id = %s", [jsonb(meta), inbox_id])


def revive(tx: Tx, inbox_ids: Sequence[int], now: datetime) -> None:
    """Make skipped arrivals due again."""
    tx.execute(
        "UPDATE inbox SET status = 'pending', attempts = 0, due_at = %s"
        " WHERE id = ANY(%s) AND status = 'skipped'",
        [now, list(inbox_ids)],
    )


def replace_file(tx: Tx, digest: str, other: str | None) -> list[int]:
    """Their event ids stay, so the original is still a duplicate if it comes again."""
    query = "UPDATE inbox SET blob = %s WHERE blob = %s RETURNING id"
    return [each for (each,) in tx.execute(query, [other, digest])]


def replace_body(tx: Tx, inbox_id: int, body: bytes) -> None:
    tx.execute("UPDATE inbox SET body = %s WHERE id = %s", [body, inbox_id])


def release_files(tx: Tx, inbox_ids: Sequence[int]) -> None:
    """Let files that were kept in the landing folder be cleared from it."""
    tx.execute("UPDATE inbox SET keep_file = false WHERE id = ANY(%s)", [list(inbox_ids)])


def receipt(tx: Tx, inbox_id: int) -> Receipt:
    query = "SELECT id, name, status, rows_in, rows, reason, answer FROM inbox WHERE id = %s"
    return Receipt(**rows(tx, query, [inbox_id])[0])


def list_refused(tx: Tx, kinds: Sequence[str]) -> list[str]:
    """The parked arrivals that are still to be mended, newest first, each with its reason."""
    query = f"""SELECT id, CASE WHEN blob IS NOT NULL THEN name END, reason FROM inbox
        WHERE status = 'parked' AND kind = ANY(%s) AND {_UNMENDED} ORDER BY id DESC"""
    return [
        f"{name} (arrival {inbox_id}): {reason}" if name else f"arrival {inbox_id}: {reason}"
        for inbox_id, name, reason in tx.execute(query, [list(kinds)])
    ]


def close_incidents(tx: Tx, now: datetime) -> None:
    """Close those whose arrivals have all gone through. The others name a file that has not."""
    ours = """node IN ('parked', 'retrying') AND id IN (
        SELECT incident_id FROM incident_items WHERE queue = 'inbox'
    )"""
    note = "Its arrivals have since been handled, replaced or dismissed."
    errors.close_where(tx, f"{ours} AND NOT EXISTS (SELECT {_STUCK})", [], note, now)
    named = f"""SELECT id, (
        SELECT name || ': ' || reason {_STUCK} AND blob IS NOT NULL AND name <> ''
        ORDER BY inbox.id DESC LIMIT 1
    ) FROM obsidian_error_handler WHERE status = 'OPEN' AND {ours}"""
    for incident_id, message in tx.execute(named).fetchall():
        if message:
            errors.reword(tx, incident_id, message)
