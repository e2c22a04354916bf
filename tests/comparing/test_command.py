"""`attrigram diff`."""

import json
import os
import re

import pytest
from markdown_it import MarkdownIt

import attrigram
from attrigram.comparing.languages import alphabet_of, languages_of
from attrigram.comparing.numbers import changed_numbers
from attrigram.comparing.sides import Side
from tests.terminal import CHROMOSOME, CHROMOSOME_DATA, ROOT, jsonl, run, write

BASE = """grammar g
let K = 2
terminal a(x), b
measure total = sum(x)
```python
def twice(v):
    return 2 * v
```
rule S(u, w) -> a b* [0.25] { u = a.x * K; w = twice(a.x) } | b "c" [0.75] { u = 0; w = 1 }
class one { prior 1; u ~ normal(0, 1) when 1 == 1 }
class two { prior 3; u ~ 0.4 * normal(1, 1) + 0.6 * normal(2, 1) when 1 == 1 }
"""


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(old, new, *arguments, suffixes=("asg", "asg"), **keywords):
        paths = [write(tmp_path / f"{name}.asg", text) for name, text in [("old", old), ("new", new)]]
        for path in (path for path, suffix in zip(paths, suffixes) if suffix == "py"):
            attrigram.compile(path, output=path.with_suffix(".py"))
        return run("diff", f"old.{suffixes[0]}", f"new.{suffixes[1]}", *arguments, **keywords)

    return call


def edited(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def lines(ran):
    return [" ".join(line.split()) for line in ran.out.splitlines()]


def test_another_spelling_is_no_change(diff):
    new = edited(
        BASE,
        ("terminal a(x), b", "terminal b  # first\n\nterminal a( x )\ndecide bayes"),
        ("{ u = a.x * K; w = twice(a.x) }", "{\n w = twice(a.x)\n u = (a.x*K)\n}"),
        ('"c"', "'c'"),
        ("K = 2", "K = 2.0"),
        ("return 2 * v", "return 2*v  # doubled"),
        (" [0.25]", ""),
        (" [0.75]", ""),
        ("class one { prior 1", "shared { rule S: 1 1/4, 2 3/4; repeat S.1.b: 0.5 }\nclass one { prior 0.25"),
        ("prior 3", "prior 0.75"),
        ("normal(0, 1) when 1 == 1", "normal(sd=1, mean=0) when 1==1 power 1"),
        ("0.4 * normal(1, 1) + 0.6 * normal(2, 1) when 1 == 1", "0.6 * normal(2, 1) + 0.4 * normal(1, 1) when 1==1"),
    )
    assert diff(BASE, new, "--exit-code")[:2] == (0, "--- old.asg\n+++ new.asg\nNo change in meaning.\n")


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("sum(x)", "max(x)", ["- measure total = sum(x)", "+ measure total = max(x)"]),
        ("let K = 2", "let K = 2\nmodule lean", ["+ module lean"]),
        ("2 * v", "3 * v", ["def twice(v):", "- return 2 * v", "+ return 3 * v"]),
        ("w = 1 }", "w = 1 } where u < 1", ["Only symbols are compared. This does not take into account guards."]),
        ("prior 3", "prior 2", ["two prior 3 2"]),
        ("prior 3", "prior 3; rule S: 1 1", ["two rule S a_b 0.25 1", "- two: b c"]),
        ("normal(0, 1)", "normal(?0.5, ?)", ["one u when 1 == 1 mean 0 ?0.5"]),
        ("normal(0, 1)", "student(3, 0, 1)", ["+ one: u when 1 == 1 ~ student: df 3, loc 0, scale 1"]),
        ("class two", "class three", ["- class two", "+ class three"]),
        ("let K", "errors { delete 0.1; limit 1 }\nlet K", ["+ every class: errors: delete 0.1, limit 1", "+ b"]),
        ("let K", "cyclic\nlet K", ["+ cyclic", "+ b a", "+ c b"]),
    ],
)
def test_a_change_is_named(diff, old, new, expected):
    ran = diff(BASE, edited(BASE, (old, new)), "--exit-code")
    assert ran.status == 1 and set(expected) <= set(lines(ran)), ran.out + ran.err


def test_an_alternative_put_first_moves_no_number(diff):
    text = "grammar g\nterminal a, b, c\nrule S -> {}a b+ [0.3] | b [0.7]\nshared {{ repeat S.{}.b: 0.9 }}"
    ran = diff(text.format("", 1), text.format("c [0] | ", 2))
    assert lines(ran)[3:] == ["Rules", "+ rule S -> c", "", "Strings", "Both accept exactly the same strings."]


def test_a_bounded_search_and_unlimited_errors_are_explained(diff):
    text = "grammar g\nterminal a, b\nrule S -> {}"
    ran = diff(text.format("a S b | a b"), text.format("a T\nrule T -> S b | b"))
    assert "not regular, so the search was bounded: it covers all strings of up to 40 tokens" in ran.out
    noisy = text + "\nerrors {{ insert 0.1; delete 0.1 }}"
    assert lines(diff(noisy.format("a b"), noisy.format("b a")))[-3:] == [
        "The shortest strings that only the old (-) or only the new (+) accepts without edits:",
        "- a b",
        "+ b a",
    ]


def test_a_refit_is_summarised(diff):
    old = (ROOT / "grammars" / "motions.fitted.asg").read_text()
    new = re.sub(r"(?<=[\[ ])(-?\d+\.\d+)(?=[],])", lambda number: f"{float(number[0]) * 1.1:.6f}", old)
    ran = diff(old, new)
    assert "27 numbers changed, in 5 of 5 classes; `--all` lists them." in lines(ran)
    row = "(along, across, delay) mean 12 0.0775 20.068 22.0748 bounce: (along, across, delay) mean[2]"
    assert row in lines(ran)
    assert len(lines(diff(old, new, "--all"))) == len(lines(ran)) + 24


@pytest.mark.parametrize("suffixes", [("py", "py"), ("asg", "py")])
def test_modules_are_read_without_being_run(diff, suffixes, tmp_path):
    old = edited(BASE, ("def twice", "open('ran', 'w').close()\ndef twice"), ("normal(0, 1)", "normal(1/4, K)"))
    ran = diff(old, edited(old, ("K = 2", "K = 3"), ('b "c"', 'b "d"'), ("sum(x)", "max(x)")), suffixes=suffixes)
    expected = [
        "+ let K = 3",
        "+ rule S -> b 'd' @b_d { u = 0.0; w = 1.0 }",
        "one u when 1 == 1 sd 2 3",
        "- b c",
        "+ b d",
    ]
    assert set(expected) <= set(lines(ran)) and "+ measured " in ran.out, ran.out
    assert "No change" in diff(old, old + "# the end", suffixes=suffixes).out
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["aeroplanes.fitted", "chromosome_runs", "cpg_bigram"])
def test_a_module_has_the_numbers_and_strings_of_its_grammar(name):
    paths = ROOT / "grammars" / f"{name}.asg", ROOT / "generated" / f"{name.removesuffix('.fitted')}.py"
    old, new = (side.outlines(side.is_module) for side in Side.read_both(*paths))
    changes, alphabet = changed_numbers(old, new, True), alphabet_of(old)
    assert changes.common and not (changes.classes or changes.settings or changes.numbers)
    assert languages_of(old, alphabet) == languages_of(new, alphabet)


def test_other_python_and_a_broken_grammar_are_errors(diff, tmp_path):
    assert "--> new.asg:2:11" in diff(BASE, "grammar g\nrule S -> T").err
    ran = run("diff", "old.asg", write(tmp_path / "other.py", "print(1)"))
    assert ran.status == 1 and "other.py is not a module as attrigram writes it" in ran.err


def test_an_added_or_deleted_file():
    added, deleted = run("diff", os.devnull, CHROMOSOME, CHROMOSOME_DATA), run("diff", CHROMOSOME, os.devnull)
    assert {"+ class median", "+ d a c a d b a b c b a b", "Not compared, since one side is empty."} <= set(
        lines(added)
    )
    assert "- rule M2 -> a" in lines(deleted) and added.status == deleted.status == 0


def test_decisions_from_a_pipe_with_a_bad_record(diff):
    text = "grammar g\nterminal a(x)\nrule S(x) -> a\nclass lo {{ x ~ normal(0, 1) }}\nclass hi {{ x ~ normal({}, 1) }}"
    records = [
        {"symbols": "a", "x": [x], "label": label} for x, label in [(0, "lo"), (1.5, "lo"), (1.6, "hi"), (1.7, "hi")]
    ]
    ran = diff(text.format(4), text.format(2), "-", stdin=jsonl(*records) + "{\n")
    assert lines(ran)[-5:] == [
        "3 of 5 decisions changed.",
        "Accuracy went from 40.0% to 60.0% (2 to 3 of 5; +20.00 points).",
        "2 became right and 1 became wrong (p = 1 by McNemar's exact test).",
        "old new patterns now right now wrong ids",
        "lo hi 3 2 1 2, 3, 4",
    ]
    assert ran.status == 1 and "<stdin>:5" in ran.err


@pytest.mark.parametrize("name", ["<b>x</b> *y* [z](u) @me", "a|b\\|c", "`` ` ```", "x\n```\n# y"])
def test_users_text_stays_text_in_markdown(diff, name):
    text = 'grammar g\nrule S -> "a" | {}\nclass {} {{ prior {} }}\nclass other {{ prior 2 }}'
    quoted, data = json.dumps(name), jsonl({"id": name, "symbols": ["a"]})
    ran = diff(text.format('"b"', quoted, 1), text.format(quoted, quoted, 3), "-", "--format", "markdown", stdin=data)
    tokens = MarkdownIt("commonmark").enable("table").parse(ran.out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert [child.content for child in inline].count(
        name.replace("\n", "\\n")
    ) == 3  # a number's class, a decision, an id
    assert [token.type for token in tokens].count("heading_open") == 4
