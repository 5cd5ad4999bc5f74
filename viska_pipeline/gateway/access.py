"""Who may call a route. Every router is made here, so none is open by accident."""

import hmac
import time
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, ClassVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import SecretStr
from starlette.requests import HTTPConnection

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.gateway.limits import Allowance, too_many


def app_of(request: HTTPConnection) -> App:
    app: App = request.app.state.viska
    return app


async def _app_of(request: Request) -> App:
    return app_of(request)


AppDep = Annotated[App, Depends(_app_of)]


def matches(given: str | None, secret: SecretStr | None) -> bool:
    """Constant-time comparison. An unset secret matches nothing."""
    if not (given and secret):
        return False
    return hmac.compare_digest(given.encode(errors="replace"), secret.get_secret_value().encode())


def _bearer(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def is_operator(request: HTTPConnection) -> bool:
    return matches(_bearer(request), app_of(request).settings.platform.operator_token)


def is_sender(request: Request) -> bool:
    platform = app_of(request).settings.platform
    token = _bearer(request) or request.query_params.get("token")
    return matches(token, platform.webhook_token) or matches(token, platform.operator_token)


class GuardedRoute(APIRoute):
    """Checks the token, then the rate, before a byte of the body is read."""

    admits: ClassVar[Callable[[Request], bool]]
    security: ClassVar[list[dict[str, list[str]]]]

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        self.openapi_extra = {"security": self.security, **(self.openapi_extra or {})}
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            self.admit(request)
            return await handle(request)

        return guarded

    def admit(self, request: Request) -> None:
        if not type(self).admits(request):
            raise HTTPException(401, "missing or wrong token", {"WWW-Authenticate": "Bearer"})
        _count(request, self.path)


def _count(request: Request, route: str) -> None:
    """Each route has its own allowance, so a runaway sender holds up no other."""
    app, now = app_of(request), time.monotonic()
    hourly = app.settings.platform.gateway_hourly_requests
    allowances = request.app.state.allowances
    allowance = allowances.get(route) or allowances.setdefault(route, Allowance(hourly, now))
    if not allowance.take(now):
        reason = f"over {hourly:,} requests an hour (gateway_hourly_requests)"
        if allowance.is_news(now):
            app.errors.keep(Incident("platform", "gateway", route, reason))
        raise too_many(reason)


class _SenderRoute(GuardedRoute):
    admits = is_sender
    security = [{"webhook": []}, {"query": []}, {"operator": []}]  # noqa: RUF012


class _OperatorRoute(GuardedRoute):
    admits = is_operator
    security = [{"operator": []}]  # noqa: RUF012


def webhook_router(tag: str) -> APIRouter:
    """For routes that only deliver data, or look up ZIPs and buy boxes."""
    return APIRouter(route_class=_SenderRoute, tags=[tag])


def operator_router(tag: str) -> APIRouter:
    """For routes that read personal data, approve, spend or change the calendar."""
    return APIRouter(route_class=_OperatorRoute, tags=[tag])


def signed_router(tag: str) -> APIRouter:
    """For routes that check a vendor's own signature or secret, and answer 401 without it."""
    return APIRouter(tags=[tag])
