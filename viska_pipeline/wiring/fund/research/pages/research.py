"""Research search. With nothing to search for, it lists the newest parcels."""

from datetime import date

from fastapi import Request, Response
from pydantic import BaseModel, Field

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import PAGE_ROWS, Tab, parse, show
from viska_pipeline.console.wording import link
from viska_pipeline.fund.research.search import Query, list_sources
from viska_pipeline.fund.signals.wording import say_source
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.research.searching import list_companies, search_parcels

TAB = Tab(72, "Fund", "Research", "/fund/research")
router = page_router()


class Asked(BaseModel):
    words: str = ""
    source: str | None = None
    holding: str | None = None
    since: date | None = None
    until: date | None = None
    page: int = Field(1, ge=1)


@router.get(TAB.path)
def research(request: Request, app: AppDep) -> Response:
    given = {name: text.strip() for name, text in request.query_params.items() if text.strip()}
    asked = parse(Asked, given)
    sources = app.db.call(list_sources)
    chosen = [asked.source] if asked.source else []
    offset = (asked.page - 1) * PAGE_ROWS
    query = Query(asked.words, chosen, asked.since, asked.until, PAGE_ROWS, offset, asked.holding)
    found = search_parcels(app, query)
    first = link(TAB.path, **asked.model_dump(exclude={"page"}))
    return show(
        request,
        "research",
        TAB,
        asked=asked,
        sources=sorted(sources),
        holdings=sorted({*list_companies(app), *filter(None, [asked.holding])}),
        found=found,
        first=asked.page > 1 and first,
        following=found.has_more and link(first, page=asked.page + 1),
        say_source=say_source,
    )
