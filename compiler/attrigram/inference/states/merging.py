"""Red-blue state merging, the busiest transition first.

The prefix tree is never built. Each sequence runs through the states found so far, and waits at the first transition
that has no target yet. So every token is stepped over once.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from attrigram.inference.states.automaton import Automaton
from attrigram.inference.states.sample import Indexes, Sample
from attrigram.learn.points import Array

MAX_STATES = 300
MAX_CELLS = 20_000
"""States times symbols."""
MAX_NUMBERS = 500_000
"""States times symbols times classes."""
_OPEN, _END = -1, -2


class Merged(NamedTuple):
    automaton: Automaton
    low: float
    high: float
    """Every threshold from `low` to just under `high` gives the same automaton."""


def most_states(sample: Sample) -> int:
    cells = min(MAX_CELLS, MAX_NUMBERS // sample.class_count)
    return min(MAX_STATES, cells // max(len(sample.symbols), 1))


def learn(sample: Sample, threshold: float) -> Automaton:
    """A prefix gets a new state if the log Bayes factor against each known one is over `threshold`."""
    return merge(sample, sample.counts, threshold).automaton


def merge(sample: Sample, counts: Indexes, threshold: float) -> Merged:
    """`counts` stands in for the sample's own, so that a part of it can be held out."""
    walk, most = _Walk(sample, counts), most_states(sample)
    low, high, size = -math.inf, math.inf, 1
    walk.advance(sample.offsets[:-1][counts > 0].tolist(), 0)
    while walk.waiting:
        edge = int(walk.traffic[: size * walk.width].argmax())
        target, evidence = sample.futures.nearest(walk.futures[:size], walk.futures_of(walk.waiting[edge]))
        if size < most and evidence > threshold:
            target, size, high = size, size + 1, min(high, evidence)
        elif size < most:
            low = max(low, evidence)
        walk.targets[edge], walk.traffic[edge] = target * walk.width, 0
        walk.advance(walk.waiting.pop(edge), target)
    targets = np.array(walk.targets[: size * walk.width]).reshape(size, -1)[:, :-1] // walk.width
    shape = (size, walk.width, sample.class_count)
    uses = np.bincount(walk.edges * shape[2] + sample.by_token(sample.classes), walk.weights, math.prod(shape))
    return Merged(Automaton(sample.symbols, targets, uses.reshape(shape)), low, high)


class _Walk:
    """An edge is a state times `width`, plus a code. `targets` holds states times `width` too."""

    def __init__(self, sample: Sample, counts: Indexes) -> None:
        most, self.width = most_states(sample), len(sample.symbols) + 1
        self.codes: list[int] = sample.codes.tolist()
        self.cells, self.weights = sample.futures.cells, sample.by_token(counts).astype(float)
        self.targets = ([_OPEN] * (self.width - 1) + [_END]) * most
        self.futures = np.zeros((most, len(sample.futures)))
        self.edges = np.zeros(len(self.codes), np.intp)
        self.waiting: defaultdict[int, list[int]] = defaultdict(list)
        """For each open edge, the tokens that come just after it."""
        self.traffic = np.zeros(len(self.targets))

    def futures_of(self, tokens: list[int]) -> Array:
        index = np.array(tokens)
        weights = self.weights[index].repeat(self.cells.shape[1])
        return np.bincount(self.cells[index].ravel(), weights, self.futures.shape[1])

    def advance(self, tokens: list[int], state: int) -> None:
        codes, targets, waiting, first = self.codes, self.targets, self.waiting, state * self.width
        edges: list[int] = []
        stops = []
        for token in tokens:
            row = first
            while row >= 0:
                edge = row + codes[token]
                edges.append(edge)
                row = targets[edge]
                token += 1
            stops.append(token)
            if row == _OPEN:
                waiting[edge].append(token)
        taken, ends = np.array(edges), np.array(stops)
        lengths = ends - tokens
        lasts = lengths.cumsum() - 1
        passed = (ends - 1 - lasts).repeat(lengths) + np.arange(len(taken))
        self.edges[passed], weights = taken, self.weights[passed]
        stuck = taken[lasts]
        np.add.at(self.traffic, stuck, weights[lasts] * (stuck % self.width != self.width - 1))
        cells = self.cells[passed] + (taken // self.width * self.futures.shape[1])[:, None]
        np.add.at(self.futures.ravel(), cells.ravel(), weights.repeat(cells.shape[1]))
