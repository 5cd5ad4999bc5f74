"""The numbers of the leads that are due a call, with the verdict on each, best lead first."""

from collections.abc import Generator, Iterator
from datetime import datetime
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.contacts import facts, verdicts
from viska_pipeline.realestate.permission.gate import Verdict
from viska_pipeline.realestate.ranking.call_list import (
    ENQUIRING,
    HELD_BACK,
    NUMBER_ORDER,
    Filters,
    walk,
)

# The top of the list is read apart, so that a short export does not wait for a long sort.
_TOP_ROWS = 1000
# Of more leads than this, a page counts only the best.
_COUNTED_WHOLE, _COUNTED_TOP = 10_000, 500

Row = tuple[Any, ...]


def stream(tx: Tx, query: str, filters: Filters, now: datetime) -> Generator[Row, None, None]:
    # A cursor is otherwise planned for its first rows, which costs far more over all of them.
    tx.execute("set local cursor_tuple_fraction = 1; set local jit = off")
    with tx.cursor("export", binary=True) as cursor:
        cursor.execute(query, filters.parameters() | facts.parameters(now))
        yield from chain.from_iterable(iter(lambda: cursor.fetchmany(5000), []))


def _gather(filters: Filters, part: str, columns: list[str], *, few: bool) -> str:
    """Each row has the lead, the number, `columns`, and then the facts."""
    names = [f"c{at}" for at in range(len(columns))]
    chosen = "".join(f", {column} as {name}" for column, name in zip(columns, names, strict=True))
    asked = f"""
        select l.lead_id, p.phone as handle, p.relation, p.status, l.owner_deceased, s.rank_key,
            {NUMBER_ORDER} as turn {chosen}
        from lead_scores as s join leads as l using (lead_id) join lead_phones as p using (lead_id)
        left join call_plans as c using (lead_id)
        where {filters.condition()} and {HELD_BACK} is not true and {part}"""
    shown = ", ".join(["a.lead_id", "a.handle", *names])
    return facts.gather(asked, shown, few=few, order="rank_key, turn")


def _read_top(tx: Tx, filters: Filters, rows: int) -> list[Row]:
    """The rank and id of the best leads."""
    ranked = walk(filters, f"s.callable and {filters.condition()}")
    query = f"select position, lead_id from ({ranked} limit {rows}) as top"
    return tx.execute(query, filters.parameters() | {"after": 0}, prepare=False).fetchall()


def _find_edge(tx: Tx, filters: Filters, rows: int) -> int | None:
    """The rank of the last of the best `rows` leads; None if the list is no longer."""
    found = _read_top(tx, filters, rows + 1)
    return found[rows - 1][0] if len(found) > rows else None


_IN_MASTER = "s.callable and l.state = 'master'"


def judge_numbers(
    tx: Tx, filters: Filters, now: datetime, columns: list[str], *, top_first: bool = True
) -> Iterator[list[tuple[Row, Verdict]]]:
    """A list for each lead, in the call list's order, with its best number first."""
    first = f"""l.lead_id = any({facts.ENQUIRERS} || array(
        select lead_id from call_plans where plan = 'call_back'
    )) and ({_IN_MASTER} or {ENQUIRING})"""
    promised = "c.plan is not distinct from 'call_back'"
    rest = f"{_IN_MASTER} and not {promised}"
    parts = [(f"{first} and ({promised} or not s.callable)", True), (rest, False)]
    if top_first and (edge := _find_edge(tx, filters, _TOP_ROWS)):
        parts[1:] = (
            (f"{rest} and s.rank_key <= {edge}", True),
            (f"{rest} and s.rank_key > {edge}", False),
        )
    queries = (_gather(filters, part, columns, few=few) for part, few in parts)
    return _judge(chain.from_iterable(stream(tx, query, filters, now) for query in queries), now)


def _judge(rows: Iterator[Row], now: datetime) -> Iterator[list[tuple[Row, Verdict]]]:
    judge, start = verdicts.make_judge("dial", now), -verdicts.WIDTH
    for _, group in groupby(rows, itemgetter(0)):
        yield [(row, judge(row[start:])) for row in group]


class Waiting(NamedTuple):
    leads: int
    """Those that are due a call, and lack only a scrub."""
    is_exact: bool

    def __str__(self) -> str:
        least = "" if self.is_exact else "At least "
        return f"{least}{self.leads:,} {'lead waits' if self.leads == 1 else 'leads wait'}"


def count_waiting(tx: Tx, filters: Filters, now: datetime, *, whole: bool = False) -> Waiting:
    """Of a long list only the top is counted, unless the asker can wait for the `whole`."""
    with tx.transaction():
        is_small = value(tx, "select coalesce(max(lead_id), 0) from leads") <= _COUNTED_WHOLE
        if whole or is_small:
            leads = judge_numbers(tx, filters, now, [], top_first=False)
        else:
            top = ",".join(str(row[1]) for row in _read_top(tx, filters, _COUNTED_TOP))
            part = f"{_IN_MASTER} and s.lead_id = any('{{{top}}}')"
            query = _gather(
                filters, f"{part} and not {facts.is_cleared('s.lead_id')}", [], few=True
            )
            leads = _judge(stream(tx, query, filters, now), now)
        waiting = sum(
            any(verdict.awaits_scrub for _, verdict in numbers)
            and not any(verdict.offered for _, verdict in numbers)
            for numbers in leads
        )
    return Waiting(waiting, whole or is_small)


def describe_gaps(tx: Tx, filters: Filters, now: datetime) -> Iterator[str]:
    """What a command says under the list."""
    if (waiting := count_waiting(tx, filters, now)).leads:
        yield (
            f"{waiting} for a scrub. `viska export scrub --out to-check.csv` lists the numbers;"
            " load the result with `viska ingest dnc`."
        )
    if gap := verdicts.describe_texas_gap(tx, now):
        yield gap
