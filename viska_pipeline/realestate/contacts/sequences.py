"""The run of attempts that a number gets once, ever. A refusal ends it."""

from collections.abc import Collection
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.contacts.people import Contact


def set_next(tx: Tx, phone: str | None, next_at: datetime | None, ended: str | None) -> None:
    tx.execute(
        "UPDATE outbound_sequences SET next_at = %s, ended_reason = %s"
        " WHERE phone = %s AND ended_reason IS NULL",
        [next_at, ended, phone],
    )


ALREADY_TEXTED = "the old system has texted this number"


def end_sequences(tx: Tx, phones: Collection[str], now: datetime) -> None:
    """A number gets one sequence, ever, and these have had theirs."""
    tx.execute(
        """INSERT INTO outbound_sequences (phone, contact_id, heard, started_at, ended_reason)
        SELECT phone, max(contact_id), 0, %s, %s FROM unnest(%s::text[]) AS given (phone)
        JOIN contacts USING (phone) GROUP BY phone ON CONFLICT DO NOTHING""",
        [now, ALREADY_TEXTED, list(phones)],
    )


def start(tx: Tx, contact: Contact, niche: str | None, heard: int, at: datetime) -> bool:
    """False when the number has had its sequence."""
    query = (
        "INSERT INTO outbound_sequences (phone, contact_id, niche, heard, started_at)"
        " VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
    )
    return bool(tx.execute(query, [contact.phone, contact.contact_id, niche, heard, at]).rowcount)


def note_attempt(tx: Tx, phone: str | None, number: int, outbox_id: int | None) -> None:
    query = "UPDATE outbound_sequences SET attempts = %s, outbox_id = %s WHERE phone = %s"
    tx.execute(query, [number, outbox_id, phone])
