"""Sums over all the paths of a weighted graph, in logs and in plain Python. Least squares takes the best path."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from .features import _LEAST_SQUARES
from .values import _ZERO

_Weights = dict[Any, float]  # a key that is absent has weight zero


def _credit(weights: _Weights, key: Any, log: float) -> None:
    if log > _ZERO:
        old = weights.get(key)
        if _LEAST_SQUARES:
            weights[key] = log if old is None else max(old, log)
        else:
            weights[key] = log if old is None else (old if old > log else log) + math.log1p(math.exp(-abs(old - log)))


def _gathered(terms: Iterable[tuple[Any, float]]) -> _Weights:
    weights: _Weights = {}
    for key, log in terms:
        _credit(weights, key, log)
    return weights


def _summed(logs: Iterable[float]) -> float:
    return _gathered((0, log) for log in logs).get(0, _ZERO)


class _Closure:
    """Spreads weights along any number of arcs, each (source, target, log). It is Gaussian elimination, factored."""

    def __init__(self, arcs: Iterable[tuple[Any, Any, float]]) -> None:
        leaving, entering = defaultdict[Any, _Weights](dict), defaultdict[Any, _Weights](dict)
        self.pivots: list[tuple[Any, float, _Weights, _Weights]] = []
        for (source, target), log in _gathered(((source, target), log) for source, target, log in arcs).items():
            leaving[source][target] = entering[target][source] = log
        for node in sorted({**leaving, **entering}, key=lambda node: len(leaving[node]) * len(entering[node])):
            after, before = leaving[node], entering[node]
            loops = -math.log(-math.expm1(min(before.pop(node, _ZERO), after.pop(node, _ZERO), -1e-16)))
            if _LEAST_SQUARES:
                loops = 0.0
            for target in after:
                del entering[target][node]
            for source, first in before.items():
                del leaving[source][node]
                for target, second in after.items():
                    _credit(leaving[source], target, first + loops + second)
                    entering[target][source] = leaving[source][target]
            self.pivots.append((node, loops, after, before))
        self.fed = [pivot for pivot in reversed(self.pivots) if pivot[3]]

    def __call__(self, weights: _Weights) -> _Weights:
        """Changes its argument."""
        for node, loops, after, _ in self.pivots:
            if node in weights:
                weights[node] += loops
                for target, log in after.items():
                    _credit(weights, target, weights[node] + log)
        for node, loops, _, before in self.fed:
            for source, log in before.items():
                if source in weights:
                    _credit(weights, node, weights[source] + log + loops)
        return weights
