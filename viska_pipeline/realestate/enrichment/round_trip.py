"""The provider of last resort: a CSV that the operator takes to any vendor, and brings back."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.enrichment import logbook
from viska_pipeline.realestate.enrichment.logbook import TRACE, Entry

WriteSheet = Callable[[Path, Sequence[str], Iterable[Sequence[Any]]], int]

# Vendors drop custom ids, so the answer is matched by its address, like any lead file.
HEADERS = (
    *("First Name", "Last Name", "Owner Name"),
    *("Property Address", "Property City", "Property State", "Property Zip"),
    *("Mailing Address", "Mailing City", "Mailing State", "Mailing Zip"),
)


def record_returns(tx: Tx, stands: timedelta, now: datetime) -> int:
    """Log how each sent lead came back: in a later file that has phone columns, or with a phone."""
    returned = tx.execute(
        """
        with sent as (
            select lead_id, attempted_at from imports_logbook as b
            where provider = 'csv' and outcome = 'sent' and stands_until > %s and not exists (
                select from imports_logbook where lead_id = b.lead_id and entry_id > b.entry_id
                and action = 'skip_trace' and (provider = 'csv' or outcome = 'matched')
            )
        )
        select distinct on (lead_id) lead_id, i.source, l.phone is not null,
            exists (select from lead_phones where lead_id = l.lead_id and relation = 'owner'),
            exists (select from lead_phones where lead_id = l.lead_id)
        from sent join leads as l using (lead_id) join lead_rows using (lead_id)
        join lead_imports as i using (import_id)
        where i.created_at >= sent.attempted_at and outcome = 'merged'
        and i.headers::text ~* 'phone|mobile|landline|wireless|cell'
        order by lead_id, import_id desc""",
        [now],
    ).fetchall()
    entries = [
        Entry(lead_id, TRACE, "csv", _judge_return(*found), source, stands)
        for lead_id, source, *found in returned
    ]
    if entries:
        logbook.add(tx, entries, now, None)
    return len(entries)


def _judge_return(has_usable: bool, has_owners: bool, has_any: bool) -> str:
    if has_usable:
        return "matched"
    return "unusable" if has_owners else "not_owner" if has_any else "no_match"
