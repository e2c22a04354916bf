"""The two passes of the trellis over one block. With a `limit`, there is a level of cells for each count of edits.

Between tokens, `left` is the weight of the paths that have finished a cell, and `entered` of those about to read one.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from attrigram.learn.corpus import log
from attrigram.learn.points import Array
from attrigram_templates.runtime.engines.trellis.operators import Operator, closure_of
from attrigram_templates.runtime.numerics.semirings import LOG, PROBABILITY

_SAFE_LOG = -600.0
"""What underflows is below e^-700 of the largest weight that a pattern could have, so it cannot matter above this."""
_SAFE_BACKWARD = 1e200
"""Nor can it matter where no backward value is larger than this."""


class Block(NamedTuple):
    """A lane is a pattern, or one rotation of it. The longest come first."""

    rows: Array
    owners: Array
    """Each lane's place in `rows`."""
    lanes: Array
    """How many lanes read a token at each step; the last entry is 0."""
    steps: list[Any]
    """The tokens that they read, counted from the block's first."""
    tokens: slice


class Transitions:
    def __init__(
        self, size: int, targets: Array, sources: Array, logs: Array, deletions: Array, is_bounded: bool
    ) -> None:
        self.size, self.targets, self.sources, self.logs = size, targets, sources, logs
        self.deletions = None if deletions is None or deletions.max() == -np.inf else deletions[:, None]
        self.shift = int(is_bounded)
        """How many levels an edit moves a path."""
        self.forward = Operator((1, size), 0 * targets, targets, sources, logs)
        self.can_scale = bool(np.min(logs, initial=0, where=logs > -np.inf) > _SAFE_LOG and logs.max(initial=0) < 1e-9)

    @cached_property
    def backward(self) -> Operator:
        return Operator((1, self.size), 0 * self.targets, self.sources, self.targets, self.logs)

    @cached_property
    def closures(self) -> list[Operator]:
        """Any number of deletions, forward and backward."""
        step = self.forward.dense() + self.deletions
        return [closure_of(each, LOG) for each in (step, step.transpose(0, 2, 1))]


class Sweep:
    """`read` has the expected uses of each cell at each token: kept, and with errors substituted and inserted.

    Fresh memory costs as much as the arithmetic, so the emissions are changed in place where they can be.
    """

    def __init__(self, block: Block, transitions: Transitions, emissions: list[Array], is_scaled: bool) -> None:
        self.block, self.transitions, self.is_scaled = block, transitions, is_scaled
        self.numbers: Any = PROBABILITY if is_scaled else LOG
        self.emissions, self.peaks = emissions, np.zeros(emissions[0].shape[1])
        if is_scaled:
            self.peaks = np.max([each.max(axis=0) for each in emissions], axis=0)
            self.peaks[self.peaks == -np.inf] = 0.0
            for each in emissions:
                np.exp(np.subtract(each, self.peaks, out=each), out=each)
        self.is_plain = len(emissions) == 1
        self.deletions = None if transitions.deletions is None else self.numbers.of(transitions.deletions)
        self.is_closed = self.deletions is not None and not transitions.shift
        self.history: list[tuple[list[Array], list[Array], Array]] = []
        """At each time: `left`, with errors `entered`, and what they were divided by."""

    @classmethod
    def run(
        cls,
        block: Block,
        transitions: Transitions,
        emissions: Callable[[], list[Array]],
        endings: Array,
        weights: Array,
        one_rotation: bool,
    ) -> "Sweep":
        with np.errstate(all="ignore"):
            for is_scaled in [True, False] if transitions.can_scale else [False]:
                sweep = cls(block, transitions, emissions(), is_scaled)
                is_safe = sweep.forward(endings) or not is_scaled
                if is_safe and weights is None:
                    break
                if is_safe or np.isfinite(sweep.lane_scores).all():
                    own = np.ones(len(block.rows)) if weights is None else weights
                    if sweep.backward(endings, own, one_rotation, not is_safe):
                        break
        return sweep

    def _apply(self, operator: Operator, values: Array) -> Array:
        return operator(self.numbers, values[None])[0]

    def forward(self, endings: Array) -> bool:
        """Sets the scores, and says whether they are high enough to be exact."""
        block, numbers, transitions = self.block, self.numbers, self.transitions
        active, start = len(block.owners), np.full((len(endings), transitions.size, len(block.owners)), -np.inf)
        start[0, 0] = 0.0
        left, divisor = list(numbers.of(start)), np.ones(active)
        self.ends, scales, peaks = np.empty((len(endings), active)), np.zeros(active), np.zeros(active)
        for time, reading in enumerate(block.lanes.tolist()):
            entered: list[Array] = []
            for level in range(len(left)):
                if self.is_closed:
                    left[level] = self._apply(transitions.closures[0], left[level])
                elif level and self.deletions is not None:
                    left[level] = numbers.add(left[level], numbers.times(entered[-1], self.deletions))
                entered.append(self._apply(transitions.forward, left[level]))
            self.history.append((left, [] if self.is_plain else entered, divisor))
            if reading < active:
                self.ends[:, reading:active] = [each[0, reading:] for each in entered]
            if active := reading:
                left = self._read(left, entered, [each[:, block.steps[time]] for each in self.emissions], active)
                if self.is_scaled:
                    divisor = np.maximum(sum(each.sum(axis=0) for each in left), 1e-300)
                    for each in left:
                        each *= 1 / divisor
                    scales[:active] += np.log(divisor)
                    peaks[:active] += self.peaks[block.steps[time]]
        self.ends = (log(self.ends) if self.is_scaled else np.fmax(self.ends, -np.inf)) + endings[:, None]
        self.last = np.logaddexp.reduce(self.ends)
        self.lane_scores, self.firsts = self.last + scales, np.flatnonzero(np.diff(block.owners, prepend=-1))
        self.totals = np.logaddexp.reduceat(self.lane_scores, self.firsts)
        self.scores = self.totals + peaks[self.firsts]
        return bool(self.totals.min() > _SAFE_LOG)

    def _read(self, left: list[Array], entered: list[Array], weights: list[Array], lanes: int) -> list[Array]:
        plus, times, shift = self.numbers.add, self.numbers.times, self.transitions.shift
        found = [times(each[:, :lanes], weights[0]) for each in entered]
        for level in range(shift, len(found)) if weights[1:] else ():
            edited = plus(
                times(entered[level - shift][:, :lanes], weights[1]), times(left[level - shift][:, :lanes], weights[2])
            )
            found[level] = plus(found[level], edited)
        return found

    def _lane_weights(self, weights: Array, one_rotation: bool) -> Array:
        owners = self.block.owners
        shares = np.nan_to_num(np.exp(self.lane_scores - self.totals[owners]))
        if one_rotation:
            is_best = shares >= np.maximum.reduceat(shares, self.firsts)[owners] * (1 - 1e-9)
            lanes = np.arange(len(owners))
            shares = (lanes == np.minimum.reduceat(np.where(is_best, lanes, len(lanes)), self.firsts)[owners]) * (
                shares > 0
            )
        return weights[owners] * shares / np.maximum(np.add.reduceat(shares * 1.0, self.firsts), 1e-300)[owners]

    def backward(self, endings: Array, weights: Array, one_rotation: bool, is_checked: bool) -> bool:
        """Sets the counts. If `is_checked`, it stops and says so where underflow may have cost something."""
        block, numbers, transitions, levels = self.block, self.numbers, self.transitions, range(len(endings))
        weights = self._lane_weights(weights, one_rotation)
        closing = np.where(weights > 0, log(weights) - self.last, -np.inf)
        self.endings = np.exp(self.ends + closing).sum(axis=1)
        finals, nothing = numbers.of(endings[:, None] + closing), numbers.of(-np.inf)
        self.is_read_once = self.is_plain and all(isinstance(step, slice) for step in block.steps)
        self.read = self.emissions if self.is_read_once else [np.zeros_like(each) for each in self.emissions]
        self.deleted, self.links = np.zeros(transitions.size), np.zeros(len(transitions.logs))
        self.pairs: Array = None
        later: list[Array] = []
        uses = None  # without errors, a cell is left just when it has read a token
        for time, (left, entered, divisor) in reversed(list(enumerate(self.history))):
            reading, active = int(block.lanes[time]), left[0].shape[1]
            after, inserted = self._unread(left, entered, later, time) if reading else ([], [])
            if reading and self.is_read_once:
                self.read[0][:, block.steps[time]] = uses
            elif reading and self.is_plain:
                self.read[0][:, block.steps[time]] += uses
            if reading < active:
                ending = np.full((len(levels), transitions.size, active - reading), nothing)
                ending[:, 0] = finals[:, reading:active]
                after = [np.concatenate(pair, axis=1) for pair in zip(after, ending)] if reading else list(ending)
            later = [None] * len(levels)
            for level in reversed(levels):
                if self.deletions is not None and level + 1 < len(levels):
                    after[level] = self._undelete(entered[level], after[level], later[level + 1])
                later[level] = self._apply(transitions.backward, after[level])
                if level < len(inserted):
                    later[level][:, :reading] = numbers.add(later[level][:, :reading], inserted[level])
                if self.is_closed:
                    later[level] = self._apply(transitions.closures[1], later[level])
                    after[level] = self._undelete(entered[level], after[level], later[level])
                self._count_links(left[level], after[level])
            if self.is_plain and time:
                uses = self._plain(left[0], later[0])
            for each in later if self.is_scaled else ():
                each *= 1 / divisor
                if is_checked and not (each <= _SAFE_BACKWARD * weights[:active]).all():
                    return False
        if self.pairs is not None:
            self.links = self.pairs[transitions.targets, transitions.sources]
        if self.is_scaled:
            self.links *= np.exp(transitions.logs)
        return bool(not self.is_scaled or np.isfinite(self.links).all())

    def _unread(
        self, left: list[Array], entered: list[Array], later: list[Array], time: int
    ) -> tuple[list[Array], list[Array]]:
        """What follows each entered cell, and each left one through an insertion. It counts the token's uses."""
        times, tokens, lanes = self.numbers.times, self.block.steps[time], later[0].shape[1]
        after, inserted = [times(each, self.emissions[0][:, tokens]) for each in later], []
        for before, rest in zip(entered, after):
            self.read[0][:, tokens] += self._plain(before[:, :lanes], rest)
        for level, rest in enumerate(later[self.transitions.shift :]) if self.emissions[1:] else ():
            substituted = times(rest, self.emissions[1][:, tokens])
            inserted.append(times(rest, self.emissions[2][:, tokens]))
            self.read[1][:, tokens] += self._plain(entered[level][:, :lanes], substituted)
            self.read[2][:, tokens] += self._plain(left[level][:, :lanes], inserted[-1]).sum(axis=0)
            after[level] = self.numbers.add(after[level], substituted)
        return after, inserted

    def _undelete(self, entered: Array, after: Array, later: Array) -> Array:
        through = self.numbers.times(later, self.deletions)
        self.deleted += self._plain(entered, through).sum(axis=1)
        return self.numbers.add(after, through)

    def _count_links(self, left: Array, after: Array) -> None:
        transitions = self.transitions
        if not self.is_scaled:
            self.links += self._plain(
                left[transitions.sources] + transitions.logs[:, None], after[transitions.targets]
            ).sum(axis=1)
        elif transitions.forward.matrix is None:
            self.links += np.einsum("ij,ij->i", left[transitions.sources], after[transitions.targets])
        else:
            self.pairs = after @ left.T + (0.0 if self.pairs is None else self.pairs)

    def _plain(self, before: Array, after: Array) -> Array:
        """The expected count of a step, from the weights on its two sides."""
        if self.is_scaled:
            return before * after
        logs = before + after
        return np.exp(logs, out=np.zeros_like(logs), where=logs > -60)
