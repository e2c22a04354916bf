"""States that take turns in a loop are told apart, although flat densities make them nearly alike."""

import random

import pytest

import attrigram
from tests.terminal import write

SEGMENTS = {"A": (0, 8, 12), "B": (4, 2, 3), "C": (-2, 4, 6)}


@pytest.mark.parametrize(
    ("start", "repeat", "lengths"),
    [("(A B C)+", "+", ""), ("A B C T | A B C", "+", ""), ("(A B C)+", "{1,20}", "repeat B.b.b ~ poisson(?)")],
)
def test_each_state_finds_its_segments(tmp_path, start, repeat, lengths):
    chance = random.Random(2)
    truth = [[name for name in "ABC" * 3 for _ in range(chance.randint(*SEGMENTS[name][1:]))] for _ in range(6)]
    records = [{"label": "x", "v": [chance.gauss(SEGMENTS[name][0], 0.2) for name in names]} for names in truth]
    text = f"""grammar turns
        terminal a(v) = any, b(v) = any, c(v) = any
        rule T -> {start}
        rule A -> a{repeat}; rule B -> b{repeat}; rule C -> c{repeat}
        class * {{ a.v ~ normal(?); b.v ~ normal(?); c.v ~ normal(?); {lengths} }}"""
    fitted = attrigram.fit(write(tmp_path / "turns.asg", text), records, iterations=8)
    tree = attrigram.loads(fitted.text).recognize(v=records[0]["v"]).tree
    assert [node.name.upper() for node in tree.walk() if not node.children] == truth[0]
