# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Features of a Gaussian window around each token. It weighs the tokens that the pattern has, and that have a value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from ..numerics.arrays import Booleans, Column, Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .steps import FeatureStep, TokenValues, column_from, token_values

_WINDOW_SDS = 4  # where the window is cut off
_WINDOW_BLOCK = 2**15  # tokens that are worked on at once, and fit the processor's cache
_LARGEST_IN_A_WINDOW = 1e100  # a value past it counts as missing, since an overflow would reach other patterns
_WIDEST_BAND = 128  # the radius up to which a product of matrices is faster than `np.correlate`


class Window(FeatureStep):
    """`smooth` is the weighted mean, `spread` the standard deviation, and `slope` that of the least-squares line."""

    def __init__(self, name: str, source: str, statistic: Literal["smooth", "slope", "spread"], sd: float) -> None:
        self.name = name
        self.reads = [source]
        self.statistic = statistic
        self.sd = sd
        self.back = self.ahead = max(int(_WINDOW_SDS * sd + 0.5), 1)

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        values = column_from(columns[self.reads[0]], "number")
        with np.errstate(all="ignore"):
            return token_values(self._of_group(values, np.array([size]))) if size else []

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        """Short patterns go apart from long ones, since all in a block are padded alike."""
        values = columns[self.reads[0]]
        lengths = np.diff(offsets)
        groups = np.frexp(np.minimum(lengths, self.ahead))[1]
        if len(values) and groups.min() == groups.max():
            return self._of_group(values, lengths)
        found = np.empty(len(values))
        for group in np.unique(groups[lengths > 0]):
            rows = groups == group
            tokens = joined_ranges(offsets[:-1][rows], lengths[rows])
            found[tokens] = self._of_group(values[tokens], lengths[rows])
        return found

    def _of_group(self, values: Floats, lengths: Integers) -> Floats:
        offsets = offsets_of(lengths)
        count = _WINDOW_BLOCK * len(lengths) // len(values) + 1
        found = np.empty(len(values))
        sums = None
        for first in range(0, len(lengths), count):
            own = lengths[first : first + count]
            if sums is None or not np.array_equal(own, sums.lengths):
                sums = _WindowSums(own, self.sd, min(self.ahead, int(own.max())))
            tokens = slice(offsets[first], offsets[first + len(own)])
            found[tokens] = self._of_block(values[tokens], sums)
        return found

    def _of_block(self, values: Floats, sums: _WindowSums) -> Floats:
        lengths = sums.lengths
        is_known = abs(values) < _LARGEST_IN_A_WINDOW
        has_gaps = not is_known.all()
        starts = offsets_of(lengths)[:-1]
        # Each pattern's level is taken out first, so that large values lose no digits.
        levels = (
            np.maximum.reduceat(np.where(is_known, values, -_LARGEST_IN_A_WINDOW), starts)
            if has_gaps
            else values[starts]
        )
        level = levels.repeat(lengths)
        rises = np.where(is_known, values - level, 0) if has_gaps else values - level
        padded = sums.padded(rises)
        powers = 3 if self.statistic == "slope" else 1
        weight, *moments = sums.of_present(powers, is_known) if has_gaps else sums.of_ones(powers)
        mean = sums.total(padded) / weight
        if self.statistic == "smooth":
            found = mean + level
        elif self.statistic == "spread":
            found = np.sqrt(np.maximum(sums.total(padded * padded) / weight - mean * mean, 0))
        else:
            scatter = moments[1] - moments[0] * moments[0] / weight
            found = (sums.total(padded, 1) - moments[0] * mean) / scatter
            found[scatter <= 0] = 0  # the token is alone
        return np.where(is_known, found, math.nan) if has_gaps else found


class _WindowSums:
    """Some patterns are laid end to end, with a gap between them that no window can span."""

    def __init__(self, lengths: Integers, sd: float, radius: int) -> None:
        self.lengths = lengths
        self.sd = sd
        self.radius = radius
        self._ones: list[Floats] = []
        sizes = np.full(2 * len(lengths), radius)
        sizes[::2] = lengths
        self.is_token = (np.arange(len(sizes)) % 2 == 0).repeat(sizes)

    def padded(self, values: Floats | Booleans | float) -> Floats:
        """With a margin in front, and enough behind to fill whole rows of two radii."""
        width = 2 * self.radius
        found = np.zeros((len(self.is_token) // width + 2) * width)
        found[self.radius :][: len(self.is_token)][self.is_token] = values
        return found

    def total(self, padded: Floats, power: int = 0) -> Floats:
        """Over each token's window, of the values times their weight and this power of their distance."""
        sums: Floats
        if self.radius > _WIDEST_BAND:
            sums = np.correlate(padded, _window_weights(self.sd, self.radius, power))
        else:
            rows = padded.reshape(-1, 2 * self.radius)
            near, far = _window_bands(self.sd, self.radius, power)
            sums = rows[:-1] @ near
            sums += rows[1:] @ far
        found: Floats = sums.ravel()[: len(self.is_token)][self.is_token]
        return found

    def of_present(self, powers: int, is_known: Booleans | float) -> list[Floats]:
        present = self.padded(is_known)
        return [self.total(present, power) for power in range(powers)]

    def of_ones(self, powers: int) -> list[Floats]:
        """These totals are the same in patterns of one length."""
        if not self._ones and len(self.lengths) == 1:
            self._ones = self.of_present(powers, 1)
        if not self._ones:
            distinct, kinds = np.unique(self.lengths, return_inverse=True)
            tokens = joined_ranges(offsets_of(distinct)[kinds], self.lengths)
            self._ones = [each[tokens] for each in _WindowSums(distinct, self.sd, self.radius).of_present(powers, 1)]
        return self._ones


def _window_weights(sd: float, radius: int, power: int) -> Floats:
    steps = np.arange(-radius, radius + 1.0)
    weights: Floats = np.exp(-0.5 * (steps / sd) ** 2) * steps**power
    return weights


@lru_cache(64)
def _window_bands(sd: float, radius: int, power: int) -> list[Floats]:
    """The two halves of a Toeplitz matrix, which take a row of values and the next to a row of totals."""
    width = 2 * radius
    taps = np.arange(2 * width)[:, None] - np.arange(width)
    band = np.where((taps >= 0) & (taps <= width), _window_weights(sd, radius, power).take(taps, mode="clip"), 0)
    return [band[:width], band[width:]]
