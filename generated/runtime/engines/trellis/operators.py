# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The linear maps that move weights between the cells of a trellis, and the scaling that keeps them from underflow."""

from __future__ import annotations

from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, Integers, np
from ...numerics.semirings import LOG, PROBABILITY, Semiring, matrix_closure

LOWEST_SCALED_LOG = -320.0  # scaled densities are raised to e^-320, so that no product of the trellis underflows
_UNDERFLOW = -650.0  # all that a float loses is too small to show in a sum of e to this
LEAST_TRUSTED = 1e-125  # a scaled value above this owes nothing that a float can hold to that raise


class Operator:
    """A weighted sum over edges between the cells of each class, in any semiring of floats."""

    def __init__(
        self, shape: tuple[int, int], classes: Integers, targets: Integers, sources: Integers, logs: Floats
    ) -> None:
        self.shape = shape
        self.edges = classes, targets, sources
        self.logs = logs
        self.least = float(logs.min(initial=0))
        order = np.lexsort((sources != targets, targets, classes))
        targets = (classes * shape[1] + targets)[order]
        sources = (classes * shape[1] + sources)[order]
        logs = logs[order]
        cells = np.arange(shape[0] * shape[1])
        # The first edges of every cell go in layers as wide as the trellis, and the rest of a few cells in runs.
        ranks = np.arange(len(targets)) - np.searchsorted(targets, targets)
        self.depth = max(int((np.bincount(ranks, minlength=1) * 4 >= len(cells)).sum()), 1)
        wide = ranks < self.depth
        layers = np.tile(cells, (self.depth, 1))
        layers[ranks[wide], targets[wide]] = sources[wide]
        weights = np.full((self.depth, len(cells), 1), LOG_ZERO)
        weights[ranks[wide], targets[wide], 0] = logs[wide]
        self.layers = [slice(None) if (layer == cells).all() else layer for layer in layers]
        self.hubs, self.starts = np.unique(targets[~wide], return_index=True)
        self.sources = sources[~wide]
        self.weights = weights, logs[~wide, None]
        self.scaled = np.exp(weights), np.exp(logs[~wide, None])
        self.matrix = np.exp(self.dense()) if shape[1] <= 24 * len(logs) / len(cells) else None

    def dense(self, semiring: Semiring = LOG) -> Floats:
        """As logs, classes by targets by sources."""
        logs = np.full((*self.shape, self.shape[1]), LOG_ZERO)
        semiring.plus.at(logs, self.edges, self.logs)
        return logs

    def __call__(self, semiring: Semiring, values: Floats, out: Floats | None = None) -> Floats:
        found: Floats
        if semiring is PROBABILITY and self.matrix is not None:
            found = np.matmul(self.matrix, values, out=out)
            return found
        flat = values.reshape(-1, values.shape[-1])
        weights, rest = self.scaled if semiring is PROBABILITY else self.weights
        found = semiring.times(flat[self.layers[0]], weights[0])
        for layer, weight in zip(self.layers[1:], weights[1:]):
            found = semiring.add(found, semiring.times(flat[layer], weight))
        if len(self.hubs):
            more = semiring.plus.reduceat(semiring.times(flat[self.sources], rest), self.starts)
            found[self.hubs] = semiring.plus(found[self.hubs], more)
        if out is not None:
            out[...] = found.reshape(values.shape)
        return found.reshape(values.shape)


def closure_of(steps: Floats, semiring: Semiring) -> Operator:
    """Any number of the steps whose logs are given, classes by targets by sources."""
    paths = matrix_closure(semiring, steps)
    classes, targets, sources = np.nonzero(paths > LOG_ZERO)
    return Operator((len(paths), paths.shape[1]), classes, targets, sources, paths[classes, targets, sources])


def rescale(cells: Floats, scale: Floats, bar: Floats | None = None, trusted: float = LEAST_TRUSTED) -> None:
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
