"""Nested brackets with attributes, against PLY with hand-written scoring."""

import random
from math import log

import attrigram

from .decisions import LOG_SQRT_2PI, by_recognize, ply_peer
from .harness import race

PATTERNS = 2_000
# For each class: the probability of a group, and the means of `reach` and `depth`.
NUMBERS = {"shrub": (0.35, 6, 5), "bush": (0.4, 9, 8), "tree": (0.45, 12, 11)}
CLASSES = tuple(NUMBERS)

GRAMMAR = """
grammar brackets
terminal x(length)
rule S(reach, depth) -> Node
rule Node(reach, depth)
  -> x @leaf { reach = x.length; depth = 0 }
  -> "(" children:Node+ ")" @group { reach = 0.8 * sum(children.reach); depth = 1 + max(children.depth) }
""" + "".join(
    f"""
class {name} {{
  rule Node: group {group}, leaf 1 - {group}
  (reach, depth) ~ normal(mean=[{reach}, {depth}], sd=[4, 4])
}}
"""
    for name, (group, reach, depth) in NUMBERS.items()
)

# Every node but the root is one element of a repeat, and weighs a half for that.
WEIGHTS = [(log(group / 2), log((1 - group) / 2), reach, depth) for group, reach, depth in NUMBERS.values()]
CONSTANT = log(2 / 3 / 16) - 2 * LOG_SQRT_2PI


def score(symbols, root):
    reach, depth = root
    groups, leaves = symbols.count("("), symbols.count("x")
    return [
        CONSTANT + groups * group + leaves * leaf - ((reach - x) ** 2 + (depth - y) ** 2) / 32
        for group, leaf, x, y in WEIGHTS
    ]


class PlyRules:
    tokens = ("OPEN", "X", "CLOSE")

    def p_leaf(self, p):
        "node : X"
        p[0] = p[1], 0

    def p_group(self, p):
        "node : OPEN children CLOSE"
        reach, depth = p[2]
        p[0] = 0.8 * reach, depth + 1

    def p_first_child(self, p):
        "children : node"
        p[0] = p[1]

    def p_next_child(self, p):
        "children : children node"
        (total, deepest), (reach, depth) = p[1], p[2]
        p[0] = total + reach, deepest if deepest > depth else depth

    def p_error(self, token):
        raise SyntaxError(token)


def make_record(rng, about):
    """A random walk over the depth, inside one outer group."""
    symbols, depth = ["("], 1
    while len(symbols) + depth < about or symbols[-1] == "(":
        may_close = depth > 1 and symbols[-1] != "("
        symbols.append(rng.choice("(xx))" if may_close else "(xx"))
        depth += {"(": 1, "x": 0, ")": -1}[symbols[-1]]
    symbols += ")" * depth
    length = [rng.uniform(0.5, 1.5) if symbol == "x" else None for symbol in symbols]
    return {"symbols": "".join(symbols), "length": length}


def run(options):
    rng = random.Random(0)
    records = [make_record(rng, rng.randint(20, 200)) for _ in range(PATTERNS)]
    peer = ply_peer(PlyRules(), dict(zip("(x)", PlyRules.tokens)), records, score, CLASSES)
    ours = by_recognize(attrigram.loads(GRAMMAR), records)
    return race("Nested brackets", [peer], [(ours, 4.5)], sum(len(record["symbols"]) for record in records), "token")
