"""The rows of the call, mail and CRM exports, best lead first."""

from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.contacts.screening import REFUSALS
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.store import ON_REGISTRY
from viska_pipeline.realestate.permission.scrubs import describe_screening
from viska_pipeline.realestate.ranking.buyers import Matcher
from viska_pipeline.realestate.ranking.call_list import HELD_BACK, Filters

PHONES_PER_LEAD = 5
_TOP_ROWS = 2000
Rows = Generator[Sequence[Any], None, None]


@dataclass(frozen=True)
class Export:
    """`rows` must be read inside the transaction that it is given."""

    headers: Sequence[str]
    rows: Callable[[Tx, Filters, datetime], Rows]


# Asked of the lists themselves, so that no lag in a lead's own flags can let a number out.
_CLEAN_PHONES = f"""
    select * from phone_screening as p
    where unusable is null and dnc is not true and litigator is not true
    and not exists (select from suppressions where contact = p.phone)
    and not {ON_REGISTRY.format("p.phone")}"""

# A refusal on any channel covers them all.
_WANTED = f"not exists (select from ({REFUSALS}) as o where o.lead_id = l.lead_id)"


def _stream(tx: Tx, query: str, filters: Filters, now: datetime) -> Rows:
    # A cursor is otherwise planned for its first rows, which costs far more over all of them.
    tx.execute("set local cursor_tuple_fraction = 1")
    with tx.cursor("export", binary=True) as cursor:
        cursor.execute(query, filters.parameters() | {"now": now, "today": day_of(now)})
        yield from chain.from_iterable(iter(lambda: cursor.fetchmany(5000), []))


_house_of = itemgetter(10, 11, 9, 17, 18, 19)


def _list_calls(tx: Tx, filters: Filters, now: datetime) -> Rows:
    query = f"""
        select l.lead_id, s.call_tier, s.score_tier, s.motivation_score, s.buybox_fit,
            s.buybox_score, l.owner_name, l.address, l.city, l.state_code, l.zip, l.county,
            array_to_string(l.lists, ', '), s.auction_date::text,
            coalesce(
                coalesce(l.listing_status, 'not listed') || ', as of ' || l.listing_date, 'unknown'
            ),
            s.motivation_why, s.buybox_why,
            l.beds, l.baths, l.sqft,
            p.phone, concat_ws(', ', p.line_type, nullif(p.relation, 'owner')), p.dnc,
            p.national_scrub_date, p.consent_at
        from lead_scores as s join leads as l using (lead_id)
        join ({_CLEAN_PHONES}) as p using (lead_id) left join call_plans as c using (lead_id)
        where l.state = 'master' and {filters.condition()} and {_WANTED}
        and {HELD_BACK} is not true and {{}}
        order by s.rank_key, p.phone <> l.phone, p.position"""
    # The top of the list is read apart, so that a short export does not wait for a long sort.
    edge = value(
        tx,
        f"""select max(rank_key) from (select rank_key from lead_scores as s
        where s.callable and {filters.condition()} order by 1 limit {_TOP_ROWS}) as top""",
        filters.parameters(),
    )
    unpromised = "c.plan is distinct from 'call_back' and s.callable and s.rank_key"
    parts = "c.plan = 'call_back'", f"{unpromised} <= {edge or 0}", f"{unpromised} > {edge or 0}"
    every = (row for part in parts for row in _stream(tx, query.format(part), filters, now))
    matcher, today = Matcher(tx, now), day_of(now)
    screen = cache(lambda evidence: describe_screening(*evidence, today=today))
    for _, group in groupby(every, itemgetter(0)):
        rows = list(group)[:PHONES_PER_LEAD]
        lead = rows[0]
        buyers = matcher.match(_house_of(lead))
        cells = [*lead[:17], "; ".join([buyer.name for buyer in buyers])]
        for row in rows:
            cells += row[20], row[21], screen(row[22:])
        yield cells + [None] * 3 * (PHONES_PER_LEAD - len(rows))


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
    ),
    _list_calls,
)


_MAILBOX = """coalesce(l.mailing_address, l.address),
    case when l.mailing_address is null then l.city else l.mailing_city end,
    case when l.mailing_address is null then l.state_code else l.mailing_state end,
    case when l.mailing_address is null then l.zip else l.mailing_zip end"""


def _name_mailbox(line: str) -> str:
    address = parse_address(line)
    return address.key or header_key(address.line)


def _list_mail(tx: Tx, filters: Filters, now: datetime) -> Rows:
    # An owner who wants no mail about one house wants none at that mailbox, however it is spelt.
    closed: defaultdict[str, set[str]] = defaultdict(set)
    for line, _, _, zip_code in tx.execute(f"select {_MAILBOX} from leads as l where do_not_mail"):
        if line and zip_code:
            closed[zip_code].add(_name_mailbox(line))
    query = f"""
        select l.lead_id, coalesce(l.owner_name, 'Current Owner'), l.owner_first_name,
            l.owner_last_name, {_MAILBOX}, l.address, l.city,
            l.state_code, l.zip, l.county, array_to_string(l.lists, ', '), s.call_tier, s.score_tier
        from lead_scores as s join leads as l using (lead_id)
        where (l.state in ('master', 'prep') or l.state = 'discovery' and exists (
            select from wrong_numbers as w where w.lead_id = l.lead_id and l.hold_state is null
        )) and l.street_key is not null and l.doubt is null
        and l.do_not_mail is not true and {_WANTED} and {filters.condition()}
        and not exists (select from call_plans as c where c.lead_id = l.lead_id and c.plan = 'done')
        order by s.rank_key"""
    for row in _stream(tx, query, filters, now):
        if row[7] not in closed or _name_mailbox(row[4]) not in closed[row[7]]:
            yield row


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
    query = f"""
        with reachable as (
            select distinct on (l.lead_id) l.lead_id, s.rank_key, s.call_tier, l.lists,
                l.owner_first_name, l.owner_last_name, l.owner_name, l.owner_kind,
                l.address, l.city, l.state_code, l.zip,
                case when not exists (select from suppressions where contact = l.email)
                    then l.email end as email,
                p.phone, p.dnc, p.national_scrub_date, p.consent_at
            from lead_scores as s join leads as l using (lead_id)
            left join ({_CLEAN_PHONES}) as p using (lead_id)
            left join call_plans as c using (lead_id)
            where l.state = 'master' and {filters.condition()} and {_WANTED}
            and c.plan is distinct from 'done'
            order by l.lead_id, p.phone <> l.phone, p.position
        )
        select min(rank_key) over (partition by coalesce(phone, email)) as best,
            owner_first_name, owner_last_name, email, phone,
            case when owner_kind <> 'person' or owner_last_name is null then owner_name end,
            address, city, state_code, zip, call_tier, lists, dnc, national_scrub_date, consent_at
        from reachable where coalesce(phone, email) is not null order by best, rank_key"""
    today = day_of(now)
    for _, group in groupby(_stream(tx, query, filters, now), itemgetter(0)):
        best, *others = houses = list(group)
        # A comma would split a tag in two.
        lists = dict.fromkeys(name.replace(",", " ") for house in houses for name in house[11])
        screening = describe_screening(*best[12:], today=today) if best[4] else None
        more = "; ".join(", ".join(filter(None, house[6:10])) for house in others)
        yield *best[1:10], ", ".join([best[10].lower(), *lists]), screening, more


GHL = Export(
    (
        *("First Name", "Last Name", "Email", "Phone", "Company", "Address", "City", "State"),
        *("Postal Code", "Tags", "Screening", "Other Properties"),
    ),
    _list_contacts,
)

EXPORTS = {"calls": CALLS, "mail": MAIL, "ghl": GHL}
