"""Builds the gateway from the routes of the businesses that are switched on."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from types import SimpleNamespace

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.discover import modules_in, wired
from viska_pipeline.core.faults import NotFound, Refused, Taken, Transient, Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.disk import is_lack_of_room
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.storage.blobs import TooLarge
from viska_pipeline.core.storage.spool import Record
from viska_pipeline.gateway.access import app_of
from viska_pipeline.gateway.batching import GroupCommit
from viska_pipeline.gateway.limits import Front
from viska_pipeline.gateway.shortcut import Shortcut

_COUNTER_SECONDS = 1
_STATUS = {NotFound: 404, Taken: 409, TooLarge: 413, Refused: 422, Waiting: 503, Transient: 502}
_REFUSALS = (HTTPException, RequestValidationError, ClientDisconnect, *_STATUS)
_SCHEMES = {
    "webhook": {"type": "http", "scheme": "bearer", "description": "VISKA_WEBHOOK_TOKEN"},
    "query": {"type": "apiKey", "in": "query", "name": "token"},
    "operator": {"type": "http", "scheme": "bearer", "description": "VISKA_OPERATOR_TOKEN"},
}


class _Gateway(FastAPI):
    # FastAPI's own asks the environment, for every request, whether OpenTelemetry wants it.
    __call__ = Starlette.__call__

    def openapi(self) -> dict[str, object]:
        document = super().openapi()
        document.setdefault("components", {})["securitySchemes"] = _SCHEMES
        return document


def create_gateway(app: App) -> FastAPI:
    # The interactive pages would load their scripts from a CDN.
    gateway = _Gateway(
        title="Viska gateway",
        version=version("viska-pipeline"),
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    # Starlette's State reaches each attribute by way of an exception.
    gateway.state = SimpleNamespace(viska=app)  # type: ignore[assignment]
    gateway.state.warm_ups = []
    own = modules_in(f"{__package__}.routes")
    for module in (*own, *wired("routes", app.settings.businesses)):
        if hasattr(module, "warm_up"):
            gateway.state.warm_ups.append(module.warm_up)
        for router in vars(module).values():
            if isinstance(router, APIRouter):
                gateway.router.routes.extend(router.routes)
    gateway.add_middleware(Shortcut, gateway.routes, _answer_fault)
    protect(gateway, "gateway")
    return gateway


def protect(site: FastAPI, name: str) -> None:
    """Limit bodies, and answer and record faults under this name."""
    site.state.name = name
    site.state.allowances = {}
    site.add_middleware(Front)
    for fault in (*_REFUSALS, DatabaseDown, OSError, Exception):
        site.add_exception_handler(fault, _answer_fault)


@asynccontextmanager
async def _lifespan(gateway: FastAPI) -> AsyncIterator[None]:
    state = gateway.state
    db = state.viska.db
    for warm_up in state.warm_ups:
        warm_up(state.viska)
    spool = partial(_spool_events, state.viska)
    state.events = GroupCommit(
        db, events.INSERT, events.parameters, patience=_COUNTER_SECONDS, otherwise=spool
    )
    state.arrivals = GroupCommit(db, inbox.INSERT, inbox.parameters, patience=20)
    with ThreadPoolExecutor(32) as state.live:
        yield
    await state.events.close()
    await state.arrivals.close()


def _spool_events(app: App, records: Sequence[Record], fault: Exception) -> None:
    app.event_spool.keep(records)
    message = f"events were spooled to disk: {describe(fault)}"
    app.errors.keep(Incident("platform", "intake-event", "insert", message))


async def _answer_fault(request: Request, fault: Exception) -> JSONResponse:
    return await (_refuse if isinstance(fault, _REFUSALS) else _fail)(request, fault)


async def _refuse(request: Request, fault: Exception) -> JSONResponse:
    if isinstance(fault, HTTPException):
        return JSONResponse({"ok": False, "reason": fault.detail}, fault.status_code, fault.headers)
    if isinstance(fault, RequestValidationError):
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in fault.errors())
        return JSONResponse({"ok": False, "reason": "; ".join(problems)[:2000]}, 422)
    if isinstance(fault, Transient):
        await _record(request, fault)
    status = next((code for kind, code in _STATUS.items() if isinstance(fault, kind)), 400)
    return JSONResponse({"ok": False, "reason": describe(fault)}, status)


async def _fail(request: Request, fault: Exception) -> JSONResponse:
    await _record(request, fault)
    if isinstance(fault, DatabaseDown | TimeoutError):
        reason = "the database is unavailable; try again"
        return JSONResponse({"ok": False, "reason": reason}, 503, {"Retry-After": "5"})
    if is_lack_of_room(fault):
        reason = "the disk is full; try again"
        return JSONResponse({"ok": False, "reason": reason}, 503, {"Retry-After": "60"})
    return JSONResponse({"ok": False, "reason": "internal error; it has been recorded"}, 500)


async def _record(request: Request, fault: Exception) -> None:
    route = getattr(request.scope.get("route"), "path", "unrouted")
    site = request.app.state.name
    await asyncio.to_thread(app_of(request).errors.caught, "platform", site, route, fault)
