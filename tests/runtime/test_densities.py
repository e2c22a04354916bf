"""Every family against scipy.stats, for one pattern and for columns."""

import math

import numpy as np
import pytest
from scipy import stats

import attrigram

POINTS = [-40.0, -1.5, -1e-3, 0.0, 1e-9, 0.3, 1.0, 2.0, 3.0, 7.25, 60.0, 1e4]
COV = [[2, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 0.5]]


def assert_scores(module, columns, expected):
    """A large batch takes the NumPy path and `recognize` the plain one."""
    records = [{"symbols": "b", **{name: [x] for name, x in zip(columns, row)}} for row in zip(*columns.values())]
    single = [module.recognize(**record).log_likelihood["g"] for record in records]
    # A density that is infinite counts as zero.
    expected = np.where(np.isfinite(expected), expected, -math.inf)
    assert [-math.inf if score is None else score for score in single] == pytest.approx(expected, rel=1e-9)
    assert module.recognize_batch(records * 40).log_likelihood[: len(records), 0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("written", "log_density"),
    [
        ("normal(1, 2.5)", stats.norm(1, 2.5).logpdf),
        ("normal(mean=1, weight=4)", stats.norm(1, 0.5).logpdf),
        ("lognormal(0.5, 0.8)", stats.lognorm(0.8, scale=math.exp(0.5)).logpdf),
        ("gamma(2.5, 3)", stats.gamma(2.5, scale=3).logpdf),
        ("gamma(1, 3)", stats.gamma(1, scale=3).logpdf),
        ("gamma(0.5, 3)", stats.gamma(0.5, scale=3).logpdf),
        ("exponential(2)", stats.expon(scale=2).logpdf),
        ("uniform(-1.5, 3)", stats.uniform(-1.5, 4.5).logpdf),
        ("student(3, 1, 2)", stats.t(3, 1, 2).logpdf),
        ("student(1e6, 1, 2)", stats.t(1e6, 1, 2).logpdf),
        ("vonmises(1, 0)", lambda x: np.full(len(x), -math.log(math.tau))),
        ("vonmises(1, 3)", stats.vonmises(3, 1).logpdf),
        ("vonmises(1, 20000)", stats.vonmises(20000, 1).logpdf),
        ("poisson(2.5)", stats.poisson(2.5).logpmf),
        ("poisson(0)", stats.poisson(0).logpmf),
        (
            "0.3 * normal(0, 1) + 0.7 * exponential(2)",
            lambda x: np.logaddexp(math.log(0.3) + stats.norm.logpdf(x), math.log(0.7) + stats.expon.logpdf(x, 0, 2)),
        ),
        ("normal(1, 2) power 0.25", lambda x: stats.norm(1, 2).logpdf(x) / 4),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.parametrize("scored", ["b.v", "v"])
def test_one_number(written, log_density, scored):
    module = attrigram.loads(f"grammar g\nterminal b(v)\nrule S(v) -> b\nshared {{ {scored} ~ {written} }}")
    assert_scores(module, {"v": POINTS}, log_density(POINTS))


@pytest.mark.parametrize(
    ("names", "spread", "cov"),
    [
        ("xy", "sd=[2, 0.5]", [[4, 0], [0, 0.25]]),
        ("xy", "sd=[2, 0.5], corr=-0.6", [[4, -0.6], [-0.6, 0.25]]),
        ("xyz", "sd=2", 4 * np.eye(3)),
        ("xyz", f"cov={COV}", COV),
    ],
)
def test_joint_normals(names, spread, cov):
    mean, listed = [1, -2, 0.5][: len(names)], ", ".join(names)
    density = f"b.({listed}) ~ normal(mean={mean}, {spread})"
    module = attrigram.loads(f"grammar g\nterminal b({listed})\nrule S -> b\nshared {{ {density} }}")
    points = np.random.default_rng(0).normal(0, 3, (8, len(names)))
    assert_scores(module, dict(zip(names, points.T.tolist())), stats.multivariate_normal(mean, cov).logpdf(points))


def test_a_missing_number_is_marginalised():
    density = f"b.(x, y, z) ~ normal(mean=[1, -2, 0.5], cov={COV})"
    module = attrigram.loads(f"grammar g\nterminal b(x, optional y, z)\nrule S -> b\nshared {{ {density} }}")
    marginal = stats.multivariate_normal([1, 0.5], [[2, -0.3], [-0.3, 0.5]])
    assert_scores(module, {"x": [0, 4, 1], "z": [1, -1, 1]}, marginal.logpdf([[0, 1], [4, -1], [1, 1]]))


def test_a_categorical_over_two_ids():
    density = 'b.(kind, size) ~ categorical({("x", 1): 0.7, ("y", 2): 0.2}, other=0.05)'
    module = attrigram.loads(f"grammar g\nterminal b(kind: id, size: id)\nrule S -> b\nshared {{ {density} }}")
    assert_scores(module, {"kind": ["x", "y", "x"], "size": [1, 2, 2]}, np.log([0.7, 0.2, 0.05]))
