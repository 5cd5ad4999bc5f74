"""A sale that is put off is posted again. The notice with the latest date stands for them all."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.filings import names, store
from viska_pipeline.realestate.filings.legal import compare_legals
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads import marks

# A lead with more notices than this is no one house.
_MOST_POSTINGS = 60
_REPOSTED = "posted again as filing "
_IS_REPOSTED = f"starts_with(retired_reason, '{_REPOSTED}')"


def is_same_sale(one: Filing, other: Filing) -> bool:
    """Two notices about one debt on one property, whatever their dates."""
    if one is other or not (one.auction_date and other.auction_date):
        return False
    owners = [names.read_owner(f.owner_name, f.read_by) for f in (one, other) if f.owner_name]
    lots = compare_legals(one.legal_description, other.legal_description)
    counties = {one.county, other.county} - {None}
    if len(owners) < 2 or not names.is_kin(*owners) or lots == "different" or len(counties) > 1:
        return False
    together = one.lead_id is not None and one.lead_id == other.lead_id
    same_deed = not set(one.refers_to).isdisjoint(other.refers_to)
    # One deed of trust may cover several houses.
    if not (together or lots == "same" or (same_deed and not (one.address or other.address))):
        return False
    if same_deed or (one.amount_cents and one.amount_cents == other.amount_cents):
        return True
    # An association and a bank may each be selling the same house.
    return not ((one.refers_to and other.refers_to) or (one.amount_cents and other.amount_cents))


def find_leads(tx: Tx, filings: Sequence[Filing], placed: Collection[Filing]) -> dict[Filing, int]:
    """For notices without a lead, the lead of another posting, where one of the two lacks a street.

    `placed` are those that have found an address.
    """
    new = [filing for filing in filings if filing.auction_date and not filing.lead_id]
    own = {filing.filing_id for filing in filings}
    by_owner = defaultdict(list)
    for other in store.load_live(tx, new):
        for key in other.owner_keys if other.lead_id and other.filing_id not in own else ():
            by_owner[key].append(other)
    return {
        filing: other.lead_id
        for filing in new
        for key in filing.owner_keys
        for other in by_owner[key]
        if other.lead_id
        and not (filing in placed and other.address)
        and is_same_sale(filing, other)
    }


def revive(tx: Tx, filing_ids: Collection[int]) -> set[int]:
    """Let those stand again that only a later posting had retired."""
    query = f"""update lis_pendens set retired_at = null, retired_reason = null, retired_by = null
        where filing_id = any(%s) and {_IS_REPOSTED} returning filing_id"""
    return {filing_id for (filing_id,) in tx.execute(query, [list(filing_ids)])}


def settle(tx: Tx, lead_ids: Collection[int], now: datetime) -> None:
    """Retire these leads' earlier postings, and give each lead its next sale's date."""
    if not lead_ids:
        return
    dated = "lead_id = any(%s) and auction_date is not null and status <> 'skipped'"
    by_lead = defaultdict(list)
    for filing in store.load(tx, dated, [list(lead_ids)]):
        by_lead[filing.lead_id].append(filing)
    for notices in (each for each in by_lead.values() if len(each) <= _MOST_POSTINGS):
        notices.sort(key=lambda filing: str(filing.auction_date), reverse=True)
        for filing in notices:
            later = (f for f in notices if str(f.auction_date) > str(filing.auction_date))
            latest = next((f.filing_id for f in later if is_same_sale(filing, f)), None)
            if latest:
                store.retire(tx, [filing.filing_id], f"{_REPOSTED}{latest}", latest, now)
            elif filing.retired_at:
                revive(tx, [filing.filing_id])
    sales = tx.execute(
        """select lead_id, coalesce(
            min(auction_date) filter (where auction_date >= %s), max(auction_date))
        from filing_signals where lead_id = any(%s) and auction_date is not null group by 1""",
        [day_of(now), list(lead_ids)],
    )
    marks.set_auctions(tx, dict(sales.fetchall()))
