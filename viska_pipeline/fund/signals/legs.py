"""The rows that each evidence leg writes for a day."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple

import orjson

from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.model import Signal
from viska_pipeline.fund.signals.run import Run

Rows = Iterable[tuple[object, ...]]
Leg = Callable[[Run, Day], Rows]


def _values(signals: Iterable[Signal]) -> Iterator[tuple[object, ...]]:
    """A signal's fields are its table's columns, in order."""
    return (tuple(vars(signal).values()) for signal in signals)


def list_batch(run: Run, day: Day) -> Rows:
    for one in day.batch:
        yield one.parcel_id, one.source, one.tier, run.inspections[one.parcel_id].sha256


def list_mentions(_: Run, day: Day) -> Rows:
    return _values(day.mentions)


def list_views(_: Run, day: Day) -> Rows:
    return _values(day.views)


def list_calls(_: Run, day: Day) -> Rows:
    for call in day.calls:
        *values, quotes = vars(call).values()
        yield *values, orjson.dumps(quotes).decode()


def list_themes(_: Run, day: Day) -> Rows:
    return _values(day.themes)


def list_figures(run: Run, day: Day) -> Rows:
    for one in day.batch:
        for path, file in run.inspections[one.parcel_id].figures.items():
            if file:
                yield one.parcel_id, path, file


def list_graph(_: Run, day: Day) -> Rows:
    graph = day.graph
    yield len(graph.nodes), len(graph.edges), orjson.dumps(graph).decode()


def list_exposures(_: Run, day: Day) -> Rows:
    return map(astuple, day.exposures)


def list_flags(_: Run, day: Day) -> Rows:
    for flag in day.flags:
        evidence: Rows = [values[:6] for values in _values(flag.evidence)]
        for values in evidence or [(None, None, flag.symbol, None, None, None)]:
            yield *values, flag.flag_id, flag.kind, flag.new


LEGS: dict[str, Leg] = {
    "signal_batches": list_batch,
    "signal_mentions": list_mentions,
    "signal_views": list_views,
    "signal_calls": list_calls,
    "signal_themes": list_themes,
    "signal_figures": list_figures,
    "signal_graphs": list_graph,
    "signal_exposures": list_exposures,
    "signal_flags": list_flags,
}


def write_leg(run: Run, table: str) -> int:
    """Replace the table's rows for the run's days, and give how many it then has for them."""
    days = run.days
    with run.db.transaction() as tx:
        records = ((day.date, *row) for day in days for row in LEGS[table](run, day))
        return store.replace_days(tx, table, run.span, records)
