"""Each grammar gets the cheapest engine, and all the engines that take it give the same answers."""

import itertools
import math

import numpy as np
import pytest

import attrigram

HEAD = "grammar g\nterminal a(v), b(v), c\n"
SCORED = "\nclass one { u ~ normal(1, 2) }\nclass two { u ~ student(3, 0, 1) }"
CASES = {
    "two strings": ("finite", "rule S(u) -> a b { u = a.v / b.v } -> c { u = 0 }" + SCORED),
    "a finite guard": (
        "finite",
        "rule S(u) -> x:A y:A { u = x.u if y.u > 1 else 3 } where x.u != 2\nrule A(u) -> a { u = a.v } -> c { u = 2 }"
        + SCORED,
    ),
    "finite with inherited values": (
        "finite",
        "rule S(u) -> x:A b { x.h = b.v }\nrule A(u, inherited h) -> a { u = h - a.v } -> () { u = span()[0] }"
        + SCORED,
    ),
    "folds": (
        "dfa",
        "rule S(u) -> xs:a* c ys:b+ { u = std(ys.v) + max(xs.v, default=-1) + first(xs.v, default=0) }" + SCORED,
    ),
    "a repeat in two places": (
        "dfa",
        "rule S(u) -> x:R c y:R { u = x.u - y.u }\nrule R(u) -> xs:a* ys:b? { u = sum(xs.v) + count(ys) }" + SCORED,
    ),
    "a late choice": (
        "dfa",
        "rule S(u) -> xs:A+ c { u = sum(xs.u) } -> xs:B+ b { u = sum(xs.u) }\n"
        "rule A(u) -> a { u = a.v }\nrule B(u) -> a { u = -a.v }" + SCORED,
    ),
    "right recursion": (
        "dfa",
        "rule S(u) -> a t:S { u = a.v - 2 * t.u } -> b t:S { u = t.u * b.v } -> c { u = 1 }" + SCORED,
    ),
    "left recursion": ("dfa", "rule S(u, w) -> t:S a { u = t.w; w = t.u + a.v } -> b { u = 1; w = b.v }" + SCORED),
    "spans": ("dfa", "rule S(u) -> a* x:B c* { u = span(x)[0] + 10 * span(x)[1] }\nrule B -> b+" + SCORED),
    "regular with inherited values": (
        "dfa",
        "rule S(u) -> xs:A+ b { xs.h = b.v; u = sum(xs.u) }\nrule A(u, inherited h) -> a { u = a.v * h }" + SCORED,
    ),
    "inherited from the left": (
        "dfa",
        "rule S(u) -> x:A y:A* c { x.h = 2; y.h = x.u + x.h; u = sum(y.u) - x.h }\n"
        "rule A(u, inherited h) -> x:B b? { u = x.u * h }\nrule B(u, inherited h) -> a { u = a.v + h }" + SCORED,
    ),
    "rejection by attributes": (
        "dfa",
        'rule S(u, w, k: id) -> xs:a+ c { u = sum(xs.v); w = 1 / (u - 3); k = "x" } -> b { u = b.v; w = 0; k = "y" }\n'
        'reject when distance > 2 or w > 1 or k == "y"\nclass one { u ~ normal(1, 2) }\nclass two { u ~ normal(4, 1) }',
    ),
    "finite with rejection": (
        "finite",
        'rule S(u, k: id) -> a c { u = a.v; k = "x" } -> b { u = b.v; k = "y" } -> a b { u = b.v; k = 2 }\n'
        'reject when distance > 0.4 or k == "y"\nclass one { u ~ normal(1, 2) }\nclass two { u ~ normal(4, 1) }',
    ),
    "nesting": ("lr", "rule S(u) -> a t:S b { u = t.u * a.v - b.v } -> c { u = 1 }" + SCORED),
    "nested spans": ("lr", "rule S(u) -> a t:S b { u = t.u + span(t)[1] } -> () { u = span()[0] }" + SCORED),
    "ambiguous and regular": (
        "trellis",
        "rule S(u) -> xs:a* ys:(a | b)* { u = count(xs) }\nshared { a.v ~ normal(0, 1) }",
    ),
    "ties in a repeat": ("trellis", "rule S -> R+\nrule R -> a [0.5] -> a a [0.125] -> b [0.375]"),
    "ambiguous nesting": ("chart", "rule S -> S S -> a S b -> c"),
    "ambiguous with a derived density": ("forest", "rule S(u) -> xs:a* a* { u = sum(xs.v) }" + SCORED),
}


@pytest.mark.parametrize("name", CASES)
def test_engines_agree_on_every_short_string(name):
    cheapest, rules = CASES[name]
    engines = attrigram.engines(HEAD + rules)
    assert engines[0] == cheapest
    strings = ["".join(each) for size in range(6) for each in itertools.product("abc", repeat=size)]
    records = [{"symbols": string, "v": [i % 3 + 0.5 * len(string) for i in range(len(string))]} for string in strings]
    expected = attrigram.loads(HEAD + rules, engine="forest").recognize_batch(records)
    assert (expected.label_index >= 0).any()
    for engine in engines[:-1]:
        module = attrigram.loads(HEAD + rules, engine=engine)
        batch = module.recognize_batch(records)
        np.testing.assert_allclose(batch.log_likelihood, expected.log_likelihood, rtol=1e-11)
        np.testing.assert_array_equal(batch.label_index, expected.label_index)
        for record, wanted in zip(records, expected):
            result = module.recognize(**record)
            assert (result.label, result.derivations) == (wanted.label, wanted.derivations)
            assert wanted.label is None or result.tree.to_dict() == wanted.tree.to_dict()
            assert result.log_likelihood == pytest.approx(wanted.log_likelihood)
            assert result.attributes == pytest.approx(wanted.attributes)
            if wanted.status == "no_parse" and wanted.message.startswith("token"):
                assert result.message == wanted.message


@pytest.mark.parametrize(
    "engine, rules, symbols",
    [
        ("dfa", "rule S(n) -> a t:S { n = t.n + 1 } -> c { n = 0 }", lambda n: "a" * n + "c"),
        ("lr", "rule S(n) -> a t:S b { n = t.n + 1 } -> c { n = 0 }", lambda n: "a" * n + "c" + "b" * n),
    ],
)
def test_deep_patterns(engine, rules, symbols):
    module, depth = attrigram.loads(f"grammar g\nterminal a, b, c\n{rules}"), 200_000
    result = module.recognize(symbols(depth))
    assert {"g": engine} == module.ENGINES
    assert result.attributes == {"n": depth}
    assert result.log_likelihood["g"] == pytest.approx((depth + 1) * math.log(0.5), rel=1e-14)


def test_the_forest_refuses_a_sum_that_does_not_merge():
    module = attrigram.loads(HEAD + "rule S(u) -> x:S y:S { u = sin(x.u) + 2 * y.u } -> a { u = a.v }" + SCORED)
    module._WORK_LIMIT = 100_000
    result = module.recognize("a" * 30, v=[math.sqrt(i) for i in range(30)])
    assert result.status == "too_large" and "derivations best K" in result.message
