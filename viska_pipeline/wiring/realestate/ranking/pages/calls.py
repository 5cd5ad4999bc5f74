"""The call list, and its exports."""

import tempfile
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from viska_pipeline.adapters.sheets import write_sheet
from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, done, show
from viska_pipeline.console.wording import link
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.contacts.verdicts import describe_texas_gap
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.ranking.call_list import (
    TIERS,
    Filters,
    Page,
    list_choices,
    read_page,
)
from viska_pipeline.realestate.ranking.exports import EXPORTS
from viska_pipeline.realestate.ranking.numbers import count_waiting
from viska_pipeline.wiring.realestate.ranking.feature import rescore

TAB = Tab(20, "Calls", "Call list", "/calls")
router = page_router()


@dataclass(frozen=True)
class Place:
    """Where in the call list the operator is. A lead's pages carry it, to know who is next."""

    county: str = ""
    list: str = ""
    tier: str = ""
    search: str = ""
    after: int | None = None

    @property
    def filters(self) -> Filters:
        return Filters(self.county, self.list, self.tier, self.search)

    def link(self, path: str, **more: Any) -> str:
        return link(path, **asdict(self) | more)

    def read(self, app: App) -> Page:
        with app.db.connection() as tx:
            return read_page(tx, self.filters, app.now(), self.after)

    def find_next(self, app: App, lead_id: int) -> str:
        """The page of the lead after this one, or the list when there is none."""
        page, place = self.read(app), self
        ids = [lead["lead_id"] for lead in page.leads]
        rest = ids[ids.index(lead_id) + 1 :] if lead_id in ids else ids
        if not rest and page.next is not None:
            place = replace(self, after=page.next)
            rest = [lead["lead_id"] for lead in place.read(app).leads]
        return place.link(f"/leads/{rest[0]}") if rest else self.link(TAB.path, after=None)


PlaceDep = Annotated[Place, Depends()]


@router.get(TAB.path)
def calls(request: Request, app: AppDep, place: PlaceDep, count_all: bool = False) -> Response:
    page = place.read(app)
    with app.db.connection() as tx:
        shown: dict[str, Any] = {
            "unscrubbed": count_waiting(tx, place.filters, app.now(), whole=count_all),
            "texas_gap": describe_texas_gap(tx, app.now()),
            **list_choices(tx),
        }
        # Somebody who rings back may be resting, and so off the list.
        elsewhere = find_leads(tx, place.search.strip()) if place.search and not page.leads else []
    return show(
        request, "calls", TAB, page=page, place=place, tiers=TIERS, elsewhere=elsewhere, **shown
    )


@router.get("/leads/{lead_id}/next")
def skip(request: Request, app: AppDep, lead_id: int, place: PlaceDep) -> Response:
    return done(request, place.find_next(app, lead_id))


@router.get("/export/{kind}.{form}")
def export(
    app: AppDep,
    kind: Literal["calls", "scrub", "mail", "ghl"],
    form: Literal["csv", "xlsx"],
    place: PlaceDep,
) -> Response:
    """Written whole before it is sent, so that a fault cannot pass for a short list."""
    chosen = EXPORTS[kind]
    place.filters.parameters()
    rescore(app)
    folder = tempfile.TemporaryDirectory(prefix="viska-export-")
    path = Path(folder.name, f"{kind}.{form}")
    with app.db.transaction() as tx, closing(chosen.rows(tx, place.filters, app.now())) as found:
        write_sheet(path, chosen.headers, found)
    return FileResponse(path, filename=path.name, background=BackgroundTask(folder.cleanup))
