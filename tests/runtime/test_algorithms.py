"""The runtime's algorithms as a library, on grammars that are built by hand."""

import math

import numpy as np
import pytest

from attrigram_templates.runtime import Chart, Forest, Grammar, Site, Trellis
from attrigram_templates.runtime.core.derivations import evaluate_steps, factors_of, total_logs
from attrigram_templates.runtime.core.steps import INSERTED, Mark, Repeat, mark_of
from attrigram_templates.runtime.core.values import Pattern
from attrigram_templates.runtime.engines.chart.outside import InsideOutside
from attrigram_templates.runtime.engines.forest.outside import Forests, levels_of
from attrigram_templates.runtime.engines.trellis.backward import Transitions, forward_backward, lane_block
from attrigram_templates.runtime.numerics.closures import PLAIN_LOG, PLAIN_VITERBI, Closure, least_weights
from attrigram_templates.runtime.numerics.newton import Diverges, least_solution
from attrigram_templates.runtime.numerics.semirings import COUNTING, LOG, PROBABILITY, Endless, matrix_closure


def grammar_of(rules, statistics, **options):
    """`rules` has the items of each alternative of `S`."""
    rules = {f"S.{label}": items for label, items in rules.items()}
    terminals = {name: ([name], {}) for name in "ab"}
    return Grammar("g", {"c": statistics}, terminals=terminals, rules=rules, **options)


def test_both_closures_sum_the_geometric_series():
    steps = np.random.default_rng(0).uniform(0, 0.2, (4, 4))
    expected = np.linalg.inv(np.eye(4) - steps)
    np.testing.assert_allclose(matrix_closure(PROBABILITY, steps[None])[0], expected)
    np.testing.assert_allclose(matrix_closure(LOG, np.log(steps)[None])[0], np.log(expected))
    found = Closure(PLAIN_LOG, [(a, b, math.log(p)) for (a, b), p in np.ndenumerate(steps)])({0: 0.0})
    np.testing.assert_allclose([found[b] for b in range(4)], np.log(expected[0]))


def test_only_the_paths_through_a_cycle_are_endless():
    (counts,) = matrix_closure(COUNTING, np.array([[[0, 2, 0], [0, 0, 3], [0, 0, 1]]], object))
    assert (counts[0, 0], counts[0, 1], counts[1, 0]) == (1, 2, 0)
    assert isinstance(counts[0, 2], Endless)


@pytest.mark.parametrize(("split", "ending"), [(0.3, 1), (0.5, 1), (0.75, 1 / 3)])
def test_both_forms_of_newtons_method_find_the_least_root(split, ending):
    rules = [("S", "S", "S", math.log(split)), ("S", "", "", math.log(1 - split))]
    assert math.exp(least_weights(PLAIN_LOG, rules, {"": 0.0})["S"]) == pytest.approx(ending, abs=1e-12)
    assert least_weights(PLAIN_VITERBI, rules, {"": 0.0})["S"] == math.log(1 - split)
    for largest_dense in 0, 1:
        terms = np.array([0, 0]), np.array([split, 1 - split]), np.array([[0, 1], [0, 1]])
        assert least_solution(*terms, np.zeros(1), largest_dense) == pytest.approx([ending], abs=1e-6)


def test_a_sum_without_an_end_is_an_error():
    with pytest.raises(Diverges):
        least_solution(np.array([0, 0]), np.array([1.5, 1.0]), np.array([[0, 1]]), np.zeros(1), 1)


REPEAT = {"x": "xs:a*"}


def test_steps_and_marks_are_parsed_into_types():
    steps = grammar_of(REPEAT, {"errors": {"insert": 0.1}}, sites={"a.symbol": Site("a", ["symbol"])}).steps
    assert steps["S.x.xs*.more"].repeat == Repeat("S.x.xs", is_more=True, is_loop=True)
    assert steps["substitute a"].factors == (("edit", "substitute a"), ("density", "a.symbol"))
    assert steps["delete a"].factors == (("edit", "delete a"),)
    assert (steps[INSERTED].edit, steps["a"].edit, steps["rotate 3"].rotation) == ("insert", "", 3)
    assert [mark_of(text) for text in ("S.x>", "[")] == [Mark("defer", "S.x"), Mark("open")]


def test_each_factor_knows_its_node():
    grammar = grammar_of(REPEAT, {"repeat S.x.xs": 0.25})
    pattern = Pattern("a", {})
    factors = factors_of(
        grammar, pattern, evaluate_steps(grammar, pattern, ["S.x.xs*.stop", "a", "S.x.xs*.more", "S.x"])
    )
    assert [factor.node.span for factor in factors] == [(0, 0), (0, 1), (0, 1)]
    assert total_logs(grammar, factors) == pytest.approx([math.log(0.75 * 0.25)])


def test_the_backward_pass_counts_what_the_forward_pass_sums():
    """`aa` is `one one end` with 1/64, or `two end` with 1/8."""
    grammar = grammar_of({"one": "a S", "two": "a a S", "end": ""}, {"rule S": {"one": 1, "two": 2, "end": 1}})
    trellis = Trellis(grammar, "start a start . S.one>\nstart a half .\nhalf a start . S.two>\nstart $ $ S.end")
    cells = trellis.cells
    size = len(cells.terminals)
    transitions = Transitions(
        cells.targets, cells.sources, trellis.link_logs[0], np.full(size, -np.inf), np.zeros(1), 0
    )
    emissions = np.zeros((size, 2))
    emissions[0] = -np.inf
    block = lane_block(np.array([0]), np.array([2]), is_cyclic=False)
    scores, found = forward_backward(transitions, block, lambda: [emissions.copy()], np.ones(1))
    assert scores == pytest.approx([math.log(1 / 64 + 1 / 8)])
    assert scores == pytest.approx(trellis.score(Pattern("aa", {}))[0])
    assert found.reads[0].sum(axis=0) == pytest.approx([1, 1])
    assert found.links @ [names.count("S.two") for names in cells.alternatives] == pytest.approx(8 / 9)


@pytest.mark.parametrize("loop", [1, 100_000])
def test_the_outside_passes_agree_with_each_other_and_with_the_inside_passes(loop):
    """The heavy loop would take millions of rounds of plain iteration."""
    rules = {"pair": "S S", "nest": "a S b", "a": "a", "none": "", "loop": "S"}
    grammar = grammar_of(rules, {"rule S": {"pair": 1, "nest": 2, "a": 3, "none": 1, "loop": loop}})
    pattern = Pattern("aaab", {})
    chart = Chart(grammar)
    passes = InsideOutside(chart.form, chart.logs[0])
    matches = np.array([[[name == symbol] for symbol in pattern.symbols] for name in chart.form.terminals])
    inside = passes.inside(np.where(matches, 0.0, -np.inf))
    np.testing.assert_allclose(passes.outside(inside, np.ones(1)), matches)

    graph = Forest(grammar).graph(pattern)
    levels = levels_of(graph)
    number = {node: i for i, node in enumerate(levels)}
    edges = [(node, *edge) for node in levels for edge in graph.edges[node]]
    table = np.array([(number[node], i, number[a], number[b]) for i, (node, _, a, b) in enumerate(edges)])
    forests = Forests(table, np.array(list(levels.values())), np.array([number[graph.top]]))
    summed = forests.inside(np.array([label.logs[0] for _, label, _, _ in edges]))
    uses = forests.outside(summed, np.ones(1))

    for scores in chart.score(pattern)[0], Forest(grammar).score(pattern)[0], summed.logs[forests.tops]:
        assert scores == pytest.approx(inside.scores)
    counts = [uses @ [edges[i][1].steps == (name,) for i in forests.label] for name in grammar.productions]
    assert passes.counts()[: len(rules)] == pytest.approx(counts)
