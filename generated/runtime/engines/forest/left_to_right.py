# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forest of a regular grammar, made from left to right without a node for each span.

A situation is a state of the automaton and a stack: for each finished node whose parent is still open, the attributes
that the scores have yet to read. Paths that come to one situation at one token share a node.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ...core.derivations import givens_of, root_factors, total_logs
from ...core.grammar import Grammar
from ...core.values import LOG_ZERO, Pattern, Refusal, attempt
from ..automaton import Automaton, Edge, postfix
from ..trellis.ties import Ties
from .earley import Graph, Label, Leaves
from .engine import Forest
from .inside import Order, Pruned, inside_weights
from .refinement import FIXED, SCORE, scored_label, value_key

_Stack = tuple[tuple[Any, ...], ...]


class Walker(Forest):
    """`kept` has the attributes that stand on the stack for each symbol."""

    def __init__(self, grammar: Grammar, table: str, **tables: Any) -> None:
        super().__init__(grammar, **tables)
        self.automaton, self.ties = Automaton(grammar, filter(None, map(str.split, table.split("\n")))), Ties(grammar)
        self.start, wanted = next(iter(grammar.rules)), {name: set[str]() for name in self.parser.names}
        todo = [(self.start, self.root or ())]
        while todo:
            symbol, names = todo.pop()
            new = tuple(sorted(set(names) - wanted[symbol]))
            wanted[symbol].update(new)
            for name in grammar.rules.get(symbol, ()) if new else ():
                asks = self.plans.rounds(name, new)[0].asks
                todo += zip(grammar.productions[name].symbols, [asked for _, asked, _ in asks])
        self.kept = {symbol: sorted(names - {SCORE}) for symbol, names in wanted.items()}
        self.reductions = {name: self._reduction(name, wanted) for name in grammar.productions}
        self.leaving = {
            state: [(edge, self.automaton.logs(edge.steps)) for edge in edges]
            for state, edges in self.automaton.leaving.items()
        }

    def _reduction(self, name: str, wanted: dict[str, set[str]]) -> tuple[Any, ...]:
        """The keys of each child's attributes, the equations, what is kept, and whether the node itself is scored."""
        production = self.grammar.productions[name]
        names = {i: child for child, i in production.children.items()}
        keys = [[f"{names.get(i)}.{key}" for key in self.kept[symbol]] for i, symbol in enumerate(production.symbols)]
        rounds = self.plans.rounds(name, tuple(sorted(wanted[production.rule])))
        equations = [equation for each in rounds for equation in each.equations]
        is_scored = production.rule in self.grammar.sites_of or any(key.startswith("where ") for key, _ in equations)
        return keys, equations, self.kept[production.rule], is_scored

    def packed(self, pattern: Pattern) -> tuple[Graph, Order]:
        """A walk can hold more combinations than the spans do, and it also evaluates paths that guards will end."""
        with suppress(Refusal):
            walk = _Walk(self, pattern)
            return walk, [[node] for node in range(len(walk.edges) - 1, 0, -1)]
        return super().packed(pattern)

    def heaviest(self, graph: Graph, order: Order, k: int) -> Sequence[str]:
        if not isinstance(graph, _Walk):
            return super().heaviest(graph, order, k)
        best = inside_weights(graph, order, k, True)
        edges = Pruned(graph, best, k, 1e-9 + 1e-14 * abs(best[graph.top]))

        def onward(place: int, node: int) -> list[Any]:
            return [(label.values, label.steps, (place + 1, after)) for label, after, _ in edges[node]]

        return postfix(self.ties.first((0, graph.top), onward))


class _Walk(Graph):
    """An edge has the marks of the automaton's edge and its terminal, and leads to the next situation and the token."""

    def __init__(self, walker: Walker, pattern: Pattern) -> None:
        super().__init__(len(walker.grammar.statistics))
        self.walker, self.grammar, self.pattern = walker, walker.grammar, pattern
        self.givens: dict[str, Any] = {}
        self.givens = givens_of(self.grammar, pattern)
        self.situations: list[tuple[str, _Stack]] = [("start", ())]
        self.numbers: dict[Any, int] = {}
        self.top, leaves = self.add((0, 0)), Leaves(self.grammar, pattern)
        nodes, known = {0: self.top}, dict[Any, Any]()
        for place, allowed in enumerate(self._allowed()):
            following, span, read = dict[int, int](), (place + 1, place + 1), dict[str, tuple[int, Any]]()
            for situation, node in nodes.items():
                edges = self.edges[node]
                for edge, logs in allowed.get(self.situations[situation][0], ()):
                    leaf, token = read.get(edge.terminal) or read.setdefault(
                        edge.terminal, self._token(leaves, edge.terminal, place)
                    )
                    # Where the token brings no attribute, the outcome is the same at every place.
                    if token or (move := known.get(key := (situation, id(edge)))) is None:
                        move = self._move(self.situations[situation][1], edge, logs, token)
                        if not token:
                            known[key] = move
                    if move:
                        after = following.get(move[1]) or following.setdefault(move[1], move[1] and self.add(span))
                        edges.append((move[0], after, leaf))
                self.spend(2 * len(edges), FIXED)
            nodes = following

    def _allowed(self) -> list[dict[str, list[Any]]]:
        """For each token and the end: by state, the edges that read it and from which the symbols let a path finish."""

        @cache
        def before(terminals: tuple[str, ...], later: frozenset[str]) -> tuple[dict[str, list[Any]], frozenset[str]]:
            found = {
                state: fitting
                for state, edges in self.walker.leaving.items()
                if (fitting := [each for each in edges if each[0].terminal in terminals and each[0].target in later])
            }
            return found, frozenset(found)

        steps = [before(("$",), frozenset("$"))]
        for symbol in reversed(self.pattern[0]):
            steps.append(before(tuple(self.grammar.matching.get(symbol, self.grammar.others)), steps[-1][1]))
        return [edges for edges, _ in reversed(steps)]

    def _token(self, leaves: Leaves, terminal: str, place: int) -> tuple[int, tuple[Any, ...]]:
        """The node with a token's densities, if it has any, and what it puts on the stack."""
        leaf = self.add((place, place + 1), (leaves[terminal, place], 0, 0)) if terminal in self.grammar.sites_of else 0
        names = self.walker.kept.get(terminal, ())
        values = self.grammar.token(terminal, self.pattern, place) if names else {}
        return leaf, tuple([values[name] for name in names])

    def _move(self, before: _Stack, edge: Edge, logs: Sequence[float], token: tuple[Any, ...]) -> Any:
        """An edge's label and the next situation, which is 0 at the end. Empty if a guard or a density ends it."""
        stack, reductions = list(before), self.walker.reductions
        self.work += 6
        for step in edge.steps:
            if step == ".":
                stack.append(token)
            elif step[-1] == ">":  # its last child will stand in for it, since nothing reads its attributes
                del stack[len(stack) + 1 - len(reductions[step[:-1]][0]) :]
            elif step in reductions:
                keys, equations, kept, is_scored = reductions[step]
                values, first = self.givens.copy(), len(stack) - len(keys)
                for names, child in zip(keys, stack[first:]):
                    values.update(zip(names, child))
                for target, equation in equations:
                    values[target] = attempt(equation, values)
                stack[first:], self.work = [tuple([values[name] for name in kept])], self.work + 2 + len(equations)
                if is_scored:
                    if not (scored := scored_label(self.grammar, Label((step,), logs), values)):
                        return ()
                    logs = scored.logs
        situation = 0
        if edge.terminal == "$":
            root = dict(zip(self.walker.kept[self.walker.start], stack[0]))
            logs = total_logs(self.grammar, [((), logs), *root_factors(self.grammar, self.pattern, root)])
        elif (situation := self.numbers.setdefault((edge.target, value_key(stack)), len(self.situations))) == len(
            self.situations
        ):
            self.situations.append((edge.target, tuple(stack)))
        return (Label(tuple(edge.steps), logs, 0, edge.terminal), situation) if max(logs) > LOG_ZERO else ()
