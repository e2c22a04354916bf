import math
import random

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM

import attrigram


def hmm_text(model):
    states = range(model.n_components)
    lines = ["grammar hmm", *(f"terminal e{i}(x[2]) = any" for i in states), "rule S"]
    lines += [f"-> Q{i} [{model.startprob_[i]}]" for i in states]
    for i in states:
        lines += [f"rule Q{i} -> e{i} [0.5]", *(f"-> e{i} Q{j} [{model.transmat_[i, j] / 2}]" for j in states)]
        lines.append(f"shared {{ e{i}.x ~ normal(mean={model.means_[i].tolist()}, cov={model.covars_[i].tolist()}) }}")
    return "\n".join(lines)


@pytest.mark.parametrize("shape, spread", [("full", 1), ("full", 0.02), ("chain", 1), ("chain", 0.02), ("band", 0.05)])
def test_it_agrees_with_hmmlearn(shape, spread):
    """Narrow states make scaled arithmetic lose paths that matter later."""
    rng, size = np.random.default_rng(0), 7
    ones = np.ones((size, size))
    allowed = {"full": ones, "chain": np.triu(np.tril(ones, 1)), "band": np.triu(np.tril(ones, 4))}[shape]
    model = GaussianHMM(size, covariance_type="full")
    model.n_features = 2
    model.startprob_, model.transmat_ = allowed[0] / allowed[0].sum(), allowed * rng.uniform(0.2, 1, (size, size))
    model.transmat_ /= model.transmat_.sum(axis=1, keepdims=True)
    model.means_, model.covars_ = rng.normal(size=(size, 2)), [spread**2 * np.array([[1, 0.4], [0.4, 2]])] * size
    module = attrigram.loads(hmm_text(model), engine="trellis")
    sequences = [model.means_[rng.integers(size, size=length)] + 0.01 for length in rng.integers(1, 40, 60)]
    expected = [model.score(x) + len(x) * math.log(0.5) for x in sequences]
    batch = module.recognize_arrays(None, np.cumsum([0, *map(len, sequences)]), x=np.concatenate(sequences))
    np.testing.assert_allclose(batch.log_likelihood[:, 0], expected, rtol=1e-10)
    leaves = [node.name for node in module.recognize(x=sequences[0]).tree.walk() if not node.children]
    assert leaves == [f"e{state}" for state in model.predict(sequences[0])]


@pytest.mark.parametrize("limit", ["", "; limit 2", "; limit 3"])
def test_large_batches_with_errors_agree_with_the_forest(limit):
    """With a limit, a large batch reads several tokens in a step."""
    text = f"""grammar g
        terminal a, b, c
        rule S -> (a b+ c | a c)+
        class one {{ errors {{ insert 0.02; delete 0.03; substitute 0.01; insert "c": 0.05{limit} }} }}
        class two {{ repeat S.1.1: 0.2; errors {{ insert 0.1; delete 0.01{limit} }} }}"""
    rng = random.Random(1)
    records = [{"symbols": "".join(rng.choices("aabbbccz", k=rng.randint(0, 7)))} for _ in range(40)]
    batch = attrigram.loads(text, engine="trellis").recognize_batch(records * 100)
    expected = attrigram.loads(text, engine="forest").recognize_batch(records)
    np.testing.assert_allclose(batch.log_likelihood, np.tile(expected.log_likelihood, (100, 1)), rtol=1e-9)
    assert [result.derivations for result in batch[:8]] == [result.derivations for result in expected[:8]]


def test_a_long_pattern_does_not_underflow():
    text = "grammar g\nterminal s(v) = any\nrule S(n) -> x:s+ y:s+ { n = count(x) }\nshared { s.v ~ normal(0, 1) }"
    size = 20_000
    result = attrigram.loads(text).recognize(v=[3.0] * size)
    each = math.log(0.5) - 4.5 - math.log(math.tau) / 2
    assert result.log_likelihood["g"] == pytest.approx(size * each + math.log(size - 1), rel=1e-12)
    assert (result.attributes, result.derivations) == ({"n": 1}, size - 1)


def test_edits_are_reported():
    module = attrigram.loads(
        "grammar g\nterminal a, b, c\nrule S -> a b c\nerrors { insert 0.1; delete 0.1; substitute 0.1 }"
    )
    assert module.ENGINES == {"g": "trellis"}
    assert module.recognize("abc").edits == []
    assert module.recognize("ac").edits == [{"edit": "delete", "position": 1, "found": None, "expected": "b"}]
    assert module.recognize("azc").edits == [{"edit": "substitute", "position": 1, "found": "z", "expected": "b"}]
    assert module.recognize("abcz").edits == [{"edit": "insert", "position": 3, "found": "z", "expected": None}]


@pytest.mark.parametrize("sd", [3, 0.3, 0.01])
@pytest.mark.parametrize("errors", ["", "errors { insert 1e-9; delete 0.1; limit 2; x ~ normal(0, 5) }"])
def test_one_long_pattern_scores_as_in_a_batch(sd, errors):
    module = attrigram.loads(
        f"""grammar g
        terminal low(x) = any; terminal high(x) = any
        rule S -> (low | high)+ high
        {errors}
        class near {{ low.x ~ normal(0, {sd}); high.x ~ normal(1, {sd}) }}
        class far {{ low.x ~ normal(0, 1); high.x ~ normal(9, 1); rule S.1.1: 1 1e-12, 2 1 }}"""
    )
    records = [{"x": np.random.default_rng(size).normal(size=size).tolist()} for size in (0, 2, 63, 64, 65, 300)]
    alone = [module.recognize_batch([record]).log_likelihood[0] for record in records]
    np.testing.assert_allclose(alone, module.recognize_batch(records).log_likelihood, rtol=1e-10)


def templates_text(rng, errors, density):
    """Twenty chains of 2 to 24 slots: too many cells for one group."""
    lines = ["grammar templates", "terminal slot[24](x) = any", "rule From[k in 24] -> slot[k] @last"]
    lines[2:2] = ["rule Pattern -> From[0]"]
    lines += ["-> slot[k] From[j] @more for j in [k + 1] if j < 24", errors]
    for number, size in enumerate(rng.integers(2, 25, 20)):
        lines += [f"class c{number} {{", f"rule From[k]: more[k + 1] 0.9, last 0.1 for k in {size - 1}"]
        lines += [f"rule From[{size - 1}]: last 1"]
        lines += [f"slot[{k}].x ~ {density.format(rng.uniform(-2, 2))}" for k in range(size)] + ["}"]
    return "\n".join(lines)


@pytest.mark.parametrize(
    "errors, density",
    [
        ("", "student(3, {:.2f}, 1)"),
        ("errors { insert 0.02; delete 0.001; x ~ normal(0, 2) }", "normal({:.2f}, 0.5)"),
        ("errors { insert 0.02; delete 0.001; x ~ normal(0, 0.1) }", "normal({:.2f}, 0.03)"),
    ],
)
def test_groups_of_classes_agree_with_the_whole_trellis_and_the_forest(errors, density):
    rng = np.random.default_rng(0)
    text = templates_text(rng, errors, density)
    module, forest = attrigram.loads(text, engine="trellis"), attrigram.loads(text, engine="forest")
    records = [{"x": rng.uniform(-2, 2, size).tolist()} for size in [3, *rng.integers(0, 25, 30)]]
    scores = module.recognize_batch(records).log_likelihood
    assert len(module.MODEL.engines[0].groups) > 1
    np.testing.assert_allclose(scores[:20], module.recognize_batch(records[:20]).log_likelihood, rtol=1e-10)
    np.testing.assert_allclose(scores[:1], forest.recognize_batch(records[:1]).log_likelihood, rtol=1e-10)
