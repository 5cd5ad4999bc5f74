"""Hands what the operator says in Telegram to the `COMMANDS` of each feature's `chat.py`."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.discover import wired
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing import chat
from viska_pipeline.core.outgoing.alerts import TelegramSettings


def _kinds(app: App) -> Iterator[Kind]:
    def handle(arrival: Arrival) -> Apply:
        modules = wired("chat")
        offered = (command for module in modules for command in module.COMMANDS)
        commands = [each for each in offered if each.business in app.settings.businesses]
        return chat.handle(app, commands, app.now, arrival)

    yield Kind(chat.KIND, "platform", handle, live=True)


def _doctor(app: App) -> Iterator[Finding]:
    secret = app.section(TelegramSettings).webhook_secret
    yield Finding.of_setting("Telegram commands", secret, "telegram.webhook_secret", "/telegram")


FEATURE = Feature(kinds=_kinds, doctor=_doctor)
