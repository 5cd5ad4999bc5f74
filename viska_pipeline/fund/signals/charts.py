"""Where things go in the HTML report's two drawings. The template draws them as SVG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.graph import Entry
from viska_pipeline.fund.signals.join import Exposure
from viska_pipeline.fund.signals.wording import say_source

_ROW = 26
_PARCELS_DRAWN, _INSTRUMENTS_DRAWN, _THEMES_DRAWN = 12, 12, 5
_LONGEST_LABEL = {"source": 20, "parcel": 38, "instrument": 20, "theme": 20}


def lay_bars(exposures: Sequence[Exposure]) -> Iterator[tuple[Exposure, float, float, float]]:
    """Each with its bar's left edge and width, and the axis, in percent of the chart's width."""
    shares = [exposure.nav_share or 0.0 for exposure in exposures]
    low, high = min([0.0, *shares]), max([0.0, *shares])
    scale = 100 / ((high - low) or 1)
    for one, share in zip(exposures, shares, strict=True):
        left, width, axis = (
            round(x * scale, 1) for x in (min(share, 0) - low, abs(share), 0 - low)
        )
        yield one, left, width, axis


@dataclass(frozen=True)
class Node:
    kind: str
    label: str
    y: int


def _spread(names: Sequence[tuple[str, str]], height: int) -> list[Node]:
    nodes = []
    for at, (kind, label) in enumerate(names):
        longest = _LONGEST_LABEL[kind]
        short = label if len(label) <= longest else f"{label[: longest - 1].rstrip()}…"
        nodes.append(Node(kind, short, round((at + 0.5) * height / len(names))))
    return nodes


def _choose(entries: Sequence[Entry], kind: str, most: int) -> list[tuple[str, str]]:
    """The heaviest subjects, each placed near the parcels that reach it so few lines cross."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row, (_, reading, _) in enumerate(entries):
        themes = (theme.subject for theme in reading.themes)
        for subject in themes if kind == "theme" else reading.covered:
            rows[subject].append(row)
    heaviest = sorted(rows, key=lambda one: (-sum(entries[row].weight for row in rows[one]), one))
    placed = sorted(heaviest[:most], key=lambda one: sum(rows[one]) / len(rows[one]))
    return [(kind, subject) for subject in placed]


def lay_graph(day: Day) -> dict[str, object]:
    """The heaviest parcels, between their sources and the instruments and themes that they name."""
    linked = [entry for entry in day.entries if entry.reading.covered or entry.reading.themes]
    heaviest = sorted(linked, key=lambda entry: -entry.weight)[:_PARCELS_DRAWN]
    entries = sorted(heaviest, key=lambda entry: entry.parcel.voice)
    slugs = {entry.parcel.voice: entry.parcel.source for entry in entries}
    subjects = _choose(entries, "instrument", _INSTRUMENTS_DRAWN)
    subjects += _choose(entries, "theme", _THEMES_DRAWN)
    height = _ROW * max(len(entries), len(subjects))
    named = _spread([("source", say_source(slug)) for slug in slugs.values()], height)
    sources = dict(zip(slugs, named, strict=True))
    parcels = _spread([("parcel", entry.parcel.title) for entry in entries], height)
    targets = dict(zip(subjects, _spread(subjects, height), strict=True))
    links = []  # The two ends of each, its width and its side.
    for (parcel, reading, weight), node in zip(entries, parcels, strict=True):
        width = round(0.5 + 2 * weight, 1)
        links.append((sources[parcel.voice], node, width, 0))
        ratings_last = sorted(reading.views, key=lambda view: not view.is_target)
        sides = {("instrument", view.subject): view.direction for view in ratings_last}
        reached = [("instrument", symbol) for symbol in reading.covered]
        for key in reached + [("theme", theme.subject) for theme in reading.themes]:
            if key in targets:
                links.append((node, targets[key], width, sides.get(key, 0)))
    links.sort(key=lambda link: abs(link[-1]))
    nodes = [*named, *parcels, *targets.values()]
    return {"height": height, "nodes": nodes, "links": links, "parcels": len(entries)}
