# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Viterbi's algorithm in NumPy: it marks the arcs that begin a best way to the end, and Python follows them.

On long patterns and large trellises this is ten times as fast as the plain search, or more.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...batch.table import Table
from ...core.decision import TIE
from ...core.values import LOG_ZERO
from ...flags import HAS_ERRORS
from ...numerics.arrays import Floats, Integers, np
from ...numerics.semirings import VITERBI, matrix_closure
from ..edit_graph import END_NODE, START_NODE, Arc, EditGraph
from .emissions import Reads
from .ties import PathSteps, Ties, Way

_MARK_BLOCK = 30_000  # arcs times tokens that are weighed at once
_MOST_MARKS = 200_000_000  # bytes for one pattern


class _ArcArrays:
    """Arcs as arrays. Sorted by source, with an arc of weight `own` from each node to itself, they suit `reduceat`."""

    def __init__(self, size: int, sources: Integers, targets: Integers, logs: Floats, own: float) -> None:
        self.sources = sources
        self.targets = targets
        self.logs = logs
        nodes = np.arange(size)
        self.order = np.argsort(np.append(sources, nodes), kind="stable")
        self.sorted_targets = np.append(targets, nodes)[self.order]
        self.sorted_logs = np.append(logs, [own] * size)[self.order]
        self.starts = np.append(sources, nodes)[self.order].searchsorted(nodes)

    @staticmethod
    def of(size: int, arcs: Sequence[Arc], own: float) -> _ArcArrays:
        sources, targets = np.array([arc[:2] for arc in arcs], int).reshape(-1, 2).T
        return _ArcArrays(size, sources, targets, np.array([arc.log for arc in arcs]), own)


class BestArcs:
    """The end of the pattern is read as one more token, whose row comes after those of `reads`."""

    def __init__(self, graph: EditGraph, reads: Reads) -> None:
        self.size = graph.size
        self.reads = reads
        self.arcs = graph.reading + graph.deleting
        self.reading = _ArcArrays.of(graph.size, graph.reading, LOG_ZERO)
        self.rows = np.array([reads.rows.get(arc.step, len(reads.rows)) for arc in graph.reading], int)
        self.sorted_rows = np.append(self.rows, [0] * graph.size)[self.reading.order]
        self.deleting = self.skipping = _ArcArrays.of(graph.size, graph.deleting, 0.0)
        self.turns = max(graph.levels - 1, 1) if graph.deleting else 0  # of `skipping`, for any number of deletions
        self.is_acyclic = bool((self.deleting.logs < -1e-6).all())
        if HAS_ERRORS and graph.deleting and not graph.cost:
            steps = np.full((1, graph.size, graph.size), LOG_ZERO)
            np.maximum.at(steps[0], (self.deleting.sources, self.deleting.targets), self.deleting.logs)
            (paths,) = matrix_closure(VITERBI, steps)
            sources, targets = np.nonzero(paths > LOG_ZERO)
            self.skipping = _ArcArrays(graph.size, sources, targets, paths[sources, targets], 0.0)
        # For each node, the numbers of its arcs that read, and of those that delete.
        self.leaving: list[tuple[list[int], list[int]]] = [([], []) for _ in range(graph.size)]
        for number, arc in enumerate(self.arcs):
            self.leaving[arc.source][number >= len(graph.reading)].append(number)

    def suits(self, tokens: int) -> bool:
        return self.is_acyclic and tokens * len(self.arcs) < _MOST_MARKS

    def _marks(self, table: Table, rotation: int) -> bytes | None:
        """By token and arc: whether no way from the arc's source is better. None if the pattern has no path."""
        reading, deleting, skipping = self.reading, self.deleting, self.skipping
        reduce = np.maximum.reduceat
        length = len(table.codes)
        step = _MARK_BLOCK // (len(self.arcs) + 1) + 1
        blocks = []
        best = np.full(self.size, LOG_ZERO)
        best[END_NODE] = 0.0
        for past in range(length + 1, 0, -step):
            first = max(past - step, 0)
            index = np.arange(first, min(past, length))
            emitted = np.full((past - first, len(self.reads.rows) + 1), LOG_ZERO)
            if len(index):
                (tokens,) = self.reads.logs(table, (index + rotation) % length)
                emitted[: len(index), :-1] = np.fmax(tokens.T, LOG_ZERO)
            emitted[len(index) :, -1] = 0.0
            values = np.empty((past - first + 1, self.size))
            values[-1] = best
            for logs, out in zip(emitted[::-1, self.sorted_rows] + reading.sorted_logs, values[-2::-1]):
                best = reduce(best[reading.sorted_targets] + logs, reading.starts, out=out)
                for _ in range(self.turns):
                    reduce(best[skipping.sorted_targets] + skipping.sorted_logs, skipping.starts, out=best)
            here = values[:-1] - TIE
            marks = emitted[:, self.rows] + reading.logs + values[1:, reading.targets] >= here[:, reading.sources]
            if self.turns:
                marks = np.hstack([marks, deleting.logs + values[:-1, deleting.targets] >= here[:, deleting.sources]])
            blocks.append(marks.tobytes())
        return b"".join(blocks[::-1]) if best[START_NODE] > LOG_ZERO else None

    def path(self, table: Table, rotation: int, ties: Ties) -> PathSteps:
        """An empty path leaves the pattern to the plain search."""
        marks = self._marks(table, rotation)
        if marks is None:
            return []
        arcs = self.arcs

        def onward(place: int, node: int) -> list[Way]:
            """A deletion has to be better than every way to read."""
            row = place * len(arcs)
            reading, deleting = self.leaving[node]
            found = [(arcs[i].step, arcs[i].marks, (place + 1, arcs[i].target)) for i in reading if marks[row + i]]
            return found or [(arcs[i].step, arcs[i].marks, (place, arcs[i].target)) for i in deleting if marks[row + i]]

        return ties.first(START_NODE, onward)
