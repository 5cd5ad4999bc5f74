"""The day's import cap. Only the operator's agreement makes one."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.core.database.db import Tx, lock, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.outgoing import outbox

RELEASE_KIND = "crm-import"
IMPORT_TIME = time(5, 45)
MAX_CAP = 10_000
"""CRM import: a day's cap of each sort."""
# The places of one day and lane. A lead that was never handed over gives its place back.
USED = "cap_date = %s AND lane = %s AND (attempts > 0 OR finished_at IS NULL)"
# What takes a place under a cap: an import, or a tag that is queued again.
PLACES = """(
    SELECT outbox_id, cap_date, lane FROM crm_imports
    UNION ALL SELECT id, (payload ->> 'cap_date')::date, payload ->> 'lane' FROM outbox
    WHERE channel = 'crm-tags' AND payload ? 'cap_date'
) AS places JOIN outbox ON id = outbox_id"""
LOWERED = "the cap was lowered"


@dataclass(frozen=True)
class Cap:
    cap_date: date
    textable: int
    landline: int
    source: str
    agreed_at: datetime

    def __str__(self) -> str:
        return f"{self.textable} textable and {self.landline} landline leads on {self.cap_date}"


def take_turn(tx: Tx) -> None:
    """One at a time may change a cap, or choose leads under it."""
    lock(tx, "crm-import")


def find_cap(tx: Tx, day: date) -> Cap | None:
    found = rows(tx, "SELECT * FROM import_caps WHERE cap_date = %s", [day])
    return Cap(**found[0]) if found else None


def read_numbers(text: str) -> tuple[int, int]:
    """`20 10`, as typed after /cap."""
    if not (found := re.fullmatch(r"\s*(\d{1,9})[\s/,]\s*(\d{1,9})\s*", text)):
        raise Refused("give two numbers, textable then landline, such as /cap 20 10")
    return int(found[1]), int(found[2])


def agree_cap(
    tx: Tx, textable: int, landline: int, source: str, now: datetime, day: date | None = None
) -> Cap:
    """Agree or change a day's cap, by default today's. From 05:45 it releases the import."""
    day = day or day_of(now)
    if day < day_of(now):
        raise Refused(f"{day} has passed; it is {day_of(now)} in Chicago")
    if not (0 <= textable <= MAX_CAP and 0 <= landline <= MAX_CAP):
        raise Refused(f"each cap must be from 0 to {MAX_CAP:,}")
    take_turn(tx)
    tx.execute(
        "INSERT INTO import_caps VALUES (%s, %s, %s, %s, %s) ON CONFLICT (cap_date) DO UPDATE SET"
        " (textable, landline, source, agreed_at)"
        " = (excluded.textable, excluded.landline, excluded.source, excluded.agreed_at)",
        [day, textable, landline, source, now],
    )
    for lane, cap in (("textable", textable), ("landline", landline)):
        # Leads already handed over stay, and use up the lowered cap first.
        over = f"SELECT id FROM {PLACES} WHERE {USED} ORDER BY attempts = 0, id OFFSET %s"
        outbox.cancel(tx, [each for (each,) in tx.execute(over, [day, lane, cap])], LOWERED, now)
    due_at = max(now, datetime.combine(day, IMPORT_TIME, CHICAGO))
    inbox.add(tx, inbox.envelope(RELEASE_KIND, now, meta={"day": day}, due_at=due_at))
    return Cap(day, textable, landline, source, now)
