"""Faults that random grammars found, each cut down to what showed it."""

import numpy as np
import pytest

import attrigram
from attrigram.files import source_of
from attrigram.learn.fit import fit_text


def fit(text, records, **options):
    return fit_text([source_of(text, "g")], records, **options)


def test_tied_rotations_of_an_empty_derivation_can_be_ranked():
    text = "grammar g; derivations best 5; cyclic; errors { insert 0.1; limit 2 }; terminal b; rule S -> b | ()"
    assert attrigram.loads(text).recognize("bb").status == "accepted"


def test_the_earlier_alternative_wins_a_tie_within_a_rotation():
    text = """grammar g; cyclic; derivations best 2; terminal a, b, c
    rule S(k: id) -> Pair c { k = 1 } -> a b c { k = 2 }
    rule Pair -> a b"""
    assert attrigram.loads(text).recognize("bca").attributes == {"k": 1}


def test_the_objective_rises_where_a_student_is_all_but_normal():
    text = """grammar g; terminal a, b, either = "a" | "b", anything(v) = any
    rule S(w) -> C either anything { w = 0.501 * anything.v }
    rule C(u) -> (b anything | b) { u = 1.67 } -> a+ C either
    shared { C.u ~ student(?); w ~ student(?) }"""
    last = [("abbbaa", 1.77), ("baaa", 1.31), ("baaa", 2.58)]
    records = [{"symbols": symbols, "v": [v] * len(symbols)} for symbols, v in last]
    objectives = fit(text, records, iterations=9).objectives["g"]
    assert np.diff(objectives).min(initial=0) > -1e-9


def test_an_infinite_component_leaves_a_mixture_its_others():
    text = "grammar g; terminal a(v); rule S -> a; shared { a.v ~ 0.5 * gamma(0.9, 1) + 0.5 * uniform(0, 2) }"
    assert attrigram.loads(text).recognize("a", v=[0]).log_likelihood["g"] == pytest.approx(np.log(0.25))
