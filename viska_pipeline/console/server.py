"""Builds the console from the pages of the businesses that are switched on."""

import hashlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from mimetypes import guess_type
from typing import Any

import orjson
from fastapi import FastAPI, HTTPException, Request, Response
from starlette.types import ASGIApp

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console import sql_endpoint
from viska_pipeline.console.access import Shield
from viska_pipeline.console.asking import ask
from viska_pipeline.console.page import FOLDERS, show, wants_json
from viska_pipeline.console.wording import clicks
from viska_pipeline.core.discover import modules_in, wired
from viska_pipeline.core.faults import Question
from viska_pipeline.gateway.server import protect

_STATIC = (".css", ".js", ".svg")


def create_console(app: App) -> ASGIApp:
    return Shield(create_site(app))


def create_site(app: App) -> FastAPI:
    site = FastAPI(openapi_url=None, lifespan=_lifespan)
    modules = [*modules_in(f"{__package__}.pages"), *wired("pages", app.settings.businesses)]
    for module in (*modules, sql_endpoint):
        site.router.routes.extend(module.router.routes)
    site.add_api_route("/static/{name}", _static)
    tabs = {module.TAB for module in modules if hasattr(module, "TAB")}
    site.state.viska = app
    site.state.tabs = sorted(tabs, key=lambda tab: tab.order)
    found = (path for folder in FOLDERS for path in sorted(folder.iterdir()))
    site.state.static = {path.name: path.read_bytes() for path in found if path.suffix in _STATIC}
    site.state.edition = hashlib.sha256(b"".join(site.state.static.values())).hexdigest()[:12]
    protect(site, "console")
    for fault, answer in site.exception_handlers.items():
        site.exception_handlers[fault] = partial(_show_fault, answer)
    site.add_exception_handler(Question, ask)
    return site


@asynccontextmanager
async def _lifespan(site: FastAPI) -> AsyncIterator[None]:
    with ThreadPoolExecutor(4) as site.state.live:
        yield


async def _static(request: Request, name: str) -> Response:
    if name not in request.app.state.static:
        raise HTTPException(404)
    # Pages ask for these by edition, so a new release is fetched at once.
    kept = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(request.app.state.static[name], headers=kept, media_type=guess_type(name)[0])


async def _show_fault(answer: Callable[..., Any], request: Request, fault: Exception) -> Response:
    """The gateway's answer to a fault, as a page for a browser."""
    response: Response = await answer(request, fault)
    status, reason = response.status_code, clicks(orjson.loads(response.body)["reason"])
    if wants_json(request):
        response.body = response.render({"ok": False, "reason": reason})
        response.headers["content-length"] = str(len(response.body))
        return response
    template = "sign_in" if status == 401 else "fault"
    return show(request, template, None, status, status=status, reason=reason, refusal=None)
