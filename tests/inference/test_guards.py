"""An inferred grammar withholds its label from what is plainly unlike its examples, and from nothing else."""

import math
import random
from functools import cache

import numpy as np
import pytest

import attrigram
from attrigram.learn.guards import bounds
from attrigram.learn.guards.writing import with_guards
from tests.terminal import write


def session(chance, label):
    steps = chance.choices(["read", "write"], [4, 1] if label == "x" else [1, 4], k=chance.randint(4, 12))
    return {"symbols": ["open", *steps, "close"]}


def account(chance, label):
    orders = [chance.uniform(20, 90) for _ in range(chance.randint(1, 3))]
    paid = sum(orders) * chance.uniform(*((0.9, 1) if label == "x" else (0.5, 0.8)))
    return {
        "symbols": ["greet", *["order"] * len(orders), "pay"],
        "euros": [None, *orders, paid],
        "till": chance.choices(["bar", "shop"], k=len(orders) + 2),
        "age": chance.gauss(40, 8),
        "plan": chance.choice(["basic", "gold"]),
    }


def wave(chance, label):
    phase = chance.uniform(0, 1)
    return {"signal": [math.sin(t / (3 if label == "x" else 7) + phase) + chance.gauss(0, 0.1) for t in range(60)]}


def frames(chance, label):
    return {"c": [[chance.gauss(label == "x", 0.4), chance.gauss(2, 0.4)] for _ in range(chance.randint(10, 14))]}


def drawing(chance, label):
    corners = [(0, 0), (0, 9), (6, 9)] if label == "x" else [(0, 0), (7, 0), (2, 9)]
    return {"strokes": [[[x + chance.gauss(0, 0.4), y + chance.gauss(0, 0.4)] for x, y in corners]]}


def examples(make, count=60, seed=0):
    chance = random.Random(seed)
    return [make(chance, label) | {"label": label} for label in "xy" * (count // 2)]


@cache
def inferred(make, method="search"):
    return attrigram.infer(examples(make), method=method, budget=1).text


def reasons(text, *records):
    """The first reason for each, which is the same alone and in a large batch."""
    module = attrigram.loads(text)
    alone = [module.recognize(**record) for record in records]
    batch = module.recognize_batch(list(records) * 100)
    assert (batch.label_index[: len(records)] < 0).tolist() == [result.label is None for result in alone]
    return [result.reasons[0] if result.reasons else result.status for result in alone]


@pytest.mark.parametrize("make", [session, account, wave, frames, drawing])
def test_ordinary_patterns_keep_their_labels(make):
    assert "reject " in inferred(make)
    assert attrigram.loads(inferred(make)).recognize_batch(examples(make, 400, seed=1)).label_index.min() >= 0


@pytest.mark.parametrize("method", ["search", "states", "chunks"])
def test_unknown_symbols_are_named(method):
    text = inferred(session, method)
    stray = ["open", "read", "read", "peek", "read", "read", "close"]
    junk = ["zz", "yy", "xx", "zz", "zz"]
    assert reasons(text, {"symbols": stray}, {"symbols": junk}) == ["accepted", "unknown symbols"]
    assert attrigram.loads(text).recognize(junk).message == "unknown symbols: 'zz', 'yy', 'xx'"


def test_a_wholly_different_length():
    long = {"symbols": ["open", *["read"] * 500, "close"]}
    assert reasons(inferred(session, "states"), long, {"symbols": []}) == ["unusual length"] * 2
    assert reasons(inferred(session, "chunks"), long) == ["accepted"]


def test_an_open_vocabulary_allows_many_unknown_symbols():
    def note(chance, label):
        return {"symbols": [f"w{chance.getrandbits(40)}" if chance.random() < 0.2 else label for _ in range(20)]}

    text = with_guards('grammar g\nterminal w = else\nrule S -> ("x" | "y" | w)*\n', examples(note))
    assert attrigram.loads(text).recognize_batch(examples(note, 1000, seed=1)).label_index.min() >= 0
    assert reasons(text, {"symbols": list("abcdefghijklmnopqrst")}) == ["unknown symbols"]


def test_attributes_and_givens():
    text = with_guards(
        "grammar g\ngiven age, plan: id\nterminal t(optional euros, till: id) = any\nrule S -> t*\n"
        "shared { t.symbol ~ categorical({'greet': 0.3, 'order': 0.3, 'pay': 0.3}, other=0.1) }\n",
        examples(account, 200),
    )
    usual = {"symbols": "greet order pay", "euros": [None, 50, 45], "till": ["bar"] * 3, "age": 30, "plan": "gold"}
    changes = {
        "accepted": {},
        "missing euros": {"euros": None},
        "unusual value of euros": {"euros": [None, 5000, 4500]},
        "unknown till": {"till": ["T1", "T2", "T1"]},
        "unusual value of age": {"age": 30 * 12},
        "unknown plan": {"plan": "2"},
    }
    assert reasons(text, *(usual | change for change in changes.values())) == list(changes)
    assert reasons(
        text, usual | {"euros": [None, 0.05, 0.045]}, usual | {"symbols": "greet greet greet", "euros": None}
    ) == [
        "unusual value of euros",
        "accepted",
    ]


def test_signals():
    signal = np.array(examples(wave)[0]["signal"])
    odd = [signal * 1.001, signal * 1000, signal + 32, signal / 1000, signal * 0 + 0.2, np.tile(signal, 5), signal[:9]]
    assert reasons(inferred(wave), *({"signal": each.tolist()} for each in odd)) == [
        "accepted",
        *["unusual level or scale"] * 2,
        *["the signal hardly varies"] * 2,
        *["unusual length"] * 2,
    ]


def test_a_grammar_that_normalises_takes_any_scale():
    text = 'grammar g\ninput signal(normalize="sd")\nterminal t(value) = any\nrule S -> t*\n'
    signal = np.array(examples(wave)[0]["signal"])
    odd = [{"signal": each.tolist()} for each in (signal * 1000 + 5, signal * 0 + 5)]
    assert reasons(with_guards(text, examples(wave)), *odd) == ["accepted", "the signal hardly varies"]


def test_vectors():
    usual = np.array(examples(frames)[0]["c"])
    odd = [{"c": each.tolist()} for each in (usual * [1, 1000], usual * 0 + 1)]
    assert reasons(inferred(frames), *odd) == ["unusual value of c", "c hardly varies"]


def test_strokes():
    (stroke,) = examples(drawing)[0]["strokes"]
    odd = [[(np.array(stroke) * 100).tolist()], [stroke] * 40]
    assert reasons(inferred(drawing), *({"strokes": each} for each in odd)) == [
        "accepted",
        "too many strokes",
    ]


def test_outlines():
    def box(width, height):
        return {"image": np.pad(np.zeros((height, width), np.uint8), 9, constant_values=255)}

    comb = box(40, 30)
    comb["image"][12:-9, 11:-11:4] = comb["image"][12:-9, 12:-11:4] = 255
    text = "grammar g\ninput contour(samples=64, smooth=0.7, relative=True)\ngiven major\n"
    text += "terminal t(pos[2]) = any\nrule S -> t*\n"
    text = with_guards(text, [box(30 + i, 25 + i % 7) for i in range(20)])
    module = attrigram.loads(text)
    found = [module.recognize(**each).reasons for each in (box(52, 30), box(400, 300), comb)]
    assert found == [[], ["unusual size"], ["ragged outline"]]


def test_a_refit_renews_the_guards_but_not_the_authors_rules(tmp_path):
    own = 'reject "mine" when tokens > 1000'
    grammar = write(tmp_path / "g.asg", f"{inferred(frames)}{own}\n")
    scaled = [each | {"c": (np.array(each["c"]) * 30).tolist()} for each in examples(frames, seed=2)]
    assert attrigram.fit(grammar, scaled).text.count("reject") == inferred(frames).count("reject") + 1
    text = attrigram.fit(grammar, scaled, refit=True).text
    assert own in text
    assert reasons(text, {"c": scaled[0]["c"]}, {"c": examples(frames)[0]["c"]}) == ["accepted", "c hardly varies"]


@pytest.mark.parametrize("count", [10, 50, 1000])
@pytest.mark.parametrize("draw", ["lognormal", "exponential", "uniform", "pareto"])
def test_a_new_value_seldom_passes_the_bounds(draw, count):
    chance = np.random.default_rng(0)
    values = (
        (lambda size: chance.pareto(2, size)) if draw == "pareto" else lambda size: getattr(chance, draw)(size=size)
    )
    new, seen = values(5000), values((100, count))
    passed = [((new < bounds.ratio_below(each, 2)) | (new > bounds.ratio_above(each, 2))).mean() for each in seen]
    assert np.mean(passed) < (0.004 if count == 10 else 0.002)


def test_ids_are_known_in_any_spelling(tmp_path):
    def member(chance, label):
        return {"symbols": "ab", "plan": "gold" if label == "x" else "7", "till": [chance.choice(["bar", "shop"])] * 2}

    text = "grammar g\nspelling loose\ngiven plan: id\nterminal t(till: id) = any\nrule S -> t*\n"
    text += "class x { plan ~ categorical({'gold': 0.8, '7': 0.1}, other=0.1) }\n"
    text += "class y { plan ~ categorical({'gold': 0.1, '7': 0.8}, other=0.1) }\n"
    grammar = write(tmp_path / "g.asg", with_guards(text, examples(member)))
    shouted = [each | {"plan": each["plan"].upper()} for each in examples(member)]
    records = [{"symbols": "ab", "plan": plan, "till": ["Bar", "SHOP"]} for plan in ("Gold", 7, "7.0", "tin")]
    for text in grammar.read_text(), attrigram.fit(grammar, shouted, refit=True).text:
        assert reasons(text, *records) == ["accepted"] * 3 + ["unknown plan"]


def test_noise_of_the_usual_size():
    def swell(chance, label):
        phase = chance.uniform(0, 1)
        return {"signal": [math.sin(t / (12 if label == "x" else 20) + phase) for t in range(100)]}

    noise = np.random.default_rng(0).normal(0.2, 0.7, 100).tolist()
    usual = swell(random.Random(1), "x")
    assert reasons(inferred(swell), usual, {"signal": noise}) == ["accepted", "the signal is too rough"]
