"""What every engine does. An engine finds derivations; attributes, densities and the decision are shared."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .derivations import _PHRASES, _evaluate, _factors, _Visit
from .features import _CYCLIC, _ERRORS, _FACTORS, _INPUT, _LAZY_ATTRIBUTES, _MEASURED, _WILDCARDS
from .grammar import _Grammar
from .records import _read
from .results import Result
from .values import _ZERO, _Array, _Pattern, _Refusal

_Score = tuple[list[float], Sequence[Any] | None, bool]  # log-likelihoods, the root's attributes if known, exactness


class _Engine:
    """Each engine adds three methods.

    `score(pattern)` gives a `_Score`. `score_columns(table, unsure)` gives log-likelihoods, classes by patterns, and
    sets `unsure` for the patterns that it leaves to `score`. `derive(pattern, k)` gives the steps of class k's
    heaviest derivation, or of any for None, and refuses a pattern that has none.
    """

    grammar: _Grammar
    score: Any
    derive: Any
    if _INPUT or _MEASURED:
        fewest_for_columns: float = 2  # one pattern needs NumPy too
    else:
        fewest_for_columns = 100.0  # below this many patterns, a plain loop is faster than NumPy

    def recognize(self, symbols: Any, values: dict[str, Any]) -> Result:
        if _FACTORS:
            try:
                pattern = _read(self.grammar, values | {"symbols": symbols})
                return Result(pattern, *self.score(pattern))
            except _Refusal as refusal:
                return Result.refused(*refusal.args)
        else:
            pattern = _read(self.grammar, values | {"symbols": symbols})
            return Result(pattern, *self.score(pattern))

    if _FACTORS:

        def score_columns(self, table: Any, unsure: _Array) -> _Array:
            unsure[:] = True
            return np.zeros((len(self.grammar.statistics), len(unsure)))

    if _LAZY_ATTRIBUTES:

        def count(self, pattern: _Pattern, k: int) -> float:
            return 1

    def visit(self, pattern: _Pattern, k: int | None) -> list[_Visit]:
        return _evaluate(self.grammar, pattern, self.derive(pattern, k))

    def explain(self, pattern: _Pattern, rest: str = "a prior or a density of zero") -> str:
        """Why no class derives a pattern. `rest` is the cause for a class that the derivation at hand does not show."""
        try:
            if _FACTORS:
                found = _factors(self.grammar, pattern, self.visit(pattern, None))
                factors = [(_PHRASES[kind].format(*about), logs) for (kind, *about), logs in found]
            else:
                logs = self.grammar.weights
                factors = [(f"the probability of `{s}`", logs[s]) for s in self.derive(pattern, None) if s in logs]
        except _Refusal as refusal:
            return str(refusal.args[1])
        causes = {next((f[0] for f in factors if not f[1][k] > _ZERO), rest): 0 for k in range(len(factors[-1][1]))}
        if _FACTORS:
            causes = {re.sub(r"`(.*)[?*+]\.(more|stop)`$", r"`repeat \1`", cause): 0 for cause in causes}
        return "it is ruled out by " + ", and by ".join(causes)

    if _ERRORS or _CYCLIC:

        def refuse_changed(self) -> None:
            """Where a pattern may be edited or rotated, no one token is to blame."""
            if _ERRORS and self.grammar.channels.allowed:
                raise _Refusal("no_parse", "the edits that `errors` allows cannot make it a string of the grammar")
            if _CYCLIC and self.grammar.is_cyclic:
                raise _Refusal("no_parse", "no rotation of it is a string of the grammar")

    def stuck(self, symbols: Sequence[Any], position: int, terminals: Iterable[str], can_end: bool) -> _Refusal:
        if _WILDCARDS:
            matched = [self.grammar.terminals[name][0] for name in terminals]
            names = {"any": "any token", "else": "a symbol that the grammar does not name"}
            expected = sorted({word for m in matched for word in (map(repr, m) if isinstance(m, list) else [names[m]])})
        else:
            expected = sorted({repr(symbol) for name in terminals for symbol in self.grammar.terminals[name][0]})
        expected = expected[:12] + [f"{len(expected) - 12} more"] * (len(expected) > 12) + ["the end"] * can_end
        found = f"found {symbols[position]!r:.40}" if position < len(symbols) else "the pattern ends"
        return _Refusal("no_parse", f"token {position + 1}: {found}, expected {' or '.join(expected)}")
