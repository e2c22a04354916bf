# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""`reject` rules: what they read, and which of them hold, for one pattern and for the rows of a table."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import ChainMap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from ..batch.columns import given_columns, on_columns, weigh_site, where_holds
from ..batch.table import Table
from ..densities.families import Density, with_gaps
from ..measures.folds import KeepingTable
from ..measures.token_summaries import UnknownCount
from ..numerics.arrays import Booleans, Column, Floats, Integers, np
from .derivations import givens_of
from .grammar import Grammar
from .values import Equation, Refusal, Value, attempt, is_defined, is_true, reported

if TYPE_CHECKING:
    from .results import Result

_Root = TypeVar("_Root")
_STRANGERS_NAMED = 5
_ELEMENTS_SHOWN = 12


class Figures(dict[str, Value], Generic[_Root]):
    """What a condition reads, found when it is asked for."""

    def __init__(self, result: Result[_Root]) -> None:
        engine, self.pattern, self.k = result.won
        self.result = result
        self.grammar = engine.grammar
        self.update(givens_of(self.grammar, self.pattern))

    def __missing__(self, key: str) -> Value:
        result = self.result
        if key == "tokens()":
            return len(self.pattern.symbols)
        if key in self.grammar.rejection_summaries:
            self[key] = self.grammar.rejection_summaries[key].of_pattern(self.grammar, self.pattern)
            return self[key]
        if key == "posterior()":
            return list(result.posterior.values())[result.winner]
        if key == "log_likelihood()":
            return result.scores[result.winner]
        if key == "edits()":
            return len(result.edits)
        if key == "distance()":
            return self._distance()
        if key == "surprise()":
            return _surprise(self.grammar, self.k, result.scores[result.winner], len(self.pattern.symbols))
        return result.root[self.grammar.attributes.index(key)]

    def _distance(self) -> float:
        grammar = self.grammar
        root = {name: self[name] for name in grammar.attributes}
        values = root | givens_of(grammar, self.pattern, "{}", True)
        scored = root | givens_of(grammar, self.pattern, "{}", False)
        total = 0.0
        for name in grammar.sites_of[""]:
            site = grammar.sites[name]
            if grammar.statistics[self.k].get(name) and (site.when is None or is_true(attempt(site.when, values))):
                total -= 2 * _squares(grammar, name, self.k)(site.point(scored))
        return math.sqrt(abs(total))


def _surprise(grammar: Grammar, k: int, log_likelihood: float, tokens: float) -> float:
    """The share of class k's training patterns that scored better, allowing for length."""
    baseline = grammar.statistics[k]["surprise()"]
    scores = baseline["scores"]
    shares = baseline["shares"]
    score = (log_likelihood - baseline["base"] - baseline["per_token"] * tokens) / math.sqrt(tokens or 1)
    i = bisect_left(scores, -score, key=lambda each: -each)
    if not 0 < i < len(scores):
        return 1.0 if i else 0.0
    return float(shares[i] + (shares[i - 1] - shares[i]) * (score - scores[i]) / (scores[i - 1] - scores[i]))


def _squares(grammar: Grammar, name: str, k: int) -> Density:
    """Minus half the square of the Mahalanobis distance, for a site that class k scores."""
    return with_gaps([(1, "wlse", grammar.statistics[k][name][0][2])], list(grammar.sites[name].gaps))


def is_rejected(result: Result[_Root]) -> bool:
    figures = Figures(result)
    for condition in figures.grammar.rejections.values():
        holds = attempt(condition, figures)
        if holds or not is_defined(holds):
            return True
    return False


class Verdict(NamedTuple):
    """What one rule says of a pattern. `holds` is None if the condition is undefined, which rejects too."""

    name: str | None
    text: str
    holds: bool | None
    values: dict[str, object]  # what the condition read
    unknown: list[object]  # the symbols or ids that it counted as unknown

    @property
    def rejects(self) -> bool:
        return self.holds is not False

    @property
    def message(self) -> str:
        outcome = "holds" if self.holds else "is undefined"
        if self.name is None:
            return f"`reject when {self.text}` {outcome}"
        if self.unknown:
            rest = len(self.unknown) - _STRANGERS_NAMED
            named = ", ".join(map(_in_brief, self.unknown[:_STRANGERS_NAMED]))
            return f"{self.name}: {named}" + f" and {rest:,} more" * (rest > 0)
        values = ", ".join(f"{key} = {_in_brief(value)}" for key, value in self.values.items())
        return f"{self.name}: `{self.text}` {outcome}" + f", with {values}" * bool(values)


def _in_brief(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_in_brief, value[:_ELEMENTS_SHOWN]))}{', ...' * (len(value) > _ELEMENTS_SHOWN)}]"
    return f"{value:.6g}" if isinstance(value, float) else f"{value!r:.40}"


class _NotedFigures(dict[str, Value]):
    """Keeps the figures that one condition asks for."""

    def __init__(self, figures: dict[str, Value]) -> None:
        self.figures = figures

    def __missing__(self, key: str) -> Value:
        return self.setdefault(key, self.figures[key])


def verdicts_of(result: Result[_Root]) -> Iterator[Verdict]:
    """Of every rule of the winner's grammar, in the order of the file."""
    figures = Figures(result)
    for reason, condition in figures.grammar.rejections.items():
        yield _verdict(figures, reason, condition)


def _verdict(figures: Figures[_Root], reason: str, condition: Equation) -> Verdict:
    grammar = figures.grammar
    read = _NotedFigures(figures)
    try:
        holds = attempt(condition, read)
    except Refusal:  # an earlier rule rejected the pattern, so this one cannot make it invalid
        holds = math.nan
    values: dict[str, object] = {}
    unknown: list[object] = []
    for key, value in read.items():
        summary = grammar.rejection_summaries.get(key)
        name = key.removesuffix("()").removeprefix("given ") if summary is None else key
        values[name] = reported(value)
        if isinstance(summary, UnknownCount):
            unknown += summary.strangers(grammar, figures.pattern)
    return Verdict(
        reason if reason in grammar.named_conditions else None,
        grammar.named_conditions.get(reason, reason),
        bool(holds) if is_defined(holds) else None,
        values,
        list(dict.fromkeys(unknown)),
    )


class _NeedsDerivation(Exception):
    pass


class FigureColumns(dict[str, Column]):
    """What a condition reads, for some rows of a table. `winners` are their classes in the grammar."""

    def __init__(self, grammar: Grammar, table: Table, rows: Integers, winners: Integers, **known: Floats) -> None:
        self.grammar = grammar
        self.table = KeepingTable(*table)
        self.roots = table.roots or {}
        self.rows = rows
        self.winners = winners
        self.update({f"{name}()": column for name, column in known.items()})
        self["tokens()"] = np.diff(table.offsets)[rows] * 1.0
        self.update(given_columns(grammar, table, rows))

    def __missing__(self, key: str) -> Column:
        if key in self.grammar.rejection_summaries:
            self[key] = self.grammar.rejection_summaries[key].of_table(self.grammar, self.table)[..., self.rows]
            return self[key]
        if key == "surprise()":
            each = zip(self.winners.tolist(), self["log_likelihood()"].tolist(), self["tokens()"].tolist())
            return np.array([_surprise(self.grammar, *row) for row in each])
        if key == "distance()":
            return self._distance()
        if key not in self.roots:
            raise _NeedsDerivation
        return self.roots[key][..., self.rows]

    def _distance(self) -> Floats:
        grammar = self.grammar
        size = len(self.rows)
        values = ChainMap(given_columns(grammar, self.table, self.rows, "{}", True), self)
        scored = ChainMap(given_columns(grammar, self.table, self.rows, "{}", False), self)
        logs = np.zeros((len(grammar.statistics), size))
        for name in grammar.sites_of[""]:
            squares = [(k, _squares(grammar, name, k)) for k, _ in grammar.densities[name]]
            weigh_site(grammar, logs, name, squares, values, scored, size)
        return np.sqrt(abs(2 * logs[self.winners, np.arange(size)]))


def rejected_rows(grammar: Grammar, figures: FigureColumns) -> Booleans | None:
    """The patterns that a grammar rejects, or None if a condition reads what only a derivation has."""
    rejected = np.zeros(len(figures.rows), bool)
    try:
        for condition in grammar.rejections.values():
            holds = on_columns(condition, figures, len(rejected))
            rejected |= where_holds(holds) | ~np.isfinite(holds)
    except _NeedsDerivation:
        return None
    return rejected
