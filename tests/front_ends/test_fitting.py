"""`fit` with a front end, and `?` among its parameters."""

import re

import numpy as np
import pytest

import attrigram
from attrigram.diagnostics import GrammarError
from attrigram.files import source_of
from attrigram.learn.fit import fit_text
from tests.front_ends.drawings import disc, picture

BUMPS = """
grammar bumps
input signal(smooth={smooth})  # the author's comment
  -> runs(value, cuts={cuts}, names="lh")
rule S(bumps) -> "l" xs:("h" "l")* {{ bumps = count(xs) }} where count(xs) < 4
class * {{ bumps ~ normal(mean=?, sd=0.3) }}
"""


def bumps(count):
    """One or two bumps of height 1, in noise that only smoothing tames."""
    rng, time = np.random.default_rng(0), np.arange(120)
    shapes = {"one": abs(time - 60) < 25, "two": abs(abs(time - 60) - 25) < 12}
    return [{"label": k, "signal": shapes[k] + rng.normal(0, 0.3, 120)} for k in shapes for _ in range(count)]


def fitted(text, records):
    return fit_text([source_of(text, "g.asg")], records)


def test_cross_validation_finds_the_smoothing_and_the_cut():
    text, records = BUMPS.format(smooth="?", cuts="[?]"), bumps(12)
    with pytest.raises(GrammarError, match="attrigram fit"):
        attrigram.loads(text)
    fit = fitted(text, records)
    smooth, cut = map(float, re.search(r"smooth=(.*)\)  # the author's comment\n.*cuts=\[(.*)\]", fit.text).groups())
    assert smooth >= 1.5
    assert 0.1 < cut < 0.9
    assert "on 24 records" in fit.notes[0]
    assert fitted(text, records[::-1]).text == fit.text


def test_a_start_is_where_the_search_begins():
    assert "smooth=4)" in fitted(BUMPS.format(smooth="?4", cuts="[0.5]"), bumps(4)).text


def test_with_one_example_a_class_the_starts_stay():
    fit = fitted(BUMPS.format(smooth="?4", cuts="?"), bumps(1))
    assert "keeps smooth=4" in fit.notes[0]


def test_a_bad_image_is_left_out_of_a_fit():
    text = "grammar g\ninput contour(samples=8, max_pixels=5000)\ngiven area\nterminal t = any\nrule S -> t+\n"
    images = [picture(disc(10, 30 + 30j), (60, 60)), np.zeros((9, 9)), np.zeros((99, 99))]
    fit = fitted(text + "shared { area ~ normal(mean=?, sd=9) }", [{"image": image} for image in images])
    assert [each.status for each in fit.skipped] == ["invalid", "too_large"]
    assert "mean=31" in fit.text
