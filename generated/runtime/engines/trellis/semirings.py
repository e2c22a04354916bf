# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The number systems of the trellis: scaled probabilities, logs, and logs under `max`."""

from __future__ import annotations

from typing import Any

from ...core.values import LOG_ZERO, Array
from ...densities.families import log_add
from ...numerics.arrays import np

LOWEST_SCALED_LOG = -320.0  # scaled densities are raised to e^-320, so that no product of the trellis underflows
_UNDERFLOW = -650.0  # all that a float loses is too small to show in a sum of e to this
LEAST_TRUSTED = 1e-125  # a scaled value above this owes nothing that a float can hold to that raise


class LogSums:
    plus: Any = staticmethod(log_add)
    times: Any = np.add
    total: Any = np.logaddexp

    @staticmethod
    def of(logs: Array) -> Array:
        return logs

    @classmethod
    def plus_into(cls, total: Array, term: Array) -> None:
        if cls is LogSums:
            total[...] = log_add(total, term)
        else:
            cls.plus(total, term, out=total)


class LogMaxima(LogSums):
    plus = total = np.maximum


class ScaledSums(LogSums):
    plus = total = np.add
    times = np.multiply
    of = np.exp  # type: ignore[assignment]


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

    def dense(self, total: Any = np.logaddexp) -> Array:
        logs = np.full((*self.shape, self.shape[1]), LOG_ZERO)
        total.at(logs, self.edges[:3], self.edges[3])
        return logs

    def __call__(self, numbers: type[LogSums], values: Array, out: Any = None) -> Array:
        if numbers is ScaledSums and self.matrix is not None:
            return np.matmul(self.matrix, values, out=out)
        flat, (weights, rest) = (
            values.reshape(-1, values.shape[-1]),
            self.scaled if numbers is ScaledSums else self.weights,
        )
        found = numbers.times(flat[self.layers[0]], weights[0])
        for layer, weight in zip(self.layers[1:], weights[1:]):
            found = numbers.plus(found, numbers.times(flat[layer], weight))
        if len(self.hubs):
            more = numbers.total.reduceat(numbers.times(flat[self.sources], rest), self.starts)
            found[self.hubs] = numbers.total(found[self.hubs], more)
        if out is not None:
            out[...] = found.reshape(values.shape)
        return found.reshape(values.shape)


def closure_of(steps: Array, total: Any) -> Operator:
    """Any number of the steps whose logs are given, classes by targets by sources."""
    for via in (own := np.arange(steps.shape[1])):
        into, out = steps[:, via], steps[:, :, via]
        loops = 0 if total is np.maximum else -np.log1p(-np.exp(np.minimum(into[:, via, None], -1e-16)))
        rows, columns = (np.flatnonzero((logs > LOG_ZERO).any(axis=0)) for logs in (out, into))
        through = (out[:, rows] + loops)[..., None] + into[:, None, columns]
        steps[:, rows[:, None], columns] = total(steps[:, rows[:, None], columns], through)
    steps[:, own, own] = total(steps[:, own, own], 0)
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
