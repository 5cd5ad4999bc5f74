"""A parcel that has left its county's whole delinquent roll has been paid off."""

from collections import defaultdict

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.parsing.wholeness import HOW_TO_REPLACE, says_whole
from viska_pipeline.realestate import replacing
from viska_pipeline.realestate.filings import store
from viska_pipeline.realestate.filings.recording import Recorder
from viska_pipeline.realestate.filings.records import Stored
from viska_pipeline.realestate.filings.settings import INTAKE
from viska_pipeline.realestate.filings.sources.registry import TAX

# Only an arrival that came later can outdate one, and there are few of those.
_LATER_ROLL = """
select max(received_at) from inbox where id > %s and exists (
    select from filing_rows join lis_pendens using (filing_id)
    where filing_rows.inbox_id = inbox.id and county = %s and read_by = 'tax roll'
)"""


def retire_paid(tx: Tx, recorder: Recorder, arrival: Arrival, stored: Stored) -> list[str]:
    """Gives remarks for the receipt."""
    listed: defaultdict[str, set[int | None]] = defaultdict(set)
    for filing, _ in stored:
        if filing.read_by == "tax roll" and filing.county:
            listed[filing.county].add(filing.filing_id)
    whole, remarks = says_whole(arrival.name, arrival.meta), []
    unread = sum(filing.status == "error" for filing, _ in stored)
    for county, present in listed.items():
        live = store.list_live_ids(tx, county, TAX)
        if not (gone := live - present):
            continue
        doubt = replacing.find_doubt(unread, len(present), max(map(len, listed.values())))
        # A row that could not be read may be any parcel, so in doubt none may be missing.
        ruling = replacing.judge(
            replacing.Offered(len(live & present), whole, arrival.received_at, doubt),
            replacing.Stored(len(live), value(tx, _LATER_ROLL, [arrival.id, county])),
            hold_below=1,
        )
        lacks = f"it lacks {len(gone):,} of {county}'s delinquent parcels"
        if ruling.action == "replace":
            recorder.retire(gone, "it left the delinquent roll")
            remarks.append(f"{lacks}, which are now paid off")
            continue
        why = ruling.reason or f"if they are paid off, {HOW_TO_REPLACE}"
        remarks.append(f"{lacks}, and none was retired: {why}")
        if whole:
            incident = errors.Incident(
                "realestate", INTAKE, "tax roll", remarks[-1], "warning", arrival.id
            )
            errors.report(tx, incident, recorder.now)
    return remarks
