"""Consent, and its withdrawal."""

from collections.abc import Collection
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.contacts import dnd, people, verdicts
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.leads import marks, routing
from viska_pipeline.realestate.leads import store as leads
from viska_pipeline.realestate.permission import gate

_CLOCK_SKEW = timedelta(minutes=5)


def _read_source(text: str, otherwise: str) -> str:
    if source := plain(text).strip()[:500]:
        return source
    raise Refused(otherwise)


def record_consent(
    tx: Tx, phone: str, source: str, now: datetime, given_at: datetime | None = None
) -> str | None:
    """Record consent for an E.164 number. Gives the suppression that still stands, if one does."""
    source, given_at = _read_source(source, "say where the consent was given"), given_at or now
    if given_at > now + _CLOCK_SKEW:
        raise Refused("the time of the consent is in the future")
    tx.execute(
        "INSERT INTO consents VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
        [phone, source, given_at, now],
    )
    marks.note_consent(tx, phone, source, given_at, now)
    return gate.find_suppression(verdicts.read_standing(tx, phone, None, now))


def opt_out(tx: Tx, contact: Contact, source: str, now: datetime) -> None:
    """Suppress every channel, cancel what is queued, set DND, and re-route the leads.

    It waits for no import: a lead that one holds is re-routed as that ends.
    """
    holders = leads.find_holders(tx, bar(tx, contact, source, now))
    routing.redecide(tx, leads.lock_free_leads(tx, holders), "opt-out", now)


def bar(
    tx: Tx, contact: Contact, source: str, now: datetime, *, stranger: bool = False
) -> set[str]:
    """All of an opt-out that must happen at once. It waits for no vendor and locks no lead.

    A `stranger` at a wrong number speaks for that number alone. Gives the addresses barred.
    """
    stranger = stranger or "wrong_number" in people.standing_of(tx, contact, now).marks
    own = people.list_own_handles(tx, contact.handles)
    barred = set(filter(None, [contact.phone])) if stranger else own
    leads.add_suppressions(tx, [(address, "opt_out") for address in barred], source, now)
    # The owner's other contacts were held too, and a stranger's STOP does not bar them.
    if [address for address in barred if marks.lift(tx, address, "held")] and stranger:
        dnd.queue_hold(tx, contact.contact_id, own, now)
    for contact_id in people.list_reached(tx, contact.contact_id, barred):
        is_new = tx.execute(
            "INSERT INTO opt_outs VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
            [contact_id, source, now],
        ).rowcount
        events.count(tx, "inbound-text", {"dnc_triggered": is_new}, now)
        people.hush(tx, contact_id, "opted out", now)
        dnd.queue(tx, contact_id, now)
    if not stranger:
        dnd.queue_owners_others(tx, barred, now)
    return barred


def opt_in(tx: Tx, handles: Collection[str], source: str, now: datetime) -> list[str]:
    """Lift the opt-out of just these phones and emails. Gives the person's that stay barred.

    Another of them may be a spouse's, who opted out too, so none is lifted unnamed.
    """
    source = _read_source(source, "say why the opt-out is lifted")
    named: set[str] = set()
    related: set[str] = set()
    for who in dict.fromkeys(map(people.read_handle, handles)):
        contact, handle = people.identify(tx, who, now), str(who.phone or who.email)
        if not (lifted := marks.lift(tx, handle, "opt_out")):
            raise Refused(f"{handle} has not opted out, so nothing was lifted")
        query = "INSERT INTO opt_ins VALUES (%s, %s, %s, %s, %s)"
        tx.execute(query, [contact.contact_id, *lifted, source, now])
        named.add(handle)
        related |= people.list_own_handles(tx, contact.handles)
    freed = tx.execute(
        """DELETE FROM opt_outs USING contacts AS c
        WHERE opt_outs.contact_id = c.contact_id AND ARRAY[phone, email] && %s::text[]
          AND NOT EXISTS (
            SELECT FROM suppressions WHERE contact IN (phone, email) AND kind = 'opt_out'
        ) RETURNING c.contact_id""",
        [list(named)],
    )
    for (contact_id,) in freed.fetchall():
        dnd.queue(tx, contact_id, now, lift=True)
    dnd.queue_owners_others(tx, related, now)
    routing.redecide(tx, leads.find_holders(tx, named), "an opt-out was lifted", now)
    barred = leads.load_suppressions(tx, related)
    return sorted(address for address, kinds in barred.items() if "opt_out" in kinds)


def is_wholly_barred(tx: Tx, contact_id: int) -> bool:
    """They have opted out, and none of their phones and emails has been lifted since."""
    query = """
        SELECT true FROM opt_outs AS o WHERE contact_id = %s AND NOT EXISTS (
            SELECT FROM opt_ins
            WHERE contact_id = ANY(same_person(o.contact_id)) AND opted_in_at >= o.opted_out_at
        )
    """
    return bool(value(tx, query, [contact_id]))


def leave_stranger_alone(tx: Tx, phone: str, now: datetime) -> None:
    """Stop all that would reach a wrong number, the CRM's own workflows included."""
    # The CRM may hold a number that Viska has never met there.
    for contact_id in people.list_reached(tx, None, [phone]) or [
        people.identify(tx, Identity(phone=phone), now).contact_id
    ]:
        people.hush(tx, contact_id, "wrong number", now)
        dnd.queue(tx, contact_id, now)


def find_entered(tx: Tx, phone: str, kind: str) -> list[str]:
    """What an outcome at this number barred, if it may be taken back: nobody else has said so."""
    handles = people.list_own_handles(tx, [phone]) if kind == "opt_out" else {phone}
    query = """SELECT contact, source FROM suppressions
        WHERE contact = ANY(%s) AND kind IN (%s, 'opt_out') ORDER BY 1, 2"""
    found = tx.execute(query, [list(handles), kind]).fetchall()
    if others := [source for _, source in found if source != leads.BY_OUTCOME]:
        raise Refused(f"this cannot be taken back, since it is also on record from {others[0]}")
    return [contact for contact, _ in found]


def welcome_back(tx: Tx, phone: str, reason: str, now: datetime) -> None:
    """A number was not wrong after all: lift the DND that was set for that in the CRM."""
    query = """INSERT INTO opt_ins SELECT contact_id, %s, %s, %s, %s FROM contacts
        WHERE phone = %s AND NOT EXISTS (
            SELECT FROM suppressions WHERE contact IN (phone, email) AND kind = 'opt_out'
        ) RETURNING contact_id"""
    for (contact_id,) in tx.execute(query, ["a wrong number", now, reason, now, phone]).fetchall():
        dnd.queue(tx, contact_id, now, lift=True)
