"""What a refit must know of an inferred grammar, whose numbers were not all found by likelihood.

Its identification rules were boosted: each table holds only what the rules before it get wrong. Counting cases would
make every rule repeat the others' evidence. So the tables are boosted again, on the same cases.
"""

import re
from collections.abc import Sequence

import numpy as np

from attrigram.diagnostics import Source
from attrigram.learn.boosting import BOLD, CAUTIOUS, MOST_BOLD, newton_step, slopes_at, table_of
from attrigram.learn.categoricals import Categorical
from attrigram.learn.numbers import Numbers
from attrigram.learn.points import Array
from attrigram.learn.problem import Problem

_MARK = re.compile(r"^(# Inferred from .* by `attrigram infer|grammar inferred\b)", re.MULTILINE)
_RULE = re.compile(r"case(_\d+)*")


def is_inferred(sources: Sequence[Source]) -> bool:
    return any(_MARK.search(source.text) for source in sources)


def boost_again(problem: Problem, numbers: Numbers, rows: Array) -> Array:
    """Sets the tables of the identification rules, and returns the logs that the priors have to make up for."""
    rules = _tables(numbers)
    truths = problem.truths[rows]
    weights = problem.weights[rows]
    sizes = np.bincount(truths, weights, len(problem.classes))
    if not rules or not sizes.all():
        return np.zeros(len(sizes))
    log_priors = np.log(sizes / sizes.sum())
    rate = BOLD if len(rules) <= MOST_BOLD else CAUTIOUS
    written = _tables(problem.blank(0))
    before = np.zeros((len(rows), len(sizes)))
    after = np.zeros_like(before)
    steps = {}
    for name in rules:
        keys = written[name][0].shares.keys[:-1]
        cases = [(problem.parsers[0].examples[row][1][name],) for row in rows]
        members = np.array([[case == key for case in cases] for key in keys], float)
        step = rate * newton_step(members * weights @ slopes_at(after + log_priors, truths))
        steps[name] = step, members @ weights
        after += members.T @ step
        before += members.T @ np.log([table.shares.values[:-1] for table in written[name]]).T
    power = _power(before, after, weights)
    corrections = np.zeros(len(sizes))
    for name, (step, counts) in steps.items():
        table, correction = table_of(power * step, np.maximum(counts, 0.5), log_priors)
        corrections += correction
        for part, shares in zip(rules[name], table.T):
            part.shares.parameter.value = np.append(shares, part.shares.values[-1])
    return corrections


def _tables(numbers: Numbers) -> dict[str, list[Categorical]]:
    """Each class's table for each rule, in the order of the rules. One that was edited out of shape is no rule."""
    found = {}
    for name in filter(_RULE.fullmatch, numbers.grammar.measured):
        parts = [part for law in numbers.laws if law.site.attributes == (name,) for part in law.general.parts]
        tables = [part for part in parts if isinstance(part, Categorical) and part.shares.parameter.modes[:-1].all()]
        is_whole = len(tables) == len(parts) == len(numbers.names)
        if is_whole and all(not each.is_open and each.shares.keys == tables[0].shares.keys for each in tables):
            found[name] = tables
    return found


def _power(before: Array, after: Array, weights: Array) -> float:
    """Leaves the rules the say that they had, but does not blow up the little that other data may leave of them."""
    old, new = (_centred(scores, weights) for scores in (before, after))
    if not (size := (new**2).sum()):
        return 1.0
    return float(min(np.sqrt((old**2).sum() / size), max((old * new).sum() / size, 1)))


def _centred(scores: Array, weights: Array) -> Array:
    """Without what all classes share, or all examples."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    return (scores - np.average(scores, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
