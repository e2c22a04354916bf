"""The spans of one result, in each kind of unit."""

import pickle
import sys

import pytest

from tests.features.helpers import module_of

ADDRESS = """
input text(split="words")
terminal digits = /[0-9]+/
terminal word = /[A-Za-z]+/
parts Number, Street, Town, Village
rule S -> Number Street "," (Town | Village)
rule Number(value) -> d:digits { value = number(d.symbol) }
rule Street -> word+
rule Town as "Place" -> word
rule Village as "Place" -> word word
"""


def triples(spans):
    return [(span.start, span.end, span.label) for span in spans]


def test_characters_of_text():
    result = module_of(ADDRESS).recognize(text=" 12 West  End, Little Snoring")
    assert triples(result.spans) == [(1, 3, "Number"), (4, 13, "Street"), (15, 29, "Place")]
    assert result.fields == {"Number": ["12"], "Street": ["West  End"], "Place": ["Little Snoring"]}
    assert [span.attributes for span in result.spans] == [{"value": 12}, {}, {}]
    assert result.spans[1].tokens == (1, 3)


def test_spans_can_be_pickled(monkeypatch):
    module = module_of('parts A\nrule S -> A [0.75] | "x" [0.25]\nrule A -> "x"')
    monkeypatch.setitem(sys.modules, module.__name__, module)
    result = module.recognize("x")
    assert pickle.loads(pickle.dumps(result.spans))[0].probability == pytest.approx(0.75)
    assert pickle.loads(pickle.dumps(result)) == result


def test_tokens_parents_first_without_empty_or_equal_parts():
    module = module_of("""
terminal x[2] = "x"
parts S, A, B, Same, Nothing, x
rule S -> A Nothing x[1]
rule A -> Same
rule Same as "A" -> B "b"
rule B -> x[0]
rule Nothing -> ()
""")
    spans = module.recognize("xbx").spans
    assert triples(spans) == [(0, 3, "S"), (0, 2, "A"), (0, 1, "B"), (0, 1, "x[0]"), (2, 3, "x[1]")]
    assert spans[1].text == "xb"
    assert module.recognize("b").spans == []


def test_samples_of_a_signal():
    for stages, terminals in [
        ("", "terminal lo(value) = any, hi(value) = any\nshared { lo.value ~ normal(0, 1); hi.value ~ normal(9, 1) }"),
        (' -> runs(value, cuts=[5], names=["lo", "hi"])', "terminal lo, hi"),
    ]:
        module = module_of(f"input signal(step=2){stages}\n{terminals}\nparts H\nrule S -> lo+ H\nrule H -> hi+")
        records = [{"signal": [0] * low + [9] * 5} for low in (4, 6)]
        expected = [[(4, 9, "H")], [(6, 11, "H")]]
        assert [triples(module.recognize(**record).spans) for record in records] == expected
        assert [triples(result.spans) for result in module.recognize_batch(records)] == expected
