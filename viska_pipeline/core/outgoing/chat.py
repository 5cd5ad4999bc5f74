"""Commands from the operator's Telegram chat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.outgoing import alerts

KIND = "telegram"
# Telegram retries for a day. A "yes" from hours ago may no longer mean what it did.
_COMMAND_LASTS = timedelta(hours=1)

Context = TypeVar("Context")
# Writes in one transaction, and gives the answer for the chat, or None to say nothing.
Respond = Callable[[Tx], str | None]


@dataclass(frozen=True)
class Order:
    rest: str
    """What follows the command's word."""
    sent_at: datetime
    inbox_id: int
    replies_to: int | None = None
    """Telegram's id of the message that this one answers."""


@dataclass(frozen=True)
class Command(Generic[Context]):
    words: Sequence[str]
    """Lower case, such as `/coach` or `yes`. The first is shown in the help."""
    summary: str
    business: str
    handle: Callable[[Context, Order], Respond]
    """Does its slow work, then returns the step that writes. `Refused` is said in the chat."""


def read_message(update: Any, chat_id: int | None) -> dict[str, Any] | None:
    """The text message in an update, if it is from the operator's chat."""
    match update:
        case {"update_id": int(), "message": {"chat": {"id": int(chat)}, "text": str()} as message}:
            return dict(message) if chat == chat_id and message["text"].strip() else None
    return None


def handle(
    context: Context, commands: Sequence[Command[Context]], clock: Clock, arrival: Arrival
) -> Apply:
    message = arrival.json()["message"]
    first, *rest = message["text"].split(maxsplit=1)
    word = first.lower().partition("@")[0].rstrip(".!")
    date = message.get("date")
    sent_at = datetime.fromtimestamp(date, UTC) if isinstance(date, int) else arrival.received_at
    replies_to = message.get("reply_to_message", {}).get("message_id")
    command = next((each for each in commands if word in each.words), None)
    respond: Respond
    if not command:
        respond = _say("\n".join(f"{each.words[0]}: {each.summary}" for each in commands))
    elif clock() - sent_at > _COMMAND_LASTS:
        respond = _say(f"{word} reached Viska over an hour late, so it was not carried out.")
    else:
        try:
            respond = command.handle(context, Order("".join(rest), sent_at, arrival.id, replies_to))
        except (Refused, Waiting) as fault:
            respond = _say(f"{word}: {fault}")

    def apply(tx: Tx) -> Outcome:
        try:
            with tx.transaction():
                answer = respond(tx)
        except (Refused, Waiting) as fault:
            answer = f"{word}: {fault}"
        if answer:
            alerts.alert(tx, "telegram", answer, key=f"chat:{arrival.id}", at=arrival.received_at)
        return Outcome({"command" if command else "help": 1})

    return apply


def _say(text: str) -> Respond:
    return lambda _: text or "No command is available."
