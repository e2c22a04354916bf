"""The probabilities of parts by the inside-outside algorithm on a chart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from ..core.values import Pattern
from ..engines.chart.outside import InsideOutside
from ..numerics.arrays import np
from .in_forests import ForestParts
from .places import Place

if TYPE_CHECKING:
    from ..engines.chart.engine import Chart


class ChartParts(ForestParts):
    """It leaves to the forest what scaled numbers cannot be trusted with, and rotations."""

    def __init__(self, engine: Chart) -> None:
        super().__init__(engine.grammar)
        self.engine = engine
        self.passes = cache(self._passes)

    def _passes(self, k: int) -> InsideOutside:
        return InsideOutside(self.engine.form, self.engine.logs[k])

    def shares(self, pattern: Pattern, k: int, places: Sequence[Place]) -> list[float]:
        is_repeated = any(label in self.repeated_labels for _, _, label in places)
        if self.grammar.is_cyclic or is_repeated or not self.engine.plain[k].fits:
            return super().shares(pattern, k, places)
        passes = self.passes(k)
        form = self.engine.form
        with np.errstate(all="ignore"):
            inside = passes.inside(self.engine.lane(pattern, k))
            if not inside.is_trusted[0]:
                return super().shares(pattern, k, places)
            outside = np.zeros_like(inside.chart)
            reads = passes.outside(inside, np.ones(1), outside)
        shares = []
        for first, past, label in places:
            names = [name for name, each in self.grammar.parts.items() if each == label]
            symbols = [form.symbols[name,] for name in names if (name,) in form.symbols and name not in form.terminals]
            terminals = [form.terminals[name] for name in names if name in form.terminals and past == first + 1]
            above = outside[past - first, :, first] @ passes.chains[:, symbols]
            shares.append(float(above @ inside.chart[past - first, symbols, first] + reads[terminals, first].sum()))
        return shares
