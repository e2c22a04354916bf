"""`reject when`."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np

from .columns import _on_columns, _where_holds
from .densities import _Components, _with_gaps
from .derivations import _givens
from .features import _GAPS, _GIVENS, _SURPRISE
from .grammar import _Grammar
from .values import _Array, _attempt, _holds, _is_defined


class _Figures(dict[str, Any]):
    """What a `reject when` condition reads, found when it is asked for."""

    def __init__(self, result: Any) -> None:
        self.result = result
        self.engine, self.pattern, self.k = result._owner()
        if _GIVENS:
            self.update(_givens(self.engine.grammar, self.pattern))

    def __missing__(self, key: str) -> Any:
        result = self.result
        if key == "posterior()":
            return list(result.posterior.values())[result._winner]
        if key == "log_likelihood()":
            return result._scores[result._winner]
        if key in ("tokens()", "edits()"):
            return len(self.pattern[0] if key == "tokens()" else result.edits)
        if key == "distance()":
            return self._distance()
        if _SURPRISE and key == "surprise()":
            return _surprise(self.engine.grammar, self.k, self["log_likelihood()"], self["tokens()"])
        result._values = result._root() if result._values is None else result._values
        return result._values[self.engine.grammar.attributes.index(key)]

    def _distance(self) -> float:
        grammar: _Grammar = self.engine.grammar
        values = scored = {name: self[name] for name in grammar.attributes}
        if _GIVENS:
            values, scored = (values | _givens(grammar, self.pattern, "{}", defaults) for defaults in (True, False))
        total = 0.0
        for name in grammar.sites_of[""]:
            site, components = grammar.sites[name], grammar.statistics[self.k].get(name)
            if components and (site.when is None or _holds(_attempt(site.when, values))):
                squares: _Components = [(1, "wlse", components[0][2])]
                gaps: list[bool] = []
                if _GAPS:
                    gaps = list(site.gaps)
                total -= 2 * _with_gaps(squares, gaps)(site.point(scored))
        return math.sqrt(abs(total))


def _surprise(grammar: _Grammar, k: int, log_likelihood: float, tokens: float) -> float:
    """The share of class k's training patterns that scored better, allowing for length."""
    baseline = grammar.statistics[k]["surprise()"]
    scores, shares = baseline["scores"], baseline["shares"]
    score = (log_likelihood - baseline["base"] - baseline["per_token"] * tokens) / math.sqrt(tokens or 1)
    i = bisect_left(scores, -score, key=lambda each: -each)
    if not 0 < i < len(scores):
        return 1.0 if i else 0.0
    return float(shares[i] + (shares[i - 1] - shares[i]) * (score - scores[i]) / (scores[i - 1] - scores[i]))


def _rejection(result: Any) -> str | None:
    figures = _Figures(result)
    for text, condition in figures.engine.grammar.rejections.items():
        holds = _attempt(condition, figures)
        if holds or not _is_defined(holds):
            return f"`reject when {text}` {'holds' if _is_defined(holds) else 'is undefined'}"
    return None


class _NeedsDerivation(Exception):
    pass


class _FigureColumns(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise _NeedsDerivation


def _rejected_rows(grammar: _Grammar, figures: dict[str, _Array], size: int) -> _Array | None:
    """The patterns that a grammar rejects, or None if a condition reads what only a derivation has."""
    rejected = np.zeros(size, bool)
    try:
        for text, condition in grammar.rejections.items():
            holds = _on_columns(grammar, ("reject when", text), condition, _FigureColumns(figures), size)
            rejected |= _where_holds(holds) | ~np.isfinite(holds)
    except _NeedsDerivation:
        return None
    return rejected
