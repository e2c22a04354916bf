# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The source `points`: an unordered set in any dimension, or the ink of an image or of strokes."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import NamedTuple, TypeAlias

from ...core.values import Refusal
from ...numerics.arrays import Floats, np
from ...numerics.offsets import joined_ranges, offsets_of
from ..images import border_of, read_picture
from ..levels import TOKEN_LIMIT, Level, check_finite, read_numbers
from ..segmentation.thresholds import threshold_of
from ..strokes import stroke_points

_GRID = 2**24  # places are whole numbers of these parts of the extent, so that moving a set changes no rounding
_INK_STEPS = 200  # points along the longer side of a drawing that is given as strokes

_Placed: TypeAlias = "tuple[Floats, Floats, float]"  # the points, their normalised places, and the set's radius


class Cloud(NamedTuple):
    dim: int = 2
    size: float = 1
    ink: str = "auto"
    edge: bool = False
    threshold: float | None = None
    max_pixels: int = 50_000_000

    def keys(self) -> tuple[str, ...]:
        return ("points", "image", "strokes") if self.dim == 2 else ("points",)

    def read(self, key: str, given: object, wanted: Container[str]) -> tuple[_Placed, Floats | None]:
        if key == "image":
            points = self._image_ink(given)
        else:
            points = _stroke_ink(given) if key == "strokes" else _listed_cloud(given, self.dim)
        _check_point_count(len(points))
        low = points.min(axis=0)
        extent = float((points.max(axis=0) - low).max())
        tick = extent / _GRID if extent > 1e-100 else 1.0
        ticks = np.rint((points - low) / tick)
        order = np.lexsort(ticks.T)
        points, pos = points[order], ticks[order] - ticks.mean(axis=0)
        radius = math.sqrt(float((pos * pos).sum()) / len(pos))
        pos *= self.size / radius if self.size and radius else tick
        return (points, pos, radius * tick), points.copy() if "raw" in wanted else None

    def level(self, parts: list[_Placed], _wanted: Container[str]) -> Level:
        points, places, radii = zip(*parts)
        sizes = np.array([len(each) for each in points])
        givens = {"point_count": sizes * 1.0, "extent": np.array(radii)}
        return Level(offsets_of(sizes), {"pos": np.concatenate(places)}, givens, np.concatenate(points))

    def _image_ink(self, image: object) -> Floats:
        try:
            picture = read_picture(image, "grey", self.max_pixels)
        except ImportError as error:  # only this record needs Pillow, so the others go on
            raise ValueError(str(error)) from None
        is_ink = picture.grey > (threshold_of(picture.grey).level if self.threshold is None else self.threshold)
        # A shape that is cropped tightly can hold most of the pixels, but seldom most of the border.
        if not picture.is_cutout and (
            self.ink == "dark" or (self.ink == "auto" and border_of(is_ink.view(np.uint8)).mean() >= 0.5)
        ):
            is_ink = ~is_ink
        if self.edge:
            wide = np.pad(is_ink, 1)
            is_ink &= ~(wide[:-2, 1:-1] & wide[2:, 1:-1] & wide[1:-1, :-2] & wide[1:-1, 2:])
        if not len(found := np.flatnonzero(is_ink)):
            raise ValueError("the image has no ink: check `ink` and `threshold`")
        _check_point_count(len(found))
        return np.column_stack(np.divmod(found, is_ink.shape[1])[::-1]).astype(float)


def _check_point_count(count: int) -> None:
    if count > TOKEN_LIMIT:
        raise Refusal("too_large", f"it has {count:,} points, more than the limit of {TOKEN_LIMIT:,}")


def _listed_cloud(given: object, dim: int) -> Floats:
    try:
        points = read_numbers(given, "`points`", f"a list of points with {dim} coordinates each")
    except ValueError:
        for number, point in enumerate(given if isinstance(given, list | tuple) else (), 1):
            if isinstance(point, list | tuple) and len(point) != dim:
                message = f"point {number} has {len(point)} coordinates, not {dim}"
                raise ValueError(f"`points` has mixed dimensions: {message}") from None
        raise
    if not len(points):
        raise ValueError("`points` has no points")
    if points.ndim == dim == 1:
        points = points[:, None]
    if points.ndim != 2:
        raise ValueError(f"`points` must be a list of points with {dim} coordinates each, not {given!r:.40}")
    if points.shape[1] != dim:
        raise ValueError(f"the points have {points.shape[1]} coordinates, but the grammar has `dim={dim}`")
    points = points.astype(float)
    check_finite(points, "`points`", "point")
    return points


def _stroke_ink(given: object) -> Floats:
    """Evenly spaced points on each stroke, so that the pen's speed and direction leave no trace."""
    flat, sizes = stroke_points(given)
    path = np.array(flat).reshape(-1, 2)
    along = np.append(0, (np.hypot(*np.diff(path, axis=0).T) / np.ptp(path, axis=0).max()).cumsum())
    offsets = offsets_of(sizes)
    starts, lengths = along[offsets[:-1]], along[offsets[1:] - 1] - along[offsets[:-1]]
    counts = np.maximum(np.rint(lengths * _INK_STEPS), 1).astype(np.intp)
    _check_point_count(int(counts.sum()))
    places = starts.repeat(counts) + (joined_ranges(0 * counts, counts) + 0.5) * (lengths / counts).repeat(counts)
    return np.column_stack([np.interp(places, along, axis) for axis in path.T])
