"""Take the loop's three inputs, and serve the ranking and the buy box."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.parsing.bodies import Body, Lowered, Note
from viska_pipeline.core.parsing.tables import TableReader, table_from_records
from viska_pipeline.realestate.buyers.bodies import RealZip
from viska_pipeline.realestate.buyers.kinds import ZIP_RANKING
from viska_pipeline.realestate.buyers.ranking import listsource, store
from viska_pipeline.realestate.buyers.ranking.served import present_box, present_ranking
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.zips import County

WORKFLOW = ZIP_RANKING.name


class PostedRanks(Body):
    county: str | None = None
    state: str | None = None
    rows: list[Any] = Field(
        min_length=1,
        max_length=100_000,
        validation_alias=AliasChoices("rows", "zips"),
        description="Bare ZIPs, best first, or objects with `zip` and `rank` or `count`.",
    )


class ZipStatus(Body):
    zip: RealZip
    status: Annotated[Literal["new", "queued", "pulling", "pulled", "skipped"], Lowered]
    note: Note = None


class OperatorScore(Body):
    zip: RealZip
    score: float | None = Field(
        ge=-1e6,
        le=1e6,
        validation_alias=AliasChoices("score", "operator_score"),
        description="On any scale, higher being better. Null clears it.",
    )
    note: Note = None


def handle_posted(home_states: Sequence[str], given: PostedRanks, arrival: Arrival) -> Apply:
    county = zips.require_county(given.county, given.state, home_states) if given.county else None
    records = [row if isinstance(row, dict) else {"zip": row} for row in given.rows]
    return _save_ranking(
        listsource.read_ranking([table_from_records(lambda: records)], county), arrival
    )


def handle_export(read_tables: TableReader, arrival: Arrival) -> Apply:
    assert arrival.path
    tables = read_tables(arrival.path, arrival.name, listsource.KNOWN_HEADERS)
    return _save_ranking(listsource.read_ranking(tables, None), arrival)


def _save_ranking(ranking: listsource.Ranking, arrival: Arrival) -> Apply:
    def apply(tx: Tx) -> Outcome:
        lock(tx, "zip_ranking")
        ranked = store.replace_ranks(tx, ranking.zips, arrival)
        counters = {"zips_ranked": ranked, "ranking_errors": ranking.outcomes["left_out"]}
        events.count(tx, WORKFLOW, counters, arrival.received_at)
        counts = {**+ranking.outcomes, "ranked": ranked}
        return Outcome(counts, ranking.outcomes.total(), reason=" ".join(ranking.notes[:5]) or None)

    return apply


def set_input(tx: Tx, given: ZipStatus | OperatorScore, arrival: Arrival) -> Outcome:
    lock(tx, "zip_ranking")
    where = zips.require_county_of(given.zip)
    if isinstance(given, ZipStatus):
        store.set_input(tx, "zip_status", *where, given.status, given.note, arrival)
    else:
        store.set_input(tx, "operator_scores", *where, given.score, given.note, arrival)
    return Outcome({"set": 1}, answer=given.model_dump())


def serve_ranking(tx: Tx, county: County | None, code: str | None) -> dict[str, Any]:
    progress = store.list_zips(tx, "zip_progress", county, code)
    return present_ranking(progress, store.list_zips(tx, "zip_ranking", county, code))


def serve_box(tx: Tx, county: County) -> dict[str, Any]:
    box, current = store.get_box(tx, county), store.get_current_pulls(tx, county)
    is_stale = any((box or {}).get(fact) != value for fact, value in current.items())
    return present_box(county, box, is_stale)


def name_staleness(tx: Tx) -> str | None:
    """None while every ranking and box is up to date, and else a name for the deeds' state."""
    query = "SELECT DISTINCT county, state FROM zip_progress ORDER BY 1, 2"
    behind = [
        (county, store.get_current_pulls(tx, county), box.get("built_at"))
        for county in map(County._make, tx.execute(query).fetchall())
        if (box := serve_box(tx, county))["stale"] or serve_ranking(tx, county, None)["stale"]
    ]
    return sha256(repr(behind).encode()).hexdigest() if behind else None
