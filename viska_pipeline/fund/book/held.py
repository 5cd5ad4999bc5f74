"""Statements that wait for a person because they would remove rows. Each is a parked arrival."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.fund.book.settings import FILE_KIND
from viska_pipeline.fund.book.withdrawals import Withdrawal

WAITING = f"""
select id as inbox_id, name, received_at, answer ->> 'removes' as removes from inbox
where kind = '{FILE_KIND}' and status = 'parked' and answer ->> 'removes' is not null
"""


@dataclass(frozen=True)
class HeldStatement:
    inbox_id: int
    name: str
    received_at: datetime
    removes: str


def describe(withdrawals: Sequence[Withdrawal]) -> str:
    return "; ".join(one.describe() for one in withdrawals)


def is_allowed(arrival: Arrival, withdrawals: Sequence[Withdrawal]) -> bool:
    """A person accepts what they were shown. If the book has moved on, they are asked again."""
    return not withdrawals or arrival.meta.get("accepted") == describe(withdrawals)


def hold(arrival: Arrival, withdrawals: Sequence[Withdrawal]) -> Outcome:
    removes = describe(withdrawals)
    reason = (
        f"Held for a person, and nothing is changed: the statement would remove {removes}. "
        "If its Flex query has gained a filter, take the filter off and reject it under "
        f"Fund, Book (`viska book reject {arrival.id}`). If the broker withdrew those rows, "
        f"accept it there (`viska book accept {arrival.id}`)."
    )
    return Outcome(status="parked", reason=reason, answer={"removes": removes})


def list_held(tx: Tx) -> list[HeldStatement]:
    return [HeldStatement(**row) for row in rows(tx, f"{WAITING} order by id")]


def accept(tx: Tx, inbox_id: int, now: datetime) -> None:
    """Allow the removal, and make the arrival due again."""
    inbox.annotate(tx, inbox_id, {"accepted": _require_held(tx, inbox_id).removes})
    inbox.retry(tx, [inbox_id], now)


def reject(tx: Tx, inbox_id: int) -> None:
    """The file is kept, and ingesting it again holds it again."""
    _require_held(tx, inbox_id)
    inbox.dismiss(tx, [inbox_id])


def _require_held(tx: Tx, inbox_id: int) -> HeldStatement:
    if found := rows(tx, f"{WAITING} and id = %s for update", [inbox_id]):
        return HeldStatement(**found[0])
    raise Refused(f"No statement {inbox_id} is held. Fund, Book lists those that are.")
