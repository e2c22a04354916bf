# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The inside pass over a forest: the sum of its derivations, the weight of the best, and their number."""

from __future__ import annotations

import math

from ...core.values import LOG_ZERO, log_sum
from ...numerics.closures import PLAIN_LOG, add_recursion
from .graph import Graph, Hyperedge, Order


def inside_weights(graph: Graph, order: Order, k: int, best_only: bool) -> list[float]:
    """Each node's log weight in class k: of all its derivations, or of the best."""
    edges = graph.edges
    values = [0.0] + [LOG_ZERO] * (len(edges) - 1)
    for component in order:
        if len(component) > 1:
            (_relax_cycle if best_only else _sum_cycle)(graph, component, values, k)
            continue
        (node,) = component
        terms = [label.logs[k] + values[a] + values[b] for label, a, b in edges[node]]
        if len(terms) == 1:
            values[node] = terms[0]
        elif terms:
            values[node] = max(terms) if best_only else log_sum(terms)
    return values


def _relax_cycle(graph: Graph, nodes: list[int], values: list[float], k: int) -> None:
    """The Bellman-Ford algorithm."""
    for _ in nodes:
        before = [values[node] for node in nodes]
        for node in nodes:
            values[node] = max([label.logs[k] + values[a] + values[b] for label, a, b in graph.edges[node]])
        if before == [values[node] for node in nodes]:
            break


def _sum_cycle(graph: Graph, nodes: list[int], values: list[float], k: int) -> None:
    graph.spend(10 * len(nodes), "give `errors` a `limit`, or shorten the pattern")
    rules = [(node, a, b, label.logs[k]) for node in nodes for label, a, b in graph.edges[node]]
    found = {child: values[child] for _, a, b, _ in rules for child in (a, b) if values[child] > LOG_ZERO}
    add_recursion(PLAIN_LOG, rules, found)
    for node in nodes:
        values[node] = found.get(node, LOG_ZERO)


class Pruned(dict[int, list[Hyperedge]]):
    """The edges of each node that come within `margin` of its best."""

    def __init__(self, graph: Graph, best: list[float], k: int, margin: float) -> None:
        self.edges = graph.edges
        self.best = best
        self.k = k
        self.margin = margin

    def __missing__(self, node: int) -> list[Hyperedge]:
        best = self.best
        floor = best[node] - self.margin
        near = [edge for edge in self.edges[node] if edge[0].logs[self.k] + best[edge[1]] + best[edge[2]] > floor]
        return self.setdefault(node, near)


def count_derivations(graph: Graph, k: int) -> float:
    """The derivations that have a weight in class k."""
    edges = Pruned(graph, inside_weights(graph, graph.order(), k, best_only=True), k, math.inf)
    counts = {0: 1}
    for node, *others in graph.order(edges):
        if others:
            return math.inf
        counts[node] = sum([counts[a] * counts[b] for _, a, b in edges[node]])
    return counts[graph.top]
