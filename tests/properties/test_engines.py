"""The first of the random grammars that `python -m tests.properties` runs. ATTRIGRAM_SEEDS is how many a profile."""

import os

import pytest

from tests.properties.cases import make_case
from tests.properties.engines import compilations, noting
from tests.properties.profiles import PROFILES
from tests.properties.trials import Trial

DEFAULT_SEEDS = 2


def seeds():
    return range(int(os.environ.get("ATTRIGRAM_SEEDS", DEFAULT_SEEDS)))


@pytest.mark.parametrize("number", range(len(seeds()) * len(PROFILES)))
def test_every_engine_and_the_fitted_grammar_agree_with_the_reference(number):
    trial = Trial(number)
    with noting(f"{trial.case.grammar}\n`python -m tests.properties {number}` shrinks it"):
        trial.run()


def test_the_default_seeds_reach_every_engine():
    texts = [str(make_case(profile, seed).grammar) for profile in PROFILES for seed in range(DEFAULT_SEEDS)]
    engines = {engine for text in texts for engine in compilations(text)}
    assert engines == {"finite", "dfa", "lr", "trellis", "silent", "chart", "forest"}
