"""From leads to fees, by county and list. A lead counts on the day that it first got so far."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Any, NamedTuple

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.database.db import Tx, copy, lock, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.calls import progress
from viska_pipeline.realestate.calls.progress import MEASURES
from viska_pipeline.realestate.leads.reading import name_list

STEPS = ("leads", *MEASURES)
NO_COUNTY, NO_LIST = "(unknown)", "(none)"

_FIRST, _LAST = date(2000, 1, 1), date(2199, 12, 31)
_WITHIN = "BETWEEN %(first)s AND %(last)s"
_FIGURES = ", ".join(
    [
        *(f"count(*) FILTER (WHERE {day} {_WITHIN}) AS {name}" for name, day in MEASURES.items()),
        f"coalesce(sum(fee_cents) FILTER (WHERE closed_date {_WITHIN}), 0) AS fees_cents",
    ]
)
_MOVED = f"lead_progress WHERE greatest({', '.join(MEASURES.values())}) >= %(first)s"
_COUNTS = f"""SELECT county, lists, vendor, sum(figure)::bigint FROM funnel_counts
    WHERE day {_WITHIN} GROUP BY 1, 2, 3 HAVING sum(figure) <> 0"""
_SPEND = """SELECT vendor, 100 * sum(cost_usd)::float FROM paid_calls
    WHERE cost_usd <> 0 AND called_at >= %s AND called_at < %s AND workflow IN (
        'tps', 'zillow-batch', 'emailverify', 'outbound', 'inbound-text', 'couriernet',
        'followup-generator', 'due-diligence', 'ghl-call-ext', 'coach-primer'
    ) GROUP BY 1"""

Figures = dict[str, float]
Stack = tuple[str | None, tuple[str, ...]]
"""A county and a set of lists. There are few of them, however many leads."""


class Days(NamedTuple):
    first: date
    last: date

    @classmethod
    def between(cls, first: date | None = None, last: date | None = None) -> "Days":
        if first and last and first > last:
            raise Refused("the first day is after the last")
        return cls(max(first or _FIRST, _FIRST), min(last or _LAST, _LAST))


def read_totals(tx: Tx, spans: Mapping[str, Days]) -> dict[str, dict[str, Any]]:
    """Every measure but leads, and the fees, for each span."""
    progress.catch_up(tx)
    query = f"SELECT {_FIGURES} FROM {_MOVED}"
    return {name: rows(tx, query, days._asdict())[0] for name, days in spans.items()}


def count_stages(tx: Tx, county: str | None) -> dict[str, int]:
    """Where the leads that were touched stand now."""
    query = """SELECT stage, count(*) FROM lead_progress
        WHERE %(county)s::text IS NULL OR coalesce(county, %(none)s) = %(county)s GROUP BY 1"""
    found = tx.execute(query, {"county": county, "none": NO_COUNTY})
    return dict(sorted(found, key=lambda row: progress.STAGES.index(row[0])))


def read_funnel(
    tx: Tx, days: Days, list_cost_usd: Mapping[str, float], now: datetime
) -> list[dict[str, Any]]:
    """The total first. A null county or list stands for all of them."""
    progress.catch_up(tx)
    stacks: dict[Stack, Figures] = defaultdict(lambda: defaultdict(float))
    query = f"SELECT county, lists, {_FIGURES} FROM {_MOVED} GROUP BY 1, 2"
    for row in rows(tx, query, days._asdict()):
        stack = row.pop("county"), tuple(row.pop("lists"))
        if any(row.values()):
            stacks[stack].update({name: float(figure) for name, figure in row.items()})
    prices = {name_list(name): 100 * usd for name, usd in list_cost_usd.items()}
    asked: dict[str, dict[Stack, float]] = defaultdict(dict)
    for county, lists, vendor, figure in tx.execute(_COUNTS, days._asdict()):
        if vendor:
            asked[vendor][county, tuple(lists)] = figure
        else:
            cents = figure * sum(prices.get(name, 0) for name in lists)
            stacks[county, tuple(lists)].update(leads=figure, cost_cents=cents)
    totals: dict[tuple[str, str], Figures] = defaultdict(lambda: defaultdict(float))
    totals["", ""]["cost_cents"] = _share_spend(tx, days, stacks, asked)
    for (county, lists), figures in stacks.items():
        for place in product(("", county or NO_COUNTY), ("", *(lists or [NO_LIST]))):
            for name, figure in figures.items():
                totals[place][name] += figure
    return [_show(*place, figures, now) for place, figures in sorted(totals.items())]


def _share_spend(
    tx: Tx, days: Days, stacks: dict[Stack, Figures], asked: dict[str, dict[Stack, float]]
) -> float:
    """Gives the cents that fall to no lead.

    A paid call names no lead. So each vendor's spend is shared among the leads that it was asked
    about, and the rest, such as the language model's, among the leads that were contacted.
    """
    contacted = {stack: each["contacts"] for stack, each in stacks.items() if each["contacts"]}
    bounds = (days.first, days.last + timedelta(days=1))
    left = 0.0
    for vendor, cents in tx.execute(_SPEND, [datetime.combine(d, time(), CHICAGO) for d in bounds]):
        shares = asked[vendor] or contacted
        whole = sum(shares.values())
        left += 0 if whole else cents
        for stack, share in shares.items():
            stacks[stack]["cost_cents"] += cents * share / whole
    return left


def _show(county: str, name: str, figures: Figures, now: datetime) -> dict[str, Any]:
    shown = {key: round(figures[key]) for key in (*STEPS, "fees_cents", "cost_cents")}
    cost, booked = shown["cost_cents"], shown["appointments"]
    return {
        "county": county or None,
        "list": name or None,
        **shown,
        "cost_per_appointment_cents": round(cost / booked) if booked else None,
        "return_on_cost": round(shown["fees_cents"] / cost, 2) if cost else None,
        "built_at": now,
    }


def store_funnel(tx: Tx, list_cost_usd: Mapping[str, float], now: datetime) -> None:
    """Copy the funnel of all time into its table, for SQL, and add up the counts' many rows."""
    progress.rebuild(tx)
    found = read_funnel(tx, Days.between(), list_cost_usd, now)
    with tx.transaction():
        lock(tx, "funnel")
        tx.execute(
            """WITH taken AS (DELETE FROM funnel_counts RETURNING *)
            INSERT INTO funnel_counts SELECT day, county, lists, vendor, sum(figure) FROM taken
            GROUP BY 1, 2, 3, 4 HAVING sum(figure) <> 0"""
        )
        tx.execute("DELETE FROM funnel")
        copy(
            tx,
            f"COPY funnel ({', '.join(found[0])}) FROM STDIN",
            (list(row.values()) for row in found),
        )
