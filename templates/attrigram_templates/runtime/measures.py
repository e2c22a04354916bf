"""`measure` statements: values of the whole pattern, which are worked out first and then act as givens."""

from collections.abc import Sequence
from functools import wraps
from typing import Any

import numpy as np

from .columns import _given_columns, _on_columns
from .grammar import _Grammar
from .tables import _Table, _tabulate
from .values import _Array, _Equation, _Pattern, _Refusal


class _Measured(dict[str, _Array]):
    """The givens of a table whose measures have been taken."""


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
        if not isinstance(record.get("givens()"), _Measured):
            givens = self.table(grammar, _tabulate(grammar, [pattern])).givens
            record = {name: givens[name][0] for name in names}
        return {name: record[name].tolist() if hasattr(record[name], "tolist") else record[name] for name in names}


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


def _dot(rows: Any, names: Sequence[str]) -> _Equation:
    """The product of a matrix, or of one row, with some values laid end to end."""
    matrix = np.array(rows, float)
    return lambda values: matrix @ np.vstack([values[f"given {name}"] for name in names])
