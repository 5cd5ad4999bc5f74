"""Sources: how each county and type is fed, and whether it still works."""

from typing import Literal

from fastapi import Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, done, show
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.filings.sources.health import Standing
from viska_pipeline.realestate.filings.sources.trying import Trial
from viska_pipeline.wiring.realestate.filings import sources
from viska_pipeline.wiring.realestate.filings.feature import registry, survey_sources

TAB = Tab(41, "Import", "Sources", "/sources")
router = page_router()


@router.get(TAB.path)
def all_sources(request: Request, app: AppDep) -> Response:
    standings, leads = survey_sources(app), sources.count_leads(app)
    counties: dict[str, list[Standing]] = {name: [] for name in app.once(registry).counties}
    for standing in standings:
        counties.setdefault(standing.source.county or "Any county", []).append(standing)
    troubled = [standing for standing in standings if standing.reason]
    return show(request, "sources", TAB, counties=counties, troubled=troubled, leads=leads)


@router.get("/sources/{name}")
def one_source(request: Request, app: AppDep, name: str) -> Response:
    """The only page that can switch a source on, since it shows the address and the terms."""
    return _show_source(request, app, name, None)


@router.post("/sources/{name}/try")
def try_out(request: Request, app: AppDep, name: str) -> Response:
    return _show_source(request, app, name, sources.try_source(app, name))


@router.post("/sources/{name}/pull")
def pull(request: Request, app: AppDep, name: str) -> Response:
    sources.request_pull(app, name)
    notice = "The pull is asked for, and may take minutes. Reload this page to see how it went."
    return done(request, _path(app, name), notice)


@router.post("/sources/{name}/{state}")
def switch(request: Request, app: AppDep, name: str, state: Literal["on", "off"]) -> Response:
    sources.switch_source(app, name, state == "on")
    told = {"on": ", and will be fetched on its schedule", "off": ". What it brought is kept"}
    return done(request, _path(app, name), f"It is {state}{told[state]}.")


def _path(app: App, name: str) -> str:
    return f"{TAB.path}/{app.once(registry).find(name).name}"


def _show_source(request: Request, app: App, name: str, trial: Trial | None) -> Response:
    name = app.once(registry).find(name).name
    standing = next(each for each in survey_sources(app) if each.source.name == name)
    leads = sources.count_leads(app).get(name, 0)
    return show(request, "source", TAB, standing=standing, leads=leads, trial=trial)
