# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The stage `faces`: the ends of segments meet in corners, and segments that close a loop become one token."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from ...core.values import Refusal
from ...numerics.arrays import Floats, Integers, np
from ..levels import Level
from .links import agglomerate, near_pairs
from .moments import Chunks, PointSet, principal, upwrite

_SIDEWAYS = 0.4  # an end is more likely to fall short, or overshoot, than to miss to one side
_LOOP_WORK = 2_000  # steps of the search, for each segment


class Faces(NamedTuple):
    gap: float = 0.4
    sides: int = 5
    order: int = 2

    def level(self, below: Level, wanted: Container[str]) -> Level:
        return upwrite(self, "face", below, wanted)

    def chunks(self, own: PointSet) -> Chunks:
        corners = self._corners(own)
        edges: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for segment, (one, other) in enumerate(zip(*corners.reshape(2, -1).tolist())):
            if one != other:
                edges[other][one] = edges[one].setdefault(other, [])
                edges[one][other].append(segment)
        loops = _loops(edges, self.sides, _LOOP_WORK * len(own.n))
        faces = [[s for a, b in zip(loop, loop[1:] + loop[:1]) for s in edges[a][b]] for loop in loops]
        givens = {"face_count": len(faces), "corner_count": float((np.bincount(corners) > 1).sum())}
        # What closes no loop goes up by itself, so that no ink is lost.
        faces += [[loose] for loose in sorted(set(range(len(own.n))).difference(*faces))]
        return Chunks(np.concatenate(faces), np.array([len(face) for face in faces]), givens)

    def _corners(self, own: PointSet) -> Integers:
        """The corner of each first end, then of each second end. An end predicts its corner by a normal density."""
        sd, axes = principal(own.covariances())
        axis, dim = axes[:, :, 0], own.centre.shape[1]
        half, centre = math.sqrt(3) * sd[:, :1] * axis, own.centre - own.centre.mean(axis=0)
        ends, along = np.concatenate([centre - half, centre + half]), axis[:, :, None] * axis[:, None, :]
        precision = np.tile(along + (np.eye(dim) - along) / _SIDEWAYS**2, (2, 1, 1))
        sums = np.concatenate([precision, precision @ ends[:, :, None]], axis=2)
        return agglomerate(sums, near_pairs(ends, 2 * self.gap), _corner_gap, self.gap)


def _corner_gap(one: Floats, other: Floats) -> Floats:
    """The distance between two predictions of a corner, scaled so that for two ends in line it is their gap."""
    first, second = np.linalg.inv(one[:, :, :-1]), np.linalg.inv(other[:, :, :-1])
    offset = first @ one[:, :, -1:] - second @ other[:, :, -1:]
    gaps: Floats = np.sqrt(2 * abs((offset * np.linalg.solve(first + second, offset)).sum(axis=(1, 2))))
    return gaps


def _loops(edges: dict[int, dict[int, list[int]]], most: int, work: int) -> list[list[int]]:
    """The cycles of up to `most` corners that no edge cuts across, each once."""
    loops, paths = [], [[first, second] for first in edges for second in edges[first] if second > first]
    while paths:
        path = paths.pop()
        if (work := work - len(edges[path[-1]])) < 0:
            raise Refusal("too_large", "its segments make too many loops: lower `sides` or `gap` in `faces`")
        for corner in edges[path[-1]]:
            if corner <= path[0] or corner in path or any(corner in edges[inner] for inner in path[1:-1]):
                continue
            if corner in edges[path[0]]:
                loops += [[*path, corner]] * (corner > path[1])
            elif len(path) + 1 < most:
                paths.append([*path, corner])
    return loops
