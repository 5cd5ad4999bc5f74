"""The funnel, by county and by list."""

from datetime import date, timedelta
from typing import Annotated, Literal

from fastapi import Query, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, show
from viska_pipeline.core.clock import day_of
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls.funnel import STEPS, count_stages
from viska_pipeline.wiring.realestate.calls.actions import read_funnel

TAB = Tab(60, "Funnel", "Funnel", "/funnel")
router = page_router()

# A form sends an empty date as an empty text.
Day = date | Literal[""]


@router.get(TAB.path)
def funnel(
    request: Request,
    app: AppDep,
    county: str = "",
    first: Annotated[Day, Query(alias="from")] = "",
    last: Annotated[Day, Query(alias="to")] = "",
) -> Response:
    if first and last and first > last:
        first, last = last, first
    found = read_funnel(app, first or None, last or None)
    found.sort(key=lambda row: (-row["fees_cents"], -row["leads"]))
    within = [row for row in found if row["county"] == (county or None)]
    total = next((row for row in within if not row["list"]), None)
    stages = app.db.call(count_stages, county or None) if total else {}
    today = day_of(app.now())
    return show(
        request,
        "funnel",
        TAB,
        steps=STEPS,
        county=county,
        days={"from": first, "to": last},
        spans={
            "7 days": today - timedelta(days=6),
            "30 days": today - timedelta(days=29),
            "This year": today.replace(month=1, day=1),
            "All time": "",
        },
        total=total,
        most=total and max(total[step] for step in STEPS),
        stages=stages,
        counties=[row for row in found if row["county"] and not row["list"]],
        lists=[row for row in within if row["list"]],
    )
