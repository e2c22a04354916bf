"""A little of what `python -m tests.fuzz` does, with fixed seeds and texts."""

import random

import pytest

from tests.fuzz.damage import damaged
from tests.fuzz.records import record_texts, records
from tests.fuzz.targets import GRAMMARS, NLTK, commands, grammar, nltk


@pytest.mark.parametrize(
    ("target", "texts", "count"),
    [(grammar, GRAMMARS, 60), (nltk, NLTK, 30), (records, record_texts(), 80), (commands, GRAMMARS[:1], 10)],
)
def test_damaged_text(target, texts, count):
    rng, survivors = random.Random(0), 0
    for text in [texts[0], *(damaged(rng.choice(texts), texts, rng) for _ in range(count))]:
        try:
            survivors += bool(target(text))
        except Exception as error:
            error.add_note(f"The input was {text!r}")
            raise
    assert 0 < survivors <= count
