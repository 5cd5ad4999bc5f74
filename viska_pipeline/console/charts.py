"""The geometry of the charts. Templates draw it as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import cos, radians, sqrt

MAP_WIDTH, MAP_HEIGHT = 440, 330
_MAP_MARGIN = 36
_LABEL_WIDTH, _LABEL_HEIGHT = 38, 13


def scale(figure: float, low: float, high: float) -> float:
    """From 0 at `low` to 100 at `high`."""
    return round(100 * (figure - low) / (high - low), 2) if high > low else 50


def trace(points: Sequence[tuple[float, float | None]], *, from_zero: bool = False) -> str:
    """A path in a box of 100 by 100. An unknown figure breaks the line; it is never a zero."""
    known = [float(y) for _, y in points if y is not None]
    if len(known) < 2:
        return ""
    low, high = min(known), max(known)
    if from_zero:
        low, high = min(low, 0), high or 1
    steps, pen = [], "M"
    for x, y in points:
        if y is not None:
            across, down = scale(x, points[0][0], points[-1][0]), 100 - scale(float(y), low, high)
            steps.append(f"{pen}{across:g} {down:g}{'h0' * (pen == 'M')}")
        pen = "M" if y is None else "L"
    return "".join(steps)


@dataclass(frozen=True)
class Timeline:
    """A line and some dots on one scale, in a box of 100 by 100. A dot keeps what it stands for."""

    first: date
    last: date
    low: float
    high: float
    path: str
    dots: list[tuple[float, float, object]]


def lay_timeline(
    line: Sequence[tuple[date, Decimal]],
    dots: Sequence[tuple[date, Decimal, object]] = (),
    *,
    zero: bool = False,
) -> Timeline:
    points = [*line, *(dot[:2] for dot in dots)]
    days = [day for day, _ in points]
    figures = [float(figure) for _, figure in points] + [0.0] * zero
    first, last, low, high = min(days), max(days), min(figures), max(figures)

    def place(day: date, figure: Decimal) -> tuple[float, float]:
        across = scale(day.toordinal(), first.toordinal(), last.toordinal())
        return across, round(100 - scale(float(figure), low, high), 2)

    steps = "L".join("{:g} {:g}".format(*place(*point)) for point in line)
    placed = [(*place(day, figure), about) for day, figure, about in dots]
    return Timeline(first, last, low, high, steps and f"M{steps}", placed)


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    label: tuple[float, float] | None
    """Its centre. None where it would cover a dot or another label."""


def plot(places: Sequence[tuple[float, float, float]]) -> list[Dot]:
    """Latitude, longitude and weight, true to shape."""
    if not places:
        return []
    squeeze = cos(radians(places[0][0]))
    xs, ys = [place[1] * squeeze for place in places], [-place[0] for place in places]
    zoom = min(
        (MAP_WIDTH - 2 * _MAP_MARGIN) / max(max(xs) - min(xs), 0.1),
        (MAP_HEIGHT - 2 * _MAP_MARGIN) / max(max(ys) - min(ys), 0.1),
    )
    middle = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    heaviest = max(place[2] for place in places) or 1
    largest = max(16 - len(places) / 12, 7)
    circles = [
        (
            round(MAP_WIDTH / 2 + zoom * (east - middle[0]), 1),
            round(MAP_HEIGHT / 2 + zoom * (south - middle[1]), 1),
            round(max(largest * sqrt(weight / heaviest), 3.5), 1),
        )
        for east, south, (_, _, weight) in zip(xs, ys, places, strict=True)
    ]
    # Boxes that a label must keep off, as a centre and half a width and height.
    taken = [(x, y, radius, radius) for x, y, radius in circles]
    return [Dot(*circle, _place_label(*circle, taken)) for circle in circles]


def _place_label(
    x: float, y: float, radius: float, taken: list[tuple[float, float, float, float]]
) -> tuple[float, float] | None:
    wide, high = _LABEL_WIDTH / 2, _LABEL_HEIGHT / 2
    aside, away = radius + wide + 2, radius + high + 2
    for at_x, at_y in ((x, y + away), (x, y - away), (x - aside, y), (x + aside, y)):
        if wide <= at_x <= MAP_WIDTH - wide and all(
            abs(at_x - a) > wide + width or abs(at_y - b) > high + height
            for a, b, width, height in taken
        ):
            taken.append((at_x, at_y, wide, high))
            return round(at_x, 1), round(at_y, 1)
    return None
