# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Prefix probabilities of a context-free grammar, by Earley's algorithm with weights (Stolcke 1995).

Every rule is made binary. A symbol is None for the empty string, a read, or a name with the count of edits below it.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..core.grammar import Grammar
from ..core.steps import INSERTED, edit_step
from ..core.values import LOG_ZERO
from ..flags import HAS_ERRORS
from ..numerics.closures import BinaryRule, Closure, Weights, least_weights
from .prefix_automaton import PrefixParser


class _Place:
    """Between two tokens. `outer` has each symbol that can start here, with the weight of everything around it.

    `waiting[second][parent, origin]` is the weight of a rule whose first symbol reaches from `origin` to here.
    """

    def __init__(self, position: int, outer: Weights[Hashable]) -> None:
        self.position = position
        self.outer = outer
        self.waiting: dict[Hashable, Weights[tuple[Hashable, _Place]]] = {}


class PrefixEarley(PrefixParser[_Place]):
    def __init__(self, grammar: Grammar, k: int) -> None:
        super().__init__(grammar, k)
        limit = (grammar.statistics[k].get("errors") or {}).get("limit")
        self.levels = range(int(limit or 0) + 1)  # the counts of edits that are told apart
        rules = self._binary_rules(grammar, k)
        rules += [((name, 0), name, None, 0.0) for name in [*grammar.terminals, "$"]]
        if HAS_ERRORS and grammar.allows_edits:
            rules += self._edit_rules(grammar, k, cost=int(limit is not None))
        leaves: Weights[Hashable] = {None: 0.0}
        null = least_weights(self.semiring, rules, leaves)
        leaves.update(self.unseen.items())
        total = least_weights(self.semiring, rules, leaves)
        rules = [rule for rule in rules if rule[1] in total and rule[2] in total]
        after_nothing = [(a, c, log + null[b]) for a, b, c, log in rules if b in null and c]
        before_nothing = [(a, b, log + null[c]) for a, b, c, log in rules if c in null and b]
        left_corners = [(a, b, log + total[c]) for a, b, c, log in rules if b]
        self.predict = Closure(self.semiring, after_nothing + left_corners)
        self.complete = Closure(self.semiring, [(child, a, log) for a, child, log in after_nothing + before_nothing])
        self.begun: dict[Hashable, list[tuple[Hashable, Hashable, float]]] = {}
        for parent, first, second, log in rules:
            if second:
                self.begun.setdefault(first, []).append((parent, second, log))
        self.first = _Place(0, self.predict({("", level): 0.0 for level in self.levels}))

    def _binary_rules(self, grammar: Grammar, k: int) -> list[BinaryRule[Hashable]]:
        bodies: list[tuple[Hashable, Sequence[str], float]] = [("", [next(iter(grammar.rules)), "$"], 0.0)]
        bodies += [(each.rule, each.symbols, grammar.weights[name][k]) for name, each in grammar.productions.items()]
        rules: list[BinaryRule[Hashable]] = []
        shared: set[Hashable] = set()
        for parent, symbols, log in (body for body in bodies if body[2] > LOG_ZERO):
            if not symbols:
                rules.append(((parent, 0), None, None, log))
            elif len(symbols) == 1:
                rules += [((parent, e), (symbols[0], e), None, log) for e in self.levels]
            else:
                *head, last = symbols
                first = tuple(head) if len(head) > 1 else head[0]
                rules += [((parent, e), (first, e - i), (last, i), log) for e in self.levels for i in range(e + 1)]
                if len(head) > 1 and first not in shared:  # alternatives that begin alike share that beginning
                    shared.add(first)
                    bodies.append((first, head, 0.0))
        return rules

    if HAS_ERRORS:

        def _edit_rules(self, grammar: Grammar, k: int, cost: int) -> list[BinaryRule[Hashable]]:
            """A terminal may be another token or nothing, and may come after inserted tokens, as may the end."""
            rules: list[BinaryRule[Hashable]] = []
            for name in grammar.terminals if cost in self.levels else ():
                rules.append(((name, cost), edit_step("substitute", name), None, 0.0))
                rules.append(((name, cost), None, None, grammar.channels.logs("delete", name, None)[k]))
            for name in [*grammar.terminals, "$"]:
                rules += [((name, e), INSERTED, (name, e - cost), 0.0) for e in self.levels[cost:]]
            return [rule for rule in rules if rule[3] > LOG_ZERO]

    def step(self, state: _Place, logs: Weights[str]) -> _Place:
        credit = self.semiring.credit
        here = _Place(state.position + 1, {})
        finished: dict[_Place, Weights[Hashable]] = {state: {read: logs[read] for read in logs if read in state.outer}}
        while finished:
            origin = max(finished, key=lambda place: place.position)
            for symbol, inner in self.complete(finished.pop(origin)).items():
                for parent, second, log in self.begun.get(symbol, ()):
                    if parent in origin.outer:
                        credit(here.waiting.setdefault(second, {}), (parent, origin), inner + log)
                        credit(here.outer, second, origin.outer[parent] + inner + log)
                for (parent, earlier), log in origin.waiting.get(symbol, {}).items():
                    credit(finished.setdefault(earlier, {}), parent, log + inner)
        self.predict(here.outer)
        return here

    def ahead(self, state: _Place) -> Weights[str]:
        return {read: log for read, log in state.outer.items() if isinstance(read, str)}
