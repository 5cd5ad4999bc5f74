"""The ranking and a county's buy box, as they are served."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, inf
from typing import Any

from viska_pipeline.realestate.geo.zips import County

_ROOMS = ("beds", "baths")
_QUARTILES = ("p25", "median", "p75")
_MEASURES = {
    "price": "price_{}_cents",
    "sqft": "sqft_{}",
    "year_built": "year_built_{}",
    "lot_sqft": "lot_sqft_{}",
}
_LISTSOURCE_FIELDS = {
    "beds": "BEDROOMS_NBR",
    "baths": "BATHROOMS_NBR",
    "price": "SALE_PRICE",
    "sqft": "LIVING_AREA_SQFT",
    "year_built": "YEAR_BUILT",
    "lot_sqft": "LOT_AREA_SQFT",
}
_NARROW = "The box comes from one ZIP. Pull more ZIPs to widen what it can claim."
_UNBUILT = "The county has deeds, and the next run builds its box (`viska run derived`)."
_ACTIVITY = (
    *("rank", "deeds", "buyers", "repeat_buyers"),
    *("buyers_3_months", "buyers_6_months", "buyers_12_months", "median_days_ago"),
)


def present_ranking(
    progress: Sequence[Mapping[str, Any]], built: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """Progress and scores as they are now, beside the activity that dbt last counted."""
    counted = {row["zip"]: row for row in built if row["rank"]}
    ranking, is_stale = [], False
    for row in progress:
        activity = counted.get(row["zip"], {})
        tier = activity.get("tier") or ("uncounted" if row["pulled_at"] else "unpulled")
        ranking.append({**row, "tier": tier, **{name: activity.get(name) for name in _ACTIVITY}})
        is_stale |= activity.get("pulled_at") != row["pulled_at"]
    return {
        "zips": sorted(ranking, key=lambda row: (row["state"], row["county"], row["rank"] or inf)),
        "pull_next": [row["zip"] for row in progress if row["pull_next"]],
        "built_at": built[0]["built_at"] if built else None,
        "stale": is_stale,
    }


def present_box(county: County, row: Mapping[str, Any] | None, is_stale: bool) -> dict[str, Any]:
    """A blocked box shows its figures, but offers ListSource no ranges to hunt with."""
    row = row or {
        "status": "blocked",
        "blocked_because": _UNBUILT if is_stale else "The county has no deeds.",
    }
    box: dict[str, Any] = {
        "county": county.name,
        "state": county.state,
        "status": row["status"],
        "reason": _NARROW if row["status"] == "narrow" else row["blocked_because"],
        **{count: row.get(count, 0) for count in ("deeds", "priced_deeds", "zips")},
    }
    for room in _ROOMS:
        figures = {name: _tidy(row.get(f"{room}_{name}")) for name in ("low", "high", "mode")}
        coverage, weak = row.get(f"{room}_coverage"), row.get(f"{room}_weak", True)
        box[room] = figures | {"coverage": coverage, "weak": weak}
    for measure, column in _MEASURES.items():
        unit = 100 if measure == "price" else 1
        box[measure] = {name: _tidy(row.get(column.format(name)), unit) for name in _QUARTILES}
    ranges = None if row["status"] == "blocked" else _list_ranges(box)
    return box | {"listsource": ranges, "built_at": row.get("built_at"), "stale": is_stale}


def _tidy(number: float | None, unit: int = 1) -> float | None:
    if number is None:
        return None
    return int(number / unit) if (number / unit).is_integer() else number / unit


def _list_ranges(box: Mapping[str, Any]) -> dict[str, list[int]]:
    """Whole numbers, rounded outward. A weak band or an unknown measure narrows no search."""
    ends = {room: (box[room]["low"], box[room]["high"]) for room in _ROOMS if not box[room]["weak"]}
    ends |= {measure: (box[measure]["p25"], box[measure]["p75"]) for measure in _MEASURES}
    return {
        _LISTSOURCE_FIELDS[name]: [floor(low), ceil(high)]
        for name, (low, high) in ends.items()
        if low is not None
    }


def describe_box(box: Mapping[str, Any]) -> Iterator[str]:
    """A served box, as lines for a person."""
    size = f"{box['deeds']:,} deeds in {box['zips']} ZIP{'' if box['zips'] == 1 else 's'}"
    heading = f"{box['county']}, {box['state']}: {box['status']}, from {size}."
    yield f"{heading} {box['reason'] or ''}".strip()
    for room in _ROOMS:
        band = box[room]
        if band["low"] is not None:
            weak = ", weak" if band["weak"] else ""
            yield f"{room}: {band['low']} to {band['high']} ({band['coverage']:.1%}{weak})"
    for measure in _MEASURES:
        if box[measure]["median"] is not None:
            form = {"price": "${:,.0f}", "year_built": "{:.0f}"}.get(measure, "{:,.0f}")
            low, median, high = (form.format(box[measure][name]) for name in _QUARTILES)
            yield f"{measure.replace('_', ' ')}: {low} to {high}, median {median}"
    if box["stale"] and box["built_at"]:
        yield "Newer deeds are not counted yet."
