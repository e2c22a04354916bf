"""What one class makes of one derivation. Every weight is a natural logarithm."""

import math
from functools import cache
from typing import NamedTuple

from scipy.special import logsumexp

from tests.properties import channel
from tests.properties.derivation import Derivation
from tests.properties.distributions import distribution, log, log_density
from tests.properties.expressions import evaluate
from tests.properties.structure import is_loop, rule_paths


class Weighed(NamedTuple):
    derivation: Derivation
    rank: float  # what `derivations best K` orders by
    weight: float
    loops: float  # the further factor from going round `A -> A` any number of times at each A


def count_log(item, count, q):
    """`q` may be the text of a distribution."""
    if isinstance(q, str):
        logs = {n: log_density(q, (n,), "bayes") for n in range(item.least, item.most + 1)}
        return logs[count] - logsumexp(list(logs.values()))
    return log(q ** (count - item.least) * (1 - q if count < item.most else 1))


class ClassModel:
    def __init__(self, grammar, name):
        self.grammar, self.name = grammar, name
        self.paths = rule_paths(grammar)
        self.prior, self.errors, self.rules, self.repeats, self.densities = 1, grammar.errors, {}, {}, []
        for level in ("shared", "*", name):
            for block in grammar.blocks:
                if block.name == level:
                    self._override(block)
        # The derivations of a record share their leaves, and most of their choices.
        self._on, self._leaf, self._choice, self._loops = map(cache, [self._on, self._leaf, self._choice, self._loops])

    def _override(self, block):
        self.prior = self.prior if block.prior is None else block.prior
        self.errors = block.errors or self.errors
        self.rules |= block.rules
        self.repeats |= block.repeats
        replaced = {(density.node, name) for density in block.densities for name in density.attributes}
        kept = [density for density in self.densities if (density.node, density.attributes[0]) not in replaced]
        self.densities = kept + block.densities

    def weigh(self, derivation):
        rank = self._gaps(derivation) + sum(map(self._leaf, derivation.leaves))
        rank += sum(self._choice(node.symbol, node.choice, *map(len, node.parts)) for node in derivation.nodes)
        if rank == -math.inf or not derivation.guards_hold:
            return Weighed(derivation, rank, -math.inf, 0)
        weight = rank
        for node in derivation.nodes:
            if node.symbol.name and self._on(node.symbol.name):
                weight += self._densities(self._on(node.symbol.name), node.read, node.read, node.symbol.attributes)
        root = derivation.root
        weight += self._densities(self._on(None), root.read, root.read, root.symbol.attributes + self.grammar.measures)
        return Weighed(derivation, rank, weight, sum(self._loops(node.symbol) for node in derivation.nodes))

    def distance(self, root):
        applying = [density for density in self._on(None) if not density.when or evaluate(density.when, root.read)]
        squares = [distribution(d.distribution).squared_distance(self._flat(d, root.read)) for d in applying]
        return math.sqrt(sum(squares))

    def _on(self, node):
        return [density for density in self.densities if density.node == node]

    def _probability(self, rule, choice):
        keys = [rule.key(index) for index in range(len(rule.alternatives))]
        inline = {key: 1 if a.probability is None else a.probability for key, a in zip(keys, rule.alternatives)}
        shares = self.rules.get(self.paths[rule], inline)
        return shares.get(keys[choice], 0) / sum(shares.values())

    def _loops(self, rule):
        loops = [choice for choice, alternative in enumerate(rule.alternatives) if is_loop(rule, alternative)]
        return -math.log(1 - sum(self._probability(rule, choice) for choice in loops))

    def _choice(self, rule, choice, *counts):
        weight = log(self._probability(rule, choice))
        for item, count in zip(rule.alternatives[choice].items, counts):
            q = self.repeats.get(f"{self.paths[rule]}.{rule.key(choice)}.{item.name}", 0.5)
            weight += count_log(item, count, q)
        return weight if self.grammar.decide == "bayes" else log(weight > -math.inf)

    def _leaf(self, leaf):
        required = [each for each in leaf.symbol.attributes if each.required and leaf.step.edit == "keep"]
        weight = self._densities(self._on(leaf.symbol.name), leaf.read, leaf.supplied, required)
        if self.errors is None:
            return weight
        edit, symbol = leaf.step.edit, leaf.read("symbol")
        return weight + log(channel.terminal_weight(self.grammar, self.errors, leaf.symbol, edit, symbol))

    def _gaps(self, derivation):
        """Of the insertions and the closing of each gap; nothing, for more edits than the class allows."""
        grammar, errors = self.grammar, self.errors
        if errors is None:
            return -math.inf if derivation.edits else 0
        if errors.limit is not None and len(derivation.edits) > errors.limit:
            return -math.inf
        weight = (len(derivation.leaves) + 1) * log(channel.closing_weight(grammar, errors))
        for token in derivation.inserted:
            weight += log(channel.insertion_weight(grammar, errors, token["symbol"]))
            weight += self._densities(errors.densities, token.get, token.get)
        return weight

    def _densities(self, densities, read, scored, must_be_defined=()):
        """A value that may be missing is left out; any other that is undefined gives zero."""
        strict = {attribute.name for attribute in must_be_defined}
        weight = 0
        for density in densities:
            applies = evaluate(density.when, read) if density.when else True
            if applies is None or (applies and any(read(name) is None for name in strict & set(density.attributes))):
                return -math.inf
            if applies:
                values = self._flat(density, scored)
                weight += density.power * log_density(density.distribution, values, self.grammar.decide)
        return weight

    def _flat(self, density, read):
        """A missing vector leaves a gap for each of its numbers."""
        gaps = {name: [None] * attribute.size for name, attribute in self.grammar.columns.items() if attribute.size}
        values = [gaps.get(name) if read(name) is None else read(name) for name in density.attributes]
        return tuple(number for value in values for number in (value if isinstance(value, list) else [value]))
