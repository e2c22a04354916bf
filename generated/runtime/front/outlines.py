# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The objects in a picture, as closed sub-pixel boundaries. Pixel (row, column) is the point (column, row)."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..numerics.arrays import Complexes, Integers, np
from .images import BlankImage, Picture, Pixels, import_library

_MOST_EDGES = 0.2  # in a picture of noise, more than this share of the pixels are at an edge
_LEAST_KEPT = 0.7  # of the objects' pixels, when a picture is reduced


class Outline(NamedTuple):
    path: Complexes  # as x + iy, clockwise on the screen; the last point is the first
    area: float  # within the path, holes included
    hole_area: float
    picture: Picture

    def moved(self, offset: complex) -> Outline:
        return self._replace(path=self.path + offset)


def outlines_of(picture: Picture, grey: Pixels, level: float, sign: int, min_area: float, coarse: int) -> list[Outline]:
    """The regions of `grey` above the level, or below it if `sign` is -1, but for specks. The border closes them."""
    is_whole = grey.dtype.kind != "f"
    if is_whole and level % 1 == 0:
        level += 1e-3  # a boundary through pixel centres would repeat its points
    bound = math.floor(level) if is_whole else level
    mask = grey > bound if sign > 0 else grey <= bound
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        raise BlankImage(f"no pixel is {'above' if sign > 0 else 'below'} the threshold {level:g}")
    # Tracing costs time for each pixel, so it is kept to the box that holds the objects.
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    factor = max(min(int(max(np.ptp(rows), np.ptp(columns))) // coarse, min(grey.shape) // 4), 1) if coarse else 1
    top = max(int(rows[0]) - factor, 0)
    bottom = int(rows[-1]) + 2 * factor
    left = max(int(columns[0]) - factor, 0)
    right = int(columns[-1]) + 2 * factor
    mask = mask[top:bottom, left:right]
    most_edges = _MOST_EDGES * grey.size
    if mask.size > max(most_edges, 1000) and np.count_nonzero(mask[1:] != mask[:-1]) > most_edges:
        raise BlankImage("it shows only noise")
    blocks = _reduced(grey[top:bottom, left:right], factor)
    if factor > 1:
        filled = np.count_nonzero(blocks >= level if sign > 0 else blocks <= level) * factor**2
        if filled < _LEAST_KEPT * np.count_nonzero(mask):  # the objects are thin lines, which the blocks lose
            return outlines_of(picture, grey, level, sign, min_area, 0)
        level -= sign * 1e-4 * is_whole  # a block that is just half full belongs to the object
    path, starts, firsts = _trace(blocks, sign, level)
    path = path * factor + complex(left, top) + (factor - 1) * (0.5 + 0.5j)
    crossed = (path[:-1].conj() * path[1:]).imag
    crossed[starts[1:-1] - 1] = 0  # the steps from one boundary to the next
    areas = (np.add.reduceat(crossed, starts[:-1]) / 2).tolist()
    found = [
        Outline(path[starts[first] : starts[first + 1]], areas[first], abs(sum(areas[first + 1 : past])), picture)
        for first, past in zip(firsts, firsts[1:])
        if areas[first] >= max(min_area, 1e-6)
    ]
    if not found:
        raise BlankImage(f"it has only specks, of less than `min_area` ({min_area:g} pixels)")
    return found


def _reduced(grey: Pixels, factor: int) -> Pixels:
    """The means of square blocks."""
    for _ in range(2 if factor > 1 else 0):
        whole = len(grey) // factor * factor
        total = grey[:whole:factor].astype(np.float32 if grey.itemsize < 4 else float)
        for first in range(1, factor):
            total += grey[first:whole:factor]
        grey = total.T / factor
    return grey


def _trace(grey: Pixels, sign: int, level: float) -> tuple[Complexes, Integers, list[int]]:
    """Marching squares: all points, where each boundary starts, and which are outer ones. Their holes follow them."""
    x, y, heights = np.empty((3, *grey.shape))  # as one block, which the allocator keeps for the next picture
    np.multiply(grey, float(sign), out=heights, dtype=float)
    x[:] = np.arange(x.shape[1])
    y[:] = np.arange(x.shape[0])[:, None]
    contourpy = import_library("contourpy", "contourpy")
    # The class itself: on a small object, `contour_generator` spends longer on its checks than on tracing.
    tracer = contourpy.SerialContourGenerator(
        x,
        y,
        heights,
        None,
        corner_mask=False,
        line_type=contourpy.LineType.Separate,
        fill_type=contourpy.FillType.ChunkCombinedOffsetOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )
    (points,), (starts,), (firsts,) = tracer.filled(sign * level, math.inf)
    if points is None:
        raise BlankImage("every pixel is at or past the threshold")
    return points.view(complex)[:, 0], starts, firsts.tolist()


def centre_and_axes(outline: Outline) -> tuple[complex, float, float]:
    """The centre, and the axes of the ellipse that has the same second moments. Holes count as filled."""
    path = outline.path - outline.path[0]
    a = path[:-1]
    b = path[1:]
    # Sums over the triangles that each side makes with the first point.
    product = a.conj() * b
    both = a + b
    weights = product.imag / (2 * outline.area)
    centre = complex(weights @ both) / 3
    spread = float(weights @ (abs(both) ** 2 - product.real)) / 6 - abs(centre) ** 2
    stretch = abs(complex(weights @ (both * both - a * b)) / 6 - centre**2)
    major = math.sqrt(8 * max(spread + stretch, 0))
    minor = math.sqrt(8 * max(spread - stretch, 0))
    return centre + complex(outline.path[0]), major, minor
