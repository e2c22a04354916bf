# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `strokes`: a pen's path, brought to one place and size and resampled evenly."""

from __future__ import annotations

from array import array
from collections.abc import Container
from itertools import chain
from typing import Any, NamedTuple

from ..core.values import Array
from ..numerics.arrays import np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level, as_pairs, check_finite, check_token_count, neighbours_of, read_numbers, smoothed

_TICKS = 2**32  # distances are whole numbers of these, so that no rounding depends on the other patterns of a batch
_FLATTEST = 0.05  # a side of the box counts as at least this share of the other


class Strokes(NamedTuple):
    samples: int = 32
    per: str = "point"
    normalize: bool = True
    stretch: float = 0
    upright: float = 0
    smooth: float = 0

    def keys(self) -> tuple[str, ...]:
        return ("strokes",)

    def read(self, value_key: str, given: Any, wanted: Container[str]) -> tuple[Any, Any]:
        flat, sizes = stroke_points(given)
        check_token_count(self.samples * (len(sizes) if self.per == "stroke" else 1))
        raw = np.split(np.array(flat).reshape(-1, 2), np.cumsum(sizes)[:-1]) if "raw" in wanted else None
        return (flat, sizes), raw

    def level(self, parts: list[Any], wanted: Container[str]) -> Level:
        ink = np.frombuffer(b"".join([flat for flat, _ in parts]), complex)
        strokes = offsets_of([size for _, sizes in parts for size in sizes])
        counts = np.array([len(sizes) for _, sizes in parts])
        offsets = strokes[offsets_of(counts)]
        box = _box(ink, offsets)[1]
        longer = np.maximum(box.real, box.imag)
        aspect = np.maximum(box.real, _FLATTEST * longer) / np.maximum(box.imag, _FLATTEST * longer)
        givens = {"stroke_count": counts * 1.0, "aspect": aspect}
        path = self._normalized(ink, offsets)
        pieces = strokes if self.per == "stroke" else offsets
        index, share, lengths = _resampled(path, pieces, self.samples)
        bounds = np.arange(len(pieces)) * self.samples
        following = np.minimum(index + 1, len(path) - 1)
        pos = smoothed(path[index] + share * (path[following] - path[index]), bounds, self.smooth)
        points = as_pairs(ink[index] + share * (ink[following] - ink[index])) if "points" in wanted else None
        if self.per == "stroke":
            columns = {"path": as_pairs(pos).reshape(-1, 2 * self.samples), "length": lengths, "step": lengths}
            columns["pos"] = as_pairs(pos.reshape(-1, self.samples).mean(axis=1))
            return Level(offsets_of(counts), columns, givens, points, members=np.arange(len(pos)), bounds=bounds)
        before, after = neighbours_of(bounds)
        chords, is_down = pos[after] - pos[before], np.ones(len(path))
        is_down[strokes[1:] - 1] = 0
        step = (lengths / (self.samples - 1)).repeat(self.samples)
        columns = {
            "pos": as_pairs(pos),
            "dir": as_pairs(chords / np.maximum(abs(chords), 1e-300)),
            "pen": np.where((share > 0) & (share < 1), is_down[index], 1.0),
            "step": step,
        }
        if "curvature" in wanted:
            # Adding 0 turns -0 into 0, whose angle is not a half turn.
            columns["curvature"] = np.angle((pos[after] - pos) * (pos - pos[before]).conj() + 0) / step
        return Level(bounds, columns, givens, points)

    def _normalized(self, ink: Array, offsets: Array) -> Array:
        sizes, starts = np.diff(offsets), offsets[:-1]
        path = ink - _box(ink, offsets)[0].repeat(sizes) if self.normalize else ink
        if self.upright:
            # The slant is that of the steep parts of the path, whether they go up or down.
            sides = path[neighbours_of(offsets)[1]] - path
            rise = sides.imag * (abs(sides.imag) > abs(sides.real))
            lean = np.add.reduceat(sides.real * np.sign(rise), starts)
            slant = lean / np.maximum(np.add.reduceat(abs(rise), starts), 1e-300)
            path = path - (self.upright * slant).repeat(sizes) * path.imag
        if not self.normalize:
            return path
        centre, box = _box(path, offsets)
        longer, path = np.maximum(box.real, box.imag), path - centre.repeat(sizes)
        for axis, side in (path.real, box.real), (path.imag, box.imag):
            axis /= (longer * np.maximum(side / longer, _FLATTEST) ** self.stretch).repeat(sizes)
        return path


def stroke_points(given: Any) -> tuple[Any, list[int]]:
    """All points as x, y, x, y, ..., and the number in each stroke."""
    try:
        points, sizes = list(chain.from_iterable(given)), list(map(len, given))
        flat = array("d", list(chain.from_iterable(points)))
        is_plain = set(map(type, points)) <= {list, tuple} and set(map(len, points)) == {2} and 0 not in sizes
        is_plain = is_plain and sum(map(abs, flat)) <= 1e100
    except (OverflowError, TypeError):
        is_plain = False
    if not is_plain:
        flat, sizes = _checked_strokes(given)
    if len(flat) == 2:
        raise ValueError("`strokes` has only one point, which has no direction or size")
    x, y = flat[0], flat[1]
    if not any(abs(flat[i] - x) + abs(flat[i + 1] - y) > 1e-100 for i in range(len(flat) - 2, 0, -2)):
        raise ValueError("`strokes` has no size: all its points are at one place")
    return flat, sizes


def _checked_strokes(given: Any) -> tuple[Any, list[int]]:
    if not isinstance(given, list | tuple) and not getattr(given, "ndim", 0):
        raise ValueError(f"`strokes` must be a list of strokes, like [[[x, y], ...], ...], not {given!r:.40}")
    strokes = []
    for number, stroke in enumerate(given, 1):
        points = stroke.tolist() if hasattr(stroke, "tolist") else stroke
        points = read_numbers(points, f"stroke {number}", "a list of [x, y] points")
        if len(points):
            if points.ndim != 2 or points.shape[1] < 2:
                raise ValueError(f"stroke {number} must be a list of [x, y] points, not {stroke!r:.40}")
            strokes.append(points[:, :2].astype(float))  # a time or a pressure may follow
            check_finite(strokes[-1], f"stroke {number}", "point")
    if not strokes:
        raise ValueError("`strokes` has no points")
    return array("d", np.concatenate(strokes).tobytes()), list(map(len, strokes))


def _box(path: Array, offsets: Array) -> tuple[Array, Array]:
    """The centre and the size of each pattern's bounding box."""
    low, high = (
        bound.reduceat(path.real, offsets[:-1]) + 1j * bound.reduceat(path.imag, offsets[:-1])
        for bound in (np.minimum, np.maximum)
    )
    return (low + high) / 2, high - low


def _resampled(path: Array, offsets: Array, samples: int) -> tuple[Array, Array, Array]:
    """Evenly spaced places on each piece, as a point and a share of the way to the next; and each piece's length."""
    sizes, sides = np.diff(offsets), abs(path[neighbours_of(offsets)[1]] - path)
    lengths = np.add.reduceat(sides, offsets[:-1])
    ticks = np.rint(sides / np.maximum(lengths, 1e-300).repeat(sizes) * _TICKS).astype(np.int64)
    along = np.append(0, ticks.cumsum())
    first, last = offsets[:-1].repeat(samples), (offsets[1:] - 1).repeat(samples)
    counts = joined_ranges(np.zeros(len(sizes), np.intp), np.full(len(sizes), samples))
    places = along[first] + (along[last] - along[first]) * counts // (samples - 1)
    index = (along.searchsorted(places, "right") - 1).clip(first, last)
    return index, (places - along[index]) / np.maximum(ticks[index], 1), lengths
