"""Read the morning brief, and agree the cap that it suggests."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing.chat import Command, Order, Respond
from viska_pipeline.health.brief.compose import read_suggestion
from viska_pipeline.health.readings import read_brief
from viska_pipeline.realestate.outreach import caps


def _agree(app: App, order: Order) -> Respond:
    def respond(tx: Tx) -> str:
        day = day_of(order.sent_at)
        caps.take_turn(tx)
        if order.rest.strip(" .!").lower() not in ("", "please"):
            numbers = caps.read_numbers(order.rest)
        elif agreed := caps.find_cap(tx, day):
            raise Refused(f"already agreed: {agreed}; change it with /cap")
        else:
            numbers = read_suggestion(tx, order.sent_at, order.replies_to)
        return f"Agreed: {caps.agree_cap(tx, *numbers, 'brief', app.now(), day)}."

    return respond


def _show(app: App, order: Order) -> Respond:
    return lambda tx: (read_brief(tx) or {}).get("text", "No brief has been built yet.")


COMMANDS = (
    Command(["yes", "agree", "/agree"], "agree the cap in today's brief", "realestate", _agree),
    Command(["/brief"], "show the latest morning brief", "health", _show),
)
