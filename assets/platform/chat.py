"""What the operator has said to the bot."""

from assets.tables import Table, tables
from viska_pipeline.core.outgoing.chat import KIND

chat = tables(
    "chat",
    "platform",
    "platform",
    [Table("telegram_commands", "One row per message from the operator's chat.", kinds=[KIND])],
)
