"""The E-step of every engine, on random grammars. ATTRIGRAM_SEEDS sets how many, as for the property suite."""

import re

import numpy as np
import pytest

import attrigram
from attrigram.files import source_of
from attrigram.learn.fit import fit_text
from attrigram.learn.problem import Problem
from tests.properties.cases import make_case
from tests.properties.profiles import PROFILES
from tests.properties.test_engines import noting, seeds


def cases(half):
    """The two tests divide the seeds between them."""
    return pytest.mark.parametrize(
        ("profile", "seed"), [(name, seed) for name in PROFILES for seed in seeds()[half::2]]
    )


def labelled(case):
    pairs = zip(case.records, case.expected)
    return [record | {"label": e.winner} for record, e in pairs if e.winner is not None]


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


@cases(0)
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


def freed(text):
    """With `?` for the parameters of every density."""
    families = "normal|lognormal|gamma|exponential|uniform|student|vonmises|poisson|categorical"
    return re.sub(rf"\b({families})\((?:[^()]|\([^()]*\))*\)", r"\1(?)", text)


@cases(1)
def test_any_grammar_can_be_fitted_and_the_objective_never_falls(profile, seed):
    case = make_case(profile, seed)
    text, records = str(case.grammar), labelled(case)
    for written, refit, smoothing in [(text, True, 1), (freed(text), False, seed // 2 % 2)]:
        with noting(f"{written}\nrefit: {refit}, smoothing: {smoothing}\n{records}"):
            fitted = fit_text([source_of(written, "g")], records, refit=refit, smoothing=smoothing, iterations=10)
        with noting(f"{written}\n{fitted.text}\n{records}"):
            batch = attrigram.loads(fitted.text).recognize_batch(records)
            if "derivations best" in text:
                continue
            assert not fitted.skipped
            assert all(result.log_likelihood[record["label"]] is not None for result, record in zip(batch, records))
            for objectives in fitted.objectives.values() if smoothing and "lse" not in text else ():
                assert np.diff(objectives).min(initial=0) > -1e-6
