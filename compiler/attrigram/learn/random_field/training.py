"""Maximises p(spans | input) by L-BFGS, from the likelihood's fit. With several classes it is p(class, spans | input).

The gradient is the expected counts of the derivations that agree, less those of all derivations.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from attrigram.learn.corpus import Corpus, Evidence, Slot, log
from attrigram.learn.laws import Law
from attrigram.learn.lengths import with_plain_counts
from attrigram.learn.numbers import ClassNumbers, Numbers
from attrigram.learn.points import Points
from attrigram.learn.problem import Problem
from attrigram.learn.random_field.probabilities import can_renormalise, renormalise
from attrigram.learn.random_field.tables import TableVariables, sparse_tables
from attrigram.learn.random_field.variables import Counts, LawSamples, PowerVariable, ShareVariables, Variables
from attrigram.learn.training import Options, Progress, Training
from attrigram_templates.runtime.numerics.arrays import Floats, Integers

_WORK = 30e9
"""Limits the steps, to about as many nanoseconds."""
_STEPS = (25, 100)
_LEAST_SMOOTHING = 0.01
"""Without a penalty, the weights of examples that can all be got right would grow for ever."""
_DOUBT = 0.1
"""About the share of a variable's uses on which the derivations disagree. It only scales the first steps."""


class Gain(NamedTuple):
    steps: int
    before: float
    """The mean over the examples of the log of their conditional probability."""
    after: float


@dataclass
class _Weights:
    """One class's numbers at one step. Its two passes share the densities."""

    numbers: ClassNumbers
    tables: dict[Law, TableVariables]
    sharpness: float = 1.0
    known: dict[tuple[str, Points], Floats | None] = field(default_factory=dict)

    def slot_logs(self, slots: Sequence[Slot]) -> Floats:
        logs: Floats = self.numbers.slot_logs(slots)
        return logs

    def density_logs(self, site: str, points: Points) -> Floats | None:
        if (law := self.numbers.laws.get(site)) in self.tables:
            return self.tables[law].logs(points)
        if (site, points) not in self.known:
            self.known[site, points] = self.numbers.density_logs(site, points)
        return self.known[site, points]


class _Class(NamedTuple):
    grammar: int
    place: int
    """Among that grammar's classes."""
    own: Integers
    """The places of its examples among all."""
    agreeing: Corpus
    """Of its own examples."""
    free: Corpus
    """Of all examples, with all their derivations."""


class _Likelihood:
    """The conditional log-likelihood of some examples."""

    def __init__(self, problem: Problem, rows: Integers, numbers: list[Numbers], priors: Floats) -> None:
        self.numbers = numbers
        self.log_priors = log(priors)
        self.weights = problem.weights[rows]
        self.truths = problem.truths[rows]
        self.tables: dict[Law, TableVariables] = {}
        self.classes = []
        wholes: dict[int, Corpus] = {}
        for i, (g, k) in enumerate(problem.classes):
            own = np.flatnonzero(self.truths == i)
            agreeing = problem.masks[g].corpus(rows[own])
            if g not in wholes:
                wholes[g] = (len(own) == len(rows) and agreeing.unmasked) or problem.parsers[g].corpus(rows)
            self.classes.append(_Class(g, k, own, agreeing, wholes[g]))

    def __call__(self) -> tuple[float, list[Counts]]:
        """With the difference of the expected counts, for each grammar."""
        numbers = [_Weights(self.numbers[c.grammar].of(c.place, with_powers=True), self.tables) for c in self.classes]
        posteriors = np.ones((1, len(self.weights)))
        if self.classes[1:]:
            joint = np.array([c.free.scores(own) for c, own in zip(self.classes, numbers)]) + self.log_priors[:, None]
            posteriors = np.nan_to_num(np.exp(joint - logsumexp(joint, axis=0)))
        agreeing = self.log_priors[self.truths]
        totals = np.full(len(self.weights), -np.inf)
        counts: list[list[Evidence]] = [[] for _ in self.numbers]
        for class_, own, posterior, prior in zip(self.classes, numbers, posteriors, self.log_priors):
            scores, evidence = class_.agreeing.expect(own, self.weights[class_.own])
            agreeing[class_.own] += scores
            scores, expected = class_.free.expect(own, self.weights * posterior)
            totals = np.logaddexp(totals, scores + prior)
            evidence.add(expected.negated())
            counts[class_.grammar].append(with_plain_counts(evidence))
        # An example that is too large to parse without its marks has nothing to be compared with.
        if len(lost := np.flatnonzero(np.isneginf(totals) & (agreeing > -np.inf))):
            self.weights[lost] = 0.0
        is_counted = self.weights > 0
        return float(self.weights[is_counted] @ (agreeing - totals)[is_counted]), list(counts)


def obstacle(problem: Problem) -> str:
    """Why the parts have no conditional probability to raise, if that is so."""
    if problem.model.decide != "bayes":
        return "least squares gives parts no probability"
    return "`derivations best` leaves out derivations" if any(grammar.best for grammar in problem.grammars) else ""


def train_conditionally(
    problem: Problem, rows: Integers, trainings: list[Training], options: Options, progress: Progress
) -> Gain:
    """Changes the numbers of `trainings`."""
    priors = problem.priors(rows, options.smoothing)
    if len(problem.classes) == 1:  # a bare example is then certain
        rows = rows[[problem.parsers[0].annotations[row] is not None for row in rows]]
    likelihood = _Likelihood(problem, rows, [training.numbers for training in trainings], priors)
    before, _ = likelihood()
    groups = [list(_variables(each.numbers, [*map(with_plain_counts, each.expect())])) for each in trainings]
    tables = [each for group in groups for each in group if isinstance(each, TableVariables)]
    likelihood.tables = {table.law: table for table in tables}
    work = sum(each.agreeing.work(1) + each.free.work(1) for each in likelihood.classes)
    search = _Search(likelihood, groups, max(options.smoothing, _LEAST_SMOOTHING))
    most_steps = options.iterations or int(np.clip(_WORK / work, *_STEPS))
    free = []
    if len(problem.classes) == 1 and can_renormalise(trainings[0].numbers, problem.parsers[0].grammar):
        free = [table for table in tables if table.is_on_every_token]
    for table in free:
        table.is_unnormalised = True
    steps = search.run(most_steps, progress)
    mean_length = float(np.average(problem.parsers[0].patterns.lengths[rows], weights=problem.weights[rows]))
    if free and not renormalise(trainings[0].numbers, problem.parsers[0].grammar, free, mean_length):
        for table in free:
            table.is_unnormalised = False
        steps += search.run(most_steps, progress)
    for table in tables:
        table.write()
    likelihood.tables = {}
    after, _ = likelihood()
    total = likelihood.weights.sum() or 1.0
    return Gain(steps, before / total, after / total)


def _variables(numbers: Numbers, counts: Counts) -> Iterator[Variables]:
    yield from (ShareVariables(choice.shares, choice.counts_in, counts) for choice in numbers.choices)
    tables = {table.law: table for table in sparse_tables(numbers.laws, counts, numbers.lone)}
    yield from tables.values()
    powered: dict[tuple[str, tuple[str, ...]], list[LawSamples]] = {}
    for law in numbers.laws:
        if law in tables or not law.general.is_ready:
            continue
        samples = LawSamples(law)
        if law.general.is_free and not law.site.by:
            yield from samples.variables(counts)
        # No other power is lowered: the heaviest derivation would then skip parts that have many hidden states.
        if law.density.power and law.density.power.node.kind == "free":
            powered.setdefault(law.family, []).append(samples)
    yield from (PowerVariable(samples, counts) for samples in powered.values())


class _Search:
    """Each variable is scaled by its likely curvature, so that rare and common ones converge together."""

    def __init__(self, likelihood: _Likelihood, groups: list[list[Variables]], smoothing: float) -> None:
        self.likelihood = likelihood
        self.variables = [(g, each) for g, group in enumerate(groups) for each in group if len(each.uses)]
        self.cuts = np.cumsum([len(each.uses) for _, each in self.variables])[:-1]
        self.stiffness = smoothing * np.concatenate([[], *(each.stiffness for _, each in self.variables)])
        uses = np.concatenate([[], *(each.uses for _, each in self.variables)])
        self.scales = (self.stiffness + _DOUBT * uses) ** -0.5

    def _set(self, scaled: Floats) -> Floats:
        values: Floats = scaled * self.scales
        for (_, each), own in zip(self.variables, np.split(values, self.cuts)):
            each.set(own)
        return values

    def _loss(self, scaled: Floats) -> tuple[float, Floats]:
        values = self._set(scaled)
        score, counts = self.likelihood()
        gradient = np.concatenate([each.gradient(counts[g]) for g, each in self.variables])
        loss = float(self.stiffness @ values**2) / 2 - score
        if not (np.isfinite(loss) and np.isfinite(gradient).all()):
            return 1e30, scaled
        return loss, (self.stiffness * values - gradient) * self.scales

    def run(self, most_steps: int, progress: Progress) -> int:
        if not self.variables:
            return 0
        done = count(1)
        found = minimize(
            self._loss,
            np.zeros(len(self.scales)),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: progress("fitting conditionally", next(done) / most_steps),
            options={"maxiter": most_steps, "ftol": 1e-5},
        )
        self._set(found.x)
        return int(found.nit)
