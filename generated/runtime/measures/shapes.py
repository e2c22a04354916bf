# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Summaries of the curve that the tokens' `pos` draws."""

from __future__ import annotations

import math
from typing import Any

from ..core.values import Array
from ..numerics.arrays import np
from .waves import grouped_by_length


def _curve(pos: Array) -> Array:
    """As x + iy, about its centre, at a root-mean-square radius of 1."""
    curve = pos[..., 0] + 1j * pos[..., 1]
    curve = curve - curve.mean(axis=1, keepdims=True)
    return curve / np.maximum(np.sqrt((abs(curve) ** 2).mean(axis=1, keepdims=True)), 1e-300)


def _shared_out(values: Array, low: float, high: float, bins: int) -> Array:
    """Divides each value between the two nearest of some evenly spaced bins, which make a new axis before the last."""
    places = ((values - low) * ((bins - 1) / (high - low))).clip(0, bins - 1)
    shares = abs(places[..., None, :] - np.arange(bins)[:, None])
    return np.maximum(np.subtract(1, shares, out=shares), 0, out=shares)


def _pieces_of_path(pos: Array, pen: Array) -> tuple[Array, Array, Array]:
    """The middle of each straight piece, its way from end to end, and whether it is ink."""
    path = pos[..., 0] + 1j * pos[..., 1]
    return (path[:, 1:] + path[:, :-1]) / 2, np.diff(path, axis=1), pen[:, 1:, 0] * pen[:, :-1, 0]


def _pieces_of_strokes(path: Array) -> tuple[Array, Array, Array]:
    middles, sides, down = _pieces_of_path(points := path.reshape(len(path), -1, 2), np.ones(points.shape))
    down[:, path.shape[2] // 2 - 1 :: path.shape[2] // 2] = 0
    return middles, sides, down


def _pieces_of_chunks(pos: Array, axis: Array, length: Array) -> tuple[Array, Array, Array]:
    """A chunk may be long, so it is cut in five."""
    ways = (axis[..., :1] + 1j * axis[..., 1:]) * length / 5
    middles = (pos[..., :1] + 1j * pos[..., 1:] + ways * np.arange(-2, 3)).reshape(len(pos), -1)
    return middles, ways.repeat(5, axis=2).reshape(middles.shape), np.ones(middles.shape)


def directions_of(
    table: Any, names: list[str], cells: int = 6, headings: int = 8, signed: bool = True, air: float = 0.25
) -> Array:
    """How much of the path runs in each heading, near each cell of a grid that is laid over the ink's spread."""
    pieces: Any = {"pen": _pieces_of_path, "path": _pieces_of_strokes, "length": _pieces_of_chunks}[names[-1]]

    def ink_map(*attributes: Array) -> Array:
        middles, sides, down = pieces(*attributes)
        ink = abs(sides) * (down + 1e-6)
        ink /= np.maximum(ink.sum(axis=1, keepdims=True), 1e-300)
        middles -= (ink * middles).sum(axis=1, keepdims=True)
        x, y = (np.sqrt((ink * axis**2).sum(axis=1, keepdims=True)) + 1e-12 for axis in (middles.real, middles.imag))
        # The narrow side is widened only in part, since a line and a ring differ in it.
        wide = np.maximum(x, y)
        x, y = wide * (x / wide) ** 0.6, wide * (y / wide) ** 0.6
        sides = sides.real / x + 1j * sides.imag / y
        turn = np.angle(sides) * (headings / math.pi / (1 + signed))
        gaps = abs((turn[..., None] - np.arange(headings) + headings / 2) % headings - headings / 2)
        weights = abs(sides) * (down + air * (1 - down))
        shares = np.maximum(1 - gaps, 0) * (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))[..., None]
        grid = np.arange(cells) - (cells - 1) / 2
        across, along = (
            np.exp(-1.4 * ((axis * (cells / 3.8))[..., None] - grid) ** 2)
            for axis in (middles.real / x, middles.imag / y)
        )
        near = (along[..., None] * across[..., None, :]).reshape(*sides.shape, cells * cells)
        return np.sqrt(shares.transpose(0, 2, 1) @ near)

    return grouped_by_length(table, names, headings * cells * cells, ink_map)


def outline_of(table: Any, names: list[str], scales: int = 6, harmonics: int = 12) -> Array:
    """Of a closed curve, whatever its place, size, turn, start and handedness.

    At each point: its distance from the centre, and for chords that span a half, a quarter, ... of the curve, their
    length and its height above them. Each of these is a wave around the curve, of which the amplitudes are kept.
    """

    def amplitudes(pos: Array) -> Array:
        curve = _curve(pos)
        length, waves = curve.shape[1], [abs(curve)]
        for scale in range(scales):
            reach = max(length >> (scale + 2), 1)
            before, after = np.roll(curve, reach, axis=1), np.roll(curve, -reach, axis=1)
            chord, rise = after - before, curve - (before + after) / 2
            arc = abs(after - curve) + abs(curve - before) + 1e-12
            height = abs(rise) / arc * np.sign((chord.conj() * rise).imag)
            waves += [abs(chord) * (length / reach / 8), 2 * np.maximum(height, 0), 2 * np.minimum(height, 0)]
        found = abs(np.fft.rfft(np.stack(waves, axis=1), axis=2)[..., :harmonics]) / length
        return np.sqrt(np.pad(found, [(0, 0), (0, 0), (0, harmonics - found.shape[2])]))

    return grouped_by_length(table, names, (1 + 3 * scales) * harmonics, amplitudes)


def chords_of(table: Any, names: list[str], arcs: int = 6, lengths: int = 8, angles: int = 5) -> Array:
    """How the chords of a closed curve divide by the arc that they span, their length and their angle to the curve."""

    def histogram(pos: Array) -> Array:
        curve, size = _curve(pos), pos.shape[1]
        tangents = (np.roll(curve, -1, axis=1) - np.roll(curve, 1, axis=1)).conj()
        tangents /= abs(tangents) + 1e-300
        starts = np.arange(0, size, max(size // 64, 1))
        reaches = np.ceil(((np.arange(3 * arcs) + 0.5) / (3 * arcs)) ** 2 * size / 2).astype(np.intp)
        ends = (starts + reaches[:, None]) % size
        chords, shape = curve[:, ends] - curve[:, None, starts], (len(pos), arcs, -1)
        spans = abs(chords) + 1e-300
        # Both ends count, so that a mirror image has the same chords.
        first, last = (chords * tangents[:, None, starts]).imag / spans, (chords * tangents[:, ends]).imag / spans
        leans = _shared_out(first.reshape(shape), -1, 1, angles) + _shared_out(-last.reshape(shape), -1, 1, angles)
        by_length = _shared_out(np.sqrt(spans).reshape(shape), 0.2, 1.7, lengths)
        return np.sqrt(by_length @ leans.swapaxes(2, 3) / (6 * len(starts)))

    return grouped_by_length(table, names, arcs * lengths * angles, histogram)
