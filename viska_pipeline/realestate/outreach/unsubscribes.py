"""Takes the CRM's DND as an opt-out. A private token is sent no event when it changes."""

from dataclasses import replace
from datetime import datetime, timedelta

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Transient, Uncertain
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.outgoing.courier import Message, Stop
from viska_pipeline.realestate.contacts import consent, dnd, people, verdicts
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import sending
from viska_pipeline.realestate.outreach.crm import Blocked
from viska_pipeline.realestate.outreach.services import Services

NOTICE_KIND = "crm-notice"
_LIFT_TAKES = timedelta(minutes=1)


def revoke(tx: Tx, contact: Contact, source: str, body: bytes | None, now: datetime) -> int | None:
    """Bar them at once, and store the notice that re-routes their leads. None for a repeat."""
    # The CRM reports the DND that Viska itself has set, too.
    if consent.is_wholly_barred(tx, contact.contact_id):
        return None
    consent.bar(tx, contact, source, now)
    meta = {"revoked": contact.contact_id, "source": source}
    return inbox.add(tx, inbox.envelope(NOTICE_KIND, now, body=body, meta=meta))


def adopt(tx: Tx, block: Blocked, now: datetime) -> bool:
    """False for a DND that Viska knows of, has set itself, or has been told to lift."""
    # Without their name, which Viska may have been asked to forget.
    who = replace(block.who, first_name=None, last_name=None)
    if contact := people.find(tx, who):
        lift = _find_lift(tx, contact)
        overruled = lift == "waiting" or (lift == "failed" and block.is_only_a_stop)
        if overruled or dnd.is_wanted(tx, contact, now):
            return False
    elif not (who.phone or who.email) or (
        "opt_out" in verdicts.read_standing(tx, who.phone, who.email, now).marks
    ):
        return False
    return bool(revoke(tx, people.identify(tx, who, now), "DND in the CRM", None, now))


def check_before_send(services: Services, message: Message, crm_id: str) -> Stop | None:
    """The CRM stops only the channel that they left. For Viska a no covers them all."""
    try:
        block = services.crm().block_of(crm_id)
    except Uncertain as fault:
        # Only a read failed, so the message has certainly not gone.
        raise Transient(f"its DND could not be read: {fault}") from None
    now = services.clock()
    with services.db.transaction() as tx:
        if block and adopt(tx, block, now):
            return Stop("opted out")
        if block and _find_lift(tx, people.load(tx, message.payload["contact_id"])) == "waiting":
            return Stop("their DND has yet to be lifted", now + _LIFT_TAKES)
        # A STOP may have come while the CRM was being read.
        return sending.admit(services, tx, message, now)


def _find_lift(tx: Tx, contact: Contact) -> str | None:
    """`waiting`, or how it ended, if the last change that Viska asked of their DND is a lifting."""
    query = (
        "SELECT payload, CASE WHEN finished_at IS NULL THEN 'waiting' ELSE status END AS state"
        " FROM outbox WHERE subject = %s AND channel = %s ORDER BY id DESC LIMIT 1"
    )
    last = rows(tx, query, [contact.subject, dnd.CHANNEL])
    return last[0]["state"] if last and last[0]["payload"].get("lift") else None


def was_lifted_since(tx: Tx, contact: Contact, moment: datetime | None) -> bool:
    query = "SELECT true FROM opt_ins WHERE contact_id = ANY(same_person(%s)) AND opted_in_at >= %s"
    return bool(value(tx, query, [contact.contact_id, moment]))
