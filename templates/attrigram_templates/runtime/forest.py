"""The general engine: exact for every grammar, up to a limit of work."""

import math
from collections.abc import Sequence
from typing import Any

from .derivations import _evaluate
from .earley import _Earley, _Graph
from .engine import _Engine, _Score
from .features import _BEST_K, _CYCLIC, _ERRORS, _LEAST_SQUARES, _PRIORS, _PYTHON, _REFINES, _SEVERAL
from .grammar import _Grammar
from .ranking import _Ranking
from .refinement import _Plans, _Refinement
from .results import _TIE
from .sums import _best, _count, _inside, _Order, _order
from .values import _ZERO, _Pattern


class _Forest(_Engine):
    """`root` and `reads` list what the scores depend on; `needs` has the inherited attributes behind each."""

    fewest_for_columns = math.inf

    def __init__(self, grammar: _Grammar, **tables: Any) -> None:
        self.grammar, self.parser = grammar, _Earley(grammar)
        if _BEST_K:
            self.best: int = tables.get("best", 0)
            self.ranking = _Ranking(self.parser, self.best)
        if _REFINES:
            self.root: tuple[str, ...] | None = tuple(tables["root"]) if "root" in tables else None
            self.plans = _Plans(grammar, tables.get("reads", {}), tables.get("needs", {}))

    def graph(self, pattern: _Pattern) -> _Graph:
        graph = self.parser.parse(pattern)[0]
        if _REFINES and self.root is not None:
            cycles = {node: part[0] for part in _order(graph.edges, graph.top) if len(part) > 1 for node in part}
            _Refinement(self.plans, graph, pattern, cycles).run(self.root)
        return graph

    def packed(self, pattern: _Pattern) -> tuple[_Graph, _Order]:
        """Any graph with the pattern's derivations, and its order."""
        graph = self.graph(pattern)
        return graph, _order(graph.edges, graph.top)

    def heaviest(self, graph: _Graph, order: _Order, k: int) -> Sequence[str]:
        return [step for derivation in _best(graph, k, 1, order) for step in derivation.steps()]

    def score(self, pattern: _Pattern) -> _Score:
        best_only = False
        if _LEAST_SQUARES:
            best_only = True
        if _BEST_K and self.best:
            return self.ranking.score(pattern, best_only)
        (graph, order), classes, values = self.packed(pattern), range(len(self.grammar.statistics)), None
        scores = [_inside(graph, order, k, best_only)[graph.top] for k in classes]
        if not _SEVERAL and not _PYTHON and self.grammar.attributes and max(scores) > _ZERO:
            # Finding the attributes now spares a second parse.
            totals = [scores[k] + prior for k, prior in _PRIORS]
            winner = next(k for k in classes if totals[k] >= max(totals) - _TIE)
            if steps := self.heaviest(graph, order, winner):
                root = _evaluate(self.grammar, pattern, steps)[-1]
                values = [root[name] for name in self.grammar.attributes]
        return scores, values, True

    def derive(self, pattern: _Pattern, k: int | None) -> Sequence[str]:
        if k is None:
            return self._any_derivation(pattern)
        if _BEST_K and self.best:
            return self.ranking.heaviest(pattern, k)
        return self.heaviest(*self.packed(pattern), k)

    def _any_derivation(self, pattern: _Pattern) -> Sequence[str]:
        graph, position, _, _ = self.parser.parse(pattern)
        if graph.edges[graph.top]:
            for k in range(len(self.grammar.statistics)):
                if found := _best(graph, k, 1):
                    return found[0].steps()
            graph.edges = [[(label._replace(logs=[0.0]), a, b) for label, a, b in edges] for edges in graph.edges]
            return _best(graph, 0, 1)[0].steps()
        if _ERRORS or _CYCLIC:
            self.refuse_changed()
        raise self.stuck(pattern[0], *self.parser.parse(pattern, blind_from=position)[1:])

    def count(self, pattern: _Pattern, k: int) -> float:
        if _BEST_K and self.best and (count := self.ranking.count(pattern, k)) is not None:
            return count
        return _count(self.packed(pattern)[0], k)
