# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The stage `link`: neighbours that predict each other become one segment."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from typing import NamedTuple

from ...numerics.arrays import Floats, Integers, np, spatial
from ..levels import Level
from .moments import Chunks, PointSet, chunks_of, upwrite

_NEIGHBOURS = 12
_SURPRISE_STEPS = 16  # surprises closer than one of these parts of the threshold count as equal


def near_pairs(places: Floats, reach: float) -> Integers:
    """Two rows: each place, and one of its nearest within reach."""
    found = np.asarray(spatial.KDTree(places).query(places, _NEIGHBOURS + 1, distance_upper_bound=reach)[1])
    rows, ranks = (found < len(places)).nonzero()
    return np.array([rows, found[rows, ranks]])


def agglomerate(
    sums: Floats, pairs: Integers, surprise: Callable[[Floats, Floats], Floats], threshold: float
) -> Integers:
    """Each item's group. In every round, neighbouring groups that are each other's best match join and add their sums.

    Whole groups are judged, not only the two items that touch, so a chain of small bends cannot turn a corner.
    """
    size, sums = len(sums), sums.copy()
    owners = np.arange(size)
    costs, is_changed = np.zeros(pairs.shape[1]), np.ones(size, bool)
    while True:
        keys, kept = np.unique(pairs.min(axis=0) * size + pairs.max(axis=0), return_index=True)
        kept = kept[keys // size != keys % size]
        pairs, costs = np.sort(pairs[:, kept], axis=0), costs[kept]
        stale = is_changed[pairs].any(axis=0)
        costs[stale] = surprise(sums[pairs[0, stale]], sums[pairs[1, stale]])
        if not len(able := np.flatnonzero(costs <= threshold)):
            return owners
        # Near ties are broken by a hash: in order, an even line would gain only one pair a round.
        scrambled = (pairs[0, able] * 2654435761 + pairs[1, able] * 40503) % 65521
        able = able[np.lexsort((scrambled, np.floor(costs[able] / threshold * _SURPRISE_STEPS)))]
        ranks, best = np.arange(len(able)), np.full(size, len(able))
        for side in pairs[:, able]:
            np.minimum.at(best, side, ranks)
        keeps, goes = pairs[:, able[(best[pairs[:, able]] == ranks).all(axis=0)]]
        sums[keeps] += sums[goes]
        renamed, is_changed = np.arange(size), np.zeros(size, bool)
        renamed[goes], is_changed[keeps] = keeps, True
        owners, pairs = renamed[owners], renamed[pairs]


def _from_sums(sums: Floats) -> tuple[Floats, Floats]:
    """Centres and covariances, from the sums of the outer products of (1, x)."""
    means = sums / sums[:, :1, :1]
    return means[:, 0, 1:], means[:, 1:, 1:] - means[:, 1:, :1] * means[:, :1, 1:]


class Link(NamedTuple):
    spread: float = 0.025
    bend: float = 0
    threshold: float = 2
    reach: float = 3
    shortest: float = 0
    order: int = 2

    def level(self, below: Level, wanted: Container[str]) -> Level:
        return upwrite(self, "segment", below, wanted)

    def chunks(self, own: PointSet) -> Chunks:
        places = own.centre - own.centre.mean(axis=0)
        lifted = np.column_stack([np.ones(len(places)), places])
        sums = lifted[:, :, None] * lifted[:, None, :]
        sums[:, 1:, 1:] += own.covariances()
        sums *= own.n[:, None, None]
        # Repeated places are neighbours already, and would crowd out all others.
        distinct, firsts, copies = np.unique(places, axis=0, return_index=True, return_inverse=True)
        merged = np.zeros((len(distinct), *sums.shape[1:]))
        np.add.at(merged, copies := copies.ravel(), sums)
        spacing = float(np.median(spatial.KDTree(distinct).query(distinct, [2])[0])) if len(firsts) > 1 else 1.0
        pairs = near_pairs(distinct, self.reach * spacing * (1 + 1e-6))
        tokens, sizes, _ = chunks_of(agglomerate(merged, pairs, self._surprise, self.threshold)[copies])
        cov = _from_sums(np.add.reduceat(sums[tokens], sizes.cumsum() - sizes))[1]
        lengths = np.sqrt(12 * abs(np.linalg.eigvalsh(cov)[:, -1]))
        kept = lengths >= min(self.shortest, lengths.max())
        return Chunks(tokens[kept.repeat(sizes)], sizes[kept], {})

    def _surprise(self, one: Floats, other: Floats) -> Floats:
        """How far the worse of the two strays from their common line, beyond its own width, in standard deviations."""
        centre, cov = _from_sums(one + other)
        variances, axes = np.linalg.eigh(cov)
        axis, worst = axes[:, :, -1], np.zeros(len(one))
        for own_centre, own_cov in _from_sums(one), _from_sums(other):
            offset = own_centre - centre
            aside = (offset * offset).sum(axis=1) - (offset * axis).sum(axis=1) ** 2
            askew = np.linalg.eigvalsh(own_cov)[:, -1] - np.einsum("ij,ijk,ik->i", axis, own_cov, axis)
            worst = np.maximum(worst, aside + askew)
        surprises: Floats = np.sqrt(worst) / np.hypot(
            self.spread, self.bend * math.sqrt(12) * np.sqrt(abs(variances[:, -1]))
        )
        return surprises
