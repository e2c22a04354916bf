"""The decision for one pattern."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, cast

from .derivations import _evaluate
from .features import (
    _BEST_K,
    _ERRORS,
    _FACTORS,
    _LAZY_ATTRIBUTES,
    _MODEL,
    _PRIORS,
    _PYTHON,
    _REJECTS,
    _SEVERAL,
    CLASSES,
)
from .rejections import _rejection
from .trees import Node, _edits, _tree
from .values import _ZERO, _plain

_TIE = 1e-9


class Result:
    """What became of one pattern. `status` is accepted, rejected, no_parse, invalid or too_large."""

    id, status, exact, _extra = "1", "accepted", True, cast(Any, None)  # `_extra` is the tree once built, or a message

    def __init__(self, pattern: Any, scores: list[float], values: Any, exact: bool = True) -> None:
        best, winner = _ZERO, -1
        for k, prior in _PRIORS:
            if (total := scores[k] + prior) > best:
                best, winner = total + _TIE, k
        self._pattern, self._scores, self._values = pattern, scores, values
        self._winner, self.label = winner, CLASSES[winner] if winner >= 0 else None
        if winner < 0:
            self.status = "no_parse"
        if _BEST_K:
            self.exact = exact
        if _PYTHON and winner >= 0 and values is None:
            self._values = self._root()  # now, since the grammar's Python may raise
        if _REJECTS and winner >= 0 and _rejection(self):
            self.status, self.label = "rejected", None

    @staticmethod
    def refused(status: str, message: str) -> Result:
        result = Result(None, [_ZERO] * len(CLASSES), ())
        result.status, result._extra = status, message
        return result

    @property
    def log_likelihood(self) -> dict[str, float | None]:
        """ln p(pattern | class), without the prior; None for zero."""
        return {name: score if score > _ZERO else None for name, score in zip(CLASSES, self._scores)}

    @property
    def posterior(self) -> dict[str, float]:
        found, scores, total, best = {}, self._scores, 0.0, self._scores[self._winner] + _PRIORS[self._winner][1]
        for k, prior in _PRIORS:
            found[CLASSES[k]] = weight = math.exp(log - best) if (log := scores[k] + prior) > _ZERO else 0.0
            total += weight
        for name in CLASSES if total else ():
            found[name] /= total
        return found

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of the root, in the winning class's heaviest derivation."""
        if _LAZY_ATTRIBUTES or _SEVERAL:
            if self._winner >= 0 and self._values is None:
                self._values = self._root()
            names = self._owner()[0].grammar.attributes if self._winner >= 0 else ()
            return dict(zip(names, map(_plain, self._values or ())))
        else:
            return dict(zip(_MODEL.grammar.attributes, map(_plain, self._values))) if self._winner >= 0 else {}

    @property
    def tree(self) -> Node | None:
        """The winning class's heaviest derivation."""
        if self._winner >= 0 and self._extra is None:
            if _FACTORS:
                engine, pattern, _ = self._owner()
                self._extra = _tree(engine.grammar, _evaluate(engine.grammar, pattern, self._steps))
            else:
                self._extra = _tree(_MODEL.grammar, _MODEL.visit(self._pattern, self._winner))
        return self._extra if self._winner >= 0 else None

    @property
    def edits(self) -> list[dict[str, Any]]:
        """What error correction changed, in that derivation."""
        if _ERRORS and self._winner >= 0:
            engine, pattern, _ = self._owner()
            return _edits(engine.grammar, pattern, self._steps) if engine.grammar.channels.allowed else []
        return []

    @property
    def derivations(self) -> float:
        """How many derivations have a weight in the winning class: an integer, infinity, or an OverflowError."""
        if _LAZY_ATTRIBUTES and self._winner >= 0:
            engine, pattern, k = self._owner()
            return engine.count(pattern, k)  # type: ignore[no-any-return]
        return int(self._winner >= 0)

    @property
    def message(self) -> str | None:
        """Why there is no label."""
        if _REJECTS and self.status == "rejected":
            return _rejection(self)
        return None if self._winner >= 0 else str(self._extra or _MODEL.explain(self._pattern))

    if _FACTORS:

        def _owner(self) -> tuple[Any, Any, int]:
            if _SEVERAL:
                return _MODEL.owner(self._pattern, self._winner)  # type: ignore[no-any-return]
            return _MODEL, self._pattern, self._winner

        @cached_property
        def _steps(self) -> Any:
            engine, pattern, k = self._owner()
            return engine.derive(pattern, k)

        def _root(self) -> list[Any]:
            engine, pattern, _ = self._owner()
            if not _PYTHON and not engine.grammar.attributes:
                return []
            root = _evaluate(engine.grammar, pattern, self._steps)[-1]
            return [root[name] for name in engine.grammar.attributes]

    def to_dict(self) -> dict[str, Any]:
        keys = ["id", "status", "label", "posterior", "log_likelihood", "attributes"]
        if _ERRORS:
            keys.append("edits")
        if _BEST_K:
            keys.append("exact")
        return {key: getattr(self, key) for key in keys + ["message"] * (self.label is None)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Result({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"
