"""A doubtful refusal: nothing reaches the person until the operator says what it meant."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.contacts import consent, people
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.leads import marks, store


def _list_handles(contact: Contact) -> list[str]:
    return [handle for handle in (contact.phone, contact.email) if handle]


def hold(tx: Tx, contact: Contact, source: str, now: datetime) -> bool:
    """True if the hold is new. It moves no lead, locks none, and tells the CRM nothing."""
    people.hush(tx, contact.contact_id, "held for a doubtful refusal", now)
    entries = [(handle, "held") for handle in _list_handles(contact)]
    return bool(store.add_suppressions(tx, entries, source, now))


def release(tx: Tx, contact: Contact) -> bool:
    """It was no refusal. False if the person was not held."""
    return any([marks.lift(tx, handle, "held") for handle in _list_handles(contact)])  # noqa: C419


def confirm(tx: Tx, contact: Contact, source: str, now: datetime) -> None:
    """It was a refusal, so the hold becomes an opt-out."""
    consent.opt_out(tx, contact, source, now)


def list_held(tx: Tx) -> list[dict[str, Any]]:
    """Each held phone or email as `contact`, with `source` and `created_at`; oldest first."""
    query = "select contact, source, created_at from suppressions where kind = 'held' order by 3, 1"
    return rows(tx, query)
