# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Passes over a forest: the sum of its derivations, their number, and the best ones."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from functools import cmp_to_key, partial
from heapq import nsmallest
from typing import Any, NamedTuple

from ...core.values import LOG_ZERO, log_sum
from ...numerics.graphs import strong_components
from .earley import Graph, Label

_LOWER_K = "lower K in `derivations best K`, or shorten the pattern"
_IN_REPEAT = sys.maxsize  # the rank of the sequence that adds an element to a repeat
Order = list[list[int]]  # components, children first; one of several nodes is a cycle


def topological_order(edges: Any, top: int) -> Order:
    return strong_components([top], lambda node: [child for edge in edges[node] for child in edge[1:] if child])


def inside_weights(graph: Graph, order: Order, k: int, best_only: bool) -> list[float]:
    """Each node's log weight in class k: of all its derivations, or of the best."""
    edges, values = graph.edges, [0.0] + [LOG_ZERO] * (len(graph.edges) - 1)
    for component in order:
        if len(component) == 1:
            terms = [label.logs[k] + values[a] + values[b] for label, a, b in edges[component[0]]]
            values[component[0]] = (
                terms[0] if len(terms) == 1 else max(terms, default=LOG_ZERO) if best_only else log_sum(terms)
            )
            continue
        for _ in component:
            before = [values[node] for node in component]
            for node in component:
                values[node] = max(label.logs[k] + values[a] + values[b] for label, a, b in edges[node])
            if before == [values[node] for node in component]:
                break
        if not best_only:
            _sum_cycle(graph, [node for node in component if values[node] > LOG_ZERO], values, k)
    return values


def _sum_cycle(graph: Graph, nodes: list[int], values: list[float], k: int) -> None:
    """Newton's method for the least solution. Each unknown is in units of its best derivation, so none underflows."""
    x = dict.fromkeys(nodes, 0.0)
    terms = {
        node: [
            (math.exp(label.logs[k] + values[a] + values[b] - values[node]), a, b) for label, a, b in graph.edges[node]
        ]
        for node in nodes
    }
    is_linear = not any(a in x and b in x for each in terms.values() for _, a, b in each)
    for _ in range(1 if is_linear else 200):
        graph.spend(10 * len(nodes), "give `errors` a `limit`, or shorten the pattern")
        rows: dict[int, dict[int, float]] = {}  # step = row[0] + the sum of row[other] * its step
        for node in nodes:
            row = rows[node] = {0: math.fsum([-x[node], *(w * x.get(a, 1) * x.get(b, 1) for w, a, b in terms[node])])}
            for w, a, b in terms[node]:
                for one, other in (a, b), (b, a):
                    if one in x:
                        row[one] = row.get(one, 0.0) + w * x.get(other, 1)
        steps = _solve(rows)
        if steps is None:
            break
        x = {node: x[node] + steps[node] for node in nodes}
        if all(abs(steps[node]) <= 1e-14 * x[node] for node in nodes):
            break
    for node in nodes:
        values[node] += math.log(max(x[node], 1.0))


def _solve(rows: dict[int, dict[int, float]]) -> dict[int, float] | None:
    """Sparse elimination. None if the system is singular, as it becomes at the root of a critical grammar."""
    users: dict[int, set[int]] = {node: set() for node in (0, *rows)}
    for node, row in rows.items():
        for other in row:
            users[other].add(node)
    done: dict[int, dict[int, float]] = {}
    for node in sorted(rows, key=lambda node: len(rows[node]) * len(users[node])):
        pivot = 1 - rows[node].pop(node, 0.0)
        if pivot <= 1e-15:
            return None
        row = done[node] = {other: value / pivot for other, value in rows[node].items()}
        for user in users[node] - done.keys():
            factor = rows[user].pop(node)
            for other, value in row.items():
                rows[user][other] = rows[user].get(other, 0.0) + factor * value
                users[other].add(user)
    solution = {0: 1.0}
    for node, row in reversed(done.items()):
        solution[node] = sum(value * solution[other] for other, value in row.items())
    return solution


def count_derivations(graph: Graph, k: int) -> float:
    """The derivations that have a weight in class k."""
    alive = inside_weights(graph, topological_order(graph.edges, graph.top), k, True)
    edges = Pruned(graph, alive, k, math.inf)
    counts = {0: 1}
    for node, *others in topological_order(edges, graph.top):
        if others:
            return math.inf
        counts[node] = sum([counts[a] * counts[b] for _, a, b in edges[node]])
    return counts[graph.top]


class Pruned(dict[int, list[tuple[Label, int, int]]]):
    """The edges of each node that come within `margin` of its best."""

    def __init__(self, graph: Graph, best: list[float], k: int, margin: float) -> None:
        self.edges, self.best, self.k, self.margin = graph.edges, best, k, margin

    def __missing__(self, node: int) -> list[tuple[Label, int, int]]:
        best, k, floor = self.best, self.k, self.best[node] - self.margin
        return self.setdefault(node, [e for e in self.edges[node] if e[0].logs[k] + best[e[1]] + best[e[2]] > floor])


def _detour(graph: Graph, best: list[float], k: int, count: int) -> float:
    """A loss that so many derivations stay within: those that leave the best one by a single edge."""
    losses, todo, seen = list[float](), [graph.top] * (best[graph.top] > LOG_ZERO), {0}
    while todo:
        if (node := todo.pop()) not in seen:
            seen.add(node)
            ways = sorted((best[node] - label.logs[k] - best[a] - best[b], a, b) for label, a, b in graph.edges[node])
            losses += [way[0] for way in ways[1 : count + 1]]
            todo += ways[0][1:]
    return sorted(losses)[count - 1] if len(losses) >= count else math.inf


def _extends_repeat(label: Label) -> bool:
    return label.rank < 0 and label.steps[0].endswith(("*.more", "+.more"))


class _Derivation(NamedTuple):
    log: float
    label: Label
    left: Any
    right: Any
    end: int

    def children(self) -> list[_Derivation]:
        """A repeat's children are its elements."""
        children, node, sequence = [], self, self if self.right else self.left
        while sequence:
            if sequence.right is None:
                return [sequence]  # the root, under the top
            if sequence.left is None and (node.label.rank == _IN_REPEAT or _extends_repeat(node.label)):
                node, sequence = sequence.right, sequence.right.left
            else:
                children.append(sequence.right)
                sequence = sequence.left
        return children[::-1]

    def steps(self) -> list[str]:
        steps: list[str] = []
        todo = [self]
        while todo:
            derivation = todo.pop()
            steps += reversed(derivation.label.steps)
            todo += [part for part in (derivation.left, derivation.right) if part]
        return steps[::-1]


def _precedence(payer: Graph | None, first: _Derivation, second: _Derivation) -> int:
    """Heavier first; then the earlier alternative, the shorter children from the left, and so on down."""
    if abs(first.log - second.log) > 1e-9:
        return -1 if first.log > second.log else 1
    todo = [(first, second)]
    while todo:
        first, second = todo.pop()
        if first is not second:
            if payer:
                payer.spend(3, _LOWER_K)
            ours, theirs = first.children(), second.children()
            a, b = (first.label.rank, [c.end for c in ours]), (second.label.rank, [c.end for c in theirs])
            if a != b:
                return -1 if a < b else 1
            todo += reversed(list(zip(ours, theirs)))
    return 0


def best_derivations(graph: Graph, k: int, count: int, whole: Order | None = None) -> Sequence[_Derivation]:
    """The `count` heaviest derivations in class k, in order. `whole` is the graph's order, if it is known."""
    best = inside_weights(graph, whole or topological_order(graph.edges, graph.top), k, True)
    margin = 1e-9 + 1e-14 * abs(best[graph.top])
    edges = Pruned(graph, best, k, margin if count == 1 else 1000 * margin + _detour(graph, best, k, count - 1))
    found: dict[int, Sequence[Any]] = {0: [None]}
    # With a large K, sorting ties is most of the work.
    order, precedence = (
        topological_order(edges, graph.top),
        cmp_to_key(partial(_precedence, graph if count > 100 else None)),
    )
    # The sequence under a repeat must already break ties by the repeat's elements.
    repeats = {
        a: label._replace(steps=(), rank=_IN_REPEAT)
        for each in edges.values()
        for label, a, _ in each
        if _extends_repeat(label)
    }
    for component in order:
        for _ in range(len(component) * count):
            grew = False
            for node in component:
                end, mark = graph.spans[node][1], repeats.get(node)
                # A pair of the i-th and the j-th best has i * j - 1 better pairs before it.
                candidates = [
                    _Derivation(label.logs[k] + (x.log if x else 0) + (y.log if y else 0), mark or label, x, y, end)
                    for label, a, b in edges[node]
                    for i, x in enumerate(found.get(a, ()), 1)
                    for y in found.get(b, ())[: count // i]
                ]
                graph.spend(len(candidates) * (count > 1), _LOWER_K)
                ranked = nsmallest(count, candidates, key=precedence)
                old = found.get(node, ())
                if len(ranked) > len(old) or any(new.log > each.log + 1e-9 for new, each in zip(ranked, old)):
                    found[node], grew = ranked, True
            if len(component) == 1 or not grew:
                break
    return found.get(graph.top, ())
