"""A row of square panels, each with a raw input to draw on: an image, strokes, a signal or points."""

import textwrap
from typing import Any

import numpy as np

from attrigram.data.tokens import Reading
from attrigram.model.steps import STEPS, runtime_class
from attrigram.report import level_pictures
from attrigram.report.canvas import FAINT, INK, Canvas, Dot, Line, Point, Raster, Text
from attrigram.report.text import shortened

SIDE, GAP = 340, 16
MOST_MARKS = 400  # more dots or symbols than this would hide each other
_MARGIN = 24  # within a panel, for the symbols


class View:
    """Maps a box of the input onto a panel. A plot has its y upwards, and each axis its own scale."""

    def __init__(self, corner: Point, points: Any, is_plot: bool) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        size = high - low if is_plot else np.full(2, (high - low).max())
        self.scale = (SIDE - 2 * _MARGIN) / np.where(size > 0, size, 1) * (1, -1 if is_plot else 1)
        self.middle, self.centre = (low + high) / 2, np.add(corner, SIDE / 2)

    def __call__(self, points: Any) -> list[Point]:
        return [(x, y) for x, y in ((np.asarray(points) - self.middle) * self.scale + self.centre).tolist()]


def step_name(step: Any) -> str:
    return next(name for name in STEPS if runtime_class(name) == type(step).__name__)


class Panels:
    def __init__(self, canvas: Canvas, front: Any, reading: Reading, top: float) -> None:
        self.shapes, self.front, self.reading = canvas.shapes, front, reading
        self.corner: Point = (-SIDE, top)
        self.is_plot = step_name(front.source) == "signal"
        self.is_set = step_name(front.source) == "points"
        self.is_image = not self.is_plot and not self.is_set and getattr(reading.raw, "ndim", 0) == 2
        self.traces: list[Any] = [] if self.is_image or self.is_set else reading.raw
        if self.is_plot:
            self.traces = [np.column_stack([np.arange(len(reading.raw)) / front.source.rate, reading.raw])]

    def panel(self, title: str, caption: str) -> None:
        x, y = self.corner = (self.corner[0] + SIDE + GAP, self.corner[1])
        self.shapes.append(Line([(x, y), (x + SIDE, y), (x + SIDE, y + SIDE), (x, y + SIDE), (x, y)], FAINT))
        self.shapes.append(Text((x, y - 10), title))
        lines = textwrap.wrap(shortened(caption, 90), 50)[:2]
        self.shapes += [Text((x, y + SIDE + 12 + 14 * i), line, size=11) for i, line in enumerate(lines)]

    def show_input(self, is_faint: bool) -> View:
        points = self.reading.levels[0].points
        view = View(self.corner, np.concatenate([level_pictures.flat(points), *self.traces]), self.is_plot)
        if self.is_set:
            self.shapes += level_pictures.dots(points, view, FAINT if is_faint else INK)
        if self.is_image:
            self._image(view, is_faint)
        for trace in self.traces:
            self.shapes.append(Line(view(trace), FAINT, 2) if len(trace) > 1 else Dot(view(trace)[0], FAINT, 3))
        return view

    def _image(self, view: View, is_faint: bool) -> None:
        grey, reach = self.reading.raw, (SIDE / 2 - 1) / view.scale[0]
        left, top = np.maximum(np.ceil(view.middle - reach + 0.5), 0).astype(int)
        right, bottom = np.minimum(np.floor(view.middle + reach + 0.5), grey.shape[::-1]).astype(int)
        stride = max((right - left) // SIDE // 2, (bottom - top) // SIDE // 2, 1)
        part = grey[top:bottom:stride, left:right:stride].astype(float)
        if part.size:
            part = (part - part.min()) / (np.ptp(part) or 1)
            if is_faint:  # a pale object on white, whichever was the darker
                part = 1 - 0.18 * abs(part - round(float(np.median([*part[0], *part[-1]]))))
            (x, y), (far_x, far_y) = view([(left - 0.5, top - 0.5), (right - 0.5, bottom - 0.5)])
            self.shapes.append(Raster((x, y), (far_x - x, far_y - y), (255 * part).round().astype(np.uint8)))


def beside(places: list[Point]) -> Point:
    """Left of a path's middle, which is outside a contour and above a signal."""
    points, middle = [complex(*place) for place in places], len(places) // 2
    along = points[min(middle + 1, len(points) - 1)] - points[max(middle - 1, 0)] or 1
    place = (points[middle] + points[(len(points) - 1) // 2]) / 2 - 11j * along / abs(along)
    return place.real, place.imag
