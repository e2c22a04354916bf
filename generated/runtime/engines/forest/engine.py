# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The general engine: exact for every grammar, up to a limit of work."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

from ...core.decision import log_priors, winner_of
from ...core.derivations import evaluate_steps
from ...core.grammar import Grammar
from ...core.values import Pattern
from ...flags import HAS_BEST_K, HAS_PARTS, HAS_REFINEMENT
from ...parts.finders import PartFinder
from ..base import Engine, Score
from .earley import Earley, EarleyParse
from .graph import Graph, Order
from .inside import count_derivations, inside_weights
from .k_best import Ranking
from .refinement import Plans, Refinement
from .viterbi import best_derivations


class Forest(Engine):
    """`root` and `reads` list what the scores depend on; `needs` has the inherited attributes behind each."""

    fewest_for_columns = math.inf

    def __init__(
        self,
        grammar: Grammar,
        *,
        best: int = 0,
        root: Sequence[str] | None = None,
        reads: Mapping[str, Mapping[str, Sequence[str]]] = {},
        needs: Mapping[str, Sequence[str]] = {},
    ) -> None:
        self.grammar = grammar
        self.parser = Earley(grammar)
        self.best = best
        self.root = None if root is None else tuple(root)
        if HAS_BEST_K and best:
            self.ranking = Ranking(self.parser, best)
        if HAS_REFINEMENT:
            self.plans = Plans(grammar, reads, needs)

    def graph(self, pattern: Pattern) -> Graph:
        parse = EarleyParse(self.parser, pattern)
        if HAS_REFINEMENT and self.root is not None:
            Refinement(self.plans, parse.graph, pattern).run(self.root)
        return parse.graph

    def packed(self, pattern: Pattern) -> tuple[Graph, Order]:
        """Any graph with the pattern's derivations, and its order."""
        graph = self.graph(pattern)
        return graph, graph.order()

    def heaviest(self, graph: Graph, order: Order, k: int) -> Sequence[str]:
        return [step for derivation in best_derivations(graph, k, 1, order) for step in derivation.steps()]

    def score(self, pattern: Pattern) -> Score:
        grammar = self.grammar
        if HAS_BEST_K and self.best:
            return self.ranking.score(pattern)
        graph, order = self.packed(pattern)
        classes = range(len(grammar.statistics))
        scores = [inside_weights(graph, order, k, grammar.is_least_squares)[graph.top] for k in classes]
        if grammar.attributes and not grammar.calls_python:
            # Finding the attributes now spares a second parse.
            winner = winner_of(scores, log_priors(grammar.priors))
            if winner >= 0 and (steps := self.heaviest(graph, order, winner)):
                root = evaluate_steps(grammar, pattern, steps)[-1]
                return scores, [root[name] for name in grammar.attributes], True
        return scores, None, True

    def derive(self, pattern: Pattern, k: int | None) -> Sequence[str]:
        if k is None:
            return self._any_derivation(pattern)
        if HAS_BEST_K and self.best:
            return self.ranking.heaviest(pattern, k)
        return self.heaviest(*self.packed(pattern), k)

    def _any_derivation(self, pattern: Pattern) -> Sequence[str]:
        parse = EarleyParse(self.parser, pattern)
        graph = parse.graph
        if not graph.edges[graph.top]:
            self.refuse_changed()
            place, _, _ = parse.obstacle()
            raise self.stuck(pattern.symbols, *EarleyParse(self.parser, pattern, blind_from=place).obstacle())
        for k in range(len(self.grammar.statistics)):
            if found := best_derivations(graph, k, 1):
                return found[0].steps()
        graph.edges = [[(label._replace(logs=[0.0]), a, b) for label, a, b in edges] for edges in graph.edges]
        return best_derivations(graph, 0, 1)[0].steps()

    if HAS_PARTS:

        @cached_property
        def parts(self) -> PartFinder:
            from ...parts.in_forests import ForestParts

            finder = ForestParts(self.grammar)
            finder.forest = self
            return finder

    def count(self, pattern: Pattern, k: int) -> float:
        if HAS_BEST_K and self.best and (count := self.ranking.count(pattern, k)) is not None:
            return count
        return count_derivations(self.packed(pattern)[0], k)
