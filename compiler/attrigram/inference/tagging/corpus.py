"""Annotated examples as columns of features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indexes = NDArray[np.intp]
Booleans = NDArray[np.bool_]
Place = tuple[int, int, str]
"""A span's first token, the one after its last, and its label."""


class Marked(NamedTuple):
    """One example's tokens, and the spans on them from left to right, parents first."""

    length: int
    spans: list[Place]
    is_partial: bool = False


class Ids(NamedTuple):
    """A column of ids. The code -1 is a missing one."""

    values: list[str | int]
    codes: Indexes


@dataclass
class Corpus:
    examples: list[Marked]
    ids: dict[str, Ids]
    numbers: dict[str, Floats]
    """Each has a row for each token. NaN is missing."""
    originals: Indexes
    """For each example, the first one that it is a copy of."""

    def __post_init__(self) -> None:
        self.lengths: Indexes = np.array([each.length for each in self.examples], np.intp)
        self.starts: Indexes = np.cumsum(self.lengths) - self.lengths

    def tokens_of(self, rows: Indexes) -> Booleans:
        is_chosen = np.zeros(len(self.examples), bool)
        is_chosen[rows] = True
        return is_chosen.repeat(self.lengths)

    def distinct_tokens_of(self, rows: Indexes) -> Booleans:
        """Of one of each set of copies."""
        return self.tokens_of(rows[np.unique(self.originals[rows], return_index=True)[1]])
