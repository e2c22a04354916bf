"""Comprehensions, against the same folds written through a rule."""

import random

import numpy as np

import attrigram

from .harness import Contender, encode, race

PATTERNS = 2_000
COPIES_IN_A_BATCH = 20
FLOOR = 0.95  # the same time, but for the noise of the clock
GRAMMAR = """
grammar ledger
terminal fine(amount), pay(amount), refund(amount), note
{}
class usual {{ total ~ normal(100, 200) }}
class odd {{ total ~ normal(300, 400) }}
"""
GROUP = "rule Case(total) -> f:fine es:(pay | refund | note)* {{ total = {} }}"
FOLDS = {
    "A sum with `if`": (
        'sum(e.amount for e in es if e.symbol == "pay")',
        """rule Case(total) -> f:fine es:Event* { total = sum(es.paid) }
        rule Event(paid = 0) -> pay { paid = pay.amount } | refund | note""",
    ),
    "`all` with a sibling": (
        '100 * all(e.amount < f.amount for e in es if e.symbol == "pay")',
        """rule Case(total) -> f:fine es:Event* { es.most = f.amount; total = 100 * (sum(es.over) == 0) }
        rule Event(over: id = 0, inherited most) -> pay { over = not pay.amount < most } | refund | note""",
    ),
    "A maximum with `if`": (
        'max(e.amount for e in es if e.symbol == "pay", default=0)',
        """rule Case(total) -> f:fine es:Event* { total = max(es.paid, default=0) if sum(es.pays) else 0 }
        rule Event(paid = -1e300, pays: id = 0) -> pay { paid = pay.amount; pays = 1 } | refund | note""",
    ),
}


def make_record(rng):
    symbols = ["fine", *rng.choices(["pay", "refund", "note"], k=rng.randint(5, 60))]
    return {"symbols": symbols, "amount": [rng.uniform(1, 50 if i else 100) for i in range(len(symbols))]}


def one_call(name, module, records):
    def run():
        return [module.recognize(**record) for record in records]

    return Contender(name, run, lambda results: [list(result.log_likelihood.values()) for result in results])


def in_a_batch(name, module, records):
    codes, offsets = encode(module, [record["symbols"] for record in records])
    amount = np.concatenate([record["amount"] for record in records])
    return Contender(name, lambda: module.recognize_arrays(codes, offsets, amount=amount).log_likelihood)


def run(options):
    rng = random.Random(0)
    records = [make_record(rng) for _ in range(PATTERNS)]
    for work, (comprehension, rules) in FOLDS.items():
        ours = attrigram.loads(GRAMMAR.format(GROUP.format(comprehension)))
        by_rule = attrigram.loads(GRAMMAR.format(rules))
        for name, way, some in ("one call", one_call, records), ("a batch", in_a_batch, records * COPIES_IN_A_BATCH):
            tokens = sum(len(record["symbols"]) for record in some)
            peer = way("through a rule", by_rule, some)
            yield from race(work, [peer], [(way(name, ours, some), FLOOR)], tokens, "token", rounds=5)
