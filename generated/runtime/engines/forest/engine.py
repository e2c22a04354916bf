# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The general engine: exact for every grammar, up to a limit of work."""

import math
from collections.abc import Sequence
from typing import Any

from ...core.decision import log_priors, winner_of
from ...core.derivations import evaluate_steps
from ...core.grammar import Grammar
from ...core.values import Pattern
from ...flags import HAS_BEST_K, HAS_ERRORS, HAS_REFINEMENT, HAS_ROTATIONS
from ..base import Engine, Score
from .earley import Earley, Graph
from .inside import Order, best_derivations, count_derivations, inside_weights, topological_order
from .k_best import Ranking
from .refinement import Plans, Refinement


class Forest(Engine):
    """`root` and `reads` list what the scores depend on; `needs` has the inherited attributes behind each."""

    fewest_for_columns = math.inf

    def __init__(self, grammar: Grammar, **tables: Any) -> None:
        self.grammar, self.parser = grammar, Earley(grammar)
        if HAS_BEST_K:
            self.best: int = tables.get("best", 0)
            self.ranking = Ranking(self.parser, self.best)
        if HAS_REFINEMENT:
            self.root: tuple[str, ...] | None = tuple(tables["root"]) if "root" in tables else None
            self.plans = Plans(grammar, tables.get("reads", {}), tables.get("needs", {}))

    def graph(self, pattern: Pattern) -> Graph:
        graph = self.parser.parse(pattern)[0]
        if HAS_REFINEMENT and self.root is not None:
            cycles = {
                node: part[0] for part in topological_order(graph.edges, graph.top) if len(part) > 1 for node in part
            }
            Refinement(self.plans, graph, pattern, cycles).run(self.root)
        return graph

    def packed(self, pattern: Pattern) -> tuple[Graph, Order]:
        """Any graph with the pattern's derivations, and its order."""
        graph = self.graph(pattern)
        return graph, topological_order(graph.edges, graph.top)

    def heaviest(self, graph: Graph, order: Order, k: int) -> Sequence[str]:
        return [step for derivation in best_derivations(graph, k, 1, order) for step in derivation.steps()]

    def score(self, pattern: Pattern) -> Score:
        best_only = self.grammar.is_least_squares
        if HAS_BEST_K and self.best:
            return self.ranking.score(pattern, best_only)
        (graph, order), classes, values = self.packed(pattern), range(len(self.grammar.statistics)), None
        scores = [inside_weights(graph, order, k, best_only)[graph.top] for k in classes]
        if self.grammar.attributes and not self.grammar.calls_python:
            # Finding the attributes now spares a second parse.
            winner = winner_of(scores, log_priors(self.grammar.priors))
            if winner >= 0 and (steps := self.heaviest(graph, order, winner)):
                root = evaluate_steps(self.grammar, pattern, steps)[-1]
                values = [root[name] for name in self.grammar.attributes]
        return scores, values, True

    def derive(self, pattern: Pattern, k: int | None) -> Sequence[str]:
        if k is None:
            return self._any_derivation(pattern)
        if HAS_BEST_K and self.best:
            return self.ranking.heaviest(pattern, k)
        return self.heaviest(*self.packed(pattern), k)

    def _any_derivation(self, pattern: Pattern) -> Sequence[str]:
        graph, position, _, _ = self.parser.parse(pattern)
        if graph.edges[graph.top]:
            for k in range(len(self.grammar.statistics)):
                if found := best_derivations(graph, k, 1):
                    return found[0].steps()
            graph.edges = [[(label._replace(logs=[0.0]), a, b) for label, a, b in edges] for edges in graph.edges]
            return best_derivations(graph, 0, 1)[0].steps()
        if HAS_ERRORS or HAS_ROTATIONS:
            self.refuse_changed()
        raise self.stuck(pattern[0], *self.parser.parse(pattern, blind_from=position)[1:])

    def count(self, pattern: Pattern, k: int) -> float:
        if HAS_BEST_K and self.best and (count := self.ranking.count(pattern, k)) is not None:
            return count
        return count_derivations(self.packed(pattern)[0], k)
