# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Splits the nodes of a forest by the attribute values that guards and densities still have to read.

A node is asked for some attributes, given the inherited ones that these need, and answers with one new node
for each distinct combination of values. The attribute `score()` stands for all guards and densities in it.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ...core.derivations import givens_of, root_factors, total_logs
from ...core.grammar import Grammar
from ...core.steps import Step
from ...core.values import LOG_ZERO, Equation, Pattern, attempt, is_true
from ...numerics.graphs import strong_components
from .graph import Graph

SCORE = "score()"
TOO_MANY_VALUES = "its derivations differ in too many attribute values: add `derivations best K` to the grammar"
Kept = tuple[object, ...]  # the values of some attributes
_Answers = dict[tuple[Hashable, ...], tuple[Kept, int]]  # by their keys: the values, and the node that has them
_Request = tuple[tuple[str, ...], tuple[tuple[str, object], ...]]  # what is wanted of a symbol, and what it inherits
_Question = tuple[int, tuple[_Request, ...]]  # a node, and a request for each symbol in it
_Task = Generator[_Question, _Answers, None]
_Outcome = tuple[dict[str, object], int]  # a node's attributes, and the sequence of its children


class _Round(NamedTuple):
    """Equations to run, and then what to ask of each child: its attributes, and the inherited ones they need."""

    equations: list[tuple[str, Equation]]
    asks: list[tuple[str, tuple[str, ...], list[str]]]


class Plans:
    def __init__(
        self, grammar: Grammar, reads: Mapping[str, Mapping[str, Sequence[str]]], needs: Mapping[str, Sequence[str]]
    ) -> None:
        self.grammar = grammar
        self.reads = reads
        self.needs = needs
        self.rounds = cache(self._rounds)

    def _rounds(self, name: str, wanted: tuple[str, ...]) -> list[_Round]:
        """More than two rounds are needed only where a child inherits from what a child synthesizes."""
        production = self.grammar.productions[name]
        reads = self.reads.get(name, {})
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
        rounds = []
        last = max([1, *ready.values()])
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


def value_key(value: object) -> Hashable:
    """Numbers that agree to 12 digits have one key."""
    if type(value) is float:
        if abs(value) < 1e300:
            spread = value * 8193.0  # Veltkamp's splitting drops the last 13 bits
            return spread - (spread - value)
        return value if math.isfinite(value) else None
    return tuple(map(value_key, value)) if isinstance(value, (list, tuple)) else value


class Refinement:
    def __init__(self, plans: Plans, graph: Graph, pattern: Pattern) -> None:
        self.plans = plans
        self.grammar = plans.grammar
        self.graph = graph
        self.pattern = pattern
        self.givens = givens_of(self.grammar, pattern)
        self.cycles = {node: nodes[0] for nodes in graph.order() if len(nodes) > 1 for node in nodes}
        self.answers: dict[Hashable, _Answers] = {}
        self.current: set[Hashable] = set()  # questions whose answers need no further work
        self.open_cycles: dict[int, list[Hashable]] = {}

    def run(self, wanted: tuple[str, ...]) -> None:
        """Replaces the top of the graph."""
        graph = self.graph
        edges = []
        for label, root, _ in graph.edges[graph.top]:
            for values, node in self._resolve((root, ((wanted, ()),))).values():
                found = dict(zip(wanted, values))
                logs = total_logs(self.grammar, root_factors(self.grammar, self.pattern, found), label.logs)
                edges.append((label._replace(logs=logs, values=found), node, 0))
        graph.top = graph.add(graph.spans[graph.top], *edges)

    def _resolve(self, question: _Question) -> _Answers:
        """Tasks are generators on a stack, since a forest may be of any depth."""
        stack: list[tuple[_Task, _Answers]] = []
        while True:
            key = value_key(question) if self.grammar.tours else question
            if key in self.current:
                reply = self.answers[key]
            else:
                reply = self.answers.setdefault(key, {})
                task = self._task(key, *question, reply)
                if first := next(task, None):
                    stack.append((task, reply))
                    question = first
                    continue
            while stack:
                try:
                    question = stack[-1][0].send(reply)
                    break
                except StopIteration:
                    _, reply = stack.pop()
            else:
                return reply

    def _task(self, key: Hashable, node: int, requests: tuple[_Request, ...], answers: _Answers) -> _Task:
        """The first question to enter a cycle asks again until no answer in the cycle grows."""
        cycle = self.cycles.get(node)
        leads = cycle is not None and cycle not in self.open_cycles
        size = -1
        while True:
            self.current.add(key)
            if cycle is not None:
                self.open_cycles.setdefault(cycle, []).append(key)
                for _, refined in answers.values():
                    self.graph.edges[refined].clear()
            if self.graph.edges[node][0][0] is self.graph.join:
                yield from self._sequence(node, requests, answers)
            else:
                yield from self._symbol(node, requests[0], answers)
            if cycle is None or not leads:
                return
            members = self.open_cycles.pop(cycle)
            grown = sum(len(self.answers[member]) for member in members)
            if grown == size:
                return
            size = grown
            self.current.difference_update(members)

    def _sequence(self, node: int, requests: tuple[_Request, ...], answers: _Answers) -> _Task:
        """Its values are those of its symbols, one after another."""
        graph = self.graph
        earlier, last = requests[:-1], requests[-1:]
        asks_earlier = any(wanted for wanted, _ in earlier)
        for join, left, child in graph.edges[node]:
            lefts = (yield left, earlier) if asks_earlier else {(): ((), left)}
            rights = (yield child, last) if last[0][0] else {(): ((), child)}
            graph.spend(2 + 2 * len(lefts) * len(rights), TOO_MANY_VALUES)
            for left_key, (left_values, a) in list(lefts.items()):
                for right_key, (right_values, b) in list(rights.items()):
                    key = left_key + right_key
                    if key not in answers:
                        answers[key] = left_values + right_values, graph.add(graph.spans[node])
                    graph.edges[answers[key][1]].append((join, a, b))

    def _symbol(self, node: int, request: _Request, answers: _Answers) -> _Task:
        graph = self.graph
        wanted, inherited = request
        known = {**self.givens, **dict(inherited), "span()": graph.spans[node], SCORE: None}
        for label, sequence, _ in graph.edges[node]:
            step = self.grammar.steps[label.steps[-1]]
            outcomes: list[_Outcome] = []
            if step.kind == "alternative":
                rounds = self.plans.rounds(step.text, wanted)
                for part in self._splits(sequence) if len(rounds) > 2 else [sequence]:
                    yield from self._run(rounds, part, known, outcomes)
            else:
                position = None if step.edit == "delete" else (graph.spans[node][1] - 1) % len(self.pattern.symbols)
                outcomes.append((known | self.grammar.token(step.owner, self.pattern, position), 0))
            is_scored = step.kind == "alternative" and len(step.factors) > 1 and SCORE in wanted
            for values, children in outcomes:
                logs = scored_logs(self.grammar, step, label.logs, values) if is_scored else label.logs
                if logs:
                    found = tuple([values[name] for name in wanted])
                    key = tuple(map(value_key, found))
                    if key not in answers:
                        answers[key] = found, graph.add(graph.spans[node])
                    scored = label if logs is label.logs else label._replace(logs=logs, values=values)
                    graph.edges[answers[key][1]].append((scored, children, 0))

    def _run(self, rounds: list[_Round], sequence: int, known: dict[str, object], outcomes: list[_Outcome]) -> _Task:
        states = [(known.copy(), sequence)]
        for equations, asks in rounds:
            self.graph.spend(len(states) * (2 + len(equations)), TOO_MANY_VALUES)
            for values, _ in states:
                for target, equation in equations:
                    values[target] = attempt(equation, values)
            keys = [f"{child}.{name}" for child, wanted, _ in asks for name in wanted]
            if not keys:
                continue
            answered = []
            for values, _ in states:
                requests = tuple(
                    (wanted, tuple((key.partition(".")[2], values[key]) for key in needs)) for _, wanted, needs in asks
                )
                for children, refined in list((yield sequence, requests).values()):
                    new = dict(zip(keys, children))
                    # A child that is asked again must repeat what it said before.
                    if len(rounds) == 2 or all(value_key(values.get(key, x)) == value_key(x) for key, x in new.items()):
                        answered.append((values | new, refined))
            states = answered
        outcomes += states

    def _splits(self, sequence: int) -> Iterator[int]:
        """A sequence for each way to divide the span, so that no child inherits from another way's sibling."""
        graph = self.graph
        todo: list[tuple[int, list[int]]] = [(sequence, [])]
        while todo:
            node, children = todo.pop()
            graph.spend(2, TOO_MANY_VALUES)
            todo += [(left, [child, *children]) for _, left, child in graph.edges[node]]
            if not node:
                for child in children:
                    node = graph.add((graph.spans[sequence][0], graph.spans[child][1]), (graph.join, node, child))
                yield node


def scored_logs(grammar: Grammar, step: Step, logs: Sequence[float], values: dict[str, object]) -> Sequence[float]:
    """Some logs with the densities of a rule's node added. Empty if a guard fails or no class is left."""
    if not all(is_true(values[guard]) for guard in step.guards):
        return ()
    if step.owner not in grammar.sites_of:
        return logs
    scores = list(logs)
    for name in grammar.sites_of[step.owner]:
        grammar.weigh(scores, name, values, values)
    scores = [score if score > LOG_ZERO else LOG_ZERO for score in scores]
    return scores if max(scores) > LOG_ZERO else ()
