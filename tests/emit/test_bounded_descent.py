"""A bounded repeat is read by one loop and a check of its count."""

import pytest

import attrigram
from attrigram.files import source_of
from attrigram.pipeline import compile_sources


@pytest.mark.parametrize("bounds", ["{2,4}", "{0,2}", "{3}", "{2,}", "{0,1}"])
def test_the_descent_agrees_with_the_forest(bounds):
    text = f"""grammar g
        terminal a(v), b, end
        rule S(spread) -> ps:Pair{bounds} end+ {{ spread = std(p.v for p in ps if p.v > 1, default=0) }}
        rule Pair(v) -> a b*
        class one {{ repeat S.1.ps: 0.3; repeat Pair.1.b: 0.2; spread ~ normal(0, 1) }}
        class two {{ repeat S.1.ps: 0.8; spread ~ normal(2, 1) }}"""
    assert "runtime.Descent" in compile_sources([source_of(text, "g.asg")]).code.on_runtime("runtime")
    quick, general = attrigram.loads(text), attrigram.loads(text, engine="forest")
    for count in range(6):
        record = {"symbols": ["a", "b"] * count + ["end"], "v": list(range(2 * count + 1))}
        expected = general.recognize(**record)
        assert quick.recognize(**record).log_likelihood == pytest.approx(expected.log_likelihood)
        assert quick.recognize(**record).attributes == pytest.approx(expected.attributes)
