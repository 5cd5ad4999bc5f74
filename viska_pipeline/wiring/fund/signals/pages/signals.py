"""A day's signal report. Each signal links to its quote."""

from datetime import date
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, show
from viska_pipeline.console.parcel_text import render_quote
from viska_pipeline.core.database.db import rows
from viska_pipeline.fund.signals import store, wording
from viska_pipeline.fund.signals.model import View
from viska_pipeline.fund.signals.standing import CORRECTED
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.wiring.fund.signals.feature import console_url

TAB = Tab(71, "Fund", "Signals", "/fund/signals")
router = page_router()

_MOST_ROWS = 100
_NEIGHBOURS = """
SELECT max(batch_date) FILTER (WHERE batch_date < %(day)s) AS earlier,
    min(batch_date) FILTER (WHERE batch_date > %(day)s) AS later
FROM signal_reports
"""


@router.get(TAB.path)
def signals(request: Request, app: AppDep, day: date | None = None) -> Response:
    with app.db.connection() as tx:
        if not (stored := store.read_report(tx, day)):
            return show(request, "signals", TAB, report=None, day=day)
        report = orjson.loads(stored["json"])
        flagged: dict[str, dict[str, Any]] = {}
        for flag in report["flags"]:
            item = flagged.setdefault(flag["symbol"], {"flags": [], "evidence": {}})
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
        unread=report.get("no_call_read", []),
        corrected=CORRECTED,
        flagged=flagged,
        exposures={each["symbol"]: each for each in report["exposures"]},
        parcels={each["parcel_id"]: each for each in parcels},
        say=wording,
        say_view=lambda signal: wording.say_view(View(**signal)) if "kind" in signal else None,
        render_quote=render_quote,
        most_rows=_MOST_ROWS,
        **neighbours,
    )


@router.get("/fund/reports/{day}")
def whole_report(app: AppDep, day: date) -> Response:
    with app.db.connection() as tx:
        if not (stored := store.read_report(tx, day)):
            raise HTTPException(404, f"there is no report for {day}")
    # Through a tunnel the console has another port. A link sends the session only as same-origin.
    page = stored["html"].replace(f'<a href="{console_url(app)}/', '<a href="/')
    policy = "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'"
    policy += "; frame-ancestors 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
