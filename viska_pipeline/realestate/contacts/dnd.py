"""Asks the CRM to set or lift DND, which is all that stops its own workflows."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from datetime import datetime, timedelta
from uuid import uuid4

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts import facts, people
from viska_pipeline.realestate.contacts.people import Contact

CHANNEL, HOLD_CHANNEL = "crm-dnd", "crm-hold"
_Causes = Iterable[tuple[int, str]]
_LASTS = timedelta(days=30)
_LIFTS = """
SELECT count(*) FROM opt_ins JOIN contacts USING (contact_id)
WHERE contact_id = %(contact_id)s OR phone = %(phone)s OR email = %(email)s
"""


def is_wanted(tx: Tx, contact: Contact, now: datetime) -> bool:
    marks = people.standing_of(tx, contact, now).marks
    return not marks.isdisjoint(("opt_out", "wrong_number", "internal", "litigator"))


def queue(tx: Tx, contact_id: int, now: datetime, *, lift: bool = False) -> None:
    contact = people.load(tx, contact_id)
    # A lift starts a new round, so that the next opt-out is not taken for a repeat of the last.
    turn = f"{'lift' if lift else 'set'}:{value(tx, _LIFTS, asdict(contact))}"
    queue_many(tx, [(contact_id, f"{contact.crm_id or ''}:{turn}")], now, lift=lift)


def queue_many(
    tx: Tx, found: _Causes, now: datetime, channel: str = CHANNEL, *, lift: bool = False
) -> None:
    """For each contact's id and cause, once."""
    messages = [
        (f"dnd:{each}:{cause}", f"contact:{each}", {"contact_id": each, "lift": lift})
        for each, cause in found
    ]
    outbox.add_many(tx, channel, messages, now, now + _LASTS)


def queue_listed(tx: Tx, now: datetime) -> None:
    """For the CRM's contacts who are on the operator's own list, or are litigators."""
    query = """SELECT contact_id, crm_id || ':listed' FROM contacts WHERE crm_id IS NOT NULL
        AND ARRAY(
            SELECT kind FROM suppressions WHERE contact IN (phone, email)
        ) && '{internal,litigator}'"""
    queue_many(tx, tx.execute(query), now)


def queue_hold(tx: Tx, contact_id: int, handles: Collection[str], now: datetime) -> None:
    """Their hold began or ended. Which it is, is read as the message is sent."""
    _queue_reached(tx, contact_id, handles, now)
    queue_owners_others(tx, handles, now)


def queue_owners_others(tx: Tx, handles: Collection[str], now: datetime) -> None:
    """A refusal covers the owner's contacts at other houses, for as long as it stands."""
    found = tx.execute(facts.OWNERS_HANDLES, [list(handles)], prepare=False)
    _queue_reached(tx, None, {each for (each,) in found} - set(handles), now)


def _queue_reached(tx: Tx, contact_id: int | None, handles: Collection[str], now: datetime) -> None:
    found = people.list_reached(tx, contact_id, handles)
    queue_many(tx, [(each, uuid4().hex) for each in found], now, HOLD_CHANNEL)
