# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forward algorithm, for many patterns in lockstep.

A cell holds the weight of the paths that have just read a terminal. Cell 0 is the start when it is left, and
the end when it is entered. Each class has its own cells. A lane is a pattern, or one rotation of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from typing import Any, Self

from ...batch.columns import given_logs
from ...batch.table import Table, tabulate
from ...core.grammar import Grammar
from ...core.values import LOG_ZERO, Array, Pattern, Refusal
from ...flags import HAS_ERRORS, HAS_ROTATIONS
from ...numerics.arrays import np
from ...numerics.semirings import LOG, PROBABILITY, VITERBI, Semiring
from ..automaton import Automaton
from ..base import Score
from .class_groups import GROUP_LANES, groups_of, with_classes
from .emissions import Emissions
from .forward import SWEEP_BLOCK, Sweep
from .forward_multi_token import LEAPING_LANES, leap, leap_size
from .operators import Operator, closure_of
from .viterbi import Paths, Ways

_ROTATION_LIMIT = 20_000  # tokens of a cyclic pattern


class Trellis(Automaton):
    fewest_for_columns = 1

    def __init__(self, grammar: Grammar, table: str) -> None:
        super().__init__(grammar, filter(None, map(str.split, table.split("\n"))))
        terminals, links = min(self._cells(by_source=False), self._cells(by_source=True), key=lambda form: len(form[0]))
        self.ways: dict[int | None, Ways] = {}
        self.links = links  # (target cell, source cell, the steps between them)
        self.cell_terminals, self.link_ends = terminals, np.array([link[:2] for link in links]).T
        self._lay_out(grammar, np.array([self.logs(steps) for _, _, steps in links]).T)

    def _lay_out(self, grammar: Grammar, logs: Array) -> None:
        """`logs` is classes by links."""
        self.grammar, self.link_logs = grammar, logs
        terminals, (targets, sources) = self.cell_terminals, self.link_ends
        # `cells[k]` are those that class k can use, and `places` gives each one's place among them.
        self.cells = [_connected(targets[each > LOG_ZERO], sources[each > LOG_ZERO]) for each in logs]
        self.shape = len(self.cells), max(map(len, self.cells))
        self.places = np.full((len(self.cells), len(terminals)), -1)
        for k, cells in enumerate(self.cells):
            self.places[k, cells] = range(len(cells))
        classes, used = np.nonzero((logs > LOG_ZERO) & (self.places[:, targets] >= 0) & (self.places[:, sources] >= 0))
        ends = self.places[classes, targets[used]], self.places[classes, sources[used]]
        self.advance = Operator(self.shape, classes, *ends, logs[classes, used])
        # Cell 0 and unused cells hold no weight; any terminal will do for them.
        filler = [terminals[cells[-1]] or next(iter(grammar.terminals), "") for cells in self.cells]
        self.terminals = [
            [terminals[c] or other for c in cells + [0] * (self.shape[1] - len(cells))]
            for cells, other in zip(self.cells, filler)
        ]
        self.emissions = Emissions(grammar, self.terminals)
        self.sweeps = lru_cache(4)(partial(Sweep, self))
        if HAS_ERRORS and grammar.has_errors:
            deleted = {name: grammar.channels.logs("delete", name, None) for name in self.emissions.names}
            self.deletions = np.array(list(deleted.values()))[self.emissions.rows][..., None]
            self.closures: dict[Any, Operator] = {}
            self.deletions[:, 0] = LOG_ZERO

    @cached_property
    def groups(self) -> list[tuple[list[int], Self]]:
        """Each group of classes with its own trellis; none if the whole is small enough."""
        groups = groups_of(list(map(len, self.cells)))
        return [(classes, self.of_classes(classes)) for classes in groups if len(groups) > 1]

    def of_classes(self, classes: list[int]) -> Self:
        """A trellis that can only sweep."""
        trellis = copy(self)
        trellis.groups = []
        trellis._lay_out(with_classes(self.grammar, classes), self.link_logs[classes])
        return trellis

    def _cells(self, by_source: bool) -> tuple[list[str], list[tuple[int, int, Sequence[str]]]]:
        """Edges that read one terminal share a cell if they go to one state, or else if they go on alike."""
        groups: dict[Any, list[tuple[tuple[str, ...], str]]] = {}
        for number, edge in enumerate(edge for edge in self.edges if edge.terminal != "$"):
            steps = [step for step in edge.steps if step not in "()[]"]
            cut = steps.index(".") if by_source else len(steps)
            key = edge.source, edge.terminal, tuple(steps[:cut]), by_source or number
            groups.setdefault(key, []).append((tuple(steps[cut:]), edge.target))
        cells: dict[tuple[str, Any], int] = {("", (((), "start"),)): 0}
        entries: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
        for (source, terminal, before, _), exits in groups.items():
            entries.setdefault(source, []).append(
                (cells.setdefault((terminal, tuple(sorted(exits))), len(cells)), before)
            )
        for edge in (edge for edge in self.edges if edge.terminal == "$"):
            entries.setdefault(edge.source, []).append((0, tuple(edge.steps)))
        links = [
            (target, cell, after + before)
            for (_, exits), cell in cells.items()
            for after, state in exits
            for target, before in entries[state]
        ]
        return [terminal for terminal, _ in cells], list(links)

    if HAS_ERRORS:

        def closure(self, total: Any) -> Operator:
            """Any number of deletions, for some way to add."""
            if total not in self.closures:
                self.closures[total] = closure_of(self.advance.dense(total) + self.deletions.swapaxes(1, 2), total)
            return self.closures[total]

    def score(self, pattern: Pattern) -> Score:
        if HAS_ROTATIONS and self.grammar.is_cyclic and len(pattern[0]) > _ROTATION_LIMIT:
            message = f"a cyclic pattern has a limit of {_ROTATION_LIMIT:,} tokens; resample it more coarsely"
            raise Refusal("too_large", message)
        with np.errstate(all="ignore"):
            scores = self.score_columns(tabulate(self.grammar, [pattern]), np.zeros(1, bool))
        return scores[:, 0].tolist(), None, True

    def score_columns(self, table: Table, unsure: Array) -> Array:
        numbers: Semiring = PROBABILITY
        if self.grammar.is_least_squares:
            numbers = VITERBI
        lanes = np.array([table.offsets[:-1], np.diff(table.offsets)])
        if HAS_ROTATIONS and self.grammar.is_cyclic:
            unsure |= self.grammar.is_cyclic & (lanes[1] > _ROTATION_LIMIT)
            turns = np.maximum(np.where(unsure, 1, lanes[1]) * self.grammar.is_cyclic, 1)
            first = np.cumsum(turns) - turns
            lanes = np.vstack(
                [np.repeat(lanes * ~unsure, turns, axis=1), np.arange(turns.sum()) - np.repeat(first, turns)]
            )
        scores = self.forward(numbers, table, lanes)
        if HAS_ROTATIONS and self.grammar.is_cyclic:
            scores = (np.maximum if numbers is VITERBI else np.logaddexp).reduceat(scores, first, axis=1)
            scores -= (numbers is not VITERBI) * np.log(turns)
        scores += given_logs(self.grammar, table)
        return scores

    def sweep(self, numbers: Semiring, table: Table) -> Sweep:
        return self.sweeps(numbers, tuple(table.vocabulary)).on(table)  # type: ignore[arg-type]

    def forward(self, numbers: Semiring, table: Table, lanes: Array) -> Array:
        """The scores of lanes, given as rows: first token, length, rotation. What scaling may have lost is redone."""
        scores = np.empty((self.shape[0], lanes.shape[1]))
        if lanes.shape[1] >= GROUP_LANES and self.groups:
            for classes, trellis in self.groups:
                scores[classes] = trellis.forward(numbers, table, lanes)
            return scores
        sweep = self.sweep(numbers, table)
        if sweep.single and lanes.shape[1] == 1 and not any(lanes[2:]):
            found = sweep.single.run(sweep, *lanes[:2, 0].tolist())
            return self.forward(LOG, table, lanes) if found is None else np.fmax(found, LOG_ZERO)
        order = np.argsort(-lanes[1], kind="stable")
        width = max(SWEEP_BLOCK // (self.shape[0] * self.shape[1] * sweep.levels), 16)
        run: Any = sweep.run
        if HAS_ERRORS and (size := leap_size(sweep, lanes)):
            width, run = LEAPING_LANES, partial(leap, sweep, size=size)
        for start in range(0, len(order), width):
            scores[:, order[start : start + width]] = run(lanes[:, order[start : start + width]])
        if sweep.numbers is PROBABILITY and (doubtful := np.isnan(scores).any(axis=0)).any():
            scores[:, doubtful] = self.forward(LOG, table, lanes[:, doubtful])
        return np.fmax(scores, LOG_ZERO)

    def derive(self, pattern: Pattern, k: int | None) -> Sequence[str]:
        size, rotations = len(pattern[0]), range(1)
        if HAS_ROTATIONS and self.grammar.is_cyclic:
            rotations = range(size or 1)
            if k is not None:
                with np.errstate(all="ignore"):
                    lanes = np.array([[0, size, turn] for turn in rotations]).T
                    best = self.forward(VITERBI, tabulate(self.grammar, [pattern]), lanes)[k]
                rotations = rotations[np.argmax(best >= best.max() - 1e-9) :]
        paths = Paths(self, pattern, k)
        for rotation in rotations:
            if steps := paths.best(rotation):
                return steps + [f"rotate {rotation}"] * bool(rotation)
        if HAS_ERRORS or HAS_ROTATIONS:
            self.refuse_changed()
        raise self.failure(pattern[0])

    def count(self, pattern: Pattern, k: int) -> float:
        paths = Paths(self, pattern, k)
        if HAS_ROTATIONS and self.grammar.is_cyclic:
            counts = [paths.count(rotation) for rotation in range(len(pattern[0]) or 1)]
            return np.inf if np.inf in counts else sum(counts)
        return paths.count(0)


def _connected(targets: Array, sources: Array) -> list[int]:
    """Cell 0, and the cells that it reaches."""
    after: dict[int, list[int]] = {}
    for target, source in zip(targets.tolist(), sources.tolist()):
        after.setdefault(source, []).append(target)
    found, todo = {0}, [0]
    while todo:
        new = set(after.get(todo.pop(), ())) - found
        found |= new
        todo += new
    return sorted(found)
