"""A little of what `python -m tests.fuzz` does, with fixed seeds."""

import random

import pytest

from tests.fuzz.damage import damaged
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize(("name", "count"), [("grammar", 120), ("nltk", 60), ("records", 150), ("commands", 12)])
def test_damaged_text(name, count):
    target, read_texts = TARGETS[name]
    texts, rng, survivors = read_texts(), random.Random(0), 0
    for _ in range(count):
        text = damaged(rng.choice(texts), texts, rng)
        try:
            survivors += bool(target(text))
        except Exception as error:
            error.add_note(f"The input was {text!r}")
            raise
    assert survivors < count
