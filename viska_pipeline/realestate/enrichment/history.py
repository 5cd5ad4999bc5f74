"""What `viska why` tells of a lead's enrichment, scores and buyers."""

from collections.abc import Iterator
from datetime import datetime

from viska_pipeline.core.clock import day_of, stamp
from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.realestate.contacts import verdicts
from viska_pipeline.realestate.ranking import scoring
from viska_pipeline.realestate.ranking.buyers import match_lead

_PAST = """
    select attempted_at, replace(action, '_', ' ') || ' by ' || provider || ': '
        || replace(outcome, '_', ' ') || coalesce(' (' || detail || ')', '')
    from imports_logbook where lead_id = %(id)s
    union all
    select checked_at, 'listing check by ' || provider || ': ' || replace(status, '_', ' ')
        || coalesce(' (' || detail || ')', '')
    from listing_checks where lead_id = %(id)s
    union all
    select reported_at, phone || ' was reported as a wrong number by ' || source || ', and poisoned'
    from wrong_numbers where lead_id = %(id)s
    union all
    select resolved_at, 'the wrong-number trip was closed with ' || new_phone
    from wrong_numbers where lead_id = %(id)s and resolved_at is not null
    union all
    select checked_at, email || ' was checked: ' || outcome || coalesce(' as ' || new_email, '')
    from email_repairs where lead_id = %(id)s
    order by 1"""


def tell(tx: Tx, lead_id: int, now: datetime) -> Iterator[str]:
    for when, text in tx.execute(_PAST, {"id": lead_id}).fetchall():
        yield f"{stamp(when)}  {text}"
    today = day_of(now)
    query = """
        select l.listed, l.listing_status, l.listing_source, l.listing_date, l.phone,
            c.plan, c.due_at, c.reason
        from leads as l left join call_plans as c using (lead_id) where lead_id = %s"""
    (lead,) = rows(tx, query, [lead_id])
    if lead["listed"] is None:
        yield "Listing: unknown"
    else:
        status = "on the MLS" if lead["listed"] else "off market"
        age = max(0, (today - lead["listing_date"]).days)
        yield f"Listing: {status}, by {lead['listing_source']}, {age} day(s) old"
    if lead["phone"]:
        (verdict,) = verdicts.ask_many(tx, "dial", now, [(lead_id, lead["phone"])])
        if verdict.offered:
            yield f"Number to call: {lead['phone']}, {verdict.screening}"
        else:
            yield f"Do not dial {lead['phone']}: {verdict.reason}"
    if score := scoring.read_score(tx, lead_id):
        fit = "" if score["buybox_score"] is None else f" {score['buybox_score']}"
        yield "Motivation {score_tier} {motivation_score}: {motivation_why}".format(**score)
        yield f"Buy-box fit {score['buybox_fit']}{fit}: {score['buybox_why']}"
        yield f"Call tier {score['call_tier']}"
    if lead["plan"]:
        until = f" at {stamp(lead['due_at'])}" if lead["due_at"] else ""
        yield f"Call list: {'due again' if until else 'off'}{until}: {lead['reason']}"
    for buyer in match_lead(tx, lead_id, now):
        yield f"Matching buyer: {buyer.name} ({buyer.why})"
