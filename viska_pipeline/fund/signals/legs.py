"""The rows that each evidence leg writes for a day."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple

import orjson

from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.changes import read_stance, read_target
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.model import Signal
from viska_pipeline.fund.signals.morning import say_move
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
    for entry in day.fresh:
        for view in entry.reading.views:
            target = read_target(view, entry) or (None, None, None)
            yield *vars(view).values(), read_stance(view), *target


def list_changes(_: Run, day: Day) -> Rows:
    for change in day.changes:
        for move in change.moves:
            quoted = _values(filter(None, (move.view, move.earlier)))
            for values, is_earlier in zip(quoted, (False, True), strict=False):
                yield *values[:6], change.parcel.source, str(say_move(move)), is_earlier


def list_listings(_: Run, day: Day) -> Rows:
    # Where several accounts hold a contract, the latest mark stands.
    dated = sorted(day.holdings, key=lambda pair: pair[0].positions_date or day.date)
    for one, instrument in {(pair[0].symbol, pair[0].currency): pair for pair in dated}.values():
        is_share = not (one.underlying or one.is_bond)
        contract = (one.symbol, one.currency, is_share, one.is_receipt)
        yield instrument.symbol, *contract, one.mark, one.positions_date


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
    "signal_listings": list_listings,
    "signal_changes": list_changes,
    "signal_flags": list_flags,
}


def write_leg(run: Run, table: str) -> int:
    """Replace the table's rows for the run's days, and give how many it then has for them."""
    days = run.days
    with run.db.transaction() as tx:
        records = ((day.date, *row) for day in days for row in LEGS[table](run, day))
        return store.replace_days(tx, table, run.span, records)
