"""One long pattern through each linear engine: ten times the tokens should cost about ten times the time and memory."""

import math
import random
import tracemalloc
from functools import partial

import attrigram

from . import nested, regular
from .harness import GRAMMARS, Row, duration, timed

SIZES = (100_000, 1_000_000)
CEILING = 13  # "about ten": the larger input no longer fits in the cache
ROUNDS = 2


def deep_brackets(rng, tokens):
    """Half of the tokens are brackets around the rest, so that the parser's stack grows with the input."""
    core, depth = nested.make_record(rng, tokens // 2), tokens // 4
    padding = [None] * depth
    return {"symbols": "(" * depth + core["symbols"] + ")" * depth, "length": padding + core["length"] + padding}


def vibrations(rng, tokens):
    return {"vibration": [rng.gauss(2, 0.5) if rng.random() < 0.8 else rng.gauss(4.5, 1) for _ in range(tokens)]}


def recognize(module, record):
    columns = dict(record)
    result = module.recognize(columns.pop("symbols", None), **columns)
    assert result.status == "accepted", result.status
    assert math.isfinite(result.log_likelihood[result.label])


def peak_bytes(work):
    """Measured in a run of its own, because tracing slows Python down. It sees NumPy's arrays too."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth(work, small, large, show):
    ratio = large / small
    ours, base = f"{show(large)} for {SIZES[1]:,} tokens", f"{show(small)} for {SIZES[0]:,}"
    return Row(work, ours, base, f"{ratio:.1f}x", f"at most {CEILING}x", ratio <= CEILING)


def run(options):
    rng = random.Random(0)
    for engine, module, make_record in [
        ("dfa", attrigram.loads(regular.GRAMMAR), regular.make_record),
        ("lr", attrigram.loads(nested.GRAMMAR), deep_brackets),
        ("trellis", attrigram.load(GRAMMARS / "pump_hmm.asg"), vibrations),
    ]:
        assert list(module.ENGINES.values()) == [engine], module.ENGINES
        works = [partial(recognize, module, make_record(rng, size)) for size in SIZES]
        rounds = [[timed(work)[1] for work in works] for _ in range(ROUNDS)]
        yield growth(f"One long pattern, {engine}, time", *map(min, zip(*rounds)), duration)
        yield growth(
            f"One long pattern, {engine}, memory", *map(peak_bytes, works), lambda size: f"{size / 1e6:.2f} MB"
        )
