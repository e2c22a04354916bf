# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forward pass of the trellis over blocks of lanes, with its guard against underflow."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

from ...batch.columns import token_logs
from ...batch.table import Table
from ...core.channel import INSERTED
from ...core.values import LOG_ZERO, Array
from ...flags import HAS_ERRORS, HAS_ROTATIONS
from ...numerics.arrays import np
from ...numerics.semirings import LOG, PROBABILITY, VITERBI, Semiring
from .forward_single import SINGLE_ENTRIES, Single
from .operators import LEAST_TRUSTED, LOWEST_SCALED_LOG, rescale

SWEEP_BLOCK = 32_000  # values in one array of a step: small enough for the processor's cache
_MOST_LIFT = 300.0


class Sweep:
    """Runs blocks of lanes in one number system. With a `limit`, there is a level of cells for each count of edits."""

    table: Table

    def __init__(self, trellis: Any, numbers: Semiring, vocabulary: Sequence[Any]) -> None:
        self.trellis, self.emissions, self.levels = trellis, trellis.emissions, 1
        symbols = [self.emissions.by_symbol(vocabulary)]  # kept; then substituted and inserted
        least, is_chain, self.lift = trellis.advance.least, trellis.advance.depth <= 2 and trellis.shape[1] > 4, 0.0
        self.has_errors = trellis.grammar.has_errors
        if HAS_ERRORS and self.has_errors:
            channels = trellis.grammar.channels
            self.is_bounded, self.levels = int(channels.is_bounded), 1 + channels.most
            inserted = np.transpose([channels.logs("insert", "", symbol) for symbol in vocabulary])
            symbols += [self.emissions.by_symbol(vocabulary, "substitute"), inserted[:, None]]
            symbols[1][:, 0] = LOG_ZERO
            self.substitutes = bool((symbols[1] > LOG_ZERO).any())
            symbols[1] = symbols[1] if self.substitutes else symbols[1][:, :1]
            self.endings = np.array([channels.ending(edits) for edits in range(self.levels)])[..., None]
            self.closure = None
            if not self.is_bounded and "delete" in channels.allowed:
                self.closure = trellis.closure(VITERBI if numbers is VITERBI else LOG)
                if numbers is PROBABILITY and self.emissions.has_densities and "insert" in channels.allowed:
                    # Every cell is then a few edits from the best one, so they stay together even in a chain.
                    is_chain, self.lift = False, min(-self.closure.least, _MOST_LIFT)
                least += self.closure.least + self.lift
            least += channels.most * (trellis.advance.least + _least(trellis.deletions))
        self.is_plain = len(symbols) == 1 and not symbols[0].any()
        symbols[0][:, 0] = LOG_ZERO
        least += min(map(_least, symbols)) + LOWEST_SCALED_LOG * self.emissions.has_densities
        # So many steps cannot take a trusted value below the smallest float.
        self.period = 1 if self.emissions.has_densities else int(min(400 / (1e-9 - least), 32))
        # In a chain of states, densities soon spread the cells too far to scale, and logs cost little more.
        is_chain &= self.emissions.has_densities
        self.numbers = LOG if numbers is PROBABILITY and (least < -400 or is_chain) else numbers
        self.symbols = [self.numbers.of(logs) for logs in symbols]
        if HAS_ERRORS and self.has_errors:
            self.deletions = self.numbers.of(trellis.deletions)
        is_small = trellis.shape[0] * (self.levels * trellis.shape[1]) ** 2 * len(symbols) <= SINGLE_ENTRIES
        self.single = Single(self) if is_small and self.numbers is PROBABILITY and least - self.lift >= -400 else None

    def on(self, table: Table) -> Self:
        """A copy that reads a table with the same vocabulary."""
        sweep = copy(self)
        sweep.table = table
        return sweep

    if HAS_ERRORS:

        @cached_property
        def used_codes(self) -> Array:
            return np.bincount(self.table.codes) > 0

    def run(self, lanes: Array) -> Array:
        """The lanes' scores, longest lane first; NaN where scaled values came too close to underflow.

        `cells` has the weight that enters each cell next, by level, class, cell and lane.
        """
        numbers, lengths = self.numbers, lanes[1].tolist()
        scores, scale = np.zeros((2, self.trellis.shape[0], len(lengths)))
        cells, bar = self.start(len(lengths)), np.full_like(scores, LOG_ZERO)
        read, spare = np.empty_like(cells), np.empty_like(cells)
        active, stream = len(lengths), self._weights(lanes)
        for time in range(lengths[0] + 1):
            if numbers is PROBABILITY and time % self.period == 0 and (time or self.period == 1):
                trusted = LEAST_TRUSTED * math.exp(self.lift if time else 0)
                rescale(cells, scale, None if self.emissions.has_densities else bar[:, : scale.shape[1]], trusted)
                if time % 8 == 0 and np.isnan(scale[:, :active]).any(axis=0).mean() > 0.5:
                    scores[:, :active] = np.nan
                    break
            done = active
            while active and lengths[active - 1] == time:
                active -= 1
            if active < done:
                ends = cells[:, :, 0, active:done]
                ends = np.log(ends) if numbers is PROBABILITY else np.fmax(ends, LOG_ZERO)
                if HAS_ERRORS and self.has_errors:
                    ends += self.endings
                total = np.maximum if numbers is VITERBI else np.logaddexp
                scores[:, active:done] = total.reduce(ends) + scale[:, active:done]
            if active:
                shift, weights = next(stream)
                if (width := weights[0].shape[-1]) < scale.shape[-1]:
                    cells, scale = cells[..., :width].copy(), scale[:, :width]
                    read, spare = np.empty_like(cells), np.empty_like(cells)
                if shift is not None:
                    scale += shift
                cells, spare = self.read(cells, weights, read, spare), cells
        return np.where(scores < bar, np.nan, scores)

    def start(self, lanes: int) -> Array:
        read = np.full((self.levels, *self.trellis.shape, lanes), LOG_ZERO)
        read[0, :, 0] = 0
        return self._advance(self.numbers.of(read), np.empty_like(read))

    def read(self, cells: Array, weights: list[Array], read: Array, out: Array) -> Array:
        """Reads a token. `read` and `out` are scratch space, since new arrays would leave the cache."""
        times = self.numbers.times
        times(cells, weights[0], out=read)
        if HAS_ERRORS and self.has_errors:
            earlier = cells[: self.levels - self.is_bounded]
            if self.substitutes:
                self.numbers.add_into(read[self.is_bounded :], times(earlier, weights[1], out=out[self.is_bounded :]))
            return self._advance(read, out, times(earlier, weights[2], out=earlier))
        return self._advance(read, out)

    def _advance(self, read: Array, out: Array, inserted: Any = None) -> Array:
        """From the cells that have read a token to those that come next, with any deletions on the way."""
        numbers = self.numbers
        for level in range(self.levels):
            if HAS_ERRORS and level:
                numbers.add_into(read[level], numbers.times(out[level - 1], self.deletions, out=out[level]))
            self.trellis.advance(numbers, read[level], out[level])
            if HAS_ERRORS and inserted is not None and level >= self.is_bounded:
                numbers.add_into(out[level], inserted[level - self.is_bounded])
            if HAS_ERRORS and self.has_errors and self.closure:
                out[level] = self.closure(numbers, out[level])
        return out

    def _weights(self, lanes: Array) -> Iterator[tuple[Any, list[Array]]]:
        """For each step: the log of what the weights are divided by, and the weights. Finished lanes are dropped."""
        time, cells = 0, self.trellis.shape[0] * self.trellis.shape[1]
        while True:
            if (width := int((lanes[1] > time).sum())) * 8 < lanes.shape[1] * 7 or not lanes[1, -1]:
                lanes = lanes[:, :width]
            width = lanes.shape[1]
            count = min(max(SWEEP_BLOCK // (cells * width), 1), lanes[1, 0] - time)
            places = np.arange(time, time + count)[:, None]
            if HAS_ROTATIONS and len(lanes) > 2:
                places = places + lanes[2]
            index, time = (lanes[0] + places % lanes[1]).ravel(), time + count
            shift, weights = self.emitted(index, self.lift)
            for step in (slice(i, i + width) for i in range(0, len(index), width)):
                yield None if shift is None else shift[:, step], [each[..., step] for each in weights]

    def emitted(self, index: Array, lift: float = 0) -> tuple[Any, list[Array]]:
        """The largest scaled density is e to `lift`, which leaves room below for long runs of deletions."""
        numbers, emissions, shift = self.numbers, self.emissions, None
        if not emissions.has_densities:
            codes = self.table.codes[index]
            return None, [each.take(codes, axis=2) for each in self.symbols]
        weights = [emissions.densities(self.table, index)]
        if HAS_ERRORS and self.has_errors:
            grammar = self.trellis.grammar
            if self.substitutes:
                weights.append(emissions.densities(self.table, index, substituted=True))
            else:
                weights.append(np.full((len(weights[0]), 1, len(index)), LOG_ZERO))
            weights.append(
                token_logs(grammar, self.table, INSERTED, index, grammar.sites_of.get(INSERTED, ()))[:, None]
            )
        if numbers is PROBABILITY:
            shift = np.fmax(np.max([logs.max(axis=1) for logs in weights], axis=0), -1e300) - lift
            for logs in weights:
                possible = None if logs.min() > LOG_ZERO else logs > LOG_ZERO
                logs -= shift[:, None]
                np.exp(np.maximum(logs, LOWEST_SCALED_LOG + lift, out=logs), out=logs)
                if possible is not None:
                    logs *= possible
        if self.is_plain:
            weights[0][:, 0] = 0 if numbers is PROBABILITY else LOG_ZERO
            return shift, weights
        codes = self.table.codes[index]
        return shift, [numbers.times(a, b.take(codes, axis=2), out=a) for a, b in zip(weights, self.symbols)]


def _least(logs: Array) -> float:
    return float(logs.min(initial=0, where=logs > LOG_ZERO))
