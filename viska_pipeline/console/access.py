"""Who may see the console: the operator, at a loopback name, from the console's own pages."""

import re
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.passes import Sessions
from viska_pipeline.gateway.access import app_of, is_operator

# Any port, because a tunnel may bring the console to another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Shield:
    """Refuses a foreign Host, which is how DNS rebinding looks, and hardens every answer."""

    def __init__(self, app: ASGIApp, headers: Mapping[str, str] = _HEADERS) -> None:
        self._next = app
        self._headers = headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._next(scope, receive, send)

        asked = Headers(scope=scope)
        # Only a proxy on this machine can connect, and all that it can gain is a stricter cookie.
        is_tls = asked.get("x-forwarded-proto", "").lower().startswith(("https", "wss"))
        if is_tls:
            scope["scheme"] = "wss" if scope["type"] == "websocket" else "https"

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, text in self._headers.items():
                    headers.setdefault(name, text)
                message["headers"] = [
                    (name, text + b"; Secure" if is_tls and name == b"set-cookie" else text)
                    for name, text in headers.raw
                ]
            await send(message)

        if _LOOPBACK.fullmatch(asked.get("host", "")):
            return await self._next(scope, receive, hardened)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close"})
        refusal = PlainTextResponse("Viska answers only as 127.0.0.1 or localhost.", 421)
        return await refusal(scope, receive, hardened)


def cookie_name(request: HTTPConnection, purpose: str) -> str:
    """A browser shares cookies between ports, and each home has a port of its own."""
    return f"viska_{purpose}_{app_of(request).settings.platform.console_port}"


def sessions(app: App) -> Sessions:
    return Sessions(app.home, app.settings.platform.operator_token)


def session_cookie(request: HTTPConnection) -> str:
    return request.cookies.get(cookie_name(request, "session"), "")


def is_signed_in(request: HTTPConnection) -> bool:
    app = app_of(request)
    return sessions(app).is_live(session_cookie(request), app.now()) or is_operator(request)


def is_cross_site(request: HTTPConnection) -> bool:
    """SameSite is not enough: to a cookie, every other port of this machine is the same site."""
    get = request.headers.get
    if request.scope.get("method") != "GET":
        scheme = "https" if request.url.is_secure else "http"
        return get("origin") != f"{scheme}://{get('host')}"
    is_own = get("sec-fetch-site", "none") in ("none", "same-origin")
    return not is_own and get("sec-fetch-dest") != "document"


class _OpenRoute(APIRoute):
    """Judges a request before a byte of its body is read."""

    def judge(self, request: Request) -> None:
        if is_cross_site(request) and not is_operator(request):
            raise HTTPException(403, "this request did not come from the console's own pages")
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise Refused("an address cannot hold a NUL character")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def judged(request: Request) -> Response:
            self.judge(request)
            return await handle(request)

        return judged


class _PageRoute(_OpenRoute):
    def judge(self, request: Request) -> None:
        super().judge(request)
        if not is_signed_in(request):
            raise HTTPException(401, "you are not signed in; `viska console` prints a new link")


def open_router() -> APIRouter:
    return APIRouter(route_class=_OpenRoute)


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute)
