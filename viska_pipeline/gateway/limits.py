"""Bounds on what senders may bring: the size of bodies, and the rate of requests."""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from viska_pipeline.core.storage.blobs import TooLarge

MAX_BODY_BYTES = 32 * 2**20
"""Gateway: a request's body, unless it is a file."""
MAX_HELD_BYTES = 256 * 2**20
"""Gateway: large bodies in memory at once. The next is answered 429."""
_HOUR = 3600


def too_many(reason: str) -> HTTPException:
    return HTTPException(429, f"{reason}; send it again", {"Retry-After": "60"})


class Front:
    """Serves every route under /webhook/ too, and stops reading a body at a limit."""

    def __init__(self, app: ASGIApp) -> None:
        self._next = app
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._next(scope, receive, send)
        if scope["path"].startswith("/webhook/"):
            scope["path"] = scope["path"].removeprefix("/webhook")
        # Uploads are streamed to disk, under the limit of their kind.
        if scope["path"].startswith("/files/"):
            return await self._next(scope, receive, send)
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def limited() -> Message:
            nonlocal received
            if declared <= MAX_BODY_BYTES:
                message = await receive()
                size = len(message.get("body", b""))
                received += size
                self._held += size
                # Small bodies always pass, so that large ones cannot shut out a seller's reply.
                if self._held > MAX_HELD_BYTES and received > 2**16:
                    raise too_many("too many large bodies are being handled at once")
                if received <= MAX_BODY_BYTES:
                    return message
            raise HTTPException(413, f"{TooLarge(MAX_BODY_BYTES)}; post files to /files/KIND")

        try:
            return await self._next(scope, limited, send)
        finally:
            self._held -= received


class Allowance:
    """An hour's requests, which may all come at once, and grow back evenly."""

    def __init__(self, hourly: int, now: float) -> None:
        self._hourly = hourly
        self._left = float(hourly)
        self._counted_at = now
        self._reported_at = now - _HOUR

    def take(self, now: float) -> bool:
        grown = (now - self._counted_at) * self._hourly / _HOUR
        self._left, self._counted_at = min(self._left + grown, self._hourly), now
        taken = self._left >= 1
        self._left -= taken
        return taken

    def is_news(self, now: float) -> bool:
        """True for one refusal an hour, so that a flood is not also a flood of reports."""
        if news := now - self._reported_at >= _HOUR:
            self._reported_at = now
        return news
