"""Markets: a county's ZIP ranking, as a table and a plot, and its buy box."""

from contextlib import suppress
from typing import Any

from fastapi import Request, Response

from viska_pipeline.console import charts
from viska_pipeline.console.access import page_router
from viska_pipeline.console.distributions import read_distributions
from viska_pipeline.console.page import Tab, Text, done, show
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.buyers.ranking.handlers import serve_box, serve_ranking
from viska_pipeline.realestate.buyers.settings import BuyerSettings
from viska_pipeline.realestate.geo import zips
from viska_pipeline.wiring.realestate.buyers.feature import submit

TAB = Tab(50, "Markets", "Markets", "/markets")
router = page_router()

_COUNTIES = """
SELECT county, state FROM zip_progress GROUP BY 1, 2 ORDER BY count(pulled_at) DESC, 1, 2
"""


@router.get(TAB.path)
def markets(request: Request, app: AppDep, county: str = "") -> Response:
    with app.db.connection() as tx:
        known = {str(each): each for each in map(zips.County._make, tx.execute(_COUNTIES))}
        if county and county not in known:
            with suppress(Refused):
                home_states = app.section(BuyerSettings).home_states
                county = str(zips.require_county(county, None, home_states))
        if not (chosen := known.get(county or next(iter(known), ""))):
            asked = {"county": county[:80], "counties": sorted(known)}
            return show(request, "markets", TAB, ranking=None, **asked)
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


@router.post("/markets/score")
def set_score(
    request: Request, app: AppDep, zip: Text, score: Text = "", note: Text = ""
) -> Response:
    submit(app, "operator-score", zip=zip, score=score or None, note=note or None)
    return done(request, None, f"Your score for {zip} is {score or 'cleared'}.")


def _plot(ranked: list[dict[str, Any]]) -> list[tuple[dict[str, Any], charts.Dot]]:
    located, points = [], []
    for row in ranked:
        place = zips.resolve(row["zip"])
        if place and place.latitude and place.longitude:
            located.append(row | {"city": place.city})
            points.append((place.latitude, place.longitude, row["buyers"] or 0))
    return list(zip(located, charts.plot(points), strict=True))
