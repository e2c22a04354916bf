# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The probabilities of parts by the outside pass over a forest, and its heaviest derivations."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

from ..core.values import LOG_ZERO, Pattern, log_of, log_sum
from ..engines.forest.engine import Forest
from ..engines.forest.graph import Graph, Hyperedge, Order
from ..engines.forest.inside import inside_weights
from ..engines.forest.viterbi import best_derivations
from ..flags import HAS_BEST_K
from ..numerics.closures import PLAIN_LOG, add_recursion
from .finders import PartFinder, Ranked
from .places import Place, place_of, places_in


class ForestParts(PartFinder):
    """The other finders fall back on it. Their grammars have local factors, for which a plain forest will do."""

    @cached_property
    def forest(self) -> Forest:
        return Forest(self.grammar)

    def shares(self, pattern: Pattern, k: int, places: Sequence[Place]) -> list[float]:
        size = len(pattern.symbols)
        if HAS_BEST_K and self.forest.best:
            ranked = self.ranked(pattern, k, self.forest.best)
            parses = [(share, set(places_in(self.grammar, size, steps))) for share, steps in ranked]
            return [math.fsum(share for share, own in parses if place in own) for place in places]
        graph = self.forest.graph(pattern)
        order = graph.order()
        inside = inside_weights(graph, order, k, best_only=False)
        makers: dict[Place, list[tuple[int, Hyperedge]]] = {place: [] for place in places}
        for node in (node for component in order for node in component):
            for edge in graph.edges[node]:
                steps = edge[0].steps
                label = self.grammar.parts.get(self.grammar.steps[steps[-1]].owner) if steps else None
                if label is not None:
                    makers.get(place_of(*graph.spans[node], label, size), []).append((node, edge))
        uses = _expected_uses(graph, order, inside, k)
        return [
            1 - math.exp(_weight_without(graph, order, k, makers[place]) - inside[graph.top])
            if place[2] in self.repeated_labels
            else math.fsum(uses[node] * _share(inside, k, node, edge) for node, edge in makers[place])
            for place in places
        ]

    def ranked(self, pattern: Pattern, k: int, count: int) -> Ranked:
        if HAS_BEST_K and self.forest.best:
            weighed = sorted(self.forest.ranking.weighed(pattern, k), key=lambda each: -each[0])
            total = weighed[0][0] if self.grammar.is_least_squares else log_sum([log for log, _ in weighed])
            return [(math.exp(log - total), steps) for log, steps in weighed[:count] if log > LOG_ZERO]
        graph = self.forest.graph(pattern)
        order = graph.order()
        total = inside_weights(graph, order, k, self.grammar.is_least_squares)[graph.top]
        found = best_derivations(graph, k, count, order)
        return [(math.exp(each.log - total), each.steps()) for each in found if each.log > LOG_ZERO]


def _share(inside: list[float], k: int, node: int, edge: Hyperedge) -> float:
    """Of an edge in the weight of its node."""
    label, left, right = edge
    return math.exp(label.logs[k] + inside[left] + inside[right] - inside[node]) if inside[node] > LOG_ZERO else 0.0


def _expected_uses(graph: Graph, order: Order, inside: list[float], k: int) -> list[float]:
    """Of each node in a derivation: its outside weight times its inside weight, over the likelihood."""
    uses = [0.0] * len(graph.edges)
    uses[graph.top] = 1.0

    def flows(node: int) -> Iterator[tuple[int, float]]:
        for edge in graph.edges[node]:
            share = _share(inside, k, node, edge)
            yield edge[1], share
            yield edge[2], share

    for component in reversed(order):
        members = set(component)
        if len(members) > 1:
            rules = [(node, 0, 0, log_of(uses[node])) for node in component if uses[node]]
            for node in component:
                rules += [(child, node, 0, log_of(share)) for child, share in flows(node) if share and child in members]
            found = {0: 0.0}
            add_recursion(PLAIN_LOG, rules, found)
            for node in component:
                uses[node] = math.exp(found.get(node, LOG_ZERO))
        for node in component:
            for child, share in flows(node) if uses[node] else ():
                if child not in members:
                    uses[child] += uses[node] * share
    return uses


def _weight_without(graph: Graph, order: Order, k: int, barred: list[tuple[int, Hyperedge]]) -> float:
    """The log weight of the derivations that have none of some edges."""
    rest = copy(graph)
    rest.edges = graph.edges.copy()
    for node, edge in barred:
        rest.edges[node] = [each for each in rest.edges[node] if each is not edge]
    return inside_weights(rest, order, k, best_only=False)[graph.top]
