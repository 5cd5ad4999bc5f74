"""Takes a roll back: its rows, what it filled in on leads, and the addresses that it gave."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Undone, no_progress
from viska_pipeline.core.parsing.wholeness import HOW_TO_REPLACE
from viska_pipeline.realestate.filings import rereading
from viska_pipeline.realestate.filings import store as filing_store
from viska_pipeline.realestate.filings.handlers import FilingHandlers
from viska_pipeline.realestate.filings.roll import store
from viska_pipeline.realestate.filings.roll.files import RollReader
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.filings.roll.loading import store_roll
from viska_pipeline.realestate.leads import reworking
from viska_pipeline.realestate.leads.store import take_turn

# The loads of one arrival and of all that share a county with it, directly or through another.
_ENTANGLED = """
with recursive arrivals (inbox_id) as (
    select %s::bigint
    union select other.inbox_id from arrivals join roll_loads as own using (inbox_id)
        join roll_loads as other on other.county = own.county
) select * from roll_loads join arrivals using (inbox_id) order by load_id"""
# Loads whose file was pruned, and for which a later one from the same connector stands in.
_SUPERSEDED = """
with loads as (
    select load_id, inbox_id, county, part, blob, meta ->> 'source' as source
    from roll_loads join inbox on id = inbox_id where inbox_id <> %s
) select old.load_id from loads as old join loads as later using (source, county, part)
where old.blob is null and later.blob is not null and later.inbox_id > old.inbox_id"""
_FILLED_SINCE = """
select lead_rows.ctid::text, lead_id, said is null
from roll_matches join lead_rows using (lead_id) join lead_imports using (import_id)
where county = any(%s) and source = 'appraisal roll' and created_at >= %s"""
_HELD = "A lead that it marked confidential stays set aside."


def undo_roll(handlers: FilingHandlers, tx: Tx, inbox_id: int) -> Undone:
    take_turn(tx)
    loads, now = rows(tx, _ENTANGLED, [inbox_id]), handlers.clock()
    if not (own := [load for load in loads if load["inbox_id"] == inbox_id]):
        return Undone()
    removed = sum(store.count_rows(tx, load["part"], [load["load_id"]]) for load in own)
    reloaded = _load_without(tx, inbox_id, loads, handlers)

    counties, since = [load["county"] for load in own], own[0]["loaded_at"]
    filled = tx.execute(_FILLED_SINCE, [counties, since], prepare=False).fetchall()
    places, cause = {row[0] for row in filled}, f"undoing receipt {inbox_id}"
    changes = reworking.rework(tx, {r[1] for r in filled}, cause, now, places)
    store.drop_matches(tx, counties, since)
    moved = handlers.match_again(tx, filing_store.load_placed_by_roll(tx, counties), now)
    fill_leads(tx, now)
    counts = {
        "rows of the roll removed": removed,
        "other files of the roll loaded again": reloaded,
        "leads that lose what it filled in": len(changes.changed),
        "filings that lose the address that it gave": moved,
    }
    notes = [_HELD]
    if unrecorded := {lead_id for _, lead_id, is_old in filled if is_old}:
        notes.append(
            f"{len(unrecorded):,} lead(s) keep what it filled in, as 0.1.0 did not record that."
            " Press Edit on a lead's page to correct it."
        )
    return Undone(counts, notes)


def _load_without(
    tx: Tx, inbox_id: int, loads: list[dict[str, Any]], handlers: FilingHandlers
) -> int:
    """A load deletes the rows that it outdates, so they can come back only from their files."""
    others: dict[int, datetime] = {}
    superseded = {load_id for (load_id,) in tx.execute(_SUPERSEDED, [inbox_id])}
    for load in loads:
        store.drop_load(tx, load["part"], load["load_id"])
        if load["inbox_id"] != inbox_id and load["load_id"] not in superseded:
            others.setdefault(load["inbox_id"], load["loaded_at"])
    for other, loaded_at in others.items():
        if not (original := rereading.load_original(tx, other, handlers.locate)):
            raise Refused(
                f"the file of receipt {other}, for the same county, is no longer stored, so its"
                f" rows cannot come back. Import the right roll instead, and {HOW_TO_REPLACE}"
            )
        reader = RollReader(handlers.roll_layouts(), handlers.read_tables, no_progress)
        store_roll(tx, original, reader, handlers.registry, loaded_at)
    return len(others)
