"""Inside and outside passes over the forests of many patterns at once, a level at a time.

A pattern is parsed once, since its forest does not depend on the numbers. A single parse is a forest of one edge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from attrigram.learn.corpus import Corpus, Passes, Slot, Source, sites_by_owner
from attrigram.learn.points import Array, Nodes, Patterns
from attrigram.model.grammar import ROOT, Grammar

SLOTS = 0
"""The kind of factor that is a slot. Every other kind stands for an `Owner`."""
_MOST_ROUNDS = 2000


class Owner(NamedTuple):
    name: str
    substituted: bool = False


@dataclass(eq=False)
class Forest:
    """Node 0 stands for no child, and the last node is the top."""

    edges: Array
    """Rows of head, label and two children."""
    levels: Array
    """A node's children are on lower levels, except within an odd level, which holds cycles."""
    factors: Array
    """Rows of label, kind and index: of a slot, of a token, or into `rows`."""
    labels: int
    rows: dict[int, list[dict[str, Any]]]
    """By kind, the scored attributes of nodes that are not tokens."""


class _Level(NamedTuple):
    edges: slice
    heads: Array
    starts: Array
    sizes: Array
    has_cycles: bool


class ForestCorpus(Corpus):
    def __init__(
        self,
        grammar: Grammar,
        patterns: Patterns,
        forests: list[Forest],
        slots: Sequence[Slot],
        owners: Sequence[Owner],
    ) -> None:
        self.patterns, self.slots, self.is_cyclic = patterns, list(slots), grammar.cyclic
        nodes = np.cumsum([0, *(len(forest.levels) - 1 for forest in forests)])
        self.first_labels = np.cumsum([0, *(forest.labels for forest in forests)])
        self.tops, self.nodes = nodes[1:], int(nodes[-1]) + 1
        self._link(forests, nodes)
        self._gather(grammar, forests, owners)
        self.cost = 150 * len(self.label) + 40_000 * len(self.levels) + 10 * self.factors.nnz

    def _link(self, forests: list[Forest], first_nodes: Array) -> None:
        edges, which = _stack([forest.edges for forest in forests], 4)
        edges[:, 1] += self.first_labels[which]
        for column in 0, 2, 3:
            edges[:, column] += np.where(edges[:, column], first_nodes[which], 0)
        depths = np.concatenate([[0], *(forest.levels[1:] for forest in forests)])[edges[:, 0]]
        order = np.lexsort((edges[:, 0], depths))
        self.head, self.label, self.left, self.right = np.ascontiguousarray(edges[order].T)
        self.is_ambiguous = bool((self.head[1:] == self.head[:-1]).any())
        depths, bounds = np.unique(depths[order], return_index=True)
        self.levels = []
        for depth, start, end in zip(depths, bounds, [*bounds[1:], len(order)]):
            heads, starts, sizes = np.unique(self.head[start:end], return_index=True, return_counts=True)
            self.levels.append(_Level(slice(start, end), heads, starts, sizes, bool(depth % 2)))

    def _gather(self, grammar: Grammar, forests: list[Forest], owners: Sequence[Owner]) -> None:
        """Makes the matrix that says which slots and nodes each label weighs."""
        factors, which = _stack([forest.factors for forest in forests], 3)
        columns, width, self.sources = factors[:, 2].copy(), len(self.slots), []
        sites = sites_by_owner(grammar)
        for kind, owner in enumerate(owners, SLOTS + 1):
            nodes, firsts = self.patterns.tokens, self.patterns.offsets
            if owner.name == ROOT or owner.name in grammar.rules:
                sizes = [len(forest.rows.get(kind, ())) for forest in forests]
                read = {name for site in sites[owner.name] for name in site.reads}
                own = (grammar.rules.get(owner.name) or grammar.start).attributes
                rows = [row for forest in forests for row in forest.rows.get(kind, ())]
                nodes, firsts = Nodes.of(rows, {n: a for n, a in own.items() if n in read}), np.cumsum([0, *sizes])
                if owner.name == ROOT:
                    nodes.columns |= self.patterns.givens.select(np.repeat(np.arange(len(forests)), sizes)).columns
            chosen = factors[:, 1] == kind
            columns[chosen] += width + firsts[which[chosen]]
            self.sources.append(Source.of(grammar, sites[owner.name], nodes, owner.substituted))
            width += nodes.size
        entries = (np.ones(len(columns)), (factors[:, 0] + self.first_labels[which], columns))
        self.factors = sparse.csr_array(entries, shape=(int(self.first_labels[-1]), width))

    def label_logs(self, slot_logs: Array, node_logs: list[Array]) -> Array:
        return self.factors @ np.concatenate([slot_logs, *node_logs])

    def passes(self, slot_logs: Array, node_logs: list[Array], weights: Array | None, one_rotation: bool) -> Passes:
        labels = self.label_logs(slot_logs, node_logs)
        inside, shares = np.full(self.nodes, -np.inf), np.empty(len(self.label))
        inside[0] = 0.0
        for level in self.levels:
            for _ in range(_MOST_ROUNDS if level.has_cycles else 1):
                before = inside[level.heads]
                inside[level.heads], shares[level.edges] = self._sum(level, labels, inside)
                if level.has_cycles and (inside[level.heads] <= before + 1e-11).all():
                    break
        if weights is None:
            return Passes(inside[self.tops])
        if one_rotation:
            for top in self.tops[weights != 0]:
                if len(edges := np.flatnonzero(self.head == top)):
                    shares[edges] = edges == edges[np.argmax(shares[edges] >= shares[edges].max() * (1 - 1e-9))]
        uses = self.factors.T @ self._outside(shares, np.where(inside[self.tops] > -np.inf, weights, 0.0))
        counts, *rest = np.split(uses, np.cumsum([len(self.slots), *(source.size for source in self.sources)]))
        return Passes(inside[self.tops], counts, rest[:-1])

    def _sum(self, level: _Level, labels: Array, inside: Array) -> tuple[Array, Array]:
        """The log weight of each node of a level, and each edge's share of it."""
        terms = labels[self.label[level.edges]] + inside[self.left[level.edges]] + inside[self.right[level.edges]]
        if len(terms) == len(level.heads):
            return terms, 1.0
        peaks = np.maximum.reduceat(terms, level.starts)
        terms = np.exp(terms - np.repeat(np.where(peaks > -np.inf, peaks, 0.0), level.sizes))
        totals = np.maximum(np.add.reduceat(terms, level.starts), 1.0)
        return peaks + np.log(totals), terms / np.repeat(totals, level.sizes)

    def _outside(self, shares: Array, weights: Array) -> Array:
        """Passes each pattern's weight down its forest, and gives how much goes through each label."""
        waiting, through = np.zeros(self.nodes), np.zeros(len(self.label))
        waiting[self.tops] = weights
        for level in reversed(self.levels):
            for _ in range(_MOST_ROUNDS if level.has_cycles else 1):
                flows = np.repeat(waiting[level.heads], level.sizes) * shares[level.edges]
                waiting[level.heads] = 0.0
                through[level.edges] += flows
                np.add.at(waiting, self.left[level.edges], flows)
                np.add.at(waiting, self.right[level.edges], flows)
                if level.has_cycles and abs(waiting[level.heads]).max() < 1e-12:
                    break
        return np.bincount(self.label, through, self.factors.shape[0])


def _stack(tables: list[Array], width: int) -> tuple[Array, Array]:
    """The rows of all tables, and the table that each came from."""
    rows = np.concatenate([np.empty((0, width), np.intp), *tables])
    return rows, np.repeat(np.arange(len(tables)), [len(table) for table in tables])
