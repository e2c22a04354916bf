# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Columns of ids that have few distinct values, so that a table of weights is asked once for each."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..numerics.arrays import Column, Integers, np
from .steps import FeatureStep, Neighbour


class CodedColumns(dict[str, Column]):
    """Some columns are also in `coded`: as values, and for each token an index into them."""

    def __init__(self, columns: Mapping[str, Column], by_code: Mapping[str, Column], codes: Integers) -> None:
        super().__init__(columns)
        self.coded = {name: (values, codes) for name, values in by_code.items() if values.dtype == object}

    def with_neighbours(self, steps: Sequence[FeatureStep], offsets: Integers) -> CodedColumns:
        for step in steps:
            if isinstance(step, Neighbour) and step.source in self.coded and not step.otherwise:
                values, codes = self.coded[step.source]
                of_codes = Neighbour(step.name, step.source, step.ahead - step.back, len(values))
                default = np.array([math.nan if step.default is None else step.default], object)
                shifted = of_codes.of_table({step.source: codes.astype(float)}, offsets)
                self.coded[step.name] = np.append(values, default), shifted.astype(np.intp)
        return self
