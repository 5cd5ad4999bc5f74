"""Finds charts that are drawn with paths, as most brokers' are, rather than pasted as images."""

from collections import defaultdict
from collections.abc import Iterator

from viska_pipeline.adapters.documents.drawings import Shape
from viska_pipeline.core.parsing.layout.lines import is_number, lines_within
from viska_pipeline.core.parsing.layout.model import Box, Line

_MIN_WIDTH, _MIN_HEIGHT = 60, 40
_MIN_NUMBERS = 3
_MAX_CHARACTERS = 400
_MAX_MARKS = 500


def find_charts(paths: list[Shape], lines: list[Line], page: Box) -> list[Box]:
    """A chart is data marks with numbers around them, and little other text."""
    solid = [path for path in paths if (at := path.box)[2] - at[0] > 2 and at[3] - at[1] > 2]
    large = [path for path in solid if path.box.width >= 25 and path.box.height >= 15]
    shapes = [path.box for path in large]
    curves = [path.box for path in large[:_MAX_MARKS] if path.is_curve]
    filled = [path.box for path in solid if path.is_filled]
    marks = [*curves, *_find_bars(filled, lines)][:_MAX_MARKS]
    plots = [box for box in _merge(marks) if box.width >= _MIN_WIDTH]
    framed = (_frame(plot, shapes, lines, page) for plot in plots)
    return [
        box
        for box in _merge([box for box in framed if box.height >= _MIN_HEIGHT])
        if page.grow(-10, -10).touches(box)
        and _count_numbers(box, lines) >= _MIN_NUMBERS
        and _is_sparse(box, lines)
    ]


def _find_bars(filled: list[Box], lines: list[Line]) -> Iterator[Box]:
    """Equally thick bars of different lengths on one base line, with no words inside."""
    groups = defaultdict(list)
    for box in filled:
        if 2 < box.width < 80:
            groups["upright", round(box.bottom), round(box.width)].append(box)
        if 4 < box.height < 40:
            groups["lying", round(box.left), round(box.height)].append(box)
    for bars in groups.values():
        if len({round(max(bar.width, bar.height)) for bar in bars}) >= 3:
            words = [line.box for line in lines if not is_number(line.text)]
            if not any(bar.holds_middle_of(word) for bar in bars for word in words):
                yield Box.around(bars)


def _merge(boxes: list[Box]) -> list[Box]:
    merged: list[Box] = []
    for box in boxes:
        while touching := [other for other in merged if other.grow(1, 1).touches(box)]:
            merged = [other for other in merged if other not in touching]
            box = Box.around([box, *touching])
        merged.append(box)
    return merged


def _frame(plot: Box, shapes: list[Box], lines: list[Line], page: Box) -> Box:
    """The widest drawn frame that holds only the chart, or else the plot and its axis labels."""
    frames = [
        shape
        for shape in shapes
        if shape.grow(2, 2).encloses(plot)
        and shape.area < page.area / 2
        and _is_sparse(shape, lines)
    ]
    frame = max(frames, key=lambda shape: shape.area, default=plot)
    if frame != plot and _count_numbers(frame, lines) >= _MIN_NUMBERS:
        return frame
    reach = frame.grow(30, 18)
    labels = [line.box for line in lines_within(reach, lines) if len(line.text) <= 12]
    return Box.around([frame, *labels]).grow(2, 2)


def _count_numbers(box: Box, lines: list[Line]) -> int:
    return sum(is_number(line.text) for line in lines_within(box, lines))


def _is_sparse(box: Box, lines: list[Line]) -> bool:
    return sum(len(line.text) for line in lines_within(box, lines)) <= _MAX_CHARACTERS
