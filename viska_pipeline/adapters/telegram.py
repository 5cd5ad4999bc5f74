"""Telegram's Bot API, for the operator's own chat."""

from datetime import timedelta
from typing import Any

from viska_pipeline.adapters.http import UNTIL_FIXED, Vendor
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.monitoring.redact import redact

# The limit is 4,096 UTF-16 units.
_MAX_BYTES = 2 * 4095
# The Bot API's words for a bot or a chat that no message can reach.
_REMEDIES = {
    "Unauthorized": "check telegram.token",
    "Not Found": "check telegram.token",
    "Forbidden": "open the chat and start, unblock or add the bot",
    "chat not found": "check telegram.chat_id, and start the bot in that chat",
    "upgraded to a supergroup": "set telegram.chat_id to the group's new id",
}


class Telegram:
    def __init__(self, url: str, token: str, chat_id: int) -> None:
        self._vendor = Vendor("Telegram", f"{url.rstrip('/')}/bot{token}", timeout=10)
        self._chat_id = chat_id

    def close(self) -> None:
        self._vendor.close()

    def send(self, text: str) -> int:
        """Send plain text, so that a lead's words are never markup, and give its message id."""
        encoded = text.encode("utf-16-le")
        if len(encoded) > _MAX_BYTES:
            text = encoded[:_MAX_BYTES].decode("utf-16-le", errors="ignore") + "…"
        no_preview = {"is_disabled": True}
        sent = self.call(
            "sendMessage", chat_id=self._chat_id, text=text, link_preview_options=no_preview
        )
        return int(sent["message_id"])

    def delete(self, message_id: int) -> None:
        try:
            self.call("deleteMessage", chat_id=self._chat_id, message_id=message_id)
        except Refused as fault:
            if "message to delete not found" not in str(fault):
                raise

    def call(self, method: str, **arguments: Any) -> Any:
        response = self._vendor.send("POST", f"/{method}", json=arguments)
        if response.status_code == 429:
            seconds = self._vendor.decode(response).get("parameters", {}).get("retry_after", 1)
            raise Transient("Telegram is rate-limiting", timedelta(seconds=seconds))
        for words, remedy in _REMEDIES.items() if response.is_client_error else ():
            if words in response.text:
                raise Transient(
                    f"Telegram refused; {remedy}: {redact(response.text)[:200]}", UNTIL_FIXED
                )
        answer = self._vendor.decode(self._vendor.check(response))
        if not answer.get("ok"):
            raise Refused(f"Telegram refused {method}: {answer.get('description')}")
        return answer["result"]
