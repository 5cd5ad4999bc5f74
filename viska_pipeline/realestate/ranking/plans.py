"""How the outcome of a call changes a lead's place on the call list. The newest plan stands."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx

# The reason of a call at a time that was agreed. Any other call back is a follow-up, due on a day.
PROMISED = "call back"
_FOLLOWS = {
    "no answer": "a missed call",
    "the appointment was cancelled": "a cancelled appointment",
}


def say_follow_up(reason: str) -> str:
    return f"Follow up on {_FOLLOWS.get(reason, f'the {reason}')}"


def list_promised(tx: Tx, now: datetime) -> list[int]:
    """The leads whose agreed time has come, the latest first: they are waiting by the phone."""
    query = """select lead_id from call_plans where plan = 'call_back' and reason = %s
        and due_at <= %s order by due_at desc limit 200"""
    return [lead_id for (lead_id,) in tx.execute(query, [PROMISED, now])]


def rest(tx: Tx, lead_id: int, until: datetime, reason: str) -> None:
    """Off the list until then, and afterwards back in its rank."""
    _save(tx, lead_id, "rest", until, reason)


def call_back(tx: Tx, lead_id: int, at: datetime, reason: str) -> None:
    """Off the list until then, and afterwards ahead of every other lead."""
    _save(tx, lead_id, "call_back", at, reason)


def finish(tx: Tx, lead_id: int, reason: str) -> None:
    """Off the list until its plan is cleared."""
    _save(tx, lead_id, "done", None, reason)


def clear(tx: Tx, lead_id: int) -> None:
    tx.execute("delete from call_plans where lead_id = %s", [lead_id])


def _save(tx: Tx, lead_id: int, plan: str, due_at: datetime | None, reason: str) -> None:
    tx.execute(
        "insert into call_plans values (%s, %s, %s, %s) on conflict (lead_id) do update"
        " set plan = excluded.plan, due_at = excluded.due_at, reason = excluded.reason",
        [lead_id, plan, due_at, reason],
    )
