"""Corpora in which an annotated example has only the derivations that agree with it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from attrigram.automata.analysis import Unsuited
from attrigram.learn.agreement.chart import can_mask
from attrigram.learn.annotations import Annotation
from attrigram.learn.corpus import Corpus, Evidence, Passes, Weights
from attrigram.learn.parsing import Parser
from attrigram.learn.points import Patterns
from attrigram_templates.runtime.numerics.arrays import Floats, Integers


class Masks:
    """For one grammar. What its own engine cannot mask goes to the forest."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser

    @cached_property
    def _fallback(self) -> Masks:
        """A grammar with silent states may still have a plain trellis."""
        parser = self.parser
        with suppress(Unsuited):
            if parser.plan.engine == "silent" and (trellis := parser.on("trellis")).tagged:
                return Masks(trellis)
        return Masks(parser.on("forest"))

    @cached_property
    def _chart_can_mask(self) -> bool:
        return self.parser.uses_chart and can_mask(self.parser.grammar, self.parser.form)

    def _stays(self, annotation: Annotation | None) -> bool:
        """A whole annotation leaves so few nodes that the forest is faster than the chart."""
        if annotation is None or self.parser.plan.engine not in ("trellis", "silent", "chart"):
            return True
        return self.parser.tagged is not None or (annotation.is_partial and self._chart_can_mask)

    def engines(self, rows: Integers) -> list[str]:
        """Those on which some examples are fitted."""
        stays = {self._stays(self.parser.annotations[row]) for row in rows.tolist()} or {True}
        return [(self if each else self._fallback).parser.plan.engine for each in sorted(stays, reverse=True)]

    def corpus(self, rows: Integers, tick: Callable[[], None] = lambda: None) -> Corpus:
        return self._masked(rows, [self.parser.annotations[row] for row in rows.tolist()], tick)

    def _masked(
        self, rows: Integers, annotations: Sequence[Annotation | None], tick: Callable[[], None] = lambda: None
    ) -> Corpus:
        stays = np.array(list(map(self._stays, annotations)), bool)
        if stays.all():
            return self.parser.corpus(rows, tick, annotations)
        others = np.flatnonzero(~stays)
        general = self._fallback._masked(rows[others], [annotations[i] for i in others.tolist()], tick)
        if not stays.any():
            return general
        own = np.flatnonzero(stays)
        fast = self.parser.corpus(rows[own], tick, [annotations[i] for i in own.tolist()])
        return _Divided(self.parser.patterns.select(rows), [(own, fast), (others, general)])

    def disagreement(self, row: int, numbers: Weights) -> str:
        """Why an example that has derivations has none that agrees. It is empty if its annotation is not the cause."""
        annotation = self.parser.annotations[row]
        if annotation is None:
            return ""

        def fails(count: int) -> bool:
            first = Annotation(annotation.spans[:count], annotation.places[:count], True) if count else None
            score = self._masked(np.array([row]), [first]).scores(numbers)[0]
            return self.parser.refusals.pop(row, None) is None and not score > -np.inf

        count = bisect_left(range(len(annotation.spans) + 1), True, key=fails)
        if count > len(annotation.spans):
            fix = 'mark those too, or add `"partial": true`'
            return "" if annotation.is_partial else f"each derivation with these spans has other parts as well: {fix}"
        beside = " together with those before it" * (count > 1)
        return f"no derivation has the span {annotation.spans[count - 1]}{beside}" if count else ""


class _Divided(Corpus):
    """Examples on different engines."""

    can_travel = False

    def __init__(self, patterns: Patterns, divisions: list[tuple[Integers, Corpus]]) -> None:
        self.patterns = patterns
        self.divisions = divisions
        self.sources = [source for _, corpus in divisions for source in corpus.sources]
        self.cost = sum(corpus.cost for _, corpus in divisions)

    def scores(self, numbers: Weights) -> Floats:
        scores = np.empty(len(self.patterns.lengths))
        for places, corpus in self.divisions:
            scores[places] = corpus.scores(numbers)
        return scores

    def expect(
        self, numbers: Weights, weights: Floats, one_rotation: bool = False, done: Passes | None = None
    ) -> tuple[Floats, Evidence]:
        scores = np.empty(len(weights))
        total = Evidence()
        for places, corpus in self.divisions:
            scores[places], evidence = corpus.expect(numbers, weights[places], one_rotation)
            total.add(evidence)
        return scores, total

    def passes(self, slot_logs: Floats, node_logs: list[Floats], weights: Floats | None, one_rotation: bool) -> Passes:
        raise NotImplementedError("each division has its own slots and sources")
