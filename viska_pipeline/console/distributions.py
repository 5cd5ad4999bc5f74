"""A county's deeds, binned by each measure of its buy box."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import floor, log10
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.geo.zips import County

_MOST_BINS = 20
# The deeds that the box counts, which leaves out what cannot be true of a house.
_MEASURES = {
    "beds": "CASE WHEN beds BETWEEN 1 AND 12 THEN beds END",
    "baths": "CASE WHEN baths BETWEEN 0.5 AND 12 THEN baths END",
    "price": "CASE WHEN price_cents > 0 THEN price_cents / 100 END",
    "sqft": "CASE WHEN sqft > 0 THEN sqft END",
    "year_built": "year_built",
    "lot_sqft": "CASE WHEN lot_sqft > 0 THEN lot_sqft END",
}
_ROOMS = {"beds": (1, 1, 7), "baths": (1, 0.5, 8)}


@dataclass(frozen=True)
class Distribution:
    """Bin `n` starts at `start + n * step`. The two end bins also hold all that lies beyond."""

    start: float
    step: float
    counts: list[int]
    low: float
    high: float
    is_discrete: bool

    def across(self, figure: float) -> float:
        """Where a figure lies, from 0 to 100."""
        return round(100 * min(max((figure - self.start) / self.step / len(self.counts), 0), 1), 2)

    @property
    def band(self) -> tuple[float, float]:
        return self.across(self.low), self.across(self.high + self.step * self.is_discrete)


def choose_bins(low: float, high: float) -> tuple[float, float, int]:
    """A round start and step, and the count of bins, that show quartiles with their tails."""
    reach = 1.5 * (high - low) or 5
    first, last = max(low - reach, 0), high + reach
    least = max((last - first) / _MOST_BINS, 1)
    step = next(s for m in (1, 2, 5, 10) if (s := m * 10 ** floor(log10(least))) >= least)
    start = floor(first / step) * step
    return start, step, floor((last - start) / step) + 1


def read_distributions(tx: Tx, county: County, box: Mapping[str, Any]) -> dict[str, Distribution]:
    drawn = {}
    for name in _MEASURES:
        ends = ("low", "high") if name in _ROOMS else ("p25", "p75")
        low, high = (box[name][end] for end in ends)
        if low is not None:
            start, step, bins = _ROOMS.get(name) or choose_bins(low, high)
            drawn[name] = Distribution(start, step, [0] * bins, low, high, name in _ROOMS)
    if not drawn:
        return drawn
    # One pass over the deeds serves every measure.
    binned = (
        f"floor((({_MEASURES[name]})::float8 - {each.start}) / {each.step})::int AS {name}"
        for name, each in drawn.items()
    )
    query = f"""
        SELECT {", ".join(drawn)}, count(*) FROM (
            SELECT {", ".join(binned)} FROM zip_buyers WHERE zip = ANY(ARRAY(
                SELECT zip FROM deed_pulls WHERE status = 'current' AND (county, state) = (%s, %s)
            ))
        ) AS deeds GROUP BY GROUPING SETS ({", ".join(drawn)})
    """
    for *places, deeds in tx.execute(query, county):
        for each, at in zip(drawn.values(), places, strict=True):
            if at is not None:
                each.counts[min(max(at, 0), len(each.counts) - 1)] += deeds
    return drawn
