"""Leads go to the CRM under an agreed cap; one is answered, and a doubtful refusal is held."""

from datetime import datetime, time, timedelta
from typing import Any

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.outreach import doubts

_SELLER, _OPTS_OUT = "+15125550171", "+15125550172"
_SENDER = "Sam at Bluebonnet Homes"
_ENQUIRIES = b"""\
Address,City,Zip,Owner,Beds,Baths,Sq Ft,Phone 1,Phone 1 Type,SMS Consent
218 Heron Walk,Round Rock,78664,Lena Ortwine,3,2,1620,512-555-0171,Mobile,Yes
64 Cedar Elm Pass,Georgetown,78626,Boyd Tennant,3,2,1455,512-555-0172,Mobile,Yes
"""


def _draft(brief: dict[str, Any]) -> dict[str, str]:
    body = f"Hi {brief['first_name']}, {_SENDER} here. Are you open to selling {brief['address']}?"
    return {"subject": "", "body": body}


def _read(brief: dict[str, Any]) -> dict[str, Any]:
    about_price = "pay" in brief["message"]["body"]
    return {
        "intent": "price" if about_price else "question",
        "motivation": "medium",
        "confidence": 0.95,
        "spanish": False,
        "reply": "We look at houses as they stand, with no repairs. What shape is yours in?",
    }


def _land(stage: Stage) -> None:
    stage.upload("leads", "web enquiries.csv", _ENQUIRIES)
    stage.say("Two owners have filled in a web form, and agreed to texts.")


def _set_time(stage: Stage, hour: int, minute: int) -> None:
    """On the latest working day that is over by now, so that nothing is dated in the future."""
    stage.clock.set(None)
    day = (stage.app.now().astimezone(CHICAGO) - timedelta(hours=10)).date()
    day -= timedelta(days=day.weekday() == 6)
    stage.clock.set(datetime.combine(day, time(hour, minute), CHICAGO))


def _import(stage: Stage, crm: HighLevelSimulator) -> None:
    _set_time(stage, 5, 50)
    stage.post("/import-cap", {"textable": 2, "landline": 2})
    stage.app.apply_pending(["crm-import"])
    stage.app.deliver()
    stage.say(
        f"At 05:50 the operator agrees a cap of 2 textable and 2 landline leads: the CRM now has"
        f" {len(crm.contacts)} contacts, and has sent {len(crm.sent())} messages."
    )


def _converse(stage: Stage) -> None:
    crm, model = stage.vendor(HighLevelSimulator), stage.vendor(OpenRouterSimulator)
    crm.clock = stage.clock
    model.script("outbound_text", _draft)
    model.script("conversation_reply", _read)
    _import(stage, crm)
    ids = {each.get("phone"): crm_id for crm_id, each in crm.contacts.items()}
    stage.app.db.transact(outbox.arm, "sms", stage.app.now())
    for phone in (_SELLER, _OPTS_OUT):
        stage.post("/outbound", crm.workflow_webhook(ids[phone]))
    stage.app.deliver()
    (waiting, *_) = stage.rows("SELECT reason FROM nimbus")
    stage.say(f"Texts are armed, but the first ones wait: {waiting['reason']}.")
    _set_time(stage, 9, 0)
    stage.app.deliver()
    stage.say(f"09:00 Viska: {crm.sent(ids[_SELLER])[-1]['body']}")

    def reply(phone: str, words: str) -> None:
        stage.clock.advance(minutes=6)
        webhook = crm.signed(crm.marketplace_webhook(crm.add_message(ids[phone], words)))
        first, again = (stage.call("POST", "/inbound-text", **webhook) for _ in range(2))
        stage.app.deliver()
        name = crm.contacts[ids[phone]]["firstName"]
        stage.say(f"{name}: {words} ({first['status']}; its repeat is a {again['status']})")

    reply(_SELLER, "Maybe. How does it work?")
    stage.say(f"Viska: {crm.sent(ids[_SELLER])[-1]['body']}")
    reply(_SELLER, "It needs a roof. What would you pay?")
    stage.say(f"Telegram: {stage.vendor(TelegramSimulator).texts[-1].splitlines()[0]}")
    reply(_OPTS_OUT, "You people have some nerve. I have had enough of this")
    held = stage.rows("SELECT contact FROM suppressions WHERE kind = 'held' ORDER BY 1")
    stage.say(f"The model takes that for a question, but {held[0]['contact']} is held at once.")
    with stage.app.db.transaction() as tx:
        contact = doubts.find_contact(tx, _OPTS_OUT)
        decided = doubts.decide(tx, contact, "stop", "in the console", stage.app.now())
    stage.app.deliver()
    stage.say(f"The operator decides, under Review, Replies. {decided}")
    dnd = crm.contacts[ids[_OPTS_OUT]]["dnd"]
    stage.say(f"DND in the CRM is {'on' if dnd else 'off'}.")
    stage.say("Read a whole conversation with: viska contact show 512-555-0171")


CHAPTER = Chapter(
    50,
    "realestate",
    "The CRM and conversations",
    (HighLevelSimulator, OpenRouterSimulator, TelegramSimulator),
    {"outreach": {"sender_name": _SENDER, "postal_address": "100 Example Way, Austin, TX 78701"}},
    before=_land,
    after=_converse,
)
