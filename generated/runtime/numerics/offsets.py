# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Rows of different lengths in one flat array."""

from __future__ import annotations

from collections.abc import Sequence

from .arrays import Integers, np


def offsets_of(sizes: Sequence[int] | Integers) -> Integers:
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def joined_ranges(starts: Integers, sizes: Integers) -> Integers:
    """The ranges `starts[i]` to `starts[i] + sizes[i] - 1`, one after another."""
    offsets = offsets_of(sizes)
    ranges: Integers = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)
    return ranges
