"""Who a contact is, what is on record about them, and whether automation may speak."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.contacts.verdicts import read_standing
from viska_pipeline.realestate.leads.contacts import read_emails, read_phone
from viska_pipeline.realestate.permission.gate import Standing

TAGS_CHANNEL = "crm-tags"
LEAD_CHANNELS = ("sms", "email", TAGS_CHANNEL)
TAKEN_OVER = "a human has the conversation"

_COLUMNS = "contact_id, crm_id, phone, email, first_name, last_name"
_HELD = """SELECT * FROM (
    SELECT lead_id, phone AS handle, person, relation FROM lead_phones
    UNION ALL SELECT lead_id, email, person, relation FROM lead_emails
) AS held WHERE"""
# A lead lists several people. The same person's other numbers and addresses go with this one.
_SAME_PEOPLE = f"""
SELECT other.handle FROM unnest(%s::text[]) AS asked,
    LATERAL ({_HELD} handle = asked COLLATE "C" OFFSET 0) AS given,
    LATERAL ({_HELD} lead_id = given.lead_id OFFSET 0) AS other
WHERE other.relation = given.relation
  AND coalesce(other.person = given.person, given.relation = 'owner')
"""
_LEADS_OF = """
    SELECT lead_id FROM lead_phones WHERE phone = %(phone)s
    UNION SELECT lead_id FROM lead_emails WHERE email = %(email)s
"""


@dataclass(frozen=True)
class Contact:
    contact_id: int
    crm_id: str | None
    phone: str | None
    email: str | None
    first_name: str | None
    last_name: str | None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.first_name, self.last_name)))

    @property
    def handle(self) -> str:
        return self.phone or self.email or "PHONE"

    @property
    def handles(self) -> list[str]:
        return [handle for handle in (self.phone, self.email) if handle]

    @property
    def identity(self) -> Identity:
        return Identity(self.crm_id, self.phone, self.email)

    @property
    def subject(self) -> str:
        """Of the contact's outbox rows."""
        return f"contact:{self.contact_id}"


def read_handle(text: str) -> Identity:
    """A phone number or an email address, as the operator types it."""
    if emails := read_emails(text):
        return Identity(email=emails[0])
    if phone := read_phone(text.strip()[:100]):
        return Identity(phone=phone)
    raise Refused("that is neither a phone number nor an email address")


def load(tx: Tx, contact_id: int) -> Contact:
    query = f"SELECT {_COLUMNS} FROM contacts WHERE contact_id = %s"
    return Contact(**rows(tx, query, [contact_id])[0])


def find(tx: Tx, who: Identity) -> Contact | None:
    """By CRM id, or else by phone or, given no phone, email. Another CRM id is another contact."""
    found = rows(
        tx,
        f"""
        SELECT {_COLUMNS} FROM contacts
        WHERE crm_id = %(crm_id)s OR (
            (phone = %(phone)s OR (email = %(email)s AND (phone IS NULL OR %(phone)s IS NULL)))
            AND (crm_id IS NULL OR %(crm_id)s IS NULL)
        )
        ORDER BY crm_id IS NULL, contact_id DESC LIMIT 1
        """,
        asdict(who),
    )
    return Contact(**found[0]) if found else None


def require(tx: Tx, handle: str) -> Contact:
    if contact := find(tx, read_handle(handle)):
        return contact
    raise Refused("no contact has that phone number or email address")


def identify(tx: Tx, who: Identity, now: datetime) -> Contact:
    """Find or create the contact, and keep whatever is new. Their events take turns from here."""
    for handle in filter(None, (who.crm_id, who.phone or who.email)):
        lock(tx, f"contact:{handle}")
    known = find(tx, who)
    if known:
        query = f"""
            UPDATE contacts SET crm_id = coalesce(%(crm_id)s, crm_id),
                phone = coalesce(%(phone)s, phone),
                -- A late event may still name the address that a repair has replaced.
                email = CASE WHEN EXISTS (
                    SELECT FROM lead_emails WHERE email = %(email)s AND status = 'invalid'
                ) THEN coalesce(email, %(email)s) ELSE coalesce(%(email)s, email) END,
                first_name = coalesce(%(first_name)s, first_name),
                last_name = coalesce(%(last_name)s, last_name)
            WHERE contact_id = %(contact_id)s RETURNING {_COLUMNS}
        """
    else:
        query = f"""
            INSERT INTO contacts (crm_id, phone, email, first_name, last_name, created_at)
            VALUES (%(crm_id)s, %(phone)s, %(email)s, %(first_name)s, %(last_name)s, %(now)s)
            RETURNING {_COLUMNS}
        """
    fields = asdict(who) | {"now": now, "contact_id": known and known.contact_id}
    return Contact(**rows(tx, query, fields)[0])


def list_own_handles(tx: Tx, handles: Collection[str]) -> set[str]:
    """These phones and emails, and those that the leads give to the same people."""
    found = tx.execute(_SAME_PEOPLE, [list(handles)], prepare=False)
    return {*handles, *(other for (other,) in found)}


def list_reached(tx: Tx, contact_id: int | None, handles: Collection[str]) -> list[int]:
    """That contact, and every one that has one of these phones or emails."""
    query = """SELECT contact_id FROM contacts
        WHERE contact_id = %s OR phone = ANY(%s) OR email = ANY(%s) ORDER BY contact_id"""
    return [each for (each,) in tx.execute(query, [contact_id, list(handles), list(handles)])]


def set_email(tx: Tx, contact_id: int, email: str | None) -> None:
    tx.execute("UPDATE contacts SET email = %s WHERE contact_id = %s", [email, contact_id])


def find_leads(tx: Tx, contact: Contact) -> list[dict[str, Any]]:
    """The contact's houses, the best first."""
    query = f"""
        SELECT lead_id, address, city, lists, auction_date, call_tier
        FROM leads AS l JOIN ({_LEADS_OF}) AS held USING (lead_id)
        LEFT JOIN (SELECT lead_id, call_tier, rank_key FROM lead_scores) AS s USING (lead_id)
        ORDER BY l.state <> 'master', rank_key, lead_id LIMIT 20
    """
    return rows(tx, query, asdict(contact))


def standing_of(tx: Tx, contact: Contact, now: datetime) -> Standing:
    return read_standing(tx, contact.phone, contact.email, now, contact.contact_id)


def is_taken_over(tx: Tx, contact_id: int) -> bool:
    query = """SELECT count(taken_over_at) > 0
        FROM unnest(same_person(%s)) AS contact_id JOIN contacts USING (contact_id)"""
    return bool(value(tx, query, [contact_id]))


def take_over(tx: Tx, contact_id: int, reason: str, now: datetime) -> None:
    """Keep automation out until `release`."""
    tx.execute(
        "UPDATE contacts SET taken_over_at = %s, taken_over_reason = %s"
        " WHERE contact_id = %s AND taken_over_at IS NULL",
        [now, reason, contact_id],
    )
    hush(tx, contact_id, TAKEN_OVER, now)


def take_by_hand(tx: Tx, handle: str, now: datetime) -> str:
    take_over(tx, require(tx, handle).contact_id, "the operator asked", now)
    return "The conversation is yours."


def give_back(tx: Tx, handle: str) -> str:
    release(tx, require(tx, handle).contact_id)
    return "Viska may answer them again."


def release(tx: Tx, contact_id: int) -> None:
    tx.execute(
        "UPDATE contacts SET taken_over_at = NULL, taken_over_reason = NULL"
        " WHERE contact_id = ANY(same_person(%s))",
        [contact_id],
    )


def hush(tx: Tx, contact_id: int, reason: str, now: datetime) -> None:
    """Cancel everything that is waiting to reach this person, and end their sequence."""
    person = value(tx, "SELECT same_person(%s)", [contact_id])
    for each in person:
        outbox.cancel(tx, outbox.unsent(tx, f"contact:{each}", LEAD_CHANNELS), reason, now)
    tx.execute(
        "UPDATE outbound_sequences SET next_at = NULL, ended_reason = %s"
        " WHERE contact_id = ANY(%s) AND ended_reason IS NULL",
        [reason, person],
    )
