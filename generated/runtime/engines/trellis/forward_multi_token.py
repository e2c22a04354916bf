# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Several tokens in one step of the trellis, for large batches over a few symbols with a limit of edits.

Reading a symbol is a linear map of all the cells of all levels. The lanes that read the same few symbols next
are gathered, and take the product of those maps together.
"""

from __future__ import annotations

from functools import cache, reduce
from typing import Any

from ...core.values import Array
from ...numerics.arrays import np
from ...numerics.semirings import PROBABILITY
from .operators import rescale

LEAPING_LANES = 8192  # in a block
_LANES_PER_PRODUCT = 24  # fewer would not repay the call


def leap_size(sweep: Any, lanes: Array) -> int:
    """How many tokens to read in a step; 0 if single steps are faster."""
    if sweep.numbers is not PROBABILITY or sweep.emissions.has_densities or len(lanes) > 2 and lanes[2].any():
        return 0
    if sweep.levels < 3 or sweep.levels * sweep.trellis.shape[1] > 96 or lanes.shape[1] < 9 * _LANES_PER_PRODUCT:
        return 0
    if (kinds := np.count_nonzero(sweep.used_codes) + 1) == 1:
        return 0
    size = min(int(np.log(min(lanes.shape[1], LEAPING_LANES) / _LANES_PER_PRODUCT) / np.log(kinds)), sweep.period, 5)
    return size if size > 1 else 0


def leap(sweep: Any, lanes: Array, size: int) -> Array:
    """The lanes' scores. Here the cells are classes by lanes by the cells of all levels."""
    (classes, width), levels, used = sweep.trellis.shape, sweep.levels, sweep.used_codes
    codes = sweep.table.codes
    unit = np.eye(levels * width).reshape(levels, 1, width, -1).repeat(classes, axis=1)

    def matrix(cells: Array) -> Array:
        return cells.transpose(1, 3, 0, 2).reshape(classes, -1, levels * width)

    # Digit 0 stands for no token, past the end of a pattern.
    maps = [matrix(unit)] + [
        matrix(sweep.read(unit.copy(), [each[..., [code]] for each in sweep.symbols], unit.copy(), unit.copy()))
        for code in np.flatnonzero(used)
    ]
    product = cache(lambda word: reduce(np.matmul, [maps[word // len(maps) ** i % len(maps)] for i in range(size)]))
    digits, cells = np.cumsum(used).astype(np.uint16), matrix(sweep.start(1)).repeat(lanes.shape[1], axis=1)
    ends, order, scale = (
        np.empty((classes, lanes.shape[1], levels)),
        np.arange(lanes.shape[1]),
        np.zeros(cells.shape[:2]),
    )
    for step, time in enumerate(range(0, lanes[1].max() + size, size), 1):
        first, left = lanes[0].take(order) + time, lanes[1].take(order) - time
        words = sum(digits.take(codes.take(first + i, mode="clip")) * (left > i) * len(maps) ** i for i in range(size))
        ranks = np.argsort(words := np.asarray(words, np.uint16), kind="stable")
        bounds = np.searchsorted(words.take(ranks), np.arange(1, len(maps) ** size + 1)).tolist()
        done, ranks = ranks[: bounds[0]], ranks[bounds[0] :]
        ends[:, order[done]] = np.log(cells[:, done, ::width]) + scale[:, done, None]
        before, order, scale = cells.take(ranks, axis=1), order.take(ranks), scale.take(ranks, axis=1)
        cells = cells[:, : len(ranks)]
        for word, (low, high) in enumerate(zip(bounds, bounds[1:]), 1):
            if low < high:
                rows = slice(low - bounds[0], high - bounds[0])
                np.matmul(before[:, rows], product(word), out=cells[:, rows])
        if step % (sweep.period // size) == 0 and len(order):
            rescale(cells.transpose(0, 2, 1)[None], scale)
    return np.logaddexp.reduce(ends.transpose(2, 0, 1) + sweep.endings)
