"""Several grammars in one module. A pattern is a list, with one reading for each grammar."""

import math
from typing import Any

import numpy as np

from .engine import _Engine, _Score
from .features import _INPUT
from .fronts import _MADE
from .records import _read, _symbols
from .results import Result
from .values import _ZERO, _Array, _Pattern, _Refusal


class _Several:
    def __init__(self, engines: dict[str, _Engine]) -> None:
        self.names, self.engines = list(engines), list(engines.values())
        self.classes = [(g, k) for g, engine in enumerate(self.engines) for k in range(len(engine.grammar.statistics))]
        fewest = [engine.fewest_for_columns for engine in self.engines]
        self.fewest_for_columns = math.inf if math.inf in fewest else min(fewest)

    def recognize(self, symbols: Any, values: dict[str, Any]) -> Result:
        if _INPUT:
            values[_MADE] = {}
        try:
            patterns = self._readings(values | {"symbols": symbols})
            return Result(patterns, *self.score(patterns))
        except _Refusal as refusal:
            return Result.refused(*refusal.args)

    def _readings(self, record: dict[str, Any]) -> list[Any]:
        """Grammars may split one string differently. Where its values fit one split, the others have no reading."""
        patterns, errors = list[Any](), {}
        for engine in self.engines:
            try:
                patterns.append(_read(engine.grammar, record))
            except ValueError as error:
                patterns.append(None)
                errors[engine] = error
        sizes = {len(pattern[0]) for pattern in patterns if pattern}
        for engine, fault in errors.items():
            if (
                not sizes
                or not isinstance(record["symbols"], str)
                or len(_symbols(engine.grammar, record["symbols"])) in sizes
            ):
                raise fault
        return patterns

    def score(self, patterns: list[_Pattern]) -> _Score:
        parts = [
            engine.score(pattern) if pattern else ([_ZERO] * len(engine.grammar.statistics), None, True)
            for engine, pattern in zip(self.engines, patterns)
        ]
        # The attributes that came with the scores are the winner's if no other grammar can win.
        values = [values for scores, values, _ in parts if any(score > _ZERO for score in scores)]
        scores = [score for scores, _, _ in parts for score in scores]
        return scores, values[0] if len(values) == 1 else None, all(exact for _, _, exact in parts)

    def score_tables(self, tables: Any, unsure: _Array) -> _Array:
        parts = []
        for engine, table in zip(self.engines, tables):
            unsure |= table.doubtful(engine.grammar)
            parts.append(engine.score_columns(table, unsure))
        return np.fmax(np.concatenate(parts), _ZERO)

    def owner(self, patterns: list[_Pattern], winner: int) -> tuple[_Engine, _Pattern, int]:
        g, k = self.classes[winner]
        return self.engines[g], patterns[g], k

    def explain(self, patterns: list[_Pattern]) -> str:
        return "; ".join(
            f"{name}: {e.explain(pattern)}" for name, e, pattern in zip(self.names, self.engines, patterns) if pattern
        )
