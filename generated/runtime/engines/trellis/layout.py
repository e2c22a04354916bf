# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The cells of a trellis, and the weights of the links between them.

A cell holds the weight of the paths that have just read a terminal. Cell 0 is the start when it is left, and the end
when it is entered. Each class has its own cells. With a `limit`, there is a level of cells for each count of edits.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...core.grammar import Grammar
from ...core.steps import alternatives_in, mark_of
from ...core.values import LOG_ZERO
from ...flags import HAS_ERRORS
from ...numerics.arrays import Floats, Integers, np
from ...numerics.graphs import reachable
from ...numerics.semirings import Semiring
from ..automaton import Edge
from .emissions import Emissions
from .operators import Operator, closure_of

_Exit = tuple[tuple[str, ...], str]  # the alternatives after a token, and the state that they lead to


class Cells(NamedTuple):
    """The cells of all classes. A link leads from a source to a target through some alternatives."""

    terminals: list[str]
    targets: Integers
    sources: Integers
    alternatives: Sequence[tuple[str, ...]]


def cells_of(edges: Sequence[Edge]) -> Cells:
    """Edges that read one terminal share a cell if they go to one state, or else if they go on alike."""
    return min(_cells(edges, by_source=False), _cells(edges, by_source=True), key=lambda cells: len(cells.terminals))


def _cells(edges: Sequence[Edge], by_source: bool) -> Cells:
    groups: dict[tuple[str, str, tuple[str, ...], Hashable], list[_Exit]] = {}
    for number, (source, terminal, target, marks) in enumerate(edges):
        if terminal != "$":
            cut = [mark_of(text).kind for text in marks].index("token") if by_source else len(marks)
            key = source, terminal, tuple(alternatives_in(marks[:cut])), by_source or number
            groups.setdefault(key, []).append((tuple(alternatives_in(marks[cut:])), target))
    cells: dict[tuple[str, tuple[_Exit, ...]], int] = {("", (((), "start"),)): 0}
    entries: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
    for (source, terminal, before, _), own in groups.items():
        cell = cells.setdefault((terminal, tuple(sorted(own))), len(cells))
        entries.setdefault(source, []).append((cell, before))
    for source, terminal, _, marks in edges:
        if terminal == "$":
            entries.setdefault(source, []).append((0, tuple(alternatives_in(marks))))
    links = [
        (entered, cell, after + before)
        for (_, exits), cell in cells.items()
        for after, state in exits
        for entered, before in entries[state]
    ]
    targets, sources, alternatives = zip(*links)
    return Cells([terminal for terminal, _ in cells], np.array(targets), np.array(sources), alternatives)


class Layout:
    """Arrays for some classes, each padded to the largest. `logs` is classes by links."""

    def __init__(self, grammar: Grammar, cells: Cells, logs: Floats) -> None:
        self.grammar = grammar
        used = [_connected(cells.targets[each > LOG_ZERO], cells.sources[each > LOG_ZERO]) for each in logs]
        self.sizes = list(map(len, used))
        self.shape = len(used), max(self.sizes)
        self.places = np.full((len(used), len(cells.terminals)), -1)  # of each cell, among those of a class
        self.terminals: list[list[str]] = []
        for k, own in enumerate(used):
            self.places[k, own] = range(len(own))
            # Cell 0 and the padding hold no weight; any terminal will do for them.
            filler = cells.terminals[own[-1]] or next(iter(grammar.terminals), "")
            self.terminals.append([cells.terminals[c] or filler for c in own + [0] * (self.shape[1] - len(own))])
        targets = self.places[:, cells.targets]
        sources = self.places[:, cells.sources]
        links = np.nonzero((logs > LOG_ZERO) & (targets >= 0) & (sources >= 0))
        self.advance = Operator(self.shape, links[0], targets[links], sources[links], logs[links])
        self.emissions = Emissions(grammar, self.terminals)
        self.levels = 1
        self.cost = 0  # how many levels an edit moves a path
        self.endings = np.zeros((1, len(used), 1))  # levels by classes
        self.deletions = np.full((*self.shape, 1), LOG_ZERO)
        self._closures: dict[Semiring, Operator] = {}
        if HAS_ERRORS and grammar.has_errors:
            channels = grammar.channels
            self.levels = 1 + channels.most
            self.cost = int(channels.is_bounded)
            self.endings = np.array([channels.ending(edits) for edits in range(self.levels)])[..., None]
            deleted = np.array([channels.logs("delete", name, None) for name in self.emissions.terminals])
            self.deletions[:, 1:, 0] = deleted[self.emissions.rows][:, 1:]

    if HAS_ERRORS:

        def closure(self, semiring: Semiring) -> Operator:
            """Any number of deletions."""
            if semiring not in self._closures:
                steps = self.advance.dense(semiring) + self.deletions.swapaxes(1, 2)
                self._closures[semiring] = closure_of(steps, semiring)
            return self._closures[semiring]


def _connected(targets: Integers, sources: Integers) -> list[int]:
    """Cell 0, and the cells that it reaches."""
    after: dict[int, list[int]] = {}
    for target, source in zip(targets.tolist(), sources.tolist()):
        after.setdefault(source, []).append(target)
    return sorted(reachable([0], lambda cell: after.get(cell, ())))
