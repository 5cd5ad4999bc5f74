"""The rows that each evidence leg writes for a day."""

from collections.abc import Callable, Iterable, Iterator

import orjson

from viska_pipeline.fund.signals import graph, store
from viska_pipeline.fund.signals.changes import read_stance, read_target
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.morning import say_move
from viska_pipeline.fund.signals.run import Run

Rows = Iterable[tuple[object, ...]]


def _values(records: Iterable[object]) -> Iterator[tuple[object, ...]]:
    """A record's fields are its table's columns, in order."""
    return (tuple(vars(record).values()) for record in records)


def list_views(day: Day) -> Rows:
    for entry in day.fresh:
        for view in entry.reading.views:
            target = read_target(view, entry) or (None, None, None)
            yield *vars(view).values(), read_stance(view), *target


def list_changes(day: Day) -> Rows:
    for change in day.changes:
        for move in change.moves:
            quoted = _values(filter(None, (move.view, move.earlier)))
            for values, is_earlier in zip(quoted, (False, True), strict=False):
                yield *values[:6], change.parcel.source, str(say_move(move)), is_earlier


def list_listings(day: Day) -> Rows:
    splits = day.inputs.movement.splits if day.inputs.movement else ()
    # Where several accounts hold a contract, the latest mark stands.
    dated = sorted(day.holdings, key=lambda pair: pair[0].positions_date or day.date)
    for one, instrument in {(pair[0].symbol, pair[0].currency): pair for pair in dated}.values():
        is_share = not (one.underlying or one.is_bond)
        contract = (one.symbol, one.currency, is_share, one.is_receipt)
        yield instrument.symbol, *contract, one.mark, one.positions_date, one.symbol in splits


def list_calls(day: Day) -> Rows:
    for call in day.calls:
        *values, quotes = vars(call).values()
        yield *values, orjson.dumps(quotes).decode()


def list_flags(day: Day) -> Rows:
    for flag in day.flags:
        evidence: Rows = [values[:6] for values in _values(flag.evidence)]
        for values in evidence or [(None, None, flag.symbol, None, None, None)]:
            yield *values, flag.flag_id, flag.kind, flag.new


def list_graph(day: Day) -> Rows:
    built = graph.build(day.entries)
    yield len(built["nodes"]), len(built["edges"]), orjson.dumps(built).decode()


LEGS: dict[str, Callable[[Run, Day], Rows]] = {
    "signal_batches": lambda run, day: (
        (one.parcel_id, one.source, one.tier, run.inspections[one.parcel_id].sha256)
        for one in day.batch
    ),
    "signal_mentions": lambda _, day: _values(day.mentions),
    "signal_views": lambda _, day: list_views(day),
    "signal_calls": lambda _, day: list_calls(day),
    "signal_themes": lambda _, day: _values(day.themes),
    "signal_figures": lambda run, day: (
        (one.parcel_id, path, file)
        for one in day.batch
        for path, file in run.inspections[one.parcel_id].figures.items()
        if file
    ),
    "signal_graphs": lambda _, day: list_graph(day),
    "signal_exposures": lambda _, day: _values(day.exposures),
    "signal_listings": lambda _, day: list_listings(day),
    "signal_changes": lambda _, day: list_changes(day),
    "signal_flags": lambda _, day: list_flags(day),
}


def write_leg(run: Run, table: str) -> int:
    """Replace the table's rows for the run's days, and give how many it then has for them."""
    days = run.days
    with run.db.transaction() as tx:
        records = ((day.date, *row) for day in days for row in LEGS[table](run, day))
        return store.replace_days(tx, table, run.span, records)
