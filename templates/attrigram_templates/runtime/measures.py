"""`measure` statements: values of the whole pattern, which are worked out first and then act as givens."""

import math
from collections.abc import Sequence
from copy import copy
from functools import partial, wraps
from typing import Any

import numpy as np

from .columns import _given_columns, _on_columns, _spread
from .grammar import _Grammar
from .tables import _Table, _tabulate
from .values import _Array, _attempt, _Equation, _Pattern, _Refusal


class _Measured(dict[str, _Array]):
    """The givens of a table whose measures have been taken."""


class _OnColumns(partial[_Array]):
    """An equation that takes columns even for one pattern. The others are faster in plain Python."""


class _Alone(_Table):
    """A table of one pattern, which keeps what its summaries have in common."""

    found: dict[Any, Any]


class _Measures(dict[str, _Equation]):
    """In order. A key that is not a given's name is a part of a later measure."""

    def table(self, grammar: _Grammar, table: _Table) -> _Table:
        size, givens = len(table.offsets) - 1, _Measured(table.givens)
        values = {"tokens()": table, **_given_columns(grammar, table, slice(None))}
        with np.errstate(all="ignore"):
            for name, equation in self.items():
                column = _on_columns(grammar, ("measure", name), _unrefused(equation), values, size)
                values[f"given {name}"] = column
                if name in grammar.givens:
                    givens[name] = _as_given(column, grammar.givens[name][0])
        return table._replace(givens=givens)

    def of(self, grammar: _Grammar, pattern: _Pattern, record: Any) -> dict[str, Any]:
        """Of one pattern. A record that was taken from a table brings them along."""
        names = [name for name in self if name in grammar.givens]
        if isinstance(record.get("givens()"), _Measured):
            return {name: record[name].tolist() if hasattr(record[name], "tolist") else record[name] for name in names}
        bare = copy(grammar)
        bare.givens = {name: given for name, given in grammar.givens.items() if name not in self}
        table = _Alone(*_tabulate(bare, [pattern]))
        table.found = {}
        columns = {"tokens()": table, **_given_columns(bare, table, slice(None))}
        values = {key: columns[key].T.tolist()[0] for key in list(columns)[1:]}
        with np.errstate(all="ignore"):
            for name, equation in self.items():
                key, kind = f"given {name}", grammar.givens.get(name, ("number",))[0]
                if type(equation) is _OnColumns:
                    columns[key] = equation(columns)
                    value = columns[key].T.tolist()[0]
                else:
                    columns[key] = value = _attempt(_unrefused(equation), values)
                values[key] = _as_one_given(value, kind) if kind == "id" else value
        return {name: _as_one_given(values[f"given {name}"], grammar.givens[name][0]) for name in names}


def _unrefused(equation: _Equation) -> _Equation:
    """An id that is text where a number is needed leaves a measure undefined, and costs no other pattern."""

    @wraps(equation)
    def attempt(values: Any) -> Any:
        try:
            return equation(values)
        except _Refusal:
            raise TypeError from None

    return attempt


def _as_given(column: _Array, kind: Any) -> _Array:
    """Patterns come first, and NaN stands for all that is undefined."""
    if column.dtype == object:
        return column
    is_defined = np.isfinite(column)
    if kind == "id":
        return np.where(is_defined, np.where(is_defined, column, 0).astype(int).astype(object), np.nan)
    return np.where(is_defined.all(axis=0) if column.ndim > 1 else is_defined, column, np.nan).T


def _as_one_given(value: Any, kind: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(kind, int):
        is_defined = isinstance(value, list | tuple) and all(map(math.isfinite, value))
        return list(map(float, value)) if is_defined else [math.nan] * kind
    return math.nan if not math.isfinite(value) else int(value) if kind == "id" else float(value)


def _summary(function: Any, **arguments: Any) -> _Equation:
    return _OnColumns(lambda values: function(values["tokens()"], **arguments))


def _dot(rows: Any, names: Sequence[str]) -> _Equation:
    """The product of a matrix, or of one row, with some values laid end to end."""
    matrix = np.array(rows, float)

    def product(values: Any) -> _Array:
        size = len(values["tokens()"].offsets) - 1
        return matrix @ np.vstack([_spread(values[f"given {name}"], size) for name in names])

    return _OnColumns(product)
