"""The reference against closed forms, so that a disagreement with an engine points at the engine."""

import math

import pytest

from tests.properties.derivation import attributes, outline
from tests.properties.description import Alternative, Attribute, Block, Density, Errors, Grammar, Item, Rule, Terminal
from tests.properties.distributions import log_density
from tests.properties.expressions import evaluate
from tests.properties.reference import Reference

a, b = Terminal("a"), Terminal("b")


def rule(*bodies):
    return Rule("S", [Alternative(list(items)) for items in bodies])


def recognize(grammar, symbols, **columns):
    return Reference(grammar).recognize({"symbols": list(symbols), **columns})


def likelihood(grammar, symbols, **columns):
    return math.exp(recognize(grammar, symbols, **columns).log_likelihood["g"])


def bracketings(**settings):
    start = Rule("S")
    start.alternatives = [Alternative([Item(start), Item(start)]), Alternative([Item(a)])]
    return Grammar([a], [start], **settings)


def test_bracketings_are_counted_by_the_catalan_numbers():
    assert recognize(bracketings(), "aaaaa").derivations == 14
    assert likelihood(bracketings(), "aaaaa") == pytest.approx(14 * 0.5**9)


def test_a_tie_goes_to_the_shorter_first_child():
    (heaviest,) = recognize(bracketings(), "aaaa").heaviest
    assert [child["span"] for child in outline(heaviest.root)[0]["children"]] == [(0, 1), (1, 4)]


def test_best_k_sums_k_derivations_and_says_when_it_cut():
    assert likelihood(bracketings(best=2), "aaaa") == pytest.approx(2 * 0.5**7)
    assert [recognize(bracketings(best=2), symbols).exact for symbols in ("aaa", "aaaa")] == [True, False]


def test_a_loop_is_a_geometric_series():
    start = rule([Item(a)])
    start.alternatives.append(Alternative([Item(start)]))
    assert likelihood(Grammar([a], [start]), "a") == pytest.approx(1)


def test_the_most_specific_repeat_probability_wins():
    blocks = [Block("*", repeats={"S.1.a": 0.8}), Block("shared", repeats={"S.1.a": 0.1, "S.1.b": 0.3})]
    grammar = Grammar([a, b], [rule([Item(a, "+"), Item(b, "*")])], blocks)
    assert likelihood(grammar, "aaab") == pytest.approx(0.8**2 * 0.2 * 0.3 * 0.7)


def test_cyclic_takes_the_mean_over_rotations():
    assert likelihood(Grammar([a, b], [rule([Item(a), Item(b), Item(b)])], cyclic=True), "bab") == pytest.approx(1 / 3)


def test_errors_sum_over_alignments():
    errors = Errors({"insert": 0.2, "delete": 0.1, "substitute": 0.3}, inserts={"b": 0.05})
    grammar = Grammar([a, b], [rule([Item(a)])], errors=errors)
    two_gaps = (1 - 0.1 - 0.05) ** 2
    assert likelihood(grammar, "a") == pytest.approx(two_gaps * (0.6 + 2 * 0.1 * 0.1))
    assert likelihood(grammar, "b") == pytest.approx(two_gaps * (0.3 + 2 * 0.05 * 0.1))
    (heaviest,) = recognize(grammar, "b").heaviest
    assert heaviest.edits == [{"edit": "substitute", "position": 0, "found": "b", "expected": "a"}]


def test_a_child_can_inherit_from_its_own_synthesized_attribute():
    token = Terminal("a", [Attribute("v")])
    declared = [Attribute("u"), Attribute("w"), Attribute("h", inherited=True)]
    child = Rule("A", [Alternative([Item(token)], {"u": "a.v", "w": "h + 1"})], declared)
    start = Rule("S", [Alternative([Item(child)], {"A.h": "10 * A.u"})], [Attribute("w")])
    assert attributes(recognize(Grammar([token], [start, child]), "a", v=[2]).heaviest[0].root) == {"w": 21}


def test_a_joint_density_leaves_out_a_default():
    token = Terminal("a", [Attribute("p"), Attribute("q", default=7)])
    joint = Density("a", ("p", "q"), "normal(mean=[0, 1], sd=[2, 3], corr=0.5)", power=2)
    grammar = Grammar([token], [rule([Item(token)])], [Block("shared", densities=[joint])])
    assert likelihood(grammar, "a", p=[0], q=[None]) == pytest.approx(1 / (8 * math.pi))
    assert recognize(grammar, "a", p=[None], q=[1]).status == "invalid"


@pytest.mark.parametrize(("decide", "score"), [("nlse", -0.5 - math.log(2)), ("wlse", -0.5), ("ulse", -2)])
def test_least_squares(decide, score):
    assert log_density("normal(1, 2)", (3,), decide) == pytest.approx(score)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 / 0", None),
        ("min(1e308 * 10, 1)", None),
        ("(-1) ** 0.5", None),
        ("log(0) > 1 or 1 < 2", None),
        ("1 < 2 or log(0) > 1", True),
        ("2 < 1 < 1 / 0", False),
        ("3 if 1 < 2 else sqrt(-1)", 3),
        ("[1, 2] * 2 + [1, 1]", [3, 5]),
    ],
)
def test_undefined_values_spread_only_where_python_would_read_them(text, value):
    assert evaluate(text, {}.get) == value
