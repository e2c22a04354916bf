"""Rows of different lengths in one flat array."""

from typing import Any

import numpy as np

from .values import _Array


def _offsets_of(sizes: Any) -> _Array:
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def _ranges(starts: _Array, sizes: _Array) -> _Array:
    """The ranges `starts[i]` to `starts[i] + sizes[i] - 1`, one after another."""
    offsets = _offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)
