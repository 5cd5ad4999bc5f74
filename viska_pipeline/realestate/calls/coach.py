"""Coaching between calls: today's calls so far, as a few lines to use on the next one."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any, Literal

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe, log_fault, plain
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.calls.extractors import SKILLS
from viska_pipeline.realestate.calls.rules.wording import join
from viska_pipeline.realestate.calls.settings import DOMAIN
from viska_pipeline.realestate.outreach.services import Services

WORKFLOW = "coach-primer"
_PROMPT = Prompt("coach_primer", Payer(DOMAIN, WORKFLOW), 400)
_PATIENCE_SECONDS = 20
_MOST_FINDINGS = 200
_MOST_CHARS = 1200
# Advice for the next call is no use an hour later.
_LASTS = timedelta(minutes=30)


@dataclass(frozen=True)
class Primer:
    kind: Literal["primer", "no_calls", "failure"]
    text: str
    calls: int = 0
    reason: str | None = None


def write_primer(services: Services) -> Primer:
    """The slow step. A failure is a primer too, because silence would look like a quiet day."""
    day: dict[str, Any] = {}
    try:
        day = services.db.call(_read_day, services.clock())
        if not day["calls"]:
            return Primer("no_calls", "No calls yet today, so there is nothing to coach.")
        if not (day["findings"] and services.llm().configured):
            return Primer("primer", f"{_count(day)} {_advise(day)}", day["calls"])
        advice = services.llm().write(_PROMPT, day, timeout_seconds=_PATIENCE_SECONDS)
        return Primer("primer", f"{_count(day)} {plain(advice)[:_MOST_CHARS]}", day["calls"])
    except Exception as fault:
        if not isinstance(fault, ViskaError):
            log_fault(WORKFLOW, fault)
        known = f"\n{_count(day)} {_advise(day)}" if day else ""
        text = f"The coach failed: {describe(fault)}{known}"
        return Primer("failure", text, day.get("calls", 0), describe(fault))


def queue_primer(services: Services, tx: Tx, primer: Primer, source: str) -> None:
    now = services.clock()
    primer_id: int = value(
        tx,
        "INSERT INTO coach_primers (kind, text, calls, source, created_at)"
        " VALUES (%s, %s, %s, %s, %s) RETURNING primer_id",
        [primer.kind, primer.text, primer.calls, source, now],
    )
    channel, key = services.alert_channel(), f"primer:{primer_id}"
    outbox_id = alerts.alert(tx, channel, primer.text, key=key, at=now, lasts=_LASTS)
    query = "UPDATE coach_primers SET outbox_id = %s WHERE primer_id = %s"
    tx.execute(query, [outbox_id, primer_id])
    if primer.reason:
        errors.report(tx, errors.Incident(DOMAIN, WORKFLOW, "primer", primer.reason), now)
    result = "coach_errors" if primer.reason else "primers_queued"
    events.count(tx, WORKFLOW, {"coach_presses": 1, result: 1}, now)


def _read_day(tx: Tx, now: datetime) -> dict[str, Any]:
    today = [datetime.combine(day_of(now), time(), CHICAGO), now]
    during = "occurred_at BETWEEN %s AND %s"
    outcomes = f"""SELECT outcome, count(*) FROM call_outcomes
        WHERE {during} AND withdrawn_at IS NULL GROUP BY 1 ORDER BY 2, 1"""
    findings = f"""
        SELECT dense_rank() OVER (ORDER BY occurred_at, stage_id) AS call, field AS skill,
            value AS rating, note, quote
        FROM stage JOIN call_transcripts USING (stage_id) JOIN call_findings USING (transcript_id)
        WHERE {during} AND lens = 'coach' ORDER BY 1 DESC, 2 LIMIT {_MOST_FINDINGS}
    """
    unread = f"""
        SELECT count(*) FROM stage JOIN call_transcripts AS t USING (stage_id)
        LEFT JOIN call_readings AS r ON r.transcript_id = t.transcript_id AND lens = 'coach'
        WHERE {during} AND lens IS NULL
    """
    return {
        "calls": value(tx, f"SELECT count(*) FROM stage WHERE {during}", today),
        "unread": value(tx, unread, today),
        "outcomes": dict(tx.execute(outcomes, today).fetchall()),
        "findings": rows(tx, findings, today),
    }


def _count(day: dict[str, Any]) -> str:
    """The figures come from the database, never from the model."""
    ended = (f"{count} {name.replace('_', ' ')}" for name, count in day["outcomes"].items())
    details = join(*ended, day["unread"] and f"{day['unread']} not read yet")
    return f"{day['calls']} call{'s' * (day['calls'] != 1)} today{details and f' ({details})'}."


def _advise(day: dict[str, Any]) -> str:
    """What needs no model: the commonest strength and weakness."""
    lines = []
    for rating, opening in (("strong", "Keep it up"), ("weak", "On the next call")):
        seen = Counter(each["skill"] for each in day["findings"] if each["rating"] == rating)
        lines += [f"{opening}: {SKILLS[skill].lower()}." for skill, _ in seen.most_common(1)]
    return " ".join(lines) or "No transcript has given anything to coach on yet."
