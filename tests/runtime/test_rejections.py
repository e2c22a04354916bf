"""Each figure that `reject when` can read, on every engine, for one pattern and in a batch."""

import pytest

import attrigram

GRAMMAR = """grammar g
given limit
terminal b(v)
rule S(u, w) -> x:b xs:b+ { u = x.v; w = sum(xs.v) }
class near { (u, w) ~ normal(mean=[0, 0], sd=[2, 1], corr=0.5) }
class far { (u, w) ~ normal(mean=[50, 50], sd=[2, 1]) }
"""


@pytest.mark.parametrize(
    ("figure", "value"),
    [("distance", 2), ("posterior", 1), ("log_likelihood", -5.7735), ("tokens", 3), ("edits", 0), ("w", -1)],
)
def test_a_figure(figure, value):
    text = f"{GRAMMAR}reject when {figure} > limit"
    records = [{"symbols": "bbb", "v": [2, 0, -1], "limit": value + gap} for gap in (-0.001, 0.001)]
    for engine in attrigram.engines(text):
        module = attrigram.loads(text, engine=engine)
        assert [module.recognize(**record).status for record in records] == ["rejected", "accepted"]
        assert module.recognize_batch(records * 100).label_index.tolist() == [-1, 0] * 100
