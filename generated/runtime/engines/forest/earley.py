# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Finds every derivation of a pattern at once, as a packed forest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ...core.channel import INSERTED
from ...core.derivations import token_factors, total_logs
from ...core.grammar import Grammar
from ...core.values import Pattern, Refusal
from ...flags import HAS_ERRORS, HAS_ROTATIONS

_WORK_LIMIT = 5_000_000


class Label(NamedTuple):
    """What an edge adds to a derivation, after its children's steps."""

    steps: tuple[str, ...]
    logs: Sequence[float]
    rank: int = 0  # among ties, the lower comes first
    values: Any = None  # the attributes that densities scored here


class Graph:
    """Each node is a list of edges: a label and two nodes, where node 0 stands for no child.

    A rule's edge leads to the sequence of its children. A sequence's edge has the label `join`, and
    leads to the sequence before the last child, and that child.
    """

    def __init__(self, classes: int) -> None:
        self.join = Label((), [0.0] * classes)
        self.edges: list[list[tuple[Label, int, int]]] = [[]]
        self.spans: list[tuple[int, int]] = [(0, 0)]
        self.top = 0
        self.work = 0

    def add(self, span: tuple[int, int], *edges: tuple[Label, int, int]) -> int:
        self.edges.append(list(edges))
        self.spans.append(span)
        return len(self.spans) - 1

    def spend(self, work: int, fix: str) -> None:
        self.work += work
        if self.work > _WORK_LIMIT:
            raise Refusal("too_large", f"the exact sum takes more than the limit of {_WORK_LIMIT:,} steps; {fix}")


class _Dot:
    """A place in a rule. Alternatives that begin alike share their first places."""

    __slots__ = ("rule", "after", "wants", "done")

    def __init__(self, rule: int) -> None:
        self.rule = rule
        self.after: dict[int, _Dot] = {}
        self.wants: set[int] = set()
        self.done: list[Label] = []


class Earley:
    """An Earley parser that looks one token ahead, both to predict and to complete. Rule 0 is the start."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.names = grammar, [*grammar.rules, *grammar.terminals]
        self.index = {name: i for i, name in enumerate(self.names)}
        self.roots = [_Dot(rule) for rule in range(len(grammar.rules))]
        bodies = []
        for rank, (name, production) in enumerate(grammar.productions.items()):
            dot, body = self.roots[self.index[production.rule]], [self.index[s] for s in production.symbols]
            for symbol in body:
                dot.wants.add(symbol)
                dot = dot.after.get(symbol) or dot.after.setdefault(symbol, _Dot(dot.rule))
            dot.done.append(Label((name,), grammar.weights[name], -1 if production.rule[-1] in "?*+" else rank))
            bodies.append((dot.rule, body))
        self.nullable: set[int] = set()
        while new := {rule for rule, body in bodies if rule not in self.nullable and self.nullable.issuperset(body)}:
            self.nullable |= new
        # For each symbol: the rules that it can begin, the symbols just before it, and those that can end it.
        self.begins, self.before, self.enders = ([set[int]() for _ in self.names] for _ in range(3))
        for rule, body in bodies:
            touching, is_first = set[int](), True
            for symbol in body:
                self.before[symbol] |= touching
                if is_first:
                    self.begins[symbol].add(rule)
                is_first &= symbol in self.nullable
                touching = touching | {symbol} if symbol in self.nullable else {symbol}
            self.enders[rule] |= touching
        self.last = _closure({0}, self.enders)
        self.everything = set(range(len(self.names)))
        self.lookahead = cache(self._lookahead)
        if HAS_ERRORS and grammar.has_errors:
            self.shortest, self.longest = _lengths(bodies, len(self.roots), len(self.names))

    if HAS_ERRORS:

        def _fewest_edits(self, matching: Sequence[tuple[str, ...]]) -> float:
            """A cheap bound: each token that no terminal matches, and each too many or too few, needs an edit."""
            strangers = sum(not names for names in matching)
            return max(len(matching) - self.longest, self.shortest - (len(matching) - strangers), strangers)

    def _lookahead(self, terminals: tuple[str, ...]) -> tuple[set[int], set[int]]:
        """The symbols that can start at a token, and those that can end before it."""
        starting = _closure({self.index[name] for name in terminals}, self.begins)
        ending = _closure(set[int]().union(*(self.before[symbol] for symbol in starting)), self.enders)
        return starting | self.nullable, ending

    def parse(
        self, pattern: Pattern, blind_from: float = math.inf, edit_limit: int | None = None
    ) -> tuple[Graph, int, list[str], bool]:
        """The forest, how far the parse got, and the terminals expected there, or the end. Lookahead hides these."""
        grammar, roots, size = self.grammar, self.roots, len(pattern[0])
        matching = [tuple(grammar.matching.get(symbol, grammar.others)) for symbol in pattern[0]]
        graph, starts, most, is_bounded, corrects = Graph(len(grammar.statistics)), 1, 0, True, False
        if HAS_ROTATIONS and grammar.is_cyclic:
            starts, matching = size or 1, matching + matching[:-1]
        if HAS_ERRORS and grammar.has_errors:
            most = grammar.channels.most if edit_limit is None else edit_limit
            is_bounded, corrects = grammar.channels.is_bounded, bool(grammar.channels.allowed)
            if corrects and is_bounded and self._fewest_edits(matching[:size]) > most:
                graph.top = graph.add((0, size))
                return graph, 0, [], False
        edges, join, leaves = graph.edges, graph.join, Leaves(grammar, pattern)
        waiting: list[dict[int, list[tuple[_Dot, int, int, int]]]] = []
        wholes: list[tuple[int, int, int, int]] = []
        for j in range(len(matching) + 1):
            viable, closing = self.lookahead(matching[j]) if j < len(matching) else (self.nullable, self.last)
            if corrects or j >= blind_from or (starts > 1 and j >= size):
                viable, closing = (self.everything if corrects or j >= blind_from else viable), self.everything
            here: dict[int, list[tuple[_Dot, int, int, int]]] = {0: []} if j < starts else {}
            waiting.append(here)
            items: dict[tuple[_Dot, int, int], int] = {}
            found: dict[tuple[int, int, int], int] = {}
            empty: dict[int, list[tuple[int, int]]] = {}
            dots: list[tuple[_Dot, int, int, int]] = [(roots[0], j, 0, 0)] if j < starts else []
            # Complete symbols, each with the items that wait for it, its node and its edits.
            moves: list[tuple[Sequence[tuple[_Dot, int, int, int]], int, int]] = []

            def complete(symbol: int, origin: int, edits: int, label: Label, child: int) -> None:
                node = found.get((symbol, origin, edits))  # noqa: B023
                if node is None:
                    node = found[symbol, origin, edits] = graph.add((origin, j))  # noqa: B023
                    moves.append((waiting[origin][symbol] if origin < j else here[symbol][:], node, edits))  # noqa: B023
                    if origin == j:  # noqa: B023
                        empty.setdefault(symbol, []).append((node, edits))  # noqa: B023
                    if symbol == 0 and origin < starts:
                        wholes.append((origin, j, edits, node))  # noqa: B023
                edges[node].append((label, child, 0))

            if HAS_ERRORS and corrects:
                for i in range(max(0, j - size, j - 1 - most if is_bounded else 0), j):
                    for symbol in (s for s in waiting[i] if s >= len(roots)):
                        for edits, label in leaves.corrected(self.names[symbol], i, j, matching[j - 1]):
                            if edits <= most or not is_bounded:
                                complete(symbol, i, min(edits, most), label, 0)
            for name in matching[j - 1] if j and not corrects else ():
                if self.index[name] in waiting[j - 1]:
                    complete(self.index[name], j - 1, 0, leaves[name, j - 1], 0)
            work = 0
            while moves or dots:
                while moves:
                    parents, child, child_edits = moves.pop()
                    work += len(parents)
                    for dot, origin, edits, left in parents:
                        if HAS_ERRORS and corrects:
                            edits += child_edits
                            if edits > most:
                                if is_bounded:
                                    continue
                                edits = most
                        if HAS_ROTATIONS and starts > 1 and j - origin > size:
                            continue
                        node = items.get((dot, origin, edits))
                        if node is not None:
                            edges[node].append((join, left, child))
                        elif (dot.done and dot.rule in closing) or not dot.wants.isdisjoint(viable):
                            node = items[dot, origin, edits] = graph.add((origin, j), (join, left, child))
                            dots.append((dot, origin, edits, node))
                while dots:
                    dot, origin, edits, node = dots.pop()
                    for label in dot.done if dot.rule in closing else ():
                        complete(dot.rule, origin, edits, label, node)
                    for symbol in dot.wants & viable:
                        if symbol not in here:
                            here[symbol] = []
                            if symbol < len(roots):
                                dots.append((roots[symbol], j, 0, 0))
                            if HAS_ERRORS and corrects and symbol >= len(roots) and (most or not is_bounded):
                                for _, label in leaves.corrected(self.names[symbol], j, j, ()):
                                    complete(symbol, j, min(1, most), label, 0)
                        here[symbol].append(item := (dot.after[symbol], origin, edits, node))
                        work += 1
                        if symbol in empty:
                            moves += [([item], *each) for each in empty[symbol]]
            graph.spend(work + 3 * (len(items) + len(found)), "shorten the pattern, or make the grammar less ambiguous")
            if (
                not corrects
                and j >= starts - 1
                and not any(self.index[name] in here for name in (*matching[j : j + 1], ())[0])
            ):
                break
        graph.top = graph.add((0, size), *self._endings(wholes, leaves, size, starts, most))
        expected = [self.names[symbol] for symbol in here if symbol >= len(roots)]
        return graph, j, expected, any(end == j for _, end, _, _ in wholes)

    def _endings(
        self, wholes: list[tuple[int, int, int, int]], leaves: Leaves, size: int, starts: int, most: int
    ) -> list[tuple[Label, int, int]]:
        """An edge for each rotation, and for each number of tokens inserted after the last terminal."""
        edges = []
        for origin, end, edits, node in wholes:
            steps, logs = (), [0.0] * len(self.grammar.statistics)
            if HAS_ERRORS and self.grammar.allows_edits:
                channels, extra = self.grammar.channels, origin + size - end
                if (channels.is_bounded and edits + extra > most) or (extra and "insert" not in channels.allowed):
                    continue
                steps, logs = (INSERTED,) * extra, leaves.after_gap(end, origin + size, channels.ending(edits + extra))  # type: ignore[assignment]
                end += extra
            if HAS_ROTATIONS and starts > 1:
                steps += (f"rotate {origin}",)  # type: ignore[assignment]
                if not self.grammar.is_least_squares:
                    logs = [log - math.log(starts) for log in logs]
            if end - origin == size:
                edges.append((Label(steps, logs, origin), node, 0))
        return edges


class Leaves(dict[tuple[str, int], Label]):
    """The label of a step at a token's position."""

    def __init__(self, grammar: Grammar, pattern: Pattern) -> None:
        self.grammar, self.pattern = grammar, pattern

    def __missing__(self, key: tuple[str, int]) -> Label:
        logs = [0.0] * len(self.grammar.statistics)
        logs = total_logs(self.grammar, token_factors(self.grammar, self.pattern, *key))
        return self.setdefault(key, Label(key[:1], logs))

    if HAS_ERRORS:

        def after_gap(self, start: int, end: int, logs: Sequence[float]) -> list[float]:
            return [sum(each) for each in zip(logs, *(self[INSERTED, i].logs for i in range(start, end)))]

        def corrected(self, terminal: str, start: int, end: int, matching: Sequence[str]) -> list[tuple[int, Label]]:
            """Each way for a terminal to be the tokens of a span, with its number of edits."""
            allowed, ways = self.grammar.channels.allowed, []
            if start < end and (terminal in matching or "substitute" in allowed):
                ways.append((terminal if terminal in matching else f"substitute {terminal}", end - 1))
            if "delete" in allowed:
                ways.append((f"delete {terminal}", end))
            found = []
            for rank, (step, gap_end) in enumerate(ways):
                if gap_end == start or "insert" in allowed:
                    steps = (INSERTED,) * (gap_end - start) + (step,)
                    logs = self.after_gap(start, gap_end, self[step, end - 1].logs)
                    found.append((len(steps) - (step == terminal), Label(steps, logs, rank)))
            return found


def _lengths(bodies: list[tuple[int, list[int]]], rules: int, symbols: int) -> tuple[float, float]:
    """Bounds on the tokens in a string of the grammar. With recursion, they are only safe and not tight."""
    shortest, longest = [0.0] * rules + [1.0] * (symbols - rules), [math.inf] * rules + [1.0] * (symbols - rules)
    for _ in range(min(rules, 20)):
        low, high = [math.inf] * rules, [0.0] * rules
        for rule, body in bodies:
            low[rule] = min(low[rule], sum([shortest[symbol] for symbol in body]))
            high[rule] = max(high[rule], sum([longest[symbol] for symbol in body]))
        shortest[:rules], longest[:rules] = low, high
    return shortest[0], longest[0]


def _closure(found: set[int], neighbours: list[set[int]]) -> set[int]:
    todo = list(found)
    while todo:
        new = neighbours[todo.pop()] - found
        found |= new
        todo += new
    return found
