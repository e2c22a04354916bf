# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Summaries of the curve that the tokens' `pos` draws."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..batch.table import Table
from ..numerics.arrays import Complexes, Floats, np
from .waves import grouped_by_length


class _Pieces(NamedTuple):
    """Of each straight piece of a path: its middle and its way from end to end, as x + iy, and whether it is ink."""

    middles: Complexes
    sides: Complexes
    down: Floats


def _complex(pairs: Floats) -> Complexes:
    return pairs[..., 0] + 1j * pairs[..., 1]


def _curve(pos: Floats) -> Complexes:
    """As x + iy, about its centre, at a root-mean-square radius of 1."""
    curve = _complex(pos)
    curve = curve - curve.mean(axis=1, keepdims=True)
    radius = np.sqrt((abs(curve) ** 2).mean(axis=1, keepdims=True))
    return np.asarray(curve / np.maximum(radius, 1e-300))


def _shared_out(values: Floats, low: float, high: float, bins: int) -> Floats:
    """Divides each value between the two nearest of some evenly spaced bins, which make a new axis before the last."""
    places = ((values - low) * ((bins - 1) / (high - low))).clip(0, bins - 1)
    shares = abs(places[..., None, :] - np.arange(bins)[:, None])
    np.subtract(1, shares, out=shares)
    return np.asarray(np.maximum(shares, 0, out=shares))


def _pieces_of_path(pos: Floats, pen: Floats) -> _Pieces:
    path = _complex(pos)
    return _Pieces((path[:, 1:] + path[:, :-1]) / 2, np.diff(path, axis=1), pen[:, 1:, 0] * pen[:, :-1, 0])


def _pieces_of_strokes(path: Floats) -> _Pieces:
    points = path.reshape(len(path), -1, 2)
    pieces = _pieces_of_path(points, np.ones(points.shape))
    in_a_stroke = path.shape[2] // 2
    pieces.down[:, in_a_stroke - 1 :: in_a_stroke] = 0
    return pieces


def _pieces_of_chunks(pos: Floats, axis: Floats, length: Floats) -> _Pieces:
    """A chunk may be long, so it is cut in five."""
    ways = _complex(axis)[..., None] * length / 5
    middles = (_complex(pos)[..., None] + ways * np.arange(-2, 3)).reshape(len(pos), -1)
    return _Pieces(middles, ways.repeat(5, axis=2).reshape(middles.shape), np.ones(middles.shape))


_PIECES_BY_ATTRIBUTE: dict[str, Callable[..., _Pieces]] = {
    "pen": _pieces_of_path,
    "path": _pieces_of_strokes,
    "length": _pieces_of_chunks,
}


def _ink_spread(ink: Floats, places: Floats) -> Floats:
    return np.asarray(np.sqrt((ink * places**2).sum(axis=1, keepdims=True)) + 1e-12)


def _nearness(places: Floats, cells: int) -> Floats:
    """To each cell of a row, which makes a new last axis."""
    grid = np.arange(cells) - (cells - 1) / 2
    return np.asarray(np.exp(-1.4 * ((places * (cells / 3.8))[..., None] - grid) ** 2))


def directions_of(
    table: Table, names: list[str], cells: int = 6, headings: int = 8, signed: bool = True, air: float = 0.25
) -> Floats:
    """How much of the path runs in each heading, near each cell of a grid that is laid over the ink's spread."""
    pieces = _PIECES_BY_ATTRIBUTE[names[-1]]

    def ink_map(*attributes: Floats) -> Floats:
        middles, sides, down = pieces(*attributes)
        ink = abs(sides) * (down + 1e-6)
        ink /= np.maximum(ink.sum(axis=1, keepdims=True), 1e-300)
        middles -= (ink * middles).sum(axis=1, keepdims=True)
        x = _ink_spread(ink, middles.real)
        y = _ink_spread(ink, middles.imag)
        # The narrow side is widened only in part, since a line and a ring differ in it.
        wide = np.maximum(x, y)
        x = wide * (x / wide) ** 0.6
        y = wide * (y / wide) ** 0.6
        sides = np.asarray(sides.real / x + 1j * sides.imag / y, complex)
        turn = np.angle(sides) * (headings / math.pi / (1 + signed))
        gaps = abs((turn[..., None] - np.arange(headings) + headings / 2) % headings - headings / 2)
        weights = abs(sides) * (down + air * (1 - down))
        shares = np.maximum(1 - gaps, 0) * (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))[..., None]
        across = _nearness(middles.real / x, cells)
        along = _nearness(middles.imag / y, cells)
        near = (along[..., None] * across[..., None, :]).reshape(*sides.shape, cells * cells)
        return np.asarray(np.sqrt(shares.transpose(0, 2, 1) @ near))

    return grouped_by_length(table, names, headings * cells * cells, ink_map)


def outline_of(table: Table, names: list[str], scales: int = 6, harmonics: int = 12) -> Floats:
    """Of a closed curve, whatever its place, size, turn, start and handedness.

    At each point: its distance from the centre, and for chords that span a half, a quarter, ... of the curve, their
    length and its height above them. Each of these is a wave around the curve, of which the amplitudes are kept.
    """

    def amplitudes(pos: Floats) -> Floats:
        curve = _curve(pos)
        length = curve.shape[1]
        waves = [abs(curve)]
        for scale in range(scales):
            reach = max(length >> (scale + 2), 1)
            before = np.roll(curve, reach, axis=1)
            after = np.roll(curve, -reach, axis=1)
            chord = after - before
            rise = curve - (before + after) / 2
            arc = abs(after - curve) + abs(curve - before) + 1e-12
            height = abs(rise) / arc * np.sign((chord.conj() * rise).imag)
            waves += [abs(chord) * (length / reach / 8), 2 * np.maximum(height, 0), 2 * np.minimum(height, 0)]
        found = abs(np.fft.rfft(np.stack(waves, axis=1), axis=2)[..., :harmonics]) / length
        return np.asarray(np.sqrt(np.pad(found, [(0, 0), (0, 0), (0, harmonics - found.shape[2])])))

    return grouped_by_length(table, names, (1 + 3 * scales) * harmonics, amplitudes)


def chords_of(table: Table, names: list[str], arcs: int = 6, lengths: int = 8, angles: int = 5) -> Floats:
    """How the chords of a closed curve divide by the arc that they span, their length and their angle to the curve."""

    def histogram(pos: Floats) -> Floats:
        curve = _curve(pos)
        size = pos.shape[1]
        tangents = (np.roll(curve, -1, axis=1) - np.roll(curve, 1, axis=1)).conj()
        tangents /= abs(tangents) + 1e-300
        starts = np.arange(0, size, max(size // 64, 1))
        reaches = np.ceil(((np.arange(3 * arcs) + 0.5) / (3 * arcs)) ** 2 * size / 2).astype(np.intp)
        ends = (starts + reaches[:, None]) % size
        chords = curve[:, ends] - curve[:, None, starts]
        shape = (len(pos), arcs, -1)
        spans = abs(chords) + 1e-300
        # Both ends count, so that a mirror image has the same chords.
        first = (chords * tangents[:, None, starts]).imag / spans
        last = (chords * tangents[:, ends]).imag / spans
        leans = _shared_out(first.reshape(shape), -1, 1, angles) + _shared_out(-last.reshape(shape), -1, 1, angles)
        by_length = _shared_out(np.sqrt(spans).reshape(shape), 0.2, 1.7, lengths)
        return np.asarray(np.sqrt(by_length @ leans.swapaxes(2, 3) / (6 * len(starts))))

    return grouped_by_length(table, names, arcs * lengths * angles, histogram)
