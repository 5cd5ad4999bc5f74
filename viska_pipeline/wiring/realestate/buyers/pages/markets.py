"""Markets: a county's ZIP ranking, as a table and a plot, and its buy box."""

from typing import Any

from fastapi import Request, Response

from viska_pipeline.console import charts
from viska_pipeline.console.access import page_router
from viska_pipeline.console.distributions import read_distributions
from viska_pipeline.console.page import Tab, show
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.geo import zips

TAB = Tab(50, "Markets", "Markets", "/markets")
router = page_router()

_COUNTIES = """
SELECT county, state FROM zip_progress GROUP BY 1, 2 ORDER BY count(pulled_at) DESC, 1, 2
"""


@router.get(TAB.path)
def markets(request: Request, app: AppDep, county: str = "") -> Response:
    from viska_pipeline.realestate.buyers.ranking.handlers import serve_box, serve_ranking

    with app.db.connection() as tx:
        known = {str(each): each for each in map(zips.County._make, tx.execute(_COUNTIES))}
        if not (chosen := known.get(county) or next(iter(known.values()), None)):
            return show(request, "markets", TAB, county=None)
        ranking, box = serve_ranking(tx, chosen, None), serve_box(tx, chosen)
        distributions = read_distributions(tx, chosen, box)
    return show(
        request,
        "markets",
        TAB,
        county=str(chosen),
        counties=sorted(known),
        ranking=ranking,
        dots=_plot(ranking["zips"]),
        box=box,
        distributions=distributions,
    )


def _plot(ranked: list[dict[str, Any]]) -> list[tuple[dict[str, Any], charts.Dot]]:
    located, points = [], []
    for row in ranked:
        place = zips.resolve(row["zip"])
        if place and place.latitude and place.longitude:
            located.append(row | {"city": place.city})
            points.append((place.latitude, place.longitude, row["buyers"] or 0))
    return list(zip(located, charts.plot(points), strict=True))
