# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The number systems of the trellis: scaled probabilities, logs, and logs under `max`."""

from __future__ import annotations

from typing import Any

from ...core.values import LOG_ZERO, Array
from ...numerics.arrays import np
from ...numerics.semirings import LOG, PROBABILITY, Semiring, matrix_closure

LOWEST_SCALED_LOG = -320.0  # scaled densities are raised to e^-320, so that no product of the trellis underflows
_UNDERFLOW = -650.0  # all that a float loses is too small to show in a sum of e to this
LEAST_TRUSTED = 1e-125  # a scaled value above this owes nothing that a float can hold to that raise


class Operator:
    """A weighted sum over edges between the cells of each class, in any of the number systems."""

    def __init__(self, shape: tuple[int, int], classes: Array, targets: Array, sources: Array, logs: Array) -> None:
        self.shape, self.edges = shape, (classes, targets, sources, logs)
        self.least = float(logs.min(initial=0))
        order = np.lexsort((sources != targets, targets, classes))
        targets, sources, logs = (
            (classes * shape[1] + targets)[order],
            (classes * shape[1] + sources)[order],
            logs[order],
        )
        ranks = np.arange(len(targets)) - np.searchsorted(targets, targets)
        # The first edges of every cell go in layers as wide as the trellis, and the rest of a few cells in runs.
        self.depth = max(int((np.bincount(ranks, minlength=1) * 4 >= shape[0] * shape[1]).sum()), 1)
        own, wide = np.arange(shape[0] * shape[1]), ranks < self.depth
        layers, weights = np.tile(own, (self.depth, 1)), np.full((self.depth, len(own), 1), LOG_ZERO)
        layers[ranks[wide], targets[wide]], weights[ranks[wide], targets[wide], 0] = sources[wide], logs[wide]
        self.layers = [slice(None) if (layer == own).all() else layer for layer in layers]
        self.hubs, self.starts = np.unique(targets[~wide], return_index=True)
        self.sources, self.weights = sources[~wide], (weights, logs[~wide, None])
        self.scaled = (np.exp(weights), np.exp(logs[~wide, None]))
        self.matrix = np.exp(self.dense()) if shape[1] <= 24 * len(logs) / len(own) else None

    def dense(self, semiring: Semiring = LOG) -> Array:
        logs = np.full((*self.shape, self.shape[1]), LOG_ZERO)
        semiring.plus.at(logs, self.edges[:3], self.edges[3])
        return logs

    def __call__(self, numbers: Semiring, values: Array, out: Any = None) -> Array:
        if numbers is PROBABILITY and self.matrix is not None:
            return np.matmul(self.matrix, values, out=out)
        flat, (weights, rest) = (
            values.reshape(-1, values.shape[-1]),
            self.scaled if numbers is PROBABILITY else self.weights,
        )
        found = numbers.times(flat[self.layers[0]], weights[0])
        for layer, weight in zip(self.layers[1:], weights[1:]):
            found = numbers.add(found, numbers.times(flat[layer], weight))
        if len(self.hubs):
            more = numbers.plus.reduceat(numbers.times(flat[self.sources], rest), self.starts)
            found[self.hubs] = numbers.plus(found[self.hubs], more)
        if out is not None:
            out[...] = found.reshape(values.shape)
        return found.reshape(values.shape)


def closure_of(steps: Array, semiring: Semiring) -> Operator:
    """Any number of the steps whose logs are given, classes by targets by sources."""
    steps = matrix_closure(semiring, steps)
    edges = np.nonzero(steps > LOG_ZERO)
    return Operator(steps.shape[:2], edges[0], edges[1], edges[2], steps[edges])


def rescale(cells: Array, scale: Array, bar: Array = None, trusted: float = LEAST_TRUSTED) -> None:
    """Makes each lane's largest value 1. A lane with a value too small to trust gets a scale of NaN.

    Where no weight is above 1, what underflows stays that small: it then only sets a `bar` that the score must reach.
    """
    if cells.min() < trusted and (small := (cells < trusted) & (cells > 0)).any():
        if bar is None:
            scale[small.any(axis=(0, 2))] = np.nan
        else:
            np.maximum(bar, scale + _UNDERFLOW, out=bar, where=small.any(axis=(0, 2)))
    top = cells.max(axis=(0, 2))
    top[top == 0] = 1
    scale += np.log(top)
    cells *= (1 / top)[:, None]
