"""What other features may change on stored leads and their contacts."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.leads import amending, routing, store


def disqualify(tx: Tx, lead_ids: list[int], reason: str, cause: str, now: datetime) -> None:
    amending.hold(tx, lead_ids, "disqualified", reason)
    routing.redecide(tx, lead_ids, cause, now)


def note_consent(tx: Tx, phone: str, source: str, given_at: datetime, now: datetime) -> None:
    held = tx.execute(
        "update lead_phones set consent_source = %s, consent_at = %s"
        " where phone = %s and consent_at is null returning lead_id",
        [source, given_at, phone],
    )
    routing.redecide(tx, [lead_id for (lead_id,) in held.fetchall()], "consent", now)


def set_phone_status(
    tx: Tx, lead_id: int, phone: str | None, status: str, outranks: Sequence[str]
) -> bool:
    """True if it changed: a status replaces only none, or one that it `outranks`."""
    query = """update lead_phones set status = %s
        where lead_id = %s and phone = %s and (status is null or status = any(%s))"""
    return bool(tx.execute(query, [status, lead_id, phone, list(outranks)]).rowcount)


def lift(tx: Tx, contact: str, kind: Literal["opt_out", "held"]) -> tuple[str, datetime] | None:
    """Gives the source and time of the suppression that it removed."""
    query = "delete from suppressions where contact = %s and kind = %s returning source, created_at"
    return tx.execute(query, [contact, kind]).fetchone()


def restore_phone(tx: Tx, phone: str, cause: str, now: datetime) -> None:
    """Remove what a `wrong_number` outcome put on a number. Anyone else's marks stay."""
    tx.execute(
        "delete from suppressions where contact = %s and source = %s and kind <> 'opt_out'",
        [phone, store.BY_OUTCOME],
    )
    tx.execute(
        "update lead_phones set status = nullif(status, 'wrong'), dnc = nullif(dnc, true)"
        " where phone = %s",
        [phone],
    )
    routing.redecide(tx, store.find_holders(tx, [phone]), cause, now)


def clear_phone_status(tx: Tx, lead_id: int, phone: str, status: str) -> None:
    """Clear a status that a withdrawn outcome gave."""
    query = "update lead_phones set status = null where lead_id = %s and phone = %s and status = %s"
    tx.execute(query, [lead_id, phone, status])
