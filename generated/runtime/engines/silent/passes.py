# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""Forward, backward and both together, for one class's weights.

Scaled probabilities are fastest, and what underflows is lost from them, so they give a lower bound. Where a value
came near to that, a second pass adds more than can have been lost, for an upper bound. A pattern whose bounds differ
is computed again in logs.
"""

from __future__ import annotations

from functools import cache

from ...core.values import LOG_ZERO
from ...numerics.arrays import Booleans, Floats, Integers, np
from ...numerics.offsets import joined_ranges, offsets_of
from ...numerics.semirings import LOG, PROBABILITY, Semiring
from .network import Network
from .sweep import SilentSweep, TokenRanges, TokenWeights

_UNDERFLOW_FLOOR = 1e-280
_BOUNDS_AGREE = 1e-10  # in logs, for a score of up to 100; rounding grows with it
_PRODUCT_BLOCK = 18  # nodes
_LOG_BLOCK = 10
_LANES_AT_ONCE = 256
_VALUES_AT_ONCE = 50_000  # a small network takes more lanes
_FEW_LANES = 8  # up to here, calls cost more than arithmetic, so blocks are larger


class SilentPasses:
    """`logs` has the log of each arc."""

    def __init__(self, network: Network, logs: Floats) -> None:
        self.network = network
        self.logs = logs
        self._sweeps = cache(self._sweep)

    def sweep(self, semiring: Semiring, lanes: int, keeps_all: bool = False, is_backward: bool = False) -> SilentSweep:
        block_size = (_PRODUCT_BLOCK if semiring is PROBABILITY else _LOG_BLOCK) * (5 if lanes <= _FEW_LANES else 1)
        return self._sweeps(semiring, block_size, keeps_all, is_backward)

    def _sweep(self, semiring: Semiring, block_size: int, keeps_all: bool, is_backward: bool) -> SilentSweep:
        return SilentSweep(self.network, self.logs, semiring, block_size, keeps_all, is_backward)

    def scores(self, weights: TokenWeights, lanes: TokenRanges, semiring: Semiring = PROBABILITY) -> Floats:
        """The log of the sum over each lane's paths, or under VITERBI of the best."""
        scores, is_doubtful = self._totals(semiring, weights, lanes)
        doubtful = np.flatnonzero(is_doubtful)
        upper, _ = self._totals(PROBABILITY, weights, lanes.chosen(doubtful), _UNDERFLOW_FLOOR)
        doubtful = doubtful[~_agree(scores[doubtful], upper)]
        scores[doubtful], _ = self._totals(LOG, weights, lanes.chosen(doubtful))
        return scores

    def _totals(
        self, semiring: Semiring, weights: TokenWeights, lanes: TokenRanges, floor: float = 0.0
    ) -> tuple[Floats, Booleans]:
        """With whether a value of each lane has come near to underflow."""
        totals = np.empty(len(lanes.lengths))
        least = np.full(len(totals), np.inf)  # of the values above zero
        if not len(totals):
            return totals, totals > 0
        sweep = self.sweep(semiring, len(totals))
        size = sweep.substitution.size
        safe = sweep.least_safe(weights) if semiring is PROBABILITY and not floor else 0.0
        width = max(_LANES_AT_ONCE, _VALUES_AT_ONCE // size)
        for first in range(0, len(totals), width):
            part = slice(first, first + width)
            for frontier in sweep.frontiers(weights, lanes.chosen(part), floor):
                if frontier.ending.start < frontier.active:
                    totals[part][frontier.ending] = sweep.totals(frontier)
                if 0 < safe < 1:
                    own = least[part][: frontier.active]
                    np.fmin(own, _least_positive(frontier.values[:size])[: frontier.active], out=own)
        return totals, (least < safe) | (safe >= 1)

    def forward(self, weights: TokenWeights, lanes: TokenRanges, scores: Floats) -> Floats:
        """Places by nodes: the log weight of all the ways from the start until the node is left.

        A lane of n tokens has n + 1 places, and the lanes follow each other. A weight may be too low where that
        changes none of the `scores`.
        """
        return self._recorded(weights, lanes, scores, is_backward=False)

    def backward(self, weights: TokenWeights, lanes: TokenRanges, scores: Floats) -> Floats:
        """The same for all the ways to the end, from when the node is entered."""
        return self._recorded(weights, lanes, scores, is_backward=True)

    def _recorded(self, weights: TokenWeights, lanes: TokenRanges, scores: Floats, is_backward: bool) -> Floats:
        offsets = offsets_of(lanes.lengths + 1)
        logs = np.empty((offsets[-1], len(self.network.reads)))
        totals = np.empty(len(scores))
        todo = np.arange(len(scores))
        for semiring in PROBABILITY, LOG:
            if len(todo):
                sweep = self.sweep(semiring, len(todo), True, is_backward)
                firsts = offsets[todo + 1] - 1 if is_backward else offsets[todo]
                for frontier in sweep.frontiers(weights, lanes.chosen(todo)):
                    places = firsts[: frontier.active] + (-frontier.time if is_backward else frontier.time)
                    logs[places] = sweep.node_logs(frontier)
                    totals[todo[frontier.ending]] = sweep.totals(frontier)
                todo = np.flatnonzero(~_agree(totals, scores) & (scores > LOG_ZERO))
        return logs

    def arc_posteriors(self, weights: TokenWeights, lanes: TokenRanges, scores: Floats) -> Floats:
        """Places by arcs: the probability that a lane's path takes the arc there."""
        before = self.forward(weights, lanes, scores)
        before -= np.repeat(np.where(scores > LOG_ZERO, scores, np.inf), lanes.lengths + 1)[:, None]
        logs = before.take(self.network.sources, axis=1)
        logs += self.backward(weights, lanes, scores).take(self.network.targets, axis=1)
        logs += self.logs
        posteriors: Floats = np.exp(logs, out=np.zeros_like(logs), where=logs > -700)
        return posteriors


def places_after_tokens(lanes: TokenRanges) -> Integers:
    return joined_ranges(offsets_of(lanes.lengths + 1)[:-1] + 1, lanes.lengths)


def _agree(one: Floats, other: Floats) -> Booleans:
    return np.isfinite(one) & (abs(one - other) <= _BOUNDS_AGREE * np.maximum(abs(one) / 100, 1))


def _least_positive(values: Floats) -> Floats:
    """Of each column. Floats are ordered as their bits are, and 1 less than zero wraps around to the largest."""
    least: Floats = (values.view(np.uint64) - np.uint64(1)).min(axis=0).view(np.float64)
    return least
