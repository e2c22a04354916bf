"""What the DFA and the LR parser share: they run a generated loop over one pattern, in plain Python."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..core.derivations import evaluate_steps, factors_of, total_logs
from ..core.values import LOG_ZERO, Pattern, Refusal
from .base import Engine, PlainScore, Score

UNSET: Any = None
END_OF_PATTERN = object()
UNNAMED = object()
# One integer has a field for each class, so that one addition weighs a step in all of them, without rounding.
_FIELD = 144  # bits
_MASK = 2**_FIELD - 1
_UNIT = 2.0**-60
_IMPOSSIBLE = 2**106


def packed_logs(logs: Iterable[float]) -> int:
    return sum((round(-log / _UNIT) if log > LOG_ZERO else _IMPOSSIBLE) << _FIELD * k for k, log in enumerate(logs))


def _add_packed(scores: list[float], total: int, checksum: float = 0) -> None:
    for k in range(len(scores)):
        field, total = total & _MASK, total >> _FIELD
        scores[k] = scores[k] - field * _UNIT if field < _IMPOSSIBLE else LOG_ZERO


def _add_if_plain(scores: list[float], total: int, checksum: float) -> None:
    """The sum of all the values that were read is a finite float only if each of them is a plain number."""
    if type(checksum) is not float or checksum - checksum:
        raise TypeError
    _add_packed(scores, total)


class InlinedLoop(Engine):
    """`scan` raises LookupError where the table has no entry, and TypeError for a value that a token lacks."""

    inlines_attributes = True
    scan: Any
    start: Any

    def views(self, symbols: Sequence[Any]) -> list[Any]:
        """What the table is asked for at each token, and at the end."""
        raise NotImplementedError

    def keys(self, symbols: Sequence[Any]) -> Sequence[Any]:
        if self.grammar.others:
            named = self.grammar.matching
            return [symbol if symbol in named else UNNAMED for symbol in symbols]
        else:
            return symbols

    def matched(self) -> dict[str, list[Any]]:
        """The keys that each terminal matches."""
        found: dict[str, list[Any]] = {name: [] for name in self.grammar.terminals}
        for key, terminals in [*self.grammar.matching.items(), (UNNAMED, self.grammar.others)]:
            for terminal in terminals:
                found[terminal].append(key)
        return found | {"$": [END_OF_PATTERN]}

    def score(self, pattern: Pattern) -> Score:
        if self.scan is None:
            return self.score_derivation(pattern)
        scores = [0.0] * len(self.grammar.statistics)
        try:
            values = self.scan(scores, _add_packed, self.start, self.views(pattern[0]), *pattern)
        except LookupError:
            values = None
        except (TypeError, ArithmeticError, Refusal):
            return self.score_derivation(pattern)
        return [LOG_ZERO] * len(scores) if values is None else scores, values, True

    def score_plain(self, symbols: Any, values: dict[str, Any]) -> PlainScore | None:
        grammar, plain = self.grammar, {}
        if not grammar.has_plain_records or grammar.others:
            return None
        try:
            kept: Any = symbols if type(symbols) is str else tuple(symbols)
            if grammar.has_long_symbols and kept is symbols:
                kept = symbols.split()
            for name in grammar.columns:
                column = plain[name] = values[name].copy()
                if type(column) is not list or len(column) != len(kept):
                    raise TypeError
            for name in grammar.givens:
                plain[name] = values.get(name)
                if plain[name] is None:
                    if len(values) > len(grammar.columns) and grammar.keys.any_respelled(values):
                        raise TypeError
                elif type(plain[name]) not in (int, float) or plain[name] - plain[name]:
                    raise TypeError
            scores = [0.0] * len(grammar.statistics)
            if (found := self.scan(scores, _add_if_plain, self.start, self.views(kept), kept, plain)) is not None:
                return (kept, plain), scores, found
        except (LookupError, TypeError, ArithmeticError, AttributeError, ValueError, Refusal):
            pass
        return None

    def score_derivation(self, pattern: Pattern) -> Score:
        """Parses first, and evaluates the derivation then."""
        try:
            steps = self.derive(pattern, None)
        except Refusal:
            return [LOG_ZERO] * len(self.grammar.statistics), None, True
        visits = evaluate_steps(self.grammar, pattern, steps)
        scores = total_logs(self.grammar, factors_of(self.grammar, pattern, visits))
        return scores, [visits[-1][name] for name in self.grammar.attributes], True
