# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A regular grammar's automaton composed with the edits of `errors`, for one class."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.grammar import Grammar
from ..core.steps import INSERTED, alternatives_in, edit_step
from ..core.values import LOG_ZERO
from ..flags import HAS_ERRORS, HAS_SILENT_STATES
from ..numerics.graphs import reachable
from .automaton import SILENT

START_NODE = 0
END_NODE = 1
EdgeRow = tuple[str, str, str, Sequence[str]]  # source, terminal, target and marks


class Arc(NamedTuple):
    """`step` is a terminal, an edit, or `$` for the end. `log` leaves out the weight of a token that it reads."""

    source: int
    target: int
    log: float
    step: str
    marks: Sequence[str]


class EditGraph:
    """A node is a state with a count of edits so far, which only a `limit` needs. For k = None, all weighs 1.

    Among the arcs that leave a node, the order is that in which ties are broken.
    """

    def __init__(self, grammar: Grammar, edges: Sequence[EdgeRow], k: int | None) -> None:
        usable = _usable_edges(grammar, edges, k)
        names = ["start", "$", *(state for edge, _ in usable for state in (edge[0], edge[2]))]
        self.states = {name: i for i, name in enumerate(dict.fromkeys(names))}
        self.terminals = list(dict.fromkeys(edge[1] for edge, _ in usable if edge[1] != "$"))
        self.levels = 1
        self.cost = 0  # how many levels an edit moves a path
        plain = [Arc(self.states[a], self.states[b], log, terminal, marks) for (a, terminal, b, marks), log in usable]
        self.reading = plain
        self.deleting: list[Arc] = []  # those that read no token
        if HAS_SILENT_STATES and SILENT in self.terminals:
            self.terminals.remove(SILENT)
            self.reading = [arc for arc in plain if arc.step != SILENT]
            self.deleting = [arc for arc in plain if arc.step == SILENT]
        if HAS_ERRORS and grammar.allows_edits:
            self._add_edits(grammar, k, plain)
        self.size = self.levels * len(self.states)

    if HAS_ERRORS:

        def _add_edits(self, grammar: Grammar, k: int | None, plain: list[Arc]) -> None:
            channels = grammar.channels
            loosest = channels.most if channels.is_bounded else None
            limit = loosest if k is None else channels.each[k].limit
            if limit is not None:
                self.levels = int(limit) + 1
                self.cost = 1
            inner = [arc for arc in plain if arc.target != END_NODE]
            self.reading = self._on_levels(plain, 0)
            if "substitute" in channels.allowed:
                arcs = [arc._replace(step=edit_step("substitute", arc.step)) for arc in inner]
                self.reading += self._on_levels(arcs, self.cost)
            if "insert" in channels.allowed:
                arcs = [Arc(node, node, 0.0, INSERTED, ["."]) for node in self.states.values() if node != END_NODE]
                self.reading += self._on_levels(arcs, self.cost)
            if "delete" in channels.allowed:
                logs = {name: 0.0 if k is None else channels.logs("delete", name, None)[k] for name in self.terminals}
                arcs = [arc._replace(log=arc.log + logs[arc.step], step=edit_step("delete", arc.step)) for arc in inner]
                self.deleting = self._on_levels([arc for arc in arcs if arc.log > LOG_ZERO], self.cost)

        def _on_levels(self, arcs: list[Arc], cost: int) -> list[Arc]:
            """Those with the most edits come first."""
            width = len(self.states)
            return [
                Arc(level * width + a, b if b == END_NODE else (level + cost) * width + b, log, step, marks)
                for level in reversed(range(self.levels - cost))
                for a, b, log, step, marks in arcs
            ]


def _usable_edges(grammar: Grammar, edges: Sequence[EdgeRow], k: int | None) -> list[tuple[EdgeRow, float]]:
    """Those that the class can come to and take, with their logs."""
    leaving: dict[str, list[tuple[EdgeRow, float]]] = {}
    for edge in reversed(edges):
        log = 0.0 if k is None else sum([grammar.weights[name][k] for name in alternatives_in(edge[3])])
        if log > LOG_ZERO:
            leaving.setdefault(edge[0], []).append((edge, log))
    reached = reachable(["start"], lambda state: [edge[2] for edge, _ in leaving.get(state, ())])
    return [each for state, own in leaving.items() if state in reached for each in own]


def by_source(arcs: Iterable[Arc]) -> dict[int, list[Arc]]:
    leaving: dict[int, list[Arc]] = {}
    for arc in arcs:
        leaving.setdefault(arc.source, []).append(arc)
    return leaving
