"""Features in a batch, against the same NumPy written by hand. Both are timed from the inputs to the columns."""

import random

import numpy as np
from scipy.ndimage import correlate1d

import attrigram
from attrigram_templates.runtime.batch.table import from_arrays

from .harness import Contender, Row, duration, race, timed
from .text import forget_symbols

PATTERNS = 10_000
LENGTH = 100
FLOOR = 0.5
EVENTS = """
grammar events
feature wait = log(1 + at - before(at, default=at))
feature paid = amount if symbol == "pay" else 0
feature hour = hour(at)
terminal pay(at: time, wait, paid, hour), ask(at: time, wait, paid, hour)
rule S -> (pay | ask)+
"""
WAVES = """
grammar waves
feature level = smooth(x, 4)
feature steepness = slope(x, 4)
feature roughness = spread(x, 4)
terminal sample(level, steepness, roughness) = any
rule S -> sample+
"""
TEXT_FEATURES = {
    "word": "lower(symbol)",
    "form": "shape(symbol)",
    "size": "len(symbol)",
    "head": "word[:2]",
    "ending": "word[-3:]",
    "is_number": r"matches(symbol, /\d+/)",
    "is_ordinal": r"matches(word, /\d+(st|nd|rd|th)/)",
    "is_street": 'word in ["st", "ave", "road"]',
    "has_vowel": "matches(word, /.*[aeiou].*/)",
    "is_upper": "symbol == upper(symbol)",
    "last_form": 'before(form, default="start")',
    "next_form": 'after(form, default="end")',
}


def events_by_hand(codes, offsets, at, amount):
    wait = np.diff(at, prepend=0)
    wait[offsets[:-1]] = 0
    assert (wait >= 0).all() and np.isfinite(amount).all()
    return [np.log(1 + wait), np.where(codes == 0, amount, 0), np.floor(at / 3600) % 24]


def waves_by_hand(codes, offsets, x):
    """It may rely on patterns of one length without gaps, so it weighs the edges once."""
    steps = np.arange(-16, 17)
    weights = np.exp(-0.5 * (steps / 4) ** 2)
    rows = x.reshape(-1, LENGTH)

    def total(values, power=0):
        return correlate1d(values, weights * steps**power, mode="constant")

    weight, moment, second = (total(np.ones(LENGTH), power) for power in range(3))
    mean = total(rows) / weight
    slope = (total(rows, 1) - moment * mean) / (second - moment**2 / weight)
    return [mean.ravel(), slope.ravel(), np.sqrt(total(rows**2) / weight - mean**2).ravel()]


def numeric_rows():
    rng = np.random.default_rng(0)
    size = PATTERNS * LENGTH
    offsets = np.arange(PATTERNS + 1) * LENGTH
    events = {"at": 1.7e9 + rng.exponential(60, size).cumsum(), "amount": rng.uniform(1, 99, size)}
    jobs = [("Waits, a choice and the hour", EVENTS, events_by_hand, rng.integers(2, size=size), events)]
    jobs += [("Three windows", WAVES, waves_by_hand, None, {"x": rng.normal(size=size)})]
    for work, text, by_hand, codes, columns in jobs:
        grammar = attrigram.loads(text).MODEL.grammars[0]

        def ours(grammar=grammar, codes=codes, columns=columns):
            table = from_arrays(grammar, codes, offsets, columns)
            return [column for name, column in table.columns.items() if name not in columns]

        peer = Contender("NumPy by hand", lambda f=by_hand, codes=codes, columns=columns: f(codes, offsets, **columns))
        yield from race(work, [peer], [(Contender("a batch", ours), FLOOR)], size, "token")


def address_rows():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghilmnorstu", k=rng.randint(4, 9))).title() for _ in range(3000)]
    places = (
        f"{rng.randint(1, 9999)} {rng.choice(words)} {rng.choice(['St', 'Ave', 'Road'])}, {rng.choice(words[:300])}, "
        f"{rng.choice(['IL', 'NY', 'CA'])} {rng.randint(60000, 60999)}"
        for _ in range(5 * PATTERNS)
    )
    records = [{"text": text} for text in places]
    features = "\n".join(f"feature {name}: id = {expression}" for name, expression in TEXT_FEATURES.items())
    declared = ", ".join(f"{name}: id" for name in TEXT_FEATURES)
    module = attrigram.loads(f"grammar a\ninput text()\n{features}\nterminal w({declared}) = any\nrule S -> w+")
    ways = {"`recognize`": lambda: [module.recognize(**each).label for each in records]}
    ways["`recognize_batch`"] = lambda: module.recognize_batch(records)
    for name, way in ways.items():
        times = [forget_symbols(module) or timed(way)[1] for _ in range(3)]
        yield Row(f"Twelve features of 8 words, {name}", f"{duration(min(times) / len(records))} a text")


def run(options):
    yield from numeric_rows()
    yield from address_rows()
