# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Prefix probabilities of one class, a token at a time; for a regular grammar, by the forward algorithm.

A read is a way to take a token: a terminal, `substitute T`, `inserted token`, or `$` for the end.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

from ..core.grammar import Grammar
from ..core.steps import INSERTED, edit_step
from ..engines.edit_graph import END_NODE, START_NODE, EdgeRow, EditGraph, by_source
from ..flags import HAS_ERRORS
from ..numerics.closures import PLAIN_LOG, PLAIN_VITERBI, Closure, Weights

_Prefix = TypeVar("_Prefix")  # the state after some tokens, which never changes


class PrefixParser(Generic[_Prefix]):
    first: _Prefix

    def __init__(self, grammar: Grammar, k: int) -> None:
        self.semiring = PLAIN_VITERBI if grammar.is_least_squares else PLAIN_LOG
        # Each read's weight for a token that is still to come: the sum over all that the token could be.
        self.unseen = dict.fromkeys([*grammar.terminals, "$"], 0.0)
        if HAS_ERRORS and grammar.has_errors:
            alphabet = grammar.channels.each[k].alphabet
            logs = grammar.channels.logs
            rates = [(name, logs("", name, None)[k]) for name in grammar.terminals]
            rates += [(INSERTED, logs("insert", "", symbol)[k]) for symbol in alphabet or [None]]
            for name in grammar.terminals:
                others = (symbol for symbol in alphabet if name not in grammar.matching[symbol])
                rates += [(edit_step("substitute", name), logs("substitute", name, symbol)[k]) for symbol in others]
            self.unseen = self.semiring.gathered([*rates, ("$", grammar.channels.close[k])])

    def step(self, state: _Prefix, logs: Weights[str]) -> _Prefix:
        """`logs` has a token's weight under each read."""
        raise NotImplementedError

    def ahead(self, state: _Prefix) -> Weights[str]:
        """Each read that can come next, with the weight of the whole patterns that go on with it, less its own."""
        raise NotImplementedError

    def merged(self, state: _Prefix) -> Hashable:
        """Equal for two states that allow the same continuations."""
        return state


Follower = PrefixParser[Any]  # whose states its callers only pass back to it


class PrefixAutomaton(PrefixParser[Weights[int]]):
    """It keeps the arcs of an `EditGraph` from which the class can finish."""

    def __init__(self, grammar: Grammar, k: int, edges: Sequence[EdgeRow]) -> None:
        super().__init__(grammar, k)
        graph = EditGraph(grammar, edges, k)
        self.size = graph.size
        self.nodes = graph.states
        reading = [arc for arc in graph.reading if arc.step in self.unseen]
        backward = [(arc.target, arc.source, arc.log + self.unseen[arc.step]) for arc in reading]
        backward += [(arc.target, arc.source, arc.log) for arc in graph.deleting]
        self.rest = Closure(self.semiring, backward)({END_NODE: 0.0})  # the weight of all the ways to finish
        self.reading = [arc for arc in reading if arc.target in self.rest]
        self.deleting = [arc for arc in graph.deleting if arc.target in self.rest]
        leaving = by_source(self.reading)
        self.leaving = [[(arc.step, arc.target, arc.log) for arc in leaving.get(node, ())] for node in range(self.size)]
        self.skip = Closure(self.semiring, [(arc.source, arc.target, arc.log) for arc in self.deleting])
        self.first = self.skip({START_NODE: 0.0})

    def step(self, state: Weights[int], logs: Weights[str]) -> Weights[int]:
        following: Weights[int] = {}
        for node, weight in state.items():
            for read, after, log in self.leaving[node]:
                if read in logs:
                    self.semiring.credit(following, after, weight + log + logs[read])
        return self.skip(following) if self.deleting else following

    def ahead(self, state: Weights[int]) -> Weights[str]:
        arcs = ((weight, arc) for node, weight in state.items() for arc in self.leaving[node])
        return self.semiring.gathered((read, weight + log + self.rest[after]) for weight, (read, after, log) in arcs)

    def merged(self, state: Weights[int]) -> Hashable:
        return frozenset(state)
