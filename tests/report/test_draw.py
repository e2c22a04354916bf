"""`draw`: that the pictures say what the model does, and that the grammar's Python stays unrun."""

import itertools
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import attrigram
from attrigram.files import source_of
from attrigram.pipeline import compile_sources
from attrigram.report.draw.automaton import automaton
from attrigram.report.draw.observations import Observations, observe
from attrigram.report.draw.planes import discriminants, regions
from attrigram.report.draw.subject import of_compilation
from attrigram.report.draw.views import views
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, jsonl, run, write


def subject_of(text):
    subject = of_compilation(compile_sources([source_of(text, "g.asg")]))
    return subject, subject.grammars[0], subject.classes(subject.grammars[0], ())


def texts(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    "rules",
    [
        "S -> a+ (b | a b)* a?",
        "S -> a -> a T\nrule T -> b -> b U\nrule U -> a",
        "S -> a -> a T -> b T\nrule T -> b S -> b",
        "S -> S a -> b -> ()",
        "S -> a S [0.5] -> b S [0] -> b [0.5]",
    ],
)
def test_the_automaton_accepts_the_grammars_strings(rules):
    subject, grammar, classes = subject_of(f"grammar g\nterminal a, b\nrule {rules}")
    graph = automaton(grammar, classes)
    for string in (each for size in range(6) for each in itertools.product("ab", repeat=size)):
        states = {next(iter(graph.arrows))}
        for symbol in string:
            arrows = [arrow for state in states for arrow in graph.arrows[state].items()]
            states = {target for target, labels in arrows if any(label[0] == symbol for label in labels)}
        assert bool(states & graph.accepting) == (subject.model.recognize(string).status == "accepted"), string


def test_the_authors_states_keep_their_names_and_probabilities():
    _, grammar, classes = subject_of(
        "grammar g\nterminal a\nrule S -> a T [0.9] -> () [0.1]\nrule T -> a S [0.3] -> () [0.7]"
    )
    graph = automaton(grammar, classes)
    named = {graph.names[s]: {graph.names[t]: labels for t, labels in to.items()} for s, to in graph.arrows.items()}
    assert named == {"S": {"T": ["a 0.9"]}, "T": {"S": ["a 0.3"]}}


def test_the_regions_are_the_modules_decisions():
    subject, _, classes = subject_of(CHROMOSOME.read_text())
    found = views(classes, Observations(), {})
    assert [view.name for view in found] == [
        "(left, right) when shape == 1",
        "left when shape == 2",
        "right when shape == 3",
    ]
    points = np.random.default_rng(0).uniform(0, 5, (400, 2))
    decided = [subject.model.recognize("dbabcbab" * 2, length=[x] * 8 + [y] * 8).label for x, y in points.tolist()]
    assert [found[0].laws[k].member.name for k in regions(found[0], np.eye(2), points).argmax(axis=0)] == decided


def test_a_wide_density_is_seen_from_where_the_classes_differ():
    means = [[0] * 40, [0] * 17 + [3] + [0] * 22]
    blocks = "".join(f"class c{i} {{ v ~ normal(mean={mean}, sd={[9] + [1] * 39}) }}\n" for i, mean in enumerate(means))
    _, _, classes = subject_of(f"grammar g\ngiven v[40]\nrule S -> ()\n{blocks}")
    (view,) = views(classes, Observations(), {})
    assert view.names[abs(discriminants(view, np.arange(40))[0]).argmax()] == "v[17]"


WITH_PYTHON = """grammar g
terminal a(x)
rule S(plain, doubled) -> a { plain = a.x; doubled = double(a.x) }
shared { plain ~ normal(0, 1); doubled ~ normal(0, 2) }
```python
open(MARK, "w").close()
def double(x):
    return 2 * x
```
"""


def test_the_grammars_python_is_never_run(tmp_path):
    text = WITH_PYTHON.replace("MARK", repr(str(tmp_path / "ran")))
    grammar, record = write(tmp_path / "g.asg", text), {"symbols": "a", "x": [1.5]}
    attrigram.compile(grammar, output=tmp_path / "g.py")
    for model in grammar, tmp_path / "g.py":
        ran = run("draw", model, "-", "-o", tmp_path / "a.html", "--part", "densities", stdin=jsonl(record))
        assert ran.status == 0 and "never runs a grammar's Python" in ran.err
    module = subject_of(text)[0].model
    points = observe(module, [record], (), 10, has_python=True).points
    assert points["g", "plain"] == [(None, [1.5])] and np.isnan(points["g", "doubled"][0][1])
    assert not (tmp_path / "ran").exists()
    results = run("run", grammar, stdin=jsonl(record)).records
    assert (tmp_path / "ran").exists()
    assert observe(module, results, (), 10, has_python=True).points["g", "doubled"] == [("g", [3.0])]


def test_a_grammar_and_its_module_give_the_same_picture(tmp_path):
    for name, model in ("a.svg", CHROMOSOME), ("b.svg", ROOT / "generated" / "chromosome.py"):
        assert run("draw", model, CHROMOSOME_DATA, "-o", tmp_path / name).status == 0
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert {"Q1", "@first 0 to 0.4", "submedian", "left when shape == 2"} <= set(texts(tmp_path / "a.svg"))


def test_a_png(tmp_path):
    assert run("draw", ROOT / "grammars" / "rna.asg", "-o", tmp_path / "a.png").status == 0
    assert len(Image.open(tmp_path / "a.png").getcolors(100_000)) > 10


def test_an_unfitted_chain_of_400_states_is_drawn_short(tmp_path):
    text = "grammar g\nterminal s[400](x) = any\nrule S -> (s[k]+ for k in 400)\nclass * { s.x ~ normal(?) }"
    ran = run("draw", write(tmp_path / "g.asg", text), "-o", tmp_path / "a.svg")
    assert ran.status == 0 and "still to be fitted" in ran.err
    assert {"397 more", "396 states", "s[399]"} <= set(found := texts(tmp_path / "a.svg")) and len(found) < 30


def test_every_family_of_densities(tmp_path):
    laws = ["lognormal(0, 1)", "gamma(2, 1)", "exponential(1)", "uniform(0, 4)", "student(2, 0, 1)", "vonmises(0, 2)"]
    blocks = "".join(f"class c{i} {{ a.x ~ {law}; a.n ~ poisson({i + 1}) }}\n" for i, law in enumerate(laws))
    grammar = write(tmp_path / "g.asg", f"grammar g\nterminal a(x, n)\nrule S -> a+\n{blocks}")
    record = {"label": "c1", "symbols": "a" * 30, "x": [1.0] * 30, "n": [2] * 30}
    assert run("draw", grammar, "-", "-o", tmp_path / "a.svg", "--part", "densities", stdin=jsonl(record)).status == 0
    assert {"a.x", "a.n", "c5"} <= set(texts(tmp_path / "a.svg"))


@pytest.mark.parametrize(
    ("module", "package"),
    [("railroad", "railroad-diagrams"), ("pygraphviz", "pygraphviz"), ("matplotlib.style", "matplotlib")],
)
def test_a_missing_library_is_named(module, package, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    earlier = write(tmp_path / "a.html", "earlier")
    ran = run("draw", CHROMOSOME, "-o", earlier)
    assert ran.status == 1 and f"pip install {package}" in ran.err and earlier.read_text() == "earlier"
    assert all(name in ran.err for name in ("matplotlib", "pygraphviz", "railroad-diagrams"))


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["-o", "a.pdf"], 2, ".html, .svg or .png"),
        (["-o", "a.png", "--part", "rules"], 2, "not as .png"),
        (["-o", "a.svg", "--class", "medain"], 1, "did you mean `median`?"),
        (["-o", "a.svg", "absent.jsonl"], 1, "absent.jsonl"),
    ],
)
def test_bad_input(options, status, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = run("draw", CHROMOSOME, *options)
    assert ran.status == status and message in ran.err and not list(tmp_path.iterdir())


def test_a_distribution_over_a_count_is_drawn_over_the_counts_in_the_data(tmp_path):
    text = "grammar g\nterminal a\nrule S -> xs:a{2,6}\nshared { repeat S.a.xs ~ poisson(3) }"
    subject, _, _ = subject_of(text)
    observed = observe(subject.model, [{"symbols": "aaa"}, {"symbols": "aaaaa"}], (), 10, False)
    assert observed.counts == {("g", "S.a.xs{2,6}"): [(None, 3), (None, 5)]}
    assert run("draw", write(tmp_path / "g.asg", text), "-o", tmp_path / "g.svg", "--part", "densities").status == 0
    assert "repeat S.a.xs" in texts(tmp_path / "g.svg")


def test_a_most_that_is_still_free_is_not_made_up(tmp_path):
    grammar = write(tmp_path / "g.asg", "grammar g\nterminal a\nrule S -> a{2,?}")
    run("draw", grammar, "-o", tmp_path / "g.svg", "--part", "rules")
    assert "2 or more times" in texts(tmp_path / "g.svg")
    fitted = write(tmp_path / "fitted.asg", grammar.read_text().replace("?", "5"))
    assert "They are not compared" in run("diff", grammar, fitted).out
