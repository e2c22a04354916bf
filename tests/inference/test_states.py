"""`infer --method states`, on synthetic strings of known automata."""

import json
import random

import numpy as np
import pytest

import attrigram
from attrigram.files import UserError
from attrigram.inference import states
from attrigram.inference.states import merging
from tests.inference.automata import difference, random_automaton, read_automaton, strings_of
from tests.terminal import run, write


def inferred(strings, labels=None):
    labels = labels or [None] * len(strings)
    return attrigram.infer([{"symbols": s, "label": label} for s, label in zip(strings, labels)], method="states")


def two_classes(count):
    first = random_automaton(1, 4)
    second = [{symbol: (target, p**3) for symbol, (target, p) in moves.items()} for moves in first]
    second = [moves | {None: (None, 0.03)} for moves in second]
    return strings_of(first, count, 0) + strings_of(second, count, 1), [0] * count + [1] * count


@pytest.mark.parametrize("symbols", [2, 4, 10, 26])
@pytest.mark.parametrize("seed", [1, 2])
def test_it_recovers_an_automaton(symbols, seed):
    automaton = random_automaton(seed, symbols)
    text = inferred(strings_of(automaton, 5000, seed)).text
    assert difference(automaton, read_automaton(text)) < 0.05
    assert attrigram.engines(text)[0] == "dfa"


def test_states_that_differ_only_further_on():
    counter = [{"a": (state + 1, 1.0)} for state in range(4)] + [{"a": (0, 0.6), None: (None, 0.4)}]
    text = inferred(strings_of(counter, 500, 0)).text
    assert difference(counter, read_automaton(text)) < 0.05
    module = attrigram.loads(text)
    assert [module.recognize(s).status for s in ("a" * 504, "a" * 505, "b")] == ["accepted", "no_parse", "no_parse"]


def test_the_order_of_records_does_not_matter():
    pairs = list(zip(*two_classes(150)))
    assert inferred(*zip(*pairs)).text == inferred(*zip(*random.Random(0).sample(pairs, len(pairs)))).text


def test_the_scores_are_those_of_the_compiled_grammar():
    strings, labels = two_classes(300)
    module = attrigram.loads(inferred(strings, labels).text)
    sample = states.Sample.of(strings, labels)
    automaton, _ = states.choose(sample)
    new = [[], ["z"], ["a", "z", "b"], *(random.Random(i).choices("abcd", k=i) for i in range(20)), *strings[:20]]
    batch = module.recognize_batch([{"symbols": each} for each in new])
    assert np.isfinite(batch.log_likelihood).all()
    np.testing.assert_allclose(automaton.log_likelihoods(new), batch.log_likelihood, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(automaton.smoothed.sum(axis=1), 1)
    assert automaton.log_likelihoods([]).shape == (0, 2)


def test_classes_keep_states_apart_that_are_alike_when_pooled():
    strings, labels = ["ax", "by", "ay", "bx"] * 50, ["same", "same", "crossed", "crossed"] * 50
    module = attrigram.loads(inferred(strings, labels).text)
    assert [module.recognize(string).label for string in strings[:4]] == labels[:4]


def test_the_lines_go_under_another_start_rule():
    sample = states.Sample.of(["ab", "ab", "ba"] * 20, [0, 0, 1] * 20)
    parts = states.grammar_lines(states.learn(sample, 8))
    lines = ["grammar g", *parts.terminals, f'rule Whole -> "<" {parts.start}', *parts.rules]
    for name, statements in zip("xy", parts.classes):
        lines += [f"class {name} {{", *statements, "}"]
    assert attrigram.loads("\n".join(lines)).recognize("<ba").label == "y"


@pytest.mark.parametrize("labels", [None, ["*"] * 3, ['"""\n#', "{{ x }}", "*"]])
def test_few_examples_with_awkward_text(labels):
    strings = [['"', "a b", "\n#"], ["µ", "μ", "end", "if", "-", "+"], []]
    module = attrigram.loads(inferred(strings, labels).text)
    assert [module.recognize(string).status for string in strings] == ["accepted"] * 3
    assert set(module.CLASSES) == set(labels or ["states"])


def test_one_example():
    assert attrigram.loads(inferred(["a"]).text).recognize("a").status == "accepted"


def test_the_command_names_what_it_leaves_out(tmp_path):
    records = [{"symbols": "ab", "label": "x"}, {"symbols": "ba", "label": "y"}, {"symbols": "a"}, {"symbols": [[1]]}]
    data = write(tmp_path / "d.jsonl", "\n".join(map(json.dumps, records)))
    ran = run("infer", data, "--method", "states", "-o", tmp_path / "g.asg")
    assert ran.status == 1
    assert "d.jsonl:3 (id 3): it has no usable label" in ran.err
    assert "d.jsonl:4 (id 4): token 1: a symbol is text or an integer" in ran.err
    assert run("check", tmp_path / "g.asg").status == 0


def test_limits(monkeypatch):
    with pytest.raises(UserError, match="1,001 different symbols, and state merging takes at most 1,000"):
        inferred([list(range(1001))])
    monkeypatch.setattr(merging, "MAX_STATES", 3)
    result = inferred(strings_of(random_automaton(1, 4), 1000, 0))
    assert len(read_automaton(result.text)) == 3
    assert "3 states is the limit" in result.summary()
