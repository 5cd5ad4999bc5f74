"""The ranked call list, a page at a time.

The order comes from `lead_scores`. Whether a lead may be called comes from `leads` itself, so one
that was suppressed or listed a moment ago is gone before it has been scored again.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from psycopg.rows import dict_row

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts.screening import REFUSALS
from viska_pipeline.realestate.geo.names import bare_county
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.leads.reading import name_list
from viska_pipeline.realestate.leads.street_words import DIRECTIONS, SUFFIXES
from viska_pipeline.realestate.permission.scrubs import describe_screening
from viska_pipeline.realestate.ranking.score_query import LEAD_BITS, TIER_SHIFT
from viska_pipeline.realestate.ranking.scoring import catch_up_quickly

Tier = Literal["T1", "T2", "T3", "T4", "T5"]
TIERS: tuple[Tier, ...] = get_args(Tier)
MAX_PAGE = 500
MAX_SEARCH_CHARACTERS = 200

# A common word fills a page from the top of the list; a rare one is quicker through its index.
_HEAD_ROWS = 4000
_SHORTEST_PREFIX = 3
# Positions under zero belong to the calls that were promised, which come first.
_AHEAD = 1 << 53


@dataclass(frozen=True)
class Filters:
    county: str | None = None
    list: str | None = None
    tier: str | None = None
    search: str | None = None
    """Words of the address or the owner's name, or a phone, email address or lead id."""

    def parameters(self) -> dict[str, Any]:
        if any("\0" in (text or "") for text in (self.county, self.list, self.search)):
            raise Refused("a filter cannot hold a NUL character")
        if len(self.search or "") > MAX_SEARCH_CHARACTERS:
            raise Refused(f"search for at most {MAX_SEARCH_CHARACTERS} characters")
        first, last = 1, len(TIERS)
        if self.tier:
            if (tier := self.tier.strip().upper()) not in TIERS:
                raise Refused(f"the tiers are {', '.join(TIERS)}")
            first = last = int(tier[1])
        return {
            "county": self.county and bare_county(self.county.partition(",")[0]).lower(),
            "list": self.list and name_list(self.list),
            "low": first << TIER_SHIFT,
            "high": (last + 1) << TIER_SHIFT,
        }

    def condition(self) -> str:
        """On `lead_scores as s`, for `parameters`. It leaves out the search."""
        return " and ".join(
            ["s.rank_key >= %(low)s and s.rank_key < %(high)s"]
            + ["lower(s.county) = %(county)s"] * bool(self.county)
            + ["%(list)s = any(s.lists)"] * bool(self.list)
        )


@dataclass(frozen=True)
class Page:
    leads: list[dict[str, Any]]
    next: int | None
    """The `after` of the following page; None on the last."""


# A lead that is resting or finished with, as `call_plans as c` says.
HELD_BACK = "(c.plan = 'done' or c.due_at > %(now)s)"

_PAGE = f"""
    select r.position, l.lead_id, s.call_tier, s.score_tier, s.motivation_score, s.buybox_fit,
        s.buybox_score, l.owner_name, l.phone, p.line_type, p.person, p.relation, p.dnc,
        p.national_scrub_date, p.consent_at, l.address, l.city, l.zip, l.county, l.lists,
        s.auction_date, s.auction_date - %(today)s as days_to_auction,
        l.listed, l.listing_status, %(today)s - l.listing_date as listing_age_days,
        s.motivation_why, s.buybox_why,
        case c.plan when 'call_back' then c.due_at end as call_back_at
    from (
        select r.* from ({{ranked}} offset 0) as r
        where not exists (
            select from call_plans as c where c.lead_id = r.lead_id
            and ({HELD_BACK} or c.plan = 'call_back' and r.position > 0) offset 0
        ) and exists (
            select from leads where lead_id = r.lead_id and state = 'master' and phone is not null
            offset 0
        ) and not exists (
            select from ({REFUSALS}) as o where o.lead_id = r.lead_id offset 0
        )
        order by r.position limit %(rows)s
    ) as r
    join leads as l using (lead_id) join lead_scores as s using (lead_id)
    left join call_plans as c using (lead_id)
    left join lateral (
        select * from phone_screening where lead_id = l.lead_id and phone = l.phone collate "C"
        offset 0
    ) as p on true
    order by r.position"""

_FOUND = "(s.words @@ %(words)s::tsquery or s.lead_id = any(%(exact)s::bigint[]))"


def read_page(
    tx: Tx, filters: Filters, now: datetime, after: int | None = None, limit: int = 50
) -> Page:
    """Calls that were promised and are due, then the rest by call tier and motivation."""
    if not 1 <= limit <= MAX_PAGE:
        raise Refused(f"a page holds 1 to {MAX_PAGE} leads")
    if after is not None and abs(after) > _AHEAD:
        raise Refused("`after` must be the `next` of an earlier page")
    catch_up_quickly(tx, now)
    search = (filters.search or "").strip()
    parameters = filters.parameters() | {"now": now, "today": day_of(now), "rows": limit + 1}
    parameters["after"] = -_AHEAD if after is None else after
    if search:
        parameters |= {"words": _write_query(tx, search), "exact": find_leads(tx, search)}

    def fetch(ranked: str) -> list[dict[str, Any]]:
        cursor = tx.cursor(row_factory=dict_row)
        return cursor.execute(_PAGE.format(ranked=ranked), parameters, prepare=False).fetchall()

    wanted = f"s.callable and {filters.condition()}"
    leads = fetch(
        f"""select s.rank_key - {_AHEAD} as position, lead_id
        from call_plans as c, lateral (
            select * from lead_scores where lead_id = c.lead_id offset 0
        ) as s (id)
        where c.plan = 'call_back' and c.due_at <= %(now)s and s.rank_key - {_AHEAD} > %(after)s
        and {wanted} and {_FOUND.replace("s.lead_id", "s.id") if search else "true"} order by 1"""
    )
    walk = _walk(filters, wanted)
    if not search:
        leads += fetch(walk)
    elif (
        len(head := fetch(f"select * from ({walk} limit {_HEAD_ROWS}) as s where {_FOUND}")) > limit
    ):
        leads += head
    else:
        leads += fetch(
            f"""select rank_key as position, lead_id from (
                select rank_key, lead_id, county, lists, callable from lead_scores as s
                where callable and {_FOUND} offset 0
            ) as s where {wanted} and rank_key > %(after)s order by 1"""
        )
    last = leads[limit - 1]["position"] if len(leads) > limit else None
    return Page([_present(lead, now) for lead in leads[:limit]], last)


def _walk(filters: Filters, wanted: str) -> str:
    """The filtered leads in rank order, straight off an index."""
    if not filters.list:
        return f"""select rank_key as position, lead_id, words from lead_scores as s
            where {wanted} and rank_key > %(after)s order by rank_key"""
    in_county = "r.county_key = %(county)s" if filters.county else "true"
    return f"""select r.rank_key as position, lead_id, words
        from lead_list_ranks as r, lateral (
            select * from lead_scores where lead_id = r.rank_key & {(1 << LEAD_BITS) - 1} offset 0
        ) as s
        where r.list = %(list)s and r.rank_key > %(after)s and r.rank_key >= %(low)s
        and r.rank_key < %(high)s and {in_county} and {wanted} order by r.rank_key"""


def _write_query(tx: Tx, search: str) -> str | None:
    """Every word must be there, as typed or as an address shortens it. The last may be cut off."""
    words: list[str] = value(tx, "select search_words(%s)", [" ".join(search.split())])
    if not words:
        return None
    unfinished = len(words[-1]) >= _SHORTEST_PREFIX and not words[-1].isdigit()
    terms = [f"'{word}'" for word in words]
    terms[-1] += ":*" * unfinished
    for at, word in enumerate(words):
        if short := SUFFIXES.get(word.upper()) or DIRECTIONS.get(word.upper()):
            terms[at] = f"({terms[at]} | '{short.lower()}')"
    return " & ".join(terms)


def _present(lead: dict[str, Any], now: datetime) -> dict[str, Any]:
    del lead["position"]
    evidence = (lead.pop(name) for name in ("dnc", "national_scrub_date", "consent_at"))
    lead["screening"] = describe_screening(*evidence, today=day_of(now))
    return lead


def list_choices(tx: Tx) -> dict[str, list[str]]:
    """The counties and lists that have a lead to call, found by hopping along their indexes."""
    hops = """
        with recursive seen (name, shown) as (
            (select {key}, {shown} from {source} order by 1 limit 1)
            union all
            select following.* from seen, lateral (
                select {key}, {shown} from {source} and {key} > seen.name order by 1 limit 1
            ) as following
        ) select array(select shown from seen where shown is not null)"""
    counties = hops.format(key="lower(county)", shown="county", source="lead_scores where callable")
    lists = hops.format(key="list", shown="list", source="lead_list_ranks where true")
    return {"counties": value(tx, counties), "lists": value(tx, lists)}
