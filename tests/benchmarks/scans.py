"""Scans of long synthetic sequences with planted occurrences, and the cost of a token in a stream."""

from functools import partial

import numpy as np

import attrigram

from .harness import GRAMMARS, Row, duration, timed
from .scaling import SIZES, growth

EVERY = 1000  # tokens between planted occurrences
WORD = "TATAAGGCATCCGTTAGCAG"
EXACT = f"grammar motif; rule S -> {' '.join(map(repr, WORD))}"
MOTIF = EXACT + "\nerrors { insert 0.02; delete 0.02; substitute 0.03; limit 2 }"
HAIRPIN = "grammar hairpin; rule S -> 'A' S 'T' | 'C' S 'G' | 'G' 'G' 'G' 'G' 'G' 'G' 'G' 'G' 'G' 'G' 'G' 'G'"
SWING = """grammar swing; input signal()
terminal up(value) = any, down(value) = any
rule S -> up+ down+
shared { repeat S.1.up: 0.9; repeat S.1.down: 0.9; up.value ~ normal(3, 1); down.value ~ normal(-3, 1) }"""
BURST = """grammar burst; terminal open, tap(force), close
rule S(peak) -> open xs:tap+ close { peak = max(xs.force) }
class soft { peak ~ normal(2, 1) }; class hard { peak ~ normal(6, 2) }"""


def planted(noise, pattern):
    noise.reshape(-1, EVERY)[:, 100 : 100 + len(pattern)] = pattern
    return noise


def bases(word, rng, size):
    return {"symbols": "".join(planted(rng.choice(list("ACGT"), size), list(word)))}


def swings(rng, size):
    return {"signal": rng.normal(size=size) + planted(np.zeros(size), [3] * 10 + [-3] * 10)}


def bursts(rng, size):
    symbols = planted(rng.choice(["tap", "close", "rest"], size), ["open", "tap", "tap", "tap", "close"])
    return {"symbols": symbols.tolist(), "force": rng.uniform(1, 7, size).tolist()}


def scan(module, record, size, threshold):
    spans = module.scan(record, threshold=threshold).spans
    assert len(spans) == size // EVERY and (abs(spans[:, 0] - np.arange(100, size, EVERY)) < 10).all()


def follow(module, tokens):
    stream = module.stream()
    for symbol, values in tokens:
        stream.push(symbol, **values)
    assert any(stream.log_likelihood.values())


def run(options):
    rng = np.random.default_rng(0)
    for work, text, make, threshold in [
        ("a word of 20 symbols", EXACT, partial(bases, WORD), 8),
        ("the same with up to 2 edits", MOTIF, partial(bases, WORD[:7] + WORD[8:]), 12),
        ("two Gaussian states in a signal", SWING, swings, 12),
        ("a repeat with a density on the root", BURST, bursts, 0),
        ("a nested grammar", HAIRPIN, partial(bases, "ACCAC" + "G" * 12 + "GTGGT"), 17.5),
    ]:
        module = attrigram.loads(text)
        works = [partial(scan, module, make(rng, size), size, threshold) for size in SIZES]
        rounds = [[timed(each)[1] for each in works] for _ in range(3)]
        yield growth(f"Scan, {work}", *map(min, zip(*rounds)), duration)
    for name, token in [("cpg_bigram", ("C", {})), ("pump_hmm", (None, {"vibration": 2.0}))]:
        module = attrigram.load(GRAMMARS / f"{name}.asg")
        times = [timed(partial(follow, module, [token] * size))[1] / size for size in (10_000, 200_000)]
        yield Row(f"Stream, {name}", f"{duration(times[1])} a token of 200,000", f"{duration(times[0])} of 10,000")
