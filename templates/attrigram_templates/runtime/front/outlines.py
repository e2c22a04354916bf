"""The objects in a picture, as closed sub-pixel boundaries. Pixel (row, column) is the point (column, row)."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..core.values import Array
from ..numerics.arrays import np
from .images import Picture, border_of, import_library, threshold_of

_MOST_EDGES = 0.2  # in a picture of noise, more than this share of the pixels are at an edge


class Outline(NamedTuple):
    path: Array  # as x + iy, clockwise on the screen; the last point is the first
    area: float  # within the path, holes included
    hole_area: float
    picture: Picture


def outlines_of(
    picture: Picture, threshold: float | None, shade: str, min_area: float, coarse: int = 0
) -> list[Outline]:
    """Every object that is no speck. One that touches the picture's border is closed along it."""
    grey = picture.grey
    level = 0.5 if picture.is_cutout else threshold_of(grey, coarse) if threshold is None else threshold
    is_whole = grey.dtype.kind != "f"
    if is_whole and level % 1 == 0:
        level += 1e-3  # a boundary through pixel centres would repeat its points
    mask = grey > (math.floor(level) if is_whole else level)
    if picture.is_cutout or shade != "auto":
        sign = 1 if picture.is_cutout or shade == "light" else -1
    else:
        border = border_of(mask)
        sign = 1 if 2 * np.count_nonzero(border) < len(border) else -1
    mask = mask if sign > 0 else ~mask
    rows = mask.any(axis=1).nonzero()[0]
    if not len(rows):
        raise ValueError(f"the image is blank: no pixel is {'above' if sign > 0 else 'below'} the threshold {level:g}")
    # Tracing costs time for each pixel, so it is kept to the box that holds the objects.
    columns = mask[rows[0] : rows[-1] + 1].any(axis=0).nonzero()[0]
    factor = max(min(int(max(np.ptp(rows), np.ptp(columns))) // coarse, min(grey.shape) // 4), 1) if coarse else 1
    top, bottom = max(int(rows[0]) - factor, 0), int(rows[-1]) + 2 * factor
    left, right = max(int(columns[0]) - factor, 0), int(columns[-1]) + 2 * factor
    mask = mask[top:bottom, left:right]
    if mask.size > 1000 and np.count_nonzero(mask[1:] != mask[:-1]) > _MOST_EDGES * grey.size:
        raise ValueError("the image is blank: it shows only noise")
    level -= sign * 1e-4 * (factor > 1 and is_whole)  # a block that is just half full belongs to the object
    path, starts, firsts = _trace(_reduced(grey[top:bottom, left:right], factor), sign, level)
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
        raise ValueError(f"the image is blank: it has only specks, of less than `min_area` ({min_area:g} pixels)")
    return found


def _reduced(grey: Array, factor: int) -> Array:
    """The means of square blocks."""
    for _ in range(2 if factor > 1 else 0):
        whole = len(grey) // factor * factor
        total = grey[:whole:factor].astype(np.float32 if grey.itemsize < 4 else float)
        for first in range(1, factor):
            total += grey[first:whole:factor]
        grey = total.T / factor
    return grey


def _trace(grey: Array, sign: int, level: float) -> tuple[Array, Array, list[int]]:
    """Marching squares: all points, where each boundary starts, and which are outer ones. Their holes follow them."""
    x, y, heights = np.empty((3, *grey.shape))  # as one block, which the allocator keeps for the next picture
    np.multiply(grey, float(sign), out=heights, dtype=float)
    x[:], y[:] = np.arange(x.shape[1]), np.arange(x.shape[0])[:, None]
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
        raise ValueError("the image is blank: every pixel is at or past the threshold")
    return points.view(complex)[:, 0], starts, firsts.tolist()


def centre_and_axes(outline: Outline) -> tuple[complex, float, float]:
    """The centre, and the axes of the ellipse that has the same second moments. Holes count as filled."""
    path = outline.path - outline.path[0]
    a, b = path[:-1], path[1:]
    # Sums over the triangles that each side makes with the first point.
    product, both = a.conj() * b, a + b
    weights = product.imag / (2 * outline.area)
    centre = complex(weights @ both) / 3
    spread = float(weights @ (abs(both) ** 2 - product.real)) / 6 - abs(centre) ** 2
    stretch = abs(complex(weights @ (both * both - a * b)) / 6 - centre**2)
    major, minor = math.sqrt(8 * max(spread + stretch, 0)), math.sqrt(8 * max(spread - stretch, 0))
    return centre + complex(outline.path[0]), major, minor
