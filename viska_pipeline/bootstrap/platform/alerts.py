"""Telegram and Slack, as outbox channels."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.outgoing.alerts import SlackSettings, TelegramSettings
from viska_pipeline.core.outgoing.courier import Channel, Message, Result

if TYPE_CHECKING:
    from viska_pipeline.adapters.slack import Slack
    from viska_pipeline.adapters.telegram import Telegram

_TELEGRAM = "telegram.token and telegram.chat_id"
_SLACK = "slack.webhook_url"


def telegram(app: App) -> "Telegram":
    from viska_pipeline.adapters.telegram import Telegram

    settings = app.section(TelegramSettings)
    if not (settings.token and settings.chat_id):
        raise Waiting(f"set {_TELEGRAM}")
    return Telegram(settings.url, settings.token.get_secret_value(), settings.chat_id)


def slack(app: App) -> "Slack":
    from viska_pipeline.adapters.slack import Slack

    if not (url := app.section(SlackSettings).webhook_url):
        raise Waiting(f"set {_SLACK}")
    return Slack(url.get_secret_value())


def _channels(app: App) -> Iterator[Channel]:
    def to_telegram(message: Message) -> Result:
        return {"message_id": app.once(telegram).send(message.payload["text"])}

    def to_slack(message: Message) -> Result:
        app.once(slack).send(message.payload["text"])
        return {}

    chat = app.section(TelegramSettings)
    missing = None if chat.token and chat.chat_id else _TELEGRAM
    yield Channel("telegram", "platform", to_telegram, missing)
    missing = None if app.section(SlackSettings).webhook_url else _SLACK
    yield Channel("slack", "platform", to_slack, missing)


def _doctor(app: App) -> Iterator[Finding]:
    for channel in _channels(app):
        name, missing = channel.name.title(), channel.missing
        yield Finding.of_setting(name, not missing, missing or "", f"alerts by {name}")


FEATURE = Feature(sections=(TelegramSettings, SlackSettings), channels=_channels, doctor=_doctor)
