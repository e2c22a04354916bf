# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Features of a Gaussian window around each token. It weighs the tokens that the pattern has, and that have a value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Literal

from ..numerics.arrays import Booleans, Column, Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of
from .steps import FeatureStep, TokenValues, column_from, token_values

_WINDOW_SDS = 4  # where the window is cut off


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
            return token_values(self._of_patterns(values, np.array([size]))) if size else []

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        """Short patterns go apart from long ones, since all in a group are padded alike."""
        values = columns[self.reads[0]]
        lengths = np.diff(offsets)
        groups = np.frexp(np.minimum(lengths, self.ahead))[1]
        if len(values) and groups.min() == groups.max():
            return self._of_patterns(values, lengths)
        found = np.empty(len(values))
        for group in np.unique(groups[lengths > 0]):
            rows = groups == group
            tokens = joined_ranges(offsets[:-1][rows], lengths[rows])
            found[tokens] = self._of_patterns(values[tokens], lengths[rows])
        return found

    def _of_patterns(self, values: Floats, lengths: Integers) -> Floats:
        """The patterns are laid end to end, with a gap between them that no window can span."""
        radius = min(self.ahead, int(lengths.max()))
        is_token = np.tile([True, False], len(lengths)).repeat(np.column_stack([lengths, lengths * 0 + radius]).ravel())
        is_known = np.isfinite(values)
        level = _level(values, is_known, lengths)  # taken out first, so that large values lose no digits
        present = np.zeros(len(is_token))
        present[is_token] = is_known
        rises = np.zeros(len(is_token))
        rises[is_token] = values - level if is_known.all() else np.where(is_known, values - level, 0)
        steps = np.arange(-radius, radius + 1.0)
        weights = np.exp(-0.5 * (steps / self.sd) ** 2)

        def total(padded: Floats, power: int = 0) -> Floats:
            sums: Floats = np.correlate(padded, weights * steps**power, "full")[radius:-radius]
            return sums[is_token]

        weight = total(present)
        mean = total(rises) / weight
        if self.statistic == "smooth":
            found = mean + level
        elif self.statistic == "spread":
            found = np.sqrt(np.maximum(total(rises * rises) / weight - mean * mean, 0))
        else:
            moment = total(present, 1)
            scatter = total(present, 2) - moment * moment / weight
            found = np.where(scatter > 0, (total(rises, 1) - moment * mean) / scatter, 0)
        found[~(is_known & np.isfinite(found))] = math.nan
        return found


def _level(values: Floats, is_known: Booleans, lengths: Integers) -> Floats:
    """For each token, its pattern's first value."""
    starts = offsets_of(lengths)[:-1]
    firsts = values[starts] if is_known[starts].all() else np.nan_to_num(np.fmax.reduceat(values, starts))
    return firsts.repeat(lengths)
