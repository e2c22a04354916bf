# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Summaries of how an attribute runs along a pattern."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ..core.values import Array
from ..numerics.arrays import np

_SUMMARY_BLOCK = 4000  # tokens that are worked on at once, so that the work stays in the cache
_QUANTILES = (0, 0.1, 0.3, 0.7, 0.9, 1)


def grouped_by_length(table: Any, names: Sequence[str], size: int, function: Callable[..., Array]) -> Array:
    """Calls `function` on arrays of patterns by tokens by elements. The empty pattern has no value."""
    sizes = np.diff(table.offsets)
    found, order = np.full((len(sizes), size), math.nan), np.argsort(sizes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        length = int(sizes[rows[0]]) if len(rows) else 0
        for first in range(0, len(rows) if length else 0, step := _SUMMARY_BLOCK // max(length, 1) + 1):
            index = table.offsets[rows[first : first + step], None] + np.arange(length)
            arrays = [table.columns[name][index].reshape(*index.shape, -1) for name in names]
            found[rows[first : first + step]] = function(*arrays).reshape(len(index), size)
    return found.T


def _stretched(values: Array, count: int) -> Array:
    """The means of `count` equal parts along the second axis, between whose tokens the value runs straight."""
    if (length := values.shape[1]) == count:
        return values
    fine = -(-length // count)
    along = ((np.arange(count * fine) + 0.5) * (length / (count * fine)) - 0.5).clip(0, length - 1)
    lower = along.astype(np.intp)
    below, share = values[:, lower], (along - lower)[:, None]
    points = below + share * (values[:, np.minimum(lower + 1, length - 1)] - below)
    return points.reshape(len(values), count, fine, -1).mean(axis=2)


def _width(table: Any, name: str) -> int:
    return math.prod(table.columns[name].shape[1:])


def profile_of(table: Any, name: str, places: int) -> Array:
    return grouped_by_length(table, [name], places * _width(table, name), lambda values: _stretched(values, places))


def spectrum_of(table: Any, name: str, bands: int) -> Array:
    def amplitudes(values: Array) -> Array:
        power = abs(np.fft.rfft(values, axis=1)) ** 2
        return _stretched(power[:, min(power.shape[1] - 1, 1) :], bands) ** 0.25 / values.shape[1] ** 0.5

    return grouped_by_length(table, [name], bands * _width(table, name), amplitudes)


@cache
def _ripples() -> Array:
    """Cosines of one to seven half waves, over eight taps."""
    return np.cos(np.outer(np.arange(1, 8), np.arange(8) + 0.5) * (math.pi / 8)) / 2


def texture_of(table: Any, name: str, scales: int, places: int = 1) -> Array:
    """Six quantiles of each ripple's response in each part, for taps 1, 2, 3, 4, 6, 8, 11, ... tokens apart."""

    def quantiles(values: Array) -> Array:
        length, found = values.shape[1], []
        values, cuts = values.transpose(0, 2, 1), np.arange(places + 1) * length // places
        for scale in range(scales):
            spacing = round(2 ** ((scale + 1) / 2))
            taps = (np.arange(length) + (np.arange(-7, 9, 2)[:, None] * spacing) // 2).clip(0, length - 1)
            waves = _ripples() @ values.take(taps, axis=2)
            for first, past in zip(cuts, cuts[1:]):
                part = np.sort(waves[..., first : max(past, first + 1)])
                found.append(part[..., np.rint(np.multiply(_QUANTILES, part.shape[-1] - 1)).astype(np.intp)])
        stacked = np.stack(found, axis=1)
        return np.sign(stacked) * np.sqrt(abs(stacked))

    return grouped_by_length(table, [name], scales * 42 * places * _width(table, name), quantiles)
