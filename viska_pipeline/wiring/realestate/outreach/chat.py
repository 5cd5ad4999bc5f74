"""Agree the cap, decide a doubtful reply, and take or give back a conversation."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing.chat import Command, Order, Respond
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import caps, doubts


def _cap(app: App, order: Order) -> Respond:
    numbers, day = caps.read_numbers(order.rest), day_of(order.sent_at)
    return lambda tx: f"Agreed: {caps.agree_cap(tx, *numbers, 'telegram', app.now(), day)}."


def _take_over(app: App, order: Order) -> Respond:
    return lambda tx: people.take_by_hand(tx, order.rest, app.now())


def _release(app: App, order: Order) -> Respond:
    return lambda tx: people.give_back(tx, order.rest)


def _decide(app: App, order: Order) -> Respond:
    handle, _, meaning = order.rest.strip().rpartition(" ")
    if not handle:
        raise Refused(f"give a phone or email, and then one of: {', '.join(doubts.MEANINGS)}")
    return lambda tx: doubts.decide(
        tx, doubts.find_contact(tx, handle), meaning.lower(), "by Telegram", app.now()
    )


COMMANDS = (
    Command(["/decide"], "say what a held reply meant: /decide PHONE stop", "realestate", _decide),
    Command(["/cap"], "agree today's import cap, as in /cap 20 10", "realestate", _cap),
    Command(["/takeover"], "keep automation away from a phone or email", "realestate", _take_over),
    Command(["/release"], "give a phone or email back to automation", "realestate", _release),
)
