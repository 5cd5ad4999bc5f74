"""The rows of the call, scrub, mail and CRM exports, best lead first."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.contacts import facts, verdicts
from viska_pipeline.realestate.ranking.buyers import Matcher
from viska_pipeline.realestate.ranking.call_list import ENQUIRING, NUMBER_ORDER, Filters
from viska_pipeline.realestate.ranking.numbers import judge_numbers, stream
from viska_pipeline.realestate.ranking.plans import PROMISED

PHONES_PER_LEAD = 5
_FACTS = slice(-verdicts.WIDTH, None)
Rows = Generator[Sequence[Any], None, None]


@dataclass(frozen=True)
class Export:
    """`rows` must be read inside the transaction that it is given."""

    headers: Sequence[str]
    rows: Callable[[Tx, Filters, datetime], Rows]


_IS_PROMISED = f"c.plan = 'call_back' and c.reason = '{PROMISED}'"
_MINUTE = "'YYYY-MM-DD HH24:MI'"
_CALL_COLUMNS = [
    *("s.call_tier", "s.score_tier", "s.motivation_score", "s.buybox_fit", "s.buybox_score"),
    *("l.owner_name", "l.address", "l.city", "l.state_code", "l.zip", "l.county"),
    *("array_to_string(l.lists, ', ')", "s.auction_date::text"),
    "coalesce(coalesce(l.listing_status, 'not listed') || ', as of ' || l.listing_date, 'unknown')",
    *("s.motivation_why", "s.buybox_why", "l.beds", "l.baths", "l.sqft"),
    "concat_ws(', ', p.line_type, nullif(p.relation, 'owner'))",
    f"case when {_IS_PROMISED} then to_char(c.due_at at time zone '{CHICAGO}', {_MINUTE}) end",
    """case when c.plan = 'call_back' then (
        select note from call_outcomes where lead_id = l.lead_id and withdrawn_at is null
        order by outcome_id desc limit 1
    ) end""",
]
_house_of = itemgetter(11, 12, 10, 18, 19, 20)


def _list_calls(tx: Tx, filters: Filters, now: datetime) -> Rows:
    matcher = Matcher(tx, now)
    for numbers in judge_numbers(tx, filters, now, _CALL_COLUMNS):
        phones: list[str | None] = []
        for row, verdict in numbers:
            if verdict.answer == "yes":
                phones += row[1], row[21], verdict.screening
        if phones:
            buyers = "; ".join([buyer.name for buyer in matcher.match(_house_of(row))])
            phones += [None] * 3 * PHONES_PER_LEAD
            yield [row[0], *row[2:18], buyers, *phones[: 3 * PHONES_PER_LEAD], *row[22:24]]


def _list_unscrubbed(tx: Tx, filters: Filters, now: datetime) -> Rows:
    seen = set()
    for numbers in judge_numbers(tx, filters, now, []):
        for row, verdict in numbers:
            if verdict.awaits_scrub and row[1] not in seen:
                seen.add(row[1])
                yield row[1], None, None


# Without the empty columns, the file would bar its every number if it were loaded unchecked.
SCRUB = Export(("Phone", "National DNC", "Scrub Date"), _list_unscrubbed)

CALLS = Export(
    (
        *("Lead ID", "Call Tier", "Motivation Tier", "Motivation", "Fit", "Fit Score", "Owner"),
        *("Address", "City", "State", "Zip", "County", "Lists", "Auction Date", "Listing"),
        *("Why Motivated", "Why Fit", "Matching Buyers"),
        *(
            f"Phone {number}{part}"
            for number in range(1, PHONES_PER_LEAD + 1)
            for part in ("", " Type", " Screening")
        ),
        *("Promised For (Central)", "Call Note"),
    ),
    _list_calls,
)


_NOT_DONE = (
    "not exists (select from call_plans as c where c.lead_id = l.lead_id and c.plan = 'done')"
)


def _list_mail(tx: Tx, filters: Filters, now: datetime) -> Rows:
    asked = f"""
        select l.*, {verdicts.MAILBOX}, s.rank_key, s.call_tier, s.score_tier,
            null::text as handle, null::text as relation, null::text as status
        from lead_scores as s join leads as l using (lead_id)
        where (l.state in ('master', 'prep') or l.state = 'discovery' and l.hold_state is null)
        and l.street_key is not null and l.doubt is null
        and {filters.condition()} and {_NOT_DONE}"""
    columns = """lead_id, coalesce(owner_name, 'Current Owner'), owner_first_name, owner_last_name,
        line, town, region, postcode, address, city, state_code, zip, county,
        array_to_string(lists, ', '), call_tier, score_tier, do_not_mail"""
    mark = verdicts.make_mailbox_marker(tx)
    judges = cache(lambda marks: verdicts.make_judge("mail", now, *marks))
    for row in stream(tx, facts.gather(asked, columns, few=False, order="rank_key"), filters, now):
        if judges(mark(row[16], row[4], row[7]))(row[_FACTS]).answer == "yes":
            yield row[:16]


MAIL = Export(
    (
        *("Lead ID", "Name", "First Name", "Last Name"),
        *("Mailing Address", "Mailing City", "Mailing State", "Mailing Zip"),
        *("Property Address", "Property City", "Property State", "Property Zip", "County"),
        *("Lists", "Call Tier", "Motivation Tier"),
    ),
    _list_mail,
)


def _list_contacts(tx: Tx, filters: Filters, now: datetime) -> Rows:
    """One row per person, because GoHighLevel would fold an owner's two houses into one."""
    asked = f"""
        select l.*, s.rank_key, s.call_tier, held.handle, held.relation, held.status,
            case when handle = l.email then -1 else {NUMBER_ORDER} end as turn
        from lead_scores as s join leads as l using (lead_id) join (
            select lead_id, phone as handle, relation, status, position from lead_phones
            union all select lead_id, email, relation, status, position from lead_emails
        ) as held using (lead_id), lateral (select handle as phone, position) as p
        where (l.state = 'master' or {ENQUIRING} and l.lead_id in (
            select unnest({facts.ENQUIRERS})
        )) and {filters.condition()} and {_NOT_DONE}"""
    columns = """lead_id, a.handle, owner_first_name, owner_last_name,
        case when owner_kind <> 'person' or owner_last_name is null then owner_name end,
        address, city, state_code, zip, lower(call_tier),
        -- A comma would split a tag in two.
        translate(array_to_string(lists, chr(31)), ',' || chr(31), ' ,')"""
    query = facts.gather(asked, columns, few=False, order="rank_key, turn")
    dial, write = verdicts.make_judge("dial", now), verdicts.make_judge("email", now)
    # Each person's best house and its contacts, then their other houses. As text, it is small.
    people: dict[str, list[str]] = {}
    for _, group in groupby(stream(tx, query, filters, now), itemgetter(0)):
        phone = email = screening = None
        for row in group:
            if "@" in row[1]:
                email = email or (row[1] if write(row[_FACTS]).answer == "yes" else None)
            elif not phone and (verdict := dial(row[_FACTS])).answer == "yes":
                phone, screening = row[1], verdict.screening
        if handle := phone or email:
            house = orjson.dumps((*row[2:4], email, phone, *row[4:11], screening)).decode()
            people.setdefault(handle, []).append(house)
    for packed in people.values():
        best, *others = houses = list(map(orjson.loads, packed))
        lists = dict.fromkeys(name for house in houses for name in house[10].split(",") if name)
        more = "; ".join(", ".join(filter(None, house[5:9])) for house in others)
        yield *best[:9], ", ".join([best[9], *lists]), best[11], more


GHL = Export(
    (
        *("First Name", "Last Name", "Email", "Phone", "Company", "Address", "City", "State"),
        *("Postal Code", "Tags", "Screening", "Other Properties"),
    ),
    _list_contacts,
)

EXPORTS = {"calls": CALLS, "scrub": SCRUB, "mail": MAIL, "ghl": GHL}
