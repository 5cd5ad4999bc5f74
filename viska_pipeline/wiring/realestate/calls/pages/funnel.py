"""The funnel, by county and by list."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, show
from viska_pipeline.core.faults import Waiting
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.calls.funnel import read_funnel

TAB = Tab(60, "Funnel", "Funnel", "/funnel")
router = page_router()


@router.get(TAB.path)
def funnel(request: Request, app: AppDep, county: str = "") -> Response:
    try:
        with app.db.connection() as tx:
            found = read_funnel(tx)
    except Waiting:
        found = []
    found.sort(key=lambda row: -row["leads"])
    counties = [row for row in found if row["county"] and not row["list"]]
    chosen = county if any(row["county"] == county for row in counties) else None
    within = [row for row in found if row["county"] == chosen]
    total = next((row for row in within if not row["list"]), None)
    lists = [row for row in within if row["list"]]
    return show(request, "funnel", TAB, total=total, counties=counties, lists=lists)
