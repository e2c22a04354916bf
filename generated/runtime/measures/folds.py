# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Counts and folds over all the tokens of a pattern. Each summary gives a column: elements by patterns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ..core.values import Array
from ..numerics.arrays import np

_REDUCERS = {"sum": "add", "mean": "add", "std": "add", "min": "minimum", "max": "maximum"}  # NumPy's ufuncs


def _kept(function: Callable[..., Any]) -> Callable[..., Any]:
    """Works a value out once for a table that has a place to keep it."""

    def kept(table: Any, *arguments: Any) -> Any:
        found, key = getattr(table, "found", {}), (function, repr(arguments))
        if key not in found:
            found[key] = function(table, *arguments)
        return found[key]

    return kept


@_kept
def _among(table: Any, symbols: Sequence[str]) -> Array:
    """For each token, the place of its symbol among some, or -1."""
    places = {symbol: i for i, symbol in enumerate(symbols)}
    return np.array([places.get(symbol, -1) for symbol in table.vocabulary], np.intp).take(table.codes)


@_kept
def _chosen(table: Any, of: Sequence[str] | None, part: Sequence[float] | None) -> Array:
    """Which tokens have one of some symbols, and their middle in a part of the pattern."""
    chosen = np.ones(len(table.codes), bool) if of is None else _among(table, of) >= 0
    if part is not None:
        sizes = np.diff(table.offsets)
        place = (np.arange(len(chosen)) + 0.5 - table.offsets[:-1].repeat(sizes)) / sizes.repeat(sizes)
        chosen &= (part[0] <= place) & (place < part[1])
    return chosen


def count_of(
    table: Any, of: Sequence[str] | None = None, part: Sequence[float] | None = None, run: Sequence[str] = ()
) -> Array:
    chosen = _chosen(table, of, part)
    if run:
        chosen = chosen & (_tokens_left(table) >= len(run))
        for i, symbol in enumerate(run):
            chosen[: -i or None] &= _among(table, [symbol])[i:] == 0
    bounds = chosen.nonzero()[0].searchsorted(table.offsets)
    return np.subtract(bounds[1:], bounds[:-1], dtype=float)


@_kept
def _tokens_left(table: Any) -> Array:
    return table.offsets[1:].repeat(np.diff(table.offsets)) - np.arange(len(table.codes))


@_kept
def _values_of(table: Any, name: str, of: Sequence[str] | None, part: Sequence[float] | None) -> tuple[Array, ...]:
    """The chosen values; the patterns that have some; and where those of each start, and how many they are."""
    column = table.columns[name]
    index = np.flatnonzero(_chosen(table, of, part) & ~np.isnan(column if column.ndim == 1 else column[:, 0]))
    bounds = index.searchsorted(table.offsets)
    rows = np.flatnonzero(sizes := np.diff(bounds))
    return column[index].T, rows, bounds[rows], sizes[rows]


def fold_of(
    table: Any,
    fold: str,
    name: str,
    of: Sequence[str] | None = None,
    part: Sequence[float] | None = None,
    default: float = math.nan,
) -> Array:
    values, rows, starts, sizes = _values_of(table, name, of, part)
    if fold in ("first", "last"):
        found = values[..., starts + (sizes - 1) * (fold == "last")]
    else:
        found = getattr(np, _REDUCERS[fold]).reduceat(values, starts, axis=-1) / (
            sizes if fold in ("mean", "std") else 1
        )
        if fold == "std":
            found = np.sqrt(np.add.reduceat((values - found.repeat(sizes, axis=-1)) ** 2, starts, axis=-1) / sizes)
    if len(rows) == len(table.offsets) - 1:
        return found
    result = np.full((*values.shape[:-1], len(table.offsets) - 1), 0.0 if fold == "sum" else default, float)
    result[..., rows] = found
    return result


def symbol_at(table: Any, place: int) -> Array:
    """`(none)` past the end of a pattern."""
    if len(table.offsets) == 2:
        is_inside = -len(table.codes) <= place < len(table.codes)
        return np.array([is_inside and table.vocabulary[table.codes[place]] or "(none)"], object)
    index = (table.offsets[1:] if place < 0 else table.offsets[:-1]) + place
    inside = (table.offsets[:-1] <= index) & (index < table.offsets[1:])
    found = np.full(len(index), "(none)", object)
    found[inside] = np.array([symbol or "(none)" for symbol in table.vocabulary], object)[table.codes[index[inside]]]
    return found


def _shares_along(table: Any, name: str) -> Array:
    """Where each token begins, if it is as long as an attribute says. Whole ticks keep the patterns' sums apart."""
    sizes = np.diff(table.offsets)
    rows, lengths = np.arange(len(sizes)).repeat(sizes), np.nan_to_num(table.columns[name]).clip(0, 1e100)
    ticks = np.rint(lengths / np.maximum(np.bincount(rows, lengths)[rows], 1e-300) * 2**32).astype(np.int64)
    starts = ticks.cumsum() - ticks
    return (starts - starts[table.offsets[rows]]) / 2**32


def tally_of(table: Any, symbols: Sequence[str], places: int = 1, run: int = 1, along: str = "") -> Array:
    """Each run is divided between the two places that are nearest to its first token."""
    sizes, kinds = np.diff(table.offsets), _among(table, symbols)
    rows = np.arange(len(sizes)).repeat(sizes)
    steps = np.arange(len(rows)) - table.offsets[rows]
    counts, codes = steps + run <= sizes[rows], np.zeros(len(rows), np.intp)
    for following in (np.roll(kinds, -i) for i in range(run)):
        counts, codes = counts & (following >= 0), codes * len(symbols) + following.clip(0)
    shares = _shares_along(table, along) if along else (steps + 0.5) / sizes[rows]
    where = (shares * places - 0.5).clip(0, places - 1)
    lower, size = where.astype(np.intp), len(symbols) ** run * places
    cells = rows * size + codes * places
    found = np.bincount(cells + lower, counts * (1 + lower - where), len(sizes) * size)
    found += np.bincount(cells + np.minimum(lower + 1, places - 1), counts * (where - lower), len(found))
    return found.reshape(len(sizes), size).T
