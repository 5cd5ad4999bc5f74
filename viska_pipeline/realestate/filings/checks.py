"""The gates on filings and rolls."""

from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.realestate.filings.records import OUTCOMES, STANDING, STATUSES
from viska_pipeline.realestate.filings.roll.store import list_unplaced
from viska_pipeline.realestate.filings.sources.pulling import KIND

ROWS = Ledger((KIND,), OUTCOMES, "select inbox_id from filing_rows", "status <> 'pending'")
FILINGS = Ledger((KIND,), STATUSES, "select inbox_id from lis_pendens", "status <> 'pending'")

_WEEK, _ENOUGH, _MOST_WAITING = timedelta(days=7), 20, 0.6


def addresses_are_found(tx: Tx, now: datetime) -> Verdict:
    """Most of the week's filings have found their property.

    If not, load that county's appraisal roll.
    """
    # Every document can be read while none becomes a lead.
    query = "select status, count(*) from lis_pendens where created_at > %s group by 1"
    counts = dict.fromkeys(STATUSES, 0) | dict(tx.execute(query, [now - _WEEK]).fetchall())
    waiting, signals = counts["needs_address"], sum(counts[status] for status in STANDING)
    facts = {str(status): count for status, count in counts.items()}
    if signals >= _ENOUGH and waiting > _MOST_WAITING * signals:
        reason = f"{waiting} of the week's {signals} filings need an address; is each roll loaded?"
        return Verdict(False, reason, facts)
    return Verdict(True, "", facts)


def roll_is_whole(tx: Tx) -> Verdict:
    """Every county has its owners, and every part its county."""
    query = """select county from roll_loads where county is not null
        group by 1 having not bool_or(part = 'owners') order by 1"""
    faults = [f"{row['county']} has no owner table" for row in rows(tx, query)]
    faults += [f"{load['name']} fits no county's property file" for load in list_unplaced(tx)]
    return Verdict(not faults, "; ".join(faults))
