# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Carries weights from the nodes that have read a token, through the silent ones, to those that read next.

The silent arcs have no cycle, so this solves a sparse triangular system. It does so by blocks: the paths inside each
are summed once, into a small dense matrix. A token then costs one product of matrices for each block, across all the
patterns of a batch, and the work is linear in the nodes however long a chain of silent ones is.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ...numerics.arrays import Floats, Integers, np
from ...numerics.semirings import PROBABILITY, Semiring
from .network import Network, entering_arcs, solving_order, without_relays


class _Block(NamedTuple):
    inputs: Integers  # rows
    matrix: Floats  # outputs by inputs
    outputs: slice


class Substitution:
    """It works on an array with a column for each pattern. `size` rows have the weight that enters each of `nodes`.

    As many rows follow, with the weight that leaves those which have read a token. Unless it `keeps_all`, a silent
    node that only its own block needs has no row.
    """

    def __init__(self, network: Network, logs: Floats, semiring: Semiring, block_size: int, keeps_all: bool) -> None:
        self.semiring = semiring
        self._network = network
        self._entering = entering_arcs(network, logs)
        if not keeps_all:
            self._entering = without_relays(network, self._entering)
        order = solving_order(network, self._entering)
        blocks = list(self._cut(order, block_size))
        block_of = {node: number for number, nodes in enumerate(blocks) for node in nodes}
        shared = {source for node in order for source, _ in self._entering[node] if block_of[source] != block_of[node]}
        self.nodes = [node for node in order if keeps_all or node in shared or not network.is_silent(node)]
        self.size = len(self.nodes)
        self.rows = {node: row for row, node in enumerate(self.nodes)}
        self.leaving_rows = {node: row + self.size * (not network.is_silent(node)) for node, row in self.rows.items()}
        self._least_path = 0.0
        self._blocks = [self._block(nodes) for nodes in blocks if not self.rows.keys().isdisjoint(nodes)]

    def _cut(self, order: list[int], block_size: int) -> Iterator[list[int]]:
        """A node with many sources stands apart from those with few, whose rows it would widen."""
        for _, run in groupby(order, lambda node: len(self._entering[node]) > 2 * block_size):
            nodes = list(run)
            yield from (nodes[first : first + block_size] for first in range(0, len(nodes), block_size))

    def _block(self, nodes: list[int]) -> _Block:
        semiring = self.semiring
        inner = {node: i for i, node in enumerate(nodes) if self._network.is_silent(node)}
        arcs = [(i, source, log) for i, node in enumerate(nodes) for source, log in self._entering[node]]
        outer = dict.fromkeys(source for _, source, _ in arcs if source not in inner) or {0: None}
        columns = {source: column for column, source in enumerate(outer)}
        matrix: Floats = np.full((len(nodes), len(columns)), semiring.zero, semiring.dtype)
        least = [0.0] * len(nodes)
        for (i, source, log), weight in zip(arcs, semiring.of(np.array([log for _, _, log in arcs]))):
            least[i] = min(least[i], log + (least[inner[source]] if source in inner else 0.0))
            if source in inner:
                semiring.plus(matrix[i], semiring.times(matrix[inner[source]], weight), out=matrix[i])
            else:
                cell = matrix[i, columns[source] : columns[source] + 1]
                semiring.plus(cell, weight, out=cell)
        self._least_path = min(self._least_path, *least)
        kept = [i for i, node in enumerate(nodes) if node in self.rows]
        first = self.rows[nodes[kept[0]]]
        inputs = np.array([self.leaving_rows[source] for source in columns])
        return _Block(inputs, matrix[kept], slice(first, first + len(kept)))

    def least_weight(self) -> float:
        """Of any path through one block."""
        return math.exp(self._least_path)

    def __call__(self, values: Floats) -> None:
        semiring = self.semiring
        for inputs, matrix, outputs in self._blocks:
            if semiring is PROBABILITY:
                np.dot(matrix, values.take(inputs, axis=0), out=values[outputs])
            else:
                terms = semiring.times(matrix.T[:, :, None], values.take(inputs, axis=0)[:, None])
                values[outputs] = semiring.total(terms)
