"""How the outcome of a call changes a lead's place on the call list. The newest plan stands."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx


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
