"""Every lead: its search, filters, saved views and export."""

from typing import Annotated, Literal

from fastapi import Depends, Query, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Tab, Text, done, parse, show
from viska_pipeline.console.sheets import send_sheet
from viska_pipeline.console.wording import link
from viska_pipeline.core.database.db import value
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls.progress import STAGES
from viska_pipeline.realestate.finding import browsing, rows, views
from viska_pipeline.realestate.finding.browsing import MOST_COUNTED, START, Finder, View
from viska_pipeline.realestate.leads.records import LEAD_STATES
from viska_pipeline.realestate.ranking.call_list import TIERS
from viska_pipeline.realestate.ranking.settings import ScoringSettings

TAB = Tab(22, "Leads", "Leads", "/leads")
router = page_router()


def _read_view(request: Request) -> View:
    return parse(View, {name: text for name, text in request.query_params.items() if text})


ViewDep = Annotated[View, Depends(_read_view)]


@router.get(TAB.path)
def leads(
    request: Request,
    app: AppDep,
    view: ViewDep,
    after: Annotated[int, Query(ge=START, le=MAX_ID)] = START,
    count_all: bool = False,
) -> Response:
    with app.db.transaction() as tx:
        finder = Finder(tx, view, app.now())
        lead_ids, following = finder.read_page(after)
        is_whole = after == START and following is None
        counted = lead_ids if is_whole else finder.list_all() if count_all else finder.list_some()
        shown = {
            "leads": rows.read(tx, lead_ids, app.now()),
            "name": value(tx, "SELECT name FROM inbox WHERE id = %s", [view.receipt]),
            "saved": views.read(tx),
            "is_behind": finder.tags and browsing.is_behind(tx),
            **browsing.list_choices(tx),
        }
    return show(
        request,
        "leads",
        TAB,
        view=view,
        here=link(TAB.path, **view.query),
        is_first=after == START,
        following=following,
        total=len(counted) if count_all or len(counted) <= MOST_COUNTED else None,
        counted=counted if len(counted) <= MOST_COUNTED else [],
        most=MOST_COUNTED,
        stages=STAGES,
        doors=LEAD_STATES,
        tiers=TIERS,
        signals=sorted(app.section(ScoringSettings).signals),
        orders=browsing.ORDERS,
        **shown,
    )


@router.get("/leads.{form}")
def export(app: AppDep, form: Literal["csv", "xlsx"], view: ViewDep) -> Response:
    with app.db.transaction() as tx:
        lead_ids = Finder(tx, view, app.now()).list_all()
    with app.db.connection() as tx:
        return send_sheet(f"leads.{form}", list(rows.COLUMNS), rows.export(tx, lead_ids, app.now()))


@router.post("/lead-views")
def save_view(request: Request, app: AppDep, view: ViewDep, name: Text = "") -> Response:
    app.db.transact(views.save, name, view)
    return done(request, None, f"Saved as {name}.")


@router.post("/lead-views/delete")
def delete_view(request: Request, app: AppDep, name: Text) -> Response:
    app.db.transact(views.remove, name)
    return done(request, None, f"The view {name} is deleted.")
