# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Sums over all the paths of a graph, and over all the trees of a grammar, in logs and in plain Python."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic

from ..core.values import LOG_ZERO
from .graphs import Vertex, strong_components

Weights = dict[Vertex, float]  # a key that is absent has weight zero
BinaryRule = tuple[Vertex, Vertex, Vertex, float]  # the parent, its two children and a log


class PlainSemiring:
    """The log semiring, in which the weights of paths add up."""

    @staticmethod
    def credit(weights: Weights[Vertex], key: Vertex, log: float) -> None:
        if log > LOG_ZERO:
            old = weights.get(key)
            weights[key] = log if old is None else (old if old > log else log) + math.log1p(math.exp(-abs(old - log)))

    @staticmethod
    def star(loop: float) -> float:
        """The weight of any number of turns around a loop."""
        return -math.log(-math.expm1(min(loop, -1e-16)))

    def gathered(self, terms: Iterable[tuple[Vertex, float]]) -> Weights[Vertex]:
        weights: Weights[Vertex] = {}
        credit = self.credit
        for key, log in terms:
            credit(weights, key, log)
        return weights

    def summed(self, logs: Iterable[float]) -> float:
        return self.gathered((0, log) for log in logs).get(0, LOG_ZERO)


class _PlainViterbiSemiring(PlainSemiring):
    """Only the best path counts, as under least squares."""

    @staticmethod
    def credit(weights: Weights[Vertex], key: Vertex, log: float) -> None:
        if log > weights.get(key, LOG_ZERO):
            weights[key] = log

    @staticmethod
    def star(loop: float) -> float:
        return 0.0


PLAIN_LOG = PlainSemiring()
PLAIN_VITERBI = _PlainViterbiSemiring()


class Closure(Generic[Vertex]):
    """Spreads weights along any number of arcs, each (source, target, log). It is Gaussian elimination, factored."""

    def __init__(self, semiring: PlainSemiring, arcs: Iterable[tuple[Vertex, Vertex, float]]) -> None:
        self.credit = credit = semiring.credit
        self.pivots: list[tuple[Vertex, float, Weights[Vertex], Weights[Vertex]]] = []
        leaving: defaultdict[Vertex, Weights[Vertex]] = defaultdict(dict)
        entering: defaultdict[Vertex, Weights[Vertex]] = defaultdict(dict)
        for source, target, log in arcs:
            if log > LOG_ZERO:
                credit(leaving[source], target, log)
                entering[target][source] = leaving[source][target]
        for node in sorted({**leaving, **entering}, key=lambda node: len(leaving[node]) * len(entering[node])):
            after = leaving[node]
            before = entering[node]
            loops = 0.0
            if node in after:
                loops = semiring.star(after.pop(node))
                del before[node]
            for target in after:
                del entering[target][node]
            for source, first in before.items():
                onward = leaving[source]
                del onward[node]
                for target, second in after.items():
                    credit(onward, target, first + loops + second)
                    entering[target][source] = onward[target]
            self.pivots.append((node, loops, after, before))
        self.fed = [(node, loops, before) for node, loops, _, before in reversed(self.pivots) if before]

    def __call__(self, weights: Weights[Vertex]) -> Weights[Vertex]:
        """Changes its argument."""
        credit = self.credit
        for node, loops, after, _ in self.pivots:
            if node in weights:
                weights[node] += loops
                for target, log in after.items():
                    credit(weights, target, weights[node] + log)
        for node, loops, before in self.fed:
            for source, log in before.items():
                if source in weights:
                    credit(weights, node, weights[source] + log + loops)
        return weights


def least_weights(
    semiring: PlainSemiring, rules: Iterable[BinaryRule[Vertex]], leaves: Weights[Vertex]
) -> Weights[Vertex]:
    """The weight of all the trees under each symbol: the least fixed point, found for each recursion in turn."""
    found = dict(leaves)
    own: dict[Vertex, list[BinaryRule[Vertex]]] = {}
    for rule in rules:
        own.setdefault(rule[0], []).append(rule)
    for symbols in strong_components(own, lambda a: [child for rule in own[a] for child in rule[1:3] if child in own]):
        add_recursion(semiring, [rule for symbol in symbols for rule in own[symbol]], found)
    return found


def add_recursion(semiring: PlainSemiring, rules: Sequence[BinaryRule[Vertex]], found: Weights[Vertex]) -> None:
    """Adds the weights of the rules' parents to those of the symbols below them, by Newton's method.

    What a step leaves over is the product of its own changes, so nothing is subtracted, and logs will do.
    """
    parents = {rule[0] for rule in rules}
    slopes = [(b, a, c, log) for a, b, c, log in rules if b in parents]
    slopes += [(c, a, b, log) for a, b, c, log in rules if c in parents]
    change = found
    growth = math.inf
    steps = 0
    while growth > 1e-7:
        terms = [(a, log + change[b] + change[c]) for a, b, c, log in rules if b in change and c in change]
        if not terms:
            break
        closure = Closure(semiring, [(b, a, log + found[c]) for b, a, c, log in slopes if c in found])
        change = closure(semiring.gathered(terms))
        before = [found.get(symbol, LOG_ZERO) for symbol in change]
        for symbol, log in change.items():
            semiring.credit(found, symbol, log)
        growth = max([found[symbol] - log for symbol, log in zip(change, before)], default=0)
        steps += 1
    # It is slow only where derivations barely end. They then weigh 1, and an outer recursion needs every digit.
    if steps > 20:
        found.update({symbol: 0.0 for symbol in parents if abs(found.get(symbol, 1)) < 3e-7})
