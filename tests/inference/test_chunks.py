"""`infer --method chunks`, on a synthetic language whose words are known."""

import json
import math
import random
from itertools import accumulate, pairwise, product

import numpy as np
import pytest

import attrigram
from attrigram.files import UserError
from attrigram.inference.chunks import hierarchy
from attrigram.inference.chunks.lattice import Lattice
from attrigram.inference.chunks.substrings import Substrings
from tests.terminal import jsonl, run, write

WORDS = ["the", "dog", "cat", "sees", "likes", "big", "small", "bird", "and", "runs", "house", "near", "my", "old"]


def sentences(count, seed):
    chance = random.Random(seed)
    return [chance.choices(WORDS, k=chance.randint(2, 7)) for _ in range(count)]


def unspaced(some):
    return [{"symbols": "".join(words)} for words in some]


def inferred(records, levels=1):
    return attrigram.infer(records, method="chunks", levels=levels)


def texts(nodes, symbols):
    return [symbols[slice(*node.span)] for node in nodes]


@pytest.fixture(scope="module")
def words():
    return attrigram.loads(inferred(unspaced(sentences(300, 0))).text)


def test_the_children_of_the_root_are_the_words(words):
    for sentence in sentences(40, 1):
        text = "".join(sentence)
        assert texts(words.recognize(text).tree.children, text) == sentence


@pytest.mark.parametrize("parts", [["the", "gerbil", "runs"], ["my", "Ω¿", "house"], []])
def test_what_was_never_seen_parses(words, parts):
    text = "".join(parts)
    assert texts(words.recognize(text).tree.children, text) == parts


def test_one_long_sequence_is_enough():
    module = attrigram.loads(inferred(unspaced([sum(sentences(400, 0), [])])).text)
    assert texts(module.recognize("mydogruns").tree.children, "mydogruns") == ["my", "dog", "runs"]


def test_the_grammar_depends_only_on_the_symbols_of_the_records():
    records = unspaced(sentences(60, 0))
    others = [record | {"word_end": [1], "id": "x", "label": "y"} for record in reversed(records)]
    assert inferred(records, 2).text == inferred(others, 2).text
    assert "labels are not read" in inferred(others).summary()


@pytest.mark.parametrize("levels, names", [(2, ["Phrase", "Word"]), (3, ["Level3", "Phrase", "Word"])])
def test_each_level_is_a_layer_of_the_tree(levels, names):
    nodes = [attrigram.loads(inferred(unspaced(sentences(80, 0)), levels).text).recognize("theolddogrunszz").tree]
    for name in names:
        nodes = [child for node in nodes for child in node.children]
        assert {node.name for node in nodes} == {name}
    assert texts(nodes, "theolddogrunszz") == ["the", "old", "dog", "runs", "zz"]


def test_symbols_may_be_events():
    routines, chance = [["open", "read", "close"], ["lock", "write", "sync", "unlock"], ["ping", 7]], random.Random(0)
    records = [{"symbols": sum(chance.choices(routines, k=5), [])} for _ in range(80)]
    tree = attrigram.loads(inferred(records).text).recognize("ping 7 open read close").tree
    assert [node.span for node in tree.children] == [(0, 2), (2, 5)]


@pytest.mark.parametrize("levels", [1, 2])
def test_any_text_stays_a_symbol(levels):
    odd = [
        '"',
        "\\",
        "\n",
        "#",
        "```python",
        "\u2028",
        "\0",
        "unseen",
        "Word",
        "ﬁ",
        "q\u0301",
        "字",
        " ",
        "$",
        "²",
        "\U000e0001",
    ]
    chance = random.Random(0)
    records = [{"symbols": sum(chance.choices(list(map(list, pairwise(odd)))[::2], k=4), [])} for _ in range(60)]
    module = attrigram.loads(inferred(records * 2, levels).text)
    assert sorted(module.SYMBOLS) == sorted(odd)
    assert module.recognize(odd).status == "accepted"


@pytest.mark.parametrize("symbols", [["a"], ["a", ""], ["aaaaaaaa"] * 3, ["ab", "cd"]])
def test_tiny_data_gives_a_grammar(symbols):
    module = attrigram.loads(inferred([{"symbols": each} for each in symbols], 2).text)
    assert module.recognize("abz").log_likelihood["chunks"] < 0


def test_the_lattice_agrees_with_trying_every_cut():
    substrings = Substrings([[0, 1, 0, 1, 1], [1], [1, 0, 1]])
    logs = np.random.default_rng(0).normal(size=len(substrings.sizes))
    expected, best = np.zeros(len(logs)), []
    for start, end in pairwise(substrings.offsets):
        ways = [
            [start, *(start + i + 1 for i, is_cut in enumerate(cuts) if is_cut), end]
            for cuts in product([0, 1], repeat=end - start - 1)
        ]
        chunks = [[substrings.starting[b - a - 1, a] for a, b in pairwise(way)] for way in ways]
        weights = [math.exp(logs[each].sum()) for each in chunks]
        for each, weight in zip(chunks, weights):
            np.add.at(expected, each, weight / sum(weights))
        best += list(np.diff(ways[np.argmax(weights)]))
    assert np.allclose(Lattice(substrings).expected_counts(logs), expected)
    assert Lattice(substrings).best_cuts(logs) == [0, *accumulate(best)]


def test_the_command_names_bad_records_and_learns_from_the_rest(tmp_path):
    bad = [{"id": "x"}, {"symbols": 3}, {"symbols": ["a", None]}, {"symbols": [""]}, {"symbols": "\ud800"}]
    data = write(tmp_path / "d.jsonl", "{]\n" + jsonl(*bad, *unspaced(sentences(30, 0))))
    ran = run("infer", data, "--method", "chunks", "-o", tmp_path / "g.asg")
    assert ran.status == 1
    assert "left out 6 of 36 records" in ran.err
    assert "d.jsonl:2 (id x): `symbols` is missing" in ran.err
    assert run("check", tmp_path / "g.asg").status == 0


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["--method", "merge"], 2, "there is no method 'merge'; use `search`"),
        (["--method", "chunks", "--levels", 0], 2, "--levels"),
        (["--method", "chunks"], 1, "no record has any symbols to learn from; record 1: `symbols` is missing"),
    ],
)
def test_a_failure_keeps_the_old_file(tmp_path, options, status, message):
    output = write(tmp_path / "g.asg", "old")
    ran = run("infer", "-o", output, *options, stdin=json.dumps({"signal": [1, 2]}))
    assert (ran.status, output.read_text()) == (status, "old")
    assert message in ran.err


def test_the_function_checks_its_arguments(monkeypatch):
    with pytest.raises(ValueError, match="there is no method 'words'"):
        attrigram.infer([{"symbols": "ab"}], method="words")
    with pytest.raises(ValueError, match="`levels` must be"):
        inferred([{"symbols": "ab"}], 0)
    monkeypatch.setattr(hierarchy, "MAX_SYMBOLS", 3)
    with pytest.raises(UserError, match="the limit is 3"):
        inferred([{"symbols": "abcd"}])
