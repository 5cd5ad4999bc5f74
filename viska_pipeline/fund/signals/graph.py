"""The graph of sources, parcels, instruments and themes over the days up to a batch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from operator import attrgetter
from typing import NamedTuple

from viska_pipeline.fund.signals.model import Parcel, Policy, Reading

TIER_WEIGHTS = {"conviction": 1.0, "commentary": 0.5}


class Entry(NamedTuple):
    parcel: Parcel
    reading: Reading
    weight: float


def weigh(parcel: Parcel, day: date, policy: Policy) -> float:
    """The tier's weight, halved for each half-life since the source spoke."""
    age = (day - parcel.dated).days
    return round(TIER_WEIGHTS[parcel.tier] * float(0.5 ** (age / policy.half_life_days)), 4)


def find_resent(readings: Iterable[tuple[Parcel, Reading]]) -> dict[str, str]:
    """Each parcel that repeats an earlier one, with the id of the first.

    It repeats one that has its text, or that makes the same calls in the same words under the same
    source, title and publication date.
    """
    firsts: dict[object, str] = {}
    resent = {}
    arrival = attrgetter("batch_date", "report_date", "parcel_id")
    for parcel, reading in sorted(readings, key=lambda pair: arrival(pair[0])):
        keys: list[object] = [reading.fingerprint]
        if reading.views and parcel.published:
            calls = frozenset((view.subject, view.quote) for view in reading.views)
            keys.append((parcel.source, parcel.title.lower(), parcel.published, calls))
        first = next((firsts[key] for key in keys if key in firsts), None)
        if first:
            resent[parcel.parcel_id] = first
        for key in keys:
            firsts.setdefault(key, first or parcel.parcel_id)
    return resent


def build(entries: Iterable[Entry]) -> dict[str, Sequence[object]]:
    """An edge weighs what its parcel does, and a node the sum of the parcels that reach it.

    Node ids are `source:…`, `parcel:…`, `instrument:…` and `theme:…`.
    """
    nodes: list[dict[str, object]] = []
    edges = []
    totals: dict[str, float] = defaultdict(float)
    for parcel, reading, weight in entries:
        node, source = f"parcel:{parcel.parcel_id}", f"source:{parcel.voice}"
        nodes.append({"id": node, "weight": weight, "title": parcel.title, "dated": parcel.dated})
        edges.append((source, node, weight))
        totals[source] += weight
        targets = [f"instrument:{symbol}" for symbol in reading.covered]
        for target in targets + [f"theme:{theme.subject}" for theme in reading.themes]:
            edges.append((node, target, weight))
            totals[target] += weight
    nodes += ({"id": node, "weight": round(total, 4)} for node, total in sorted(totals.items()))
    return {"nodes": nodes, "edges": edges}
