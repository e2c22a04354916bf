# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The inside-outside algorithm over the forests of many patterns at once, a level at a time, in NumPy."""

from __future__ import annotations

from typing import NamedTuple

from ...core.decision import TIE
from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, Integers, np
from ...numerics.newton import least_solution, spread
from .graph import Graph

_LARGEST_DENSE_LEVEL = 120  # nodes in cycles; with more, a sparse solver is faster


def levels_of(graph: Graph) -> dict[int, int]:
    """For each node that the top reaches, children first. They are on lower levels, except within an odd one."""
    levels = {0: 0}
    for component in graph.order():
        below = [levels.get(child, 0) for node in component for edge in graph.edges[node] for child in edge[1:]]
        level = max(below, default=0) // 2 * 2 + 2 + (len(component) > 1)
        for node in component:
            levels[node] = level
    return levels


class _ForestLevel(NamedTuple):
    edges: slice
    heads: Integers
    starts: Integers
    sizes: Integers
    inner: Integers | None  # with cycles: each edge's head and children as places in `heads`, or one past them


class Inside(NamedTuple):
    logs: Floats  # of each node
    shares: Floats  # of each edge, in the weight of its head


class Forests:
    """`edges` has rows of head, label and two children; node 0 stands for no child. `levels` are those of the nodes."""

    def __init__(self, edges: Integers, levels: Integers, tops: Integers) -> None:
        self.size = len(levels)
        self.tops = tops
        order = np.lexsort((edges[:, 0], levels[edges[:, 0]]))
        table = np.ascontiguousarray(edges[order].T)
        self.head, self.label, self.left, self.right = table
        depths, bounds = np.unique(levels[self.head], return_index=True)
        self.levels = []
        for depth, start, end in zip(depths, bounds, [*bounds[1:], len(order)]):
            heads, starts, sizes = np.unique(self.head[start:end], return_index=True, return_counts=True)
            inner = None
            if depth % 2:
                nodes = table[[0, 2, 3], start:end]
                inner = np.where(levels[nodes] == depth, np.searchsorted(heads, nodes), len(heads))
            self.levels.append(_ForestLevel(slice(start, end), heads, starts, sizes, inner))

    def inside(self, labels: Floats) -> Inside:
        """From the log of each label. A log of zero masks the derivations that have it."""
        logs = np.full(self.size, LOG_ZERO)
        logs[0] = 0.0
        shares = np.empty(len(self.label))
        for level in self.levels:
            if level.inner is not None:
                self._sum_cycles(level, level.inner, labels, logs)
            logs[level.heads], shares[level.edges] = self._sum(level, self._terms(level, labels, logs))
        return Inside(logs, shares)

    def _terms(self, level: _ForestLevel, labels: Floats, logs: Floats) -> Floats:
        terms: Floats = labels[self.label[level.edges]] + logs[self.left[level.edges]] + logs[self.right[level.edges]]
        return terms

    @staticmethod
    def _sum(level: _ForestLevel, terms: Floats) -> tuple[Floats, Floats | float]:
        """The log weight of each node of a level, and each edge's share of it."""
        if len(terms) == len(level.heads):
            return terms, 1.0
        peaks = np.maximum.reduceat(terms, level.starts)
        terms = np.exp(terms - np.repeat(np.where(peaks > LOG_ZERO, peaks, 0.0), level.sizes))
        totals = np.maximum(np.add.reduceat(terms, level.starts), 1.0)
        return peaks + np.log(totals), terms / np.repeat(totals, level.sizes)

    def _sum_cycles(self, level: _ForestLevel, inner: Integers, labels: Floats, logs: Floats) -> None:
        """Newton's method, with each node in units of its best derivation, so that none underflows."""
        for _ in range(len(level.heads) + 1):
            terms = self._terms(level, labels, logs)
            best = np.maximum.reduceat(terms, level.starts)
            if (best <= logs[level.heads]).all():
                break
            logs[level.heads] = best
        is_alive = best > LOG_ZERO
        weights = np.exp(terms - np.where(is_alive, best, 0.0)[inner[0]])
        solution = least_solution(inner[0], weights, inner[1:], is_alive.astype(float), _LARGEST_DENSE_LEVEL)
        logs[level.heads] += np.log(np.maximum(solution, 1.0))

    def outside(self, inside: Inside, weights: Floats, one_rotation: bool = False) -> Floats:
        """The expected uses of each edge, times its pattern's weight. `one_rotation` keeps the first of the best."""
        shares = inside.shares.copy() if one_rotation else inside.shares
        for top in self.tops[weights != 0] if one_rotation else ():
            edges = np.flatnonzero(self.head == top)
            if len(edges):
                shares[edges] = edges == edges[np.argmax(shares[edges] >= shares[edges].max() * (1 - TIE))]
        waiting = np.zeros(self.size)
        waiting[self.tops] = np.where(inside.logs[self.tops] > LOG_ZERO, weights, 0.0)
        uses = np.empty(len(self.label))
        for level in reversed(self.levels):
            arrived = waiting[level.heads]
            if level.inner is not None:
                sides, edges = np.nonzero(level.inner[1:] < len(arrived))
                children = level.inner[sides + 1, edges]
                own = shares[level.edges][edges]
                arrived = spread(children, level.inner[0, edges], own, arrived, _LARGEST_DENSE_LEVEL)
            uses[level.edges] = flows = np.repeat(arrived, level.sizes) * shares[level.edges]
            np.add.at(waiting, self.left[level.edges], flows)
            np.add.at(waiting, self.right[level.edges], flows)
        return uses
