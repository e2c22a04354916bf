"""Gives some repeats of a random grammar bounds, and guards and densities on their counts."""

from tests.properties.description import Attribute

BOUNDS = [(0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (1, 3), (2, 2), (2, 3), (1, 4), (2, None), (3, None)]
LENGTHS = ["poisson(1.5)", "normal(2, 0.8)", "gamma(2.0, 1.5)", "0.3 * poisson(0.5) + 0.7 * normal(3, 1)"]
LENGTHS += ["categorical({1: 0.3, 2: 0.5}, other=0.1)"]
GUARDS = ["{} <= 2", "{} < 3.5", "3 >= {}", "{} == 2", "1 < {} <= 3", "{0} <= 3 and {0} != 2"]


def add_bounds(rng, rules):
    for item in (item for rule in rules for alternative in rule.alternatives for item in alternative.items):
        if rng.random() < (0.7 if item.repeat else 0.15):
            item.bounds = rng.choice(BOUNDS)
            item.repeat = "+" if item.bounds[0] else "*"


def add_count_guards(rng, grammar):
    """Where every alternative of a rule counts a repeat, the count may become an attribute for a density."""
    for rule in grammar.rules:
        counted = {}
        for alternative in rule.alternatives:
            loops = [item for item in alternative.items if item.repeat in ("*", "+")]
            if loops and not alternative.guard:
                counted[alternative] = f"count({rng.choice(loops).name})"
        has_attribute = len(counted) == len(rule.alternatives)
        rule.attributes += [Attribute("length")] * has_attribute
        for alternative, count in counted.items():
            if has_attribute:
                alternative.assignments["length"] = count
            alternative.guard = rng.choice(GUARDS).format("length" if has_attribute and rng.random() < 0.5 else count)
