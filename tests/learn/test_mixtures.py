"""A mixture of unlike parts is fitted as well as its true numbers, in whatever order the parts are written."""

from itertools import permutations

import numpy as np
import pytest

import attrigram
from tests.learn.helpers import fit

HEAD = "grammar g\nterminal t(x)\nrule S -> t+\nshared { repeat S.t.t: 0.9 }\n"
DRAWS = {
    "normal": lambda rng, *a: rng.normal(*a),
    "lognormal": lambda rng, *a: rng.lognormal(*a),
    "gamma": lambda rng, *a: rng.gamma(*a),
    "exponential": lambda rng, *a: rng.exponential(*a),
    "uniform": lambda rng, *a: rng.uniform(*a),
    "student": lambda rng, df, loc, scale: loc + scale * rng.standard_t(df),
}


def records_of(label, parts):
    rng = np.random.default_rng(1)
    drawn = rng.choice(len(parts), 400, p=[weight for weight, _, _ in parts])
    values = [round(DRAWS[parts[i][1]](rng, *parts[i][2]), 4) for i in drawn]
    return [{"label": label, "symbols": "t" * 10, "x": values[i : i + 10]} for i in range(0, 400, 10)]


def total(text, records):
    module = attrigram.loads(text)
    return sum(module.recognize(each["symbols"], x=each["x"]).log_likelihood[each["label"]] for each in records)


def true_total(parts, records):
    density = " + ".join(f"{weight} * {family}({', '.join(map(str, numbers))})" for weight, family, numbers in parts)
    return total(f"{HEAD}class {records[0]['label']} {{ t.x ~ {density} }}", records)


@pytest.mark.parametrize(
    "parts",
    [
        [(0.5, "lognormal", (3, 0.3)), (0.5, "normal", (0, 1))],
        [(0.7, "exponential", (1,)), (0.3, "normal", (12, 1))],
        [(0.3, "exponential", (40,)), (0.7, "normal", (5, 0.5))],
        [(0.5, "uniform", (10, 20)), (0.5, "normal", (0, 1))],
        [(0.2, "uniform", (-20, 20)), (0.8, "normal", (0, 1))],
        [(0.6, "gamma", (2, 1)), (0.4, "lognormal", (4, 1))],
        [(0.3, "exponential", (1,)), (0.3, "normal", (-8, 1)), (0.4, "gamma", (50, 0.5))],
    ],
    ids=lambda parts: "-".join(family for _, family, _ in parts),
)
def test_the_written_order_does_not_matter(parts):
    records, totals = records_of("a", parts), []
    for order in permutations(parts):
        density = " + ".join(f"? * {family}(?)" for _, family, _ in order)
        totals.append(total(fit(f"{HEAD}class * {{ t.x ~ {density} }}", records, starts=1).text, records))
    assert max(totals) - min(totals) < 0.1
    assert min(totals) > true_total(parts, records) - 10


@pytest.mark.parametrize(
    ("density", "parts"),
    [
        ("? * normal(0, ?) + ? * normal(0, ?)", [(0.8, "normal", (0, 1)), (0.2, "normal", (0, 12))]),
        ("? * normal(?, 5) + ? * normal(?, 0.5)", [(0.5, "normal", (0, 0.5)), (0.5, "normal", (30, 5))]),
        ("mixture(2, uniform(?))", [(0.5, "uniform", (0, 1)), (0.5, "uniform", (8, 10))]),
    ],
)
def test_parts_of_one_family_are_told_apart(density, parts):
    records = records_of("a", parts)
    assert total(fit(f"{HEAD}class * {{ t.x ~ {density} }}", records).text, records) > true_total(parts, records) - 15


@pytest.mark.parametrize(("family", "numbers"), [("uniform", (10, 20)), ("gamma", (40, 0.5))])
def test_a_large_sample_is_tried_in_part(monkeypatch, family, numbers):
    monkeypatch.setattr("attrigram.learn.mixtures._TRIAL_POINTS", 100)
    parts = [(0.5, family, numbers), (0.5, "normal", (0, 1))]
    records = records_of("a", parts)
    text = fit(f"{HEAD}class * {{ t.x ~ ? * normal(?) + ? * {family}(?) }}", records).text
    assert total(text, records) > true_total(parts, records) - 10


def test_each_class_finds_its_own_arrangement():
    truths = {
        "a": [(0.5, "exponential", (1,)), (0.5, "normal", (15, 1))],
        "b": [(0.5, "exponential", (30,)), (0.5, "normal", (-5, 1))],
    }
    records = {label: records_of(label, parts) for label, parts in truths.items()}
    text = fit(f"{HEAD}class * {{ t.x ~ ? * normal(?) + ? * exponential(?) }}", records["a"] + records["b"]).text
    for label, parts in truths.items():
        assert total(text, records[label]) > true_total(parts, records[label]) - 10
