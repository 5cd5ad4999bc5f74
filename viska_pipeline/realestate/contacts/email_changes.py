"""Queues a repaired email address for the CRM."""

from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.outgoing import outbox

CHANNEL = "crm-email"
_LASTS = timedelta(days=30)


def queue(tx: Tx, old: str, new: str, now: datetime) -> None:
    query = "SELECT contact_id, crm_id FROM contacts WHERE email = %s AND crm_id IS NOT NULL"
    for contact_id, crm_id in tx.execute(query, [old]).fetchall():
        outbox.add(
            tx,
            CHANNEL,
            {"contact_id": contact_id, "crm_id": crm_id, "old": old, "new": new},
            key=f"readdress:{contact_id}:{now.isoformat()}",
            due_at=now,
            expires_at=now + _LASTS,
            subject=f"contact:{contact_id}",
        )
