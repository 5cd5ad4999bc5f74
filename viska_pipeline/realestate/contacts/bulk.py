"""What `people` and `consent` do for one person, for a whole file. Nothing here is counted."""

from collections.abc import Collection, Iterable
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.contacts import dnd, people
from viska_pipeline.realestate.leads import routing

_DETAILS = "max(first_name) AS first_name, max(last_name) AS last_name"
_ADD = "INSERT INTO contacts (crm_id, phone, email, first_name, last_name, created_at)"
# `people.identify` for the temporary table `past`. A lock per person would be too many.
IDENTIFY = (
    """UPDATE contacts AS c SET crm_id = known.crm_id FROM (
        SELECT DISTINCT ON (crm_id) crm_id, contact_id FROM (
            SELECT max(past.crm_id) AS crm_id, contact_id FROM past JOIN contacts USING (phone)
            WHERE contacts.crm_id IS NULL GROUP BY contact_id
        ) AS paired WHERE NOT EXISTS (SELECT FROM contacts WHERE crm_id = paired.crm_id)
    ) AS known WHERE c.contact_id = known.contact_id AND known.crm_id IS NOT NULL""",
    f"""{_ADD} SELECT crm_id, max(phone), max(email), {_DETAILS}, %(now)s
    FROM past WHERE crm_id IS NOT NULL GROUP BY crm_id
    ON CONFLICT (crm_id) DO UPDATE SET phone = coalesce(contacts.phone, excluded.phone),
        email = coalesce(contacts.email, excluded.email)""",
    f"""{_ADD} SELECT NULL, phone, max(email), {_DETAILS}, %(now)s FROM past
    WHERE phone IS NOT NULL AND NOT EXISTS (SELECT FROM contacts WHERE phone = past.phone)
    GROUP BY phone""",
    """UPDATE contacts AS c SET email = given.email FROM (
        SELECT phone, max(email) AS email FROM past WHERE email IS NOT NULL GROUP BY phone
    ) AS given WHERE c.phone = given.phone AND c.email IS NULL""",
    f"""{_ADD} SELECT NULL, NULL, email, {_DETAILS}, %(now)s FROM past
    WHERE phone IS NULL AND crm_id IS NULL
      AND NOT EXISTS (SELECT FROM contacts WHERE email = past.email) GROUP BY email""",
)
# The people for whom something is waiting to be sent. They are few.
_WAITING = """
SELECT unnest(same_person(contact_id)) FROM contacts
WHERE 'contact:' || contact_id IN (SELECT subject FROM outbox WHERE status IN ('queued', 'held'))
   OR contact_id IN (SELECT contact_id FROM outbound_sequences WHERE ended_reason IS NULL)
"""
_REACHED = """phone IN (SELECT unnest(%(handles)s::text[]))
    OR email IN (SELECT unnest(%(handles)s::text[]))"""


def hush_waiting(tx: Tx, found: Iterable[tuple[int]], reason: str, now: datetime) -> None:
    for (contact_id,) in sorted(set(found).intersection(tx.execute(_WAITING))):
        people.hush(tx, contact_id, reason, now)


def add_contacts(tx: Tx, handles: Collection[str], now: datetime) -> None:
    """Make sure that each of these phones and emails has a contact."""
    for column in ("phone", "email"):
        tx.execute(
            f"""INSERT INTO contacts ({column}, created_at) SELECT handle, %s FROM (
                SELECT unnest(%s::text[]) COLLATE "C" EXCEPT SELECT {column} FROM contacts
            ) AS new (handle) ORDER BY handle""",
            [now, [handle for handle in handles if ("@" in handle) == (column == "email")]],
        )


def take_over(tx: Tx, handles: Collection[str], now: datetime) -> None:
    """Keep automation out of these people's conversations."""
    add_contacts(tx, handles, now)
    taken = tx.execute(
        f"""UPDATE contacts SET taken_over_at = %(now)s, taken_over_reason = %(reason)s
        WHERE taken_over_at IS NULL AND ({_REACHED}) RETURNING contact_id""",
        {"now": now, "reason": "a human had it in the old system", "handles": list(handles)},
    )
    hush_waiting(tx, taken, people.TAKEN_OVER, now)


def list_lifted(tx: Tx) -> set[str]:
    """The phones and emails of the contacts whose opt-out the operator has lifted."""
    found = tx.execute("SELECT phone, email FROM opt_ins JOIN contacts USING (contact_id)")
    return {handle for handles in found for handle in handles if handle}


def bar_in_crm_too(tx: Tx, handles: Collection[str], source: str, now: datetime) -> None:
    """Opt them out, and set DND once for each. The CRM may hold one whom Viska has never met."""
    add_contacts(tx, handles, now)
    bar_quietly(tx, handles, source, now)
    query = """SELECT contact_id, 'imported:' || extract(epoch FROM opted_out_at)
        FROM opt_outs WHERE source = %s"""
    dnd.queue_many(tx, tx.execute(query, [source]), now)


def bar_quietly(tx: Tx, handles: Collection[str], source: str, now: datetime) -> None:
    """Opt these phones and emails out, and tell the CRM nothing."""
    routing.suppress(tx, handles, "opt_out", source, now)
    reached = tx.execute(
        f"""INSERT INTO opt_outs SELECT contact_id, %(source)s, %(now)s FROM contacts
        WHERE {_REACHED} ON CONFLICT DO NOTHING RETURNING contact_id""",
        {"source": source, "now": now, "handles": list(handles)},
    )
    hush_waiting(tx, reached, "opted out", now)
