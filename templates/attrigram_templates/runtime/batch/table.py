"""Many patterns as flat NumPy columns."""

from __future__ import annotations

import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from ..core.grammar import Grammar
from ..core.records import read_symbols, vector_list
from ..core.spellings import IdSpellings, native_value
from ..core.values import Array, Kind, Pattern, Symbol
from ..flags import HAS_MEASURES
from ..numerics.arrays import np

NOT_PLAIN = (AttributeError, OverflowError, TypeError, ValueError, struct.error)


class Table(NamedTuple):
    """Pattern i is tokens `offsets[i]` to `offsets[i + 1] - 1`. NaN is a missing value."""

    vocabulary: Sequence[Any]
    codes: Array
    offsets: Array
    columns: dict[str, Array]
    givens: Any = None

    def record(self, i: int) -> dict[str, Any]:
        tokens = slice(self.offsets[i], self.offsets[i + 1])
        record = {"symbols": [self.vocabulary[code] for code in self.codes[tokens].tolist()]}
        record |= {name: column[i] for name, column in self.givens.items()}
        if HAS_MEASURES:
            record["givens()"] = self.givens
        return record | {name: column[tokens].tolist() for name, column in self.columns.items()}

    def doubtful(self, grammar: Grammar) -> Array:
        """Which patterns `read_record` has to look at."""
        odd = [i for i, s in enumerate(self.vocabulary) if not isinstance(s, str) and not grammar.matching.get(s)]
        wrong = [np.flatnonzero(np.isin(self.codes, odd, kind="sort")) if odd else np.zeros(0, int)]
        for name, column in self.columns.items():
            keys = [symbol if symbol in grammar.matching else 0 for symbol in self.vocabulary]
            needy = np.isin(self.codes, [i for i, key in enumerate(keys) if key in grammar.required[name]], kind="sort")
            wrong.append(np.flatnonzero(_is_wrong(column, needy)))
        rows = np.zeros(len(self.offsets) - 1, bool)
        rows[np.searchsorted(self.offsets, np.concatenate(wrong), "right") - 1] = True
        for name, column in self.givens.items():
            rows |= _is_wrong(column, grammar.givens[name][1] is None)
        return rows


def _is_wrong(column: Array, required: Any) -> Array:
    if column.dtype == object:
        return (
            np.array([not isinstance(x, str) and x % 1 > 0 or x in (math.inf, -math.inf) for x in column], bool)
            | (column != column) & required
        )
    if column.ndim > 1:
        if np.isfinite(column).all():
            return np.zeros(len(column), bool)
        return ~np.isfinite(column).all(axis=1) & (required | ~np.isnan(column).all(axis=1))
    return np.isinf(column) | (np.isnan(column) & required)


def tabulate(grammar: Grammar, patterns: Sequence[Pattern]) -> Table:
    return from_lists(grammar, [symbols for symbols, _ in patterns], [values for _, values in patterns])


def from_lists(grammar: Grammar, strings: list[Any], records: Sequence[Any]) -> Table:
    """For records that need not have been checked: one that is not plain raises one of `NOT_PLAIN`."""
    if len(grammar.anything) == len(grammar.terminals) and grammar.columns:
        first = next(iter(grammar.columns))
        strings = [[None] * len(r.get(first)) if symbols is None else symbols for symbols, r in zip(strings, records)]
    if grammar.has_long_symbols:
        strings = [symbols.split() if isinstance(symbols, str) else symbols for symbols in strings]
    code_of, kinds = (
        defaultdict(count(len(grammar.symbols)).__next__, zip(grammar.symbols, count())),
        set(map(type, strings)),
    )
    if kinds == {str} and (text := "".join(strings)).split() == [text]:
        if not text.isascii() and any(map(grammar.symbol_spellings.may_recompose, set(text))):
            strings = list(map(grammar.symbol_spellings.characters, strings))
            text = "".join(strings)
        codes = np.frombuffer(text.translate({ord(c): code_of[c] for c in set(text)}).encode("utf-32-le"), "<u4")
    else:
        strings = strings if kinds <= {list, tuple} else [read_symbols(grammar, symbols) for symbols in strings]
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(strings)), "<u4")
    sizes, columns = list(map(len, strings)), {}
    for name in grammar.columns:
        lists = [[None] * size if (found := r.get(name)) is None else found for r, size in zip(records, sizes)]
        if list(map(len, lists)) != sizes or not set(map(type, lists)) <= {list, tuple, np.ndarray}:
            raise ValueError
        if isinstance(grammar.columns[name], int) and any(f"{name}1" in record for record in records):
            lists = [vector_list(r, name, grammar.columns[name]) or each for r, each in zip(records, lists)]
            if list(map(len, lists)) != sizes:
                raise ValueError
        columns[name] = input_column(grammar, name, grammar.columns[name], list(chain.from_iterable(lists)))
    # `+ ""` raises for a symbol that is not text, such as 1, which here could not be told from True.
    vocabulary, codes = respelled_codes(grammar, [s if s is None else s + "" for s in code_of], codes)
    givens = {
        name: input_column(grammar, name, kind, [r.get(name) for r in records])
        for name, (kind, _) in grammar.givens.items()
    }
    return Table(vocabulary, codes, np.cumsum([0, *sizes]), columns, givens)


def respelled_codes(grammar: Grammar, found: list[Symbol], codes: Array) -> tuple[list[Symbol], Array]:
    """A vocabulary in the grammar's spelling, and the codes into it."""
    spellings = grammar.symbol_spellings
    spelled = [symbol if symbol in spellings.named else spellings.spell(symbol) for symbol in found]
    if spelled == found:
        return found, codes.astype(np.min_scalar_type(len(found)), copy=False)
    code_of = {symbol: code for code, symbol in enumerate(dict.fromkeys(spelled))}
    return list(code_of), np.array([code_of[symbol] for symbol in spelled], np.min_scalar_type(len(code_of)))[codes]


def _floats(lists: Any, nan: float = math.nan) -> Array:
    """`struct` is faster at this than NumPy, which would also take text for a number."""
    values = [nan if value is None else value for each in lists for value in each]
    return np.frombuffer(struct.Struct(f"{len(values)}d").pack(*values))


def input_column(grammar: Grammar, name: str, kind: Kind, values: list[Any]) -> Array:
    """Ids are spelled as the grammar has them, unless a measure made them."""
    if kind != "id":
        return column_of(values, kind)
    if name not in grammar.id_spellings:
        return np.array([math.nan if value is None else value for value in values], object)
    cells = {value: _id_cell(grammar.id_spellings[name], name, value) for value in set(values)}
    return np.fromiter(map(cells.__getitem__, values), object, len(values))


def _id_cell(spellings: IdSpellings, name: str, given: object) -> object:
    """A fraction stays, for `doubtful` to find its pattern."""
    value = native_value(given)
    if value is None or isinstance(value, float):
        return math.nan if value is None else value
    spelled = spellings.spell(value)
    if spelled is None:
        raise ValueError(f"`{name}` must hold integers or text, not {given!r:.40}")
    return spelled


def column_of(values: list[Any], kind: Any) -> Array:
    """Of numbers or vectors."""
    if isinstance(kind, int):
        if HAS_MEASURES and all(value is None for value in values):
            return np.full((len(values), kind), math.nan)
        values = [[None] * kind if value is None else value for value in values]
        if not set(map(len, values)) <= {kind} or not set(map(type, values)) <= {list, tuple, np.ndarray}:
            raise ValueError
        return _floats(values).reshape(-1, kind)
    return _floats([values])


def from_arrays(grammar: Grammar, codes: Any, offsets: Any, given: dict[str, Any]) -> Table:
    """Copies the caller's arrays, since results read them later. Two more codes stand for -1 and for a wrong one."""
    given = dict(grammar.keys.respelled(given))
    offsets, codes, vocabulary = np.asarray(offsets), np.asarray(codes), list[Any]([*grammar.symbols, "<other>"])
    if offsets.ndim != 1 or offsets.dtype.kind not in "iu" or offsets[0] < 0 or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("`offsets` must be integers from 0 that never fall, one more than there are patterns")
    first, size = int(offsets[0]), int(offsets[-1])
    if not codes.ndim and len(grammar.anything) == len(grammar.terminals):
        codes, vocabulary[-1] = np.full(size, -1), None
    if codes.ndim != 1 or len(codes) < size or (size and codes.dtype.kind not in "iu"):
        raise ValueError(f"`codes` must be {size} integers: indexes into SYMBOLS, or -1 for any other symbol")
    if (codes := codes[first:size].astype(np.int64, copy=False)).view(np.uint64).max(initial=0) >= len(grammar.symbols):
        codes = np.where((codes >= 0) & (codes < len(grammar.symbols)), codes, len(grammar.symbols) + (codes != -1))
        vocabulary.append(math.nan)
    columns = {name: _copy(grammar, given, name, kind, size)[first:size] for name, kind in grammar.columns.items()}
    codes, offsets = codes.astype(np.min_scalar_type(len(vocabulary))), np.subtract(offsets, first, dtype=np.intp)
    size = len(offsets) - 1
    givens = {name: _copy(grammar, given, name, kind, size)[:size] for name, (kind, _) in grammar.givens.items()}
    return Table(vocabulary, codes, offsets, columns, givens)


def _copy(grammar: Grammar, given: dict[str, Any], name: str, kind: Any, size: int) -> Array:
    shape = (size, kind) if isinstance(kind, int) else (size,)
    if isinstance(kind, int) and given.get(name) is None and (f"{name}1" in given):
        return np.stack([_copy(grammar, given, f"{name}{i + 1}", "number", size)[:size] for i in range(kind)], axis=1)
    # As one array, the list `["a", math.nan]` would hold the text "nan".
    dtype = object if kind == "id" and isinstance(given.get(name), list | tuple) else None
    column = np.full(shape, math.nan) if given.get(name) is None else np.asarray(given[name], dtype)
    if kind == "id" and column.ndim == 1 and (len(column) >= size):
        return input_column(grammar, name, kind, column.tolist())
    if column.dtype.kind not in "fiub" or not column.ndim or column[:size].shape != shape:
        raise ValueError(f"`{name}` must be an array of numbers, of shape {shape}")
    return column.astype(float)
