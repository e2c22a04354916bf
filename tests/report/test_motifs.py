"""Motifs as spans, and in `explain` and `draw`. All data are synthetic."""

import pytest

import attrigram
from tests.terminal import jsonl, run, write

SIGNAL = """grammar beat
input signal(step=2)
terminal sample(value) = any
rule Beat -> sample*
motif spike = shape(value, [0, 1, 0])  # a <b>narrow</b> peak
motif fall = shape(value, [2, 1], match="values")
measure tall = height(spike)
class low { tall ~ normal(3, 1) }
class high { tall ~ normal(9, 1) }
"""
BEATS = [
    {"label": label, "signal": [x for x in [2, 1, *[0] * wait, height, 0] for _ in "ab"]}
    for label, height in [("low", 3), ("high", 9)]
    for wait in (1, 2, 3)
]
RUNS = """grammar site
terminal base = any
rule S -> base*
motif donor = run(["G", "T"], gap=1)
motif never = run(["X"])
"""


def triples(spans):
    return [(span.start, span.end, span.label) for span in spans]


def assert_batch_agrees(module, records):
    spans = module.recognize_batch(records).spans
    alone = [(i, *each) for i, record in enumerate(records) for each in triples(module.recognize(**record).spans)]
    assert list(zip(spans.row, spans.start, spans.end, spans.label)) == alone


def test_spans_in_samples():
    module = attrigram.loads(SIGNAL)
    fall, spike = module.recognize(signal=BEATS[3]["signal"]).spans
    assert triples([fall, spike]) == [(0, 4, "fall"), (4, 10, "spike")]
    assert spike.attributes == pytest.approx({"misfit": 0, "level": 3, "height": 9}, abs=0.01)
    assert spike.probability == 1
    assert_batch_agrees(module, BEATS)


@pytest.mark.parametrize("more", ["", "parts S\n"])
def test_runs_alone_and_beside_parts(more):
    module = attrigram.loads(RUNS + more)
    result = module.recognize("ACGATC")
    assert result.fields == {"donor": ["GAT"]} | ({"S": ["ACGATC"]} if more else {})
    assert result.spans[-1].attributes == {"misfit": 0}
    assert_batch_agrees(module, [{"symbols": each} for each in ("ACGATC", "", "AA", "XGT")])


def test_a_shape_runs_past_the_end_of_a_loop():
    module = attrigram.loads("grammar g\nterminal t(x) = any\nrule S -> t*\nmotif m = shape(x, [0, 1, 0], closed=True)")
    records = [{"x": [5, 0, 0, 0]}, {"x": [0, 0, 5, 0]}]
    assert triples(module.recognize(**records[0]).spans) == [(3, 6, "m")]
    assert_batch_agrees(module, records)


def test_run_gives_them_on_request(tmp_path):
    arguments = "run", write(tmp_path / "g.asg", SIGNAL), write(tmp_path / "g.jsonl", jsonl(*BEATS))
    assert len(run(*arguments, "--format", "csv").out.splitlines()) == 1 + len(BEATS)
    assert len(run(*arguments, "--format", "csv", "--spans").out.splitlines()) == 1 + 2 * len(BEATS)
    assert [span["label"] for span in run(*arguments, "--spans").records[0]["spans"]] == ["fall", "spike"]


def test_explain_and_draw(tmp_path):
    arguments = write(tmp_path / "g.asg", SIGNAL), write(tmp_path / "g.jsonl", jsonl(*BEATS))
    assert "  spike   ....======  [4:10] misfit=" in run("explain", *arguments).out
    assert run("draw", *arguments, "--part", "motifs", "-o", tmp_path / "g.html").status == 0
    page = (tmp_path / "g.html").read_text()
    assert "spike: a &lt;b&gt;narrow&lt;/b&gt; peak" in page
    assert page.count("high: median misfit") == 2
    assert "<title>spike [8:14]" in page


def test_draw_a_run_without_data(tmp_path):
    run("draw", write(tmp_path / "g.asg", RUNS), "--part", "motifs", "-o", tmp_path / "g.svg")
    assert "with gaps of up to 1" in (tmp_path / "g.svg").read_text()
