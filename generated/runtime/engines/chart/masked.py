# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The inside pass over only some derivations, such as those that agree with marked parts."""

from __future__ import annotations

from collections.abc import Callable

from ...core.values import LOG_ZERO
from ...numerics.arrays import Booleans, Floats, np
from .outside import InsideChart, InsideOutside
from .rules import Shape

SpanMask = Callable[[Shape, int], Booleans]  # symbols by cells: which may have a body of a shape, at a width


class MaskedChart(InsideChart):
    """The mask is on the lowest symbol over a span. Unary chains above it stay free."""

    def __init__(self, passes: InsideOutside, logs: Floats, mask: SpanMask) -> None:
        self.passes = passes
        self.mask = mask
        super().__init__(passes.plain, logs)
        if self.is_safe:  # nothing has underflowed, so a weight of zero is exact
            self.scores[self.top == 0] = LOG_ZERO

    def fill(self, width: int, row: Floats) -> None:
        lowest = np.zeros(row.shape)
        for i, direct in enumerate(self.passes.direct):
            if (bodies := self.bodies(i, width, row.shape[1])) is not None:
                lowest += self.admitted(i, width, direct @ bodies)
        row[1:] = total = self.passes.chains[1:] @ lowest
        self.least = min(self.least, float(np.log(total.min(where=total > 0, initial=1.0))))
        if width % self.period == 0 and width + 1 < len(self.chart):
            self._rescale(width)

    def admitted(self, i: int, width: int, heads: Floats) -> Floats:
        return np.where(self.mask(self.form.shapes[i], width), heads, 0.0)
