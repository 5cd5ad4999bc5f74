"""Agree the cap, and take or give back a conversation."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.outgoing.chat import Command, Order, Respond
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import caps


def _cap(app: App, order: Order) -> Respond:
    numbers, day = caps.read_numbers(order.rest), day_of(order.sent_at)
    return lambda tx: f"Agreed: {caps.agree_cap(tx, *numbers, 'telegram', app.now(), day)}."


def _take_over(app: App, order: Order) -> Respond:
    def respond(tx: Tx) -> str:
        contact_id = people.require(tx, order.rest).contact_id
        people.take_over(tx, contact_id, "the operator asked", app.now())
        return "The conversation is yours."

    return respond


def _release(app: App, order: Order) -> Respond:
    def respond(tx: Tx) -> str:
        people.release(tx, people.require(tx, order.rest).contact_id)
        return "Viska may answer them again."

    return respond


COMMANDS = (
    Command(["/cap"], "agree today's import cap, as in /cap 20 10", "realestate", _cap),
    Command(["/takeover"], "keep automation away from a phone or email", "realestate", _take_over),
    Command(["/release"], "give a phone or email back to automation", "realestate", _release),
)
