"""Take back an arrival's rows, so that the leads are as if it had never come."""

from collections.abc import Collection
from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.incoming.arrivals import Undone
from viska_pipeline.realestate.leads import folding, recalling, reworking, store
from viska_pipeline.realestate.leads.layouts import Catalogue
from viska_pipeline.realestate.leads.routing import redecide

_BARS = "Opt-outs, do-not-call marks and sent messages stay as they are."
_TOUCHED = """
    select lead_id, bool_and(r.import_id = any(%(imports)s)) from (
        select distinct lead_id from lead_rows where import_id between %(first)s and %(last)s
            and import_id = any(%(imports)s)
    ) as own join lead_rows as r using (lead_id) group by lead_id"""
# Of these leads, those that may have swayed where a row of some other lead went.
_NEIGHBOURLY = """
    with own as materialized (
        select lead_id, street_key, parcel_key from leads
        where lead_id in (select unnest(%(ids)s::bigint[]))
    ), others as not materialized (
        select street_key, parcel_key from leads
        where not exists (select from own where lead_id = leads.lead_id)
    )
    select lead_id from own where street_key in (select street_key from others)
    union select lead_id from own where parcel_key in (select parcel_key from others)
    union select lead_id from own
    where street_key in (select contested from lead_rows where contested is not null)"""


def undo_import(tx: Tx, inbox_id: int, catalogue: Catalogue, now: datetime) -> Undone:
    store.take_turn(tx)
    marked = """update lead_imports set undone_at = %s, inbox_id = null where inbox_id = %s
        returning import_id"""
    if not (imports := [import_id for (import_id,) in tx.execute(marked, [now, inbox_id])]):
        return Undone()
    given = {"imports": imports, "first": min(imports), "last": max(imports)}
    touched: dict[int, bool] = dict(tx.execute(_TOUCHED, given, prepare=False).fetchall())
    in_crm = count_in_crm(tx, touched)
    reworking.keep_opt_outs(tx, touched, now)

    # Most leads of a wrong file are its own alone, and go without being read.
    own = {lead_id for lead_id, is_own in touched.items() if is_own}
    ids = {"ids": folding.write_ids(own)}
    own -= folding.find_worked_on(tx, own)
    own -= {lead_id for (lead_id,) in tx.execute(_NEIGHBOURLY, ids, prepare=False)}
    folding.remove(tx, own)

    shared = touched.keys() - own
    recalling.recall(tx, shared, catalogue)
    changes = reworking.rework(tx, shared, f"undoing receipt {inbox_id}", now)
    changes.removed |= own
    # An opt-out does not wait for leads that are locked.
    redecide(tx, store.find_opted_out_since(tx, now), "opt-out", now)
    tx.execute("delete from lead_imports where import_id = any(%s) and rows_in = 0", [imports])
    return tell(changes, in_crm)


def count_in_crm(tx: Tx, lead_ids: Collection[int]) -> int:
    query = """select count(distinct lead_id) from crm_imports join outbox on id = outbox_id
        where lead_id = any(%s::bigint[])
            and (imported_at is not null or status in ('sending', 'unknown'))"""
    return int(value(tx, query, [folding.write_ids(lead_ids)]))


def tell(changes: reworking.Changes, in_crm: int) -> Undone:
    counts = {
        "leads removed": len(changes.removed),
        "leads set aside, with their calls, traces and repairs": len(changes.orphaned),
        "leads worked out again from their other sources": len(changes.changed),
        "leads parted from one that only this had joined them to": len(changes.split_off),
        "leads joined to one that only this had kept them from": len(changes.joined),
    }
    crm = "None of its leads has reached the CRM."
    if in_crm:
        crm = f"{in_crm:,} of its leads reached the CRM, and stay there until you remove them."
    return Undone(counts, [crm, _BARS])
