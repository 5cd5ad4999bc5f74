"""Read and change a deal."""

from datetime import datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, lock, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.deals import forms
from viska_pipeline.realestate.deals.rules import OPEN, find_leak

Deal = dict[str, Any]

_DEAL = """
    select d.*, b.stage, b.price_cents, b.signed_at, b.closed_at, buyer.name as buyer,
        l.address, l.city, l.state_code, l.zip, l.county, l.owner_name, l.co_owner_name,
        l.property_type, l.beds, l.baths, l.sqft, l.lot_sqft, l.year_built
    from deals as d join deal_board as b using (deal_id) join leads as l on l.lead_id = d.lead_id
    left join buyers as buyer on buyer.buyer_id = d.buyer_id where d.deal_id = %s"""
_CARDS = """
    select page.*, l.address, l.city, buyer.name as buyer, due.what, due.due_date,
        (select max(bid_cents) from deal_showings where deal_id = page.deal_id) as bid_cents
    from (
        select b.* from deal_board as b join deals as d using (deal_id) where stage = %(stage)s
        order by case when %(open)s then least(
            case when not earnest_paid then earnest_due_date end,
            case when d.buyer_id is null then option_date end, closing_date
        ) end nulls first, closed_at desc, deal_id desc
        limit %(most)s offset %(skip)s
    ) as page join leads as l using (lead_id) left join buyers as buyer using (buyer_id)
    left join lateral (
        select what, due_date from deal_deadlines where deal_id = page.deal_id order by 2 limit 1
    ) as due on true
    order by due_date nulls first, closed_at desc, deal_id desc"""
_SHOWINGS = """select s.*, name from deal_showings as s join buyers using (buyer_id)
    where deal_id = %s order by shown_at, buyer_id"""


def read(tx: Tx, deal_id: int) -> Deal | None:
    return next(iter(rows(tx, _DEAL, [deal_id])), None)


def count_stages(tx: Tx) -> dict[str, dict[str, Any]]:
    query = "select stage, count(*) as deals, sum(fee_cents) as fees from deal_board group by 1"
    return {row["stage"]: row for row in rows(tx, query)}


def list_cards(tx: Tx, stage: str, most: int, skip: int) -> list[Deal]:
    """Open deals by their next date, and those with none first, as they need one."""
    return rows(tx, _CARDS, {"stage": stage, "open": stage in OPEN, "most": most, "skip": skip})


def list_showings(tx: Tx, deal_id: int) -> list[dict[str, Any]]:
    return rows(tx, _SHOWINGS, [deal_id])


def _change(tx: Tx, deal: Deal, **columns: object) -> None:
    changes = ", ".join(f"{name} = %s" for name in columns)
    query = f"update deals set {changes} where deal_id = %s"
    tx.execute(query, [*columns.values(), deal["deal_id"]])


def save_contract(tx: Tx, deal: Deal, typed: forms.Contract) -> None:
    # A price that was left alone goes on following the contract outcome.
    same = {"price_cents"} if typed.price_cents == deal["price_cents"] else None
    _change(tx, deal, **typed.model_dump(exclude=same))


def check_sheet(tx: Tx, deal: Deal) -> str | None:
    """Why its sheet may not be sent, if it may not."""
    query = """select phone, person from lead_phones where lead_id = %(lead_id)s
        union select email, person from lead_emails where lead_id = %(lead_id)s"""
    held: dict[str, str | None] = dict(tx.execute(query, {"lead_id": deal["lead_id"]}).fetchall())
    names = filter(None, (deal["owner_name"], deal["co_owner_name"], *held.values()))
    return find_leak(deal["asking_cents"], deal["pitch"], deal["price_cents"], names, held)


def save_sheet(tx: Tx, deal: Deal, typed: forms.Sheet) -> None:
    if leak := check_sheet(tx, deal | typed.model_dump()):
        raise Refused(f"{leak}, which buyers must not see")
    _change(tx, deal, **typed.model_dump())


def note_shown(tx: Tx, deal: Deal, buyer_id: int, now: datetime) -> None:
    query = "insert into deal_showings values (%s, %s, %s) on conflict do nothing"
    tx.execute(query, [deal["deal_id"], buyer_id, now])


def note_bid(tx: Tx, deal: Deal, buyer_id: int, typed: forms.Bid) -> None:
    query = (
        "update deal_showings set bid_cents = %s, note = %s where deal_id = %s and buyer_id = %s"
    )
    if not tx.execute(query, [typed.bid_cents, typed.note, deal["deal_id"], buyer_id]).rowcount:
        raise Refused("that buyer has not been shown this deal")


def take_back_showing(tx: Tx, deal: Deal, buyer_id: int) -> None:
    if buyer_id == deal["buyer_id"]:
        raise Refused("the deal is assigned to them; change that first")
    query = "delete from deal_showings where deal_id = %s and buyer_id = %s"
    tx.execute(query, [deal["deal_id"], buyer_id])


def assign(tx: Tx, deal: Deal, typed: forms.Assignment) -> None:
    """With no fee typed, it is what the buyer bid over the price."""
    bids = {each["buyer_id"]: each["bid_cents"] for each in list_showings(tx, deal["deal_id"])}
    if typed.buyer_id and typed.buyer_id not in bids:
        raise Refused("that buyer has not been shown this deal")
    fee, bid, price = typed.fee_cents, bids.get(typed.buyer_id), deal["price_cents"]
    if fee is None and bid and price:
        if bid < price:
            raise Refused("their bid is under your contract price; type the fee")
        fee = bid - price
    _change(tx, deal, buyer_id=typed.buyer_id, fee_cents=fee)


def require_open(deal: Deal) -> None:
    if deal["stage"] not in OPEN:
        raise Refused(f"the deal is already {deal['stage']}")


def cancel(tx: Tx, deal: Deal, reason: str, now: datetime) -> None:
    require_open(deal)
    _change(tx, deal, cancelled_at=now, cancel_reason=reason or None)


def reopen(tx: Tx, deal: Deal) -> None:
    lock(tx, f"outcomes:{deal['lead_id']}")
    query = "select true from deal_board where lead_id = %s and stage = any(%s) and deal_id <> %s"
    if value(tx, query, [deal["lead_id"], list(OPEN), deal["deal_id"]]):
        raise Refused("this house has another open deal")
    _change(tx, deal, cancelled_at=None)
