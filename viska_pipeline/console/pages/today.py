"""Today: the agenda, the brief, the cap, incidents, gauges, funding and runs."""

from datetime import date, datetime, timedelta
from typing import Any

from fastapi import Request, Response

from viska_pipeline.console import charts
from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import handle
from viska_pipeline.console.page import PAGE_ROWS, Id, Tab, Text, done, show
from viska_pipeline.console.runs import read_runs
from viska_pipeline.console.wording import count
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.health import incidents, readings
from viska_pipeline.health.brief import agenda
from viska_pipeline.realestate.calls import funnel
from viska_pipeline.realestate.outreach import caps
from viska_pipeline.wiring.health.routines.feature import read_agenda

TAB = Tab(10, "Today", "Today", "/", "SELECT FROM obsidian_error_handler WHERE status = 'OPEN'")
router = page_router()

_TREND_DAYS = 30
_SPANS = {"Today": 0, "7 d": 6, "30 d": 29}


@router.get(TAB.path)
def today(request: Request, app: AppDep, all_gauges: bool = False) -> Response:
    now = app.now()
    day, has_leads = day_of(now), app.settings.platform.realestate
    spans = {name: funnel.Days(day - timedelta(days=back), day) for name, back in _SPANS.items()}
    with app.db.connection() as tx:
        found = {
            "brief": readings.read_brief(tx),
            "cap": has_leads and caps.find_cap(tx, day),
            "agenda": agenda.arrange(read_agenda(app, tx, now), now),
            "measures": has_leads and funnel.read_totals(tx, spans),
            "incidents": incidents.read_incidents(tx, limit=PAGE_ROWS),
            "open_count": sum(incidents.count_open(tx).values()),
            "gauges": _read_gauges(tx, day, now, all_gauges),
            "funding": readings.read_funding(tx, now),
            "heartbeats": readings.read_heartbeats(tx, now),
            "runs": read_runs(app, tx),
        }
    dagster = f"http://127.0.0.1:{app.settings.platform.dagster_port}"
    shown = {
        "max_cap": caps.MAX_CAP,
        "all_gauges": all_gauges,
        "say_due": agenda.say_due,
        "most_listed": agenda.MOST,
    }
    return show(request, "today", TAB, today=day, dagster=dagster, **shown, **found)


def _read_gauges(
    tx: Tx, day: date, now: datetime, with_idle: bool
) -> dict[str, list[dict[str, Any]]]:
    """By section, each with the trend of its closed days. An idle section is empty."""
    days = [day - timedelta(days=back) for back in range(_TREND_DAYS, 0, -1)]
    query = "SELECT rollup_date, metrics FROM daily_rollups WHERE rollup_date >= %s"
    closed: dict[date, dict[str, float]] = dict(tx.execute(query, days[:1]).fetchall())
    days = [each for each in days if closed and each >= min(closed)]
    sections: dict[str, list[dict[str, Any]]] = {}
    for gauge in readings.read_gauges(tx, now):
        points = [(at, closed.get(each, {}).get(gauge["key"])) for at, each in enumerate(days)]
        gauge["trend"] = charts.trace(points, from_zero=True) * any(y for _, y in points)
        shown = sections.setdefault(gauge["section"], [])
        # The funnel's own figures are on the page, and are newer.
        if gauge["key"] not in funnel.STEPS and (with_idle or _has_moved(gauge)):
            shown.append(gauge)
    return sections


def _has_moved(gauge: dict[str, Any]) -> bool:
    """A rate of zero is news, and a count of zero is not."""
    figures = [gauge[span] for span in ("today", "last_7_days", "last_30_days")]
    return any(figures) or (gauge["unit"] == "%" and 0 in figures)


@router.post("/incidents/{incident_id}/close")
def close(request: Request, app: AppDep, incident_id: Id, note: Text = "") -> Response:
    app.db.call(incidents.close, [incident_id], note, app.now())
    return done(request, TAB.path, f"Incident {incident_id} is closed.")


@router.post("/incidents/{incident_id}/retry")
def retry(request: Request, app: AppDep, incident_id: Id) -> Response:
    again = app.db.transact(incidents.retry, incident_id, app.now())
    handle(request, again.inbox_ids)
    work = f"{count(len(again.inbox_ids), 'arrival')} and {count(again.messages, 'message')}"
    return done(request, TAB.path, f"Retried {work}. The incident stays open for your note.")
