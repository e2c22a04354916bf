"""A pattern's input, as something to draw parts on: words, curves, or a path in the plane."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from attrigram.data.tokens import points_by_token
from attrigram.diagnostics import printable
from attrigram.report.explain.overlays import reading_of
from attrigram.report.level_pictures import flat
from attrigram.report.signal_plots import channels_of
from attrigram_templates.runtime.core.grammar import Grammar
from attrigram_templates.runtime.core.values import Pattern
from attrigram_templates.runtime.features.text import SOURCE_TEXT
from attrigram_templates.runtime.numerics.arrays import Floats
from attrigram_templates.runtime.parts.units import SAMPLES, TokenBounds, token_bounds

_MOST_CURVES = 12


class Piece(NamedTuple):
    """What is printed for the units `start` to `end - 1`, and how many columns of space follow it."""

    start: int
    end: int
    text: str
    gap: int = 0
    ends_line: bool = False


@dataclass
class Backdrop:
    grammar: Grammar
    pattern: Pattern
    record: object

    @cached_property
    def bounds(self) -> TokenBounds:
        return token_bounds(self.pattern)

    @property
    def text(self) -> str | None:
        return str(self.pattern.values[SOURCE_TEXT]) if SOURCE_TEXT in self.pattern.values else None

    @property
    def is_signal(self) -> bool:
        return SAMPLES in self.pattern.values

    @cached_property
    def length(self) -> int:
        """In the input's own units."""
        if self.is_signal and self.samples is not None:
            return int(self.samples.shape[1])
        return max(len(self.text or ""), max((end for _, end in self.bounds), default=0))

    @cached_property
    def symbols(self) -> list[str]:
        """As the record has them. Empty for tokens that have none."""
        own = self.pattern.values.get("symbol", self.pattern.symbols) if self.grammar.features else self.pattern.symbols
        return [] if None in list(own) else list(map(str, own))

    @property
    def has_words(self) -> bool:
        """Where not, it is shown by its curves."""
        return self.text is not None or (not self.is_signal and (bool(self.symbols) or not self.curves))

    @cached_property
    def has_letters(self) -> bool:
        """Whether each token is one character, as in DNA. Those stand close together."""
        is_spaced = self.text is not None and len(self.text) > len(self.symbols)
        return not is_spaced and all(len(symbol) == 1 for symbol in self.symbols)

    def pieces(self, cuts: Iterable[int]) -> list[Piece]:
        """One for each token. A text also has one between two tokens, and is cut at `cuts`."""
        text = self.text
        if text is None:
            symbols = self.symbols or ["."] * self.length
            return [Piece(i, i + 1, printable(each), int(not self.has_letters)) for i, each in enumerate(symbols)]
        edges = {0, len(text), *(edge for bound in self.bounds for edge in bound), *cuts}
        pairs = pairwise(sorted(edge for edge in edges if 0 <= edge <= len(text)))
        return [_piece(text[start:end], start, end) for start, end in pairs]

    @cached_property
    def samples(self) -> "Floats | None":
        """Channels by samples."""
        reading = reading_of(self.grammar, self.record, len(self.pattern.symbols)) if self.is_signal else None
        return channels_of(reading) if reading else None

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """A value for each unit: the channels of a signal, or else the numbers that the tokens have."""
        if self.samples is not None:
            return _named("channel" if len(self.samples) > 1 else "signal", self.samples[:_MOST_CURVES])
        kinds = self.grammar.columns if self.grammar.front else self.grammar.brought_columns
        found: dict[str, Floats] = {}
        for name in [name for name, kind in kinds.items() if kind != "id" and name in self.grammar.columns]:
            found |= _named(name, self.column(name))
        return dict([(name, values) for name, values in found.items() if np.isfinite(values).any()][:_MOST_CURVES])

    def column(self, name: str) -> Floats:
        """Channels by tokens."""
        kind = self.grammar.columns[name]
        gap = [np.nan] * kind if isinstance(kind, int) else np.nan
        values = np.array([gap if value is None else value for value in self.pattern.values[name]], float)
        return values.reshape(len(values), np.size(gap)).T

    @cached_property
    def path(self) -> list[Floats]:
        """The points of each token of strokes or an outline. Empty for any other input."""
        reading = None if self.is_signal else reading_of(self.grammar, self.record, len(self.pattern.symbols))
        return list(map(flat, points_by_token(reading.levels[-1]))) if reading else []

    @cached_property
    def lifts(self) -> set[int]:
        """The tokens of a path at which the pen is in the air."""
        reading = reading_of(self.grammar, self.record, len(self.pattern.symbols))
        return set(np.flatnonzero(reading.levels[-1].columns.get("pen", np.ones(0)) == 0).tolist() if reading else ())


def _piece(text: str, start: int, end: int) -> Piece:
    if text.isspace():
        return Piece(start, end, " ", ends_line="\n" in text)
    return Piece(start, end, printable(text))


def _named(name: str, channels: Floats) -> dict[str, Floats]:
    return {f"{name} {i}" if len(channels) > 1 else name: values for i, values in enumerate(channels, 1)}
