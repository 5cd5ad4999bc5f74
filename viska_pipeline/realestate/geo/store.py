"""The shares of ZIPs that cross county lines."""

from collections.abc import Mapping, Sequence
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.monitoring.gates import Ledger
from viska_pipeline.realestate.geo.census import Share
from viska_pipeline.realestate.geo.zips import County

# A later file takes over the rows of an earlier one.
LEDGER = Ledger(
    ("geo",),
    ("shares",),
    "SELECT inbox_id FROM zip_county_shares",
    "id = (SELECT id FROM inbox WHERE kind = 'geo' AND rows ? 'shares'"
    " ORDER BY finished_at DESC, id DESC LIMIT 1)",
)


def save_shares(tx: Tx, shares: Sequence[Share], inbox_id: int) -> int:
    """A file replaces, for its ZIPs, the measures that it has, and leaves the other one."""
    for measure in ("population_share", "land_share"):
        codes = list({share.zip for share in shares if getattr(share, measure) is not None})
        tx.execute(f"UPDATE zip_county_shares SET {measure} = NULL WHERE zip = ANY(%b)", [codes])
    return tx.execute(
        """
        INSERT INTO zip_county_shares AS old
            (zip, county_fips, population_share, land_share, inbox_id)
        SELECT *, %s FROM unnest(%b::text[], %b::text[], %b::float8[], %b::float8[])
        ON CONFLICT (zip, county_fips) DO UPDATE SET
            population_share = coalesce(excluded.population_share, old.population_share),
            land_share = coalesce(excluded.land_share, old.land_share),
            inbox_id = excluded.inbox_id
        """,
        [inbox_id, *([share[column] for share in shares] for column in range(4))],
    ).rowcount


def save_names(tx: Tx, names: Mapping[str, County], inbox_id: int, *, overwrite: bool) -> None:
    counties = names.values()
    tx.execute(
        """
        INSERT INTO county_fips (county_fips, county, state, inbox_id)
        SELECT *, %s FROM unnest(%s::text[], %s::text[], %s::text[])
        ON CONFLICT (county_fips) DO UPDATE
            SET county = excluded.county, state = excluded.state, inbox_id = excluded.inbox_id
            WHERE %s
        """,
        [inbox_id, list(names), [c.name for c in counties], [c.state for c in counties], overwrite],
    )


def list_shares(tx: Tx, code: str) -> list[dict[str, Any]]:
    query = """
        SELECT county, state, county_fips, population_share, land_share
        FROM zip_county_shares LEFT JOIN county_fips USING (county_fips)
        WHERE zip = %s AND coalesce(population_share, land_share) IS NOT NULL
        ORDER BY population_share DESC NULLS LAST, land_share DESC
    """
    return rows(tx, query, [code])
