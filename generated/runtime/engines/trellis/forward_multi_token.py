# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forward algorithm, several tokens in a step, for large batches over a few symbols with a limit of edits.

Reading a symbol is a linear map of all the cells of all levels. The lanes that read the same few symbols next
are gathered, and take the product of those maps together.
"""

from __future__ import annotations

from functools import cache, reduce
from itertools import pairwise

from ...batch.table import Table
from ...numerics.arrays import Floats, Integers, np
from ...numerics.semirings import PROBABILITY
from .forward import Sweep
from .operators import rescale

MULTI_TOKEN_LANES = 8192  # in a block
_LANES_PER_PRODUCT = 24  # fewer would not repay the call


def tokens_per_step(sweep: Sweep, table: Table, lanes: Integers) -> int:
    """1 if single steps are faster."""
    if sweep.semiring is not PROBABILITY or sweep.has_densities or lanes[2:].any():
        return 1
    if sweep.levels < 3 or sweep.levels * sweep.layout.shape[1] > 96 or lanes.shape[1] < 9 * _LANES_PER_PRODUCT:
        return 1
    symbols = np.count_nonzero(np.bincount(table.codes))
    products = min(lanes.shape[1], MULTI_TOKEN_LANES) / _LANES_PER_PRODUCT
    return min(int(np.log(products) / np.log(symbols + 1)), sweep.period, 5) if symbols else 1


class MultiToken:
    """Here the cells are classes by lanes by the cells of all levels. A word is `size` symbols, as digits."""

    def __init__(self, sweep: Sweep, table: Table, size: int) -> None:
        self.sweep = sweep
        self.size = size
        is_used = np.bincount(table.codes) > 0
        self.digits = np.cumsum(is_used).astype(np.uint16)
        maps = [sweep.linear_map([each[..., [code]] for each in sweep.symbols]) for code in np.flatnonzero(is_used)]
        self.maps = list(map(self._by_lane, maps))
        classes, cells, _ = self.maps[0].shape
        self.maps.insert(0, np.tile(np.eye(cells), (classes, 1, 1)))  # digit 0 is no token, past a pattern's end
        self.product = cache(self._product)

    @staticmethod
    def _by_lane(cells: Floats) -> Floats:
        return cells.transpose(1, 3, 0, 2).reshape(cells.shape[1], cells.shape[3], -1)

    def _product(self, word: int) -> Floats:
        base = len(self.maps)
        product: Floats = reduce(np.matmul, [self.maps[word // base**i % base] for i in range(self.size)])
        return product

    def _words(self, table: Table, firsts: Integers, left: Integers) -> Integers:
        base = len(self.maps)
        digits = (self.digits.take(table.codes.take(firsts + i, mode="clip")) * (left > i) for i in range(self.size))
        words: Integers = np.asarray(sum(digit * base**i for i, digit in enumerate(digits)), np.uint16)
        return words

    def run(self, table: Table, lanes: Integers) -> Floats:
        sweep = self.sweep
        classes, width = sweep.layout.shape
        cells = self._by_lane(sweep.start(1)).repeat(lanes.shape[1], axis=1)
        ends = np.empty((classes, lanes.shape[1], sweep.levels))
        order = np.arange(lanes.shape[1])
        scale = np.zeros(cells.shape[:2])
        for step, time in enumerate(range(0, lanes[1].max() + self.size, self.size), 1):
            words = self._words(table, lanes[0].take(order) + time, lanes[1].take(order) - time)
            ranks = np.argsort(words, kind="stable")
            bounds = np.searchsorted(words.take(ranks), np.arange(1, len(self.maps) ** self.size + 1))
            done = ranks[: bounds[0]]
            ranks = ranks[bounds[0] :]
            ends[:, order[done]] = np.log(cells[:, done, ::width]) + scale[:, done, None]
            before = cells.take(ranks, axis=1)
            order = order.take(ranks)
            scale = scale.take(ranks, axis=1)
            cells = cells[:, : len(ranks)]
            for word, (low, high) in enumerate(pairwise((bounds - bounds[0]).tolist()), 1):
                if low < high:
                    np.matmul(before[:, low:high], self.product(word), out=cells[:, low:high])
            if step % (sweep.period // self.size) == 0 and len(order):
                rescale(cells.transpose(0, 2, 1)[None], scale)
        return sweep.ending(ends.transpose(2, 0, 1))
