# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One pass over patterns in lockstep. The backward pass is the forward one, on reversed arcs and tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...core.values import LOG_ZERO
from ...numerics.arrays import Booleans, Floats, Integers, np
from ...numerics.semirings import PROBABILITY, Semiring
from .network import Network
from .substitution import Substitution

_RESCALING_PERIOD = 8  # tokens
_EMISSIONS_AT_ONCE = 30_000
_LEAST_PRODUCT = 1e-295


class TokenWeights(NamedTuple):
    """The log of each token under each terminal of a network."""

    by_symbol: Floats  # terminals by codes
    codes: Integers
    densities: Callable[[Integers], Floats] | None = None  # terminals by the tokens asked for


class TokenRanges(NamedTuple):
    """The lanes of a pass: a pattern in each, with the longest first."""

    starts: Integers
    lengths: Integers

    def chosen(self, which: Booleans | Integers | slice) -> TokenRanges:
        return TokenRanges(self.starts[which], self.lengths[which])


class Frontier(NamedTuple):
    """The lanes that have read `time` tokens. The next step overwrites it."""

    time: int
    values: Floats  # as `Substitution` lays them out; lanes past `active` mean nothing
    scales: Floats  # the log of what each lane's values have been divided by
    active: int
    ending: slice  # the lanes that have no more tokens


class SilentSweep:
    def __init__(
        self, network: Network, logs: Floats, semiring: Semiring, block_size: int, keeps_all: bool, is_backward: bool
    ) -> None:
        self.semiring = semiring
        self.is_backward = is_backward
        directed = network.reversed() if is_backward else network
        self.substitution = Substitution(directed, logs, semiring, block_size, keeps_all)
        self._reads = network.reads[self.substitution.nodes]
        self._node_count = len(network.reads)
        self._leaving_rows = np.array(list(self.substitution.leaving_rows.values()))

    def frontiers(self, weights: TokenWeights, lanes: TokenRanges, floor: float = 0.0) -> Iterator[Frontier]:
        """`floor` is added to every scaled weight after each token."""
        semiring = self.semiring
        size = self.substitution.size
        lengths = lanes.lengths.tolist()
        active = len(lengths)
        values: Floats = np.full((2 * size, active), semiring.zero, semiring.dtype)
        values[self.substitution.leaving_rows[0]] = semiring.one
        scales = np.zeros(active)
        emissions = self._emissions(weights, lanes)
        for time in range(lengths[0] + 1):
            self.substitution(values)
            going = active
            while going and lengths[going - 1] == time:
                going -= 1
            yield Frontier(time, values, scales, active, slice(going, active))
            if not going:
                return
            active = going
            shifts, emitted = next(emissions)
            if len(shifts) < len(scales):
                values = values[:, : len(shifts)].copy()
                scales = scales[: len(shifts)]
            left = semiring.times(values[:size], emitted, out=values[size:])
            scales += shifts
            if floor:
                left += floor
            if semiring is PROBABILITY and (weights.densities or time % _RESCALING_PERIOD == 0):
                tops = left.max(axis=0, initial=_LEAST_PRODUCT)
                scales += np.log(tops)
                left *= 1 / tops

    def _emissions(self, weights: TokenWeights, lanes: TokenRanges) -> Iterator[tuple[Floats, Floats]]:
        """For each step: the log of what the weights are divided by, and the weights. Finished lanes are dropped."""
        time = 0
        shifts_by_code, by_code = self._scaled(weights.by_symbol)
        while True:
            going = int((lanes.lengths > time).sum())
            if going * 8 < len(lanes.lengths) * 7 or not lanes.lengths[-1]:
                lanes = lanes.chosen(slice(going))
            width = len(lanes.lengths)
            count = min(_EMISSIONS_AT_ONCE // (width * self.substitution.size) + 1, int(lanes.lengths[0]) - time)
            places = np.minimum(np.arange(time, time + count)[:, None], lanes.lengths - 1)
            tokens = (lanes.starts + (lanes.lengths - 1 - places if self.is_backward else places)).ravel()
            codes = weights.codes[tokens]
            if weights.densities:
                shifts, emitted = self._scaled(weights.densities(tokens) + weights.by_symbol.take(codes, axis=1))
            else:
                shifts = shifts_by_code[codes]
                emitted = by_code.take(codes, axis=1)
            for first in range(0, len(tokens), width):
                yield shifts[first : first + width], emitted[:, first : first + width]
            time += count

    def _scaled(self, logs: Floats) -> tuple[Floats, Floats]:
        """From logs by terminal to weights by row. As probabilities, the largest of each column is 1."""
        shifts = np.zeros(logs.shape[1])
        logs = np.fmax(np.vstack([logs, shifts + LOG_ZERO]), LOG_ZERO)
        if self.semiring is PROBABILITY:
            tops = logs.max(axis=0)
            shifts = np.where(tops > LOG_ZERO, tops, 0.0)
            logs -= shifts
        return shifts, self.semiring.of(logs)[self._reads]

    def totals(self, frontier: Frontier) -> Floats:
        """The logs of the lanes that end."""
        ends = frontier.values[self.substitution.rows[0], frontier.ending]
        logs: Floats = (np.log(ends) if self.semiring is PROBABILITY else ends) + frontier.scales[frontier.ending]
        return logs

    def node_logs(self, frontier: Frontier) -> Floats:
        """Lanes by nodes: the log of the weight that leaves each. The sweep must keep all its nodes."""
        values = frontier.values[self._leaving_rows, : frontier.active]
        if self.semiring is PROBABILITY:
            values = (
                np.log(values, out=np.full_like(values, LOG_ZERO), where=values > 0)
                + frontier.scales[: frontier.active]
            )
        logs = np.full((frontier.active, self._node_count), LOG_ZERO)
        logs[:, self.substitution.nodes] = values.T
        return logs

    def least_safe(self, weights: TokenWeights) -> float:
        """While every scaled value is zero or above this, nothing underflows."""
        if weights.densities:
            return np.inf
        logs = weights.by_symbol
        spread = (logs.max(axis=0, initial=LOG_ZERO) - logs).max(initial=0, where=logs > LOG_ZERO)
        return float(_LEAST_PRODUCT * np.exp(spread) / self.substitution.least_weight())
