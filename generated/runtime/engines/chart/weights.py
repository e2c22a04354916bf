# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The ways to add up derivations, and a class's weights in each of them."""

from __future__ import annotations

import math

from ...core.values import LOG_ZERO, Array
from ...numerics.arrays import np
from ...numerics.semirings import COUNTING, LOG, Endless, Semiring, matrix_closure
from ..forest.earley import Graph, Label
from ..forest.inside import count_derivations, inside_weights, topological_order
from .rules import Binarised

CHART_CHUNK = 1 << 16  # numbers in a temporary array, so that it stays in the cache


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
        self.empty: Array = ring.of(np.array([0.0] + [LOG_ZERO] * (len(form.symbols) - 1)))
        self._sum_empty()
        weights = ring.of(logs)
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
        return matrix_closure(ring, paths[None])[0]

    def _sum_empty(self) -> None:
        """Each symbol's weight over no tokens. Its productions hang from a second node, as `inside_weights` needs."""
        form, graph, size = self.form, Graph(1), len(self.form.symbols)
        graph.edges += [[(graph.join, symbol + size, 0)] for symbol in range(1, size)]
        graph.edges += [[] for _ in range(size)]
        for (head, _, first, second, _), log in zip(form.table.T[form.bare].tolist(), self.logs[form.bare].tolist()):
            graph.edges[head + size].append((Label((), [log]), first, second))
        graph.edges[size] = [(graph.join, symbol, 0) for symbol in range(1, size)]
        logs = inside_weights(graph, topological_order(graph.edges, size), 0, self.ring is not LOG)
        for graph.top in range(1, size):  # noqa: B020
            if logs[graph.top] > LOG_ZERO:
                weight = count_derivations(graph, 0) if self.ring is COUNTING else logs[graph.top]
                self.empty[graph.top] = Endless() if weight == math.inf else weight
