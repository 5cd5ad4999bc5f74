"""A day's signal report. Each signal links to its quote."""

from datetime import date, timedelta
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from viska_pipeline.bootstrap.derived import dbt, dbt_variables
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, done, show
from viska_pipeline.core.database.catalog import exists
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.signals import delivery, store, wording
from viska_pipeline.fund.signals.model import View
from viska_pipeline.fund.signals.morning import link_holding
from viska_pipeline.fund.signals.quoting import strip_markup
from viska_pipeline.fund.signals.run import Halt
from viska_pipeline.fund.signals.standing import CORRECTED
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.signals.feature import console_url, open_run

TAB = Tab(71, "Fund", "Signals", "/fund/signals")
router = page_router()

_MOST_ROWS, _MOST_DAYS_BUILT = 100, 7
_LATEST = "SELECT max(batch_date) FROM signal_reports"
_NEIGHBOURS = """
SELECT max(batch_date) FILTER (WHERE batch_date < %(day)s) AS earlier,
    min(batch_date) FILTER (WHERE batch_date > %(day)s) AS later
FROM signal_reports
"""
_HALTS = """
SELECT DISTINCT message FROM obsidian_error_handler
WHERE status = 'OPEN' AND domain = 'fund' AND severity <> 'warning'
    AND (workflow || ' ' || node ~ 'signal|daily' OR node IN ('book_is_fresh', 'rows_landed'))
ORDER BY 1 LIMIT 3
"""
# Stored on the day of the latest report or since, and not in it.
_WAITING = """
WITH latest AS (SELECT * FROM signal_reports ORDER BY batch_date DESC LIMIT 1)
SELECT count(*) FROM okf_parcels AS parcel
WHERE status = 'stable' AND revision = 1
    AND batch_date >= coalesce((SELECT batch_date FROM latest), '-infinity')
    AND NOT EXISTS (
        SELECT FROM latest
        WHERE batch_date = parcel.batch_date AND strpos(json, parcel.parcel_id) > 0
    )
"""


def _read_backlog(tx: Tx, today: date) -> dict[str, Any]:
    """What has happened since the latest report."""
    missing = (latest := value(tx, _LATEST)) and latest + timedelta(days=1)
    return {
        "missing_since": missing if missing and missing < today else None,
        "halts": [message for (message,) in tx.execute(_HALTS)],
        "unreported": value(tx, _WAITING),
        "watched": [one.symbol for one in store.read_watchlist(tx)[:_MOST_ROWS]],
        "page_of": link_holding,
    }


@router.get(TAB.path)
def signals(request: Request, app: AppDep, day: date | None = None) -> Response:
    with app.db.connection() as tx:
        backlog = _read_backlog(tx, app.now().date())
        if not (stored := store.read_report(tx, day)):
            return show(request, "signals", TAB, report=None, day=day, **backlog)
        report = orjson.loads(stored["json"])
        flagged: dict[str, dict[str, Any]] = {}
        for flag in report["flags"]:
            item = flagged.setdefault(flag["symbol"], {"flags": [], "evidence": {}, "new": False})
            item["new"] |= flag["new"]
            item["flags"].append(flag)
            item["evidence"] |= {each["signal_id"]: each for each in flag["evidence"]}
        cited = [each for item in flagged.values() for each in item["evidence"].values()]
        query = "SELECT * FROM okf_parcels WHERE parcel_id = ANY(%s)"
        parcels = rows(tx, query, [[each["parcel_id"] for each in (*cited, *report["views"])]])
        (neighbours,) = rows(tx, _NEIGHBOURS, {"day": stored["batch_date"]})
    return show(
        request,
        "signals",
        TAB,
        report=report,
        day=stored["batch_date"],
        built_at=stored["built_at"],
        corrected=CORRECTED,
        flagged=sorted(flagged.items(), key=lambda pair: not pair[1]["new"]),
        exposures={each["symbol"]: each for each in report["exposures"]},
        parcels={each["parcel_id"]: each for each in parcels},
        say=wording,
        say_view=lambda signal: wording.say_view(View(**signal)) if "kind" in signal else None,
        strip_markup=strip_markup,
        most_rows=_MOST_ROWS,
        **neighbours,
        **backlog,
    )


@router.post(f"{TAB.path}/build")
def build(request: Request, app: AppDep) -> Response:
    """Today's report, and those of the last week that are missing. It sends nothing."""
    today = app.now().date()
    with app.db.connection() as tx:
        latest, has_views = value(tx, _LATEST), exists(tx, "consensus")
        stored = value(tx, "SELECT min(batch_date) FROM okf_parcels")
    first = max(min(latest or stored or today, today), today - timedelta(days=_MOST_DAYS_BUILT))
    try:
        delivery.rebuild(open_run(app, first, today))
    except Halt as halt:
        raise Refused(f"today's report was not built. {halt}") from None
    if not has_views:
        built = app.once(dbt).build(["rating_history", "consensus"], dbt_variables(app))
        if fault := next((one for one in built.values() if one.status != "success"), None):
            raise Refused(f"the report is built, but the consensus is not: {fault.message}")
    return done(request, TAB.path, "Today's report is built. Nothing was sent.")


@router.get("/fund/reports/{day}")
def whole_report(app: AppDep, day: date) -> Response:
    if not (stored := app.db.call(store.read_report, day)):
        raise HTTPException(404, f"there is no report for {day}")
    # Through a tunnel the console has another port. A link sends the session only as same-origin.
    page = stored["html"].replace(f'<a href="{console_url(app)}/', '<a href="/')
    policy = "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'"
    policy += "; frame-ancestors 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
