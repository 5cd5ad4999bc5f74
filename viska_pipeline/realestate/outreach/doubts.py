"""Words that may be a refusal. They hold their speaker until somebody says what they meant."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.contacts import consent, dnd, people, wrong_numbers
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.leads import marks, store

MEANINGS = {
    "stop": "an opt-out",
    "wrong": "a wrong number",
    "no": "not interested",
    "clear": "no refusal",
}
_MAX_WORDS_CHARS = 2000
# An opt-out from anywhere ends the hold, and with it the question.
OPEN = """doubts.decision IS NULL AND CASE WHEN coalesce(doubts.phone, doubts.email) IS NULL
    THEN NOT EXISTS (SELECT FROM opt_outs WHERE contact_id = doubts.contact_id)
    ELSE EXISTS (
        SELECT FROM suppressions WHERE kind = 'held' AND contact IN (doubts.phone, doubts.email)
    ) END"""
_THEIRS = "(contact_id = %(contact_id)s OR phone = %(phone)s OR email = %(email)s)"


def add(
    tx: Tx,
    contact: Contact,
    source: str,
    words: str,
    now: datetime,
    *,
    key: str | None = None,
    message_id: int | None = None,
    firm: bool = True,
) -> bool:
    """Hold them. False if these words were decided before, or the person is barred anyway."""
    if not {"opt_out", "wrong_number"}.isdisjoint(people.standing_of(tx, contact, now).marks):
        return False
    _take_turn(tx, contact)
    found = rows(
        tx,
        """INSERT INTO doubts AS d
            (key, contact_id, phone, email, source, words, message_id, firm, raised_at)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (key) DO UPDATE SET firm = d.firm OR excluded.firm
        WHERE d.decision IS NULL RETURNING phone, email""",
        [
            *(key or f"message:{message_id}", contact.contact_id, contact.phone, contact.email),
            *(source, plain(words)[:_MAX_WORDS_CHARS], message_id, firm, now),
        ],
    )
    for each in found:
        hold(tx, _as_held(contact, each), source, now)
    # Any other is read within seconds, and its answer must not meet a DND.
    if found and firm:
        _tell_crm(tx, contact, now)
    return bool(found)


def follow(tx: Tx, contact: Contact, now: datetime) -> None:
    """Hold somebody who was known only by a CRM id when they spoke."""
    _take_turn(tx, contact)
    found = rows(
        tx,
        f"""UPDATE doubts SET phone = %(phone)s, email = %(email)s
        WHERE contact_id = %(contact_id)s AND coalesce(phone, email) IS NULL AND {OPEN}
        RETURNING source""",
        asdict(contact),
    )
    for each in found:
        hold(tx, contact, each["source"], now)


def list_open(tx: Tx, contact: Contact) -> list[dict[str, Any]]:
    query = f"SELECT * FROM doubts WHERE {_THEIRS} AND {OPEN} ORDER BY doubt_id"
    return rows(tx, query, asdict(contact))


def list_waiting(tx: Tx) -> list[dict[str, Any]]:
    """Everybody's, the oldest first."""
    query = f"""SELECT doubt_id, raised_at, concat_ws(' ', first_name, last_name) AS name,
            coalesce(doubts.phone, doubts.email) AS contact, source, words
        FROM doubts JOIN contacts USING (contact_id) WHERE {OPEN} ORDER BY doubt_id"""
    return rows(tx, query)


def find_contact(tx: Tx, handle: str) -> Contact:
    """By the phone or email that was held, which the CRM may have changed since."""
    who = people.read_handle(handle)
    query = f"SELECT contact_id FROM doubts WHERE (phone = %s OR email = %s) AND {OPEN} LIMIT 1"
    held = value(tx, query, [who.phone, who.email])
    return people.load(tx, held) if held else people.require(tx, handle)


def decide(
    tx: Tx, contact: Contact, meaning: str, where: str, now: datetime, seen: int | None = None
) -> str:
    """Take the operator's word, and say what follows. A doubt later than `seen` stays open."""
    if meaning not in MEANINGS:
        raise Refused(f"say what they meant: {', '.join(MEANINGS)}")
    _take_turn(tx, contact)
    found = [each for each in list_open(tx, contact) if not seen or each["doubt_id"] <= seen]
    if not found:
        raise Refused("nothing that they said is waiting for a decision")
    messages = [each["message_id"] for each in found if each["message_id"]]
    if meaning == "no" and not messages:
        raise Refused("that was no text or email: clear it, and record the outcome on their lead")
    source = f"{found[-1]['source']}, as the operator read it"
    for held in {_as_held(contact, each) for each in found}:
        if meaning == "stop":
            consent.opt_out(tx, held, source, now)
        elif meaning == "wrong":
            if not held.phone:
                raise Refused("no number is known for them; to bar the address, choose stop")
            wrong_numbers.report(tx, held.phone, source, now)
    if handling := {"stop": "opted_out", "wrong": "wrong_number", "no": "declined"}.get(meaning):
        query = "UPDATE messages SET handling = %s WHERE message_id = ANY(%s)"
        tx.execute(query, [handling, messages])
    still_held = _close(tx, contact, found, meaning, f"the operator, {where}", now)
    result = "They have written again, and stay held" if still_held else _RESULTS[meaning]
    return f"{contact.name or contact.handle}: {MEANINGS[meaning]}. {result}."


_RESULTS = {
    "stop": "Every channel is suppressed",
    "wrong": "That number is barred",
    "no": "Follow-ups stop, and nothing is suppressed",
    "clear": "The hold is lifted, and the answer is yours to write",
}


def settle(tx: Tx, contact: Contact, message_id: int, meaning: str, by: str, now: datetime) -> None:
    """The rules or the model have read a message that was held only until then."""
    _take_turn(tx, contact)
    query = "SELECT * FROM doubts WHERE key = %s AND decision IS NULL AND NOT firm"
    if found := rows(tx, query, [f"message:{message_id}"]):
        _close(tx, contact, found, meaning, by, now)


@contextmanager
def as_if_read(tx: Tx, contact: Contact) -> Iterator[None]:
    """For asking how things would stand once the model cleared what it may. Nothing is kept."""
    with tx.transaction(force_rollback=True):
        found = list_open(tx, contact)
        if not any(each["firm"] for each in found):
            for each in found:
                release(tx, _as_held(contact, each))
        yield


def advise(contact: Contact, alert_channel: str) -> str:
    """The lines of an alert that say how to decide."""
    command = "/decide" if alert_channel == "telegram" else "viska contact decide"
    choices = ", ".join(f"{word} ({meaning})" for word, meaning in MEANINGS.items())
    return (
        "They are held off every list until you decide, under Review, Replies or with:"
        f"\n{command} {contact.handle} stop\nThe last word is one of: {choices}."
    )


def _take_turn(tx: Tx, contact: Contact) -> None:
    """Or a release could undo the hold of a reply that arrives at that moment."""
    lock(tx, f"doubts:{contact.phone or contact.email or contact.contact_id}")


def hold(tx: Tx, contact: Contact, source: str, now: datetime) -> None:
    """It moves no lead, and locks none."""
    people.hush(tx, contact.contact_id, "held for a doubtful refusal", now)
    store.add_suppressions(tx, [(handle, "held") for handle in contact.handles], source, now)


def release(tx: Tx, contact: Contact) -> None:
    for handle in contact.handles:
        marks.lift(tx, handle, "held")


def _tell_crm(tx: Tx, contact: Contact, now: datetime) -> None:
    dnd.queue_hold(tx, contact.contact_id, people.list_own_handles(tx, contact.handles), now)


def _as_held(contact: Contact, doubt: dict[str, Any]) -> Contact:
    return replace(
        contact, phone=doubt["phone"] or contact.phone, email=doubt["email"] or contact.email
    )


def _close(
    tx: Tx, contact: Contact, found: list[dict[str, Any]], meaning: str, by: str, now: datetime
) -> bool:
    """True if other words of theirs still hold them."""
    tx.execute(
        "UPDATE doubts SET (decision, decided_by, decided_at) = (%s, %s, %s)"
        " WHERE doubt_id = ANY(%s)",
        [meaning, by, now, [each["doubt_id"] for each in found]],
    )
    others = list_open(tx, contact)
    for each in found:
        release(tx, _as_held(contact, each))
    for each in others:
        hold(tx, _as_held(contact, each), each["source"], now)
    if value(tx, f"SELECT bool_or(firm) FROM doubts WHERE {_THEIRS}", asdict(contact)):
        _tell_crm(tx, contact, now)
    return bool(others)
