# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forward algorithm for one pattern on a small trellis, where the calls of NumPy cost more than their arithmetic.

Reading a token is a linear map of the cells of all levels, so it takes one product. Underflow is looked for later.
"""

from __future__ import annotations

from ...batch.table import Table
from ...numerics.arrays import Floats, np
from ...numerics.semirings import PROBABILITY
from .forward import DEEPEST_FALL, Sweep
from .operators import LEAST_TRUSTED

_SINGLE_ENTRIES = 6_000  # in the maps of one token, over all classes; with more, the sweep is faster
_SINGLE_TOKENS = 64  # at once


class SingleLane:
    @staticmethod
    def suits(sweep: Sweep) -> bool:
        classes, width = sweep.layout.shape
        is_small = classes * (sweep.levels * width) ** 2 * len(sweep.symbols) <= _SINGLE_ENTRIES
        return is_small and sweep.semiring is PROBABILITY and sweep.least >= DEEPEST_FALL

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        classes, self.width = sweep.layout.shape
        # For each way to read a token, the map if that alone has a weight: class, target, source's level and cell.
        maps = [sweep.linear_map(list(weights)) for weights in np.eye(len(sweep.symbols))]
        self.maps = [each.swapaxes(0, 1).reshape(classes, -1, sweep.levels, self.width) for each in maps]
        self.start = sweep.start(1).swapaxes(0, 1).reshape(classes, -1, 1)

    def run(self, table: Table, first: int, length: int) -> Floats | None:
        """The score in each class, as a column. None if scaled values came too close to underflow."""
        history = np.empty((min(length, _SINGLE_TOKENS) + 1, *self.start.shape))
        history[0] = self.start
        scale = np.zeros((len(self.start), 1))
        reach = _SINGLE_TOKENS
        for start in range(first, first + length, _SINGLE_TOKENS):
            shift, weights = self.sweep.emitted(table, np.arange(start, min(start + _SINGLE_TOKENS, first + length)))
            if shift is not None:
                scale += shift.sum(axis=1, keepdims=True)
            steps = self.maps[0] * weights[0].transpose(2, 0, 1)[:, :, None, None]
            for each, own in zip(self.maps[1:], weights[1:]):
                steps += each * own.transpose(2, 0, 1)[:, :, None, None]
            steps = steps.reshape(*steps.shape[:3], -1)
            while len(steps):
                done = _trusted_steps(steps[:reach], history)
                if not done:
                    return None
                top = history[done].max(axis=1, initial=LEAST_TRUSTED)
                np.divide(history[done], top[..., None], out=history[0])
                scale += np.log(top)
                steps = steps[done:]
                reach = 2 * done
        return self.sweep.ending(np.log(history[0, :, :: self.width]).swapaxes(0, 1)) + scale


def _trusted_steps(steps: Floats, history: Floats) -> int:
    """Takes some steps from `history[0]`, and says how many of them came before the first value that is too small."""
    matmul = np.matmul
    cells = history[0]
    for step, out in zip(steps, history[1:]):
        cells = matmul(step, cells, out)
    found = history[: len(steps) + 1]
    is_lost = ~((found >= LEAST_TRUSTED) | (found == 0))
    return max(int(is_lost.argmax() // cells.size) - 1, 0) if is_lost.any() else len(steps)
