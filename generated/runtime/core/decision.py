# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Bayes' rule: the winning class and the posteriors, for one pattern and for columns of them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from ..numerics.arrays import Floats, Integers, np
from .values import LOG_ZERO, log_of

TIE = 1e-9  # logs that differ by less are equal, and the earlier class or derivation wins

Priors = Sequence[tuple[int, float]]  # each class's index and log prior; a loop over pairs is quicker than `enumerate`


def tie_margin(log: float) -> float:
    """`TIE`, and what rounding can add to a long sum that comes to this log."""
    return TIE + 1e-14 * abs(log)


def log_priors(weights: Sequence[float]) -> Priors:
    total = math.fsum(weights) or 1
    return [(k, log_of(weight / total)) for k, weight in enumerate(weights)]


def winner_of(scores: Sequence[float], priors: Priors) -> int:
    """-1 if no class has any weight."""
    best = LOG_ZERO
    winner = -1
    for k, prior in priors:
        joint = scores[k] + prior
        if joint > best:
            best = joint + TIE
            winner = k
    return winner


def posteriors_of(scores: Sequence[float], priors: Priors) -> list[float]:
    """All 0 if no class has any weight."""
    best = LOG_ZERO
    for k, prior in priors:
        if scores[k] + prior > best:
            best = scores[k] + prior
    if best == LOG_ZERO:
        return [0.0] * len(priors)
    weights = [math.exp(scores[k] + prior - best) if scores[k] > LOG_ZERO else 0.0 for k, prior in priors]
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def winner_column(scores: Floats, priors: Priors) -> Integers:
    """`winner_of` each pattern, from classes by patterns."""
    winners = np.full(scores.shape[1], -1)
    best = np.full(scores.shape[1], LOG_ZERO)
    for k, prior in priors:
        np.maximum(winners, (scores[k] + prior > best) * (k + 1) - 1, out=winners)
        np.maximum(best, scores[k] + (prior + TIE), out=best)
    return winners


def posterior_columns(scores: Floats, priors: Priors) -> Floats:
    """`posteriors_of` each pattern. Both arrays are classes by patterns."""
    weights: Floats = scores + np.array([[prior] for _, prior in priors])
    # `exp` is several times slower at 0 and below -512, so the best class gets e, and the far ones are done apart.
    weights -= weights.max(axis=0, initial=-sys.float_info.max)
    is_near = weights > -511
    far = np.flatnonzero(is_near ^ (weights > -750))
    far_weights = np.exp(weights.take(far) + 1)
    np.maximum(weights, -511, out=weights)
    weights += 1
    np.exp(weights, out=weights)
    weights *= is_near
    weights.put(far, far_weights)
    weights /= np.maximum(weights.sum(axis=0), 1.0)
    return weights
