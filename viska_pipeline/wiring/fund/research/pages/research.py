"""Research search. With nothing to search for, it lists the newest parcels."""

from datetime import date

from fastapi import Request, Response
from pydantic import BaseModel

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import PAGE_ROWS, Tab, parse, show
from viska_pipeline.core.database.db import rows
from viska_pipeline.fund.research.search import Query, list_sources
from viska_pipeline.fund.signals.wording import say_source
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.research.feature import search_parcels

TAB = Tab(72, "Fund", "Research", "/fund/research")
router = page_router()

_NEWEST = """
SELECT parcel_id, title, source, coalesce(published, report_date) AS day, truncated,
    replace(description, '**', '') AS snippet
FROM okf_parcels
WHERE status = 'stable' AND source = coalesce(%s, source)
    AND coalesce(published, report_date) >= coalesce(%s::date, '-infinity')
ORDER BY day DESC, parcel_id LIMIT %s
"""


class Asked(BaseModel):
    words: str = ""
    source: str | None = None
    since: date | None = None


@router.get(TAB.path)
def research(request: Request, app: AppDep) -> Response:
    given = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
    asked = parse(Asked, given)
    with app.db.connection() as tx:
        sources = list_sources(tx)
        newest = [] if asked.words else rows(tx, _NEWEST, [asked.source, asked.since, PAGE_ROWS])
    hits, caveat = None, None
    if asked.words:
        chosen = [asked.source] if asked.source else []
        hits, caveat = search_parcels(app, Query(asked.words, chosen, asked.since, None, PAGE_ROWS))
    return show(
        request,
        "research",
        TAB,
        asked=asked,
        sources=sorted(sources),
        hits=hits or newest,
        caveat=caveat,
        say_source=say_source,
    )
