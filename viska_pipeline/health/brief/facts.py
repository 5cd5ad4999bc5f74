"""The brief's sections, read from the tables. Each gives a summary line, then its details."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.health import incidents, readings
from viska_pipeline.health.brief.rules import Workload
from viska_pipeline.health.funding.rules import spell
from viska_pipeline.health.timetable import BRIEF, at, show

_LISTED = 5
_WORKLOAD_DAYS = 14
_FUNNEL = {
    "leads_in": "leads in",
    "leads_enriched": "enriched",
    "leads_imported": "imported",
    "texts_sent": "texts sent",
    "texts_inbound": "texts received",
    "call_outcomes": "call outcomes",
    "appointments": "appointments",
    "contracts": "contracts",
    "closings": "closings",
}


def _some(lines: Sequence[str], total: int) -> list[str]:
    return [*lines[:_LISTED], *([f"and {total - _LISTED} more"] if total > _LISTED else [])]


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def read_funnel(tx: Tx, now: datetime) -> list[str]:
    """Yesterday and, on a Monday, the Saturday that no brief has covered; then the week."""
    today = day_of(now)
    closed = tx.execute(
        "SELECT rollup_date, metrics FROM daily_rollups"
        " WHERE rollup_date >= %s AND rollup_date < %s ORDER BY rollup_date DESC",
        [today - timedelta(days=7), today],
    ).fetchall()
    if not closed or closed[0][0] != today - timedelta(days=1):
        raise Refused(
            "yesterday has not been closed; launch the job end_of_day in Dagster"
            " (`viska run end_of_day`)"
        )
    last_brief = day_of(BRIEF.last_due(at(today)))
    spans = {f"{day:%A}": [metrics] for day, metrics in closed if day >= last_brief}
    spans[f"The 7 days to {closed[0][0]:%A}"] = [metrics for _, metrics in closed]
    return [f"{name} ({_spell_funnel(days)})" for name, days in spans.items()]


def _spell_funnel(days: Sequence[Mapping[str, float | None]]) -> str:
    sums = {label: sum(day.get(key) or 0 for day in days) for key, label in _FUNNEL.items()}
    # A day without new leads is worth saying. Other zeros are noise.
    said = {label: total for label, total in sums.items() if total or label == "leads in"}
    return ", ".join(f"{label} {total:,.0f}" for label, total in said.items())


def read_errors(tx: Tx, now: datetime) -> list[str]:
    counts = incidents.count_open(tx)
    lines = [
        f"#{each['id']} {each['workflow']}/{each['node']} ×{each['occurrences']}: {each['message']}"
        for each in incidents.read_incidents(tx, limit=_LISTED)
    ]
    total = sum(counts.values())
    named = {
        name.replace("critical", "critical error") + "s" * (count != 1): count
        for name, count in counts.items()
    }
    return [_tally(named) or "none", *_some(lines, total)]


def read_heartbeats(tx: Tx, now: datetime) -> list[str]:
    beats = readings.read_heartbeats(tx, now)
    lines = [
        f"{beat['script_name']}: "
        + (
            f"last probed {show(beat['checked_at'])}"
            if beat["status"] == "stale"
            else beat["detail"]
        )
        for beat in beats
        if beat["status"] != "ok"
    ]
    summary = _tally(Counter(beat["status"] for beat in beats)) or "nothing has been probed"
    return [summary, *_some(lines, len(lines))]


def read_funding(tx: Tx, now: datetime) -> list[str]:
    accounts = readings.read_funding(tx, now)
    if not accounts:
        return ["no account has been read"]
    lines = [
        f"{each['vendor']}: balance {spell(each['balance'], each['unit'])}"
        + ("" if each["runway_days"] is None else f", {each['runway_days']:,.0f} days of runway")
        for each in accounts
    ]
    short = [
        f"{each['vendor']} is {'unreadable' if each['failed'] else each['level']}"
        for each in accounts
        if each["failed"] or each["level"] in ("low", "empty")
    ]
    age = f"{'stale, from' if accounts[0]['stale'] else 'read'} {show(accounts[0]['read_at'])}"
    return [f"{', '.join(short) or 'no known balance is low'} ({age})", *lines]


def read_proposals(tx: Tx, now: datetime) -> list[str]:
    waiting = rows(tx, "SELECT * FROM proposals WHERE status = 'proposed' ORDER BY buyers DESC")
    if waiting:
        lines = [f"{each['county']}, {each['state']}: {each['buyers']} buyers" for each in waiting]
        return [f"{len(waiting)} to decide", *_some(lines, len(lines))]
    ran_at = value(tx, "SELECT max(ran_at) FROM proposer_runs")
    looked = f"last looked {show(ran_at)}" if ran_at else "has never run"
    return [f"none to decide; the proposer {looked}"]


def read_workload(tx: Tx, now: datetime) -> Workload:
    today = day_of(now)
    (found,) = rows(
        tx,
        """
        WITH worked AS (
            SELECT lead_id FROM call_outcomes WHERE withdrawn_at IS NULL GROUP BY lead_id
            HAVING min(occurred_at) >= %(since)s AND min(occurred_at) < %(until)s
        )
        SELECT (
            SELECT count(DISTINCT (occurred_at AT TIME ZONE 'America/Chicago')::date)
            FROM call_outcomes WHERE occurred_at >= %(since)s AND occurred_at < %(until)s
        ) AS calling_days,
        count(*) AS leads_worked,
        count(*) FILTER (WHERE coalesce(
            (SELECT bool_or(lane = 'textable') FROM crm_imports WHERE lead_id = worked.lead_id),
            EXISTS (SELECT FROM lead_phones WHERE lead_id = worked.lead_id AND line_type = 'mobile')
        )) AS textable_worked,
        (
            SELECT count(*) FROM leads WHERE state = 'master'
            AND lead_id IN (SELECT lead_id FROM crm_imports WHERE imported_at >= %(since)s)
            AND NOT EXISTS (SELECT FROM call_outcomes WHERE lead_id = leads.lead_id)
        ) AS waiting
        FROM worked
        """,
        {"since": at(today - timedelta(days=_WORKLOAD_DAYS)), "until": at(today)},
    )
    return Workload(**found)


def read_agreed_cap(tx: Tx, now: datetime) -> tuple[int, ...] | None:
    query = "SELECT textable, landline FROM import_caps WHERE cap_date = %s"
    return tx.execute(query, [day_of(now)]).fetchone()
