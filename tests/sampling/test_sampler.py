"""Samples have the distribution that the grammar gives them. Seeds are fixed, so no test is flaky."""

import math
import statistics
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import attrigram
from attrigram.files import UserError
from attrigram.modules.loading import model_in
from attrigram.sampling import sampler
from attrigram.sampling.sampler import Sampler
from tests.terminal import CHROMOSOME, ROOT, run, write

UNLIKELY = 1e-3


def sample(text, count=2000, **options):
    module = attrigram.loads(f"grammar g\n{text}")
    return module, list(Sampler(model_in(module), seed=1, **options).records(count))


def assert_follows(values, distribution):
    assert stats.kstest(values, distribution.cdf).pvalue > UNLIKELY


def assert_shares(values, shares):
    counts = Counter(values)
    assert set(counts) <= set(shares)
    expected = np.array(list(shares.values())) / sum(shares.values()) * counts.total()
    assert stats.chisquare([counts[key] for key in shares], expected).pvalue > UNLIKELY


def assert_possible(module, records):
    for record, result in zip(records, module.recognize_batch(records)):
        assert result.log_likelihood[record["label"]] is not None, (record, result.message)


@pytest.mark.parametrize(
    ("written", "distribution"),
    [
        ("normal(3, 2)", stats.norm(3, 2)),
        ("normal(mean=3, weight=4)", stats.norm(3, 0.5)),
        ("normal(3, 2) power 0.1", stats.norm(3, 2)),
        ("lognormal(1, 0.5)", stats.lognorm(0.5, scale=math.e)),
        ("gamma(0.7, 3)", stats.gamma(0.7, scale=3)),
        ("exponential(2)", stats.expon(scale=2)),
        ("uniform(-1, 4)", stats.uniform(-1, 5)),
        ("student(3, 1, 2)", stats.t(3, 1, 2)),
        ("vonmises(0, 2)", stats.vonmises(2)),
        ("0.25 * uniform(0, 1) + 0.75 * uniform(1, 4)", stats.uniform(0, 4)),
    ],
)
def test_every_continuous_family(written, distribution):
    _, records = sample(f"terminal b(v)\nrule S -> b\nshared {{ b.v ~ {written} }}")
    assert_follows([record["v"][0] for record in records], distribution)


def test_discrete_families_and_conditions():
    module, records = sample("""
        terminal base(n, kind: id, v) = "A" | "C" | "G"
        rule S -> base
        shared {
          base.v ~ normal(100, 1) when kind == 2 and symbol == "A"
          base.symbol ~ categorical({"A": 0.6}, other=0.2)
          base.kind ~ categorical({1: 0.3, 2: 0.7})
          base.n ~ poisson(0.5)
        }""")
    assert_shares([r["symbols"][0] for r in records], {"A": 0.6, "C": 0.2, "G": 0.2})
    assert_shares([r["kind"][0] for r in records], {1: 0.3, 2: 0.7})
    assert_shares([min(r["n"][0], 2) for r in records], {0: 0.6065, 1: 0.3033, 2: 0.0902})
    assert all((r["v"][0] > 50) == (r["kind"] == [2] and r["symbols"] == ["A"]) for r in records)
    assert_possible(module, records[:100])


def test_vectors_and_givens_keep_their_covariance():
    cov = [[1, 0.5, 0], [0.5, 2, -0.7], [0, -0.7, 1]]
    module, records = sample(f"""
        given age, site: id
        terminal p(at[2], z) = any
        rule S -> p
        shared {{
          p.(at, z) ~ normal(mean=[1, 2, 3], cov={cov})
          age ~ normal(70, 5) when site == "north"
          site ~ categorical({{"north": 0.4, "south": 0.6}})
        }}""")
    points = np.array([[*record["at"][0], *record["z"]] for record in records])
    assert points.mean(axis=0) == pytest.approx([1, 2, 3], abs=0.1)
    assert np.cov(points.T) == pytest.approx(np.array(cov), abs=0.2)
    assert_shares([record["site"] for record in records], {"north": 0.4, "south": 0.6})
    assert_follows([record["age"] for record in records if record["site"] == "north"], stats.norm(70, 5))
    assert "symbols" not in records[0]
    assert_possible(module, records[:100])


@pytest.mark.parametrize(
    "text",
    [
        'rule S -> xs:"a"* ("b" [0.2] | "c" S [0.8]) "a"?\nshared { repeat S.1.xs: 0.3 }',
        'rule S -> S S [0.3] -> "a" [0.4] -> "b" [0.3]',
        'cyclic\nrule S -> "a" "b"+ -> "a" "a" "c"',
        'rule S -> "a" "b"?\nerrors { insert 0.1; delete 0.2; substitute 0.15; substitute "a" as "b": 0.3 }',
        'cyclic\nrule S -> "a" "b" "b"\nerrors { insert 0.2; delete 0.2; limit 1 }',
        'rule S -> xs:"a"* ys:"b"* where count(xs) != count(ys)',
        'rule S(n: id) -> xs:("a" | "b")* { n = count(xs) }\nshared { n ~ poisson(2) }',
        'rule S -> A+\nrule A(n) -> xs:"a"+ "b" { n = count(xs) }\nshared { A.n ~ normal(2, 0.6) }',
    ],
    ids=["repeats", "ambiguous", "cyclic", "errors", "limit", "guard", "root density", "node density"],
)
def test_strings_come_in_proportion_to_their_likelihood(text):
    module, records = sample(text, 3000)
    strings = ["".join(record["symbols"]) for record in records]
    common = [string for string, count in Counter(strings).items() if count >= 25]
    likelihoods = {string: math.exp(module.recognize(string).log_likelihood["g"]) for string in common}
    assert len(common) >= 4
    assert_shares([string for string in strings if string in likelihoods], likelihoods)


def test_the_chromosome_example():
    module = attrigram.load(CHROMOSOME)
    records = list(Sampler(model_in(module), seed=1).records(2000))
    assert_shares([record["label"] for record in records], {"median": 0.4, "submedian": 0.3, "acrocentric": 0.3})
    roots = {name: [] for name in module.CLASSES}
    for record in records:
        roots[record["label"]].append(module.recognize(record["symbols"], length=record["length"]).attributes)
    left, right = ([root[side] for root in roots["median"]] for side in ("left", "right"))
    assert_follows(left, stats.norm(2.5, 0.5))
    assert statistics.correlation(left, right) == pytest.approx(0.6, abs=0.07)
    assert_shares([root["shape"] for root in roots["acrocentric"]], {1: 0.2, 2: 0.4, 3: 0.4})
    assert_follows([root["right"] for root in roots["acrocentric"] if root["shape"] == 3], stats.norm(4.5, 0.4))


@pytest.mark.parametrize(
    "rule",
    [
        "xs:b+ { u = sum(xs.v) }",
        "x:b y:b { u = hypot(x.v, y.v) }",
        "x:b y:b { u = x.v / y.v }",
        "x:b xs:b+ y:b { u = max(xs.v) - log(y.v) }",
        "x:b y:b { u = cube(x.v) - y.v }\n```python\ndef cube(x):\n    return x**3\n```",
    ],
)
def test_a_derived_attribute_is_inverted(rule):
    module, records = sample(f"terminal b(v)\nrule S(u) -> {rule}\nshared {{ u ~ gamma(4, 3) }}", 400)
    assert_follows([result.attributes["u"] for result in module.recognize_batch(records)], stats.gamma(4, scale=3))


def test_a_derived_id_gets_its_shares():
    module, records = sample("""
        terminal b(v)
        rule S(size: id) -> b { size = "big" if b.v > 250 else "small" }
        shared { size ~ categorical({"big": 0.3, "small": 0.7}) }""")
    assert_shares([r.attributes["size"] for r in module.recognize_batch(records)], {"big": 0.3, "small": 0.7})


@pytest.mark.parametrize("inner", ["b.v", "A.v"])
def test_two_densities_on_one_value_multiply(inner):
    text = f"terminal b(v)\nrule S(v) -> A\nrule A(v) -> b\nshared {{ {inner} ~ normal(0, 1); v ~ normal(2, 1) }}"
    _, records = sample(text, 500)
    assert_follows([record["v"][0] for record in records], stats.norm(1, math.sqrt(0.5)))


def test_a_guard_truncates_a_density():
    _, records = sample("terminal b(v)\nrule S -> b where b.v > 1\nshared { b.v ~ normal(0, 1) }", 500)
    assert_follows([record["v"][0] for record in records], stats.truncnorm(1, math.inf))


def test_guards_on_values_that_nothing_scores_are_met():
    text = 'terminal b(v, tag: id)\nrule S -> x:b y:b where x.v > 500 and y.tag == "end"'
    assert_possible(*sample(text, 50))


def test_records_are_valid_for_every_grammar_and_edit():
    module, records = sample(
        """terminal a, b(v), rest = else
        rule S -> a b rest
        shared { b.v ~ normal(0, 1) }
        errors { insert 0.2; substitute 0.2; v ~ normal(9, 1) }
        grammar h
        given weight
        terminal a(w[2]), x = any
        rule S -> a x""",
        200,
    )
    assert_possible(module, records)


@pytest.mark.parametrize("name", ["chromosome_runs", "cpg_bigram", "pump_hmm", "rna", "traffic_fines"])
def test_the_examples_recognize_their_own_samples(name):
    module = attrigram.load(ROOT / "grammars" / f"{name}.asg")
    assert_possible(module, list(Sampler(model_in(module), seed=1).records(10)))


def test_only_derivations_that_end_are_drawn():
    _, records = sample('rule S -> S S [0.6] -> "a" [0.4]')
    assert_shares([min(len(record["symbols"]), 3) for record in records], {1: 0.6, 2: 0.144, 3: 0.256})


def test_a_critical_grammar_is_cut_off_with_a_warning(tmp_path):
    grammar = write(tmp_path / "g.asg", 'grammar g\nrule S -> S S [0.5] -> "a" [0.5]')
    ran = run("sample", grammar, "-n", 200, "--seed", 1, "--max-tokens", 50)
    assert ran.status == 0 and max(len(record["symbols"]) for record in ran.records) <= 50
    assert "--max-tokens" in ran.err


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('rule S -> "a"*\nshared { repeat S.1.1: 1 }', "no derivation ends"),
        ("terminal b(v)\nrule S -> b where b.v > 9\nshared { b.v ~ normal(0, 1) }", "the guard `where b.v > 9`"),
        ("terminal b(v)\nrule S(u) -> b { u = abs(b.v) }\nshared { u ~ uniform(-2, -1) }", "the rules do not reach"),
        ("terminal b(v)\nrule S(v) -> b\nshared { b.v ~ normal(0, 1); v ~ normal(30, 1) }", "the density on `v`"),
        ('rule S -> "a" where f()\n```python\ndef f():\n    return {}[1]\n```', "`f` raised KeyError"),
    ],
)
def test_what_cannot_be_sampled_says_why(text, reason, monkeypatch):
    monkeypatch.setattr(sampler, "MAX_SAMPLE_WORK", 10_000)
    with pytest.raises(UserError, match="class g cannot be sampled") as caught:
        sample(text, 5)
    assert reason in str(caught.value)


def test_measurements_of_the_raw_input_cannot_be_sampled(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_SAMPLE_WORK", 10_000)
    ran = run("sample", ROOT / "grammars" / "wrenches.fitted.asg", "--seed", 1)
    assert ran.status == 1 and "the rules read `points` or `raw`" in ran.err


def test_the_command(tmp_path):
    module = tmp_path / "chromosome.py"
    run("compile", CHROMOSOME, "-o", module)
    first, second = (run("sample", model, "-n", 30, "--seed", 7) for model in (CHROMOSOME, module))
    assert first == second != run("sample", module, "-n", 30, "--seed", 8)
    assert {record["label"] for record in run("sample", module, "--class", "median").records} == {"median"}
    assert "did you mean `median`?" in run("sample", module, "--class", "medain").err
    assert run("sample", module, "-n", 0) == (0, "", "")
    assert run("sample", module, "-n", -1).status == 2
