"""From a string to its attributes, against lark's LALR parser with its own lexer and a transformer."""

import random

from lark import Lark, Transformer, v_args

import attrigram

from .harness import Contender, race

TEXTS = 1_000
GRAMMAR = r"""
grammar sums
input text(split=/\d+(?:\.\d+)?|[a-z]+|\S/)
let PRICES = {"tea": 2.5, "cake": 4, "soup": 6.25}
terminal num(value) = /(?P<value>\d+(?:\.\d+)?)/, name = /[a-z]+/
rule Sum(value) -> a:Sum "+" b:Product { value = a.value + b.value }
                -> a:Sum "-" b:Product { value = a.value - b.value }
                -> Product
rule Product(value) -> a:Product "*" b:Atom { value = a.value * b.value } | Atom
rule Atom(value) -> num | name { value = PRICES[name.symbol] } | "(" Sum ")"
"""
LARK = r"""
?sum: sum "+" product -> add | sum "-" product -> subtract | product
?product: product "*" atom -> multiply | atom
?atom: NUM -> num | NAME -> name | "(" sum ")"
NUM: /\d+(?:\.\d+)?/
NAME: /[a-z]+/
%ignore /\s+/
"""
PRICES = {"tea": 2.5, "cake": 4, "soup": 6.25}


@v_args(inline=True)
class Values(Transformer):
    def add(self, a, b):
        return a + b

    def subtract(self, a, b):
        return a - b

    def multiply(self, a, b):
        return a * b

    def num(self, token):
        return float(token)

    def name(self, token):
        return PRICES[token]


def make_text(rng, operands, depth=0):
    def atom():
        if depth < 2 and rng.random() < 0.1:
            return f"( {make_text(rng, 3, depth + 1)} )"
        return rng.choice([*PRICES, str(rng.randint(1, 99)), f"{rng.uniform(0, 9):.6f}", f"{rng.uniform(0, 9):.6f}"])

    return " ".join(f"{rng.choice('+-*')} {atom()}" for _ in range(operands))[2:]


def run(options):
    parser = Lark(LARK, start="sum", parser="lalr", transformer=Values())
    module = attrigram.loads(GRAMMAR)
    for work, operands in ("Long sums", 30), ("Short sums", 4):
        rng = random.Random(0)
        texts = [make_text(rng, operands) for _ in range(TEXTS * 30 // operands)]

        def ours(texts=texts):
            forget_symbols(module)
            return [module.recognize(text=text).attributes["value"] for text in texts]

        peer = Contender("lark", lambda texts=texts: [parser.parse(text) for text in texts])
        tokens = sum(len(text.split()) for text in texts)
        yield from race(work, [peer], [(Contender("`recognize`", ours), 3)], tokens, "token")


def forget_symbols(module):
    """So that a round does not profit from the one before."""
    for grammar in module.MODEL.grammars:
        grammar.features.rows.clear()
        grammar.symbol_spellings.spell.cache_clear()
        if grammar.regexes:
            grammar.regexes.found.clear()
            grammar.regexes.keys_of.clear()
