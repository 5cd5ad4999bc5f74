"""The SQL for parcels, their bodies and their figures."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from viska_pipeline.core.database.db import Tx, value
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
_COUNTED = f"""{_MINTED} AND strpos(frontmatter, '"page_letters": [') > 0"""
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
    inbox_id: int | None = None
    source_sha256: str | None = None
    figures: Sequence[StoredFigure] = ()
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
    starts, lengths = map(list, zip(*split_body(parcel.body, _SEARCH_CHARACTERS), strict=True))
    source = known.source or parcel.fields["source"]
    derived = {
        "source": source,
        "document_id": document_id,
        "revision": revision,
        "truncated": parcel.truncated,
        "contract": parcel.contract,
        "frontmatter": parcel.frontmatter,
        "sha256": hashlib.sha256(parcel.to_bytes()).hexdigest(),
        "body": parcel.body,
        "starts": starts,
        "lengths": lengths,
    }
    tx.execute(_INSERT, {"published": None, **parcel.fields, **vars(known), **derived})
    save_figures(tx, parcel.parcel_id, known.figures)
    attribution.attribute(tx, parcel, document_id, source)


def deprecate(tx: Tx, parcel_id: str, successor_id: str, day: date) -> None:
    tx.execute(
        "UPDATE okf_parcels SET status = 'deprecated', superseded_by = %s, superseded_date = %s"
        " WHERE parcel_id = %s",
        [successor_id, day, parcel_id],
    )


def _select(tx: Tx, condition: str, wanted: object) -> list[Stored]:
    return [Stored(*row) for row in tx.execute(f"{_SELECT} WHERE {condition}", [wanted])]


def read_revisions(tx: Tx, document_id: str) -> list[Stored]:
    return _select(tx, "document_id = %s ORDER BY revision", document_id)


def find_same_post(tx: Tx, post: Parcel) -> str | None:
    """A forward can lose the post's id. Its address and title still name the document."""
    query = """SELECT document_id FROM okf_parcels
        WHERE resource = %(resource)s AND title = %(title)s
        AND (%(lacks_id)s OR strpos(frontmatter, '"post_id": ') = 0) ORDER BY stored_at LIMIT 1"""
    adopted = value(tx, _SAME_POST.format(f"NOT {_MINTED}", "document_id"), post.fields)
    given = post.fields | {"lacks_id": "post_id" not in post.meta}
    found: str | None = adopted or value(tx, query, given)
    return found


def find_minted_post(tx: Tx, post: Parcel) -> str | None:
    """Viska's own parcel of a post that another producer has made one of too."""
    found: str | None = value(tx, _SAME_POST.format(_MINTED, "parcel_id"), post.fields)
    return found


def attach_original(tx: Tx, parcel_id: str, blob: str) -> None:
    """Give an adopted parcel its PDF."""
    tx.execute("UPDATE okf_parcels SET source_sha256 = %s WHERE parcel_id = %s", [blob, parcel_id])


def read_stored(tx: Tx, parcel_id: str) -> Stored | None:
    return next(iter(_select(tx, "parcel_id = %s", parcel_id)), None)


def read_one(tx: Tx, parcel_id: str) -> Stored:
    """The `sha1:` may be left off."""
    wanted = "sha1:" + parcel_id.strip().lower().removeprefix("sha1:")
    if found := read_stored(tx, wanted):
        return found
    raise Refused(f"there is no parcel {parcel_id}")


def read_current(
    tx: Tx, *, only_recent: bool = False, only_counted: bool = False
) -> Iterator[Stored]:
    """A few at a time, so that memory does not grow with the library.

    A counted parcel is one that states the letters of its pages.
    """
    query = f"SELECT parcel_id FROM okf_parcels WHERE {_CURRENT} AND (NOT %s OR {_COUNTED})"
    ids = sorted(each for (each,) in tx.execute(query, [only_recent, only_counted]))
    for at in range(0, len(ids), 100):
        yield from _select(tx, "parcel_id = ANY(%s) ORDER BY parcel_id", ids[at : at + 100])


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


def list_holdings(tx: Tx, only_recent: bool) -> list[tuple[str, str, str, date, str, list[str]]]:
    """Each current parcel that has an original: its kind, source, day, original and figures."""
    query = f"""
        SELECT parcel_id, source_kind, source, coalesce(published, report_date), source_sha256,
               array(SELECT sha256 FROM okf_figures f WHERE f.parcel_id = p.parcel_id)
        FROM okf_parcels p WHERE {_CURRENT} AND source_sha256 IS NOT NULL ORDER BY parcel_id
    """
    return tx.execute(query, [only_recent]).fetchall()
