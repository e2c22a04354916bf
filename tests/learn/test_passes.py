"""The E-step of every engine, on random grammars. ATTRIGRAM_SEEDS sets how many, as for the property suite."""

import numpy as np
import pytest

import attrigram
from attrigram.files import source_of
from attrigram.learn.problem import Problem
from tests.properties.cases import make_case
from tests.properties.engines import noting
from tests.properties.masks import check_counts, check_masks
from tests.properties.profiles import PROFILES
from tests.properties.round_trip import labelled
from tests.properties.test_engines import seeds

MASKED = ["regular-ambiguous", "context-free", "general", "errors", "cyclic"]


@pytest.mark.parametrize("seed", seeds()[::2])
@pytest.mark.parametrize("profile", PROFILES)
def test_scores_are_the_modules_and_counts_are_their_derivatives(profile, seed):
    case = make_case(profile, seed)
    text = str(case.grammar)
    module = attrigram.loads(text)
    for engine in attrigram.engines(text):
        with noting(f"{text}\nengine: {engine}"), np.errstate(all="ignore"):
            problem = Problem([source_of(text, "g")], labelled(case), False, engine, lambda *_: None)
            assert not problem.examples.skipped
            rows, numbers = np.arange(len(problem.weights)), problem.blank(0)
            corpus, weights = problem.parsers[0].corpus(rows), 1.0 + rows
            expected = module.recognize_batch(problem.examples.records).log_likelihood
            for k in range(len(problem.classes)):
                own = numbers.of(k, with_powers=True)
                scores, evidence = corpus.expect(own, weights)
                np.testing.assert_allclose(scores, expected[:, k], rtol=1e-6, atol=1e-5)
                np.testing.assert_allclose(corpus.scores(own), scores, rtol=1e-9)
                if own.sharpness == 1 and not problem.grammars[0].best:
                    check_counts(corpus, own, weights, scores, evidence)


@pytest.mark.parametrize("profile", MASKED)
def test_masked_scores_are_sums_over_the_derivations_that_agree(profile):
    case = make_case(profile, 0)
    case.grammar.parts = [rule.name for rule in case.grammar.rules if rule.name][-2:]
    for engine in attrigram.engines(str(case.grammar)):
        with noting(str(case.grammar)):
            assert check_masks(case, engine, 0)
