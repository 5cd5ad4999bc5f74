"""The appointments, calls and dates that have been promised, and are not yet kept."""

from datetime import date, datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.calls import promises
from viska_pipeline.realestate.ranking.plans import PROMISED

_WHO = "concat_ws(', ', l.owner_name, coalesce(l.address, 'lead ' || l.lead_id)) AS about"
# It is settled by any outcome after its time. One that replaces it settles it sooner, unless the
# calendar still holds it.
_APPOINTMENTS = """
    SELECT lead_id, due_at, note FROM call_outcomes AS o
    WHERE outcome = 'appointment' AND withdrawn_at IS NULL AND NOT EXISTS (
        SELECT FROM call_outcomes AS later
        WHERE lead_id = o.lead_id AND outcome_id > o.outcome_id AND withdrawn_at IS NULL AND (
            occurred_at >= o.due_at OR outcome = 'contract' AND o.due_at <= %(now)s
            OR outcome IN ('appointment', 'not_interested', 'do_not_contact', 'closed')
                AND (o.booking_id IS NULL OR o.due_at <= %(now)s)
        ) OFFSET 0
    )"""
_PLANS = """SELECT lead_id, due_at, reason FROM call_plans
    WHERE plan = 'call_back' AND reason {} %(promised)s"""
_LAST_WORD = """
    SELECT outcome AS follows, amount_cents, note FROM call_outcomes
    WHERE lead_id = near.lead_id AND withdrawn_at IS NULL
    AND outcome NOT IN ('no_answer', 'wrong_number') ORDER BY outcome_id + 0 DESC LIMIT 1"""


def _near(query: str) -> str:
    return f"""(
        ({query} AND due_at <= %(now)s ORDER BY due_at DESC LIMIT %(most)s) UNION ALL
        ({query} AND due_at > %(now)s AND due_at < %(until)s ORDER BY due_at LIMIT %(most)s)
    )"""


def read_appointments(tx: Tx, now: datetime, until: datetime, most: int) -> list[dict[str, Any]]:
    query = f"""
        SELECT near.*, {_WHO} FROM {_near(_APPOINTMENTS)} AS near JOIN leads AS l USING (lead_id)
        UNION ALL SELECT NULL, starts_at, NULL, title FROM bookings
        WHERE lead_id IS NULL AND status = 'booked'
        AND ends_at > %(now)s AND starts_at < %(until)s"""
    return rows(tx, query, {"now": now, "until": until, "most": most})


def read_calls(tx: Tx, now: datetime, until: datetime, most: int) -> list[dict[str, Any]]:
    """Call-backs and follow-ups, with any `obstacle`. One who may never be called is left out."""
    query = f"""
        SELECT near.*, said.*, {_WHO}
        FROM ({_near(_PLANS.format("="))} UNION ALL {_near(_PLANS.format("<>"))}) AS near
        JOIN leads AS l USING (lead_id) LEFT JOIN LATERAL ({_LAST_WORD}) AS said ON true"""
    found = rows(tx, query, {"now": now, "until": until, "most": most, "promised": PROMISED})
    judged = promises.judge(tx, [each["lead_id"] for each in found], now)
    return [
        each | {"obstacle": "no phone number" if not verdict else verdict.reason}
        for each in found
        if not (verdict := judged.get(each["lead_id"])) or verdict.answer != "no"
    ]


def read_deadlines(tx: Tx, until: date) -> list[dict[str, Any]]:
    query = f"""SELECT d.*, {_WHO} FROM deal_deadlines AS d JOIN leads AS l USING (lead_id)
        WHERE due_date < %s"""
    return rows(tx, query, [until])


def read_auctions(tx: Tx, first: date, last: date) -> list[dict[str, Any]]:
    """Each auction day, with how many leads it has, and one of them."""
    query = f"""
        SELECT days.*, {_WHO} FROM (
            SELECT auction_date, count(*) AS leads, min(lead_id) AS lead_id FROM leads
            WHERE auction_date BETWEEN %s AND %s AND state IN ('master', 'prep', 'discovery')
            GROUP BY 1
        ) AS days JOIN leads AS l USING (lead_id)"""
    return rows(tx, query, [first, last])
