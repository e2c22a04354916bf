"""What the guards and the densities on rules make of a stream's prefix, by listing the ways to finish it.

Only short continuations can be listed, so the weight is known between two bounds. They meet if nothing is ruled out.
"""

import json
import math
from collections import Counter
from itertools import product
from typing import NamedTuple

from tests.properties.channel import alignments
from tests.properties.derivation import Derivation, Leaf
from tests.properties.random_records import FOREIGN


class Way(NamedTuple):
    """One derivation that begins with the prefix. The dicts are by class."""

    symbols: set  # that can be the next token; None for the end
    local: dict  # the weight of its choices, and of the prefix's tokens
    densities: dict  # the log at each node that has ended


class Monitored(NamedTuple):
    least: float
    most: float
    following: set  # with None for the end


def ways_to_finish(reference, givens, tokens, longest):
    grammar = reference.grammar
    ways = {}
    for size in range(longest + 1):
        for rest in product([*grammar.alphabet, FOREIGN], repeat=size):
            whole = [*tokens, *({"symbol": symbol} for symbol in rest)]
            (steps,) = alignments(0, len(whole), 0, math.inf)
            for tree in reference.parse([("keep", token["symbol"]) for token in whole]):
                if tree not in ways:
                    derivation = Derivation(
                        tree, steps, 0, lambda *leaf, whole=whole: Leaf(whole, *leaf), whole, reference.names | givens
                    )
                    ways[tree] = _way(reference, derivation, givens, len(tokens))
                ways[tree].symbols.add(rest[0] if rest else None)
    return list(ways.values())


def _way(reference, derivation, givens, size):
    ended = [node for node in derivation.nodes if node.span[1] <= size]
    holds = all(node.evaluate(node.alternative.guard) for node in ended if node.alternative.guard)
    way = Way(set(), {}, {})
    for model in reference.models:
        choices = sum(model._choice(node.symbol, node.choice, *map(len, node.parts)) for node in derivation.nodes)
        known = [each for each in model._on(None) if {*each.attributes} <= givens.keys() and not each.when]
        start = model._densities(known, givens.get, givens.get)
        way.local[model] = math.exp(start + choices + sum(map(model._leaf, derivation.leaves[:size])))
        logs = way.densities[model] = {} if holds else {"guard": -math.inf}
        copies = Counter()
        for node in (node for node in ended if node.symbol.name and holds):
            copies[node.symbol.name, node.span] += 1
            own = model._densities(model._on(node.symbol.name), node.read, node.read, node.symbol.attributes)
            logs[node.symbol.name, node.span, copies[node.symbol.name, node.span]] = own
        if holds and derivation.root in ended:
            root = derivation.root
            others = [each for each in model._on(None) if each not in known]
            logs["root"] = model._densities(others, root.read, root.read, root.symbol.attributes)
    return way


def monitored(reference, prefix, plain, longest):
    """By class, from the `plain` weights of prefixes.py."""
    ways = ways_to_finish(reference, *json.loads(prefix), longest)

    def allows(way, model):
        return -math.inf not in way.densities[model].values()

    going = [way for way in ways if any(allows(way, model) for model in plain)]
    found = {}
    for model, (weight, symbols, ends) in plain.items():
        settled = [
            key for key in (going[0].densities[model] if going else ()) if all(key in w.densities[model] for w in going)
        ]
        kept = [way for way in ways if way.local[model] and allows(way, model)]
        lost = sum(way.local[model] for way in ways if not allows(way, model))
        factor = math.exp(sum(kept[0].densities[model][key] for key in settled)) if kept else 0
        following = {symbol for way in kept for symbol in way.symbols} & {*symbols, *([None] if ends else [])}
        weights = [way.local[model] for way in kept]
        if not lost:
            least = most = weight
        elif reference.grammar.decide == "bayes":
            least, most = sum(weights), weight - lost
        else:
            least, most = max(weights, default=0), weight
        found[model] = Monitored(least * factor, max(least, most) * factor, following)
    return found
