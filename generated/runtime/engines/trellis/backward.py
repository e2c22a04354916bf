# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""The forward-backward algorithm for one class: the expected uses of each link, and of each cell at each token.

Its forward pass keeps every step, which the one for scoring must not. Between tokens, `left` is the weight of the paths
that have finished a cell, and `entered` of those about to read one. Both have an array for each count of edits.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...core.decision import TIE
from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, Integers, np
from ...numerics.semirings import LOG, PROBABILITY, Semiring
from .operators import Operator, closure_of

_SAFE_LOG = -600.0  # what underflows is below e^-700 of the largest possible weight, so it cannot matter above this
_SAFE_BACKWARD = 1e200  # nor can it matter where no backward value is larger than this


class LaneBlock(NamedTuple):
    """Patterns in lockstep. A lane is a pattern, or one rotation of it."""

    tokens: Integers  # in the order in which emissions and expected reads have them
    owners: Integers  # the pattern of each lane
    lanes: Integers  # how many read a token at each step; the last entry is 0
    steps: Sequence[slice | Integers]  # what they read, as places in `tokens`


def lane_block(firsts: Integers, lengths: Integers, is_cyclic: bool) -> LaneBlock:
    """For patterns that are given by their first tokens and lengths, the longest first."""
    turns = np.maximum(lengths, 1) if is_cyclic else np.ones(len(lengths), np.intp)
    owners = np.repeat(np.arange(len(lengths)), turns)
    sizes = lengths[owners]
    lanes = len(sizes) - np.searchsorted(sizes[::-1], np.arange(sizes[0] + 1), "right")
    if is_cyclic:
        starts = (np.cumsum(lengths) - lengths)[owners]
        rotations = np.arange(len(owners)) - (np.cumsum(turns) - turns)[owners]
        steps = [starts[:n] + (rotations[:n] + time) % sizes[:n] for time, n in enumerate(lanes[:-1])]
        tokens = [np.arange(first, first + length) for first, length in zip(firsts, lengths)]
        return LaneBlock(np.concatenate(tokens), owners, lanes, steps)
    slices = [slice(start, end) for start, end in pairwise([0, *np.cumsum(lanes[:-1]).tolist()])]
    return LaneBlock(np.concatenate([firsts[:n] + time for time, n in enumerate(lanes)]), owners, lanes, slices)


class Transitions:
    """One class's logs: of the links between cells, of deleting each cell, and of ending with each count of edits.

    `cost` is 1 if edits are counted.
    """

    def __init__(
        self, targets: Integers, sources: Integers, logs: Floats, deletions: Floats, endings: Floats, cost: int
    ) -> None:
        self.size = len(deletions)
        self.targets = targets
        self.sources = sources
        self.logs = logs
        self.deletions = deletions[:, None]
        self.endings = endings[:, None]
        self.cost = cost
        self.deletes = bool(deletions.max() > LOG_ZERO)
        self.deletes_freely = self.deletes and not cost
        self.forward = Operator((1, self.size), 0 * targets, targets, sources, logs)
        self.can_scale = np.min(logs, initial=0, where=logs > LOG_ZERO) > _SAFE_LOG and logs.max(initial=0) < TIE

    @cached_property
    def backward(self) -> Operator:
        return Operator((1, self.size), 0 * self.targets, self.sources, self.targets, self.logs)

    @cached_property
    def closures(self) -> list[Operator]:
        """Any number of deletions, forward and backward."""
        step = self.forward.dense() + self.deletions
        return [closure_of(step, LOG), closure_of(step.transpose(0, 2, 1), LOG)]


class Expectations(NamedTuple):
    """Expected uses, summed over patterns with their weights."""

    reads: list[Floats]  # shaped like the emissions
    links: Floats
    deletions: Floats
    endings: Floats


def forward_backward(
    transitions: Transitions,
    block: LaneBlock,
    emissions: Callable[[], list[Floats]],
    weights: Floats | None,
    one_rotation: bool = False,
) -> tuple[Floats, Expectations | None]:
    """Each pattern's log weight, summed over rotations; and with `weights` for the patterns, the expected uses.

    `emissions` makes new logs, cells by the block's tokens: kept, and with errors substituted and inserted. A log of
    zero masks a cell at a token. It runs on scaled probabilities, and again in logs if underflow may matter.
    """
    with np.errstate(all="ignore"):
        for semiring in [PROBABILITY, LOG] if transitions.can_scale else [LOG]:
            forward = _KeptForward(transitions, block, emissions(), semiring)
            is_safe = semiring is LOG or forward.totals.min() > _SAFE_LOG
            if weights is None and is_safe:
                break
            if weights is not None and (is_safe or np.isfinite(forward.lane_scores).all()):
                backward = _Backward(forward, forward.lane_weights(weights, one_rotation))
                if backward.run(is_checked=not is_safe):
                    return forward.scores, backward.found
    return forward.scores, None


class _KeptForward:
    """Fresh memory costs as much as the arithmetic, so the emissions are changed in place."""

    def __init__(self, transitions: Transitions, block: LaneBlock, emissions: list[Floats], semiring: Semiring) -> None:
        self.transitions = transitions
        self.block = block
        self.emissions = emissions
        self.semiring = semiring
        self.deletions = semiring.of(transitions.deletions)
        self.history: list[tuple[list[Floats], list[Floats], Floats]] = []  # `left`, `entered` and their divisor
        peaks = np.zeros(len(block.owners))
        if semiring is PROBABILITY:
            tops = np.max([logs.max(axis=0) for logs in emissions], axis=0)
            tops[tops == LOG_ZERO] = 0.0
            for logs in emissions:
                np.exp(np.subtract(logs, tops, out=logs), out=logs)
            for lanes, tokens in zip(block.lanes.tolist(), block.steps):
                peaks[:lanes] += tops[tokens]
        ends, scales = self._run()
        self.ends = np.fmax(np.log(ends) if semiring is PROBABILITY else ends, LOG_ZERO) + transitions.endings
        self.last = np.logaddexp.reduce(self.ends)
        self.lane_scores = self.last + scales
        self.firsts = np.flatnonzero(np.diff(block.owners, prepend=-1))
        self.totals = np.logaddexp.reduceat(self.lane_scores, self.firsts)
        self.scores: Floats = self.totals + peaks[self.firsts]

    def apply(self, operator: Operator, values: Floats) -> Floats:
        found: Floats = operator(self.semiring, values[None])[0]
        return found

    def _run(self) -> tuple[Floats, Floats]:
        """The weights at the end of each lane, by level, and the log of what they were divided by."""
        semiring = self.semiring
        transitions = self.transitions
        active = len(self.block.owners)
        start = np.full((len(transitions.endings), transitions.size, active), semiring.zero)
        start[0, 0] = semiring.one
        left = list(start)
        divisor = np.ones(active)
        ends = np.empty((len(left), active))
        scales = np.zeros(active)
        for time, reading in enumerate(self.block.lanes.tolist()):
            entered: list[Floats] = []
            for level in range(len(left)):
                if transitions.deletes_freely:
                    left[level] = self.apply(transitions.closures[0], left[level])
                elif level and transitions.deletes:
                    left[level] = semiring.add(left[level], semiring.times(entered[-1], self.deletions))
                entered.append(self.apply(transitions.forward, left[level]))
            self.history.append((left, entered if self.emissions[1:] else [], divisor))
            if reading < active:
                ends[:, reading:active] = [each[0, reading:] for each in entered]
            active = reading
            if active:
                left = self._read(left, entered, [each[:, self.block.steps[time]] for each in self.emissions], active)
            if active and semiring is PROBABILITY:
                divisor = np.maximum(sum(each.sum(axis=0) for each in left), 1e-300)
                for each in left:
                    each *= 1 / divisor
                scales[:active] += np.log(divisor)
        return ends, scales

    def _read(self, left: list[Floats], entered: list[Floats], weights: list[Floats], lanes: int) -> list[Floats]:
        add, times = self.semiring.add, self.semiring.times
        cost = self.transitions.cost
        found = [times(each[:, :lanes], weights[0]) for each in entered]
        for level in range(cost, len(found)) if weights[1:] else ():
            substituted = times(entered[level - cost][:, :lanes], weights[1])
            inserted = times(left[level - cost][:, :lanes], weights[2])
            found[level] = add(found[level], add(substituted, inserted))
        return found

    def lane_weights(self, weights: Floats, one_rotation: bool) -> Floats:
        """Shares out each pattern's weight among its rotations, or gives it to the first of the best."""
        owners = self.block.owners
        shares = np.nan_to_num(np.exp(self.lane_scores - self.totals[owners]))
        if one_rotation:
            lanes = np.arange(len(owners))
            is_best = shares >= np.maximum.reduceat(shares, self.firsts)[owners] * (1 - TIE)
            chosen = np.minimum.reduceat(np.where(is_best, lanes, len(lanes)), self.firsts)
            shares = np.where(lanes == chosen[owners], shares, 0.0)
        shares /= np.maximum(np.add.reduceat(shares, self.firsts), 1e-300)[owners]
        found: Floats = weights[owners] * shares
        return found


class _Backward:
    """`later` is the weight of all that follows a cell that is left, and `after` one that is entered."""

    def __init__(self, forward: _KeptForward, weights: Floats) -> None:
        self.forward = forward
        self.semiring = forward.semiring
        self.transitions = transitions = forward.transitions
        self.weights = weights
        closing = np.where(weights > 0, np.log(weights) - forward.last, LOG_ZERO)
        self.finals = self.semiring.of(transitions.endings + closing)
        self.is_plain = len(forward.emissions) == 1
        # Where each emission is read once, its expected use can take its place.
        self.is_in_place = self.is_plain and all(isinstance(step, slice) for step in forward.block.steps)
        self.found = Expectations(
            reads=forward.emissions if self.is_in_place else [np.zeros_like(each) for each in forward.emissions],
            links=np.zeros(len(transitions.logs)),
            deletions=np.zeros(transitions.size),
            endings=np.exp(forward.ends + closing).sum(axis=1),
        )
        self.is_dense = self.semiring is PROBABILITY and transitions.forward.matrix is not None
        self.pairs = np.zeros((transitions.size, transitions.size) if self.is_dense else 0)

    def run(self, is_checked: bool) -> bool:
        """Fills in `found`. If `is_checked`, it stops and says so where underflow may have cost something."""
        block = self.forward.block
        later: list[Floats] = []
        uses = np.zeros(0)  # without errors, a cell is left just when it has read a token
        for time, (left, entered, divisor) in reversed(list(enumerate(self.forward.history))):
            reading = int(block.lanes[time])
            active = left[0].shape[1]
            after, inserted = self._unread(left, entered, later, block.steps[time]) if reading else ([], [])
            if reading and self.is_in_place:
                self.found.reads[0][:, block.steps[time]] = uses
            elif reading and self.is_plain:
                self.found.reads[0][:, block.steps[time]] += uses
            if reading < active:
                ending = np.full((len(left), self.transitions.size, active - reading), self.semiring.zero)
                ending[:, 0] = self.finals[:, reading:active]
                after = [np.concatenate(pair, axis=1) for pair in zip(after, ending)] if reading else list(ending)
            later = self._retreat(left, entered, after, inserted)
            if self.is_plain and time:
                uses = self._expected(left[0], later[0])
            for each in later if self.semiring is PROBABILITY else ():
                each *= 1 / divisor
                if is_checked and not (each <= _SAFE_BACKWARD * self.weights[:active]).all():
                    return False
        if self.semiring is LOG:
            return True
        links = self.found.links
        if self.is_dense:
            links += self.pairs[self.transitions.targets, self.transitions.sources]
        links *= np.exp(self.transitions.logs)
        return bool(np.isfinite(links).all())

    def _unread(
        self, left: list[Floats], entered: list[Floats], later: list[Floats], tokens: slice | Integers
    ) -> tuple[list[Floats], list[Floats]]:
        """What follows each entered cell, and each left one through an insertion. It counts the token's uses."""
        times = self.semiring.times
        emissions = self.forward.emissions
        reads = self.found.reads
        lanes = later[0].shape[1]
        after = [times(each, emissions[0][:, tokens]) for each in later]
        inserted = []
        for before, rest in zip(entered, after):
            reads[0][:, tokens] += self._expected(before[:, :lanes], rest)
        for level, rest in enumerate(() if self.is_plain else later[self.transitions.cost :]):
            substituted = times(rest, emissions[1][:, tokens])
            inserted.append(times(rest, emissions[2][:, tokens]))
            reads[1][:, tokens] += self._expected(entered[level][:, :lanes], substituted)
            reads[2][:, tokens] += self._expected(left[level][:, :lanes], inserted[-1]).sum(axis=0)
            after[level] = self.semiring.add(after[level], substituted)
        return after, inserted

    def _retreat(
        self, left: list[Floats], entered: list[Floats], after: list[Floats], inserted: list[Floats]
    ) -> list[Floats]:
        """Goes back over the links and the deletions between two tokens, and counts them."""
        transitions = self.transitions
        later: list[Floats] = []
        for level, rest in reversed(list(enumerate(after))):
            if later and transitions.deletes:
                rest = self._undelete(entered[level], rest, later[-1])
            found = self.forward.apply(transitions.backward, rest)
            if level < len(inserted):
                self.semiring.add_into(found[:, : inserted[level].shape[1]], inserted[level])
            if transitions.deletes_freely:
                found = self.forward.apply(transitions.closures[1], found)
                rest = self._undelete(entered[level], rest, found)
            self._count_links(left[level], rest)
            later.append(found)
        return later[::-1]

    def _undelete(self, entered: Floats, after: Floats, later: Floats) -> Floats:
        through = self.semiring.times(later, self.forward.deletions)
        self.found.deletions[:] += self._expected(entered, through).sum(axis=1)
        return self.semiring.add(after, through)

    def _count_links(self, left: Floats, after: Floats) -> None:
        """Scaled counts leave out the link's own weight until the end."""
        if self.is_dense:
            self.pairs += after @ left.T
            return
        left = left[self.transitions.sources]
        after = after[self.transitions.targets]
        if self.semiring is PROBABILITY:
            self.found.links[:] += np.einsum("ij,ij->i", left, after)
        else:
            self.found.links[:] += self._expected(left + self.transitions.logs[:, None], after).sum(axis=1)

    def _expected(self, before: Floats, after: Floats) -> Floats:
        """The expected count of a step, from the weights on its two sides."""
        if self.semiring is PROBABILITY:
            return before * after
        logs = before + after
        return np.exp(logs, out=np.zeros_like(logs), where=logs > -60)
