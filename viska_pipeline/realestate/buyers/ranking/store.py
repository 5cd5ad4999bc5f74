"""The loop's three inputs, and the derived tables that dbt builds beside them."""

from collections.abc import Sequence
from typing import Any, Literal

from viska_pipeline.core.database.catalog import exists
from viska_pipeline.core.database.db import Tx, jsonb, rows
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.realestate.buyers.ranking.listsource import Ranked
from viska_pipeline.realestate.geo.zips import County


def replace_ranks(tx: Tx, ranked: Sequence[Ranked], arrival: Arrival) -> int:
    given = jsonb([each._asdict() for each in ranked])
    tx.execute(
        "DELETE FROM listsource_zips WHERE (county, state) IN"
        " (SELECT * FROM jsonb_to_recordset(%s) AS given (county text, state text))",
        [given],
    )
    return tx.execute(
        """
        INSERT INTO listsource_zips (zip, county, state, rank, matches, ranked_at, inbox_id)
        SELECT *, %s, %s FROM jsonb_to_recordset(%s)
            AS given (zip text, county text, state text, rank int, matches int)
        """,
        [arrival.received_at, arrival.id, given],
    ).rowcount


def set_input(
    tx: Tx,
    table: Literal["zip_status", "operator_scores"],
    code: str,
    county: County,
    given: object,
    note: str | None,
    arrival: Arrival,
) -> None:
    """A row of `zip_status` or `operator_scores`, which have one shape. None clears it."""
    tx.execute(f"DELETE FROM {table} WHERE zip = %s", [code])
    if given is not None:
        tx.execute(
            f"INSERT INTO {table} VALUES (%s, %s, %s, %s, %s, %s, %s)",
            [code, *county, given, note, arrival.received_at, arrival.id],
        )


def list_zips(
    tx: Tx, table: Literal["zip_progress", "zip_ranking"], county: County | None, code: str | None
) -> list[dict[str, Any]]:
    query = f"""
        SELECT * FROM {table}
        WHERE (%(county)s::text IS NULL OR (county, state) = (%(county)s, %(state)s))
          AND zip = coalesce(%(zip)s, zip)
        ORDER BY pull_next, zip
    """
    params = {"county": county and county.name, "state": county and county.state, "zip": code}
    return rows(tx, query, params) if exists(tx, table) else []


def get_box(tx: Tx, county: County) -> dict[str, Any] | None:
    query = "SELECT * FROM county_buy_box WHERE county = %s AND state = %s"
    return next(iter(rows(tx, query, county)), None) if exists(tx, "county_buy_box") else None


def get_current_pulls(tx: Tx, county: County) -> dict[str, Any]:
    """What a box that was built now would say that it was built from."""
    query = """
        SELECT array_agg(pull_id ORDER BY pull_id) AS pull_ids, sum(deeds) AS deeds
        FROM deed_pulls WHERE status = 'current' AND deeds > 0 AND county = %s AND state = %s
    """
    return rows(tx, query, county)[0]


def list_stale_zips(tx: Tx) -> list[str]:
    """ZIPs whose pulls in use are not those that the roll was built from."""
    totals = "SELECT zip, max(pull_id), sum(deeds) FROM"
    query = f"{totals} deed_pulls WHERE status = 'current' AND deeds > 0 GROUP BY 1"
    if exists(tx, "zip_buyer_roll"):
        query += f" EXCEPT {totals} zip_buyer_roll GROUP BY 1"
    return sorted(row[0] for row in tx.execute(query))
