"""Where tokens stand in the input's own units: characters of `text`, samples of `signal`, and else tokens."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING, cast

from ..core.values import Pattern
from ..features.text import SOURCE_TEXT, text_under
from ..flags import HAS_SIGNALS, HAS_TEXT
from ..numerics.arrays import Integers, np
from ..numerics.offsets import offsets_of

if TYPE_CHECKING:
    from ..core.grammar import Grammar
    from ..front.levels import Level
    from ..front.signals import Signal

SAMPLES = "samples()"  # where a pattern's values have its `SampleBounds`
TokenBounds = Sequence[Sequence[int]]


class SampleBounds:
    """`rows` has the start and the end of each token of a signal."""

    def __init__(self, rows: Integers) -> None:
        self.rows = rows


def token_bounds(pattern: Pattern) -> TokenBounds:
    """The half-open start and end of each token. A record that brings the tokens of a signal counts in tokens."""
    if HAS_TEXT and SOURCE_TEXT in pattern.values:
        return cast(TokenBounds, pattern.values[SOURCE_TEXT].offsets)
    if HAS_SIGNALS and SAMPLES in pattern.values:
        return cast(TokenBounds, pattern.values[SAMPLES].rows.tolist())
    return [(i, i + 1) for i in range(len(pattern.symbols))]


def is_in_order(bounds: TokenBounds) -> bool:
    return all(before[1] <= after[0] for before, after in zip(bounds, bounds[1:]))


def keeps_order(pattern: Pattern) -> bool:
    """Whether the tokens follow each other in the input. Those of a text may have been sorted by time."""
    if HAS_TEXT and SOURCE_TEXT in pattern.values:
        return bool(pattern.values[SOURCE_TEXT].is_in_order)
    if HAS_SIGNALS and SAMPLES in pattern.values:
        return bool((np.diff(pattern.values[SAMPLES].rows, axis=0) >= 0).all())
    return True


def extent_of(bounds: TokenBounds, first: int, past: int) -> tuple[int, int]:
    """Of tokens in any order. In a cyclic pattern they may go on past its end, and the units then do too."""
    length = max(end for _, end in bounds) if past > len(bounds) else 0
    covered = [
        *bounds[first:past],
        *((start + length, end + length) for start, end in bounds[: max(past - len(bounds), 0)]),
    ]
    return min(start for start, _ in covered), max(end for _, end in covered)


def text_of_tokens(grammar: Grammar, pattern: Pattern, first: int, past: int) -> str | None:
    """The input's own text, or else the symbols. None for tokens that have neither."""
    if HAS_TEXT and SOURCE_TEXT in pattern.values:
        return text_under(pattern.values[SOURCE_TEXT], (first, past))
    symbols = pattern.values.get("symbol", pattern.symbols) if grammar.features else pattern.symbols
    covered = [*symbols[first:past], *symbols[: max(past - len(symbols), 0)]]
    if None in covered:
        return None
    text = "".join(covered)
    return " ".join(covered) if grammar.has_long_symbols or len(text) > len(covered) else text


def sample_bounds(source: Signal, signals: Sequence[Sized], level: Level) -> list[SampleBounds]:
    """For each of the signals that a source has read, and of which its front end made this level."""
    lengths = np.array([len(signal) // source.channels for signal in signals])
    sources = offsets_of((lengths - 1) // source.step + 1)
    firsts = np.arange(level.offsets[-1])
    lasts = firsts
    if level.members is not None and level.bounds is not None:
        firsts = np.minimum.reduceat(level.members, level.bounds[:-1])
        lasts = np.maximum.reduceat(level.members, level.bounds[:-1])
    sizes = np.diff(level.offsets)
    bounds = (np.column_stack([firsts, lasts + 1]) - sources[:-1].repeat(sizes)[:, None]) * source.step
    np.minimum(bounds, lengths.repeat(sizes)[:, None], out=bounds)
    return list(map(SampleBounds, np.split(bounds, level.offsets[1:-1])))
