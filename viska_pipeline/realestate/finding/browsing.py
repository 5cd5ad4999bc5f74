"""Every lead, whatever its door or stage: filtered, sorted and counted, a page at a time."""

from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.calls import progress
from viska_pipeline.realestate.calls.funnel import NO_COUNTY, NO_LIST
from viska_pipeline.realestate.leads.folding import write_ids
from viska_pipeline.realestate.ranking import search
from viska_pipeline.realestate.ranking.score_query import LEAD_BITS, LEAD_WORDS
from viska_pipeline.realestate.ranking.scoring import catch_up_quickly

PAGE_ROWS = 50
MOST_COUNTED = 1000
# A common filter fills a page from the top of the order; a rare one is quicker through its index.
_HEAD_ROWS = 1500
# Of this many leads or fewer, each is tested sooner than the tags' index is read.
_NARROW = 10_000
# Leads that wait for their score are in no index. This many are tested one by one.
_MOST_UNSCORED = 2000

Name = Annotated[str, Field(max_length=search.MAX_CHARACTERS, pattern="^[^\0]*$")]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2999, 1, 1))]


class View(BaseModel, frozen=True):
    """What the Leads page shows. The names are those of its URL."""

    q: Name = ""
    stage: Name = ""
    state: Literal["", "master", "prep", "discovery", "disqualified", "error", "merged"] = ""
    """With a receipt, the door that its rows left by, so that the counts agree."""
    county: Name = ""
    list: Name = ""
    tier: Literal["", "T1", "T2", "T3", "T4", "T5"] = ""
    signal: Name = ""
    auction: Day | None = None
    auction_by: Day | None = None
    receipt: int | None = Field(None, alias="import", ge=0, le=2**62)
    reached: Name = ""
    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")
    only: str = Field("", pattern=r"^([0-9]{1,18}(-[0-9]{1,18})*)?$")
    sort: Literal["newest", "oldest", "best", "auction"] = "newest"

    @property
    def query(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True)


class Order(NamedTuple):
    label: str
    key: str
    """Unique and ascending, from a lead's id, rank or auction."""
    head: str
    """The leads beyond `after`, in this order, straight off an index."""


_BY_AUCTION = f"(({{auction}} - date '1900-01-01')::bigint << {LEAD_BITS}) + {{id}}"
ORDERS = {
    "newest": Order(
        "Newest first", "-{id}", "leads where lead_id < -%(after)s::bigint order by lead_id desc"
    ),
    "oldest": Order("Oldest first", "{id}", "leads where lead_id > %(after)s order by lead_id"),
    "best": Order(
        "Best first",
        "coalesce({rank}, (1::bigint << 60) + {id})",
        "lead_scores where rank_key > %(after)s order by rank_key",
    ),
    "auction": Order(
        "Coming auctions",
        _BY_AUCTION,
        f"""leads where auction_date >= greatest(
            %(today)s,
            date '1900-01-01' + least(greatest(%(after)s::bigint >> {LEAD_BITS}, 0), 1e6)::int
        ) and {_BY_AUCTION.format(id="lead_id", auction="auction_date")} > %(after)s
        order by auction_date, lead_id""",
    ),
}
START = -(2**62)

_UNSCORED = f"select unnest(lead_ids) from score_backlog limit {_MOST_UNSCORED}"
_RECEIPT = """select distinct lead_id from lead_rows where outcome = coalesce(%(door)s, outcome)
    and import_id = any(array(select import_id from lead_imports where inbox_id = %(receipt)s))"""
_RANK = "(select rank_key from lead_scores where lead_id = c.lead_id)"
_AUCTION = "(select auction_date from leads where lead_id = c.lead_id)"


class Finder:
    """One view's leads. Use it inside a transaction.

    Candidates come from the narrowest index that the view names, and each is then tested whole.
    """

    def __init__(self, tx: Tx, view: View, now: datetime) -> None:
        if view.stage not in ("", *progress.STAGES):
            raise Refused(f"the stages are {', '.join(progress.STAGES)}")
        if view.reached not in ("", "leads", *progress.MEASURES):
            raise Refused(f"a lead can have reached {', '.join(progress.MEASURES)}")
        catch_up_quickly(tx, now)
        progress.catch_up(tx)
        tx.execute("set local jit = off; set local enable_seqscan = off")
        self.tx, self.view, self.order = tx, view, ORDERS[view.sort]
        self.given = view.model_dump() | {"door": view.state or None, "after": START}
        self.tests: list[str] = []
        self.sources: list[str] = []
        self.tags: list[str] = []
        self._narrow_by_origin()
        self._narrow_by_progress()
        self._narrow_by_auction(now.astimezone(CHICAGO).date())
        self._narrow_by_tags()

    def _narrow_by_origin(self) -> None:
        if self.view.only:
            self.given["only"] = write_ids(set(map(int, self.view.only.split("-"))))
            self.sources.append("select unnest(%(only)s::bigint[]) as lead_id")
            self.tests.append("l.lead_id = any(%(only)s::bigint[])")
        if self.view.receipt is not None:
            self.sources.append(_RECEIPT)
            self.tests.append(f"exists ({_RECEIPT} and lead_id = l.lead_id offset 0)")
        elif self.view.state:
            self.tests.append("l.state = %(door)s")
            if self.view.state == "error":
                self.sources.append("select lead_id from leads where state = 'error'")
            else:
                self.tags.append(search.tag("door", self.view.state))

    def _narrow_by_progress(self) -> None:
        view, tests = self.view, []
        if view.stage or view.reached:
            self.tests.append("l.state <> 'error'")
        if view.stage == "new":
            self.tests.append("coalesce(p.stage, 'new') = 'new'")
        elif view.stage:
            tests.append("p.stage = %(stage)s")
        first, last = view.first or date(1900, 1, 1), view.last or date(2999, 1, 1)
        self.given |= {"first": first, "last": last}
        if column := progress.MEASURES.get(view.reached):
            tests.append(f"p.{column} between %(first)s and %(last)s")
        if tests:
            self.tests += tests
            tests += ["p.county = %(county)s"] * (view.county not in ("", NO_COUNTY))
            tests += ["%(list)s = any(p.lists)"] * (view.list not in ("", NO_LIST))
            self.sources.append(f"select lead_id from lead_progress as p where {_all(tests)}")
        if not column and (view.first or view.last):
            days = {"first": first, "last": last + timedelta(days=1)}
            self.given |= {end: datetime.combine(days[end], time(), CHICAGO) for end in days}
            self.tests.append("l.created_at >= %(first)s and l.created_at < %(last)s")
            self.sources.append(f"select lead_id from leads as l where {self.tests[-1]}")

    def _narrow_by_auction(self, today: date) -> None:
        view, tests = self.view, []
        self.given["today"] = today
        if view.auction:
            # As the agenda counts them.
            tests.append("l.auction_date = %(auction)s")
            tests += ["l.state in ('master', 'prep', 'discovery')"] * (not view.state)
        elif view.auction_by or view.sort == "auction":
            tests.append("l.auction_date >= %(today)s")
        if view.auction_by:
            tests.append("l.auction_date <= %(auction_by)s")
        if tests:
            self.tests += tests
            self.sources.append(f"select lead_id from leads as l where {_all(tests)}")

    def _narrow_by_tags(self) -> None:
        view = self.view
        if view.county:
            self.tests.append(f"coalesce(l.county, '{NO_COUNTY}') = %(county)s")
        if view.list:
            self.tests.append(
                "l.lists = '{}'" if view.list == NO_LIST else "%(list)s = any(l.lists)"
            )
        if view.tier:
            self.tests.append("s.call_tier = %(tier)s")
        if view.signal:
            self.given["signal"] = search.tag("signal", view.signal)
            self.tests.append("s.words @@ %(signal)s::tsquery")
        named = {name: getattr(view, name) for name in ("county", "list", "tier", "signal")}
        self.tags += (search.tag(kind, name) for kind, name in named.items() if name)
        self.given["exact"] = "{}"
        if view.q.strip():
            found = search.read_search(self.tx, view.q)
            self.given |= {"words": found["words"], "exact": write_ids(found["exact"])}
            self.tags.append(f"({found['words'] or search.tag('nothing', '')})")
            self.tests.append(
                f"""(l.lead_id = any(%(exact)s::bigint[]) or %(words)s::tsquery
                @@ coalesce(s.words, array_to_tsvector({LEAD_WORDS.format("l")})))"""
            )
        self.given["tags"] = " & ".join(self.tags)

    def _keyed(self, source: str) -> str:
        key = self.order.key.format(id="c.lead_id", rank=_RANK, auction=_AUCTION)
        return f"select lead_id, {key} as key from ({source}) as c"

    def _is_narrow(self, source: str) -> bool:
        return not self._fetch(f"select true from ({source}) as s offset {_NARROW} limit 1")

    @cached_property
    def _candidates(self) -> str:
        sources = self.sources
        if self.tags or sources[1:]:
            narrow = next(filter(self._is_narrow, sources), None)
            sources = [narrow] if narrow else [] if self.tags else sources
        if sources or not self.tags:
            return self._keyed(sources[0] if sources else "select lead_id from leads")
        key = self.order.key.format(id="c.lead_id", rank="rank_key", auction=_AUCTION)
        others = f"""select lead_id from (
                ({_UNSCORED}) union select unnest(%(exact)s::bigint[])
                union select lead_id from leads where state = 'error'
            ) as each (lead_id) where not exists (
                select from lead_scores where lead_id = each.lead_id
                and words @@ %(tags)s::tsquery offset 0
            )"""
        return f"""select lead_id, {key} as key from lead_scores as c
            where words @@ %(tags)s::tsquery union all {self._keyed(others)} offset 0"""

    def _tested(self, candidates: str) -> str:
        """`offset 0` keeps the candidates' order, so that a limit stops the tests early."""
        return f"""select c.lead_id, c.key from ({candidates}) as c, lateral (
            select from leads as l left join lead_scores as s using (lead_id)
            left join lead_progress as p using (lead_id)
            where l.lead_id = c.lead_id and {_all(self.tests)} offset 0
        ) as tested"""

    def _fetch(self, query: str, after: int = START) -> list[tuple[Any, ...]]:
        return self.tx.execute(query, self.given | {"after": after}, prepare=False).fetchall()

    def _in_order(self) -> str:
        beyond = f"select * from ({self._candidates}) as c where key > %(after)s"
        return self._tested(f"{beyond} order by key offset 0")

    def read_page(self, after: int = START) -> tuple[list[int], int | None]:
        """The ids, and the `after` of the following page."""
        limit = f" limit {PAGE_ROWS + 1}"
        head = self._keyed(f"select lead_id from {self.order.head} limit {_HEAD_ROWS}")
        found = self._fetch(self._tested(f"{head} offset 0") + limit, after)
        if len(found) <= PAGE_ROWS:
            found = self._fetch(self._in_order() + limit, after)
        following = found[PAGE_ROWS - 1][1] if found[PAGE_ROWS:] else None
        return [row[0] for row in found[:PAGE_ROWS]], following

    def list_some(self) -> list[int]:
        """In no order. They are all there unless there are more than `MOST_COUNTED`."""
        query = f"{self._tested(self._candidates)} limit {MOST_COUNTED + 1}"
        return [row[0] for row in self._fetch(query)]

    def list_all(self) -> list[int]:
        return [row[0] for row in self._fetch(self._in_order())]


def _all(tests: list[str]) -> str:
    return " and ".join(tests) or "true"


def is_behind(tx: Tx) -> bool:
    """Whether leads wait for their scores, and so may be missed by a search or a filter."""
    return bool(value(tx, "select exists (select from score_backlog)"))


def list_choices(tx: Tx) -> dict[str, list[str]]:
    names = """select array(select name from (
        select {} as name, figure from funnel_counts where vendor is null
    ) as each group by 1 having sum(figure) > 0 order by 1)"""
    lists = f"unnest(coalesce(nullif(lists, '{{}}'), array['{NO_LIST}']))"
    return {
        "counties": value(tx, names.format(f"coalesce(county, '{NO_COUNTY}')")),
        "lists": value(tx, names.format(lists)),
    }
