"""Random densities. What is scored is chosen once for all classes, as the language demands; the numbers differ."""

from dataclasses import replace

from tests.properties.description import Density
from tests.properties.random_attributes import ID_VALUES


def scored_sets(rng, switches, grammar):
    """Lists of densities without distributions. A list holds all the cases of the same attributes of one node."""
    start, *inner = grammar.rules
    nodes = []
    if "terminal-densities" in switches:
        nodes += [(each.name, each.attributes, each) for each in grammar.terminals if each.attributes]
    if "rule-densities" in switches:
        nodes += [(rule.name, rule.attributes, None) for rule in inner if rng.random() < 0.7]
    if "rule-densities" in switches and rng.random() < 0.3:
        nodes.append((start.name, start.attributes, None))
    elif "root-densities" in switches:
        nodes.append((None, start.attributes + grammar.givens + grammar.measures, None))
    elif grammar.measures:
        nodes.append((None, grammar.measures + grammar.givens, None))

    sets = []
    for node, declared, terminal in nodes:
        attributes = [attribute for attribute in declared if not attribute.is_list]
        ids = [attribute.name for attribute in attributes if attribute.discrete]
        conditions = [[f"{name} == {value}" for value in ID_VALUES[name]] for name in ids]
        if terminal and terminal.pattern and grammar.alphabet:
            ids.append("symbol")
            if "a" in terminal.symbols and "errors" not in switches:
                conditions.append(['symbol == "a"', 'symbol != "a"'])
        for names in joined(rng, [attribute.name for attribute in attributes if not attribute.discrete]):
            cases = rng.choice(conditions) if "when" in switches and conditions and rng.random() < 0.7 else [None]
            power = rng.choice([1, 0.5, 0.1, 2]) if "power" in switches else 1
            sets.append([Density(node, names, None, when, power) for when in cases[: rng.choice([1, 2, 2, 2])]])
        if ids and grammar.decide == "bayes" and rng.random() < 0.6:
            sets.append([Density(node, tuple(rng.sample(ids, rng.randint(1, len(ids)))), None)])
    return sets


def joined(rng, names, leave_out=0.3):
    """Some of the names, alone or in pairs."""
    names = [name for index, name in enumerate(names) if index == 0 or rng.random() >= leave_out]
    rng.shuffle(names)
    while names:
        size = rng.choice([1, 1, 2])
        yield tuple(names[:size])
        names = names[size:]


def filled(rng, switches, grammar, densities):
    return [replace(each, distribution=_distribution(rng, switches, grammar, each.attributes)) for each in densities]


def _distribution(rng, switches, grammar, names):
    if names[0] in ("symbol", *ID_VALUES):
        return _categorical(rng, grammar, names)
    size = sum(2 if name in ("vec", "pos", "pair") else 1 for name in names)
    if grammar.decide != "bayes":
        spellings = {"nlse": ["sd"], "wlse": ["sd", "weight"], "ulse": ["sd", ""]}
        return _uncorrelated(rng, size, rng.choice(spellings[grammar.decide]))
    if names == ("n",) and rng.random() < 0.8:
        return f"poisson({_number(rng)})"

    def component():
        return _scalar(rng) if size == 1 and "families" in switches else _normal(rng, size)

    if "mixtures" in switches and rng.random() < 0.5:
        return " + ".join(f"{share} * {component()}" for share in rng.choice([(0.3, 0.7), (0.2, 0.5, 0.3)]))
    return component()


def _number(rng, low=0.6, high=2.8):
    return round(rng.uniform(low, high), 2)


def _numbers(rng, size):
    return _number(rng) if size == 1 else [_number(rng) for _ in range(size)]


def _uncorrelated(rng, size, spread="sd"):
    return f"normal(mean={_numbers(rng, size)}" + f", {spread}={_numbers(rng, size)}" * bool(spread) + ")"


def _normal(rng, size):
    if size == 2 and rng.random() < 0.35:
        return f"normal(mean={_numbers(rng, 2)}, sd={_numbers(rng, 2)}, corr={_number(rng, -0.8, 0.8)})"
    if size == 1 or rng.random() < 0.5:
        return _uncorrelated(rng, size)
    # A dominant diagonal makes the matrix positive definite.
    upper = [[_number(rng, 1, 2) if i == j else _number(rng, -0.3, 0.3) for j in range(size)] for i in range(size)]
    cov = [[upper[min(i, j)][max(i, j)] for j in range(size)] for i in range(size)]
    return f"normal(mean={_numbers(rng, size)}, cov={cov})"


def _scalar(rng):
    a, b = _number(rng), _number(rng)
    return rng.choice(
        [
            f"normal({a}, {b})",
            f"lognormal({_number(rng, -0.5, 1)}, {b})",
            f"gamma(shape={a}, scale={b})",
            f"exponential({a})",
            f"uniform({rng.choice([-0.5137, 0.4137])}, {rng.choice([3.7219, 9.7219])})",
            f"student({rng.randint(1, 9)}, {a}, {b})",
            f"vonmises({a}, {b})",
        ]
    )


def _categorical(rng, grammar, names):
    values = ID_VALUES | {"symbol": [f'"{symbol}"' for symbol in grammar.alphabet]}
    keys = [", ".join(rng.choice(values[name]) for name in names) for _ in range(4)]
    keys = list(dict.fromkeys(f"({key})" if len(names) > 1 else key for key in keys))
    other = rng.choice([0, 0.01, 0.01])
    shares = hundredths(rng, len(keys), 100 - round(100 * other))
    listed = ", ".join(f"{key}: {share}" for key, share in zip(keys, shares))
    return f"categorical({{{listed}}}" + f", other={other}" * bool(other) + ")"


def hundredths(rng, count, total=100):
    """Positive shares that add up to `total` hundredths."""
    cuts = [0, *sorted(rng.sample(range(1, total), count - 1)), total]
    return [(high - low) / 100 for low, high in zip(cuts, cuts[1:])]
