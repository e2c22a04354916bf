"""Expressions and densities on NumPy columns. The last axis runs over nodes, so a vector is elements by nodes."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np

from .densities import _Densities
from .features import _BANKS, _COLUMN_FORMS, _ERRORS, _GAPS
from .grammar import _Grammar
from .large import _Bank
from .tables import _Table
from .values import _ZERO, _Array, _attempt, _Equation


def _is_known(x: Any) -> _Array:
    return np.asarray(x == x, bool) if isinstance(x, str) or np.asarray(x).dtype == object else np.isfinite(x)


def _unless_undefined(value: Any, *operands: Any) -> _Array:
    """The result of an operation that would hide an undefined operand."""
    for operand in operands:
        value = np.where(_is_known(operand), value, math.nan)
    return value


def _choose(condition: Any, yes: Any, no: Any) -> _Array:
    return _unless_undefined(np.where(condition, yes, no), condition)


def _and(first: Any, second: Any) -> _Array:
    return _choose(first, second, first)


def _or(first: Any, second: Any) -> _Array:
    return _choose(first, first, second)


def _strictly(function: Any, *operands: Any) -> _Array:
    return _unless_undefined(reduce(function, operands) if len(operands) > 1 else function(*operands), *operands)


def _comparison(left: Any, op: str, right: Any) -> _Array:
    return _strictly({"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}[op], left, right)


def _look_up(table: Any, keys: Any) -> _Array:
    """Numbers from a constant list or dict."""
    if not isinstance(table, dict):
        table = {i - shift: value for i, value in enumerate(table) for shift in (0, len(table))}
    keys = np.atleast_1d(keys).tolist()
    return np.fromiter(map(table.get, keys, [math.nan] * len(keys)), float, len(keys))


def _or_default(value: Any, default: Any) -> Any:
    """Also for one token, whose missing value is None."""
    if not hasattr(value, "shape"):
        return default if value is None else value
    return _fill_column(value, default)


def _fill_column(column: _Array, default: Any) -> _Array:
    return np.where(column != column, np.asarray(default, column.dtype)[..., None], column)


def _where_holds(condition: Any) -> _Array:
    return np.isfinite(condition) & (condition != 0)


def _require(scores: list[Any], condition: Any) -> None:
    failed = np.where(_where_holds(condition), 0.0, _ZERO)
    scores[:] = [score + failed for score in scores]


def _weigh_where(scores: Any, densities: _Densities, point: Any, applies: Any) -> None:
    holds, otherwise = _where_holds(applies), np.where(np.isfinite(applies), 0.0, _ZERO)
    for k, density in densities:
        scores[k] = scores[k] + (np.where(holds, density(point), otherwise) if holds.any() else otherwise)


class _Row(dict[str, Any]):
    """One node of some columns."""

    def __init__(self, columns: Any, size: int) -> None:
        self.columns, self.size, self.index = columns, size, 0

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            self[key] = _spread(self.columns[key], self.size).T.tolist()
        value = super().__getitem__(key)[self.index]
        return int(value) if type(value) is float and value.is_integer() and abs(value) < 1e9 else value  # as an index


def _spread(value: Any, size: int) -> _Array:
    """A column, from a value that may be the same for every node."""
    if isinstance(value, str | list | tuple):
        value = np.array(value, object if isinstance(value, str) else float)[..., None]
    return value if np.shape(value)[-1:] == (size,) else np.broadcast_to(value, (*np.shape(value)[:-1], size))


def _on_columns(grammar: _Grammar, key: tuple[str, str], equation: _Equation, values: Any, size: int) -> _Array:
    """An equation's column form is the equation itself, unless the grammar lists another, or None for none."""
    if _COLUMN_FORMS:
        form = grammar.column_forms().get(key, equation)
        if form is None:
            row, found = _Row(values, size), []
            for row.index in range(size):  # noqa: B020
                found.append(_attempt(equation, row))
            return np.array(found, object if any(isinstance(x, str) for x in found) else float).T
        equation = form
    return _spread(equation(values), size)


def _weigh_columns(grammar: _Grammar, scores: Any, owner: str, values: Any, scored: Any, size: int) -> None:
    for name in grammar.sites_of.get(owner, ()):
        _weigh_site(grammar, scores, name, grammar.densities[name], values, scored, size)


def _weigh_site(
    grammar: _Grammar, scores: Any, name: str, densities: _Densities, values: Any, scored: Any, size: int
) -> None:
    site = grammar.sites[name]
    point = site.point(scored)
    if site.when:
        _weigh_where(scores, densities, point, _on_columns(grammar, ("when", name), site.when, values, size))
    else:
        if _BANKS and type(densities) is _Bank and densities.add_to(scores, point):
            return
        for k, density in densities:
            scores[k] += density(point)


class _Tokens(dict[str, Any]):
    """A terminal's attributes at some tokens of a table."""

    def __init__(self, table: _Table, defaults: dict[str, Any], index: Any) -> None:
        self.table, self.defaults, self.index = table, defaults, index

    def __missing__(self, key: str) -> _Array:
        if key == "symbol":
            texts = np.array([math.nan if symbol is None else symbol for symbol in self.table.vocabulary], object)
            column = texts[self.table.codes[self.index]]
        else:
            column = self.table.columns[key].take(self.index, axis=0, mode="clip").T
        if _GAPS and self.defaults.get(key) is not None:
            column = _fill_column(column, self.defaults[key])
        self[key] = column
        return column


def _token_logs(
    grammar: _Grammar, table: _Table, terminal: str, index: Any, names: Sequence[str], substituted: bool = False
) -> _Array:
    """The log densities of the sites `names` of a terminal at some tokens, classes by tokens."""
    codes = table.codes[index]
    logs = np.zeros((len(grammar.statistics), len(codes)))
    defaults = grammar.terminals[terminal][1] if terminal in grammar.terminals else {}
    values, scored = _Tokens(table, defaults, index), _Tokens(table, {}, index)
    for name in names:
        densities = grammar.densities[name]
        if _ERRORS and substituted:
            densities, scored["symbol"] = grammar.lenient[name], np.full(len(codes), math.nan)
        if grammar.sites[name].attributes == ["symbol"] and not (substituted or grammar.sites[name].when):
            for k, density in densities:
                logs[k] += np.take([density(math.nan if s is None else s) for s in table.vocabulary], codes)
        else:
            _weigh_site(grammar, logs, name, densities, values, scored, len(codes))
    return np.fmax(logs, _ZERO, out=logs)


def _given_columns(grammar: _Grammar, table: _Table, rows: Any, key: str = "given {}", defaults: bool = True) -> Any:
    found = {}
    for name, (_, default) in grammar.givens.items():
        column = table.givens[name][rows].T
        found[key.format(name)] = _fill_column(column, default) if defaults and default is not None else column
    return found


def _given_logs(grammar: _Grammar, table: _Table) -> _Array:
    """The root's log densities, classes by patterns, where they read nothing but givens."""
    logs = np.zeros((len(grammar.statistics), len(table.offsets) - 1))
    values, scored = (_given_columns(grammar, table, slice(None), "{}", defaults) for defaults in (True, False))
    _weigh_columns(grammar, logs, "", values, scored, logs.shape[1])
    return logs
