"""The forests of a corpus, and the slots and densities that each of their labels weighs.

A pattern is parsed once, since its forest does not depend on the numbers. A single parse is a forest of one edge.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from attrigram.files import UserError
from attrigram.learn.corpus import Corpus, Passes, Slot, Source, sites_by_owner
from attrigram.learn.points import Nodes, Patterns
from attrigram.model.grammar import ROOT, Grammar
from attrigram_templates.runtime.engines.forest.outside import Forests
from attrigram_templates.runtime.numerics.arrays import Floats, Integers
from attrigram_templates.runtime.numerics.newton import Diverges

SLOTS = 0
"""The kind of factor that is a slot. Every other kind stands for an `Owner`."""


class Owner(NamedTuple):
    name: str
    substituted: bool = False


@dataclass(eq=False)
class Forest:
    """Node 0 stands for no child, and the last node is the top."""

    edges: NDArray[np.int32]
    """Rows of head, label and two children."""
    levels: Integers
    factors: NDArray[np.int32]
    """Rows of label, kind and index: of a slot, of a token, or into `rows`."""
    labels: int
    rows: dict[int, list[dict[str, Any]]]
    """By kind, the scored attributes of nodes that are not tokens."""


class ForestCorpus(Corpus):
    def __init__(
        self,
        grammar: Grammar,
        patterns: Patterns,
        forests: list[Forest],
        slots: Sequence[Slot],
        owners: Sequence[Owner],
    ) -> None:
        self.patterns = patterns
        self.slots = list(slots)
        self.is_cyclic = grammar.cyclic
        self.first_labels = np.cumsum([0, *(forest.labels for forest in forests)])
        self.forests = self._joined(forests)
        self._gather(grammar, forests, owners)
        heads = self.forests.head
        self.is_ambiguous = bool((heads[1:] == heads[:-1]).any())
        self.cost = 150 * len(heads) + 40_000 * len(self.forests.levels) + 10 * self.factors.nnz

    def _joined(self, forests: list[Forest]) -> Forests:
        first_nodes = np.cumsum([0, *(len(forest.levels) - 1 for forest in forests)])
        edges, which = _stack([forest.edges for forest in forests], 4)
        edges[:, 1] += self.first_labels[which]
        for column in 0, 2, 3:
            edges[:, column] += np.where(edges[:, column], first_nodes[which], 0)
        return Forests(edges, np.concatenate([[0], *(forest.levels[1:] for forest in forests)]), first_nodes[1:])

    def _gather(self, grammar: Grammar, forests: list[Forest], owners: Sequence[Owner]) -> None:
        """Makes the matrix that says which slots and nodes each label weighs."""
        factors, which = _stack([forest.factors for forest in forests], 3)
        columns = factors[:, 2].copy()
        width = len(self.slots)
        self.sources = []
        sites = sites_by_owner(grammar)
        for kind, owner in enumerate(owners, SLOTS + 1):
            nodes = self.patterns.tokens
            firsts = self.patterns.offsets
            if owner.name == ROOT or owner.name in grammar.rules:
                sizes = [len(forest.rows.get(kind, ())) for forest in forests]
                read = {name for site in sites[owner.name] for name in site.reads}
                own = (grammar.rules.get(owner.name) or grammar.start).attributes
                rows = [row for forest in forests for row in forest.rows.get(kind, ())]
                nodes = Nodes.of(rows, {n: a for n, a in own.items() if n in read})
                firsts = np.cumsum([0, *sizes])
                if owner.name == ROOT:
                    nodes.columns |= self.patterns.givens.select(np.repeat(np.arange(len(forests)), sizes)).columns
            chosen = factors[:, 1] == kind
            columns[chosen] += width + firsts[which[chosen]]
            self.sources.append(Source.of(grammar, sites[owner.name], nodes, owner.substituted))
            width += nodes.size
        entries = (np.ones(len(columns)), (factors[:, 0] + self.first_labels[which], columns))
        self.factors = sparse.csr_array(entries, shape=(int(self.first_labels[-1]), width))

    def label_logs(self, slot_logs: Floats, node_logs: list[Floats]) -> Floats:
        logs: Floats = self.factors @ np.concatenate([slot_logs, *node_logs])
        return logs

    def passes(self, slot_logs: Floats, node_logs: list[Floats], weights: Floats | None, one_rotation: bool) -> Passes:
        try:
            inside = self.forests.inside(self.label_logs(slot_logs, node_logs))
            scores = inside.logs[self.forests.tops]
            if weights is None:
                return Passes(scores)
            edges = self.forests.outside(inside, weights, one_rotation)
        except Diverges:
            raise UserError("the sum over a cycle of rules has no end: make each cycle read a token") from None
        uses = self.factors.T @ np.bincount(self.forests.label, edges, self.factors.shape[0])
        counts, *rest = np.split(uses, np.cumsum([len(self.slots), *(source.size for source in self.sources)]))
        return Passes(scores, counts, rest[:-1])


def _stack(tables: list[NDArray[np.int32]], width: int) -> tuple[Integers, Integers]:
    """The rows of all tables, and the table that each came from."""
    rows = np.concatenate([np.empty((0, width), np.intp), *tables])
    return rows, np.repeat(np.arange(len(tables)), [len(table) for table in tables])
