"""Draws what a front end makes of some inputs: a row for each, with a panel for the source and for each stage."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from attrigram.data.tokens import Reading, points_by_token
from attrigram.model.steps import STEPS, runtime_class
from attrigram.report import level_pictures
from attrigram.report.canvas import Canvas, Dot, Line, Point, Raster, Text

_SIDE, _GAP, _HEAD, _FOOT = 340, 16, 44, 40
_MARGIN = 24  # within a panel, for the symbols
_MOST_MARKS = 400  # more dots or symbols than this would hide each other
_INK, _FAINT, _FIRST = "#222222", "#c4c4c4", "#d55e00"
_COLOURS = ("#0072b2", "#009e73", "#e69f00", "#cc3311", "#aa4499", "#56b4e9", "#999933", "#332288")


@dataclass
class Row:
    title: str
    reading: Reading | str
    """Or why there is none."""


class _View:
    """Maps a box of the input onto a panel. A plot has its y upwards, and each axis its own scale."""

    def __init__(self, corner: Point, points: Any, is_plot: bool) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        size = high - low if is_plot else np.full(2, (high - low).max())
        self.scale = (_SIDE - 2 * _MARGIN) / np.where(size > 0, size, 1) * (1, -1 if is_plot else 1)
        self.middle, self.centre = (low + high) / 2, np.add(corner, _SIDE / 2)

    def __call__(self, points: Any) -> list[Point]:
        return [(x, y) for x, y in ((np.asarray(points) - self.middle) * self.scale + self.centre).tolist()]


def draw_tokens(front: Any, rows: Sequence[Row]) -> Canvas:
    panels = 1 + sum(1 + hasattr(stage, "cuts") for stage in front.stages)
    height = _HEAD + _SIDE + _FOOT
    canvas = Canvas(panels * (_SIDE + _GAP) + _GAP, max(len(rows), 1) * height)
    for number, row in enumerate(rows):
        top = number * height
        canvas.shapes.append(Text((_GAP, top + 14), _shortened(row.title, canvas.width // 8), size=14))
        if isinstance(row.reading, str):
            lines = textwrap.wrap(row.reading, canvas.width // 8)
            canvas.shapes += [Text((_GAP, top + _HEAD + 18 * i), line, _FIRST) for i, line in enumerate(lines)]
        else:
            _Panels(canvas, front, row.reading, top + _HEAD).draw()
    return canvas


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def _name(step: Any) -> str:
    return next(name for name in STEPS if runtime_class(name) == type(step).__name__)


class _Panels:
    def __init__(self, canvas: Canvas, front: Any, reading: Reading, top: float) -> None:
        self.shapes, self.front, self.reading = canvas.shapes, front, reading
        self.corner: Point = (-_SIDE, top)
        self.is_plot = _name(front.source) == "signal"
        self.is_set = _name(front.source) == "points"
        self.is_image = not self.is_plot and not self.is_set and getattr(reading.raw, "ndim", 0) == 2
        self.traces: list[Any] = [] if self.is_image or self.is_set else reading.raw
        if self.is_plot:
            self.traces = [np.column_stack([np.arange(len(reading.raw)) / front.source.rate, reading.raw])]

    def draw(self) -> None:
        levels = self.reading.levels
        self._source(levels[0])
        for stage, below, level in zip(self.front.stages, levels, levels[1:]):
            if hasattr(stage, "cuts"):
                self._bands(stage, below, level)
            if "cov" in level.columns:
                self._chunks(stage, below, level)
            else:
                self._groups(stage, level)

    def _panel(self, title: str, caption: str) -> None:
        x, y = self.corner = (self.corner[0] + _SIDE + _GAP, self.corner[1])
        self.shapes.append(Line([(x, y), (x + _SIDE, y), (x + _SIDE, y + _SIDE), (x, y + _SIDE), (x, y)], _FAINT))
        self.shapes.append(Text((x, y - 10), title))
        lines = textwrap.wrap(_shortened(caption, 90), 50)[:2]
        self.shapes += [Text((x, y + _SIDE + 12 + 14 * i), line, size=11) for i, line in enumerate(lines)]

    def _input(self, is_faint: bool) -> _View:
        points = self.reading.levels[0].points
        view = _View(self.corner, np.concatenate([level_pictures.flat(points), *self.traces]), self.is_plot)
        if self.is_set:
            self.shapes += level_pictures.dots(points, view, _FAINT if is_faint else _INK)
        if self.is_image:
            self._image(view, is_faint)
        for trace in self.traces:
            self.shapes.append(Line(view(trace), _FAINT, 2) if len(trace) > 1 else Dot(view(trace)[0], _FAINT, 3))
        return view

    def _image(self, view: _View, is_faint: bool) -> None:
        grey, reach = self.reading.raw, (_SIDE / 2 - 1) / view.scale[0]
        left, top = np.maximum(np.ceil(view.middle - reach + 0.5), 0).astype(int)
        right, bottom = np.minimum(np.floor(view.middle + reach + 0.5), grey.shape[::-1]).astype(int)
        stride = max((right - left) // _SIDE // 2, (bottom - top) // _SIDE // 2, 1)
        part = grey[top:bottom:stride, left:right:stride].astype(float)
        if part.size:
            part = (part - part.min()) / (np.ptp(part) or 1)
            if is_faint:  # a pale object on white, whichever was the darker
                part = 1 - 0.18 * abs(part - round(float(np.median([*part[0], *part[-1]]))))
            (x, y), (far_x, far_y) = view([(left - 0.5, top - 0.5), (right - 0.5, bottom - 0.5)])
            self.shapes.append(Raster((x, y), (far_x - x, far_y - y), (255 * part).round().astype(np.uint8)))

    def _source(self, level: Any) -> None:
        givens = ", ".join(f"{name}={column[0]:.5g}" for name, column in level.givens.items())
        self._panel(f"{_name(self.front.source)}: {level.offsets[1]} tokens", givens)
        view = self._input(is_faint=False)
        if self.is_set:
            return
        places = view(level.columns["pos"] if self.is_plot else level.points)
        is_down = level.columns.get("pen", np.ones(len(places)))
        colour = "#22bbee" if self.is_image else _COLOURS[0]
        if len(places) > _MOST_MARKS:
            self.shapes.append(Line(places, colour, 1.5))
        else:
            radius = 1.5 if len(places) > 80 else 2.5
            self.shapes += [Dot(place, colour if down else _COLOURS[2], radius) for place, down in zip(places, is_down)]
        self.shapes.append(Dot(places[0], _FIRST, 4))

    def _bands(self, stage: Any, below: Any, level: Any) -> None:
        """The value that is cut, token by token, in the colour of the run that each token ends up in."""
        values = below.columns[stage.of]
        cuts = ", ".join(f"{cut:g}" for cut in stage.cuts)
        self._panel(f"{stage.of}, token by token", f"from {values.min():.3g} to {values.max():.3g}, cut at {cuts}")
        low, high = min(values.min(), stage.cuts[0]), max(values.max(), stage.cuts[-1])
        left = -0.13 * len(values)
        view = _View(self.corner, np.array([(left, low), (len(values), high)]), is_plot=True)
        self.shapes += [Line(view([(0, cut), (len(values), cut)]), _FAINT) for cut in stage.cuts]
        for name, lower, upper in zip(stage.names, (low, *stage.cuts), (*stage.cuts, high)):
            (_, bottom), (_, top) = view([(0, lower), (0, upper)])
            if bottom - top > 8:
                place = self.corner[0] + 8, (top + bottom) / 2
                self.shapes.append(Text(place, _shortened(name, 8), _colour(level.names.index(name))))
        owners = np.zeros(len(level.points), int)
        owners[level.members] = level.codes.repeat(np.diff(level.bounds))
        codes = owners if below.members is None else owners[below.members[below.bounds[:-1]]]
        places = view(np.column_stack([np.arange(len(values)), values]))
        edges = [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist(), len(values)]
        self.shapes += [Line(places[a : b + 1], _colour(codes[a]), 1.5) for a, b in zip(edges, edges[1:])]

    def _chunks(self, stage: Any, below: Any, level: Any) -> None:
        new = [name for name in level.givens if name not in below.givens and name.endswith(("_count", "_length"))]
        caption = ", ".join(f"{name}={level.givens[name][0]:.4g}" for name in new)
        self._panel(f"{_name(stage)}: {level.offsets[1]} tokens", caption)
        view = self._input(is_faint=True)
        self.shapes += level_pictures.chunks(_name(stage), below, level, view, _colour)

    def _groups(self, stage: Any, level: Any) -> None:
        symbols = [level.names[code] for code in level.codes] if level.names else []
        joint = "" if all(len(name) == 1 for name in level.names) else " "
        self._panel(f"{_name(stage)}: {level.offsets[1]} tokens", joint.join(symbols))
        view, labels = self._input(is_faint=True), []
        groups = [view(level_pictures.flat(points)) for points in points_by_token(level)]
        for i, places in enumerate(groups):
            colour = _colour(level.codes[i] if symbols else i)
            following = groups[(i + 1) % len(groups)][:1] if level.is_closed or i + 1 < len(groups) else []
            self.shapes.append(Line(places + following, colour, 2.5))
            if symbols and len(groups) <= _MOST_MARKS:
                labels.append(Text(_beside(places + following), symbols[i], colour, 14, is_centred=True))
        self.shapes += [Dot(groups[0][0], _INK, 3), *labels]


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _beside(places: list[Point]) -> Point:
    """Left of a path's middle, which is outside a contour and above a signal."""
    points, middle = [complex(*place) for place in places], len(places) // 2
    along = points[min(middle + 1, len(points) - 1)] - points[max(middle - 1, 0)] or 1
    place = (points[middle] + points[(len(points) - 1) // 2]) / 2 - 11j * along / abs(along)
    return place.real, place.imag
