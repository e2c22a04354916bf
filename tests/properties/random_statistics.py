"""Gives a grammar random classes, probabilities, an error channel and a way to decide."""

import random

from tests.properties.description import Block, Density, Errors
from tests.properties.random_bounds import LENGTHS
from tests.properties.random_densities import filled, hundredths, joined, scored_sets

EDITS = ("insert", "delete", "substitute")


def add_statistics(rng, switches, grammar):
    grammar.cyclic = "cyclic" in switches
    grammar.best = rng.choice([1, 2, 3, 5]) if "best" in switches else None
    grammar.decide = rng.choice(["nlse", "wlse", "ulse"]) if "least-squares" in switches else "bayes"

    classes = [Block(name) for name in ("one", "two", "three")[: rng.choice([0, 1, 2, 2, 2, 3, 3])]]
    general = [Block("shared"), Block("*")] if "precedence" in switches else [] if classes else [Block("shared")]
    grammar.blocks = rng.sample(general + classes, len(general + classes))
    if "ties" not in switches:
        _add_probabilities(rng, switches, grammar)
        _add_priors(rng, general, classes)
    for densities in scored_sets(rng, switches, grammar):
        for block in _speakers(rng, general, classes):
            block.densities += filled(rng, switches, grammar, densities)
    if "errors" in switches:
        _add_errors(rng, switches, grammar, classes)
    if "reject" in switches:
        grammar.reject = _reject_rules(rng, grammar)


def _speakers(rng, general, classes):
    """Blocks that between them speak for every class."""
    chosen = [block for block in general if not classes or rng.random() < 0.6]
    return chosen + [block for block in classes if not chosen or rng.random() < 0.5]


def _add_priors(rng, general, classes):
    if classes and rng.random() < 0.7:
        for block in _speakers(rng, general, classes):
            block.prior = round(rng.uniform(0.1, 1), 2)


def _add_probabilities(rng, switches, grammar):
    for rule in grammar.rules:
        count = len(rule.alternatives)
        if count > 1 and rng.random() < 0.3:
            for alternative, share in zip(rule.alternatives, hundredths(rng, count)):
                alternative.probability = share
        for block in grammar.blocks:
            if count > 1 and rng.random() < 0.7:
                block.rules[rule.name] = _shares(rng, switches, [rule.key(choice) for choice in range(count)])
            for choice, alternative in enumerate(rule.alternatives):
                for item in alternative.items:
                    if item.repeat and rng.random() < 0.7:
                        block.repeats[f"{rule.name}.{rule.key(choice)}.{item.name}"] = _q(rng, switches, item)


def _shares(rng, switches, keys):
    left_out = rng.choice(keys) if "zeros" in switches and rng.random() < 0.35 else None
    keys = [key for key in keys if key != left_out]
    shares = dict(zip(keys, hundredths(rng, len(keys), rng.choice([100, 100, 100, 99]))))  # 0.99 is renormalised
    return shares | {left_out: 0} if left_out and rng.random() < 0.5 else shares


def _q(rng, switches, item):
    if item.bounds and item.bounds[1] and rng.random() < 0.5:
        return rng.choice(LENGTHS)
    if "zeros" in switches and rng.random() < 0.15:
        return rng.choice([0, 1]) if item.repeat == "?" else 0
    return round(rng.uniform(0.1, 0.9), 2)


def _add_errors(rng, switches, grammar, classes):
    scored = {name for b in grammar.blocks for d in b.densities if d.node in _names(grammar) for name in d.attributes}
    inserted = [Density(None, names, None) for names in joined(rng, sorted(scored - {"symbol"}), leave_out=0)]
    limit = None if "unlimited" in switches else rng.choice([1, 1, 2])

    def channel(edits, with_overrides):
        errors = Errors({edit: _rate(rng) for edit in edits}, limit, densities=filled(rng, switches, grammar, inserted))
        if with_overrides and grammar.alphabet:
            _add_overrides(rng, grammar, errors)
        return errors

    if "class-errors" in switches and classes:
        # A class restates everything that the grammar's block says, so merging and replacing come to the same.
        grammar.errors = channel(EDITS, False) if rng.random() < 0.5 else None
        for block in classes:
            if block is classes[0] or rng.random() < 0.7:
                block.errors = channel(EDITS, "overrides" in switches)
    else:
        grammar.errors = channel(rng.sample(EDITS, rng.choice([1, 2, 3, 3, 3])), "overrides" in switches)


def _names(grammar):
    return [terminal.name for terminal in grammar.terminals]


def _rate(rng):
    return round(rng.uniform(0.01, 0.15), 3)


def _add_overrides(rng, grammar, errors):
    errors.inserts[rng.choice(grammar.alphabet)] = _rate(rng)
    for terminal in grammar.terminals:
        others = [symbol for symbol in grammar.alphabet if not grammar.matches(terminal, symbol)]
        if not terminal.quoted and rng.random() < 0.5:
            errors.deletes[terminal.name] = rng.choice([0, _rate(rng), _rate(rng)])
        if not terminal.quoted and others and rng.random() < 0.5:
            errors.substitutes[terminal.name, rng.choice(others)] = _rate(rng)


def _reject_rules(rng, grammar):
    conditions = ["posterior < 0.7137", "log_likelihood < -7.1371", "tokens > 3"] + ["edits > 0"] * grammar.noisy
    if grammar.rules[0].attributes:
        conditions += ["u > 2.1371", "log(u - 0.7371) > 0.9137"]
    conditions += ["m > 2.1371"] * 2 * bool(grammar.measures)
    at_root = [density for block in grammar.blocks for density in block.densities if density.node is None]
    plain = all(d.distribution.startswith("normal") and not d.when and d.power == 1 for d in at_root)
    if at_root and plain and grammar.decide == "bayes" and not any(given.optional for given in grammar.givens):
        conditions += ["distance > 1.2137"] * 4
    chosen = list(dict.fromkeys(rng.sample(conditions, rng.randint(1, 2))))
    own = random.Random(str(grammar))
    texts = [" or ".join(chosen)] if own.random() < 0.5 else chosen
    texts += own.sample(_on_the_tokens(own, grammar), own.randint(0, 1))
    return [(own.choice([None, f"rule {i}"]), text) for i, text in enumerate(texts)]


def _on_the_tokens(rng, grammar):
    of = f'of="{rng.choice(grammar.alphabet or ["a"])}"'
    conditions = [f"count({of}) > 1"] if grammar.alphabet else ["count() == 2"]
    if not grammar.measures and not any("symbol" in density.attributes for density in grammar.densities):
        conditions.append("unknown() > 0")
    for name, column in grammar.columns.items():
        conditions.append(f"missing({name}) > 1")
        if not column.discrete and not column.size:
            fold = rng.choice(["sum", "mean", "std", "min", "max", "first", "last"])
            conditions.append(f"{fold}({name}{rng.choice(['', ', default=0'])}) > 1.3713")
    return conditions
