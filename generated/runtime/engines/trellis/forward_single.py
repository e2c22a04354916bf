# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One pattern on a small trellis, where the calls of NumPy cost more than their arithmetic.

Reading a token is a linear map of the cells of all levels, so it takes one product. Underflow is looked for later.
"""

from __future__ import annotations

from typing import Any

from ...core.values import Array
from ...flags import HAS_ERRORS
from ...numerics.arrays import np
from .operators import LEAST_TRUSTED

SINGLE_ENTRIES = 6_000  # in the maps of one token, over all classes; with more, the sweep is faster
_SINGLE_TOKENS = 64  # at once


class Single:
    def __init__(self, sweep: Any) -> None:
        (classes, width), levels, kinds = sweep.trellis.shape, sweep.levels, len(sweep.symbols)
        size = levels * width
        unit = np.eye(size).reshape(levels, 1, width, size).repeat(classes, axis=1)
        # For each way to read a token, the map if that alone has a weight: class, target, source's level and cell.
        maps = [sweep.read(unit.copy(), list(weights), unit.copy(), unit.copy()) for weights in np.eye(kinds)]
        self.maps = [each.swapaxes(0, 1).reshape(classes, size, levels, width) for each in maps]
        self.start = sweep.start(1).swapaxes(0, 1).reshape(classes, size, 1)

    def run(self, sweep: Any, first: int, length: int) -> Array | None:
        """The score in each class, as a column. None if scaled values came too close to underflow."""
        history, scale = np.empty((min(length, _SINGLE_TOKENS) + 1, *self.start.shape)), np.zeros((len(self.start), 1))
        history[0], reach = self.start, _SINGLE_TOKENS
        for start in range(first, first + length, _SINGLE_TOKENS):
            shift, weights = sweep.emitted(np.arange(start, min(start + _SINGLE_TOKENS, first + length)))
            if shift is not None:
                scale += shift.sum(axis=1, keepdims=True)
            steps = self.maps[0] * weights[0].transpose(2, 0, 1)[:, :, None, None]
            for each, own in zip(self.maps[1:], weights[1:]):
                steps += each * own.transpose(2, 0, 1)[:, :, None, None]
            steps = steps.reshape(*steps.shape[:3], -1)
            while len(steps):
                if not (done := _trusted_steps(steps[:reach], history)):
                    return None
                top = history[done].max(axis=1, initial=LEAST_TRUSTED)
                np.divide(history[done], top[..., None], out=history[0])
                scale += np.log(top)
                steps, reach = steps[done:], 2 * done
        if HAS_ERRORS and sweep.has_errors:
            ends = np.log(history[0, :, :: self.maps[0].shape[-1]]).swapaxes(0, 1) + sweep.endings
            return np.logaddexp.reduce(ends) + scale
        return np.log(history[0, :, 0]) + scale


def _trusted_steps(steps: Array, history: Array) -> int:
    """Takes some steps from `history[0]`, and says how many of them came before the first value that is too small."""
    cells, matmul = history[0], np.matmul
    for step, out in zip(steps, history[1:]):
        cells = matmul(step, cells, out)
    found = history[: len(steps) + 1]
    is_lost = ~((found >= LEAST_TRUSTED) | (found == 0))
    return max(int(is_lost.argmax()) // cells.size - 1, 0) if is_lost.any() else len(steps)
