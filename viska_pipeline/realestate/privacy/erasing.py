"""Empties the rows that are the person's own."""

from collections import Counter
from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.redact import MARK
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts.bulk import bar_quietly
from viska_pipeline.realestate.filings.personal import SCANNED
from viska_pipeline.realestate.leads import routing
from viska_pipeline.realestate.leads.forgotten import REASON
from viska_pipeline.realestate.leads.store import find_holders, take_turn
from viska_pipeline.realestate.privacy import holdings, remembering
from viska_pipeline.realestate.privacy.finding import Person

OWN_SCANS = f"select blob from inbox where id in ({SCANNED}) union {holdings.FILES}"
_OWN_ARRIVALS = f"select id from inbox where blob is null and id in ({holdings.ARRIVALS})"


def erase_rows(tx: Tx, person: Person, now: datetime) -> Counter[str]:
    """Gives how many rows of each table were changed."""
    take_turn(tx)
    given = person.parameters() | {"now": now, "mark": MARK, "reason": REASON}
    holders = find_holders(tx, person.handles)
    bar_quietly(tx, person.handles, REASON, now)
    remembering.mark_places(tx, person, now)
    given["scans"], arrivals, messages = (
        value(tx, f"select array({query})", given)
        for query in (SCANNED, _OWN_ARRIVALS, holdings.MESSAGES)
    )
    counts = Counter(
        inbox=inbox.empty(tx, arrivals, REASON, now), outbox=outbox.empty(tx, messages, REASON, now)
    )
    for data in holdings.DECLARED:
        for erase in data.erase:
            counts.update(erase(tx, given))
    routing.redecide(tx, holders, REASON, now)
    return counts
