# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The steps that work out features. Each has a form for one pattern, in plain Python, and one for a table.

For one pattern, a column is a list with None for what is undefined. In a table it has NaN, and a row for each token.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from ..batch.table import as_column
from ..core.values import UNDEFINED_ERRORS, Kind, Refusal, Value, is_defined
from ..flags import HAS_PARTS
from ..numerics.arrays import Column, Integers, np

_MANY_TOKENS = 200  # of one pattern, for NumPy to be the quicker
TokenValues = list[Value | None]
TokenFunction = Callable[..., object]  # of a model; the compiler has checked its types


class FeatureStep:
    """It makes the column `name` from the columns `reads`, and looks `back` and `ahead` so many tokens."""

    name: str
    reads: Sequence[str]
    back = 0
    ahead = 0

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        raise NotImplementedError

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        raise NotImplementedError


class Feature(FeatureStep):
    """A function of one token's values. `on_columns` is its spelling for NumPy, if it has one."""

    def __init__(
        self,
        name: str,
        kind: Kind,
        function: TokenFunction,
        reads: Sequence[str],
        on_columns: TokenFunction | None = None,
    ) -> None:
        self.name = name
        self.kind = kind
        self.function = function
        self.reads = reads
        self.on_columns = on_columns

    def of_token(self, *arguments: Value | None) -> Value | None:
        if None in arguments:
            arguments = tuple(math.nan if each is None else each for each in arguments)
        try:
            value = self.function(*arguments)
        except (*UNDEFINED_ERRORS, Refusal):
            return None
        if isinstance(value, str):
            return value
        if isinstance(value, list | tuple):
            return list(map(float, value)) if is_defined(value) else None
        if not isinstance(value, int | float) or not is_defined(value):
            return None
        return int(value) if self.kind == "id" else float(value)

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        if not self.reads:
            return [self.of_token()] * size
        if HAS_PARTS and size > _MANY_TOKENS and self.on_columns and _are_numbers(columns, self.reads):
            with np.errstate(all="ignore"):
                numbers = {key: np.array(columns[key], float) for key in self.reads}
                return token_values(self.of_table(numbers, np.array([0, size])))
        return list(map(self.of_token, *[columns[key] for key in self.reads]))

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        arguments = [columns[key] for key in self.reads]
        size = int(offsets[-1])
        if not arguments:
            return column_from([self.of_token()], self.kind).repeat(size, axis=0)
        if self.on_columns is None:
            of_token = cache(self.of_token) if all(each.dtype == object for each in arguments) else self.of_token
            return column_from(list(map(of_token, *map(token_values, arguments))), self.kind)
        column = as_column(np.asarray(self.on_columns(*(each.T for each in arguments))), size)
        if column.dtype == object:
            return column if self.kind == "id" else column.astype(float).T
        column = column.astype(float, copy=False)
        is_known = np.isfinite(column)
        if self.kind == "id":
            ids = np.where(is_known, column, 0).astype(np.int64).astype(object)
            ids[~is_known] = math.nan
            return ids
        return (column if is_known.all() else np.where(np.atleast_2d(is_known).all(axis=0), column, math.nan)).T


def _are_numbers(columns: Mapping[str, TokenValues], keys: Sequence[str]) -> bool:
    return all(type(columns[key][0]) is float for key in keys)


def column_from(cells: Sequence[Value | None], kind: Kind) -> Column:
    if isinstance(kind, int):
        return np.array([[math.nan] * kind if cell is None else cell for cell in cells], float).reshape(-1, kind)
    known = [math.nan if cell is None else cell for cell in cells] if None in cells else cells
    return np.fromiter(known, object if kind == "id" else float, len(cells))


def token_values(column: Column) -> TokenValues:
    cells: TokenValues = column.tolist()
    for i in np.flatnonzero(column != column if column.ndim == 1 else np.isnan(column[:, 0])).tolist():
        cells[i] = None
    return cells


class Neighbour(FeatureStep):
    """The column `source`, `distance` tokens further on. Past the ends it is `default`, or the column `otherwise`."""

    def __init__(
        self, name: str, source: str, distance: int, default: Value | None = None, otherwise: str = ""
    ) -> None:
        self.name = name
        self.source = source
        self.default = default
        self.otherwise = otherwise
        self.reads = [source, otherwise] if otherwise else [source]
        self.back = max(-distance, 0)
        self.ahead = max(distance, 0)

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        values = columns[self.source]
        defaults = columns[self.otherwise] if self.otherwise else [self.default] * size
        kept = max(size - self.back - self.ahead, 0)
        return defaults[: self.back] + values[:kept] if self.back else values[self.ahead :] + defaults[kept:]

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        column = np.roll(columns[self.source], self.back - self.ahead, axis=0)
        lengths = np.diff(offsets)
        for step in range(min(self.back + self.ahead, int(lengths.max(initial=0)))):
            ends = (offsets[:-1] + step if self.back else offsets[1:] - 1 - step)[lengths > step]
            if self.otherwise:
                column[ends] = columns[self.otherwise][ends]
            else:
                column[ends] = math.nan if self.default is None else self.default
        return column


class FirstToken(FeatureStep):
    """The column `source` at the pattern's first token."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.reads = [source]

    def of_pattern(self, columns: Mapping[str, TokenValues], size: int) -> TokenValues:
        return columns[self.reads[0]][:1] * size

    def of_table(self, columns: Mapping[str, Column], offsets: Integers) -> Column:
        return columns[self.reads[0]].take(offsets[:-1].repeat(np.diff(offsets)), axis=0)
