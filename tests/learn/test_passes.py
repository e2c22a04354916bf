"""The E-step of every engine, on random grammars. ATTRIGRAM_SEEDS sets how many, as for the property suite."""

import numpy as np
import pytest

import attrigram
from attrigram.files import source_of
from attrigram.learn.problem import Problem
from tests.properties.cases import make_case
from tests.properties.engines import noting
from tests.properties.profiles import PROFILES
from tests.properties.round_trip import labelled
from tests.properties.test_engines import seeds


class Nudged:
    """A class's numbers with every log moved a little, in a direction that depends on the slot or the site."""

    def __init__(self, numbers, step):
        self.numbers, self.step, self.sharpness = numbers, step, numbers.sharpness

    def slot_logs(self, slots):
        return self.numbers.slot_logs(slots) + self.step * np.array([direction(slot) for slot in slots])

    def density_logs(self, site, points):
        logs = self.numbers.density_logs(site, points)
        return logs if logs is None else logs + self.step * direction(site) * points.active


def direction(name):
    return np.sin(sum(map(ord, str(name))))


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
                if own.sharpness > 1 or problem.grammars[0].best:
                    continue
                slope = (corpus.scores(Nudged(own, 1e-5)) - corpus.scores(Nudged(own, -1e-5))) / 2e-5
                counted = sum(count * direction(slot) for slot, count in evidence.counts.items())
                for site, sample in evidence.samples.items():
                    counted += sum(used.sum() for _, used in sample) * direction(site) * (site in own.laws)
                assert counted == pytest.approx(weights @ np.where(scores > -np.inf, slope, 0), rel=1e-4, abs=1e-4)
