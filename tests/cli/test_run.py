"""`attrigram run`, and a module's own `__main__`."""

import csv
import io
import json
import subprocess
import sys

import pytest

from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, jsonl, run, write

GRAMMAR = """grammar g
terminal b(v)
rule S(total) -> "(" xs:b+ ")" { total = sum(xs.v) }
class small { total ~ normal(0, 1) }
class large { total ~ normal(10, 1) }
"""
GOOD = {"symbols": "(b)", "v": [None, 9, None]}


@pytest.fixture
def grammar(tmp_path):
    return write(tmp_path / "g.asg", GRAMMAR)


def test_json_lines_off_a_terminal(grammar):
    ran = run("run", grammar, stdin=jsonl(GOOD | {"id": 17}, {"symbols": "(c"}))
    accepted, refused = ran.records
    assert (ran.status, ran.err) == (0, "")
    assert list(accepted) == ["id", "status", "label", "posterior", "log_likelihood", "attributes"]
    assert (accepted["id"], accepted["label"], accepted["attributes"]) == ("17", "large", {"total": 9})
    assert (refused["id"], refused["status"], refused["label"]) == ("2", "no_parse", None)
    assert refused["log_likelihood"] == {"small": None, "large": None}
    assert refused["message"] == "token 2: found 'c', expected 'b'"


def test_a_table_on_a_terminal(grammar):
    ran = run("run", grammar, stdin=jsonl(GOOD), is_terminal=True)
    assert [line.split() for line in ran.out.splitlines()] == [
        ["id", "status", "label", "posterior", "total"],
        ["1", "accepted", "large", "1.0000", "9"],
    ]
    assert run("run", grammar, "--format", "table", stdin=jsonl(GOOD)) == ran


def test_csv_by_the_name_of_the_output(grammar, tmp_path):
    ran = run("run", grammar, "-o", tmp_path / "out.csv", stdin=jsonl(GOOD | {"id": "=1+1"}, {"symbols": "("}))
    first, second = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert ran == (0, "", "")
    assert (first["id"], first["label"], float(first["attributes.total"])) == ("'=1+1", "large", 9)
    assert float(first["log_likelihood.large"]) == pytest.approx(-2.1120857)
    assert (second["status"], second["log_likelihood.large"]) == ("no_parse", "")


def test_trees(grammar):
    accepted, refused = run("run", grammar, "--tree", stdin=jsonl(GOOD, {"symbols": ""})).records
    tree = accepted["tree"]
    assert (tree["name"], tree["span"], tree["attributes"], refused["tree"]) == ("S", [0, 3], {"total": 9}, None)
    assert [(child["name"], child["span"]) for child in tree["children"]] == [
        ("(", [0, 1]),
        ("b", [1, 2]),
        (")", [2, 3]),
    ]
    assert "    b [1:2] v=9\n" in run("run", grammar, "--tree", "--format", "table", stdin=jsonl(GOOD)).out


@pytest.mark.parametrize(
    ("rule", "counts"),
    [('S S -> "a"', [1, 5, 680425371729975800390, 0]), ('S -> "a"+', ["infinite"] * 3 + [0]), ('"a"+', [1, 1, 1, 0])],
)
def test_counts(tmp_path, rule, counts):
    grammar = write(tmp_path / "g.asg", f"grammar g\nrule S -> {rule}")
    data = jsonl(*({"symbols": symbols} for symbols in ("a", "aaaa", "a" * 40, "b")))
    assert [record["derivations"] for record in run("run", grammar, "--count", stdin=data).records] == counts


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{oops", "this is not JSON"),
        (b"\xff\xfe\x00", "this is not JSON"),
        (b"[" * 100_000, "this is not JSON"),
        (b"7", "a record is a"),
        (b"{}", "`symbols` is missing"),
        (b'{"symbols": 5}', "`symbols` must be a list"),
        (b'{"symbols": [["b"]]}', "token 1: a symbol is text"),
        (b'{"symbols": "(b)"}', "token 2: `v` is missing"),
        (b'{"symbols": "(b)", "v": [1]}', "`v` has 1 values for 3 tokens"),
        (b'{"symbols": "(b)", "v": 1}', "`v` must be a list"),
        (b'{"symbols": "(b)", "v": [null, "1", null]}', "token 2: `v` must be a finite number"),
        (b'{"symbols": "(b)", "v": [null, Infinity, null]}', "token 2: `v` must be a finite number"),
        (b'{"symbols": "(b)", "v": [null, 1' + b"0" * 400 + b", null]}", "token 2: `v` must be a finite number"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.parametrize("others", [1, 150])
def test_a_broken_record_costs_the_others_nothing(grammar, line, message, others):
    good = jsonl(GOOD).encode()
    ran = run("run", grammar, stdin=good + line + b"\n" + good * others)
    assert [record["status"] for record in ran.records] == ["accepted", "invalid"] + ["accepted"] * others
    assert ran.records[1]["message"].startswith(f"<stdin>:2: {message}")
    assert ran.status == 1 and "1 invalid" in ran.err


def test_records_are_numbered_across_files(grammar, tmp_path):
    lines = write(tmp_path / "a.jsonl", f"\n{jsonl(GOOD)}\n")
    document = write(tmp_path / "b.json", json.dumps([GOOD, GOOD], indent=2))
    assert [r["id"] for r in run("run", grammar, lines, document, "-", stdin=jsonl(GOOD)).records] == list("1234")


def test_an_empty_file_is_pointed_out(grammar):
    assert run("run", grammar) == (0, "", "warning: there are no records\n")


def test_what_the_grammars_python_prints_is_no_result(tmp_path):
    python = "```python\ndef half(x):\n    print('working')\n    return 1 / x\n```"
    grammar = write(tmp_path / "g.asg", f"grammar g\n{python}\nterminal b(v)\nrule S(u) -> b {{ u = half(b.v) }}")
    ran = run("run", grammar, stdin=jsonl({"symbols": "b", "v": [2]}, {"symbols": "b", "v": [0]}))
    assert ran.records[0]["attributes"] == {"u": 0.5} and "working" in ran.err
    assert "the function `half` raised ZeroDivisionError" in ran.records[1]["message"]


def test_files_that_cannot_be_used(grammar, tmp_path):
    data = write(tmp_path / "data.jsonl", jsonl(GOOD))
    for arguments, message in [
        ((grammar, data, tmp_path / "absent.jsonl"), "absent.jsonl: No such file"),
        ((tmp_path / "absent.asg", data), "absent.asg: No such file"),
        ((write(tmp_path / "other.py", "raise SystemExit(9)"), data), "not a module that attrigram generated"),
        ((grammar, data, "-o", data), "is also an input"),
        ((grammar, data, "-o", tmp_path / "absent" / "out.jsonl"), "out.jsonl: No such file"),
    ]:
        ran = run("run", *arguments)
        assert (ran.status, ran.out) == (1, "") and message in ran.err
    assert data.read_text() == jsonl(GOOD)


@pytest.mark.parametrize("arguments", [(), ("run",), ("rnu",), ("run", "g.asg", "--format", "xml")])
def test_wrong_usage(arguments):
    assert run(*arguments).status == 2


def test_a_module_answers_as_its_grammar_does(tmp_path):
    module, expected = tmp_path / "chromosome.py", run("run", CHROMOSOME, CHROMOSOME_DATA)
    run("compile", CHROMOSOME, "-o", module)
    assert run("run", module, CHROMOSOME_DATA) == expected
    alone = subprocess.run([sys.executable, "-S", "-E", module, CHROMOSOME_DATA], capture_output=True, text=True)
    assert (alone.returncode, alone.stdout, alone.stderr) == expected
