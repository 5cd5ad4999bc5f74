"""Takes back an arrival of filings: those that only it brought, and their word on leads."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Undone
from viska_pipeline.realestate.filings import reposts, rereading, store, unwinding
from viska_pipeline.realestate.filings.handlers import FilingHandlers
from viska_pipeline.realestate.filings.recording import Recorder
from viska_pipeline.realestate.filings.records import FORGOTTEN, Filing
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
# Parcels of which this tax roll had the last word, by the roll that has it now.
_LAST_WORDS = """
select last, array_agg(filing_id) from (
    select filing_id, max(inbox_id) as last from filing_rows
    where filing_id in (select unnest(%s::bigint[])) group by 1
) as parcels where last < %s group by 1"""
# Those that had been paid off, and that no roll but this one has listed since.
_PAID_AGAIN = """
select filing_id from lis_pendens as f
where filing_id = any(%s) and retired_reason = 'it left the delinquent roll' and county in (
    select county from filing_rows as r join lis_pendens using (filing_id)
    where r.inbox_id > %s and read_by = 'tax roll')"""
_THEIR_ROWS = f"""
select ctid::text, lead_id, said is null from lead_rows
where lead_id = any(%(leads)s) and {unwinding.FILING_ID} in (select unnest(%(gone)s::bigint[]))
union all select ctid::text, lead_id, false from lead_rows
where import_id in (select import_id from lead_imports where inbox_id = %(arrival)s)
    and {unwinding.FILING_ID} in (select unnest(%(overruled)s::bigint[]))"""


def undo_filings(handlers: FilingHandlers, tx: Tx, inbox_id: int) -> Undone:
    cause, now = f"undoing receipt {inbox_id}", handlers.clock()
    recorder = Recorder(tx, handlers.registry.types, Source(cause), now, None)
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
    given: dict[str, object] = {"gone": gone_ids, "counties": counties, "arrival": inbox_id}
    revived = {filing_id for (filing_id,) in tx.execute(_REVIVE, given)}.difference(gone_ids)

    leads = sorted({filing.lead_id for filing in gone if filing.lead_id})
    in_crm = lead_undoing.count_in_crm(tx, leads)
    given |= {"leads": leads, "overruled": _restore_taxes(tx, inbox_id, seen, recorder, handlers)}
    unrecorded = {lead for _, lead, is_old in tx.execute(_THEIR_ROWS, given) if is_old}
    for filing in gone:
        if filing.lead_id in unrecorded:
            unwinding.take_back(tx, filing, False, now)
    rows = tx.execute(_THEIR_ROWS, given, prepare=False).fetchall()
    tx.execute("delete from lis_pendens where inbox_id = %s", [inbox_id])
    places, leads = {row[0] for row in rows}, sorted({*leads, *(row[1] for row in rows)})
    changes = reworking.rework(tx, leads, cause, now, places)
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
    note = "Those other files are read again in the next run."
    return Undone(counts | dict(undone.counts), [note] * bool(shared) + [*undone.notes])


def _restore_taxes(
    tx: Tx, inbox_id: int, seen: list[Filing], recorder: Recorder, handlers: FilingHandlers
) -> list[int]:
    """Let each parcel owe what the roll before this one said. Gives their filings."""
    identities = {f.filing_id: f.identity for f in seen if f.read_by == "tax roll"}
    restored = []
    for last, filing_ids in tx.execute(_LAST_WORDS, [list(identities), inbox_id]).fetchall():
        paid = {filing_id for (filing_id,) in tx.execute(_PAID_AGAIN, [filing_ids, last])}
        if original := rereading.load_original(tx, last, handlers.locate):
            own = set(map(identities.get, filing_ids))
            received = handlers.reader.read(original, original.received_at).received
            recorder.take_in([each for each in received if each.filing.identity in own], last)
        # An old roll has been pruned, and is not needed for parcels that owe nothing.
        elif not paid.issuperset(filing_ids):
            raise Refused(
                f"the tax roll before it, receipt {last}, can no longer be read, so its amounts"
                " cannot come back. Import the right roll instead: it overwrites this one's"
            )
        recorder.retire(paid, "it left the delinquent roll")
        restored += filing_ids
    return restored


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
