"""The fewest edits that bring a string into a regular language, against the fuzzy matching of `regex`."""

import random
from functools import partial

import regex

import attrigram

from .harness import Contender, encode, race

STRINGS = 4_000
PATTERN = "(?:db+ab+cb+ab+|daca)+"

# `regex` counts edits and has no likelihood. With rare edits the heaviest alignment has the fewest, so the counts
# can be compared. Tracing an alignment back is not timed, and is done for the first strings only.
COMPARED = 100
GRAMMAR = """
grammar outline
terminal a, b, c, d
rule S -> Pair+
rule Pair
  -> d b+ a b+ c b+ a b+
  -> d a c a
"""


def edits(batch):
    return [(batch.label_index == 0).sum(), *(len(result.edits) for result in batch[:COMPARED])]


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

    return Contender(
        "regex",
        lambda: [fewest(string) for string in strings],
        lambda counts: [sum(count >= 0 for count in counts), *counts[:COMPARED]],
    )


def run(options):
    rng = random.Random(0)
    strings = [make_string(rng) for _ in range(STRINGS)]
    ours = []
    for name, limit in ("`limit 3`", "; limit 3"), ("no limit", ""):
        module = attrigram.loads(f"{GRAMMAR}errors {{ insert 0.001; delete 0.0003; substitute 0.001{limit} }}")
        run_all = partial(module.recognize_arrays, *encode(module, strings))
        ours.append((Contender(f"{name}, `recognize_arrays`", run_all, edits), 10))
    return race("1-3 edits in 16-60 tokens", [regex_peer(strings)], ours, STRINGS, "pattern")
