# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A packed forest: every derivation of a pattern, as a hypergraph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.derivations import read_logs
from ...core.grammar import Grammar
from ...core.steps import INSERTED, edit_step
from ...core.values import Pattern, Refusal
from ...flags import HAS_ERRORS
from ...numerics.graphs import strong_components

_WORK_LIMIT = 5_000_000


class Label(NamedTuple):
    """What an edge adds to a derivation, after its children's steps."""

    steps: tuple[str, ...]
    logs: Sequence[float]
    rank: int = 0  # among ties, the lower comes first
    values: Mapping[str, object] | None = None  # the attributes that densities scored here
    extends_loop: bool = False


Hyperedge = tuple[Label, int, int]
Order = list[list[int]]  # components, children first; one of several nodes is a cycle


class Graph:
    """Each node is a list of edges: a label and two nodes, where node 0 stands for no child.

    A rule's edge leads to the sequence of its children. A sequence's edge has the label `join`, and
    leads to the sequence before the last child, and that child.
    """

    def __init__(self, classes: int) -> None:
        self.join = Label((), [0.0] * classes)
        self.edges: list[list[Hyperedge]] = [[]]
        self.spans: list[tuple[int, int]] = [(0, 0)]
        self.top = 0
        self.work = 0

    def add(self, span: tuple[int, int], *edges: Hyperedge) -> int:
        self.edges.append(list(edges))
        self.spans.append(span)
        return len(self.spans) - 1

    def spend(self, work: int, fix: str) -> None:
        self.work += work
        if self.work > _WORK_LIMIT:
            raise Refusal("too_large", f"the exact sum takes more than the limit of {_WORK_LIMIT:,} steps; {fix}")

    def order(self, edges: Mapping[int, list[Hyperedge]] | None = None) -> Order:
        """The topological order of what the top reaches, along all edges or the given ones."""
        own = self.edges if edges is None else edges
        return strong_components([self.top], lambda node: [child for edge in own[node] for child in edge[1:] if child])


class Leaves(dict[tuple[str, int], Label]):
    """The label of a step at a token's position."""

    def __init__(self, grammar: Grammar, pattern: Pattern) -> None:
        self.grammar = grammar
        self.pattern = pattern

    def __missing__(self, key: tuple[str, int]) -> Label:
        step, position = key
        return self.setdefault(key, Label((step,), read_logs(self.grammar, self.pattern, step, position)))

    if HAS_ERRORS:

        def after_gap(self, start: int, end: int, logs: Sequence[float]) -> list[float]:
            return [sum(each) for each in zip(logs, *(self[INSERTED, i].logs for i in range(start, end)))]

        def corrected(self, terminal: str, start: int, end: int, matching: Sequence[str]) -> list[tuple[int, Label]]:
            """Each way for a terminal to be the tokens of a span, with its number of edits."""
            allowed = self.grammar.channels.allowed
            ways = []
            if start < end and (terminal in matching or "substitute" in allowed):
                ways.append((terminal if terminal in matching else edit_step("substitute", terminal), end - 1))
            if "delete" in allowed:
                ways.append((edit_step("delete", terminal), end))
            found = []
            for rank, (step, gap_end) in enumerate(ways):
                if gap_end == start or "insert" in allowed:
                    steps = (INSERTED,) * (gap_end - start) + (step,)
                    logs = self.after_gap(start, gap_end, self[step, end - 1].logs)
                    found.append((len(steps) - (step == terminal), Label(steps, logs, rank)))
            return found
