"""Gives a grammar random measures: `m` (a float), `pair` (a vector) and `side` (an id)."""

import json

from tests.properties import random_expressions as expressions
from tests.properties.description import Measure
from tests.properties.expressions import FOLDS


def add_measures(rng, switches, grammar):
    def measure(name, form, summaries, **declared):
        used = {key: text for key, text in summaries.items() if f"{{{key}}}" in form}
        grammar.measures.append(Measure(name, form=form, summaries=used, **declared))

    # A measure cannot call the grammar's Python.
    switches, numbers = switches - {"python"}, {key: _number(rng, grammar) for key in ("one", "other")}
    operands = ["({one} + 0.25)", "({other} + 0.25)"] * 2
    measure("m", expressions.number(rng, switches, operands), numbers)
    if grammar.alphabet and rng.random() < 0.4:
        vectors = [f"tally({json.dumps([grammar.alphabet[0], 'z'])})"]
        vectors += [f"{fold}(vec)" for fold in ("sum", "mean", "last")] * ("vec" in grammar.columns)
        measure("pair", "{one} + 0.25", {"one": rng.choice(vectors)}, size=2)
    if rng.random() < 0.5:
        tests = [expressions.condition(rng, switches, [*operands, "m"])] + ['{at} == "a"'] * bool(grammar.alphabet)
        summaries = numbers | {"at": f"symbol_at({rng.randint(-2, 2)})"}
        measure("side", f"1 if {rng.choice(tests)} else 2", summaries, discrete=True)


def _number(rng, grammar):
    confined = [f"part={rng.choice([[0, 0.5], [0.25, 0.75], [0.4, 1]])}"] * (rng.random() < 0.3)
    if grammar.alphabet and rng.random() < 0.4:
        confined.append(f"of={json.dumps(rng.choice([grammar.alphabet[0], grammar.alphabet[-2:]]))}")
    names = [name for name in ("v", "r", "n") if name in grammar.columns]
    if names and rng.random() < 0.7:
        fold = rng.choice(list(FOLDS))
        default = ["default=1.5"] * (fold != "sum" and rng.random() < 0.7)
        return f"{fold}({', '.join([rng.choice(names), *confined, *default])})"
    if grammar.alphabet and rng.random() < 0.3:
        confined.append(f"run={json.dumps(rng.choices(grammar.alphabet, k=2))}")
    return f"count({', '.join(confined)})"
