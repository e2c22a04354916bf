"""Fitting what a model generates finds the model again, on every engine."""

import re

import numpy as np
import pytest

import attrigram
from tests.learn.helpers import fit, numbers
from tests.terminal import run, write

# `<0.3>` is a number of the true model, which the fit gets as `?`.
MODELS = {
    "finite": """terminal a(x), b(x)
        rule S(total, shape: id) -> p:a q:b { total = p.x + q.x; shape = 1 } -> b { total = b.x; shape = 2 }
        class * { a.x ~ gamma(<3>, <1>) }
        class p { prior <0.3>; rule S: 1 <0.8>, 2 <0.2>; b.x ~ normal(<1>, <0.5>) }
        class q { prior <0.7>; rule S: 1 <0.4>, 2 <0.6>; b.x ~ normal(<2>, <1>) }""",
    "dfa": """terminal a(x), b = "b" | "c"
        rule S -> xs:Item+
        rule Item -> a [<0.3>] -> b [<0.7>]
        shared { repeat S.1.xs: <0.5>; a.x ~ vonmises(<1>, <2>); b.symbol ~ categorical({"b": <0.1>, "c": <0.9>}) }""",
    "lr": """terminal a, b, c(n)
        rule S -> a S b [<0.35>] -> "(" S S ")" [<0.1>] -> c [<0.55>]
        shared { c.n ~ poisson(<1.5>) }""",
    "trellis": """terminal low(x) = any, high(x) = any
        rule S -> low Low [<0.7>] -> high High [<0.3>]
        rule Low -> low Low [<0.5>] -> high High [<0.2>] -> () [<0.3>]
        rule High -> low Low [<0.1>] -> high High [<0.5>] -> () [<0.4>]
        shared { low.x ~ normal(<0>, <1>); high.x ~ normal(<3>, <0.7>) }""",
    "trellis with errors": """terminal a, b, c, d
        rule S -> a b c d [<0.6>] -> d d a [<0.4>]
        errors { insert <0.05>; delete <0.1>; substitute <0.08>; delete c: <0.3> }""",
    "chart": """terminal a, b
        rule S -> S S [<0.15>] -> a S b [<0.15>] -> a [<0.3>] -> a b [<0.1>] -> b [<0.3>]""",
    "forest": """terminal a
        rule S(kind: id) -> x:A y:A { kind = 1 } where x.n + y.n > 0
        rule A(n) -> a [<0.5>] { n = 1 } -> a a [<0.2>] { n = 2 } -> a x:B [<0.3>] { n = x.n }
        rule B(n) -> a a { n = 3 }
        given weight
        shared { weight ~ exponential(<2>) }""",
}


def flattened(value):
    if isinstance(value, dict | list | tuple):
        return [x for each in (value.values() if isinstance(value, dict) else value) for x in flattened(each)]
    return [] if isinstance(value, str) else [value]


@pytest.mark.parametrize("name", MODELS)
def test_sampling_and_fitting_recovers_the_numbers(name, tmp_path):
    true, free = (re.sub(r"<([\d.]+)>", new, f"grammar g\n{MODELS[name]}\n") for new in (r"\1", "?"))
    records = run("sample", write(tmp_path / "g.asg", true), "-n", 20_000, "--seed", 1).records
    fitted = fit(free, records, engine=name.split()[0])
    assert not fitted.skipped
    for expected, found in zip(numbers(true).values(), numbers(fitted.text).values()):
        for key in expected:
            # Four standard errors of the least certain probability, and of the least certain parameter.
            assert flattened(found[key]) == pytest.approx(flattened(expected[key]), abs=0.02, rel=0.06), key


def test_like_variants_each_take_a_kind_of_pattern():
    rng = np.random.default_rng(0)
    shapes = [[0, 2, 4], [4, 2, 0], [0, 4, 0]]
    records = [{"x": rng.normal(np.repeat(shapes[i % 3], rng.integers(2, 6, 3)), 0.4).tolist()} for i in range(45)]
    text = (
        "grammar g\nterminal s[3, 3](x) = any\nrule S -> (s[v, k]+ for k in 3) for v in 3\nclass * { s.x ~ normal(?) }"
    )
    found = numbers(fit(text, records).text)["g"]
    assert sorted([round(found[f"s[{v},{k}].x"][0][2]["mean"]) for k in range(3)] for v in range(3)) == sorted(shapes)


def test_a_cyclic_chain_finds_its_bearings():
    rng = np.random.default_rng(0)
    levels = [0, 6, 2, 4]
    records = [{"x": np.roll(rng.normal(np.repeat(levels, 4), 0.3), rng.integers(16)).tolist()} for _ in range(20)]
    text = "grammar g\ncyclic\nterminal s[4](x) = any\nrule S -> (s[k]+ for k in 4)\nclass * { s.x ~ normal(?) }"
    found = numbers(fit(text, records).text)["g"]
    means = [round(found[f"s[{k}].x"][0][2]["mean"]) for k in range(4)]
    assert means in [levels[k:] + levels[:k] for k in range(4)]


def test_rules_that_differ_only_in_name_separate():
    text = """grammar g
        terminal a, b
        rule S -> X[i] X[j] for i in 2 for j in 2
        rule X[2] -> a -> b"""
    module = attrigram.loads(fit(text, [{"symbols": "ab"}, {"symbols": "ba"}] * 200).text)
    assert np.exp(module.recognize("ab").log_likelihood["g"]) > 0.47


def test_narrow_states_and_long_patterns_do_not_underflow():
    rng = np.random.default_rng(0)
    records = [{"x": rng.normal(np.repeat([0, 1, 0], 150), 0.001).tolist()} for _ in range(3)]
    records[0]["x"][20:25] = [1.0] * 5
    text = "grammar g\nterminal s[3](x) = any\nrule S -> (s[k]+ for k in 3)\nclass * { s.x ~ normal(?, 0.001) }"
    fitted = fit(text, records, smoothing=0)
    total = attrigram.loads(fitted.text).recognize_batch(records).log_likelihood.sum()
    assert fitted.log_likelihood == pytest.approx(total, rel=1e-6)
