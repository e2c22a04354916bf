"""Facts about a grammar's rules that need no input."""

import math

from tests.properties.description import Rule, Terminal


def reachable(start):
    """Every rule, group and terminal that `start` can use, itself included."""
    found = [start]
    for symbol in found:
        for alternative in symbol.alternatives if isinstance(symbol, Rule) else ():
            for item in alternative.items:
                if item.symbol not in found:
                    found.append(item.symbol)
    return found


def rule_paths(grammar):
    """What statistics call each rule and group."""
    paths = {rule: rule.name for rule in grammar.rules}
    for rule in grammar.rules:
        for choice, alternative in enumerate(rule.alternatives):
            groups = [item for item in alternative.items if item.symbol.name is None]
            paths |= {item.symbol: f"{rule.name}.{rule.key(choice)}.{item.name}" for item in groups}
    return paths


def is_loop(rule, alternative):
    """`A -> A`: the only cycle that the reference can sum."""
    return [(item.symbol, item.repeat) for item in alternative.items] == [(rule, "")]


def has_loop(grammar):
    return any(is_loop(rule, alternative) for rule in grammar.rules for alternative in rule.alternatives)


def fewest_terminals(items, shortest):
    return sum(item.least * shortest[item.symbol] for item in items if item.least)


def shortest_lengths(start):
    """The length of each symbol's shortest sentence; infinite if it has none."""
    symbols = reachable(start)
    shortest = {symbol: 1 if isinstance(symbol, Terminal) else math.inf for symbol in symbols}
    for _ in symbols:
        for rule in symbols:
            if isinstance(rule, Rule):
                shortest[rule] = min(fewest_terminals(a.items, shortest) for a in rule.alternatives)
    return shortest


def longest_length(symbol, above=()):
    if isinstance(symbol, Terminal):
        return 1
    if symbol in above:
        return math.inf
    return max(
        sum(
            math.inf if item.most == math.inf else item.most * longest_length(item.symbol, (*above, symbol))
            for item in a.items
        )
        for a in symbol.alternatives
    )


def has_cycle(start):
    """Whether some sentence has infinitely many derivations."""
    shortest = shortest_lengths(start)
    alone = {symbol: set() for symbol in shortest}  # what each symbol can derive with nothing beside it
    for rule in shortest:
        for alternative in rule.alternatives if isinstance(rule, Rule) else ():
            for item in alternative.items:
                if item.repeat in ("*", "+") and shortest[item.symbol] == 0:
                    return True
                if fewest_terminals([other for other in alternative.items if other is not item], shortest) == 0:
                    alone[rule].add(item.symbol)
    for _ in shortest:
        alone = {symbol: below.union(*(alone[other] for other in below)) for symbol, below in alone.items()}
    return any(symbol in below for symbol, below in alone.items())
