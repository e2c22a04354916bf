"""The `input` statement, `points(x)` and `raw`, and what they add to a module."""

import subprocess
import sys

import pytest

import attrigram
from attrigram.diagnostics import GrammarError
from attrigram.files import source_of
from attrigram.model.steps import STEPS
from attrigram.pipeline import compile_sources
from tests.front_ends.drawings import SAMPLES, heartbeat
from tests.front_ends.helpers import front, true_wrenches
from tests.front_ends.test_sequences import PEN, WAVE

ANY = "\nterminal t = any\nrule S -> t+"
FAULTS = [
    ("input contor()" + ANY, "contor", "did you mean `contour`?"),
    ("input runs(value, [0])" + ANY, "runs", "is not a source"),
    ("input signal() -> strokes()" + ANY, "strokes", "is not a stage"),
    ("input signal\nrule S(n) -> 'a' { n = raw[0] }", "", "expected `(`"),
    ("input signal(smoth=1)" + ANY, "smoth", "did you mean `smooth`?"),
    ("input signal(2)" + ANY, "2", "needs a name"),
    ("input signal(step=1, step=2)" + ANY, "step=2", "already given"),
    ("input signal(step=1.5)" + ANY, "1.5", "whole number"),
    ("input signal(smooth=-1)" + ANY, "-1", "from 0 to 1000"),
    ("input signal(normalize=unit)" + ANY, "unit", "none, mean, sd or peak"),
    ("input signal(rate=?)" + ANY, "?", "no values to try"),
    ("input signal(smooth=2 * ?)" + ANY, "?", "cannot fill in"),
    ("input contour(relative=1)" + ANY, "1", "`True` or `False`"),
    ("input contour(step=2, samples=9)" + ANY, "9", "the same thing"),
    ("input contour() -> runs(curvature)" + ANY, "runs(curvature)", "needs `cuts`"),
    ("input contour() -> runs(slope, [0])" + ANY, "slope", "no number called `slope`"),
    ("input contour() -> runs(curvature, [1, 0])" + ANY, "[1, 0]", "rising order"),
    ("input contour() -> runs(curvature, 0)" + ANY, "0", "a list of 1 to"),
    ("input contour() -> runs(curvature, [0], names='abc')" + ANY, "'abc'", "2 bands, but there are 3 names"),
    ("input contour() -> runs(curvature, [0], names=[1, 2])" + ANY, "[1, 2]", "a name for each band"),
    ("input signal()\ninput strokes()" + ANY, "input strokes()", "already given"),
    ("input signal()\nterminal a\nrule S -> a", "a", "have no symbols"),
    ("input signal()\nterminal t(slop) = any\nrule S -> t", "slop", "did you mean `slope`?"),
    ("input contour()\nterminal t(area) = any\nrule S -> t", "area", "given area"),
    ("input strokes()\nterminal t(pos) = any\nrule S -> t", "pos", "pos[2]"),
    ("input strokes()\ngiven aspect: id" + ANY, "aspect", "a number"),
    ("rule S(n) -> 'a' { n = raw[0] }", "raw", "input contour()"),
    ("rule S(n) -> x:'a' { n = points(x)[0][0] }", "points", "input contour()"),
    ("input signal()\nterminal t = any\nrule S(n) -> t { n = points(1) }", "points(1)", "takes a child"),
]
MEASURES = """
grammar measures
input signal(rate=2) -> runs(value, [0], names="du")
cyclic
rule S(up, down, all, most) -> x:"u" y:Down* {
  up = total(points(x)); down = total(points(y)); all = total(points()); most = largest(raw)
}
rule Down -> "d"
```python
def total(points):
    points *= 2  # which must not reach the next call
    return points[:, 1].sum() / 2
def largest(signal):
    return signal.max()
```
"""


def module_text(text):
    return compile_sources([source_of(text, "g.asg")]).text


@pytest.mark.parametrize(("text", "place", "words"), FAULTS)
def test_a_fault_is_reported_once_at_its_place(text, place, words):
    with pytest.raises(GrammarError) as caught:
        attrigram.loads(f"grammar g\n{text}")
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.span.text == place
    assert words in str(diagnostic)


def test_a_symbol_that_no_band_has_is_a_warning():
    text = "grammar g\ninput signal() -> runs(value, [0])\nrule S -> 'a' | 'z'"
    assert [warning.span.text for warning in compile_sources([source_of(text, "g")]).warnings] == ["'z'"]


def test_the_words_of_front_ends_are_still_free_as_names():
    text = "grammar g\nterminal input(raw)\nrule S(points) -> input { points = input.raw }\n"
    module = attrigram.loads(text + "shared {\ninput.raw ~ normal(0, 1)\n}")
    assert module.recognize(["input"], raw=[2]).attributes == {"points": 2}


@pytest.mark.parametrize("name", STEPS)
def test_the_compiler_and_the_runtime_agree_on_parameters(name):
    call = "runs(value, [0])" if name == "runs" else f"{name}()"
    made = front(call).source if STEPS[name].is_source else front(f"signal() -> {call}").stages[0]
    assert list(made._fields) == list(STEPS[name].parameters)
    assert made._field_defaults == {key: STEPS[name].parameters[key].default for key in made._field_defaults}


@pytest.mark.parametrize("signal", [[1, 2, -4, -8], [-4, 1, 2, -8], [2, -4, -8, 1]])
def test_points_and_raw_on_every_engine(signal):
    text = (
        MEASURES
        if signal[0] * signal[-1] < 0
        else MEASURES.replace('x:"u"', "x:Ups").replace("rule Down", 'rule Ups -> "u"+\nrule Down')
    )
    for engine in attrigram.engines(text):
        module = attrigram.loads(text, engine=engine)
        for result in module.recognize(signal=signal), module.recognize_batch([{"signal": signal}] * 120)[7]:
            assert result.attributes == {"up": 3, "down": -12, "all": -9, "most": 2}


@pytest.mark.parametrize("body", ['x:"u" "d"', 'x:"u" "d"+', 'x:"u" Down\nrule Down -> "d" -> "u" Down "d"'])
@pytest.mark.parametrize("peak", ["x.extreme", "points(x)[1][1]"])
def test_deterministic_grammars_have_front_ends_too(body, peak):
    first, _, rest = body.replace('x:"u"', "x:u").partition("\n")
    text = f"""grammar g\ninput signal() -> runs(value, [0], names="du")\nterminal u(extreme)
    rule S(peak) -> {first} {{ peak = {peak} }}\n{rest}"""
    for engine in attrigram.engines(text):
        module = attrigram.loads(text, engine=engine)
        for result in module.recognize(signal=[1, 5, -1]), module.recognize_batch([{"signal": [1, 5, -1]}] * 400)[9]:
            assert result.attributes == {"peak": 5}


def test_without_a_raw_input_they_are_undefined():
    module = attrigram.loads(MEASURES)
    assert set(module.recognize("ud").attributes.values()) == {None}
    listed = module.recognize("ud", token_points=[[[0, 1], [1, 2]], [[2, -4]]])
    assert listed.attributes == {"up": 3, "down": -4, "all": -1, "most": None}
    with pytest.raises(ValueError, match="token_points"):
        module.recognize("ud", token_points=[[[0, 1]]])


def test_grammars_may_have_different_front_ends():
    other = WAVE.replace("grammar wave", "grammar other").replace("step=2", "step=3").replace("class ", "class other_")
    both, records = attrigram.loads(WAVE + other), [heartbeat("N"), heartbeat("V")]
    for record, result in zip(records, both.recognize_batch(records)):
        alone = [attrigram.loads(text).recognize(**record).log_likelihood for text in (WAVE, other)]
        assert result.log_likelihood == pytest.approx(alone[0] | alone[1])
        assert both.recognize(**record).log_likelihood == pytest.approx(alone[0] | alone[1])


def test_a_module_holds_only_its_own_front_end():
    assert "class Front" not in module_text("grammar g\nrule S -> 'a'+")
    text = module_text(PEN)
    assert "Needs Python 3.11, numpy." in text
    assert not any(
        word in text for word in ("PIL", "contourpy", "class Signal", "class Runs", "class Cloud", "recognize_objects")
    )


def run_with_only(libraries, module, data):
    script = f"""
import runpy, sys
allowed = {{*sys.stdlib_module_names, *{libraries}, "runtime"}}
class Only:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in allowed and "_sysconfig" not in name:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Only())
sys.path.insert(0, {str(module.parent)!r})
sys.argv = [{str(module)!r}, {str(data)!r}]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_a_module_runs_with_the_libraries_in_its_header_and_names_one_that_is_missing(tmp_path):
    (module := tmp_path / "wrenches.py").write_text(module_text(true_wrenches()))
    assert "Needs Python 3.11, numpy, contourpy and pillow." in module.read_text()
    done = run_with_only(["numpy", "contourpy", "PIL"], module, SAMPLES / "wrenches.jsonl")
    assert (done.returncode, done.stdout.count('"accepted"')) == (0, 4)
    done = run_with_only(["numpy", "contourpy"], module, SAMPLES / "wrenches.jsonl")
    assert done.stderr == "error: images need the package pillow: run `pip install pillow`\n"
