"""A terminal that matches several symbols is no evidence for which of them it was."""

import math
import random

import pytest

import attrigram

SHARES = {"A": 0.4, "C": 0.1, "G": 0.1, "T": 0.4}
BASES = 'terminal n = "A" | "C" | "G" | "T"\n'
MOTIF = 'rule P -> "T" "G" (n for k in 9) "C"\n'
LITERALS = -math.log(0.4 * 0.1 * 0.1)


def scan(text, symbols, **options):
    return attrigram.loads(f"grammar g\n{text}").scan(symbols, background={"symbols": SHARES}, **options)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        (BASES + MOTIF, LITERALS),
        ("terminal n = any\n" + MOTIF, LITERALS),
        ('terminal n = "A" | "T"\n' + MOTIF, LITERALS - 9 * math.log(0.8)),
        (BASES + MOTIF + "errors { delete 0.01; limit 0 }", LITERALS + 12 * math.log(0.99)),
        (
            BASES + MOTIF + 'shared { n.symbol ~ categorical({"A": 0.8, "T": 0.2}) power 0.5 }',
            LITERALS + math.log(2) / 2,
        ),
        (BASES + 'rule P -> "T" "G" xs:n+ "C" where count(xs) == 9', LITERALS + 9 * math.log(0.5)),
        (BASES + 'rule P -> "T" "G" Q "C"\nrule Q -> n Q n | n', LITERALS + 5 * math.log(0.5)),
        (BASES + 'rule P -> "T" "G" Q Q Q "C"\nrule Q -> n n n | n n n', LITERALS),
    ],
)
def test_the_score_is_that_of_what_the_grammar_says(text, score):
    found = scan(text, "AATGATATATATACAA", shortest=12, longest=12, threshold=-5)
    assert found.spans.tolist() == [[2, 14]]
    assert found.scores[0] == pytest.approx(score)


@pytest.mark.parametrize(
    "text",
    [
        BASES + MOTIF,
        'terminal n = any\nrule P -> "C" "G" n* "C"\nshared { repeat P.1.n: 0.9 }',
        BASES + MOTIF + "errors { substitute 0.05; insert 0.02; delete 0.02; limit 2 }",
        'terminal r = "A" | "G", y = "C" | "T"\nrule P -> (r y)+ (r | y)',
    ],
)
def test_noise_stays_below_the_documented_threshold(text):
    noise = random.Random(0).choices(list(SHARES), list(SHARES.values()), k=20_000)
    assert len(attrigram.loads(f"grammar g\n{text}").scan(noise, threshold=math.log(len(noise)))) <= 3
