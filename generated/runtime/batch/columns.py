# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Expressions and densities on NumPy columns. The last axis runs over nodes, so a vector is elements by nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from operator import eq, ge, gt, le, lt, ne
from typing import Any

from ..core.grammar import Grammar
from ..core.values import LOG_ZERO, Array, Equation, attempt
from ..densities.families import Densities
from ..densities.packed import NormalBank
from ..flags import HAS_ERRORS, HAS_NORMAL_BANKS
from ..numerics.arrays import np
from .table import Table


def _is_known(x: Any) -> Array:
    return np.asarray(x == x, bool) if isinstance(x, str) or np.asarray(x).dtype == object else np.isfinite(x)


def unless_undefined(value: Any, *operands: Any) -> Array:
    """The result of an operation that would hide an undefined operand."""
    for operand in operands:
        value = np.where(_is_known(operand), value, math.nan)
    return value


def choose_columns(condition: Any, yes: Any, no: Any) -> Array:
    return unless_undefined(np.where(condition, yes, no), condition)


def and_columns(first: Any, second: Any) -> Array:
    return choose_columns(first, second, first)


def or_columns(first: Any, second: Any) -> Array:
    return choose_columns(first, first, second)


def strictly(function: Any, *operands: Any) -> Array:
    return unless_undefined(reduce(function, operands) if len(operands) > 1 else function(*operands), *operands)


def compare_columns(left: Any, op: str, right: Any) -> Array:
    return strictly({"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}[op], left, right)


def look_up(table: Any, keys: Any) -> Array:
    """Numbers from a constant list or dict."""
    if not isinstance(table, dict):
        table = {i - shift: value for i, value in enumerate(table) for shift in (0, len(table))}
    keys = np.atleast_1d(keys).tolist()
    return np.fromiter(map(table.get, keys, [math.nan] * len(keys)), float, len(keys))


def or_default(value: Any, default: Any) -> Any:
    """Also for one token, whose missing value is None."""
    if not hasattr(value, "shape"):
        return default if value is None else value
    return _fill_column(value, default)


def _fill_column(column: Array, default: Any) -> Array:
    return np.where(column != column, np.asarray(default, column.dtype)[..., None], column)


def where_holds(condition: Any) -> Array:
    return np.isfinite(condition) & (condition != 0)


def require_columns(scores: list[Any], condition: Any) -> None:
    failed = np.where(where_holds(condition), 0.0, LOG_ZERO)
    scores[:] = [score + failed for score in scores]


def weigh_where(scores: Any, densities: Densities, point: Any, applies: Any) -> None:
    holds, otherwise = where_holds(applies), np.where(np.isfinite(applies), 0.0, LOG_ZERO)
    for k, density in densities:
        scores[k] = scores[k] + (np.where(holds, density(point), otherwise) if holds.any() else otherwise)


class _Row(dict[str, Any]):
    """One node of some columns."""

    def __init__(self, columns: Any, size: int) -> None:
        self.columns, self.size, self.index = columns, size, 0

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            self[key] = as_column(self.columns[key], self.size).T.tolist()
        value = super().__getitem__(key)[self.index]
        return int(value) if type(value) is float and value.is_integer() and abs(value) < 1e9 else value  # as an index


def as_column(value: Any, size: int) -> Array:
    """A column, from a value that may be the same for every node."""
    if isinstance(value, str | list | tuple):
        value = np.array(value, object if isinstance(value, str) else float)[..., None]
    return value if np.shape(value)[-1:] == (size,) else np.broadcast_to(value, (*np.shape(value)[:-1], size))


def on_columns(grammar: Grammar, key: tuple[str, str], equation: Equation, values: Any, size: int) -> Array:
    """An equation's column form is the equation itself, unless the grammar lists another, or None for none."""
    form = grammar.column_forms().get(key, equation)
    if form is None:
        row, found = _Row(values, size), []
        for row.index in range(size):  # noqa: B020
            found.append(attempt(equation, row))
        return np.array(found, object if any(isinstance(x, str) for x in found) else float).T
    equation = form
    return as_column(equation(values), size)


def weigh_columns(grammar: Grammar, scores: Any, owner: str, values: Any, scored: Any, size: int) -> None:
    for name in grammar.sites_of.get(owner, ()):
        weigh_site(grammar, scores, name, grammar.densities[name], values, scored, size)


def weigh_site(
    grammar: Grammar, scores: Any, name: str, densities: Densities, values: Any, scored: Any, size: int
) -> None:
    site = grammar.sites[name]
    point = site.point(scored)
    if site.when:
        weigh_where(scores, densities, point, on_columns(grammar, ("when", name), site.when, values, size))
    else:
        if HAS_NORMAL_BANKS and type(densities) is NormalBank and densities.add_to(scores, point):
            return
        for k, density in densities:
            scores[k] += density(point)


class Tokens(dict[str, Any]):
    """A terminal's attributes at some tokens of a table."""

    def __init__(self, table: Table, defaults: dict[str, Any], index: Any) -> None:
        self.table, self.defaults, self.index = table, defaults, index

    def __missing__(self, key: str) -> Array:
        if key == "symbol":
            texts = np.array([math.nan if symbol is None else symbol for symbol in self.table.vocabulary], object)
            column = texts[self.table.codes[self.index]]
        else:
            column = self.table.columns[key].take(self.index, axis=0, mode="clip").T
        if self.defaults.get(key) is not None:
            column = _fill_column(column, self.defaults[key])
        self[key] = column
        return column


def token_logs(
    grammar: Grammar, table: Table, terminal: str, index: Any, names: Sequence[str], substituted: bool = False
) -> Array:
    """The log densities of the sites `names` of a terminal at some tokens, classes by tokens."""
    codes = table.codes[index]
    logs = np.zeros((len(grammar.statistics), len(codes)))
    defaults = grammar.terminals[terminal][1] if terminal in grammar.terminals else {}
    values, scored = Tokens(table, defaults, index), Tokens(table, {}, index)
    for name in names:
        densities = grammar.densities[name]
        if HAS_ERRORS and substituted:
            densities, scored["symbol"] = grammar.lenient[name], np.full(len(codes), math.nan)
        if grammar.sites[name].attributes == ["symbol"] and not (substituted or grammar.sites[name].when):
            for k, density in densities:
                logs[k] += np.take([density(math.nan if s is None else s) for s in table.vocabulary], codes)
        else:
            weigh_site(grammar, logs, name, densities, values, scored, len(codes))
    return np.fmax(logs, LOG_ZERO, out=logs)


def given_columns(grammar: Grammar, table: Table, rows: Any, key: str = "given {}", defaults: bool = True) -> Any:
    found = {}
    for name, (_, default) in grammar.givens.items():
        column = table.givens[name][rows].T
        found[key.format(name)] = _fill_column(column, default) if defaults and default is not None else column
    return found


def given_logs(grammar: Grammar, table: Table) -> Array:
    """The root's log densities, classes by patterns, where they read nothing but givens."""
    logs = np.zeros((len(grammar.statistics), len(table.offsets) - 1))
    values, scored = (given_columns(grammar, table, slice(None), "{}", defaults) for defaults in (True, False))
    weigh_columns(grammar, logs, "", values, scored, logs.shape[1])
    return logs
