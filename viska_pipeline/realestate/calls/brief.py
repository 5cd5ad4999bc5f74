"""The call brief: all that is known of a lead, in the seconds before speaking."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.monitoring import events
from viska_pipeline.realestate.calls import naming, progress, store, terms
from viska_pipeline.realestate.calls.requests import BriefRequest
from viska_pipeline.realestate.calls.rules import offer
from viska_pipeline.realestate.calls.rules.offer import Comparable, House, Terms
from viska_pipeline.realestate.calls.settings import OfferSettings
from viska_pipeline.realestate.contacts import verdicts
from viska_pipeline.realestate.deals import matching
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.outreach import history
from viska_pipeline.realestate.permission.rules import CONFIRM, Purpose
from viska_pipeline.realestate.ranking import scoring
from viska_pipeline.realestate.ranking.buyers import MOST_MATCHES

WORKFLOW = "due-diligence"
_LINES = 12
_NEWEST_SALES = 100
_OWNER = """
    owner_name owner_kind co_owner_name owner_deceased owner_occupied mailing_address mailing_city
    mailing_state mailing_zip phone email
""".split()  # noqa: SIM905
_PROPERTY = """
    address city state_code zip county parcel_id property_type beds baths sqft lot_sqft year_built
    value_cents assessed_cents equity_cents equity_percent loan_balance_cents lien_cents
    tax_due_cents asking_price_cents last_sale_date last_sale_cents vacant listed listing_status
    listing_date lists
""".split()  # noqa: SIM905

# Given an address: a vendor's listings and estimate, and a note if they are missing.
Market = Callable[[str], tuple[Sequence[Comparable], str | None]]


def read_brief(
    tx: Tx, asked: BriefRequest, market: Market | None, settings: OfferSettings, now: datetime
) -> dict[str, Any]:
    """Call it outside a transaction. Any database fault is raised: no part is ever left blank."""
    lead_id, *others = naming.require(tx, asked)
    today = day_of(now)
    (lead,) = rows(tx, "SELECT * FROM leads WHERE lead_id = %s", [lead_id])
    scores = _read_scores(tx, lead_id, now)
    auction_date = (scores or lead)["auction_date"]
    phones = _read_phones(tx, lead_id, now)
    contact_ids = _find_contacts(tx, lead_id)
    deal, outcomes = store.read_deal(tx, contact_ids), store.read_outcomes(tx, lead_id)
    house = House(lead["sqft"], lead["beds"], lead["year_built"])
    kept, struck = terms.load(tx, lead_id)
    sales = _read_sales(tx, lead, settings, today)
    struck_out = [each for each in sales if struck and each.key in struck]
    comparables = offer.choose_sales(house, [s for s in sales if s not in struck_out], today)
    note = None
    if market and asked.rentcast and lead["street_key"]:
        place = (lead[name] for name in ("address", "city", "state_code", "zip"))
        listed, note = market(", ".join(filter(None, place)))
        comparables += listed
    as_heard = Terms(condition=deal.get("condition", {}).get("value"))
    chosen = terms.given_in(asked).over(kept).over(as_heard)
    heard = {line for contact_id in contact_ids for line in history.read(tx, contact_id, _LINES)}
    brief = {
        "lead_id": lead_id,
        "state": lead["state"],
        "reason": lead["reason"],
        "stage": progress.read_stage(tx, lead_id),
        "other_lead_ids": others,
        "owner": {name: lead[name] for name in _OWNER},
        "phones": phones,
        "do_not_email": lead["email"] and _find_objection(tx, "email", lead, now),
        "do_not_mail": _find_objection(tx, "mail", lead, now),
        "property": {name: lead[name] for name in _PROPERTY},
        "filings": rows(tx, _FILINGS, [lead_id]),
        "auction_date": auction_date,
        "days_to_auction": auction_date and (auction_date - today).days,
        "scores": scores,
        "conversations": [
            asdict(line) for line in sorted(heard, key=lambda line: line.occurred_at)[-_LINES:]
        ],
        "deal": deal,
        "outcomes": outcomes[-_LINES:],
        "appointments": rows(tx, _APPOINTMENTS, [lead_id, now]),
        "buyers": [
            {"name": each.buyer.name, "why": each.why, "contact": each.buyer.contact}
            for each in matching.rank(tx, lead, None, now, 2 * MOST_MATCHES)[:MOST_MATCHES]
        ],
        "comparables": [asdict(each) | {"key": each.key} for each in comparables],
        "struck_out": [asdict(each) | {"key": each.key} for each in struck_out],
        "terms": asdict(kept),
        "contracts": rows(tx, _CONTRACTS, [lead_id]),
        "comparables_note": note,
        "offer": asdict(offer.calculate_offer(house, comparables, chosen, settings)),
    }
    counters = {"calls_prepped": 1, "thin_briefs": int(not (lead["owner_name"] and comparables))}
    events.count(tx, WORKFLOW, counters, now, once=f"{lead_id} {today}")
    return brief


_FILINGS = """
    SELECT filing_id, doc_type, filed_date, auction_date, amount_cents, instrument_number,
        cause_number, retired_reason
    FROM lis_pendens WHERE lead_id = %s AND release IS NULL
    ORDER BY retired_at IS NOT NULL, filed_date DESC NULLS LAST, filing_id DESC LIMIT 20
"""
_CONTRACTS = "SELECT deal_id, stage, price_cents FROM deal_board WHERE lead_id = %s ORDER BY 1 DESC"
_APPOINTMENTS = """
    SELECT event_id, status, title, starts_at, ends_at FROM bookings
    WHERE lead_id = %s AND status IN ('booked', 'unknown') AND ends_at > %s ORDER BY starts_at
"""


def _read_scores(tx: Tx, lead_id: int, now: datetime) -> dict[str, Any] | None:
    query = """
        SELECT EXISTS (SELECT FROM score_backlog WHERE %(id)s::bigint = ANY(lead_ids))
            OR EXISTS (SELECT FROM lead_scores WHERE lead_id = %(id)s AND stale_date <= %(today)s)
    """
    if value(tx, query, {"id": lead_id, "today": day_of(now)}):
        scoring.score_now(tx, [lead_id], now)
    return scoring.read_score(tx, lead_id)


def _read_phones(tx: Tx, lead_id: int, now: datetime) -> list[dict[str, Any]]:
    query = """
        SELECT phone, line_type, person, relation, status FROM lead_phones
        WHERE lead_id = %s ORDER BY position
    """
    phones = rows(tx, query, [lead_id])
    for each in phones:
        verdict = verdicts.ask(tx, "dial", now, phone=each["phone"], lead_id=lead_id)
        each |= {"verdict": verdict.answer, "do_not_call": verdict.reason, "remedy": verdict.remedy}
        each |= {"offered": verdict.offered, "screening": verdict.screening}
        # Somebody else's number is not barred: an outcome there shows it to be the owner's.
        each["may_confirm"] = verdict.remedy == CONFIRM
    return phones


def _find_objection(tx: Tx, purpose: Purpose, lead: dict[str, Any], now: datetime) -> str | None:
    email = lead["email"] if purpose == "email" else None
    verdict = verdicts.ask(tx, purpose, now, email=email, lead_id=lead["lead_id"])
    return None if verdict.offered else verdict.reason


def _find_contacts(tx: Tx, lead_id: int) -> list[int]:
    """Whoever has the lead's phones or emails. A stranger at a wrong number is not among them."""
    query = """
        SELECT contact_id FROM contacts WHERE (
            phone = ANY(ARRAY(SELECT phone FROM lead_phones WHERE lead_id = %(id)s))
            OR email = ANY(ARRAY(SELECT email FROM lead_emails WHERE lead_id = %(id)s))
        ) AND NOT EXISTS (
            SELECT FROM suppressions WHERE contact = contacts.phone AND kind = 'wrong_number'
        )
    """
    return [each for (each,) in tx.execute(query, {"id": lead_id})]


def _read_sales(
    tx: Tx, lead: dict[str, Any], settings: OfferSettings, today: date
) -> list[Comparable]:
    """The last priced sale of each other house of about this size in the ZIP."""
    query = f"""
        SELECT address, price_cents, sale_date AS priced_date, sqft, beds, baths, year_built
        FROM zip_buyers
        WHERE zip = %(zip)s AND sale_date BETWEEN %(since)s AND %(today)s
          AND price_cents >= {offer.NOMINAL_CENTS}
          AND abs(sqft - %(sqft)s) <= {offer.SIZE_TOLERANCE} * %(sqft)s
        ORDER BY sale_date DESC, deed_id LIMIT {_NEWEST_SALES}
    """
    since = today - timedelta(days=settings.sale_days)
    wanted = {"zip": lead["zip"], "sqft": lead["sqft"], "since": since, "today": today}
    sales: dict[object, Comparable] = {}
    for deed in rows(tx, query, wanted):
        house = parse_address(deed["address"] or "").key or tuple(deed.values())
        if house != lead["street_key"]:
            sales.setdefault(house, Comparable("sale", "deeds", **deed))
    return list(sales.values())
