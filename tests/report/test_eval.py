"""`attrigram eval`."""

import json
import math

import pytest
from scipy import stats

from attrigram.report.evaluation import wilson_interval
from tests.terminal import jsonl, run, write

GRAMMAR = """grammar g
terminal b(v)
rule S(v) -> b
class low { v ~ normal(0, 1) }
class high { v ~ normal(2, 1) }
reject when posterior < 0.6
"""


def record(label, v, symbols="b"):
    return {"label": label, "symbols": symbols, "v": [v]}


RECORDS = [
    *[record("low", 0)] * 3,
    record("low", 2),
    record("high", 2),
    record("high", 1),
    record("high", 2, "c"),
]


@pytest.fixture
def grammar(tmp_path):
    return write(tmp_path / "g.asg", GRAMMAR)


def test_the_figures(grammar):
    ran = run("eval", grammar, "--json", stdin=jsonl(*RECORDS))
    report, sure = json.loads(ran.out), 1 / (1 + math.exp(-2))
    assert (ran.status, ran.err) == (0, "")
    assert [report[key] for key in ("patterns", "accuracy", "wrong", "unrecognized")] == [7, 4 / 7, 1, 2]
    assert report["causes"] == {"rejected: `reject when posterior < 0.6` holds": 1, "no_parse": 1}
    assert report["confusion"] == {"low": {"low": 3, "high": 1}, "high": {"low": 0, "high": 1}}
    assert report["classes"]["high"] == {"patterns": 3, "precision": 0.5, "recall": 1 / 3, "f1": 0.4, "unrecognized": 2}
    assert report["log_loss"] == pytest.approx(-(4 * math.log(sure) + math.log(1 - sure) + math.log(0.5)) / 6)
    assert report["impossible"] == 1
    assert report["calibration_error"] == pytest.approx(sure - 0.8)
    assert [each["id"] for each in report["mistakes"]] == ["4", "6", "7"]


@pytest.mark.parametrize(("hits", "count"), [(0, 5), (5, 5), (81, 263)])
def test_the_interval_is_wilsons(hits, count):
    assert wilson_interval(hits, count) == pytest.approx(stats.binomtest(hits, count).proportion_ci(method="wilson"))


def test_the_tables(grammar):
    lines = [" ".join(line.split()) for line in run("eval", grammar, stdin=jsonl(*RECORDS)).out.splitlines()]
    assert lines[0] == "accuracy 57.1% (4 of 7); 95% interval 25.0% to 84.2%"
    assert "high 3 50.0% 33.3% 40.0%" in lines
    assert lines[-3:] == ["true \\ given low high (none)", "low 3 1 .", "high . 1 2"]


def test_many_classes_get_a_list_of_confusions(tmp_path):
    classes = "".join(f"class long_name_{i} {{ v ~ normal({i}, 1) }}\n" for i in range(20))
    grammar = write(tmp_path / "g.asg", f"grammar g\nterminal b(v)\nrule S(v) -> b\n{classes}")
    ran = run("eval", grammar, stdin=jsonl(record("long_name_1", 5)))
    assert ran.out.splitlines()[-1].split() == ["long_name_1", "long_name_5", "1"]


def test_a_posterior_that_underflows_has_a_finite_loss(grammar):
    report = json.loads(run("eval", grammar, "--json", stdin=jsonl(record("low", 1001))).out)
    assert report["log_loss"] == pytest.approx(2000)


def test_a_broken_record_counts_and_fails_the_run(grammar):
    ran = run("eval", grammar, "--json", stdin=f"\n{{oops\n{jsonl(record('low', 0))}")
    assert (ran.status, json.loads(ran.out)["accuracy"]) == (1, 0.5)
    assert "<stdin>:2: this is not JSON" in ran.err


def test_missing_and_unknown_labels(grammar):
    ran = run("eval", grammar, "--json", stdin=jsonl(*(record(label, 0) for label in (None, "", "Lo", "low"))))
    assert (ran.status, json.loads(ran.out)["patterns"]) == (0, 2)
    assert "no `label`" in ran.err and "no class 'Lo'" in ran.err
    assert run("eval", grammar, stdin=jsonl(record(None, 0))).err.startswith(
        "error: no record has a `label` to compare"
    )
    assert run("eval", grammar) == (1, "", "error: there are no records\n")


def test_a_number_is_a_label(tmp_path):
    grammar = write(tmp_path / "g.asg", 'grammar g\nrule S -> "a"\nclass "1" { }')
    data = jsonl({"symbols": "a", "label": 1}, {"symbols": "a", "label": "1"})
    assert json.loads(run("eval", grammar, "--json", stdin=data).out)["accuracy"] == 1


UNFITTED = "grammar g\nterminal b(v)\nrule S(v) -> b\nclass * { v ~ normal(?) }\n"


def test_folds_score_each_record_once(tmp_path):
    grammar = write(tmp_path / "g.asg", UNFITTED)
    data = jsonl(*(record(label, centre + i / 10) for label, centre in [("low", 0), ("high", 9)] for i in range(6)))
    data += f"\n{{oops\n{jsonl(record('single', 4))}"
    ran = run("eval", grammar, "--folds", 3, "--json", stdin=data)
    report = json.loads(ran.out)
    assert (ran.status, report["patterns"], report["correct"], len(report["folds"])) == (1, 14, 12, 3)
    # The only example of a class cannot be in the training data of its own fold.
    assert [(each["id"], each["truth"]) for each in report["mistakes"]] == [("13", None), ("14", "single")]
    assert "<stdin>:14: this is not JSON" in ran.err
    assert run("eval", grammar, "--folds", 3, "--json", stdin=data) == ran


def test_folds_that_cannot_be_made(tmp_path):
    grammar = write(tmp_path / "g.asg", UNFITTED)
    assert "not-fitted" in run("eval", grammar, stdin=jsonl(*RECORDS)).err
    assert "but there are 7" in run("eval", grammar, "--folds", 8, stdin=jsonl(*RECORDS)).err
    assert run("eval", grammar, "--folds", 1).status == run("eval", "g.py", "--folds", 2).status == 2
