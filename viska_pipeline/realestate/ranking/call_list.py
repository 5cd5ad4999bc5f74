"""The ranked call list, a page at a time.

The order comes from `lead_scores`, and who is on it from the verdict. So a lead that was suppressed
or listed a moment ago is gone before it has been scored again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import Any, Literal, get_args

from psycopg.rows import dict_row

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts import facts, verdicts
from viska_pipeline.realestate.geo.names import bare_county
from viska_pipeline.realestate.leads.reading import name_list
from viska_pipeline.realestate.ranking.score_query import LEAD_BITS, TIER_SHIFT
from viska_pipeline.realestate.ranking.scoring import catch_up_quickly
from viska_pipeline.realestate.ranking.search import FOUND, read_search

Tier = Literal["T1", "T2", "T3", "T4", "T5"]
TIERS: tuple[Tier, ...] = get_args(Tier)
MAX_PAGE = 500
"""Call list: leads in one page."""

# A common word fills a page from the top of the list; a rare one is quicker through its index.
_HEAD_ROWS = 4000
_MOST_JUDGED = 2000
# Positions under zero belong to the calls that were promised, which come first.
_AHEAD = 1 << 53


@dataclass(frozen=True)
class Filters:
    county: str | None = None
    list: str | None = None
    tier: str | None = None
    search: str | None = None
    """Whatever the one search takes."""

    def parameters(self) -> dict[str, Any]:
        if any("\0" in (text or "") for text in (self.county, self.list)):
            raise Refused("a filter cannot hold a NUL character")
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

# Of `lead_phones as p` on `leads as l`: the lead's best number, then the rest as they came.
NUMBER_ORDER = "case when p.phone = l.phone then -1 else p.position end"
# Of `leads as l`, for one of `facts.ENQUIRERS`.
ENQUIRING = "l.state in ('master', 'prep') and l.phone is null"

_DUE = f"""
    select r.position, r.lead_id from ({{ranked}} offset 0) as r
    where not exists (
        select from call_plans as c where c.lead_id = r.lead_id
        and ({HELD_BACK} or c.plan = 'call_back' and r.position > 0) offset 0
    ) and {{cleared}} order by r.position limit %(rows)s"""

_NUMBERS = f"""
    select r.position, l.lead_id, s.call_tier, s.score_tier, s.motivation_score, s.buybox_fit,
        s.buybox_score, l.owner_name, p.phone, p.line_type, p.person, p.relation,
        l.address, l.city, l.zip, l.county, l.lists,
        s.auction_date, s.auction_date - %(today)s as days_to_auction,
        l.listed, l.listing_status, %(today)s - l.listing_date as listing_age_days,
        s.motivation_why, s.buybox_why,
        case c.plan when 'call_back' then c.due_at end as call_back_at,
        case c.plan when 'call_back' then c.reason end as call_back_reason
    from unnest(%(positions)s::bigint[], %(lead_ids)s::bigint[]) as r (position, lead_id)
    join leads as l using (lead_id) join lead_scores as s using (lead_id)
    join lead_phones as p using (lead_id) left join call_plans as c using (lead_id)
    where l.state = 'master' or {ENQUIRING}
    order by r.position, {NUMBER_ORDER}"""


def read_page(
    tx: Tx, filters: Filters, now: datetime, after: int | None = None, limit: int = 50
) -> Page:
    """Calls that were promised or asked for, then the rest by call tier and motivation."""
    if not 1 <= limit <= MAX_PAGE:
        raise Refused(f"a page holds 1 to {MAX_PAGE} leads")
    if after is not None and abs(after) > _AHEAD:
        raise Refused("`after` must be the `next` of an earlier page")
    catch_up_quickly(tx, now)
    search = (filters.search or "").strip()
    parameters = filters.parameters() | facts.parameters(now)
    parameters |= {"today": day_of(now), "rows": limit + 10}
    parameters["after"] = -_AHEAD if after is None else after
    parameters["enquirers"] = value(tx, f"select {facts.ENQUIRERS}", parameters)
    if search:
        parameters |= read_search(tx, search)

    ahead = f"""select s.rank_key - {_AHEAD} as position, lead_id from (
            select lead_id as id, bool_or(promised) as promised, not bool_and(promised) as enquired
            from (
                select lead_id, true as promised from call_plans
                where plan = 'call_back' and due_at <= %(now)s
                union all select unnest(%(enquirers)s::bigint[]), false
            ) as each group by 1
        ) as c, lateral (select * from lead_scores where lead_id = c.id offset 0) as s
        where case when s.callable then promised else enquired end and {filters.condition()}
        and s.rank_key - {_AHEAD} > %(after)s and {FOUND if search else "true"} order by 1"""
    wanted = f"s.callable and {filters.condition()}"
    ranked = walk(filters, wanted)
    leads = list(islice(_offer(tx, ahead, parameters), limit + 1))
    rest = _offer(tx, ranked, parameters)
    if search:
        head = f"select * from ({ranked} limit {_HEAD_ROWS}) as s where {FOUND}"
        matches = f"""select rank_key as position, lead_id from (
                select rank_key, lead_id, county, lists, callable from lead_scores as s
                where callable and {FOUND} offset 0
            ) as s where {wanted} and rank_key > %(after)s order by 1"""
        found = list(islice(_offer(tx, head, parameters, onward=False), limit + 1))
        rest = iter(found) if len(found) > limit else _offer(tx, matches, parameters)
    leads = list(islice(chain(leads, rest), limit + 1))
    positions = [lead.pop("position") for lead in leads]
    return Page(leads[:limit], positions[limit - 1] if len(leads) > limit else None)


def _offer(
    tx: Tx, ranked: str, parameters: dict[str, Any], *, onward: bool = True
) -> Iterator[dict[str, Any]]:
    """Each due lead of `ranked` that has a number to dial, with the best such number."""
    parameters = dict(parameters)
    head = f"select * from ({ranked} limit {_HEAD_ROWS}) as head"
    # Where scrubs are rare, it is quicker to start from the numbers that have one.
    tail = f"select * from ({ranked}) as tail where lead_id in ({facts.CLEARED_LEADS}) order by 1"
    for source, cleared in ((head, facts.is_cleared("r.lead_id")), (tail, "true")):
        query = _DUE.format(ranked=source, cleared=cleared)
        while due := tx.execute(query, parameters, prepare=False).fetchall():
            yield from _choose_numbers(tx, due, parameters)
            if len(due) < parameters["rows"]:
                break
            parameters |= {"after": due[-1][0], "rows": min(2 * len(due), _MOST_JUDGED)}
        is_long = f"select true from ({ranked} offset {_HEAD_ROWS} limit 1) as beyond"
        if not onward or not tx.execute(is_long, parameters, prepare=False).fetchone():
            return
        if due:
            parameters["after"] = due[-1][0]


def _choose_numbers(
    tx: Tx, due: list[tuple[Any, ...]], parameters: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    named = {"positions": [row[0] for row in due], "lead_ids": [row[1] for row in due]}
    cursor = tx.cursor(row_factory=dict_row)
    numbers = cursor.execute(_NUMBERS, parameters | named, prepare=False).fetchall()
    subjects = [(number["lead_id"], number["phone"]) for number in numbers]
    judged = verdicts.ask_many(tx, "dial", parameters["now"], subjects)
    best: dict[int, dict[str, Any]] = {}
    for number, verdict in zip(numbers, judged, strict=True):
        if verdict.offered:
            best.setdefault(number["lead_id"], number | {"screening": verdict.screening})
    return iter(best.values())


def walk(filters: Filters, wanted: str) -> str:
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
