"""Frees a case's numbers, fits them, compiles what `fit` wrote, and scores the records again."""

import math
import re
from copy import deepcopy

import numpy as np

import attrigram
from attrigram.files import source_of
from attrigram.learn.fit import fit_text
from tests.properties.cases import answered
from tests.properties.engines import check_recognize, noting
from tests.properties.fitted_text import read_fitted
from tests.properties.reference import tokens_of

ITERATIONS = 9  # the objective is fixed after six, and must not fall from then on
FAMILIES = "normal|lognormal|gamma|exponential|uniform|student|vonmises|poisson|categorical"
_SHARP_GAMMA = re.compile(r"shape=\d{7}")  # its log is a difference of terms near 1e9, here and in scipy


def labelled(case):
    pairs = zip(case.records, case.expected)
    return [record | {"label": e.winner} for record, e in pairs if e.winner is not None]


def freed(text):
    """With `?` for the parameters of every density."""
    return re.sub(rf"\b({FAMILIES})\((?:[^()]|\([^()]*\))*\)", r"\1(?)", text)


def freed_wholly(text):
    """Also for the probabilities of rules and repeats, and the rates of edits."""
    text = re.sub(r"(?m)^(  (?:rule|repeat) \S+: ).*", r"\1?", freed(text))
    return re.sub(r"(?m)^( +(?:insert|delete|substitute) (?:.* )?)\S+$", r"\1?", text)


def freed_by_ids(text):
    """With spreads tied across classes, mixtures to split, and a density for each value of `k`."""
    text = re.sub(r"~ normal\(\?\)", "~ normal(mean=?, sd=?shared)", freed(text))
    text = re.sub(r"~ 0\.3 \* normal\(\?\) \+ 0\.7 \* normal\(\?\)", "~ mixture(2, normal(?))", text)
    has_k = re.search(r"rule S\(.*\bk: id", text)
    return re.sub(r"(?m)^(  (?:S\.)?\(?[uw]\b.* ~ .*\))$", r"\1 by k", text) if has_k else text


WAYS = {"refit": str, "densities freed": freed, "all freed": freed_wholly, "tied and by ids": freed_by_ids}


def check_round_trip(case, engine, way, smoothing):
    """`engine` both fits and scores. Returns how many records were scored again."""
    written, records = WAYS[way](str(case.grammar)), labelled(case)
    with noting(f"engine: {engine}"), noting(f"in: fit, {way}, smoothing {smoothing}"):
        options = {"refit": way == "refit", "smoothing": smoothing, "iterations": ITERATIONS, "engine": engine}
        fitted = fit_text([source_of(written, "<random>")], records, **options)
        with noting(f"fitted:\n{fitted.text}"):
            again = answered(read_fitted(case.grammar, fitted.text), records)
            grammar, examples = again.grammar, list(zip(again.records, again.expected))
            for expected in again.expected if _SHARP_GAMMA.search(fitted.text) else ():
                expected.tolerance = 1e-5
            module = attrigram.loads(fitted.text, engine=engine)
            assert list(module.CLASSES) == grammar.classes == case.grammar.classes
            check_recognize(grammar, module, examples)
            # An example whose `k` is undefined has no density, and is rightly left out.
            if not (fitted.skipped and " by k" in written):
                _check_summary(fitted, records, again)
            if smoothing and grammar.decide == "bayes" and not grammar.best:
                falls = [np.diff(objectives).min(initial=0) for objectives in fitted.objectives.values()]
                assert min(falls) > -1e-6, "the objective fell"
    return len(examples)


def _check_summary(fitted, records, again):
    """The log-likelihood that `fit` reports is that of the written numbers, to their digits, without powers."""
    if again.grammar.best:
        return  # rounding may change which K derivations rank highest, and fitting may rank a failing guard first
    assert not fitted.skipped, f"fit left out an example: {fitted.skipped[0].message}"
    grammar = deepcopy(again.grammar)
    if grammar.reject or any(density.power != 1 for density in grammar.densities):
        grammar.reject = None
        for density in grammar.densities:
            density.power = 1
        again = answered(grammar, records)
    by_record = {id(record): expected.log_likelihood for record, expected in zip(again.records, again.expected)}
    scores = [by_record[id(record)].get(record["label"]) for record in records]
    assert None not in scores, "an example is impossible in its own class"
    total = sum(scores)
    # Rounding a nearly singular covariance may cost 0.02 at each node that it scores.
    nodes = sum(1 + len(tokens_of(grammar, record)) for record in records)
    is_close = math.isclose(total, fitted.log_likelihood, rel_tol=2e-3, abs_tol=0.02 * nodes + 0.02)
    assert is_close, f"fit's log-likelihood is {fitted.log_likelihood}, not {total}"
