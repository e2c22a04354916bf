# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The parts of one result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..core.derivations import Visit, evaluate_steps
from ..core.steps import INSERTED, rotation_step
from ..core.trees import Node, tree_of_steps
from ..core.values import Pattern, Refusal, reported
from ..flags import HAS_TIMES
from .places import Place, place_of, places_in
from .units import extent_of, keeps_order, text_of_tokens, token_bounds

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

    @property
    def probability(self) -> float:
        """The share of the class's likelihood in which these tokens are such a part. OverflowError past a limit."""
        return self._parse.shares[self._place]

    def to_dict(self, probability: bool = False) -> dict[str, object]:
        keys = ["start", "end", "label", *["probability"] * probability, "text", "attributes"]
        return {key: getattr(self, key) for key in keys}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.end}, {self.label!r}, {self.text!r})"


def fields_of_spans(spans: Sequence[Span]) -> dict[str, list[str | None]]:
    fields: dict[str, list[str | None]] = {}
    for span in spans:
        fields.setdefault(span.label, []).append(span.text)
    return fields


class Parse:
    """One derivation of a pattern in the `k`th class of an engine. Unless it is given steps, it is the heaviest."""

    probability = 1.0  # its share of the likelihood, once it has been ranked

    def __init__(self, engine: Engine, pattern: Pattern, k: int, steps: Sequence[str] | None = None) -> None:
        self.engine = engine
        self.pattern = pattern
        self.k = k
        places = None
        if steps is None:
            places = engine.parts.places(pattern, k)
        else:
            self.steps = steps
        self.places = places_in(engine.grammar, len(pattern.symbols), self.steps) if places is None else places

    @cached_property
    def steps(self) -> Sequence[str]:
        return self.engine.derive(self.pattern, self.k)

    @property
    def tree(self) -> Node:
        return tree_of_steps(self.engine.grammar, self.pattern, self.steps)

    @property
    def fields(self) -> dict[str, list[str | None]]:
        return fields_of_spans(self.spans)

    @property
    def spans(self) -> list[Span]:
        bounds = token_bounds(self.pattern)
        if self.engine.grammar.is_cyclic or not keeps_order(self.pattern):
            return [Span(*extent_of(bounds, *place[:2]), place, self) for place in self.places]
        return [Span(bounds[place[0]][0], bounds[place[1] - 1][1], place, self) for place in self.places]

    @cached_property
    def shares(self) -> dict[Place, float]:
        if self.engine.grammar.is_least_squares:  # the likelihood is then that of one derivation
            return dict.fromkeys(self.places, 1.0)
        try:
            shares = self.engine.parts.shares(self.pattern, self.k, self.places)
        except Refusal as refusal:
            raise OverflowError(f"the probabilities of the spans: {refusal.message}") from None
        return {place: min(max(share, 0.0), 1.0) for place, share in zip(self.places, shares)}

    def with_next(self, count: int) -> list[Parse]:
        """The heaviest derivations, of which this one is the first."""
        try:
            ranked = self.engine.parts.ranked(self.pattern, self.k, count)
        except Refusal as refusal:
            raise OverflowError(f"the heaviest derivations: {refusal.message}") from None
        self.probability = ranked[0][0] if ranked else 1.0
        own = self._identity(self.steps)
        parses = [self]
        for share, steps in ranked:
            if len(parses) < count and self._identity(steps) != own:
                parses.append(Parse(self.engine, self.pattern, self.k, steps))
                parses[-1].probability = share
        return parses

    def _identity(self, steps: Sequence[str]) -> tuple[list[str], list[str]]:
        """Engines differ in whether they note a rotation by 0, and in which nodes end before an inserted token."""
        reads = [step for step in steps if self.engine.grammar.steps[step].kind == "terminal"]
        return reads, [step for step in steps if step not in (INSERTED, rotation_step(0))]

    def __getstate__(self) -> tuple[Callable[[], Engine], dict[str, object]]:
        return self.engine.home, {name: value for name, value in vars(self).items() if name != "engine"}

    def __setstate__(self, state: tuple[Callable[[], Engine], dict[str, object]]) -> None:
        home, others = state
        vars(self).update(others, engine=home())

    def __repr__(self) -> str:
        return f"Parse(probability={self.probability:.6g}, spans={self.spans})"

    @cached_property
    def attributes(self) -> dict[Place, dict[str, object]]:
        """Of equal parts, the outermost has the last word."""
        grammar = self.engine.grammar
        if not self.engine.parts.have_attributes:
            return {}
        size = len(self.pattern.symbols)
        visits = evaluate_steps(grammar, self.pattern, self.steps)
        return {
            place_of(*visit.span, grammar.parts[visit.step.owner], size): _attributes_of(grammar, visit)
            for visit in visits
            if visit.step.owner in grammar.parts
        }
