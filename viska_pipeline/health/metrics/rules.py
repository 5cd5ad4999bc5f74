"""What a metric is, and its value over a range of days."""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

_PACKAGE = Path(__file__).parents[2]


class Metric(BaseModel):
    """A row of `section_health`. It adds to the built-in ones, or replaces that of its name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    section: str
    """The heading under which it is shown."""
    label: str
    """Its name, as shown."""
    category: str | list[str]
    """A counter, or several to add up."""
    workflow: str | None = None
    """Without one, the category counts whoever emits it."""
    mode: Literal["sum", "latest_per_day"] = "sum"
    """`sum`, or `latest_per_day` for a running total."""
    per: str | list[str] = []
    """Categories to divide by, which makes it a percentage."""
    unit: str = "count"
    """For display."""
    direction: Literal["up", "down"] | None = None
    """The good way: `up` or `down`."""
    channel: str | None = None
    """For display."""
    business: Literal["realestate", "fund"] | None = None
    """Define it only while this business is on."""

    @property
    def counted(self) -> list[str]:
        return _listed(self.category)

    @property
    def divisors(self) -> list[str]:
        return _listed(self.per)


@dataclass(frozen=True)
class DayCount:
    """One workflow's events of one category on one Chicago day."""

    day: date
    workflow: str
    category: str
    events: int
    total: Decimal
    newest: list[Decimal] | None
    """The time, id and amount of the newest, so that lists compare by age."""


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _read_files() -> list[dict[str, Any]]:
    """Each feature's `metrics.toml`, in the order shown."""
    paths = sorted(_PACKAGE.glob("*/*/metrics.toml"))
    files = (tomllib.loads(path.read_text("utf-8")) for path in paths)
    return sorted(files, key=lambda file: file.get("order", 0))


def load_metrics(businesses: Collection[str], own: Mapping[str, Metric]) -> dict[str, Metric]:
    """Those of the businesses that are on. The operator's own replace any with the same key."""
    shipped: dict[str, Metric] = {}
    for group in (group for file in _read_files() for group in file.get("group", ())):
        members = group.pop("metrics")
        shipped |= {key: Metric(**group | fields) for key, fields in members.items()}
    return {
        key: metric
        for key, metric in {**shipped, **own}.items()
        if metric.business in (None, *businesses)
    }


def load_counters() -> dict[str, list[str]]:
    """The categories that each of Viska's workflows emits. Any workflow may emit those of `*`."""
    return {flow: names for file in _read_files() for flow, names in file["counters"].items()}


def measure(metric: Metric, counts: Collection[DayCount]) -> Decimal | None:
    """None only for a percentage of nothing."""
    above = _add_up(metric, metric.counted, counts)
    if not metric.divisors:
        return above
    below = _add_up(metric, metric.divisors, counts)
    return round(100 * above / below, 1) if below else None


def _add_up(metric: Metric, categories: list[str], counts: Iterable[DayCount]) -> Decimal:
    matching = [
        count
        for count in counts
        if count.category in categories and metric.workflow in (None, count.workflow)
    ]
    if metric.mode == "sum":
        return sum((count.total for count in matching), Decimal())
    latest: dict[tuple[date, str], list[Decimal]] = {}
    for count in matching:
        slot = (count.day, count.category)
        latest[slot] = max(latest.get(slot, []), count.newest or [])
    return sum((newest[-1] for newest in latest.values()), Decimal())


def find_dead(metrics: Mapping[str, Metric], emitters: Collection[tuple[str, str]]) -> list[str]:
    """The metrics that name a category outside the (workflow, category) pairs."""
    return [
        f"{key} ({category})"
        for key, metric in metrics.items()
        for category in (*metric.counted, *metric.divisors)
        if not any(
            emitted == category and (metric.workflow in (None, workflow) or workflow == "*")
            for workflow, emitted in emitters
        )
    ]
