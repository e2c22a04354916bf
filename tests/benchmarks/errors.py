"""The fewest edits that bring a string into a regular language, against the fuzzy matching of `regex`."""

import math
import random

import numpy as np
import regex

import attrigram

from .harness import Contender, encode, race

STRINGS = 4_000
PATTERN = "(?:db+ab+cb+ab+|daca)+"

# `regex` counts edits and has no likelihood. Here one edit costs more than all the rules of a 60-symbol string
# together, so the log-likelihood holds the fewest edits, and both sides compute the number that is compared.
RATE = 1e-30
GRAMMAR = f"""
grammar outline
terminal a, b, c, d
rule S -> Pair+
rule Pair
  -> d b+ a b+ c b+ a b+
  -> d a c a
errors {{ insert {RATE}; delete {RATE}; substitute {RATE} }}
"""


def fewest_edits(log_likelihood):
    # The rules add between 0 and 0.7 of an edit; the 0.1 allows for many alignments with equally few edits.
    return np.floor(log_likelihood / math.log(RATE) + 0.1)


def make_string(rng):
    while True:
        symbols = []
        for _ in range(rng.randint(1, 6)):
            is_long = rng.random() < 0.7
            symbols += "".join(corner + "b" * rng.randint(1, 4) * is_long for corner in "daca")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(symbols))
            removed, added = rng.choice([(0, 1), (1, 0), (1, 1)])
            symbols[at : at + removed] = rng.choices("abcd", k=added)
        string = "".join(symbols)
        if 16 <= len(string) <= 60 and not regex.fullmatch(PATTERN, string):
            return string


def regex_peer(strings):
    fuzzy = [PATTERN, *(f"(?:{PATTERN}){{e<={edits}}}" for edits in (1, 2, 3))]
    attempts = list(enumerate(regex.compile(pattern).fullmatch for pattern in fuzzy))

    def fewest(string):
        for edits, matches in attempts:
            if matches(string):
                return edits
        return -1

    return Contender("regex", lambda: [fewest(string) for string in strings])


def run(options):
    rng = random.Random(0)
    strings = [make_string(rng) for _ in range(STRINGS)]
    module = attrigram.loads(GRAMMAR)
    codes, offsets = encode(module, strings)
    ours = Contender(
        "`recognize_arrays`", lambda: fewest_edits(module.recognize_arrays(codes, offsets).log_likelihood[:, 0])
    )
    return race("1-3 edits in 16-60 tokens", [regex_peer(strings)], [(ours, 10)], STRINGS, "pattern")
