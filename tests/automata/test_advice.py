"""What `check` finds by searching."""

import math

import pytest

from attrigram.automata.advice import advise, describe
from attrigram.automata.plan import ENGINES
from attrigram.automata.witnesses import find_ambiguity
from attrigram.core import termination
from attrigram.core.termination import ending_probabilities
from attrigram.files import source_of
from attrigram.pipeline import compile_sources
from tests.terminal import ROOT, run


def plans(text):
    return compile_sources([source_of(f"grammar g\n{text}", "g.asg")]).plans


@pytest.mark.parametrize(
    ("text", "pattern", "parses"),
    [
        ("terminal a\nrule S -> S S -> a", "`a a a`", {"S(S(a) S(S(a) S(a)))", "S(S(S(a) S(a)) S(a))"}),
        ('rule S -> "a"* "a"*', "`a`", {"S([] [a])", "S([a] [])"}),
        ('rule S -> "a" @one -> "a" @two', "`a`", {"S.one(a)", "S.two(a)"}),
        ('rule S -> S -> "a"', "`a`", {"S(a)", "S(S(a))"}),
        ("rule S -> A -> ()\nrule A -> ()", "the empty pattern", {"S()", "S(A())"}),
        ("terminal x = any\nterminal y = any\nrule S -> x x -> x y", "a pattern of 2 tokens", {"S(x x)", "S(x y)"}),
        ('terminal p = "a" | "b", q = "b" | "c"\nrule S -> p -> q', "`b`", {"S(p)", "S(q)"}),
        (
            'rule S -> "if" S -> "if" S "else" S -> "x"',
            "`if if x else x`",
            {"S(if S(if S(x) else S(x)))", "S(if S(if S(x)) else S(x))"},
        ),
    ],
)
def test_a_shortest_witness_with_both_parses(text, pattern, parses):
    found = find_ambiguity(plans(text)[0].grammar)
    assert (found.pattern, set(found.parses)) == (pattern, parses)


def test_a_long_witness_is_found_where_strings_are_few():
    found = find_ambiguity(plans("terminal a\nrule S -> (a a a a a)+ -> (a a a a a a a)+")[0].grammar)
    assert found.pattern.count("a") == 35


@pytest.mark.parametrize(
    "text",
    [
        'rule S -> "a" S "a" -> "b" S "b" -> ()',
        'rule S -> xs:"a"* ys:"a"* where count(xs) == count(ys)',
    ],
)
def test_no_witness_where_there_is_none(text):
    found = find_ambiguity(plans(text)[0].grammar)
    assert not found.pattern and found.searched > 8


def test_check_names_the_engine_and_each_faster_one():
    (plan,) = plans("terminal a\nrule S -> S S -> a")
    text = describe(plan)
    assert f"engine: {ENGINES[plan.engine].title}" in text and plan.reason in text and plan.cost in text
    assert plan.refusals and all(why in text for name, why in plan.refusals.items() if name != "finite")


def test_check_is_silent_about_the_chromosome_example():
    ran = run("check", ROOT / "grammars" / "chromosome.asg")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.startswith("grammar chromosome: 7 rules, 9 alternatives, 4 terminals, 3 classes\n")


@pytest.mark.parametrize("largest_dense", [0, 1000])
@pytest.mark.parametrize(
    ("productions", "share"),
    [
        ([("S", 0.6, "SS"), ("S", 0.4, "")], 2 / 3),
        ([("S", 0.5, "SSS"), ("S", 0.5, "")], (math.sqrt(5) - 1) / 2),
        ([("S", 0.5001, "SS"), ("S", 0.4999, "")], 0.4999 / 0.5001),
        ([("S", 0.6, "AA"), ("S", 0.4, ""), ("A", 1, "S")], 2 / 3),
        ([("S", 0.3, "A"), ("S", 0.7, ""), ("A", 1, "A"), ("A", 0, "")], 0.7),
        ([("S", 1 - 1e-9, "S"), ("S", 1e-9, "")], 1),
        ([("S", 0.5, "SS"), ("S", 0.5, "A"), ("A", 0.5, "AA"), ("A", 0.5, "B"), ("B", 0.5, "BB"), ("B", 0.5, "")], 1),
    ],
)
def test_the_chance_to_end(productions, share, largest_dense, monkeypatch):
    monkeypatch.setattr(termination, "_LARGEST_DENSE", largest_dense)
    assert ending_probabilities(productions)["S"] == pytest.approx(share, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ('rule S -> S S S [0.333] -> "a" [0.333] -> "b" [0.333]', []),
        ('rule S -> S S S [?] -> "a" [?]', []),
        ('terminal base = "A" | "C"\nrule S -> base -> "A"\nshared { base.symbol ~ categorical({"A": 1}) }', []),
        ("terminal a, b(v)\nrule S -> a b+\nshared { b.v ~ normal(0, 1) }", []),
        (
            "terminal b(v)\nrule S -> A+\nrule A(v) -> b -> x:b b {v = x.v}\nshared { A.v ~ normal(0, 1) }",
            ["unequal-counts"],
        ),
        (
            "terminal b(v), c(v)\nrule S -> b c -> c c\nshared { b.v ~ normal(0, 1) }\n"
            "errors { insert 0.1; v ~ normal(0, 9) }",
            ["unequal-counts"],
        ),
        (
            'cyclic\nterminal a(v), b\nrule S -> a b\nshared { a.v ~ normal(0, 1) }\ngrammar h\nrule S -> "b" "a"',
            ["unequal-counts"],
        ),
    ],
)
def test_warnings(text, codes):
    assert [warning.code for warning in advise(plans(text))] == codes
