# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One class's best path, found quickly: NumPy marks the arcs that begin a best way to the end, and Python follows them.

A node is a state with a number of edits still allowed. The end of the pattern is read as one more token, `$`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...batch.table import Table
from ...core.channel import INSERTED
from ...core.values import LOG_ZERO
from ...flags import HAS_ERRORS
from ...numerics.arrays import np
from ...numerics.semirings import LOG, VITERBI
from .operators import closure_of
from .ties import Ties

_ROUTE_BLOCK = 30_000  # arcs times tokens that are weighed at once
_ROUTE_MARKS = 200_000_000  # bytes for one pattern


class _Arc(NamedTuple):
    """`column` is that of its emission, or None for a deletion, which reads no token."""

    source: int
    target: int
    log: float
    column: int | None
    read: str
    marks: Sequence[str]


class _Maxima:
    """For each node, the best of its arcs. Each also has an arc to itself, of weight `own`, so that none is without."""

    def __init__(self, size: int, sources: Any, targets: Any, logs: Any, own: float) -> None:
        sources, nodes = np.asarray(sources, int), np.arange(size)
        self.order = np.argsort(sources := np.append(sources, nodes), kind="stable")
        self.targets = np.append(np.asarray(targets, int), nodes)[self.order]
        self.logs = np.append(logs, [own] * size)[self.order]
        self.starts = sources[self.order].searchsorted(nodes)


class Routes:
    """`trellis` has one class, and `leaving` has the edges that it can take, with their logs."""

    def __init__(self, trellis: Any, leaving: dict[str, list[Any]], levels: int, cost: int) -> None:
        self.trellis, self.levels = trellis, levels
        targets = [edge.target for edges in leaving.values() for edge, _ in edges]
        self.states = {name: i for i, name in enumerate(dict.fromkeys(["$", "start", *leaving, *targets]))}
        self.size, self.width = levels * len(self.states), trellis.shape[1]
        self.arcs = self._arcs(leaving, cost)
        self.sources, self.targets = np.reshape([arc[:2] for arc in self.arcs], (-1, 2)).T.astype(int)
        self.logs, self.count = np.array([arc.log for arc in self.arcs]), sum(a.column is not None for a in self.arcs)
        self.columns = np.array([arc.column for arc in self.arcs[: self.count]], int)
        reads = slice(self.count)
        self.reading = _Maxima(self.size, self.sources[reads], self.targets[reads], self.logs[reads], LOG_ZERO)
        self.reading_columns = np.append(self.columns, [0] * self.size)[self.reading.order]
        self.leaving: list[tuple[list[int], list[int]]] = [([], []) for _ in range(self.size)]
        for number, arc in enumerate(self.arcs):
            self.leaving[arc.source][arc.column is None].append(number)
        self.is_acyclic = bool((self.logs[self.count :] < -1e-6).all())
        if HAS_ERRORS and self.trellis.grammar.has_errors:
            deletions: Any = [each[self.count :] for each in (self.sources, self.targets, self.logs)]
            self.turns = (levels - 1 if cost else 1) * (self.count < len(self.arcs))
            if self.turns and not cost:
                steps = np.full((1, self.size, self.size), LOG_ZERO)
                np.maximum.at(steps[0], tuple(deletions[:2]), deletions[2])
                deletions = closure_of(steps, VITERBI).edges[1:]
            self.deleting = _Maxima(self.size, deletions[0], deletions[1], deletions[2], 0.0)

    def _arcs(self, leaving: dict[str, list[Any]], cost: int) -> list[_Arc]:
        """Those that read come first. The columns are the cells, kept and then substituted, and last the insertion."""
        cells = {terminal: cell for cell, terminal in enumerate(["$", *self.trellis.terminals[0][1:]])}
        edges = [(edge, log) for each in leaving.values() for edge, log in each if edge.terminal in cells]
        ways = [(e.source, e.target, 0, log, cells[e.terminal], e.terminal, e.steps) for e, log in edges]
        if HAS_ERRORS and self.trellis.grammar.has_errors:
            channels, inner = self.trellis.grammar.channels, [pair for pair in edges if pair[0].terminal != "$"]
            for edit in (edit for edit in ("substitute", "insert", "delete") if edit in channels.allowed):
                if edit == "insert":
                    ways += [(state, state, cost, 0.0, 2 * self.width, INSERTED, ".") for state in leaving]
                    continue
                for e, log in inner:
                    own = channels.logs(edit, e.terminal, None)[0] if edit == "delete" else 0.0
                    column: Any = None if edit == "delete" else self.width + cells[e.terminal]
                    ways.append((e.source, e.target, cost, log + own, column, f"{edit} {e.terminal}", e.steps))
        states, size = self.states, len(self.states)
        return [
            _Arc(level * size + states[source], (level - edits) * size + states[target], log, column, read, marks)
            for source, target, edits, log, column, read, marks in ways
            for level in range(edits, self.levels)
        ]

    def suits(self, tokens: int) -> bool:
        return self.is_acyclic and tokens * len(self.arcs) < _ROUTE_MARKS

    def _marks(self, table: Table, rotation: int) -> bytes | None:
        """By token and arc: whether no way from the arc's source is better. None if the pattern has no path."""
        size, reading, reduce = len(table.codes), self.reading, np.maximum.reduceat
        sweep, step, blocks = self.trellis.sweep(LOG, table), _ROUTE_BLOCK // (len(self.arcs) + 1) + 1, []
        best = np.where(np.arange(self.size) % len(self.states), LOG_ZERO, 0.0)
        for past in range(size + 1, 0, -step):
            first = max(past - step, 0)
            emitted = np.full((past - first, 2 * self.width + 1), LOG_ZERO)
            if len(index := np.arange(first, min(past, size))):
                for kind, logs in enumerate(sweep.emitted((index + rotation) % size)[1]):
                    emitted[: len(index), kind * self.width :][:, : logs.shape[1]] = np.fmax(logs[0].T, LOG_ZERO)
            emitted[len(index) :, 0] = 0
            values = np.empty((past - first + 1, self.size))
            values[-1] = best
            for logs, out in zip(emitted[::-1, self.reading_columns] + reading.logs, values[-2::-1]):
                best = reduce(best[reading.targets] + logs, reading.starts, out=out)
                if HAS_ERRORS and self.trellis.grammar.has_errors:
                    for _ in range(self.turns):
                        reduce(best[self.deleting.targets] + self.deleting.logs, self.deleting.starts, out=best)
            read = emitted[:, self.columns] + self.logs[: self.count] + values[1:, self.targets[: self.count]]
            deleted = self.logs[self.count :] + values[:-1, self.targets[self.count :]]
            blocks.append((np.hstack([read, deleted]) >= values[:-1, self.sources] - 1e-9).tobytes())
        return b"".join(blocks[::-1]) if best[self.size - len(self.states) + 1] > LOG_ZERO else None

    def best(self, table: Table, rotation: int, ties: Ties) -> list[tuple[str, Sequence[str]]]:
        """An empty path leaves the pattern to the slow search."""
        with np.errstate(all="ignore"):
            if (marks := self._marks(table, rotation)) is None:
                return []
        arcs, leaving, width = self.arcs, self.leaving, len(self.arcs)

        def onward(place: int, node: int) -> list[Any]:
            """A deletion has to be better than every way to read."""
            row, (reading, deleting) = place * width, leaving[node]
            found = [(arcs[i].read, arcs[i].marks, (place + 1, arcs[i].target)) for i in reading if marks[row + i]]
            return found or [(arcs[i].read, arcs[i].marks, (place, arcs[i].target)) for i in deleting if marks[row + i]]

        return ties.first((0, self.size - len(self.states) + 1), onward)
