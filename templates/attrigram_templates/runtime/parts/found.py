"""The parts that `motif` statements find. They belong to no derivation, so they may overlap any other part."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..batch.table import tabulate
from ..core.values import Pattern
from ..measures.motifs import Sighting
from ..numerics.arrays import Booleans, np
from .places import Place
from .spans import Parse, Span
from .units import extent_of, token_bounds

if TYPE_CHECKING:
    from ..engines.base import Engine


def is_sighted(sighting: Sighting) -> Booleans:
    """A run has no level, and is nowhere if none of its symbols fits."""
    return np.isfinite(sighting.start) & (np.isfinite(sighting.level) | (sighting.misfit < 1))


class Sightings(Parse):
    """Where each motif fits one pattern best. That is certain, however badly it fits."""

    def __init__(self, engine: Engine, pattern: Pattern) -> None:
        self.engine = engine
        self.pattern = pattern
        self.attributes: dict[Place, dict[str, object]] = {}
        grammar = engine.grammar
        sightings = grammar.measured.sightings(tabulate(grammar, [pattern])) if grammar.measured else {}
        for name, sighting in sightings.items():
            if is_sighted(sighting)[0]:
                figures = {key: float(getattr(sighting, key)[0]) for key in ("misfit", "level", "height")}
                place = int(sighting.start[0]), int(sighting.end[0]), name
                self.attributes[place] = {key: value for key, value in figures.items() if np.isfinite(value)}
        self.shares = dict.fromkeys(self.attributes, 1.0)

    def among(self, others: list[Span]) -> list[Span]:
        """From left to right, and the longer first."""
        bounds = token_bounds(self.pattern)
        own = [Span(*extent_of(bounds, *place[:2]), place, self) for place in self.attributes]
        return sorted(others + own, key=lambda span: (span.tokens[0], -span.tokens[1])) if own else others
