"""`/telegram`: the bot's one webhook."""

from contextlib import suppress

import orjson
from fastapi import HTTPException, Request

from viska_pipeline.core.outgoing import chat
from viska_pipeline.core.outgoing.alerts import TelegramSettings
from viska_pipeline.gateway.access import app_of, matches, signed_router
from viska_pipeline.gateway.arrive import handle_live

router = signed_router("platform")

_DEADLINE_SECONDS = 5


@router.post("/telegram")
async def telegram(request: Request) -> dict[str, object]:
    """Take a command from the operator's chat. It needs `X-Telegram-Bot-Api-Secret-Token`."""
    settings = app_of(request).section(TelegramSettings)
    if not matches(request.headers.get("x-telegram-bot-api-secret-token"), settings.webhook_secret):
        raise HTTPException(401, "missing or wrong secret")
    update = None
    with suppress(orjson.JSONDecodeError):
        update = orjson.loads(await request.body())
    # Anything but a 2xx would be sent again and again.
    if not (update and (message := chat.read_message(update, settings.chat_id))):
        return {"ok": True, "status": "ignored"}
    word, event_id = message["text"].split()[0][:40], str(update["update_id"])
    receipt = await handle_live(request, chat.KIND, _DEADLINE_SECONDS, event_id=event_id, name=word)
    return {"ok": True, "status": receipt.status}
