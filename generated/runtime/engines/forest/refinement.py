# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Splits the nodes of a forest by the attribute values that guards and densities still have to read.

A node is asked for some attributes, given the inherited ones that these need, and answers with one new node
for each distinct combination of values. The attribute `score()` stands for all guards and densities in it.
"""

import math
from collections.abc import Generator, Iterator
from functools import cache
from typing import Any, NamedTuple

from ...core.derivations import givens_of, node_factors, root_factors, total_logs
from ...core.grammar import Grammar
from ...core.values import LOG_ZERO, Equation, Pattern, attempt, is_true
from ...flags import HAS_INHERITED
from ...numerics.graphs import strong_components
from .earley import Graph, Label

SCORE = "score()"
FIXED = "its derivations differ in too many attribute values: add `derivations best K` to the grammar"
_Answers = dict[Any, tuple[tuple[Any, ...], int]]  # by key: the values, and the node that has them
_Request = tuple[tuple[str, ...], tuple[tuple[str, Any], ...]]  # what is wanted, and what is inherited
_Task = Generator[tuple[int, Any], _Answers, None]


class _Round(NamedTuple):
    """Equations to run, and then what to ask of each child: its attributes, and the inherited ones they need."""

    equations: list[tuple[str, Equation]]
    asks: list[tuple[str, tuple[str, ...], list[str]]]


class Plans:
    def __init__(self, grammar: Grammar, reads: dict[str, Any], needs: dict[str, list[str]]) -> None:
        self.grammar, self.reads, self.needs = grammar, reads, needs
        self.rounds = cache(self._rounds)

    def _rounds(self, name: str, wanted: tuple[str, ...]) -> list[_Round]:
        """More than two rounds are needed only where a child inherits from what a child synthesizes."""
        production, reads = self.grammar.productions[name], self.reads.get(name, {})
        names = {i: child for child, i in production.children.items()}

        def inputs(key: str) -> list[str]:
            child, dot, attribute = key.partition(".")
            if key in reads or not dot:
                return list(reads.get(key, ()))
            symbol = production.symbols[production.children[child]]
            return [f"{child}.{need}" for need in self.needs.get(f"{symbol}.{attribute}", ())]

        order = [component[0] for component in strong_components(wanted, inputs)]
        asked = [key for key in order if key not in reads and "." in key]
        ready: dict[str, int] = {}  # the round in which a value becomes known
        for key in order:
            ready[key] = max((ready[each] for each in inputs(key)), default=0) + (key in asked)
        rounds, last = [], max([1, *ready.values()])
        for turn in range(last + 1):
            equations = [
                (key, production.equations[key]) for key in order if ready[key] == turn and key in production.equations
            ]
            asks = []
            for i in range(len(production.symbols)) if turn < last else ():
                keys = [key for key in asked if ready[key] <= turn + 1 and key.partition(".")[0] == names.get(i)]
                inherited = sorted({need for key in keys for need in inputs(key)})
                asks.append((names.get(i, ""), tuple(sorted(key.partition(".")[2] for key in keys)), inherited))
            rounds.append(_Round(equations, asks))
        return rounds


def value_key(value: Any) -> Any:
    """Numbers that agree to 12 digits have one key."""
    if type(value) is float:
        spread = value * 8193.0
        return spread - (spread - value) if abs(value) < 1e300 else value if math.isfinite(value) else None
    return tuple(map(value_key, value)) if isinstance(value, list | tuple) else value


class Refinement:
    def __init__(self, plans: Plans, graph: Graph, pattern: Pattern, cycles: dict[int, int]) -> None:
        self.plans, self.grammar, self.graph, self.pattern, self.cycles = plans, plans.grammar, graph, pattern, cycles
        self.answers: dict[Any, _Answers] = {}
        self.current: set[Any] = set()  # questions whose answers need no further work
        self.open_cycles: dict[int, list[Any]] = {}
        self.givens: dict[str, Any] = {}
        self.givens = givens_of(self.grammar, pattern)

    def run(self, wanted: tuple[str, ...]) -> None:
        """Replaces the top of the graph. Tasks are generators on a stack, since a forest may be of any depth."""
        graph, edges = self.graph, []
        for label, root, _ in graph.edges[graph.top]:
            for values, node in self._resolve(root, (wanted, ())).values():
                found = dict(zip(wanted, values))
                logs = total_logs(self.grammar, [("", label.logs), *root_factors(self.grammar, self.pattern, found)])
                edges.append((label._replace(logs=logs, values=found), node, 0))
        graph.top = graph.add(graph.spans[graph.top], *edges)

    def _resolve(self, node: int, request: Any) -> _Answers:
        stack: list[tuple[_Task, _Answers]] = []
        question: tuple[int, Any] | None = (node, request)
        while True:
            reply: Any = None
            if question is None:
                reply = stack.pop()[1]
            else:
                key = question
                if HAS_INHERITED and self.grammar.tours:
                    key = (question[0], value_key(question[1]))
                if key in self.current:
                    reply = self.answers[key]
                else:
                    stack.append((self._task(key, *question), self.answers.setdefault(key, {})))
            if not stack:
                return reply  # type: ignore[no-any-return]
            try:
                question = stack[-1][0].send(reply)
            except StopIteration:
                question = None

    def _task(self, key: Any, node: int, request: Any) -> _Task:
        """The first question to enter a cycle asks again until no answer in the cycle grows."""
        cycle = self.cycles.get(node)
        leads, size = cycle is not None and cycle not in self.open_cycles, -1
        while True:
            self.current.add(key)
            if cycle is not None:
                self.open_cycles.setdefault(cycle, []).append(key)
                for _, refined in self.answers[key].values():
                    self.graph.edges[refined].clear()
            is_sequence = self.graph.edges[node][0][0] is self.graph.join
            yield from (self._sequence if is_sequence else self._symbol)(node, request, self.answers[key])
            if cycle is None or not leads:
                return
            members = self.open_cycles.pop(cycle)
            if size == (size := sum(len(self.answers[member]) for member in members)):
                return
            self.current.difference_update(members)

    def _sequence(self, node: int, requests: tuple[_Request, ...], answers: _Answers) -> _Task:
        graph, earlier, last = self.graph, requests[:-1], requests[-1]
        asks_earlier = any(wanted for wanted, _ in earlier)
        for join, left, child in graph.edges[node]:
            blank = ((),) * len(earlier)
            lefts = (yield left, earlier) if asks_earlier else {blank: (blank, left)}
            rights = (yield child, last) if last[0] else {(): ((), child)}
            graph.spend(2 + 2 * len(lefts) * len(rights), FIXED)
            for left_key, (left_values, a) in list(lefts.items()):
                for right_key, (right_values, b) in list(rights.items()):
                    key = (*left_key, right_key)
                    if key not in answers:
                        answers[key] = (*left_values, right_values), graph.add(graph.spans[node])
                    graph.edges[answers[key][1]].append((join, a, b))

    def _symbol(self, node: int, request: _Request, answers: _Answers) -> _Task:
        graph, grammar, (wanted, inherited) = self.graph, self.grammar, request
        known = {**self.givens, **dict(inherited), "span()": graph.spans[node], SCORE: None}
        for label, sequence, _ in graph.edges[node]:
            step = label.steps[-1]
            outcomes: list[tuple[dict[str, Any], int]] = []
            if step in grammar.productions:
                rounds = self.plans.rounds(step, wanted)
                for part in self._splits(sequence) if len(rounds) > 2 else [sequence]:
                    yield from self._run(rounds, part, known, outcomes)
            else:
                position = None if step.startswith("delete ") else (graph.spans[node][1] - 1) % len(self.pattern[0])
                outcomes.append((known | grammar.token(step.rpartition(" ")[2], self.pattern, position), 0))
            for values, children in outcomes:
                scored = scored_label(grammar, label, values) if SCORE in wanted else label
                if scored:
                    found = tuple([values[name] for name in wanted])
                    if (key := value_key(found)) not in answers:
                        answers[key] = found, graph.add(graph.spans[node])
                    graph.edges[answers[key][1]].append((scored, children, 0))

    def _run(self, rounds: list[_Round], sequence: int, known: dict[str, Any], outcomes: list[Any]) -> _Task:
        states = [(known.copy(), sequence)]
        for equations, asks in rounds:
            self.graph.spend(len(states) * (2 + len(equations)), FIXED)
            for values, _ in states:
                for target, equation in equations:
                    values[target] = attempt(equation, values)
            keys = [f"{child}.{name}" for child, wanted, _ in asks for name in wanted]
            if keys:
                before, states = states, []
                for values, _ in before:
                    requests = tuple(
                        (wanted, tuple((key.partition(".")[2], values[key]) for key in needs))
                        for _, wanted, needs in asks
                    )
                    for children, refined in list((yield sequence, requests).values()):
                        new = dict(zip(keys, [value for child in children for value in child]))
                        # A child that is asked again must repeat what it said before.
                        if len(rounds) == 2 or all(
                            value_key(values.get(key, x)) == value_key(x) for key, x in new.items()
                        ):
                            states.append((values | new, refined))
        outcomes += states

    def _splits(self, sequence: int) -> Iterator[int]:
        """A sequence for each way to divide the span, so that no child inherits from another way's sibling."""
        graph = self.graph
        todo: list[tuple[int, list[int]]] = [(sequence, [])]
        while todo:
            node, children = todo.pop()
            graph.spend(2, FIXED)
            todo += [(left, [child, *children]) for _, left, child in graph.edges[node]]
            if not node:
                for child in children:
                    node = graph.add((graph.spans[sequence][0], graph.spans[child][1]), (graph.join, node, child))
                yield node


def scored_label(grammar: Grammar, label: Label, values: dict[str, Any]) -> Label | None:
    """The label with the node's densities, or None if a guard fails or no class is left."""
    production = grammar.productions[label.steps[-1]]
    if not all(is_true(values[target]) for target in production.equations if target.startswith("where ")):
        return None
    if production.rule not in grammar.sites_of:
        return label
    logs = total_logs(grammar, [("", label.logs), *node_factors(grammar, production.rule, values, values)])
    return label._replace(logs=logs, values=values) if max(logs) > LOG_ZERO else None
