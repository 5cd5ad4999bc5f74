"""The call list, and its exports."""

from contextlib import closing
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Depends, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, done, show
from viska_pipeline.console.sheets import send_sheet
from viska_pipeline.console.wording import link
from viska_pipeline.core.database.db import Tx
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.contacts.verdicts import ask_many, describe_texas_gap
from viska_pipeline.realestate.ranking import call_list, plans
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
    after: int | None = None
    resume: int | None = None
    """The lead that was next when a call-back cut in."""
    passed: str = ""
    """The due call-backs that were opened already."""

    @property
    def filters(self) -> call_list.Filters:
        return call_list.Filters(self.county, self.list, self.tier)

    def link(self, path: str, **more: Any) -> str:
        return link(path, **asdict(self) | more)

    def read(self, app: App) -> call_list.Page:
        return app.db.call(call_list.read_page, self.filters, app.now(), self.after)

    def find_next(self, app: App, lead_id: int) -> str:
        """A call-back that has fallen due, else the lead after this one, else the list."""
        page, place = self.read(app), replace(self, resume=None)
        ids = [lead["lead_id"] for lead in page.leads]
        if self.resume in ids and self.resume != lead_id:
            ids = ids[ids.index(self.resume) :]
        elif lead_id in ids:
            ids = ids[ids.index(lead_id) + 1 :]
        with app.db.connection() as tx:
            promised = plans.list_promised(tx, app.now())
            # Or skipping a call-back would lead straight back to it.
            passed = [
                each for each in promised if each == lead_id or str(each) in self.passed.split("-")
            ]
            due = _find_callable(tx, [each for each in promised if each not in passed], app.now())
        place = replace(place, passed="-".join(map(str, passed)))
        rest = [each for each in ids if each not in (*passed, due, lead_id)]
        if not rest and page.next is not None:
            place = replace(place, after=page.next)
            rest = [lead["lead_id"] for lead in place.read(app).leads]
        if due:
            return place.link(f"/leads/{due}", resume=rest[0] if rest else None)
        if rest:
            return place.link(f"/leads/{rest[0]}")
        return place.link(TAB.path, after=None, passed=None)


def _find_callable(tx: Tx, lead_ids: list[int], now: datetime) -> int | None:
    query = """SELECT lead_id, phone
        FROM unnest(%s::bigint[]) WITH ORDINALITY AS due (lead_id, turn)
        JOIN lead_phones USING (lead_id) ORDER BY turn"""
    numbers = tx.execute(query, [lead_ids]).fetchall() if lead_ids else []
    judged = zip(numbers, ask_many(tx, "dial", now, numbers) if numbers else (), strict=True)
    return next((lead_id for (lead_id, _), verdict in judged if verdict.offered), None)


PlaceDep = Annotated[Place, Depends()]


@router.get(TAB.path)
def calls(request: Request, app: AppDep, place: PlaceDep, count_all: bool = False) -> Response:
    place = replace(place, resume=None, passed="")
    page = place.read(app)
    with app.db.connection() as tx:
        shown: dict[str, Any] = {
            "unscrubbed": count_waiting(tx, place.filters, app.now(), whole=count_all),
            "texas_gap": describe_texas_gap(tx, app.now()),
            **call_list.list_choices(tx),
        }
    return show(
        request,
        "calls",
        TAB,
        page=page,
        place=place,
        tiers=call_list.TIERS,
        plans=plans,
        **shown,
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
    chosen = EXPORTS[kind]
    place.filters.parameters()
    rescore(app)
    with app.db.transaction() as tx, closing(chosen.rows(tx, place.filters, app.now())) as found:
        return send_sheet(f"{kind}.{form}", chosen.headers, found)
