"""The weight of all the patterns that begin with some tokens, by brute force.

Each symbol is a matrix of the weights with which it leads from one (tokens read, edits) to another. Past the last
token, anything may be read. The rules are iterated until nothing changes.
"""

import math
from functools import reduce

import numpy as np

from tests.properties import channel
from tests.properties.description import Errors, Terminal
from tests.properties.distributions import log
from tests.properties.random_records import FOREIGN
from tests.properties.weights import count_log

ROUNDS = 3000


class Unsettled(Exception):
    """Iteration is too slow for a grammar whose derivations only just end."""


def prefix_weights(model, givens, tokens):
    """The prefix's weight, the symbols that can follow it, and whether the pattern can end."""
    grammar = model.grammar
    known = [d for d in model._on(None) if {*d.attributes} <= givens.keys() and not d.when]
    start = math.exp(model._densities(known, givens.get, givens.get))
    if not start:
        return 0, set(), False
    following = {s for s in [*grammar.alphabet, FOREIGN] if Sum(model, [*tokens, s], "possible").total(is_open=True)}
    kind = "sum" if grammar.decide == "bayes" else "best"
    return (
        start * Sum(model, tokens, kind).total(is_open=True),
        following,
        Sum(model, tokens, "possible").total(is_open=False) > 0,
    )


class Sum:
    """A token that is only a symbol is weighed by that alone."""

    def __init__(self, model, tokens, kind):
        self.model, self.grammar, self.tokens, self.kind = model, model.grammar, tokens, kind
        self.errors = model.errors or Errors({})
        self.levels = (self.errors.limit or 0) + 1
        self.one = np.eye((len(tokens) + 1) * self.levels)
        self.plus = np.add if kind == "sum" else np.maximum

    def times(self, a, b):
        product = (a[:, :, None] * b).max(axis=1) if self.kind == "best" else a @ b
        return np.sign(product) if self.kind == "possible" else product

    def edit(self, moves):
        return np.kron(moves, np.eye(self.levels, k=self.errors.limit is not None))

    def density(self, terminal, token, is_substituted=False):
        densities = self.model._on(terminal.name) if terminal else self.errors.densities
        required = [each for each in terminal.attributes if each.required] if terminal and not is_substituted else []
        if isinstance(token, str):
            token = {"symbol": token}
            densities = [d for d in densities if d.attributes == ("symbol",) and not d.when]
        values = {a.name: a.default for a in terminal.attributes} if terminal else {}
        values |= {name: value for name, value in token.items() if value is not None}
        scored = token | {"symbol": None} if is_substituted else token
        return math.exp(self.model._densities(densities, values.get, scored.get, required))

    def reading(self, weight, density, future):
        """A step over each token, and a loop after the last."""
        symbols = [token if isinstance(token, str) else token["symbol"] for token in self.tokens]
        moves = np.diag([(w := weight(s)) and w * density(t) for s, t in zip(symbols, self.tokens)], k=1) + 0.0
        moves[-1, -1] = self.is_open * self.plus.reduce([0.0, *future])
        return moves

    def terminal(self, terminal):
        grammar, errors = self.grammar, self.errors

        def rate(edit, symbol=None):
            return channel.terminal_weight(grammar, errors, terminal, edit, symbol)

        kept = self.reading(
            lambda s: grammar.matches(terminal, s) * rate("keep"), lambda t: self.density(terminal, t), [rate("keep")]
        )

        def changed(symbol):
            return 0 if grammar.matches(terminal, symbol) else rate("substitute", symbol)

        substituted = self.reading(changed, lambda t: self.density(terminal, t, True), map(changed, grammar.alphabet))
        edited = self.edit(self.plus(substituted, rate("delete") * np.eye(len(kept))))
        return self.times(self.gap, self.plus(np.kron(kept, np.eye(self.levels)), edited))

    def settled(self, update, values):
        for _ in range(ROUNDS):
            old, values = values, update(values)
            if all((abs(a - b) <= 1e-11 * b).all() for a, b in zip(old, values)):
                return values
        raise Unsettled

    def total(self, is_open):
        grammar, self.is_open = self.grammar, is_open

        def rate(symbol):
            return channel.insertion_weight(grammar, self.errors, symbol)

        inserted = self.edit(self.reading(rate, lambda t: self.density(None, t), map(rate, grammar.alphabet or [None])))
        (gap,) = self.settled(lambda v: [self.plus(self.one, self.times(inserted, v[0]))], [self.one])
        self.gap = gap * channel.closing_weight(grammar, self.errors)
        self.terminals = {terminal: self.terminal(terminal) for terminal in grammar.terminals}
        self.loops = {}
        values = self.settled(self.round, [self.one * 0] * len(grammar.rules))
        return self.plus.reduce(self.times(values[0], self.gap)[0, -self.levels :])

    def round(self, values):
        known = self.terminals | dict(zip(self.grammar.rules, values))
        return [self.rule(rule, known) for rule in self.grammar.rules]

    def share(self, p):
        return p if self.kind == "sum" else float(log(p) > -math.inf)

    def rule(self, rule, known):
        total = self.one * 0
        for choice, alternative in enumerate(rule.alternatives):
            items = [
                self.item(item, f"{rule.name}.{rule.key(choice)}.{item.name}", known) for item in alternative.items
            ]
            total = self.plus(
                total, self.share(self.model._probability(rule, choice)) * reduce(self.times, items, self.one)
            )
        return total

    def item(self, item, path, known):
        symbol, q = item.symbol, self.model.repeats.get(path, 0.5)
        once = known[symbol] if isinstance(symbol, Terminal) or symbol.name else self.rule(symbol, known)
        if not item.repeat:
            return once
        if item.bounds and item.bounds[1]:
            counts = range(item.least, item.most + 1)
            ways = [
                self.share(math.exp(count_log(item, n, q))) * reduce(self.times, [once] * n, self.one) for n in counts
            ]
            return reduce(self.plus, ways)
        more, stop = self.share(q) * once, self.share(1 - q) * self.one
        if item.repeat == "?":
            return self.plus(more, stop)
        (star,) = self.settled(lambda v: [self.plus(stop, self.times(more, v[0]))], [self.loops.get(item, stop)])
        self.loops[item] = star
        return reduce(self.times, [*[once] * item.least, star])
