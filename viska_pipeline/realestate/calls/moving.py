"""Moves calls to the lead that they were really about, as after a wrong merge is split."""

from collections.abc import Collection

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.realestate.calls import outcomes, store
from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.calls.withdrawal import replan
from viska_pipeline.realestate.contacts.facts import BANNED
from viska_pipeline.realestate.deals import opening
from viska_pipeline.realestate.ranking import plans

# A deal's outcomes stay together, and a request not to be contacted stays where it bars.
_MOVE = """
UPDATE call_outcomes SET lead_id = %(to)s
WHERE lead_id = %(from)s AND outcome <> 'do_not_contact' AND (
    outcome_id = ANY(%(ids)s)
    OR deal_id IN (SELECT deal_id FROM call_outcomes WHERE outcome_id = ANY(%(ids)s))
) RETURNING booking_id, deal_id
"""
_AT_ITS_NUMBERS = """
SELECT outcome_id FROM call_outcomes WHERE lead_id = %(from)s AND phone IN (
    SELECT phone FROM lead_phones WHERE lead_id = %(to)s
    EXCEPT SELECT phone FROM lead_phones WHERE lead_id = %(from)s
)"""


def move(
    tx: Tx, outcome_ids: Collection[int], from_id: int, to_id: int, settings: CallSettings
) -> int:
    """With their bookings and deals. Both leads' next calls are planned again. Gives how many."""
    leads = sorted((from_id, to_id))
    for lead_id in leads:
        lock(tx, f"outcomes:{lead_id}")
    before = {lead_id: store.read_outcomes(tx, lead_id) for lead_id in leads}
    moved = tx.execute(_MOVE, {"ids": list(outcome_ids), "from": from_id, "to": to_id}).fetchall()
    if not moved:
        return 0
    bookings, deals = (list(filter(None, ids)) for ids in zip(*moved, strict=True))
    tx.execute("UPDATE bookings SET lead_id = %s WHERE booking_id = ANY(%s)", [to_id, bookings])
    opening.move(tx, deals, to_id)
    for lead_id in leads:
        standing = store.read_outcomes(tx, lead_id)
        outcomes.recount(tx, before[lead_id], standing)
        if not _is_banned(tx, lead_id):
            replan(tx, lead_id, standing, settings)
    return len(moved)


def follow_split(tx: Tx, lead_id: int, part_id: int, settings: CallSettings) -> int:
    """Calls go with their numbers. A ban that names no number may be either owner's."""
    if _is_banned(tx, lead_id):
        plans.finish(tx, part_id, BANNED)
    found = tx.execute(_AT_ITS_NUMBERS, {"from": lead_id, "to": part_id})
    return move(tx, [outcome_id for (outcome_id,) in found], lead_id, part_id, settings)


def _is_banned(tx: Tx, lead_id: int) -> bool:
    query = "SELECT FROM call_plans WHERE lead_id = %s AND reason = %s"
    return bool(tx.execute(query, [lead_id, BANNED]).rowcount)
