# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The ways to add up derivations, and a class's weights in each of them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.values import LOG_ZERO, Array
from ...numerics.arrays import np
from ..forest.earley import Graph, Label
from ..forest.inside import count_derivations, inside_weights, topological_order
from .rules import Binarised

CHART_CHUNK = 1 << 16  # numbers in a temporary array, so that it stays in the cache


class Semiring(NamedTuple):
    plus: Any
    times: Any
    total: Callable[[Array], Array]  # over the first axis, of terms that it may overwrite
    zero: Any
    one: Any
    dtype: Any
    lift: Callable[[Array], Array]  # from logs
    star: Callable[[Any], Any]  # the sum over any number of turns around a cycle


class Endless:
    """An infinite count. Unlike `math.inf`, it gives 0 times 0, and meets integers of any size."""

    def __add__(self, other: Any) -> Any:
        return self

    def __mul__(self, other: Any) -> Any:
        return self if other else 0

    __radd__, __rmul__ = __add__, __mul__


def _log_total(terms: Array) -> Array:
    """Several times faster than `logaddexp.reduce`."""
    top = terms.max(axis=0, initial=-1e308)
    return top + np.log(np.exp(np.subtract(terms, top, out=terms), out=terms).sum(axis=0))


def _log_star(log: float) -> float:
    """Nothing leaves a cycle of probability 1, so its sum is never used."""
    return -math.log(-math.expm1(log)) if log < 0 else 0.0


def _ones(logs: Array) -> Array:
    return np.where(logs > LOG_ZERO, 1, 0).astype(object)


LOG_SUMS = Semiring(np.logaddexp, np.add, _log_total, LOG_ZERO, 0.0, float, np.asarray, _log_star)
MAXIMA = Semiring(np.maximum, np.add, np.maximum.reduce, LOG_ZERO, 0.0, float, np.asarray, lambda _: 0.0)
COUNTS = Semiring(np.add, np.multiply, np.add.reduce, 0, 1, object, _ones, lambda count: Endless() if count else 1)


class _SparseMatrix:
    def __init__(self, ring: Semiring, dense: Array) -> None:
        self.ring, self.dense = ring, dense
        rows, self.columns = np.nonzero(dense != ring.zero)
        self.values = dense[rows, self.columns]
        self.rows, self.starts = np.unique(rows, return_index=True)

    def add_product(self, other: Array, out: Array) -> None:
        ring, step = self.ring, CHART_CHUNK // (len(self.values) + 1) + 1
        for i in range(0, other.shape[1] if len(self.values) else 0, step):
            terms = other[:, i : i + step].T.take(self.columns, axis=1)
            sums = ring.plus.reduceat(ring.times(terms, self.values, out=terms), self.starts, axis=1)
            out[self.rows, i : i + step] = ring.plus(out[self.rows, i : i + step], sums.T)


class ChartWeights:
    """For each shape, a matrix from its bodies to the symbols. Unary chains and empty siblings are folded into it."""

    def __init__(self, form: Binarised, ring: Semiring, logs: Array) -> None:
        self.form, self.ring, self.logs = form, ring, logs
        self.empty: Array = ring.lift(np.array([0.0] + [LOG_ZERO] * (len(form.symbols) - 1)))
        self._sum_empty()
        weights = ring.lift(logs)
        self.chains = _SparseMatrix(ring, self._chains(weights))
        self.matrices = []
        for shape in form.shapes:
            direct, folded = np.full((2, len(form.symbols), shape.bodies.shape[1]), ring.zero, ring.dtype)
            ring.plus.at(direct, (form.head[shape.productions], shape.body_of), weights[shape.productions])
            self.chains.add_product(direct, folded)
            self.matrices.append(_SparseMatrix(ring, folded))

    def _chains(self, weights: Array) -> Array:
        """The weight with which each symbol derives each other one over the same span, by Kleene's algorithm."""
        ring, size = self.ring, len(self.form.symbols)
        head, _, first, second, _ = self.form.table[:, self.form.bare]
        paths = np.full((size, size), ring.zero, ring.dtype)
        for child, sibling in (first, second), (second, first):
            ring.plus.at(paths, (head, child), ring.times(weights[self.form.bare], self.empty[sibling]))
        paths[:, 0] = ring.zero
        for via in range(size):
            into, out = np.flatnonzero(paths[:, via] != ring.zero)[:, None], np.flatnonzero(paths[via] != ring.zero)
            through = ring.times(ring.times(paths[into, via], ring.star(paths[via, via])), paths[via, out])
            paths[into, out] = ring.plus(paths[into, out], through)
        np.fill_diagonal(paths, ring.plus(paths.diagonal(), ring.one))
        return paths

    def _sum_empty(self) -> None:
        """Each symbol's weight over no tokens. Its productions hang from a second node, as `inside_weights` needs."""
        form, graph, size = self.form, Graph(1), len(self.form.symbols)
        graph.edges += [[(graph.join, symbol + size, 0)] for symbol in range(1, size)]
        graph.edges += [[] for _ in range(size)]
        for (head, _, first, second, _), log in zip(form.table.T[form.bare].tolist(), self.logs[form.bare].tolist()):
            graph.edges[head + size].append((Label((), [log]), first, second))
        graph.edges[size] = [(graph.join, symbol, 0) for symbol in range(1, size)]
        logs = inside_weights(graph, topological_order(graph.edges, size), 0, self.ring is not LOG_SUMS)
        for graph.top in range(1, size):  # noqa: B020
            if logs[graph.top] > LOG_ZERO:
                weight = count_derivations(graph, 0) if self.ring is COUNTS else logs[graph.top]
                self.empty[graph.top] = Endless() if weight == math.inf else weight
