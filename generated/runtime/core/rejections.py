# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`reject when`."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import ChainMap
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ..batch.columns import as_column, given_columns, on_columns, weigh_site, where_holds
from ..batch.table import Table
from ..densities.families import Density, with_gaps
from ..numerics.arrays import np
from .derivations import givens_of
from .grammar import Grammar
from .values import Array, attempt, is_defined, is_true


class Figures(dict[str, Any]):
    """What a `reject when` condition reads, found when it is asked for."""

    def __init__(self, result: Any) -> None:
        self.result = result
        self.engine, self.pattern, self.k = result.won
        self.update(givens_of(self.engine.grammar, self.pattern))

    def __missing__(self, key: str) -> Any:
        result = self.result
        if key == "posterior()":
            return list(result.posterior.values())[result.winner]
        if key == "log_likelihood()":
            return result.scores[result.winner]
        if key in ("tokens()", "edits()"):
            return len(self.pattern[0] if key == "tokens()" else result.edits)
        if key == "distance()":
            return self._distance()
        if key == "surprise()":
            return _surprise(self.engine.grammar, self.k, self["log_likelihood()"], self["tokens()"])
        return result.root[self.engine.grammar.attributes.index(key)]

    def _distance(self) -> float:
        grammar: Grammar = self.engine.grammar
        values = scored = {name: self[name] for name in grammar.attributes}
        values, scored = (values | givens_of(grammar, self.pattern, "{}", defaults) for defaults in (True, False))
        total = 0.0
        for name in grammar.sites_of[""]:
            site, parameters = grammar.sites[name], grammar.statistics[self.k].get(name)
            if parameters and (site.when is None or is_true(attempt(site.when, values))):
                total -= 2 * _squares(grammar, name, self.k)(site.point(scored))
        return math.sqrt(abs(total))


def _surprise(grammar: Grammar, k: int, log_likelihood: float, tokens: float) -> float:
    """The share of class k's training patterns that scored better, allowing for length."""
    baseline = grammar.statistics[k]["surprise()"]
    scores, shares = baseline["scores"], baseline["shares"]
    score = (log_likelihood - baseline["base"] - baseline["per_token"] * tokens) / math.sqrt(tokens or 1)
    i = bisect_left(scores, -score, key=lambda each: -each)
    if not 0 < i < len(scores):
        return 1.0 if i else 0.0
    return float(shares[i] + (shares[i - 1] - shares[i]) * (score - scores[i]) / (scores[i - 1] - scores[i]))


def rejection_of(result: Any) -> str | None:
    figures = Figures(result)
    for text, condition in figures.engine.grammar.rejections.items():
        holds = attempt(condition, figures)
        if holds or not is_defined(holds):
            return f"`reject when {text}` {'holds' if is_defined(holds) else 'is undefined'}"
    return None


class _NeedsDerivation(Exception):
    pass


class RootTable(Table):
    """A table in which an engine may leave the root's attributes, so that they need not be found pattern by pattern."""

    @cached_property
    def roots(self) -> dict[str, Array]:
        return {}

    def note(self, rows: Array, attributes: Iterable[tuple[str, Any]]) -> None:
        for name, value in attributes:
            column = as_column(value, len(rows))
            known = self.roots.get(name)
            if known is None:
                known = np.full((*column.shape[:-1], len(self.offsets) - 1), math.nan)
            self.roots[name] = known.astype(np.result_type(known, column), copy=False)
            self.roots[name][..., rows] = column


class FigureColumns(dict[str, Any]):
    """What `reject when` reads, for some rows of a table. `winners` are their classes in the grammar."""

    def __init__(self, grammar: Grammar, table: Any, rows: Array, winners: Array, **known: Array) -> None:
        self.grammar, self.table, self.rows, self.winners = grammar, table, rows, winners
        self.update({f"{name}()": column for name, column in known.items()})
        self["tokens()"] = np.diff(table.offsets)[rows] * 1.0
        self.update(given_columns(grammar, table, rows))

    def __missing__(self, key: str) -> Any:
        if key == "surprise()":
            each = zip(self.winners.tolist(), self["log_likelihood()"].tolist(), self["tokens()"].tolist())
            return np.array([_surprise(self.grammar, *row) for row in each])
        if key == "distance()":
            return self._distance()
        if key not in self.table.roots:
            raise _NeedsDerivation
        return self.table.roots[key][..., self.rows]

    def _distance(self) -> Array:
        grammar, size = self.grammar, len(self.rows)
        values: Any = self
        scored = values
        givens = (given_columns(grammar, self.table, self.rows, "{}", defaults) for defaults in (True, False))
        values, scored = (ChainMap(each, self) for each in givens)
        logs = np.zeros((len(grammar.statistics), size))
        for name in grammar.sites_of[""]:
            squares = [(k, _squares(grammar, name, k)) for k, _ in grammar.densities[name]]
            weigh_site(grammar, logs, name, squares, values, scored, size)
        return np.sqrt(abs(2 * logs[self.winners, np.arange(size)]))


def _squares(grammar: Grammar, name: str, k: int) -> Density:
    """Minus half the square of the Mahalanobis distance, for a site that class k scores."""
    return with_gaps([(1, "wlse", grammar.statistics[k][name][0][2])], list(grammar.sites[name].gaps))


def rejected_rows(grammar: Grammar, figures: FigureColumns) -> Array | None:
    """The patterns that a grammar rejects, or None if a condition reads what only a derivation has."""
    rejected = np.zeros(size := len(figures.rows), bool)
    try:
        for text, condition in grammar.rejections.items():
            holds = on_columns(grammar, ("reject when", text), condition, figures, size)
            rejected |= where_holds(holds) | ~np.isfinite(holds)
    except _NeedsDerivation:
        return None
    return rejected
