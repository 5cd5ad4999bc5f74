"""Appointments, call-backs, follow-ups, offers, deals' deadlines and near auctions."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.health.brief.agenda import MOST, Item
from viska_pipeline.realestate.calls import due
from viska_pipeline.realestate.calls.rules.offer import dollars
from viska_pipeline.realestate.ranking import plans

_AUCTION_DAYS = timedelta(days=14)


def agenda(tx: Tx, now: datetime, until: datetime) -> Iterator[Item]:
    appointments = due.read_appointments(tx, now, until, MOST)
    for each in appointments:
        link = each["lead_id"] and f"/leads/{each['lead_id']}"
        warning = "record how it went" if link and each["due_at"] <= now else None
        yield Item(each["due_at"], "Appointment", each["about"], link, each["note"], warning)
    unmet = {each["lead_id"] for each in appointments}
    for each in due.read_calls(tx, now, until, MOST):
        when, what = day_of(each["due_at"]), plans.say_follow_up(each["reason"])
        if each["reason"] == plans.PROMISED:
            when, what = each["due_at"], "Call back"
        elif each["follows"] == "offer":
            amount = f" of {dollars(each['amount_cents'])}" if each["amount_cents"] else ""
            what = f"Offer{amount} awaits an answer"
        elif each["lead_id"] in unmet:
            continue
        warning = each["obstacle"] and f"do not dial yet: {each['obstacle']}"
        yield Item(when, what, each["about"], f"/leads/{each['lead_id']}", each["note"], warning)
    for each in due.read_deadlines(tx, day_of(until)):
        yield Item(each["due_date"], each["what"], each["about"], each["link"])
    for each in due.read_auctions(tx, day_of(now), day_of(now) + _AUCTION_DAYS):
        day = each["auction_date"]
        if each["leads"] == 1:
            yield Item(day, "Auction", each["about"], f"/leads/{each['lead_id']}")
        else:
            yield Item(day, "Auction", f"{each['leads']:,} leads", f"/leads?auction={day}")
