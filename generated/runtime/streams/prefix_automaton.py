# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Follows the prefixes of one class, a token at a time.

A read is a way to take a token: a terminal, `substitute T`, `inserted token`, or `$` for the end. A follower has a
`first` state, and `step(state, logs)` for a token's weight under each read. `ahead(state)` gives each read that can
come next, with the weight of the whole patterns that go on with it, less its own weight. States never change.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any

from ..core.channel import INSERTED
from ..core.grammar import Grammar
from ..core.values import LOG_ZERO
from ..flags import HAS_ERRORS
from ..numerics.closures import Closure, Maxima, Sums, Weights


class Follower:
    first: Any
    step: Any
    ahead: Any
    merged: Any

    def __init__(self, grammar: Grammar, k: int) -> None:
        self.semiring = Maxima() if grammar.is_least_squares else Sums()
        # `unseen` is each read's weight for a token that is still to come: the sum over all that the token could be.
        self.unseen: Weights = dict.fromkeys([*grammar.terminals, "$"], 0.0)
        self.levels = range(1)  # the counts of edits that are told apart
        self.has_errors = grammar.has_errors
        self.deletions: Weights = {}
        if HAS_ERRORS and self.has_errors:
            channel, logs = grammar.channels.each[k], grammar.channels.logs
            self.levels, self.cost = range(int(channel.limit or 0) + 1), int(channel.limit is not None)
            self.deletions = self.semiring.gathered((name, logs("delete", name, None)[k]) for name in grammar.terminals)
            rates = [(name, logs("", name, None)[k]) for name in grammar.terminals]
            rates += [(INSERTED, logs("insert", "", symbol)[k]) for symbol in channel.alphabet or [None]]
            for name in grammar.terminals:
                others = (symbol for symbol in channel.alphabet if name not in grammar.matching[symbol])
                rates += [(f"substitute {name}", logs("substitute", name, symbol)[k]) for symbol in others]
            self.unseen = self.semiring.gathered([*rates, ("$", grammar.channels.close[k])])

    def ways(self, terminal: str) -> Iterator[tuple[str | None, int, float]]:
        """What a terminal can become: a read or None for nothing, the edits that this counts for, and a log."""
        if terminal in self.unseen:
            yield terminal, 0, 0.0
        if HAS_ERRORS and f"substitute {terminal}" in self.unseen:
            yield f"substitute {terminal}", self.cost, 0.0
        if HAS_ERRORS and terminal in self.deletions:
            yield None, self.cost, self.deletions[terminal]

    def weight(self, state: Any) -> float:
        """Of all the patterns that begin with what has been read."""
        return self.semiring.summed(log + self.unseen[read] for read, log in self.ahead(state).items())


class PrefixAutomaton(Follower):
    """For a regular grammar. A node is a state of its automaton with a count of edits; node 0 is the start."""

    def __init__(self, grammar: Grammar, k: int, edges: Iterable[tuple[str, str, str, list[str]]]) -> None:
        super().__init__(grammar, k)
        nodes: dict[Hashable, int] = {("start", 0): 0, "$": 1}
        arcs: list[tuple[int, Any, int, float]] = []
        for source, terminal, target, steps in edges:
            log = sum(grammar.weights[name][k] for step in steps if (name := step.rstrip(">")) in grammar.weights)
            for read, cost, more in self.ways(terminal) if log > LOG_ZERO else ():
                for level in self.levels[cost:]:
                    ends = (source, level - cost), "$" if read == "$" else (target, level)
                    one, other = (nodes.setdefault(end, len(nodes)) for end in ends)
                    arcs.append((one, read, other, log + more))
        if HAS_ERRORS and INSERTED in self.unseen:
            for name in dict.fromkeys(node[0] for node in list(nodes) if isinstance(node, tuple)):
                row = [nodes.setdefault((name, level), len(nodes)) for level in self.levels]
                arcs += [(one, INSERTED, other, 0.0) for one, other in zip(row, row[self.cost :])]
        # The weight of all the ways to finish from each node.
        self.rest = Closure(self.semiring, ((b, a, log + self.unseen.get(read, 0.0)) for a, read, b, log in arcs))(
            {1: 0.0}
        )
        self.arcs, self.size = [arc for arc in arcs if arc[2] in self.rest], len(nodes)
        self.leaving: list[list[tuple[str, int, float]]] = [[] for _ in nodes]
        for node, read, after, log in self.arcs:
            self.leaving[node] += [(read, after, log)] if read else []
        self.first = {0: 0.0}
        if HAS_ERRORS and self.has_errors:
            self.first = self.skip(self.first)

    if HAS_ERRORS:

        @cached_property
        def skip(self) -> Closure:
            return Closure(self.semiring, ((node, after, log) for node, read, after, log in self.arcs if not read))

    def step(self, state: Weights, logs: Weights) -> Weights:
        following: Weights = {}
        for node, weight in state.items():
            for read, after, log in self.leaving[node]:
                if read in logs:
                    self.semiring.credit(following, after, weight + log + logs[read])
        if HAS_ERRORS and self.has_errors:
            self.skip(following)
        return following

    def ahead(self, state: Weights) -> Weights:
        arcs = ((weight, arc) for node, weight in state.items() for arc in self.leaving[node])
        return self.semiring.gathered((read, weight + log + self.rest[after]) for weight, (read, after, log) in arcs)

    def merged(self, state: Weights) -> Hashable:
        """Equal for two states that allow the same continuations."""
        return frozenset(state)
