# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `strokes`: a pen's path, brought to one place and size and resampled evenly."""

from __future__ import annotations

from array import array
from collections.abc import Container, Iterable, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias, cast

from ..numerics.arrays import Complexes, Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .levels import Level, as_pairs, check_finite, check_token_count, neighbours_of, read_numbers, smoothed

_TICKS = 2**32  # distances are whole numbers of these, so that no rounding depends on the other patterns of a batch
_FLATTEST = 0.05  # a side of the box counts as at least this share of the other
_WIDEST_POINT = 4  # x, y, a time and a pressure
_Ink: TypeAlias = "tuple[array[float], list[int]]"  # all points as x, y, x, y, ..., and the number in each stroke


class Strokes(NamedTuple):
    samples: int = 32
    per: str = "point"
    normalize: bool = True
    stretch: float = 0
    upright: float = 0
    smooth: float = 0

    def keys(self) -> tuple[str, ...]:
        return ("strokes",)

    def read(self, value_key: str, given: object, wanted: Container[str]) -> tuple[_Ink, list[Floats] | None]:
        flat, sizes = stroke_points(given)
        check_token_count(self.samples * (len(sizes) if self.per == "stroke" else 1))
        raw = np.split(np.array(flat).reshape(-1, 2), np.cumsum(sizes)[:-1]) if "raw" in wanted else None
        return (flat, sizes), raw

    def level(self, parts: list[_Ink], wanted: Container[str]) -> Level:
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
        chords = pos[after] - pos[before]
        is_down = np.ones(len(path))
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

    def _normalized(self, ink: Complexes, offsets: Integers) -> Complexes:
        sizes = np.diff(offsets)
        starts = offsets[:-1]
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
        longer = np.maximum(box.real, box.imag)
        path = path - centre.repeat(sizes)
        for axis, side in (path.real, box.real), (path.imag, box.imag):
            axis /= (longer * np.maximum(side / longer, _FLATTEST) ** self.stretch).repeat(sizes)
        return path


def stroke_points(given: object) -> _Ink:
    strokes = cast("Sequence[Sequence[Sequence[float]]]", given)  # anything else fails here, and is checked below
    try:
        points = list(chain.from_iterable(strokes))
        sizes = list(map(len, strokes))
        flat = array("d", list(chain.from_iterable(points)))
        is_plain = set(map(type, points)) <= {list, tuple} and set(map(len, points)) == {2} and 0 not in sizes
        is_plain = is_plain and sum(map(abs, flat)) <= 1e100
    except (OverflowError, TypeError):
        is_plain = False
    if not is_plain:
        flat, sizes = _checked_strokes(given)
    if len(flat) == 2:
        raise ValueError("`strokes` has only one point, which has no direction or size")
    x, y = flat[:2]
    if not any(abs(flat[i] - x) + abs(flat[i + 1] - y) > 1e-100 for i in range(len(flat) - 2, 0, -2)):
        raise ValueError("`strokes` has no size: all its points are at one place")
    return flat, sizes


def _checked_strokes(given: object) -> _Ink:
    if not isinstance(given, list | tuple) and not getattr(given, "ndim", 0):
        raise ValueError(f"`strokes` must be a list of strokes, like [[[x, y], ...], ...], not {given!r:.40}")
    matrices: dict[int, Floats] = {}
    for number, stroke in enumerate(cast("Iterable[object]", given), 1):
        listed = stroke.tolist() if hasattr(stroke, "tolist") else stroke
        matrix = read_numbers(listed, f"stroke {number}", "a list of [x, y] points")
        if matrix.size:
            if matrix.ndim != 2:
                raise ValueError(f"stroke {number} must be a list of [x, y] points, not {stroke!r:.40}")
            matrices[number] = matrix.astype(float)
    if not matrices:
        raise ValueError("`strokes` has no points")
    has_axes_in_rows = _has_axes_in_rows(list(matrices.values()))
    strokes = []
    for number, matrix in matrices.items():
        points = (matrix.T if has_axes_in_rows else matrix)[:, :2]  # a time or a pressure may follow
        if points.shape[1] < 2:
            raise ValueError(f"stroke {number} must be a list of [x, y] points, not {matrix.tolist()!r:.40}")
        check_finite(points, f"stroke {number}", "point")
        strokes.append(points)
    return array("d", np.concatenate(strokes).tobytes()), list(map(len, strokes))


def _has_axes_in_rows(strokes: list[Floats]) -> bool:
    """Whether each stroke is [[xs], [ys]], perhaps with times, as in the Quick, Draw! data."""
    heights = {stroke.shape[0] for stroke in strokes}
    widths = {stroke.shape[1] for stroke in strokes}
    if heights not in ({2}, {3}) or widths in ({1}, {2}):
        return False
    if len(widths) == 1 and max(widths) <= _WIDEST_POINT:
        raise ValueError(
            f"the layout of `strokes` is unclear: a stroke may be {max(heights)} points of {max(widths)} numbers, "
            f"or [[xs], [ys]] of {max(widths)} points. Give each point as [x, y]"
        )
    return True


def _box(path: Complexes, offsets: Integers) -> tuple[Complexes, Complexes]:
    """The centre and the size of each pattern's bounding box."""
    starts = offsets[:-1]
    low = np.minimum.reduceat(path.real, starts) + 1j * np.minimum.reduceat(path.imag, starts)
    high = np.maximum.reduceat(path.real, starts) + 1j * np.maximum.reduceat(path.imag, starts)
    return (low + high) / 2, high - low


def _resampled(path: Complexes, offsets: Integers, samples: int) -> tuple[Integers, Floats, Floats]:
    """Evenly spaced places on each piece, as a point and a share of the way to the next; and each piece's length."""
    sizes = np.diff(offsets)
    sides = abs(path[neighbours_of(offsets)[1]] - path)
    lengths = np.add.reduceat(sides, offsets[:-1])
    ticks = np.rint(sides / np.maximum(lengths, 1e-300).repeat(sizes) * _TICKS).astype(np.int64)
    along = np.append(0, ticks.cumsum())
    first = offsets[:-1].repeat(samples)
    last = (offsets[1:] - 1).repeat(samples)
    counts = joined_ranges(np.zeros(len(sizes), np.intp), np.full(len(sizes), samples))
    places = along[first] + (along[last] - along[first]) * counts // (samples - 1)
    index = (along.searchsorted(places, "right") - 1).clip(first, last)
    return index, (places - along[index]) / np.maximum(ticks[index], 1), lengths
