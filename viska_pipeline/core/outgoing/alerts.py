"""Messages to the operator, by Telegram or Slack."""

from datetime import datetime, timedelta

from pydantic import Field, SecretStr

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.settings import Section


class TelegramSettings(Section):
    """Alerts to the operator by Telegram."""

    table = "telegram"
    token: SecretStr | None = Field(None, description="The bot's token.")
    chat_id: int | None = Field(None, description="The operator's chat.")
    webhook_secret: SecretStr | None = Field(
        None, description="The secret_token given to setWebhook, for commands from that chat."
    )
    url: str = Field("https://api.telegram.org", description="The Bot API server.")


class SlackSettings(Section):
    """Alerts by Slack."""

    table = "slack"
    webhook_url: SecretStr | None = Field(None, description="An incoming webhook.")


def alert(
    tx: Tx,
    channel: str,
    text: str,
    *,
    key: str,
    at: datetime,
    lasts: timedelta = timedelta(hours=24),
) -> int | None:
    """Queue plain text for `telegram` or `slack`, once per key. `at` is the event's own time."""
    return outbox.add(tx, channel, {"text": text}, key=key, due_at=at, expires_at=at + lasts)
