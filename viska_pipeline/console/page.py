"""What every page shares: its place in the menus, its template, its forms and its answers."""

import pathlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, unquote

import jinja2
from fastapi import Depends, Form, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import AfterValidator, BaseModel, ValidationError

from viska_pipeline.console import charts, wording
from viska_pipeline.console.access import cookie_name, is_signed_in
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.parsing.tables import MAX_COLUMNS
from viska_pipeline.gateway.access import app_of
from viska_pipeline.wiring.health.routines.feature import find_zone

_HERE = pathlib.Path(__file__).parent
FOLDERS = [_HERE / "templates", _HERE / "static", *sorted(_HERE.parent.glob("wiring/*/*/pages"))]
"""Where templates, scripts and styles are found, by name alone."""
PAGE_ROWS = 25
MOST_COUNTED = 999
MAX_ID = 2**62
_FILTERS = "number dollars percent measure count since day phone clicks sentence label web"
# With the slashes after it, which a browser would read as the start of another site.
_SITE = re.compile(r"^(https?://[^/]*)?[/\\\s]*")

Id = Annotated[int, Path(ge=0, le=MAX_ID)]
Before = Annotated[int, Query(ge=0, le=MAX_ID)]
Search = Annotated[str, Query(max_length=200)]
Text = Annotated[str, Form(), AfterValidator(plain), AfterValidator(str.strip)]
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Tab:
    """A page module's `TAB`. Pages with one `menu` share an entry, and show as its tabs."""

    order: int
    menu: str
    label: str
    path: str
    waiting: str | None = None
    """SQL for the rows that wait on this page, which the menus count."""


async def _read_fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=2 * MAX_COLUMNS) as form:
        return {name: plain(str(text)) for name, text in form.items()}


Fields = Annotated[dict[str, str], Depends(_read_fields)]


def parse(model: type[Model], fields: dict[str, Any]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as fault:
        raise RequestValidationError(fault.errors()) from None


@jinja2.pass_context
def _moment(context: jinja2.runtime.Context, when: datetime) -> str:
    return wording.moment(when, context.get("time_zone", CHICAGO))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDERS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda shown: "" if shown is None else shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Callable[..., Any]] = {
        name: getattr(wording, name) for name in _FILTERS.split()
    }
    environment.filters.update(filters, moment=_moment)
    environment.globals.update(link=wording.link, charts=charts, most_counted=MOST_COUNTED)
    return environment


@dataclass(frozen=True)
class Leaf:
    """One page of a list that runs from the highest id down."""

    rows: list[dict[str, Any]]
    is_first: bool
    following: int | None


def read_leaf(tx: Tx, query: str, key: str, before: int) -> Leaf:
    """`query` must end in a WHERE clause."""
    paged = f"{query} AND {key} < %s ORDER BY {key} DESC LIMIT {PAGE_ROWS + 1}"
    found = rows(tx, paged, [before])
    following = found[PAGE_ROWS - 1][key] if found[PAGE_ROWS:] else None
    return Leaf(found[:PAGE_ROWS], before == MAX_ID, following)


def count_waiting(tx: Tx, tabs: list[Tab]) -> dict[Tab, int]:
    query = "SELECT count(*) FROM ({} LIMIT %s) AS waiting"
    counted = (tab for tab in tabs if tab.waiting)
    return {tab: value(tx, query.format(tab.waiting), [MOST_COUNTED + 1]) for tab in counted}


def show(
    request: Request, template: str, tab: Tab | None, status: int = 200, /, **context: Any
) -> Response:
    """Without a `tab` the page needs no database."""
    app, notice = app_of(request), cookie_name(request, "notice")
    tabs = request.app.state.tabs if is_signed_in(request) else []
    waiting = {}
    if tab:
        waiting = app.db.call(count_waiting, tabs)
    page = _templates().get_template(f"{template}.html")
    shared = {
        "tabs": tabs,
        "tab": tab,
        "waiting": waiting,
        "now": app.now(),
        "time_zone": find_zone(app),
        "jobs": f"http://127.0.0.1:{app.settings.platform.dagster_port}/locations/viska/jobs",
        "file_kinds": app.file_kinds,
        "businesses": app.settings.businesses,
        "notice": unquote(request.cookies.get(notice, "")),
        "edition": request.app.state.edition,
    }
    response = HTMLResponse(page.render(shared | context), status)
    if shared["notice"]:
        response.delete_cookie(notice)
    return response


def wants_json(request: Request) -> bool:
    """True of the console's script, which shows a refusal inside the form that caused it."""
    return "text/html" not in request.headers.get("accept", "")


def done(request: Request, path: str | None, notice: str = "") -> Response:
    """Answer a form: go on to `path`, or back to the form's page, and say what happened."""
    path = path or _SITE.sub("/", request.headers.get("referer", ""))
    response: Response = RedirectResponse(path, 303)
    if wants_json(request) and request.method == "POST":
        response = JSONResponse({"ok": True, "next": path, "notice": notice})
    if notice:
        text = quote(wording.sentence(notice)[:300])
        response.set_cookie(cookie_name(request, "notice"), text, 60, httponly=True)
    return response
