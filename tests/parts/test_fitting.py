import math
import random
import re

import numpy as np
import pytest

import attrigram
from attrigram.files import source_of
from attrigram.learn.annotations import AnnotationReader
from attrigram.learn.fit import fit_text
from attrigram.learn.random_field import training

TAGGER = """
grammar tagger
parts Name, Place
terminal name(kind: id, size) = any
terminal place(kind: id, size) = any
terminal word(kind: id, size) = any
rule S -> (Name | Place | word)*
rule Name -> name+
rule Place -> place+
class * {
  name.kind ~ categorical(?)
  place.kind ~ categorical(?)
  word.kind ~ categorical(?)
  name.size ~ mixture(2, normal(mean=?, sd=?))
  place.size ~ normal(?)
  word.size ~ gamma(?)
}
"""
RUNS = "grammar runs\nparts Run\nterminal a, b\nrule S -> (Run | a | b)*\nrule Run -> a a+\n"
NESTS = "grammar nests\nparts Pair\nterminal a, b\nrule S -> E S | E\nrule E -> a | b | Pair\nrule Pair -> a S b\n"


def fit(text, records, **options):
    return fit_text([source_of(text, "g.asg")], records, **options)


def tagged(count, seed=0):
    rng = random.Random(seed)
    kinds = {"Name": "uuvw", "Place": "uvvw", "O": "vwww"}
    sizes = {"Name": 3, "Place": 4, "O": 3.5}
    records = []
    for number in range(count):
        tags = rng.choices(list(kinds), k=rng.randint(2, 4))
        kind = [rng.choice(kinds[tag]) if rng.random() < 0.95 else f"rare{number}" for tag in tags]
        records.append({"tags": tags, "kind": kind, "size": [rng.gauss(sizes[tag], 0.5) for tag in tags]})
    return records


def conditional(text, records):
    """The mean of log p(spans | input) under a fitted grammar, from a list of all parses."""
    module = attrigram.loads(text)
    logs = []
    for record in records:
        truth = AnnotationReader().read_over(record, [(i, i + 1) for i in range(len(record["tags"]))]).spans
        parses = module.recognize(kind=record["kind"], size=record["size"]).parses(100)
        logs.append(
            math.log(sum(p.probability for p in parses if [(s.start, s.end, s.label) for s in p.spans] == [*truth]))
        )
    return np.mean(logs)


@pytest.mark.parametrize("engine", ["trellis", "silent", "chart", "forest"])
def test_whole_marks_are_counted(engine):
    records = [{"symbols": "aaab", "spans": [(0, 3, "Run")]}, {"symbols": "aaab", "tags": "O B-Run I-Run O"}]
    text = fit(RUNS, records, smoothing=0, engine=engine).text
    assert "Run 0.4, a 0.2, b 0.4" in text
    assert re.search(r"repeat Run\S+: 0.3333", text)


@pytest.mark.parametrize("text", [RUNS, NESTS])
def test_whole_partial_and_bare_examples_mix_alike_on_every_engine(text):
    label = "Run" if text is RUNS else "Pair"
    span = (0, 2, label) if text is RUNS else (0, 3, label)
    records = [{"symbols": "aabaab", **marks} for marks in ({}, {"spans": [span]}, {"spans": [span], "partial": True})]
    found = [fit(text, records, engine=engine, iterations=5) for engine in attrigram.engines(text)]
    assert [each.log_likelihood for each in found] == pytest.approx([found[-1].log_likelihood] * len(found))
    assert not found[0].skipped


def test_a_faulty_record_costs_only_itself():
    marks = {"good": [(0, 2, "Run")], "far": [(0, 9, "Run")], "odd": [(0, 2, "Run"), (2, 4, "Run")]}
    fitted = fit(RUNS, [{"id": name, "symbols": "aaab", "spans": spans} for name, spans in marks.items()])
    assert fitted.examples == {"runs": 1}
    far, odd = fitted.skipped
    assert (far.id, far.status, odd.id, odd.status) == ("far", "invalid", "odd", "no_parse")
    assert odd.message == "no derivation has the span `Run` from 2 to 4 together with those before it"


def test_unmarked_parts_are_named_as_the_cause():
    text = "grammar g\nparts A, B\nterminal a, b\nrule S -> A B\nrule A -> a\nrule B -> b\n"
    records = [{"symbols": "ab", "tags": "A B"}, {"symbols": "ab", "tags": "A O"}]
    assert '"partial": true' in fit(text, records).skipped[0].message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'symbols,Spans,Partial\naaab,"[{""start"": 0, ""end"": 3, ""label"": ""Run""}]",FALSE\n'),
        ("a.csv", "symbols,spans\naaab,\"[{'start': 0, 'end': 3, 'label': 'Run'}]\"\n"),
        ("a.csv", "symbols,tags\naaab,Run Run Run O\n"),
        ("a.csv", "id,symbol,tag\n1,a,B-Run\n1,a,I-Run\n1,a,I-Run\n1,b,\n"),
        ("a.conll", "a B-Run\na I-Run\na I-Run\nb O\n"),
    ],
)
def test_files_carry_the_marks(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / "g.asg").write_text(RUNS)
    expected = fit(RUNS, [{"symbols": "aaab", "spans": [(0, 3, "Run")]}]).text
    assert attrigram.fit(tmp_path / "g.asg", tmp_path / name).text == expected


@pytest.mark.parametrize("grammar", [TAGGER, TAGGER.replace("name+", "name{1,4}")], ids=["free", "normalised"])
def test_the_conditional_objective_is_what_the_written_grammar_has(grammar):
    records = tagged(40)
    fitted = fit(grammar, records, iterations=12, smoothing=0.1, objective="conditional")
    before, after = map(float, re.findall(r"-[\d.]+\d", fitted.notes[0]))
    assert after > before
    assert conditional(fitted.text, records) == pytest.approx(after, abs=0.01)
    assert "rare" not in fitted.text


@pytest.mark.parametrize("labels", [[None], ["x", "y"]])
def test_the_gradient_is_that_of_the_loss(monkeypatch, labels):
    def check(loss, start, **_):
        rng = np.random.default_rng(0)
        point = rng.normal(0, 0.3, len(start))
        step = rng.normal(0, 1e-5, len(start))
        slope = (loss(point + step)[0] - loss(point - step)[0]) / 2
        assert loss(point)[1] @ step == pytest.approx(slope, rel=1e-3)
        raise StopIteration

    monkeypatch.setattr(training, "minimize", check)
    records = [record | {"label": labels[i % len(labels)]} for i, record in enumerate(tagged(20))]
    with pytest.raises(StopIteration):
        fit(TAGGER, records, iterations=2, objective="conditional")


def test_a_rare_part_does_not_take_the_words_that_it_has_not_seen():
    text = """
    grammar g
    parts Common, Rare
    terminal Common(word: id) = any, Rare(word: id) = any
    rule S -> Common | Rare
    class * { Common.word ~ categorical(?); Rare.word ~ categorical(?) }
    """
    records = [{"word": [f"w{i % 100}"], "tags": "Common"} for i in range(200)] + [{"word": ["x"], "tags": "Rare"}] * 9
    module = attrigram.loads(fit(text, records).text)
    assert module.recognize(word=["w1"]).spans[0].probability > 0.98
