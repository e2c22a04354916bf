"""A regular language with repeats and folds, all strings distinct, against PLY and lark with hand-written scoring."""

import random
from math import log

import lark

import attrigram

from .decisions import LOG_SQRT_2PI, by_arrays, by_batch, by_recognize, lark_peer, ply_peer
from .harness import race

PATTERNS = 10_000
# For each class: the probability of a long pair, of one more b, and the means of `average` and `longest`.
NUMBERS = {"small": (0.6, 0.55, 1.5, 3.5), "medium": (0.7, 0.6, 2.0, 4.0), "large": (0.8, 0.65, 2.5, 4.5)}
CLASSES = tuple(NUMBERS)

GRAMMAR = """
grammar outline
terminal a, c, d
terminal b(length)
rule S(average, longest) -> pairs:Pair+ { average = mean(pairs.length); longest = max(pairs.length) }
rule Pair(length)
  -> d w:Side a x:Side c y:Side a z:Side @long { length = (w.length + x.length + y.length + z.length) / 4 }
  -> d a c a @short { length = 0 }
rule Side(length) -> parts:b+ @run { length = sum(parts.length) }
""" + "".join(
    f"""
class {name} {{
  rule Pair: long {long}, short 1 - {long}
  repeat Side.run.parts: {more}
  (average, longest) ~ normal(mean=[{average}, {longest}], sd=[0.5, 1])
}}
"""
    for name, (long, more, average, longest) in NUMBERS.items()
)

# A long pair has four sides, and so four b that end a run instead of continuing it.
WEIGHTS = [
    (log(long) + 4 * log((1 - more) / more), log(1 - long), log(more), average, longest)
    for long, more, average, longest in NUMBERS.values()
]
CONSTANT = log(1 / 3 / 0.5) - 2 * LOG_SQRT_2PI
LOG_HALF = log(0.5)


def score(symbols, lengths):
    pairs, shorts, parts = len(lengths), symbols.count("da"), symbols.count("b")
    average, longest = sum(lengths) / pairs, max(lengths)
    common = CONSTANT + pairs * LOG_HALF
    return [
        common
        + (pairs - shorts) * long
        + shorts * short
        + parts * more
        - 2 * (average - x) ** 2
        - (longest - y) ** 2 / 2
        for long, short, more, x, y in WEIGHTS
    ]


class PlyRules:
    tokens = ("A", "B", "C", "D")

    def p_first_pair(self, p):
        "pairs : pair"
        p[0] = [p[1]]

    def p_next_pair(self, p):
        "pairs : pairs pair"
        p[0] = pairs = p[1]
        pairs.append(p[2])

    def p_long(self, p):
        "pair : D side A side C side A side"
        p[0] = (p[2] + p[4] + p[6] + p[8]) / 4

    def p_short(self, p):
        "pair : D A C A"
        p[0] = 0.0

    def p_first_part(self, p):
        "side : B"
        p[0] = p[1]

    def p_next_part(self, p):
        "side : side B"
        p[0] = p[1] + p[2]

    def p_error(self, token):
        raise SyntaxError(token)


LARK_GRAMMAR = """
start: pair+
pair: _D side _A side _C side _A side -> long
    | _D _A _C _A -> short
side: B -> first_part
    | side B -> next_part
%declare _A B _C _D
"""


class LarkRules(lark.Transformer):
    def start(self, lengths):
        return lengths

    def long(self, sides):
        return sum(sides) / 4

    def short(self, children):
        return 0.0

    def first_part(self, children):
        return children[0].value

    def next_part(self, children):
        return children[0] + children[1].value


def make_record(rng, at_least):
    long, more, _, _ = NUMBERS[rng.choice(CLASSES)]
    symbols = []
    while len(symbols) < at_least:
        if rng.random() >= long:
            symbols += "daca"
            continue
        for corner in "daca":
            symbols += corner + "b"
            while rng.random() < more:
                symbols += "b"
    length = [rng.uniform(0.5, 1.5) if symbol == "b" else None for symbol in symbols]
    return {"symbols": "".join(symbols), "length": length}


def run(options):
    rng = random.Random(0)
    distinct = {}
    while len(distinct) < PATTERNS:
        record = make_record(rng, rng.randint(20, 200))
        if len(record["symbols"]) <= 200:
            distinct[record["symbols"]] = record
    records = list(distinct.values())
    peers = [
        ply_peer(PlyRules(), dict(zip("abcd", PlyRules.tokens)), records, score, CLASSES),
        lark_peer(LARK_GRAMMAR, LarkRules(), dict(zip("abcd", ["_A", "B", "_C", "_D"])), records, score, CLASSES),
    ]
    module = attrigram.loads(GRAMMAR)
    ours = [(by_recognize(module, records), 7), (by_batch(module, records), 15), (by_arrays(module, records), 35)]
    return race("Regular with folds, 20-200 tokens", peers, ours, sum(map(len, distinct)), "token")
