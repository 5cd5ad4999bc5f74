"""SQL about calls that several handlers share."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.calls.settings import DELETE_CHANNEL
from viska_pipeline.realestate.outreach.crm import Called

_CALL_LASTS = timedelta(hours=2)
# Telegram deletes nothing older than 48 hours.
_DELETABLE_FOR = timedelta(hours=47)


def join_recent_call(tx: Tx, contact_id: int, call: Called, lacking: str, now: datetime) -> Called:
    """A report with no id or time is of the person's last call, if that has no row in `lacking`."""
    if call.message_id or call.occurred_at:
        return call
    found = rows(
        tx,
        f"""
        SELECT direction, occurred_at, crm_message_id AS message_id FROM (
            SELECT * FROM stage WHERE contact_id = ANY((SELECT same_person(%s))::bigint[])
              AND occurred_at > %s
            ORDER BY occurred_at DESC, stage_id DESC LIMIT 1
        ) AS last
        WHERE (connected <> %s) IS NOT TRUE
          AND NOT EXISTS (SELECT FROM {lacking} WHERE stage_id = last.stage_id)
        """,
        [contact_id, now - _CALL_LASTS, call.connected],
    )
    return replace(call, **found[0]) if found else call


def queue_deletion(
    tx: Tx, message_id: int, key: str, due_at: datetime, rang_at: datetime
) -> int | None:
    payload, expires_at = {"message_id": message_id}, rang_at + _DELETABLE_FOR
    return outbox.add(tx, DELETE_CHANNEL, payload, key=key, due_at=due_at, expires_at=expires_at)


def end_alerts(tx: Tx, contact_id: int, now: datetime, message_id: str | None = None) -> None:
    """The call is over, so its alerts go now. A late report of an earlier call ends none."""
    showing = tx.execute(
        """
        SELECT a.inbox_id, outbox_id, telegram_message_id, rang_at
        FROM call_alerts AS a JOIN stage USING (stage_id) JOIN outbox AS o ON o.id = outbox_id
        WHERE contact_id = ANY((SELECT same_person(%(contact_id)s))::bigint[])
          AND rang_at <= %(now)s
          AND o.due_at > %(now)s AND (crm_message_id <> %(message_id)s) IS NOT TRUE
        """,
        {"contact_id": contact_id, "now": now, "message_id": message_id},
    )
    for inbox_id, outbox_id, shown, rang_at in showing.fetchall():
        if outbox.cancel(tx, [outbox_id], "the call ended sooner", now):
            sooner = queue_deletion(tx, shown, f"call-ended:{inbox_id}", now, rang_at)
            query = "UPDATE call_alerts SET outbox_id = %s WHERE inbox_id = %s"
            tx.execute(query, [sooner, inbox_id])


def read_outcomes(tx: Tx, lead_id: int) -> list[dict[str, Any]]:
    """Those that stand, oldest first."""
    query = """
        SELECT outcome_id, outcome, phone, due_at, amount_cents, note, occurred_at, stage_id
        FROM call_outcomes WHERE lead_id = %s AND withdrawn_at IS NULL ORDER BY outcome_id
    """
    return rows(tx, query, [lead_id])


def read_deal(tx: Tx, contact_ids: list[int]) -> dict[str, dict[str, Any]]:
    """The newest finding for each field of the deal."""
    query = """
        SELECT DISTINCT ON (field) field, value, note, quote, occurred_at
        FROM stage JOIN call_transcripts USING (stage_id) JOIN call_findings USING (transcript_id)
        WHERE contact_id = ANY(%s) AND lens = 'deal'
        ORDER BY field, occurred_at DESC, transcript_id DESC
    """
    return {found.pop("field"): found for found in rows(tx, query, [contact_ids])}
