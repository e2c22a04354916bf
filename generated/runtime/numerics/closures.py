# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Sums over all the paths of a weighted graph, in logs and in plain Python."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from ..core.values import LOG_ZERO

Weights = dict[Any, float]  # a key that is absent has weight zero


class Sums:
    """The semiring in which the weights of paths add up."""

    @staticmethod
    def credit(weights: Weights, key: Hashable, log: float) -> None:
        if log > LOG_ZERO:
            old = weights.get(key)
            weights[key] = log if old is None else (old if old > log else log) + math.log1p(math.exp(-abs(old - log)))

    @staticmethod
    def star(loop: float) -> float:
        """The weight of any number of turns around a loop."""
        return -math.log(-math.expm1(min(loop, -1e-16)))

    def gathered(self, terms: Iterable[tuple[Hashable, float]]) -> Weights:
        weights: Weights = {}
        for key, log in terms:
            self.credit(weights, key, log)
        return weights

    def summed(self, logs: Iterable[float]) -> float:
        return self.gathered((0, log) for log in logs).get(0, LOG_ZERO)


class Maxima(Sums):
    """The semiring of least squares, in which only the best path counts."""

    @staticmethod
    def credit(weights: Weights, key: Hashable, log: float) -> None:
        if log > weights.get(key, LOG_ZERO):
            weights[key] = log

    @staticmethod
    def star(loop: float) -> float:
        return 0.0


class Closure:
    """Spreads weights along any number of arcs, each (source, target, log). It is Gaussian elimination, factored."""

    def __init__(self, semiring: Sums, arcs: Iterable[tuple[Any, Any, float]]) -> None:
        self.credit = credit = semiring.credit
        leaving, entering = defaultdict[Any, Weights](dict), defaultdict[Any, Weights](dict)
        self.pivots: list[tuple[Any, float, Weights, Weights]] = []
        for (source, target), log in semiring.gathered(((source, target), log) for source, target, log in arcs).items():
            leaving[source][target] = entering[target][source] = log
        for node in sorted({**leaving, **entering}, key=lambda node: len(leaving[node]) * len(entering[node])):
            after, before = leaving[node], entering[node]
            loops = semiring.star(min(before.pop(node, LOG_ZERO), after.pop(node, LOG_ZERO)))
            for target in after:
                del entering[target][node]
            for source, first in before.items():
                del leaving[source][node]
                for target, second in after.items():
                    credit(leaving[source], target, first + loops + second)
                    entering[target][source] = leaving[source][target]
            self.pivots.append((node, loops, after, before))
        self.fed = [pivot for pivot in reversed(self.pivots) if pivot[3]]

    def __call__(self, weights: Weights) -> Weights:
        """Changes its argument."""
        credit = self.credit
        for node, loops, after, _ in self.pivots:
            if node in weights:
                weights[node] += loops
                for target, log in after.items():
                    credit(weights, target, weights[node] + log)
        for node, loops, _, before in self.fed:
            for source, log in before.items():
                if source in weights:
                    credit(weights, node, weights[source] + log + loops)
        return weights
