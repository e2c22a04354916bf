# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Finds a picture's frame, such as a scanner's edge, by a Hough transform along each side, and cuts it away."""

from __future__ import annotations

from typing import NamedTuple

from ...numerics.arrays import Booleans, Integers, np
from ..images import Pixels
from .placement import NARROW_FRAME
from .thresholds import pixel_noise

_SAMPLED_COLUMNS = 64
_STEEPEST_SKEW = 0.12
_SHORTEST_WEDGE = 0.25  # the edge of a skewed page leaves the picture part of the way along a side
_FAINTEST_EDGE = 0.08  # of the picture's range


class CroppedPicture(NamedTuple):
    """A part of a picture."""

    grey: Pixels
    left: int = 0
    top: int = 0
    cuts: tuple[float, ...] = (0, 0, 0, 0)  # how deep it was cut at the top, right, bottom and left, as a share


def without_frame(window: CroppedPicture, reach: float) -> CroppedPicture | None:
    """Cuts each side at its outermost straight edge, if there is one within `reach`, a share of the picture."""
    grey = window.grey
    if min(grey.shape) < 12:
        return None
    sample = grey[:: len(grey) // 200 + 1].astype(float)
    least_step = max(_FAINTEST_EDGE * float(np.ptp(sample)), 4 * pixel_noise(sample))
    edges = [_straight_edge(np.rot90(grey, side), reach, least_step) for side in range(4)]
    if all(edge is None for edge in edges):
        return None
    grey = grey.copy()
    margins = [0, 0, 0, 0]
    cuts = list(window.cuts)
    for side, edge in enumerate(edges):
        if edge is not None:
            turned = np.rot90(grey, side)
            margins[side] = int(edge.min())
            cuts[side] += max(float(edge.mean()) - _blur_allowance(turned), 1) / len(turned)
            # What a skewed edge leaves of the frame is painted over with the page beside it.
            wedge = turned[: edge.max()]
            np.copyto(wedge, turned[edge, np.arange(len(edge))], where=np.arange(len(wedge))[:, None] < edge)
    top, right, bottom, left = margins
    inner = grey[top : len(grey) - bottom, left : grey.shape[1] - right]
    return CroppedPicture(inner, window.left + left, window.top + top, tuple(cuts))


def _blur_allowance(grey: Pixels) -> int:
    """In pixels. An edge is looked for, and cut, in steps of so many."""
    return int(max(grey.shape)) // 400 + 1


def _straight_edge(grey: Pixels, reach: float, least_step: float) -> Integers | None:
    """For each column, the first row past a straight edge near the top."""
    height, width = grey.shape
    unit = _blur_allowance(grey)
    support = 0.7 if reach <= NARROW_FRAME else 0.55  # the share of the side; the frame across its ends hides the rest
    depth = max(int(reach * height) // unit, 2) + 2
    if (depth + 3) * unit > height // 2 + 2:
        return None
    columns = np.linspace(0, width - 1, _SAMPLED_COLUMNS).round().astype(int)
    zone = grey[: (depth + 2) * unit, columns].astype(float)
    steps = abs(zone[2 * unit :] - zone[: -2 * unit]) > least_step
    is_edge = np.logical_or.reduce(steps.reshape(depth, unit, -1), axis=1)
    if is_edge.any(axis=0).mean() < _SHORTEST_WEDGE * support:
        return None
    # A line is its row in the middle of the side, and its rise from end to end.
    steepest = min(int(_STEEPEST_SKEW * width / unit), 2 * depth)
    rises = np.array(sorted(range(-steepest, steepest + 1), key=abs))
    shifts = np.outer(rises, np.linspace(-0.5, 0.5, _SAMPLED_COLUMNS)).round().astype(int)
    lowest = -(steepest // 4)
    votes = _line_counts(is_edge, shifts, lowest)
    middles = np.arange(lowest, depth)
    inside = (middles[:, None] + 0.5) / np.maximum(abs(rises), 1e-9) + 0.5
    lengths = inside.clip(0, 1) * _SAMPLED_COLUMNS
    # A wedge has no frame across its ends to excuse a gap.
    needed = np.where(inside < 1, max(support, 0.8), support) * lengths
    is_line = (votes >= needed) & (inside >= _SHORTEST_WEDGE)
    if not is_line.any():
        return None
    is_line &= votes >= 0.75 * votes[is_line].max()
    outermost = int(is_line.any(axis=1).argmax())
    nearby = (votes * is_line)[outermost : outermost + 4]
    rise = int(nearby.sum(axis=0).argmax())
    row = outermost + int(is_line[outermost:, rise].argmax())
    while row + 1 < len(middles) and is_line[row + 1, rise]:  # a shadow fades over several rows
        row += 1
    line = (middles[row] + rises[rise] * np.linspace(-0.5, 0.5, width) + 2 + (rises[rise] != 0)) * unit
    rows: Integers = np.ceil(line).clip(0, height // 2 - 2).astype(np.intp)
    cut = int(rows.mean())
    if cut > NARROW_FRAME * height:  # a wide frame is unlike the page, whereas a long object has the page on both sides
        frame = np.median(grey[:cut, columns])
        page = np.median(grey[cut : 2 * cut, columns])
        if abs(frame - page) < least_step:
            return None
    return rows


def _line_counts(is_edge: Booleans, shifts: Integers, lowest: int) -> Integers:
    """How many edge points lie on each line: by its middle row, counted from `lowest`, and by its row of `shifts`."""
    rows, columns = is_edge.nonzero()
    middles = rows - shifts[:, columns] - lowest
    count = len(is_edge) - lowest
    cells = middles * len(shifts) + np.arange(len(shifts))[:, None]
    return np.bincount(cells[(middles >= 0) & (middles < count)], minlength=count * len(shifts)).reshape(count, -1)
