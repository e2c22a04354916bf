"""The forest's walk and the trellis's Viterbi pass in NumPy, against the general searches that they stand in for."""

import random
from unittest import mock

import pytest

import attrigram
from tests.properties.cases import make_case
from tests.properties.comparison import check, check_result
from tests.properties.profiles import ACTIONS, CHANNEL, NUMBERS, PROFILES, SYNTAX, TOKENS, Profile
from tests.properties.random_rules import regular
from tests.properties.reference import tokens_of
from tests.properties.test_engines import seeds

SCORED = SYNTAX + ACTIONS.replace("span", "").replace("python", "") + NUMBERS + "guards rule-densities ties any"
BURSTS = """grammar log
    terminal low(x) = any
    terminal high(x) = any
    rule Log(events) -> low+ bs:Burst* { events = count(bs) }
    rule Burst -> high+ low+
    shared { low.x ~ normal(0, 1); high.x ~ normal(9, 1) }
    class calm { events ~ poisson(2) }
    class busy { events ~ poisson(20) }"""


def case_of(profile, seed):
    with mock.patch.dict(PROFILES, own=profile):
        return make_case("own", seed)


def result_of(module, record):
    return module.recognize_batch([record])[0]


@pytest.mark.parametrize("seed", range(3 * len(seeds())))
def test_a_walk_agrees_with_the_reference_and_breaks_ties_as_the_spans_do(seed):
    case = case_of(Profile(regular, "attributes root-densities", SCORED + " least-squares", True), seed)
    module = attrigram.loads(str(case.grammar), engine="forest")
    for record, expected in zip(case.records, case.expected):
        check_result(len(tokens_of(case.grammar, record)), expected, result := result_of(module, record))
        tree = result.tree
        with mock.patch.object(type(module.MODEL.engines[0]), "packed", module.Forest.packed):
            assert result_of(module, record).tree == tree


@pytest.mark.parametrize("seed", range(3 * len(seeds())))
def test_marked_arcs_give_the_path_that_the_plain_search_finds(seed):
    profile = Profile(regular, "", SYNTAX + TOKENS + CHANNEL + "errors cyclic ties least-squares", None, 4)
    case = case_of(profile, seed)
    if "trellis" in attrigram.engines(str(case.grammar)):
        module = attrigram.loads(str(case.grammar), engine="trellis")
        for record in case.records:
            result = result_of(module, record)
            found = result.tree, result.edits
            with mock.patch.object(module, "_MOST_MARKS", 0):
                result = result_of(module, record)
                assert (result.tree, result.edits) == found


def test_a_count_over_an_ambiguous_pattern_takes_quadratic_work():
    """By spans, 150 tokens are past the limit."""
    rng = random.Random(0)
    result = attrigram.loads(BURSTS).recognize(x=[rng.gauss(9 * (i % 10 == 5), 1) for i in range(150)])
    check("result", {"label": "busy", "attributes": {"events": 15}}, result.to_dict())
