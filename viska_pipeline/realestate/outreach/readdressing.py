"""Copies a repaired email address to the CRM, which sends only to an address that it holds."""

from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.outgoing.courier import Message, Result, Stop
from viska_pipeline.realestate.contacts import people, verdicts
from viska_pipeline.realestate.outreach.services import Services
from viska_pipeline.realestate.permission import gate


def admit(_: Services, tx: Tx, message: Message, now: datetime) -> Stop | None:
    contact = people.load(tx, message.payload["contact_id"])
    who = verdicts.read_standing(tx, contact.phone, message.payload["new"], now, contact.contact_id)
    reason = gate.judge_any_hour(who, "email", "answering").reason
    return Stop(reason) if reason else None


def send(services: Services, message: Message) -> Result:
    change = message.payload
    contact = services.crm().replace_email(change["crm_id"], change["old"], change["new"])
    return {"email": contact.email}


def record(_: Services, tx: Tx, message: Message, status: str, result: Result) -> None:
    if status == "sent":
        change = message.payload
        people.set_email(tx, change["contact_id"], result.get("email", change["new"]))
