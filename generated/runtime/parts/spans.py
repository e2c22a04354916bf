# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The parts of one result."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.derivations import Visit, evaluate_steps
from ..core.values import Pattern, reported
from ..flags import HAS_TIMES
from .places import Place, place_of, places_in
from .units import extent_of, is_in_order, text_of_tokens, token_bounds

if TYPE_CHECKING:
    from ..core.grammar import Grammar
    from ..engines.base import Engine


def _attributes_of(grammar: Grammar, visit: Visit) -> dict[str, object]:
    shown = {name: reported(visit[name]) for name in filter(str.isidentifier, visit)}
    if HAS_TIMES and grammar.features:
        grammar.features.show_times(visit.step.owner, shown)
    return dict(shown)


class Span:
    """A part over the units `start` to `end - 1` of the input, which are the tokens `tokens[0]` to `tokens[1] - 1`."""

    __slots__ = ("start", "end", "label", "_place", "_parse")

    def __init__(self, start: int, end: int, place: Place, parse: Parse) -> None:
        self.start = start
        self.end = end
        self.label = place[2]
        self._place = place
        self._parse = parse

    @property
    def tokens(self) -> tuple[int, int]:
        return self._place[:2]

    @property
    def text(self) -> str | None:
        return text_of_tokens(self._parse.engine.grammar, self._parse.pattern, *self.tokens)

    @property
    def attributes(self) -> dict[str, object]:
        return self._parse.attributes.get(self._place, {})

    def to_dict(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("start", "end", "label", "text", "attributes")}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.end}, {self.label!r}, {self.text!r})"


class Parse:
    """One derivation of a pattern in the `k`th class of an engine. With no steps given, it is the heaviest."""

    def __init__(self, engine: Engine, pattern: Pattern, k: int) -> None:
        self.engine = engine
        self.pattern = pattern
        self.k = k

    @cached_property
    def steps(self) -> Sequence[str]:
        return self.engine.derive(self.pattern, self.k)

    @cached_property
    def places(self) -> list[Place]:
        return places_in(self.engine.grammar, len(self.pattern.symbols), self.steps)

    @property
    def spans(self) -> list[Span]:
        bounds = token_bounds(self.pattern)
        if self.engine.grammar.is_cyclic or not is_in_order(bounds):
            return [Span(*extent_of(bounds, *place[:2]), place, self) for place in self.places]
        return [Span(bounds[place[0]][0], bounds[place[1] - 1][1], place, self) for place in self.places]

    @cached_property
    def attributes(self) -> dict[Place, dict[str, object]]:
        """Of equal parts, the outermost has the last word."""
        grammar = self.engine.grammar
        size = len(self.pattern.symbols)
        visits = evaluate_steps(grammar, self.pattern, self.steps)
        return {
            place_of(*visit.span, grammar.parts[visit.step.owner], size): _attributes_of(grammar, visit)
            for visit in visits
            if visit.step.owner in grammar.parts
        }
