"""Coaching between calls."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.outgoing.chat import Command, Order, Respond
from viska_pipeline.realestate.calls import coach
from viska_pipeline.wiring.realestate.outreach.feature import services


def _coach(app: App, order: Order) -> Respond:
    primer = coach.write_primer(app.once(services))

    return lambda tx: coach.queue_primer(app.once(services), tx, primer, "telegram")


COMMANDS = (Command(["/coach"], "a primer from today's calls so far", "realestate", _coach),)
