"""Sets DND in the CRM, and lifts it: for a bar, or for as long as a doubt holds somebody."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx, claim, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing.courier import Message, Result, Stop
from viska_pipeline.realestate.contacts import consent, dnd, people
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.contacts.people import Contact
from viska_pipeline.realestate.outreach import doubts
from viska_pipeline.realestate.outreach.services import Services


def admit(_: Services, tx: Tx, message: Message, now: datetime) -> Stop | None:
    """A setting and a lifting may both be waiting. Only the one that is still true goes."""
    wanted = dnd.is_wanted(tx, people.load(tx, message.payload["contact_id"]), now)
    return Stop("their standing has changed since") if wanted == message.payload["lift"] else None


def _find_crm_id(services: Services, contact: Contact) -> str | None:
    found = contact if contact.crm_id else services.crm().find(contact.identity)
    return found.crm_id if found else None


def send(services: Services, message: Message) -> Result:
    if not (crm_id := _find_crm_id(services, services.load(message.payload["contact_id"]))):
        return {"in_crm": False}
    if message.payload["lift"]:
        if services.crm().lift_do_not_disturb(crm_id).do_not_disturb:
            raise Refused("the CRM keeps the block that their STOP set, until they text START")
        return {}
    who = services.crm().set_do_not_disturb(crm_id)
    return {"in_crm": True, "crm_id": who.crm_id, "phone": who.phone, "email": who.email}


def record(services: Services, tx: Tx, message: Message, _: str, result: Result) -> None:
    """A STOP may come with no more than a CRM id. The CRM's answer says whom to suppress."""
    known = people.load(tx, message.payload["contact_id"])
    source = value(tx, "SELECT source FROM opt_outs WHERE contact_id = %s", [known.contact_id])
    if source and result.get("in_crm") and not known.phone:
        who = Identity(result["crm_id"], result["phone"], result["email"])
        consent.opt_out(tx, people.identify(tx, who, services.clock()), source, services.clock())


def send_hold(services: Services, message: Message) -> Result:
    """The CRM is told how things stand now, one sender at a time, so the last word is true."""
    contact, now = services.load(message.payload["contact_id"]), services.clock()
    with services.db.connection() as tx, claim(tx, f"hold:{contact.contact_id}", wait=True):
        marks = people.standing_of(tx, contact, now).marks
        is_held = bool(
            marks & {"held", "owner_held", "owner_opt_out"} or doubts.list_open(tx, contact)
        )
        # A hold that became a bar stays, or a workflow could run before the bar's DND is set.
        if not dnd.is_wanted(tx, contact, now) and (crm_id := _find_crm_id(services, contact)):
            services.crm().set_hold(crm_id, is_held)
    return {"held": is_held}
