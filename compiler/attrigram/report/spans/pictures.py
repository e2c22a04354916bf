"""The true parts above a pattern's input and the found ones below it: as bands, or as arcs where they nest deeply."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import median

import numpy as np

from attrigram.data.results import shown
from attrigram.diagnostics import counted, width_of
from attrigram.report.canvas import FAINT, INK, Box, Canvas, Line, Point, Text, tint
from attrigram.report.explain.parts import FOR_WINNER, Palette
from attrigram.report.spans.bands import MOST_LANES, Band, PartsView, lanes, unwrapped
from attrigram.report.spans.layout import set_in_lines, telling, within
from attrigram.report.text import shortened
from attrigram_templates.runtime.numerics.arrays import Floats

WRONG = "#c00000"
GREY = "#666666"
COLUMN = 8.4  # the width of a letter of the input, at a size of 14
_LEFT, _WIDTH = 84, 960
_LANE, _PLOT, _SMALL_LETTER = 20, 84, 6.6
_LINES, _STRIPS, _HIGHEST_ARC, _PIXELS_A_PART = 12, 4, 130, 34

Edges = Callable[[Band], tuple[float, float]]


def parts_picture(view: PartsView, palette: Palette, is_full: bool) -> Canvas:
    sheet = _Sheet(view, palette, is_full)
    if view.is_deep:
        sheet.arcs()
    elif view.backdrop.has_words:
        sheet.words()
    else:
        sheet.curves()
    return sheet.canvas


def traced(values: Floats, corner: Point, size: Point, limits: Point) -> Floats:
    """A row of x and y for each value, in the middle of its unit. `limits` are the least and the greatest."""
    xs = corner[0] + (np.arange(len(values)) + 0.5) * size[0] / len(values)
    shares = (values - limits[0]) / (limits[1] - limits[0]) if limits[1] > limits[0] else values * 0 + 0.5
    return np.column_stack([xs, corner[1] + size[1] - 2 - shares * (size[1] - 4)])


def lines_through(points: Floats, colour: str, width: float) -> Iterator[Line]:
    """Broken at each gap. Of many points in one pixel, the highest and the lowest stand for all."""
    crowd = int(len(points) / (np.ptp(points[:, 0]) + 1)) if len(points) else 0
    if crowd > 2:
        starts = np.arange(0, len(points), crowd)
        ys = np.column_stack([np.fmin.reduceat(points[:, 1], starts), np.fmax.reduceat(points[:, 1], starts)])
        points = np.column_stack([points[starts, 0].repeat(2), ys.ravel()])
    edges = np.flatnonzero(np.diff(np.pad(np.isfinite(points[:, 1]), 1)))
    for first, past in edges.reshape(-1, 2).tolist():
        run = [(x, y) for x, y in points[first:past].tolist()]
        yield Line(run if run[1:] else [(run[0][0] - 1, run[0][1]), (run[0][0] + 1, run[0][1])], colour, width)


def limits_of(values: Floats) -> Point:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)


def _caption(band: Band) -> str:
    return f"{shown(band.label)} {band.chance}".rstrip()


class _Sheet:
    """It grows downwards."""

    def __init__(self, view: PartsView, palette: Palette, is_full: bool) -> None:
        self.backdrop = view.backdrop
        self.sides = {title: unwrapped(bands, view.backdrop.length) for title, bands in view.sides.items()}
        self.bands = [band for side in self.sides.values() for band in side]
        self.palette = palette
        self.is_full = is_full
        self.canvas = Canvas(_LEFT + _WIDTH + 4, 4)
        self.shapes = self.canvas.shapes

    def _row(self, title: str, height: int) -> int:
        top = self.canvas.height
        self.canvas.height += height
        if title:
            self.shapes.append(Text((0, top + height / 2), shortened(shown(title), 12), GREY, 11))
        return top

    def _chosen(self, stretches: Sequence[tuple[int, int]], most: int) -> Iterator[int]:
        chosen = telling(stretches, self.bands, math.inf if self.is_full else most)
        for count, index in enumerate(chosen):
            self._row("", 16 * bool(count))
            yield index
        if len(chosen) < len(stretches):
            note = f"... {counted(len(stretches) - len(chosen), 'more line')}: see explain --full"
            self.shapes.append(Text((_LEFT, self._row("", 24) + 12), note, GREY))

    def _lanes(self, title: str, stretch: tuple[int, int], edges: Edges) -> None:
        """The innermost parts are nearest to the input."""
        if title in self.sides:
            own = lanes(within(self.sides[title], *stretch))[:MOST_LANES] or [[]]
            for depth, lane in enumerate(own if title == "true" else own[::-1]):
                top = self._row("" if depth else title, _LANE + 2)
                beneath = [self._band(band, *edges(band), top) for band in lane]
                self._row("", 12 * any(beneath))

    def _band(self, band: Band, left: float, right: float, top: float) -> bool:
        """Says whether its probability had to stand beneath it."""
        width = max(right - left - 1, 1)
        self.shapes.append(Box((left, top), (width, _LANE - 1), tint(self.palette[band.label], 0.35), band.tip))
        if band.is_wrong:
            bottom = top + _LANE - 1
            corners = [(left, top), (left + width, top), (left + width, bottom), (left, bottom), (left, top)]
            self.shapes.append(Line(corners, WRONG, 2))
        letters = int(width / _SMALL_LETTER + 0.3)
        fits = width_of(_caption(band)) <= letters
        name = _caption(band) if fits else shown(band.label)[:letters]
        self.shapes.append(Text((left + width / 2, top + _LANE / 2), name, size=11, is_centred=True))
        is_beneath = not fits and bool(band.chance) and width > 10
        if is_beneath:
            self.shapes.append(Text((left + width / 2, top + _LANE + 6), band.chance, GREY, 10, is_centred=True))
        return is_beneath

    def words(self) -> None:
        def room(band: Band) -> int:
            return 0 if self.backdrop.has_letters else math.ceil(width_of(_caption(band)) * _SMALL_LETTER / COLUMN) + 1

        pieces = self.backdrop.pieces(edge for band in self.bands for edge in (band.start, band.end))
        lines = set_in_lines(pieces, self.bands, room, int(_WIDTH / COLUMN))
        stretches = [(line.start, line.end) for line in lines]
        for index in self._chosen(stretches, _LINES):
            line = lines[index]

            def edges(band: Band, columns_of: Callable[[Band], tuple[int, int]] = line.columns_of) -> Point:
                left, right = columns_of(band)
                return _LEFT + left * COLUMN, _LEFT + right * COLUMN

            self._lanes("true", stretches[index], edges)
            middle = self._row(f"at {line.start}" * (len(lines) > 1), _LANE + 2) + _LANE / 2
            for left, piece in zip(line.lefts, line.pieces):
                if piece.text != " ":
                    self.shapes.append(Text((_LEFT + left * COLUMN, middle), piece.text, size=14, is_monospaced=True))
            self._lanes("found", stretches[index], edges)

    def curves(self) -> None:
        length = self.backdrop.length
        usual = median(band.end - band.start for band in self.bands) if self.bands else length
        size = math.ceil(length / max(round(length / usual * _PIXELS_A_PART / _WIDTH), 1))
        stretches = [(start, min(start + size, length)) for start in range(0, length, size)]
        for index in self._chosen(stretches, _STRIPS):
            self._strip(*stretches[index], _WIDTH / size)

    def _strip(self, start: int, end: int, scale: float) -> None:
        def edges(band: Band) -> Point:
            return _LEFT + (max(band.start, start) - start) * scale, _LEFT + (min(band.end, end) - start) * scale

        self._lanes("true", (start, end), edges)
        curves = self.backdrop.curves
        height = _PLOT if len(curves) < 3 else _PLOT // 2
        for name, values in curves.items():
            top = self._row(name, height + 2)
            size = (end - start) * scale, height
            self.shapes.append(Box((_LEFT, top), size, "#f8f8f8"))
            for band in within(self.sides["found"], start, end):
                left, right = edges(band)
                self.shapes.append(Box((left, top), (right - left, height), tint(self.palette[band.label], 0.14)))
            for band in within(self.sides.get("true", []), start, end):
                self.shapes += [Line([(x, top), (x, top + height)], FAINT) for x in edges(band)]
            self.shapes += lines_through(traced(values[start:end], (_LEFT, top), size, limits_of(values)), INK, 1.2)
        self._lanes("found", (start, end), edges)
        self._axis(start, end, scale)

    def _axis(self, start: int, end: int, scale: float) -> None:
        top = self._row("sample" if self.backdrop.is_signal else "place", 14)
        every = next(n * 10**power for power in range(19) for n in (1, 2, 5) if n * 10**power * scale >= 70)
        for unit in range(-(-start // every) * every, end, every):
            x = min(_LEFT + (unit - start + 0.5) * scale, _LEFT + _WIDTH - 3 * len(str(unit)))
            self.shapes.append(Text((x, top + 7), str(unit), GREY, 10, is_centred=True))

    def arcs(self) -> None:
        """Each joins the first and the last unit of a part. A found one is as strong as its probability."""
        length = self.backdrop.length
        scale = min(_WIDTH / length, 2 * COLUMN)
        longest = max(band.end - band.start for band in self.bands)
        height = round(min(longest * scale / 2, _HIGHEST_ARC))
        above = self._row("true", height + 4) + height + 4 if "true" in self.sides else 0
        middle = self._row("", 16) + 8
        below = self._row("found", height + 4)
        for title, bands in self.sides.items():
            for band in bands:
                rise = height * ((band.end - band.start) / longest) ** 0.75
                base = (above, -rise) if title == "true" else (below, rise)
                self._arc(band, _LEFT + (band.start + 0.5) * scale, _LEFT + (band.end - 0.5) * scale, *base)
        pieces = self.backdrop.pieces(()) if self.backdrop.has_words and scale >= 4.5 else []
        for piece in pieces:
            x = _LEFT + (piece.start + piece.end) / 2 * scale
            text = piece.text[: max(int((piece.end - piece.start) * scale / COLUMN), 1)]
            self.shapes.append(Text((x, middle), text, INK, min(int(scale / 0.6), 14), True, is_monospaced=True))
        if not pieces:
            self.shapes.append(Line([(_LEFT, middle), (_LEFT + length * scale, middle)], FAINT, 8))
        self._axis(0, length, scale)

    def _arc(self, band: Band, left: float, right: float, base: float, rise: float) -> None:
        turns = np.linspace(0, np.pi, 41)
        xs = left + (right - left) * (1 - np.cos(turns)) / 2
        colour = WRONG if band.is_wrong else FOR_WINNER if band.verdict else self.palette[band.label]
        strength = 1 if band.probability is None else 0.2 + 0.8 * band.probability
        points = list(zip(xs.tolist(), (base + rise * np.sin(turns)).tolist()))
        self.shapes.append(Line(points, tint(colour, strength), 2, band.tip))
