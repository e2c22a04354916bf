# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Rows of different lengths in one flat array."""

from __future__ import annotations

from typing import Any

from ..core.values import Array
from .arrays import np


def offsets_of(sizes: Any) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def joined_ranges(starts: Array, sizes: Array) -> Array:
    """The ranges `starts[i]` to `starts[i] + sizes[i] - 1`, one after another."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)
