"""The SQL for parcels, their bodies and their figures."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research import attribution
from viska_pipeline.fund.research.conformance import find_faults, read_parcel
from viska_pipeline.fund.research.parcel import Parcel, split_body

# Postgres keeps no word positions past 16,383, and phrase search needs them.
_SEARCH_CHARACTERS = 60_000

_SELECT = """
SELECT parcel_id, document_id, revision, superseded_by, source_sha256, sha256,
       frontmatter || coalesce(body, '') AS text
FROM okf_parcels LEFT JOIN okf_bodies USING (parcel_id)
"""

_CURRENT = "status = 'stable' AND (NOT %s OR stored_at > now() - interval '1 day')"
_MINTED = "starts_with(extraction_contract, 'viska-')"
_COUNTED = """strpos(frontmatter, '"page_letters": [') > 0"""
# Producers differ in how they make a post's id, but not in the message or the address it had.
_SAME_POST = """
SELECT {1} FROM okf_parcels WHERE source_kind = 'substack' AND status = 'stable' AND {0}
AND (origin = %(origin)s AND strpos(origin, '@') > 0
     OR resource = %(resource)s AND title = %(title)s)
ORDER BY stored_at LIMIT 1
"""

_INSERT = """
WITH parcel AS (
    INSERT INTO okf_parcels (
        parcel_id, document_id, revision, title, description, resource, source, source_kind,
        source_tier, origin, report_date, published, truncated, extraction_contract, frontmatter,
        sha256, source_sha256, batch_date, inbox_id
    ) VALUES (
        %(parcel_id)s, %(document_id)s, %(revision)s, %(title)s, %(description)s, %(resource)s,
        %(source)s, %(source_kind)s, %(source_tier)s, %(origin)s, %(report_date)s, %(published)s,
        %(truncated)s, %(contract)s, %(frontmatter)s, %(sha256)s, %(source_sha256)s,
        %(batch_date)s, %(inbox_id)s
    )
), body AS (
    INSERT INTO okf_bodies VALUES (%(parcel_id)s, %(body)s)
), figures AS (
    INSERT INTO okf_figures
    SELECT %(parcel_id)s, * FROM unnest(%(pages)s::int[], %(paths)s::text[], %(blobs)s::text[])
)
INSERT INTO okf_search
SELECT %(parcel_id)s, start, length,
       setweight(to_tsvector('english', okf_prose(%(title)s::text)), 'A')
       || to_tsvector('english', okf_prose(substr(%(body)s::text, start + 1, length)))
FROM unnest(%(starts)s::int[], %(lengths)s::int[]) AS stretch (start, length)
"""


class StoredFigure(NamedTuple):
    page: int
    path: str
    sha256: str


@dataclass(frozen=True)
class Provenance:
    """What is known about a parcel and stays out of its bytes."""

    batch_date: date
    inbox_id: int | None
    source_sha256: str | None
    figures: Sequence[StoredFigure]
    source: str | None = None
    """Viska's slug for a broker that an adopted parcel spells otherwise."""


@dataclass(frozen=True)
class Stored:
    parcel_id: str
    document_id: str
    revision: int
    superseded_by: str | None
    source_sha256: str | None
    sha256: str
    text: str

    @property
    def parcel(self) -> Parcel:
        return read_parcel(self.text.encode())

    def find_faults(self) -> list[str]:
        data = self.text.encode()
        is_intact = hashlib.sha256(data).hexdigest() == self.sha256
        return find_faults(data) + ([] if is_intact else ["bytes: not those that were stored"])


def insert(tx: Tx, parcel: Parcel, document_id: str, revision: int, known: Provenance) -> None:
    stretches = split_body(parcel.body, _SEARCH_CHARACTERS)
    tx.execute(
        _INSERT,
        {
            "published": None,
            **parcel.fields,
            **vars(known),
            "source": known.source or parcel.fields["source"],
            "document_id": document_id,
            "revision": revision,
            "truncated": parcel.truncated,
            "contract": parcel.contract,
            "frontmatter": parcel.frontmatter,
            "sha256": hashlib.sha256(parcel.to_bytes()).hexdigest(),
            "body": parcel.body,
            "pages": [figure.page for figure in known.figures],
            "paths": [figure.path for figure in known.figures],
            "blobs": [figure.sha256 for figure in known.figures],
            "starts": [start for start, _ in stretches],
            "lengths": [length for _, length in stretches],
        },
    )
    attribution.attribute(tx, parcel, document_id, known.source or parcel.fields["source"])


def deprecate(tx: Tx, parcel_id: str, successor_id: str, day: date) -> None:
    tx.execute(
        "UPDATE okf_parcels SET status = 'deprecated', superseded_by = %s, superseded_date = %s"
        " WHERE parcel_id = %s",
        [successor_id, day, parcel_id],
    )


def read_revisions(tx: Tx, document_id: str) -> list[Stored]:
    query = f"{_SELECT} WHERE document_id = %s ORDER BY revision"
    return [Stored(**row) for row in rows(tx, query, [document_id])]


def find_same_post(tx: Tx, post: Parcel) -> str | None:
    """A forward can lose the post's id. Its address and title still name the document."""
    if adopted := value(tx, _SAME_POST.format(f"NOT {_MINTED}", "document_id"), post.fields):
        return str(adopted)
    found = rows(
        tx,
        "SELECT document_id FROM okf_parcels WHERE resource = %s AND title = %s"
        " AND (%s OR strpos(frontmatter, '\"post_id\": ') = 0) ORDER BY stored_at LIMIT 1",
        [post.fields["resource"], post.fields["title"], "post_id" not in post.meta],
    )
    return found[0]["document_id"] if found else None


def find_minted_post(tx: Tx, post: Parcel) -> str | None:
    """Viska's own parcel of a post that another producer has made one of too."""
    found: str | None = value(tx, _SAME_POST.format(_MINTED, "parcel_id"), post.fields)
    return found


def attach_original(tx: Tx, parcel_id: str, blob: str) -> None:
    """Give an adopted parcel its PDF."""
    tx.execute("UPDATE okf_parcels SET source_sha256 = %s WHERE parcel_id = %s", [blob, parcel_id])


def read_stored(tx: Tx, parcel_id: str) -> Stored | None:
    found = rows(tx, f"{_SELECT} WHERE parcel_id = %s", [parcel_id])
    return Stored(**found[0]) if found else None


def read_one(tx: Tx, parcel_id: str) -> Stored:
    """The `sha1:` may be left off."""
    wanted = "sha1:" + parcel_id.strip().lower().removeprefix("sha1:")
    if found := read_stored(tx, wanted):
        return found
    raise Refused(f"there is no parcel {parcel_id}")


def read_current(tx: Tx, *, only_recent: bool = False) -> Iterator[Stored]:
    """A few at a time, so that memory does not grow with the library."""
    query = f"SELECT parcel_id FROM okf_parcels WHERE {_CURRENT} ORDER BY parcel_id"
    ids = [parcel_id for (parcel_id,) in tx.execute(query, [only_recent])]
    for at in range(0, len(ids), 100):
        query = f"{_SELECT} WHERE parcel_id = ANY(%s) ORDER BY parcel_id"
        yield from (Stored(**row) for row in rows(tx, query, [ids[at : at + 100]]))


def read_counted(tx: Tx, *, only_recent: bool) -> Iterator[tuple[str, dict[str, Any], str]]:
    """The id, `source_meta` and body of each current parcel that states its pages' letters."""
    query = f"SELECT parcel_id FROM okf_parcels WHERE {_CURRENT} AND {_MINTED} AND {_COUNTED}"
    ids = [parcel_id for (parcel_id,) in tx.execute(query, [only_recent])]
    query = (
        "SELECT parcel_id, substring(frontmatter FROM '(?n)^source_meta: (.*)$'), body"
        " FROM okf_parcels JOIN okf_bodies USING (parcel_id) WHERE parcel_id = ANY(%s)"
    )
    for at in range(0, len(ids), 100):
        for parcel_id, meta, body in tx.execute(query, [ids[at : at + 100]]).fetchall():
            yield parcel_id, json.loads(meta), body


def list_outdated(tx: Tx, contracts: Sequence[str]) -> list[str]:
    """The current parcels that Viska made of a PDF under none of these contracts, newest first."""
    query = f"""
        SELECT parcel_id FROM okf_parcels
        WHERE status = 'stable' AND source_kind = 'broker' AND {_MINTED}
          AND source_sha256 IS NOT NULL AND extraction_contract <> ALL(%s)
          AND NOT starts_with(extraction_contract, 'viska-mail/')
        ORDER BY stored_at DESC, parcel_id
    """
    return [parcel_id for (parcel_id,) in tx.execute(query, [list(contracts)])]


def read_figures(tx: Tx, parcel_id: str) -> list[StoredFigure]:
    query = "SELECT page, path, sha256 FROM okf_figures WHERE parcel_id = %s ORDER BY page, path"
    return [StoredFigure(*row) for row in tx.execute(query, [parcel_id])]


def save_figures(tx: Tx, parcel_id: str, figures: Sequence[StoredFigure]) -> None:
    """Another machine's fonts can draw the same chart to other bytes."""
    tx.cursor().executemany(
        "INSERT INTO okf_figures VALUES (%s, %s, %s, %s)"
        " ON CONFLICT (parcel_id, page, path) DO UPDATE SET sha256 = excluded.sha256",
        [(parcel_id, *figure) for figure in figures],
    )


def list_holdings(tx: Tx, only_recent: bool) -> list[dict[str, Any]]:
    """The files that each current parcel should have in the home."""
    return rows(
        tx,
        f"""
        SELECT parcel_id, source_kind, source, source_sha256,
               coalesce(published, report_date) AS day,
               array(SELECT sha256 FROM okf_figures f WHERE f.parcel_id = p.parcel_id) AS figures
        FROM okf_parcels p WHERE {_CURRENT} ORDER BY parcel_id
        """,
        [only_recent],
    )
