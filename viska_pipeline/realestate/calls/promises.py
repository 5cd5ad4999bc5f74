"""Whether a call that is planned can take place."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.contacts import verdicts
from viska_pipeline.realestate.permission.gate import Verdict
from viska_pipeline.realestate.ranking.call_list import ENQUIRING


def judge(tx: Tx, lead_ids: list[int], at: datetime) -> dict[int, Verdict]:
    """The most hopeful verdict on dialling each lead that has a number."""
    query = "SELECT lead_id, phone FROM lead_phones WHERE lead_id = ANY(%s) ORDER BY position"
    numbers = tx.execute(query, [lead_ids]).fetchall()
    judged = zip(numbers, verdicts.ask_many(tx, "dial", at, numbers), strict=True)
    ranked = sorted(judged, key=lambda each: (not each[1].offered, each[1].answer == "no"))
    return {lead_id: verdict for (lead_id, _), verdict in reversed(ranked)}


def find_obstacle(tx: Tx, lead_id: int, plan: str | None, at: datetime) -> str | None:
    """Why the call list will not show the lead at that time."""
    if not (verdict := judge(tx, [lead_id], at).get(lead_id)):
        return "no phone number"
    # Any long rest outlasts a scrub, and the call list asks for the next one itself.
    if not (verdict.offered or (verdict.awaits_scrub and plan == "rest")):
        return verdict.reason
    query = f"""SELECT reason FROM leads AS l
        WHERE lead_id = %s AND state <> 'master' AND NOT ({ENQUIRING})"""
    reason: str | None = value(tx, query, [lead_id])
    return reason
