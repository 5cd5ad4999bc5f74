"""A page for each holding or watched name."""

from itertools import groupby
from operator import itemgetter
from typing import Annotated

from fastapi import HTTPException, Query, Request, Response

from viska_pipeline.console import charts
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import PAGE_ROWS, show
from viska_pipeline.fund.signals import holding, wording
from viska_pipeline.fund.signals.holding import Row
from viska_pipeline.fund.signals.morning import link_holding
from viska_pipeline.fund.signals.quoting import strip_markup
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.signals.pages.signals import TAB

router = page_router()

_MOST_CHARTS, _MOST_TARGETS = 4, 150


def _list_sources(history: list[Row]) -> list[Row]:
    """Each source's latest rating and targets, the most recent source first."""
    sources: dict[str, Row] = {}
    for call in (one for one in history if one["is_latest"]):
        voice = call["parcel_id"] if call["source"] == "unknown" else call["source"]
        source = sources.setdefault(voice, {"newest": call, "rating": None, "targets": []})
        if call["rating"]:
            source["rating"] = call
        else:
            source["targets"].append(call)
    return list(sources.values())


def _draw_targets(group: Row, history: list[Row], positions: list[Row]) -> charts.Timeline:
    kind = itemgetter("currency", "share_class")
    targets = [one for one in history if one["target"] and kind(one) == kind(group)]
    contract = (group["code"], group["currency"])
    marks = [one for one in positions if (one["symbol"], one["currency"]) == contract]
    return charts.lay_timeline(
        [(one["day"], one["mark"]) for one in marks if one["mark"]],
        [(one["call_date"], one["target"], one) for one in targets[:_MOST_TARGETS]],
    )


@router.get("/fund/holdings/{symbol:path}")
def holding_page(
    request: Request, app: AppDep, symbol: str, skip: Annotated[int, Query(ge=0, le=10**6)] = 0
) -> Response:
    today = app.now().date()
    if not symbol.isprintable():
        raise HTTPException(404, "that is no symbol")
    with app.db.connection() as tx:
        instrument, holdings, exposure = holding.find(tx, symbol, today)
        positions, trades = holding.read_dealings(tx, symbol, holdings, today)
        calls = holding.read_calls(tx, symbol)
        notes = holding.read_notes(tx, symbol, PAGE_ROWS + 1, skip)
    if not (instrument.listings or positions or notes or skip):
        raise HTTPException(404, f"{symbol} is not held or watched, and no note names it")
    history, consensus = calls or ([], [])
    contracts = [list(days) for _, days in groupby(positions, itemgetter("symbol", "currency"))]
    contracts.sort(key=lambda days: (days[-1]["day"], len(days)), reverse=True)
    sizes = [
        (days[-1], charts.lay_timeline([(one["day"], one["quantity"]) for one in days], zero=True))
        for days in contracts[:_MOST_CHARTS]
        if all(one["quantity"] is not None for one in days)
    ]
    return show(
        request,
        "holding",
        TAB,
        symbol=symbol,
        path=link_holding(symbol),
        name=wording.say_name(instrument),
        position=wording.say_position(exposure),
        is_built=calls is not None,
        history=history,
        sources=_list_sources(history),
        consensus=[(one, _draw_targets(one, history, positions)) for one in consensus],
        sizes=sizes,
        trades=trades,
        most_trades=holding.MOST_TRADES,
        notes=notes,
        skip=skip,
        page_rows=PAGE_ROWS,
        say_source=wording.say_source,
        strip_markup=strip_markup,
    )
