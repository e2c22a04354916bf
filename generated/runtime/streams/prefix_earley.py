# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Prefix probabilities of a context-free grammar, by Earley's algorithm with weights (Stolcke 1995).

Every rule is made binary: (parent, first, second, log), where None is the empty string. A symbol is a read, or a
name with the exact count of edits below it.
"""

import math
from collections.abc import Hashable
from typing import Any

from ..core.channel import INSERTED
from ..core.grammar import Grammar
from ..core.values import LOG_ZERO
from ..flags import HAS_ERRORS
from ..numerics.closures import Closure, Sums, Weights
from ..numerics.graphs import strong_components
from .prefix_automaton import Follower

_Binary = tuple[Any, Any, Any, float]


class _Place:
    """Between two tokens. `outer` has each symbol that can start here, with the weight of everything around it.

    `waiting[second][parent, origin]` is the weight of a rule whose first symbol reaches from `origin` to here.
    """

    def __init__(self, position: int, outer: Weights) -> None:
        self.position, self.outer, self.waiting = position, outer, dict[Any, Weights]()


class PrefixEarley(Follower):
    def __init__(self, grammar: Grammar, k: int) -> None:
        super().__init__(grammar, k)
        rules = self._binary_rules(grammar, k)
        total = _least_weights(self.semiring, rules, {None: 0.0, **self.unseen})
        rules = [rule for rule in rules if rule[1] in total and rule[2] in total]
        null = _least_weights(self.semiring, rules, {None: 0.0})
        after_nothing = [(a, c, log + null[b]) for a, b, c, log in rules if b in null and c]
        self.predict = Closure(
            self.semiring, [*after_nothing, *((a, b, log + total[c]) for a, b, c, log in rules if b)]
        )
        before_nothing = [(a, b, log + null[c]) for a, b, c, log in rules if c in null and b]
        self.complete = Closure(
            self.semiring, [(child, parent, log) for parent, child, log in after_nothing + before_nothing]
        )
        self.begun: dict[Any, list[tuple[Any, Any, float]]] = {}
        for parent, first, second, log in rules:
            self.begun.setdefault(first, []).extend([(parent, second, log)] if second else [])
        self.first = _Place(0, self.predict({("", level): 0.0 for level in self.levels}))

    def _binary_rules(self, grammar: Grammar, k: int) -> list[_Binary]:
        bodies = [("", [next(iter(grammar.rules)), "$"], 0.0)]
        bodies += [(p.rule, p.symbols, grammar.weights[name][k]) for name, p in grammar.productions.items()]
        rules, shared, levels = list[_Binary](), set[Hashable](), self.levels
        for parent, symbols, log in (body for body in bodies if body[2] > LOG_ZERO):
            if len(symbols) < 2:
                rules += [((parent, e), (symbols[0], e), None, log) for e in levels for _ in symbols]
                rules += [] if symbols else [((parent, 0), None, None, log)]
                continue
            *head, last = symbols
            first: Any = tuple(head) if len(head) > 1 else head[0]
            rules += [((parent, e), (first, e - i), (last, i), log) for e in levels for i in range(e + 1)]
            if len(head) > 1 and first not in shared:  # alternatives that begin alike share that beginning
                shared.add(first)
                bodies.append((first, head, 0.0))
        for name in [*grammar.terminals, "$"]:
            rules += [((name, cost), read, None, log) for read, cost, log in self.ways(name) if cost in levels]
            if HAS_ERRORS and INSERTED in self.unseen:
                rules += [((name, e), INSERTED, (name, e - self.cost), 0.0) for e in levels[self.cost :]]
        return rules

    def step(self, state: _Place, logs: Weights) -> _Place:
        credit = self.semiring.credit
        here = _Place(state.position + 1, {})
        finished = {state: {read: log for read, log in logs.items() if read in state.outer}}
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

    def ahead(self, state: _Place) -> Weights:
        return {read: log for read, log in state.outer.items() if read in self.unseen}

    def merged(self, state: _Place) -> Hashable:
        return state


def _least_weights(semiring: Sums, rules: list[_Binary], known: Weights) -> Weights:
    """The weight of all that each symbol derives, given the leaves', by Newton's method for each recursion in turn.

    What a step leaves over is the product of its own changes, so nothing is subtracted, and logs will do.
    """
    found, own = dict(known), dict[Any, list[_Binary]]()
    for rule in rules:
        own.setdefault(rule[0], []).append(rule)
    for symbols in strong_components(own, lambda a: [child for rule in own[a] for child in rule[1:3] if child in own]):
        inner, change, steps = [rule for symbol in symbols for rule in own[symbol]], found, 0
        pairs = [(b, a, c, log) for a, x, y, log in inner for b, c in ((x, y), (y, x)) if b in own and b not in found]
        growth = math.inf
        while growth > 1e-7:
            left = semiring.gathered(
                (a, log + change[b] + change[c]) for a, b, c, log in inner if b in change and c in change
            )
            change = (
                Closure(semiring, [(b, a, log + found[c]) for b, a, c, log in pairs if c in found])(left)
                if left
                else {}
            )
            before = {symbol: found.get(symbol, LOG_ZERO) for symbol in change}
            for symbol, log in change.items():
                semiring.credit(found, symbol, log)
            growth, steps = max((found[symbol] - log for symbol, log in before.items()), default=0), steps + 1
        # It is slow only where derivations barely end. They then weigh 1, and an outer recursion needs every digit.
        if steps > 20:
            found |= {symbol: 0.0 for symbol in symbols if abs(found.get(symbol, 1)) < 3e-7}
    return found
