"""Moves the totals of free tables into the probabilities of the rules, which keeps p(derivation | input)."""

from collections.abc import Sequence

import numpy as np

from attrigram import graphs
from attrigram.learn.numbers import Numbers
from attrigram.learn.parameters import OWN
from attrigram.learn.random_field.tables import TableVariables
from attrigram.learn.renormalising import Weighted, renormalised_logs
from attrigram.model.grammar import Grammar

_LEAST_LOG = np.log(1e-11)
"""A smaller probability would be written as 0."""


def can_renormalise(numbers: Numbers, lowered: Grammar) -> bool:
    """For a grammar of one class. Every probability must be free, and must belong to one alternative alone."""
    if lowered.channels or any(item.bounds for each in numbers.grammar.alternatives for item in each.items):
        return False
    is_settable = [(choice.shares.parameter.modes == OWN) | (choice.shares.values == 0) for choice in numbers.choices]
    return all(each.all() for each in is_settable if len(each) > 1)


def renormalise(numbers: Numbers, lowered: Grammar, tables: Sequence[TableVariables], mean_length: float) -> bool:
    """Says whether the probabilities could be written. If not, it leaves them."""
    totals: dict[str, float] = {}
    for table in tables:
        totals[table.law.site.owner] = totals.get(table.law.site.owner, 0.0) + table.law.power * table.log_total
    slots = [alternative.name for alternative in lowered.alternatives]
    old = dict(zip(slots, numbers.of(0).slot_logs(slots).tolist()))
    rules: dict[str, list[Weighted]] = {}
    for name in graphs.reachable([lowered.start.name], lambda it: filter(lowered.rules.get, lowered.children_of(it))):
        for alternative in lowered.rules[name].alternatives:
            symbols = [item.symbol for item in alternative.items]
            children = [symbol for symbol in symbols if symbol in lowered.rules]
            weight = old[alternative.name] + sum(totals.get(symbol, 0.0) for symbol in symbols)
            rules.setdefault(name, []).append(Weighted(weight, children, len(symbols) - len(children)))
    new = {
        alternative.name: log
        for name, logs in renormalised_logs(rules, lowered.start.name, mean_length).items()
        for alternative, log in zip(lowered.rules[name].alternatives, logs.tolist())
    }
    if any(-np.inf < log < _LEAST_LOG for log in new.values()):
        return False
    for choice in numbers.choices:
        shares = np.exp([new.get(slot, -np.inf) for slot in choice.shares.keys])
        if shares.any():
            choice.shares.parameter.value = shares
    return True
