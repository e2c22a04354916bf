"""Takes a few measures from the pool by forward ridge regression, and gives each a density and a power."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from attrigram.inference.search.candidates import NO_SOURCE, Pool
from attrigram.inference.search.trial import Trial
from attrigram.learn.refitting import POOLING
from attrigram_templates.runtime.numerics.arrays import Booleans, Floats, Integers

_MOST_ROWS = 2000
_CLIP = 4.0
_PENALTY = 1.5
"""For each example. A measure then takes less than half of what it could explain, and leaves room for its like."""
_KIN = 0.8
"""Motifs of one size, place and class are much alike, so taking one leaves the rest this share of their gain."""
_LEAST_VARIANCE = 0.02
"""Within a class, as a share of the variance over all examples."""
_FIRMNESS = 5.0
"""The L2 penalty on the powers, each in units of its measure's usual say."""
_IDLE = 0.03
"""A measure with a smaller share of the greatest say is dropped."""


def taught_values(pool: Pool, trial: Trial, chosen: Integers, rows: Integers) -> Floats:
    """A motif fits its own example too well, so there it gets the mean of the rest of that class."""
    values = pool.values.take(chosen, axis=0).take(rows, axis=1)
    places = np.full(len(trial.truths) + 1, -1)
    places[rows] = np.arange(len(rows))
    own = places[pool.sources[chosen]]
    members = np.eye(len(trial.sizes), dtype=values.dtype)[trial.truths[rows]]
    cut = np.flatnonzero((own >= 0) & (members.sum(axis=0)[trial.truths[rows[own]]] > 1))
    classes = trial.truths[rows[own[cut]]]
    others = (values @ members)[cut, classes] - values[cut, own[cut]]
    values[cut, own[cut]] = others / (members.sum(axis=0)[classes] - 1)
    return values


def selected(pool: Pool, trial: Trial, rows: Integers, count: int, first: Sequence[int] = ()) -> Integers:
    """Each is the one that mends most of what those before it leave. Motifs must come from these rows."""
    usable = np.flatnonzero(np.isin(pool.sources, [NO_SOURCE, *rows]))
    rows = trial.some(rows, _MOST_ROWS)
    values = taught_values(pool, trial, usable, rows)
    values -= values.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("cn,cn->c", values, values) / len(rows) + pool.jitters[usable])
    values /= np.maximum(spreads, 1e-300)[:, None]
    columns = values.clip(-_CLIP, _CLIP, out=values).astype(np.float32)
    targets = np.eye(len(trial.sizes), dtype=np.float32)[trial.truths[rows]]
    targets -= targets.mean(axis=0)
    norms = _PENALTY * len(rows) + np.einsum("cn,cn->c", columns, columns)
    products = targets.T @ columns.T
    favours = pool.favours[usable].astype(np.float32)
    sources = pool.sources[usable]
    kin = pool.batches[usable] * len(trial.sizes) + trial.truths[sources]
    basis = np.zeros((min(count, len(usable)), len(rows)), np.float32)
    chosen = []
    for step, direction in enumerate(basis):
        gains = favours * np.einsum("kc,kc->c", products, products) / norms
        best = int(usable.searchsorted(first[step]) if step < len(first) else gains.argmax())
        if gains.max() < 1e-6:
            break
        chosen.append(best)
        favours[_twins(columns, best)] = 0
        if sources[best] != NO_SOURCE:
            favours[kin == kin[best]] *= _KIN
        direction[:] = (columns[best] - basis @ columns[best] @ basis) / np.sqrt(norms[best])
        overlaps = columns @ direction
        norms -= overlaps**2
        products -= np.outer(direction @ targets, overlaps)
    return usable[chosen]


def _twins(columns: NDArray[np.float32], index: int) -> Integers:
    """Those that have the same values, but for their sign."""
    own = columns[index]
    alike = np.flatnonzero(abs(abs(columns[:, 0]) - abs(own[0])) < 1e-5)
    for place in range(1, len(own), len(own) // 8 + 1):
        alike = alike[abs(columns[alike, place] * columns[alike, 0] - own[place] * own[0]) < 1e-4]
    return np.asarray(alike[abs(columns[alike] @ own) >= (1 - 1e-5) * (own @ own)])


class Densities(NamedTuple):
    """Measures by classes: a normal, or for a flag, the chance that it holds."""

    means: Floats
    sds: Floats
    flags: Booleans

    def logs(self, values: Floats) -> Floats:
        """Measures by examples by classes, less what all classes share."""
        logs = -0.5 * ((values[..., None] - self.means[:, None]) / self.sds[:, None]) ** 2 - np.log(self.sds[:, None])
        chances = self.means[self.flags, None]
        logs[self.flags] = np.log(np.where(values[self.flags, :, None] > 0, chances, 1 - chances))
        return np.asarray(logs - logs.mean(axis=2, keepdims=True))


@dataclass
class Weighing:
    """Some measures of the pool, in the order of their worth."""

    chosen: Integers
    densities: Densities
    powers: Floats

    @staticmethod
    def of(pool: Pool, trial: Trial, chosen: Integers, rows: Integers) -> "Weighing":
        values = taught_values(pool, trial, chosen, rows)
        members = np.eye(len(trial.sizes))[trial.truths[rows]]
        sizes = members.sum(axis=0)
        means = values @ members / sizes
        squares = (values - means @ members.T) ** 2 @ members
        pooled = squares.sum(axis=1, keepdims=True) / max(len(rows) - len(sizes), 1)
        floors = _LEAST_VARIANCE * values.var(axis=1) + pool.jitters[chosen]
        sds = np.sqrt((squares + POOLING * pooled) / (sizes - 1 + POOLING) + floors[:, None])
        flags = pool.flags[chosen]
        means[flags] = (means[flags] * sizes + values[flags].mean(axis=1, keepdims=True)) / (sizes + 1)
        densities = Densities(means, sds, flags)
        some = rows.searchsorted(trial.some(rows, _MOST_ROWS))
        logs = densities.logs(values[:, some])
        units = np.sqrt((logs**2).mean(axis=(1, 2))) + 1e-12
        says = _says(logs / units[:, None, None], members[some], np.log(sizes))
        order = np.argsort(-says, kind="stable")[: np.count_nonzero(says > _IDLE * says.max(initial=0))]
        return Weighing(chosen[order], Densities(means[order], sds[order], flags[order]), (says / units)[order])

    @staticmethod
    def pruned(pool: Pool, trial: Trial, chosen: Integers, rows: Integers, most: int, kept: int) -> "Weighing":
        """Drops the measures with the least say, a third at a time, but never the first few."""
        found = Weighing.of(pool, trial, chosen, rows)
        while len(found.chosen) > most:
            rest = found.chosen[~np.isin(found.chosen, chosen[:kept])]
            fewer = np.append(chosen[:kept], rest)[: max(2 * len(found.chosen) // 3, most)]
            found = Weighing.of(pool, trial, fewer, rows)
        return found

    def scores(self, pool: Pool, rows: Integers) -> Floats:
        return np.tensordot(self.powers, self.densities.logs(pool.values[np.ix_(self.chosen, rows)]), 1)


def _says(logs: Floats, members: Floats, log_priors: Floats) -> Floats:
    """Logistic regression with weights that cannot be negative, so that each density means what it says."""
    flat = logs.reshape(len(logs), members.size)

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = (weights @ flat).reshape(members.shape) + log_priors
        scores -= scores.max(axis=1, keepdims=True)
        shares = np.exp(scores)
        totals = shares.sum(axis=1, keepdims=True)
        value = np.log(totals).sum() - np.vdot(scores, members) + _FIRMNESS * weights @ weights / 2
        return value, flat @ (shares / totals - members).ravel() + _FIRMNESS * weights

    if not len(logs):
        return np.zeros(0)
    bounds = [(0.0, None)] * len(logs)
    start = np.full(len(logs), 0.1)
    return minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-6}).x
