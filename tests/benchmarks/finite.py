"""A finite language: the chromosome grammar against PLY and lark with hand-written scoring."""

import random
from math import exp, inf, log, log1p

import lark

import attrigram

from .decisions import LOG_SQRT_2PI, by_arrays, by_batch, by_recognize, lark_peer, ply_peer
from .harness import GRAMMARS, race

PATTERNS = 50_000
CLASSES = ("median", "submedian", "acrocentric")

# The log of prior x rule probability x mixture weight x the density's constant.
MEDIAN = log(0.4 / (0.5 * 0.5 * 0.8)) - 2 * LOG_SQRT_2PI
SUBMEDIAN = log(0.3 * 0.5 / (0.3 * 0.2)) - 2 * LOG_SQRT_2PI
ACROCENTRIC = log(0.3 * 0.2 * 0.5 / (0.35 * 0.15)) - 2 * LOG_SQRT_2PI
ONE_PAIR = log(0.3 * 0.4 / 0.4) - LOG_SQRT_2PI


def score(symbols, pairs):
    left, right = pairs
    if left is None or right is None:
        z = ((left if right is None else right) - 4.5) / 0.4
        return -inf, -inf, ONE_PAIR - 0.5 * z * z
    x, y = (left - 2.5) / 0.5, (right - 2.5) / 0.5
    median = MEDIAN - (x * x - 1.2 * x * y + y * y) / 1.28
    x, y, u, v = (left - 3.5) / 0.3, (right - 1.5) / 0.2, (left - 1.5) / 0.2, (right - 3.5) / 0.3
    submedian = SUBMEDIAN + log_add(-0.5 * (x * x + y * y), -0.5 * (u * u + v * v))
    x, y, u, v = (left - 4.5) / 0.35, (right - 0.5) / 0.15, (left - 0.5) / 0.15, (right - 4.5) / 0.35
    return median, submedian, ACROCENTRIC + log_add(-0.5 * (x * x + y * y), -0.5 * (u * u + v * v))


def log_add(x, y):
    return x + log1p(exp(y - x)) if x > y else y + log1p(exp(x - y))


# The peers get flatter rules than chromosome.asg has, because each reduction costs them a call.
class PlyRules:
    tokens = ("A", "B", "C", "D")

    def p_both(self, p):
        "start : long long"
        p[0] = p[1], p[2]

    def p_first(self, p):
        "start : long D A C A"
        p[0] = p[1], None

    def p_second(self, p):
        "start : D A C A long"
        p[0] = None, p[5]

    def p_long(self, p):
        "long : D B A B C B A B"
        p[0] = (p[2] + p[4] + p[6] + p[8]) / 4

    def p_error(self, token):
        raise SyntaxError(token)


LARK_GRAMMAR = """
start: long long -> both
     | long _D _A _C _A -> first
     | _D _A _C _A long -> second
long: _D B _A B _C B _A B
%declare _A B _C _D
"""


class LarkRules(lark.Transformer):
    def both(self, children):
        return children

    def first(self, children):
        return children[0], None

    def second(self, children):
        return None, children[0]

    def long(self, sides):
        w, x, y, z = sides
        return (w.value + x.value + y.value + z.value) / 4


def make_record(rng):
    pairs = rng.choices([(2.5, 2.5), (3.5, 1.5), (4.5, 0.5), (4.5, None)], weights=[0.4, 0.3, 0.06, 0.24])[0]
    symbols, length = "", []
    for mean in rng.sample(pairs, 2):
        half = "daca" if mean is None else "dbabcbab"
        symbols += half
        length += [rng.gauss(mean, 0.2 * mean) if symbol == "b" else None for symbol in half]
    return {"symbols": symbols, "length": length}


def run(options):
    rng = random.Random(0)
    records = [make_record(rng) for _ in range(PATTERNS)]
    peers = [
        ply_peer(PlyRules(), dict(zip("abcd", PlyRules.tokens)), records, score, CLASSES),
        lark_peer(LARK_GRAMMAR, LarkRules(), dict(zip("abcd", ["_A", "B", "_C", "_D"])), records, score, CLASSES),
    ]
    module = attrigram.load(GRAMMARS / "chromosome.asg")
    ours = [(by_recognize(module, records), 3), (by_batch(module, records), 8), (by_arrays(module, records), 50)]
    return race("Finite (chromosome)", peers, ours, PATTERNS, "pattern")
