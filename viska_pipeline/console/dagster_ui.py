"""Dagster's UI, behind the console's sign-in. A browser sends one cookie to both ports."""

from types import SimpleNamespace

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import Shield, is_cross_site, is_signed_in
from viska_pipeline.gateway.access import is_operator

# Dagster's pages bring their own policy, and its files their own caching.
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}
_HOW = (
    "You are not signed in. Open the link that `viska console` prints,"
    " or send the operator's token as `Authorization: Bearer TOKEN`."
)


def guard(app: App, dagster: ASGIApp) -> ASGIApp:
    site = SimpleNamespace(state=SimpleNamespace(viska=app))

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await dagster(scope, receive, send)
            return
        request = HTTPConnection({**scope, "app": site})
        is_socket = scope["type"] == "websocket"
        if not (refusal := _judge(app, request)):
            channel = _while_signed_in(request, receive, send) if is_socket else (receive, send)
            await dagster(scope, *channel)
        elif is_socket:
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send)

    return Shield(guarded, _HEADERS)


def _while_signed_in(request: HTTPConnection, receive: Receive, send: Send) -> tuple[Receive, Send]:
    """A websocket outlives the check that opened it, so each message is checked again."""

    async def hear() -> Message:
        message = await receive()
        return message if is_signed_in(request) else {"type": "websocket.disconnect", "code": 1008}

    async def say(message: Message) -> None:
        if is_signed_in(request):
            await send(message)

    return hear, say


def _judge(app: App, request: HTTPConnection) -> Response | None:
    if is_operator(request):
        return None
    is_page = request.scope.get("method") == "GET" and request.url.path != "/graphql"
    # Dagster executes a query that is in a GET's address, so no other site may link to one.
    is_linked = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_signed_in(request):
        if is_cross_site(request) or (is_linked and not is_page):
            return PlainTextResponse("This request did not come from Dagster's own pages.", 403)
        return None
    if is_page and "text/html" in request.headers.get("accept", ""):
        # The same name, since a cookie for 127.0.0.1 is not sent to localhost.
        port = app.settings.platform.console_port
        sign_in = request.url.replace(port=port, path="/sign-in", query="")
        return RedirectResponse(sign_in.include_query_params(dagster=request.url.path), 303)
    return PlainTextResponse(_HOW, 401, {"WWW-Authenticate": "Bearer"})
