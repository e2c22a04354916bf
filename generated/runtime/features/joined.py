# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""A feature that joins texts, such as a pair of neighbouring words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import cast

from ..numerics.arrays import Column, Integers, np
from .steps import Feature, TokenFunction, TokenValues


class Joined(Feature):
    """A piece is a constant, or the number of a column among `reads`. Only values that are no text need `function`."""

    def __init__(self, name: str, function: TokenFunction, reads: Sequence[str], pieces: Sequence[str | int]) -> None:
        super().__init__(name, "id", function, reads)
        self.pieces = pieces

    def _texts(self, columns: Sequence[Iterable[object]]) -> Iterable[str]:
        pieces = [repeat(piece) if isinstance(piece, str) else columns[piece] for piece in self.pieces]
        return map("".join, cast("Iterable[Iterable[str]]", zip(*pieces)))

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        try:
            return list(self._texts([columns[key] for key in self.reads]))
        except TypeError:
            return super().of_pattern(columns, size)

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        try:
            return np.fromiter(self._texts([columns[key].tolist() for key in self.reads]), object, int(offsets[-1]))
        except TypeError:
            return super().of_table(columns, offsets)
