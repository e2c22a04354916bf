"""Each kind of number against its maximum likelihood, and what smoothing does to it."""

import numpy as np
import pytest
from scipy import optimize, stats

import attrigram
from tests.learn.helpers import fit, numbers, parameters, singles

ONE = "grammar g\nterminal a(x)\nrule S -> a\n"
PAIR = "grammar g\nterminal a(x, y)\nrule S -> a\n"


def close(expected, rel=1e-3, abs=1e-3):
    return pytest.approx(expected, rel=rel, abs=abs)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("family", "draw", "best"),
    [
        ("normal", lambda r: r.normal(1e6, 2, 200), lambda x: [x.mean(), x.std()]),
        ("lognormal", lambda r: r.lognormal(1, 0.4, 200), lambda x: [np.log(x).mean(), np.log(x).std()]),
        ("gamma", lambda r: r.gamma(3, 2, 200), lambda x: stats.gamma.fit(x, floc=0)[::2]),
        ("exponential", lambda r: r.exponential(3, 200), lambda x: [x.mean()]),
        ("uniform", lambda r: r.uniform(2, 5, 200), lambda x: [x.min(), x.max()]),
        ("student", lambda r: 1 + 2 * r.standard_t(3, 200), stats.t.fit),
        ("vonmises", lambda r: r.vonmises(3, 4, 200), lambda x: stats.vonmises.fit(x, fscale=1)[1::-1]),
        ("poisson", lambda r: r.poisson(4, 200) * 1.0, lambda x: [x.mean()]),
    ],
)
def test_no_smoothing_gives_the_maximum_likelihood(family, draw, best, rng):
    x = draw(rng)
    fitted = fit(ONE + f"class * {{ a.x ~ {family}(?) }}", singles("c", x=x), smoothing=0)
    assert list(parameters(fitted, "c", "a.x").values()) == close(list(best(x)))
    assert "closed form" in fitted.methods["g"]


@pytest.mark.parametrize(
    "family", ["normal", "lognormal", "gamma", "exponential", "uniform", "student", "vonmises", "poisson"]
)
@pytest.mark.parametrize("smoothing", [0, 1])
@pytest.mark.parametrize("values", [[2.0], [2.0, 2.0, 2.0]])
def test_one_example_or_a_constant_gets_a_floor(family, smoothing, values):
    records = singles("c", x=values)
    fitted = fit(ONE + f"class * {{ a.x ~ {family}(?) }}", records, smoothing=smoothing)
    assert np.isfinite(attrigram.loads(fitted.text).recognize_batch(records).log_likelihood).all()
    assert ("a floor" in fitted.summary()) == (family not in ("exponential", "poisson"))


@pytest.mark.parametrize("density", ["normal(?)", "normal(mean=?, sd=?, corr=?)", "mixture(2, normal(?))"])
@pytest.mark.parametrize("smoothing", [0, 1])
def test_proportional_attributes_get_a_floor(density, smoothing, rng):
    x = rng.normal(size=30)
    records = singles("c", x=x, y=3 * x)
    fitted = fit(PAIR + f"class * {{ a.(x, y) ~ {density} }}", records, smoothing=smoothing, iterations=8)
    scores = attrigram.loads(fitted.text).recognize_batch(records).log_likelihood
    assert scores.sum() == pytest.approx(fitted.log_likelihood, abs=0.01 * len(x))
    assert smoothing or "a floor" in fitted.summary()


def test_values_too_large_to_square_are_a_named_error():
    with pytest.raises(attrigram.files.UserError, match="a.x"):
        fit(ONE + "class * { a.x ~ normal(?) }", singles("c", x=[1e300, -1e300, 0.0]))


def test_covariances_in_every_spelling(rng):
    points = rng.multivariate_normal([1, 2], [[4, 1], [1, 1]], 300)
    records, cov = singles("c", x=points[:, 0], y=points[:, 1]), np.cov(points.T, bias=True)

    def fitted(density):
        return parameters(fit(PAIR + f"class * {{ a.(x, y) ~ {density} }}", records, smoothing=0), "c", "a.(x, y)")

    assert np.array(fitted("normal(?)")["cov"]) == close(cov)
    assert fitted("normal(mean=?, sd=?)")["sd"] == close(points.std(axis=0))
    assert fitted("normal(mean=?, weight=?)")["weight"] == close(1 / points.var(axis=0))
    assert fitted("normal(mean=?, sd=?, corr=?)")["corr"] == close(np.corrcoef(points.T)[0, 1])

    def loss(free):
        return (
            -stats.multivariate_normal(
                [free[0], 0], [[9, 3 * free[1] * free[2]], [3 * free[1] * free[2], free[1] ** 2]]
            )
            .logpdf(points)
            .sum()
        )

    best = optimize.minimize(loss, [0, 2, 0], bounds=[(-9, 9), (0.5, 9), (-0.95, 0.95)]).x
    found = fitted("normal(mean=[?, 0], sd=[3, ?], corr=?)")
    assert [*found["mean"], *found["sd"], found["corr"]] == close([best[0], 0, 3, best[1], best[2]], abs=3e-3)


def test_missing_values_are_marginalised(rng):
    x = rng.normal(size=400)
    y = x + rng.normal(0, 0.3, 400)
    records = singles("c", x=x, y=[None if a > 0 else b for a, b in zip(x, y)])
    text = PAIR.replace("y)", "optional y)") + "class * { a.(x, y) ~ normal(?) }"
    slope, base = np.polyfit(x[x <= 0], y[x <= 0], 1)
    assert parameters(fit(text, records, smoothing=0), "c", "a.(x, y)")["mean"][1] == close(
        base + slope * x.mean(), abs=0.01
    )


@pytest.mark.parametrize("density", ["normal(?, ?shared)", "lognormal(?, ?shared)", "gamma(?shared, ?)"])
def test_a_shared_parameter_is_one_number(density, rng):
    first, second = rng.gamma(9, 1, 60), rng.gamma(3, 9, 20)
    fitted = fit(ONE + f"class * {{ a.x ~ {density} }}", singles("p", x=first) + singles("q", x=second), smoothing=0)
    p, q = (list(parameters(fitted, name, "a.x").values()) for name in "pq")
    assert sum(a == b for a, b in zip(p, q)) == 1
    if density.startswith("normal"):
        assert p[1] == close(np.sqrt((60 * first.var() + 20 * second.var()) / 80))


def test_a_shared_covariance_is_the_pooled_one(rng):
    p, q = rng.normal(0, 1, (40, 2)), rng.normal(5, 2, (20, 2))
    records = singles("p", x=p[:, 0], y=p[:, 1]) + singles("q", x=q[:, 0], y=q[:, 1])
    fitted = fit(PAIR + "class * { a.(x, y) ~ normal(mean=?, cov=?shared) }", records, smoothing=0)
    pooled = (40 * np.cov(p.T, bias=True) + 20 * np.cov(q.T, bias=True)) / 60
    assert [np.array(parameters(fitted, name, "a.(x, y)")["cov"]) for name in "pq"] == [close(pooled)] * 2


def test_smoothing_lends_a_small_class_the_pooled_spread(rng):
    records = singles("many", x=rng.normal(0, 2, 200)) + singles("few", x=[1000.0, 1000.01])
    found = parameters(fit(ONE + "class * { a.x ~ normal(?) }", records), "few", "a.x")
    assert found["mean"] == close(1000.005) and 1 < found["sd"] < 2


def test_mixtures_separate(rng):
    records = singles("c", x=np.concatenate([rng.normal(-4, 1, 150), rng.normal(0, 0.5, 250), rng.normal(6, 1, 100)]))
    parts = numbers(fit(ONE + "class * { a.x ~ mixture(3, normal(?)) }", records).text)["c"]["a.x"]
    assert np.array(sorted((p["mean"], p["sd"], w) for w, _, p in parts)) == close(
        np.array([[-4, 1, 0.3], [0, 0.5, 0.5], [6, 1, 0.2]]), abs=0.2
    )
    parts = numbers(
        fit(ONE + "class * { a.x ~ ? * normal(?6, ?) + ? * normal(?0, ?) + 0.3 * normal(-4, 1) }", records).text
    )["c"]["a.x"]
    assert [(w, p["mean"]) for w, _, p in parts] == [close((0.2, 6), abs=0.2), close((0.5, 0), abs=0.2), (0.3, -4)]


def test_by_writes_a_density_for_each_value_and_one_for_the_rest():
    text = "grammar g\nterminal a(x, kind: id)\nrule S -> a\nclass * { a.x ~ normal(?, 1) by kind }"
    fitted = fit(text, singles("c", x=[1.0, 3.0, 11.0], kind=[1, 1, 'b"']), smoothing=0)
    assert fitted.text.splitlines()[4:7] == [
        "  a.x ~ normal(2, 1) when kind == 1",
        '  a.x ~ normal(11, 1) when kind == "b\\""',
        '  a.x ~ normal(5, 1) when kind not in [1, "b\\""]',
    ]
    assert attrigram.loads(fitted.text).recognize("a", x=[5.0], kind=[7]).log_likelihood["c"] == close(-0.9189)


def test_by_goes_with_when_and_with_several_ids():
    text = """grammar g
        terminal a(x, i: id, j: id)
        rule S -> a
        class * { a.x ~ normal(?, 1) when i > 0 or j > 5 by (i, j) power 0.5 }"""
    module = attrigram.loads(fit(text, singles("c", x=[1.0, 3.0, 50.0], i=[1, 1, 0], j=[1, 2, 1])).text)
    scores = [
        module.recognize("a", x=[x], i=[i], j=[j]).log_likelihood["c"]
        for x, i, j in [(3.0, 1, 2), (2.0, 2, 2), (9.0, 0, 0)]
    ]
    assert scores == close([-0.4595, -0.4595, 0])


def test_categoricals():
    text = """grammar g
        terminal t = "a" | "b" | "c", w = else
        rule S -> t+ w
        class * { t.symbol ~ categorical(?); w.symbol ~ categorical(?) }"""
    records = [{"symbols": "aabx"}, {"symbols": "ay"}]
    plain, smooth = fit(text, records, smoothing=0), fit(text, records)
    assert parameters(plain, "g", "t.symbol") == {"table": {"a": 0.75, "b": 0.25}}
    assert parameters(smooth, "g", "t.symbol")["table"]["c"] > 0 and "other" not in parameters(smooth, "g", "t.symbol")
    assert [attrigram.loads(each.text).recognize("cz").status for each in (plain, smooth)] == ["no_parse", "accepted"]


def test_priors_rules_and_repeats():
    text = """grammar g
        terminal a, b, c
        rule S -> A xs:c*
        rule A -> a @one -> b @two -> () @none
        class p { prior 0.25; rule A: one ?, two ?, none 0.1 }
        shared { repeat S.1.xs: ? }"""
    strings = {"p": ["ac", "a", "a", "bcc"], "q": ["ccc", "a"], "r": ["b"]}
    records = [{"label": label, "symbols": each} for label in strings for each in strings[label]]
    found = numbers(fit(text, records, smoothing=0).text)
    assert [each["prior"] for each in found.values()] == [0.25, 0.5, 0.25]
    assert found["p"]["rule A"] == {"one": 0.675, "two": 0.225, "none": 0.1}
    assert found["q"]["rule A"] == {"one": 0.5, "two": 0, "none": 0.5}
    assert {each["repeat S.A_c.xs"] for each in found.values()} == {round(6 / 13, 4)}
    tied = numbers(fit(text.replace("repeat S.1.xs: ?", "rule A: ?"), records, smoothing=0).text)
    assert tied["q"]["rule A"] == tied["r"]["rule A"] == {"one": 0.3333, "two": 0.3333, "none": 0.3333}
