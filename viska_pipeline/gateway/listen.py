"""Serves an ASGI application."""

import asyncio

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 1000
"""Gateway: open connections. The next is answered 503."""
HEADER_SECONDS = 10.0
# A body must bring this many bytes in every so many seconds.
BODY_BYTES, BODY_SECONDS = 2**14, 60.0


class _Connection(HttpToolsProtocol):
    """Cuts a connection that brings no request, or trickles a body. Uvicorn would wait for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard, self._heard_at = 0, self.loop.time()
        self._timer = self.loop.call_later(HEADER_SECONDS, self._look, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._heard += len(data)
        if self._heard >= BODY_BYTES or not (self.cycle and self.cycle.more_body):
            self._heard, self._heard_at = 0, self.loop.time()
        super().data_received(data)

    def _look(self, answered_before: object) -> None:
        request = self.cycle
        answered = request if request and request.response_complete else None
        if self.flow.read_paused:
            self._heard_at = self.loop.time()
        slow = self.loop.time() - self._heard_at > BODY_SECONDS
        if request is answered_before or (request and request.more_body and slow):
            self.transport.close()
        else:
            self._timer = self.loop.call_later(HEADER_SECONDS, self._look, answered)


def configure(site: ASGIApp, host: str, port: int) -> uvicorn.Config:
    # There is no access log: a URL may carry a token or a phone number.
    return uvicorn.Config(
        site,
        host=host,
        port=port,
        access_log=False,
        log_level="critical",
        server_header=False,
        proxy_headers=False,
        http=_Connection,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=10,
    )
