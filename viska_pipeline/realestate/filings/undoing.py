"""Takes back an arrival of filings: those that only it brought, and their word on leads."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Undone
from viska_pipeline.realestate.filings import reposts, rereading, store, unwinding
from viska_pipeline.realestate.filings.recording import Recorder, Types
from viska_pipeline.realestate.filings.records import FORGOTTEN
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.leads import reworking
from viska_pipeline.realestate.leads import undoing as lead_undoing
from viska_pipeline.realestate.leads.records import Source

_REVIVE = """
update lis_pendens set retired_at = null, retired_reason = null, retired_by = null
where retired_by = any(%(gone)s) or (
    retired_reason = 'it left the delinquent roll' and county = any(%(counties)s) and exists (
        select from inbox where id = %(arrival)s and retired_at between received_at and finished_at
    )
) returning filing_id"""
_PASS_ON = """
with heirs as (
    select distinct on (filing_id) filing_id, r.inbox_id, position, status
    from lis_pendens as f join filing_rows as r using (filing_id)
    where f.inbox_id = %s order by filing_id, r.inbox_id, position
), passed as (
    update lis_pendens as f set inbox_id = heirs.inbox_id from heirs
    where f.filing_id = heirs.filing_id
)
update filing_rows as r set outcome = status from heirs
where (r.inbox_id, r.position) = (heirs.inbox_id, heirs.position) returning r.inbox_id, status"""
_THEIR_ROWS = """
select ctid::text, lead_id, said is null from lead_rows
where lead_id = any(%s)
    and substring(notes from '^filing ([0-9]+)(?:;|$)')::bigint in (select unnest(%s::bigint[]))"""


def undo_filings(tx: Tx, inbox_id: int, types: Types, now: datetime) -> Undone:
    cause = f"undoing receipt {inbox_id}"
    recorder = Recorder(tx, types, Source(cause), now, None)
    seen = store.load(
        tx, "filing_id in (select filing_id from filing_rows where inbox_id = %s)", [inbox_id]
    )
    for table in ("filing_rows", "filing_deliveries"):
        tx.execute(f"delete from {table} where inbox_id = %s", [inbox_id])
    shared = _pass_on(tx, inbox_id, [filing.filing_id for filing in seen], now)
    # What a person corrected stands, and so does the mark that keeps a forgotten one out.
    vouched = tx.execute(
        """update lis_pendens set inbox_id = 0 where inbox_id = %s
            and (corrections <> '{}' or starts_with(identity, %s)) returning corrections <> '{}'""",
        [inbox_id, FORGOTTEN],
    ).fetchall()
    gone = store.load(tx, "inbox_id = %s", [inbox_id])
    gone_ids = [filing.filing_id for filing in gone]
    counties = list({f.county for f in seen if f.county and f.read_by == "tax roll"})
    given = {"gone": gone_ids, "counties": counties, "arrival": inbox_id}
    revived = {filing_id for (filing_id,) in tx.execute(_REVIVE, given)}.difference(gone_ids)

    leads = sorted({filing.lead_id for filing in gone if filing.lead_id})
    in_crm = lead_undoing.count_in_crm(tx, leads)
    rows = tx.execute(_THEIR_ROWS, [leads, gone_ids], prepare=False).fetchall()
    unrecorded = {lead_id for _, lead_id, is_old in rows if is_old}
    for filing in gone:
        if filing.lead_id in unrecorded:
            unwinding.take_back(tx, filing, is_renamed=False)
    tx.execute("delete from lis_pendens where inbox_id = %s", [inbox_id])
    places = {place for place, _, _ in rows}
    changes = reworking.rework(tx, leads, cause, now, lambda row: row.place in places)
    left = sorted(set(leads) - changes.removed)
    ended = [(f.lead_id, str(f.doc_type)) for f in gone if f.lead_id not in changes.removed]
    store.take_off_leads(tx, ended, now)
    recorder.resolve(store.load(tx, "filing_id = any(%s)", [list(revived)]), {}, save_all=True)
    reposts.settle(tx, left, now)
    tx.execute("update roll_matches set load_id = 0 where lead_id = any(%s)", [left])
    fill_leads(tx, now, left)

    undone = lead_undoing.tell(changes, in_crm)
    counts = {
        "filings removed": len(gone),
        "filings that it had ended, and that stand again": len(revived),
        "filings kept, as a person corrected them": sum(
            is_corrected for (is_corrected,) in vouched
        ),
        "filings kept, as another file has them too": shared,
    }
    note = "Those other files are read again in the next run, except for tax rolls."
    return Undone(counts | dict(undone.counts), [note] * bool(shared) + [*undone.notes])


def _pass_on(tx: Tx, inbox_id: int, filing_ids: list[int], now: datetime) -> int:
    """Filings that other arrivals brought too become theirs. Gives how many there are."""
    heirs = tx.execute(_PASS_ON, [inbox_id]).fetchall()
    for status in {status for _, status in heirs}:
        inbox.recount(tx, [heir for heir, its in heirs if its == status], "merged", status)
    shared = tx.execute(
        """update lis_pendens as f set document_id = case when document_id = %s then (
            select min(inbox_id) from filing_rows where filing_id = f.filing_id and is_document
        ) else document_id end
        where filing_id = any(%s) and filing_id in (select filing_id from filing_rows)
        returning filing_id""",
        [inbox_id, filing_ids],
    ).fetchall()
    if shared:
        rereading.queue(tx, [filing_id for (filing_id,) in shared], now)
    return len(shared)
