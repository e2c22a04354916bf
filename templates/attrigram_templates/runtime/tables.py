"""Many patterns as flat NumPy columns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from .features import _GIVENS, _IDS, _LONG_SYMBOLS, _VECTORS, _WILDCARDS, SYMBOLS
from .grammar import _Grammar
from .records import _symbols
from .values import _Array, _Pattern

_OTHER = "<other>"  # stands for the code -1: a symbol that no grammar names


class _Table(NamedTuple):
    """Pattern i is tokens `offsets[i]` to `offsets[i + 1] - 1`. NaN is a missing value."""

    vocabulary: Sequence[Any]
    codes: _Array
    offsets: _Array
    columns: dict[str, _Array]
    if _GIVENS:
        givens: dict[str, _Array] = {}  # noqa: RUF012

    def record(self, i: int) -> dict[str, Any]:
        tokens = slice(self.offsets[i], self.offsets[i + 1])
        record = {name: column[tokens] for name, column in self.columns.items()}
        if _GIVENS:
            record |= {name: column[i] for name, column in self.givens.items()}
        return record | {"symbols": [self.vocabulary[code] for code in self.codes[tokens].tolist()]}

    def doubtful(self, grammar: _Grammar) -> _Array:
        """Which patterns `_read` has to look at."""
        wrong = np.zeros(len(self.codes), bool)
        if _WILDCARDS:
            wrong |= np.take(
                [not isinstance(s, str) and not (s is None and grammar.anything) for s in self.vocabulary], self.codes
            )
        else:
            if not all(isinstance(symbol, str) for symbol in self.vocabulary):
                wrong |= np.take([not isinstance(symbol, str) for symbol in self.vocabulary], self.codes)
        for name, column in self.columns.items():
            required = [(s if s in grammar.matching else 0) in grammar.required[name] for s in self.vocabulary]
            wrong |= _is_wrong(column, np.take(required, self.codes))
        rows = np.zeros(len(self.offsets) - 1, bool)
        rows[np.searchsorted(self.offsets, np.flatnonzero(wrong), "right") - 1] = True
        if _GIVENS:
            for name, column in self.givens.items():
                rows |= _is_wrong(column, grammar.givens[name][1] is None)
        return rows


def _is_wrong(column: _Array, required: Any) -> _Array:
    if _IDS and column.dtype == object:
        return (
            np.array([not isinstance(x, str) and x % 1 > 0 or x in (math.inf, -math.inf) for x in column], bool)
            | (column != column) & required
        )
    if _VECTORS and column.ndim > 1:
        if np.isfinite(column).all():
            return np.zeros(len(column), bool)
        return ~np.isfinite(column).all(axis=1) & (required | ~np.isnan(column).all(axis=1))
    return np.isinf(column) | (np.isnan(column) & required)


def _tabulate(grammar: _Grammar, patterns: Sequence[_Pattern]) -> _Table:
    """For patterns that need not have been checked: one that is not plain raises TypeError or ValueError."""
    strings = [symbols for symbols, _ in patterns]
    if _WILDCARDS and len(grammar.anything) == len(grammar.terminals) and grammar.columns:
        first = next(iter(grammar.columns))
        strings = [[None] * len(values.get(first)) if symbols is None else symbols for symbols, values in patterns]  # type: ignore[arg-type]
    if _LONG_SYMBOLS and grammar.has_long_symbols:
        strings = [symbols.split() if isinstance(symbols, str) else symbols for symbols in strings]
    if not set(map(type, strings)) <= {str, list, tuple}:
        raise TypeError
    code_of = defaultdict(count(len(SYMBOLS)).__next__, zip(SYMBOLS, count()))
    codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(strings)), np.intp)
    if any(isinstance(symbol, str) and symbol.isspace() for symbol in code_of):
        spaced = [_symbols(grammar, symbols) if isinstance(symbols, str) else symbols for symbols in strings]
        if spaced != strings:
            return _tabulate(grammar, [(symbols, values) for symbols, (_, values) in zip(spaced, patterns)])
    lengths, columns = list(map(len, strings)), {}
    for name, kind in grammar.columns.items():
        lists = [
            [None] * size if (found := values.get(name)) is None else found
            for (_, values), size in zip(patterns, lengths)
        ]
        if list(map(len, lists)) != lengths or not set(map(type, lists)) <= {list, tuple, np.ndarray}:
            raise ValueError
        if _VECTORS and isinstance(kind, int) and any(f"{name}1" in values for _, values in patterns):
            raise ValueError
        columns[name] = _array(list(chain.from_iterable(lists)), kind)
    table = _Table(list(code_of), codes, np.cumsum([0, *lengths]), columns)
    if _GIVENS:
        givens = {name: _array([v.get(name) for _, v in patterns], kind) for name, (kind, _) in grammar.givens.items()}
        table = table._replace(givens=givens)
    return table


def _array(values: list[Any], kind: Any) -> _Array:
    if _IDS and kind == "id":
        if not set(map(type, values)) <= {str, int, float, type(None)}:
            raise TypeError
        return np.array([math.nan if value is None or value == "" else value for value in values], object)
    if _VECTORS and isinstance(kind, int):
        values = [[None] * kind if value is None else value for value in values]
        if not set(map(len, values)) <= {kind} or not set(map(type, values)) <= {list, tuple, np.ndarray}:
            raise ValueError
        return _array(list(chain.from_iterable(values)), "number").reshape(-1, kind)
    sum(filter(None, values), 0.0)  # raises TypeError for text, which NumPy would read as a number
    return np.array(values, float)


def _from_arrays(grammar: _Grammar, codes: Any, offsets: Any, given: dict[str, Any]) -> _Table:
    """Copies the caller's arrays, since results read them later."""
    offsets = np.array(offsets)
    if offsets.ndim != 1 or offsets.dtype.kind not in "iu" or (offsets[1:] < offsets[:-1]).any() or offsets[0] < 0:
        raise ValueError("`offsets` must be integers from 0 that never fall, one more than there are patterns")
    vocabulary, tokens, size = [*SYMBOLS, _OTHER, math.nan], slice(int(offsets[0]), int(offsets[-1])), int(offsets[-1])
    if _WILDCARDS and codes is None and len(grammar.anything) == len(grammar.terminals):
        vocabulary, codes = [None], np.zeros(size, np.uint8)
    codes = np.asarray(codes)
    if codes.ndim != 1 or len(codes) < size or (size and codes.dtype.kind not in "iu"):
        raise ValueError(f"`codes` must be {size} integers: indexes into SYMBOLS, or -1 for any other symbol")
    codes = codes[tokens]
    if len(codes) and (codes.min() < 0 or codes.max() >= max(len(SYMBOLS), len(vocabulary) == 1)):
        codes = np.where((codes >= 0) & (codes < len(SYMBOLS)), codes.astype(np.intp), len(SYMBOLS) + (codes != -1))
    else:
        vocabulary = vocabulary[: max(len(SYMBOLS), 1)]
    columns = {name: _copy(given, name, kind, size)[tokens] for name, kind in grammar.columns.items()}
    table = _Table(
        vocabulary, codes.astype(np.min_scalar_type(len(vocabulary))), (offsets - offsets[0]).astype(np.intp), columns
    )
    if _GIVENS:
        size = len(offsets) - 1
        table = table._replace(
            givens={name: _copy(given, name, kind, size)[:size] for name, (kind, _) in grammar.givens.items()}
        )
    return table


def _copy(given: dict[str, Any], name: str, kind: Any, size: int) -> _Array:
    column, shape = given.get(name), ()
    if _VECTORS and isinstance(kind, int):
        shape = (kind,)  # type: ignore[assignment]
        if column is None and f"{name}1" in given:
            column = np.stack([_copy(given, f"{name}{i + 1}", "number", size)[:size] for i in range(kind)], axis=1)
    column = np.full((size, *shape), math.nan) if column is None else np.asarray(column)
    if _IDS and kind == "id" and column.ndim == 1 and len(column) >= size:
        return _array(column.tolist(), kind)
    if column.dtype.kind not in "fiub" or not column.ndim or column.shape[1:] != shape or len(column) < size:
        raise ValueError(f"`{name}` must be an array of numbers, of shape {(size, *shape)}")
    return column.astype(float)
