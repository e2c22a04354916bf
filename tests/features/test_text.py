"""`input text`, terminals that are regular expressions, and `text(x)`."""

import itertools
import math
import random
import re
import subprocess
import sys

import pyarrow as pa
import pytest

from attrigram.automata.overlaps import common_symbol
from tests.features.helpers import assert_batch_agrees, leaves, module_of, text_of

SUMS = r"""
input text(split=/\d+(?:\.\d+)?|[a-z]+|\S/)  # a comment
terminal num(value) = /(?P<value>\d+(\.\d+)?)/, name = /[a-z#]+/
rule Sum(value, last: id) -> a:Sum "+" b:Term { value = a.value + b.value; last = text(b) }
                          -> Term { last = text() }
rule Term(value) -> num | name { value = len(name.symbol) } | "(" Sum ")"
"""
LOG = r"""
input text(split="lines")
terminal failed(user: id, port) = /.*Failed password for (?P<user>\S+) port (?P<port>\S+).*/
terminal accepted(user: id) = /.*Accepted password for (?P<user>\S+).*/
rule Attack(tries: id, who: id, lines: id) -> fs:failed+ accepted {
  tries = count(fs); who = accepted.user; lines = text(fs)
}
"""
LINES = ["x Failed password for bo port 22", "x Failed password for al port 23", "Accepted password for 7"]


def tokens(split, text):
    return leaves(
        module_of(f"input text(split={split})\nterminal t = any\nrule S -> t+").recognize(text=text), "symbol"
    )


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ('"words"', ["No", ".", "1a", "_", "café", "हिन्दी"]),
        ('"spaces"', ["No.1a_", "café", "हिन्दी"]),
        ('"lines"', ["No.1a_ café", " हिन्दी"]),
        (r"/(N)o|\d*/", ["No", "1"]),
    ],
)
def test_the_splits(split, expected):
    assert tokens(split, "No.1a_ cafe\u0301\r\n \n हिन्दी") == expected
    assert tokens('"characters"', "a b") == ["a", " ", "b"]


@pytest.mark.parametrize("engine", ["lr", "chart", "forest"])
def test_from_the_string_to_its_attributes(engine):
    module = module_of(SUMS, engine)
    result = module.recognize(text="1.5 + abc+( 2 +3 ) ")
    assert result.attributes == {"value": 9.5, "last": "( 2 +3 )"}
    assert result.won.pattern.values["text()"].offsets[:3] == [(0, 3), (4, 5), (6, 9)]
    assert module.recognize("1+2") == module.recognize(["1", "+", "2"]) == module.recognize(Text="1+2")
    assert "expected" in module.recognize(text="1 + ?").message
    assert_batch_agrees(module, [{"text": "1+(a)"}, {"text": "+"}, {"text": ""}, {"text": "(2)"}])
    assert_batch_agrees(module, [{"text": "1+(a)"}, {"symbols": ["1"]}, {"text": 3}, {}])


def test_a_deterministic_text_grammar_needs_only_the_standard_library(tmp_path):
    (tmp_path / "sums.py").write_text(text_of(SUMS), encoding="utf-8")
    (tmp_path / "log.py").write_text(text_of(LOG), encoding="utf-8")
    code = f"import sums, log; print(sums.recognize(text='1+2').attributes['value'], log.recognize({LINES}).label)"
    ran = subprocess.run([sys.executable, "-S", "-E", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("3.0 g\n", "")


@pytest.mark.parametrize("engine", ["dfa", "lr", "trellis", "forest"])
def test_named_groups_are_features(engine):
    module = module_of(LOG.replace("fs:failed+ accepted", 'fs:failed+ "!" accepted') if engine == "lr" else LOG, engine)
    lines = [*LINES[:2], *["!"] * (engine == "lr"), LINES[2]]
    result = module.recognize(text="\n".join(lines))
    assert result.attributes == {"tries": 2, "who": 7, "lines": "\n".join(LINES[:2])}
    assert leaves(result, "port")[:2] == [22, 23]
    records = [{"text": "\n".join(each)} for each in (lines, lines[1:], ["Failed password for a port b"], ["?"])]
    batch = assert_batch_agrees(module, records, pa.Table.from_pylist)
    assert batch[2].message == "token 1: `port` must be a number, not 'b'"


def test_a_log_is_scanned_and_streamed():
    module = module_of(LOG)
    noise = [f"job {i} ran" for i in range(40)]
    (found,) = module.scan(text="\n".join([*noise, *LINES, *noise]))
    assert (found.span, found.attributes["lines"]) == ((40, 43), "\n".join(LINES[:2]))
    stream = module.stream().push(LINES[0])
    assert (stream.can_end, stream.next_symbols) == (False, ("<other>",))
    assert stream.push(LINES[2]).result().attributes["who"] == 7


@pytest.mark.parametrize("engine", ["trellis", "forest"])
def test_every_terminal_that_matches_counts(engine):
    terminals = r'terminal zip = /\d{5}/, num = /\d+/, one = "1", rest = else, no = not "1"'
    module = module_of(f"{terminals}\nrule S -> zip | num | one | rest | no", engine)
    ways = {symbol: 5 * math.exp(module.recognize(symbol).log_likelihood["g"]) for symbol in ("12345", "12", "1", "x")}
    assert ways == pytest.approx({"12345": 3, "12": 2, "1": 2, "x": 2})


def test_a_comprehension_knows_that_an_expression_can_match_a_named_symbol():
    module = module_of(
        'terminal w = /[a-z]/\nrule S(n) -> es:w+ "." "a" { n = count(e for e in es if e.symbol == "a") }'
    )
    assert module.recognize("a b a . a").attributes == {"n": 2}


def test_expressions_that_overlap_are_told_apart_by_their_place():
    module = module_of(r"terminal zip = /\d{5}/, num = /\d+/" + "\nrule S -> num+ zip")
    assert module.ENGINES == {"g": "dfa"}
    assert [module.recognize(each).status for each in ("12345 12345", "12345 1")] == ["accepted", "no_parse"]


def test_expressions_are_found_apart_only_if_they_are():
    rng = random.Random(0)
    atoms = [
        "a",
        "b",
        "K",
        ".",
        r"\d",
        r"\W",
        "[^a]",
        "[a-k]",
        "é",
        "\u212a",
        "(?i:k)",
        r"(?a:\w)",
        "(?=a)",
        "(a|b1)",
        "$",
    ]
    pieces = [atom + repeat for atom in atoms[:-1] for repeat in ("", "", "?", "*", "{2}")] + atoms[-1:]
    symbols = ["".join(each) for size in range(4) for each in itertools.product("abkK1 é\u212a", repeat=size)]
    expressions = [re.compile("".join(rng.sample(pieces, rng.randint(1, 3)))) for _ in range(60)]
    matched = {each: set(filter(each.fullmatch, symbols)) for each in expressions}
    apart = [(a, b) for a, b in itertools.combinations(expressions, 2) if common_symbol(a, b) is None]
    assert len(apart) > 500
    assert not [(a, b) for a, b in apart if matched[a] & matched[b]]
