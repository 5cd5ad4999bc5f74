"""The call brief as lines of text."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, time, tzinfo
from typing import Any

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.calls.rules.offer import dollars


def say_time(moment: datetime, zone: tzinfo = CHICAGO) -> str:
    return f"{moment.astimezone(zone):%a %b %-d, %-I:%M %p %Z}"


def join(*parts: object) -> str:
    return ", ".join(" ".join(str(part).split()) for part in parts if part)


def say_outcome(outcome: Mapping[str, Any]) -> str:
    return join(
        outcome["outcome"].replace("_", " "),
        outcome["due_at"] and say_time(outcome["due_at"]),
        outcome["amount_cents"] and dollars(outcome["amount_cents"]),
        outcome["note"],
    )


def find_other_owner(name: str | None, co_owner: str | None) -> str | None:
    """A name such as `Al and Bo Roe` already holds its co-owner."""
    own, other = (set(re.findall(r"\w+", (each or "").casefold())) for each in (name, co_owner))
    return None if other <= own else co_owner


def _say_size(house: Mapping[str, Any]) -> str:
    units = {
        "beds": "{:g} bed",
        "baths": "{:g} bath",
        "sqft": "{:,} sq ft",
        "year_built": "built {}",
    }
    return join(*(form.format(house[name]) for name, form in units.items() if house[name]))


def say_brief(brief: Mapping[str, Any]) -> Iterator[str]:
    house, owner, scores, offer = (brief[part] for part in ("property", "owner", "scores", "offer"))
    place = join(house["address"], house["city"], house["zip"])
    yield f"Lead {brief['lead_id']}: {place} ({brief['stage'].replace('_', ' ')})"
    if brief["state"] != "master":
        yield f"In {brief['state']}: {brief['reason']}"
    if brief["other_lead_ids"]:
        yield f"The same phone is on leads {join(*brief['other_lead_ids'])}"
    deceased = owner["owner_deceased"] and "deceased"
    name, co_owner = owner["owner_name"], owner["co_owner_name"]
    names = join(name, deceased, find_other_owner(name, co_owner))
    yield f"Owner: {names or 'unknown'}"
    for each in brief["phones"]:
        warning = each["do_not_call"] and f"do not dial: {each['do_not_call']}"
        yield f"Phone: {join(each['phone'], each['person'], each['line_type'], warning)}"
    sums = ("value", "equity", "loan_balance", "lien", "tax_due", "asking_price")
    money = (
        f"{name.replace('_', ' ')} {dollars(house[f'{name}_cents'])}"
        for name in sums
        if house[f"{name}_cents"]
    )
    yield f"House: {join(_say_size(house), *money, *house['lists']) or 'nothing known'}"
    for each in brief["filings"]:
        amount = each["amount_cents"] and dollars(each["amount_cents"])
        kind = (each["doc_type"] or "document").replace("_", " ")
        yield f"Filing: {join(kind, each['filed_date'], amount, each['retired_reason'])}"
    if brief["auction_date"]:
        days = brief["days_to_auction"]
        yield f"Auction: {brief['auction_date']}, {f'in {days} days' if days >= 0 else 'passed'}"
    if scores:
        yield "{call_tier}. Motivation {motivation_score}: {motivation_why}".format_map(scores)
        yield "Fit {buybox_fit}: {buybox_why}".format_map(scores)
    for line in brief["conversations"]:
        speaker = "they" if line["author"] == "contact" else "we"
        words = join(line["body"])[:300] or "(no notes)"
        yield f"{say_time(line['occurred_at'])}, {line['channel']}, {speaker}: {words}"
    for name, found in brief["deal"].items():
        yield f'{name.replace("_", " ").capitalize()}: {found["value"]}, "{join(found["quote"])}"'
    yield from (f"Outcome: {say_outcome(each)}" for each in brief["outcomes"][-3:])
    for each in brief["appointments"]:
        yield f"Appointment: {join(say_time(each['starts_at']), each['status'])}"
    yield from (f"Buyer: {join(*each.values())}" for each in brief["buyers"])
    for each in brief["comparables"]:
        facts = join(
            dollars(each["price_cents"]), each["address"], _say_size(each), each["priced_date"]
        )
        yield f"{each['kind'].capitalize()} ({each['source']}): {facts}"
    if brief["comparables_note"]:
        yield brief["comparables_note"]
    if offer["max_offer_cents"] is None:
        yield f"No offer: {offer['reason']}"
    else:
        yield f"Maximum offer {dollars(offer['max_offer_cents'])}: {offer['reason']}"
        yield f"Value: {offer['arv_basis']}. Repairs: {offer['repairs_basis']}"


def say_place(plan: str | None, due_at: datetime | None, obstacle: str | None, zone: tzinfo) -> str:
    """What becomes of a lead on the call list, after "It". Only a promise has a time of day."""
    if obstacle:
        return f"will not come up on the call list as things stand: {obstacle}"
    if not due_at:
        return "is off the call list" if plan else "keeps its place on the call list"
    day = due_at.astimezone(CHICAGO)
    when = say_time(due_at, zone) if day.time() != time() else f"{day:%a %b %-d}"
    return f"is back on the list {when}"
