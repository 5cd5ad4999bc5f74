"""Pulls, the chunks that they are made of, and each ZIP's current deeds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.buyers.deeds.rows import Deed, Reading
from viska_pipeline.realestate.buyers.deeds.rules import Decision, Pull
from viska_pipeline.realestate.geo import zips

# Finished pulls that did not land, and that neither a person nor a later pull has settled.
UNSETTLED = """
SELECT pull_id, zip, deeds, started_at, reason FROM deed_pulls AS failed
WHERE status IN ('held', 'incomplete', 'empty') AND NOT EXISTS (
    SELECT FROM deed_pulls
    WHERE zip = failed.zip AND status = 'current' AND whole AND applied_at > failed.last_chunk_at
)"""


class Source(NamedTuple):
    """A chunk as the inbox holds it."""

    inbox_id: int
    kind: str
    name: str
    body: bytes | None
    blob: str | None


def _pulls(tx: Tx, condition: str, *params: object, order: str = "pull_id") -> list[Pull]:
    query = f"""
        SELECT pull_id, zip, batch_id, expected_chunks, status, reason, deeds, started_at,
               last_chunk_at, whole,
               ARRAY(SELECT digest FROM deed_chunks WHERE pull_id = pull.pull_id),
               (SELECT max(number) FROM deed_chunks WHERE pull_id = pull.pull_id)
        FROM deed_pulls AS pull WHERE {condition} ORDER BY {order}
    """
    return [Pull(*row) for row in tx.execute(query, params)]


def get_pull(tx: Tx, pull_id: int) -> Pull | None:
    return next(iter(_pulls(tx, "pull_id = %s", pull_id)), None)


def list_in_use(tx: Tx, code: str) -> list[Pull]:
    return _pulls(tx, "zip = %s AND status = 'current'", code, order="turn")


def list_applied(tx: Tx, code: str) -> list[Pull]:
    """The last whole pull that was applied and not undone, and those applied since."""
    found = _pulls(tx, "zip = %s AND status IN ('current', 'replaced')", code, order="turn")
    return found[max((at for at, pull in enumerate(found) if pull.whole), default=0) :]


def list_of_arrival(tx: Tx, inbox_id: int) -> list[Pull]:
    return _pulls(tx, "pull_id IN (SELECT pull_id FROM deed_chunks WHERE inbox_id = %s)", inbox_id)


def find_pull(tx: Tx, code: str, batch_id: str | None) -> Pull | None:
    """The batch of that name, or the nameless pull that is still gathering."""
    condition = "zip = %s AND batch_id IS NOT DISTINCT FROM %s AND (%s OR status = 'gathering')"
    return next(iter(_pulls(tx, condition, code, batch_id, batch_id is not None)), None)


def list_gathering(tx: Tx) -> list[Pull]:
    """Leaves out a pull whose ZIP has a chunk that still waits in the inbox."""
    return _pulls(
        tx,
        "status = 'gathering' AND NOT EXISTS"
        " (SELECT FROM inbox WHERE status = 'pending' AND sequence_key = 'deeds:' || zip)",
    )


def start_pull(tx: Tx, code: str, batch_id: str | None, at: datetime, whole: bool = True) -> int:
    query = """
        INSERT INTO deed_pulls (zip, county, state, batch_id, started_at, last_chunk_at, whole)
        VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING pull_id
    """
    county = zips.require_county_of(code)[1]
    return int(value(tx, query, [code, *county, batch_id, at, at, whole]))


def get_chunk_digest(tx: Tx, pull_id: int, number: int | None) -> str | None:
    query = "SELECT digest FROM deed_chunks WHERE pull_id = %s AND number = %s"
    digest: str | None = value(tx, query, [pull_id, number])
    return digest


def add_chunk(
    tx: Tx, pull_id: int, digest: str, number: int | None, expected: int | None, arrival: Arrival
) -> Pull:
    tx.execute(
        "INSERT INTO deed_chunks (pull_id, digest, number, inbox_id) VALUES (%s, %s, %s, %s)",
        [pull_id, digest, number, arrival.id],
    )
    tx.execute(
        "UPDATE deed_pulls SET expected_chunks = coalesce(%s, expected_chunks),"
        " last_chunk_at = greatest(last_chunk_at, %s) WHERE pull_id = %s",
        [expected, arrival.received_at, pull_id],
    )
    return _pulls(tx, "pull_id = %s", pull_id)[0]


def list_sources(tx: Tx, pull_id: int) -> list[Source]:
    query = """
        SELECT id, kind, name, body, blob FROM deed_chunks JOIN inbox ON id = inbox_id
        WHERE pull_id = %s ORDER BY number, id
    """
    return [Source(*row) for row in tx.execute(query, [pull_id])]


def add_problems(tx: Tx, inbox_id: int, readings: Sequence[Reading]) -> None:
    with tx.cursor().copy(
        "COPY deed_problems (inbox_id, row_number, kept, reason) FROM STDIN"
    ) as to:
        for number, (deed, problem) in enumerate(readings, 1):
            if problem:
                to.write_row((inbox_id, number, deed is not None, plain(problem)))


def set_status(tx: Tx, pull_id: int, decision: Decision, deeds: int | None) -> None:
    tx.execute(
        "UPDATE deed_pulls SET status = %s, reason = %s, deeds = %s WHERE pull_id = %s",
        [*decision, deeds, pull_id],
    )


_COPY = f"COPY zip_buyers (pull_id, inbox_id, {', '.join(Deed._fields)}) FROM STDIN (FORMAT BINARY)"
_TYPES = (
    *("int8", "int8", "text", "text", "text", "text", "text", "text", "date", "int8"),
    *("float8", "float8", "int4", "int4", "int8", "float8", "float8", "text[]", "text[]"),
)


def load_deeds(tx: Tx, code: str) -> dict[int, Deed]:
    query = f"SELECT deed_id, {', '.join(Deed._fields)} FROM zip_buyers WHERE zip = %s ORDER BY 1"
    return {deed_id: Deed(*facts) for deed_id, *facts in tx.execute(query, [code])}


def count_deeds(tx: Tx, codes: list[str]) -> int:
    return int(value(tx, "SELECT count(*) FROM zip_buyers WHERE zip = ANY(%s)", [codes]))


def clear(tx: Tx, code: str) -> None:
    tx.execute("DELETE FROM zip_buyers WHERE zip = %s", [code])
    tx.execute(
        "UPDATE deed_pulls SET status = 'replaced' WHERE zip = %s AND status = 'current'", [code]
    )


def write(
    tx: Tx, pull: Pull, deeds: Sequence[tuple[int, Deed]], outdone: list[int], now: datetime
) -> int:
    """Put a pull in use. Each deed comes with the arrival that brought it."""
    if outdone:
        tx.execute(
            """WITH gone AS (DELETE FROM zip_buyers WHERE deed_id = ANY(%s) RETURNING pull_id)
            UPDATE deed_pulls SET deeds = deeds - lost
            FROM (SELECT pull_id AS id, count(*) AS lost FROM gone GROUP BY 1) AS each
            WHERE pull_id = id""",
            [outdone],
        )
    cursor = tx.cursor()
    with cursor.copy(_COPY) as to:
        to.set_types(_TYPES)
        for inbox_id, deed in deeds:
            to.write_row((pull.pull_id, inbox_id, *deed))
    tx.execute(
        "UPDATE deed_pulls SET status = 'current', reason = NULL, deeds = %s, applied_at = %s,"
        " whole = %s, turn = nextval('deed_turns') WHERE pull_id = %s",
        [len(deeds), now, pull.whole, pull.pull_id],
    )
    return cursor.rowcount


def outdate_held(tx: Tx, newer: Pull) -> None:
    tx.execute(
        """UPDATE deed_pulls SET status = 'outdated', reason = %s
        WHERE zip = %s AND status = 'held' AND started_at < %s""",
        [f"pull {newer.pull_id} began later and is in use", newer.zip, newer.started_at],
    )


def take_back(tx: Tx, pull_ids: list[int], inbox_id: int) -> None:
    tx.execute(
        """WITH gone AS (DELETE FROM deed_chunks WHERE pull_id = ANY(%s) RETURNING inbox_id)
        DELETE FROM deed_problems WHERE inbox_id = %s OR inbox_id IN (TABLE gone)""",
        [pull_ids, inbox_id],
    )
    query = "UPDATE deed_pulls SET status = 'undone', reason = NULL WHERE pull_id = ANY(%s)"
    tx.execute(query, [pull_ids])


def describe_pulls(tx: Tx, code: str | None) -> list[dict[str, Any]]:
    query = """
        SELECT pull_id, zip, status, whole, deeds, batch_id, started_at, reason FROM deed_pulls
        WHERE zip = coalesce(%s, zip) ORDER BY status = 'held' DESC, pull_id DESC LIMIT 500
    """
    return rows(tx, query, [code])


def list_unsettled(tx: Tx) -> list[dict[str, Any]]:
    return rows(tx, f"{UNSETTLED} ORDER BY zip, pull_id")


def list_unbalanced_zips(tx: Tx) -> list[str]:
    """ZIPs whose rows are not exactly those of their pulls in use."""
    query = """
        SELECT DISTINCT zip
        FROM (SELECT zip, pull_id, count(*) AS found FROM zip_buyers GROUP BY 1, 2) AS stored
        FULL JOIN (SELECT * FROM deed_pulls WHERE status = 'current') AS pull USING (zip, pull_id)
        WHERE coalesce(found, 0) IS DISTINCT FROM deeds ORDER BY zip
    """
    return [code for (code,) in tx.execute(query)]
