"""Which deal a contract or a closing belongs to."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx, value

# A withdrawn deal comes back with all that was typed. One that has ended takes no new contract.
_CONTINUED = {
    "contract": ["under_contract", "assigned", "withdrawn"],
    "closed": ["under_contract", "assigned", "withdrawn", "closed", "cancelled"],
}


def find_or_open(
    tx: Tx, lead_id: int, outcome: str, cents: int | None, now: datetime
) -> int | None:
    """The deal of an outcome that is about to be recorded. Other outcomes have none."""
    if outcome not in _CONTINUED:
        return None
    query = """select deal_id from deal_board where lead_id = %s and stage = any(%s)
        order by stage in ('under_contract', 'assigned') desc, stage = 'withdrawn', deal_id desc
        limit 1"""
    deal_id: int | None = value(tx, query, [lead_id, _CONTINUED[outcome]])
    if deal_id is None:
        query = "insert into deals (lead_id, opened_at) values (%s, %s) returning deal_id"
        return int(value(tx, query, [lead_id, now]))
    if outcome == "contract":
        tx.execute(
            """update deals set cancelled_at = null,
                price_cents = case when %s then null else price_cents end where deal_id = %s""",
            [cents is not None, deal_id],
        )
    return deal_id


def move(tx: Tx, deal_ids: list[int], lead_id: int) -> None:
    tx.execute("update deals set lead_id = %s where deal_id = any(%s)", [lead_id, deal_ids])
