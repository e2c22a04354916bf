"""The forward algorithm and Viterbi's for a tagger: a small trellis whose links are a matrix.

The forward pass is a product of matrices, and far quicker than Viterbi's. Its values suggest a path, from the end
backwards. A path with more than half of the likelihood must be the heaviest, and only the other patterns are searched.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..core.values import LOG_ZERO
from ..numerics.arrays import Booleans, Floats, Integers, np
from ..numerics.offsets import joined_ranges, offsets_of

LONGEST_UNSCALED = 250  # tokens; the likelihood of a longer pattern would mostly underflow
_LEAST_UNSCALED = 1e-250  # no weight is above 1, so all that underflows is too small to show in such a sum
_MAJORITY = math.log(0.5) + 1e-6
_NEAR_TIE = 1e-7
_LANE_VALUES = 250_000  # tokens times cells in a block of lanes
_MOST_LANE_VALUES = 8_000_000
_FEWEST_LANES = 48
_STEP_VALUES = 100_000  # in one step of Viterbi's algorithm


class Lanes(NamedTuple):
    """Patterns of one token or more, longest first. Arrays have their tokens by place, and then by lane."""

    rows: Integers  # of the patterns in a table
    lengths: Integers
    steps: list[tuple[int, int]]  # for each place, where its tokens begin in an array, and how many they are
    lane: Integers
    index: Integers  # of each token in the table
    lasts: Integers  # where each lane's last token stands
    befores: Integers  # where the token before each stands, for those after the first place

    @staticmethod
    def of(offsets: Integers, rows: Integers) -> Lanes:
        lengths = offsets[rows + 1] - offsets[rows]
        counts = (-lengths).searchsorted(-np.arange(lengths[0]))
        starts = offsets_of(counts)
        lane = joined_ranges(np.zeros_like(counts), counts)
        index = offsets[rows][lane] + np.arange(len(counts)).repeat(counts)
        lasts = starts[lengths - 1] + np.arange(len(rows))
        befores = joined_ranges(starts[:-2], counts[1:])
        return Lanes(rows, lengths, list(zip(starts.tolist(), counts.tolist())), lane, index, lasts, befores)

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.lane, values, len(self.rows)).astype(float, copy=False)


class Chain:
    """Node 0 is the start when it is left and the end when it is entered; each other node has just read a token.

    `sums` has the log weight of all arcs from one node to another, and `bests` that of the heaviest.
    """

    def __init__(self, sums: Floats, bests: Floats) -> None:
        self.size = len(sums) - 1
        self.bests = bests
        weights = np.exp(sums)
        self.openings = weights[0, 1:].copy()
        self.links = weights[1:, 1:].copy()
        self.endings = weights[1:, 0].copy()
        self.links_into = self.links.T.copy()
        self.bests_into = bests[1:, 1:].T.copy()
        self.best_lists: list[list[float]] = bests.tolist()
        self.link_rows = list(self.links_into)
        # Layers of links, one into each cell. Where nearly all cells are linked, a layer has the links from one cell.
        depth = int((self.bests_into > LOG_ZERO).sum(axis=1).max(initial=1))
        self.sources = np.argsort(-bests[1:, 1:], axis=0)[:depth] if 2 * depth < self.size else None
        self.layers = (
            bests[1:, 1:].copy() if self.sources is None else np.take_along_axis(bests[1:, 1:], self.sources, 0)
        )

    def blocks(self, offsets: Integers, rows: Integers, searches: bool) -> Iterator[Lanes]:
        lengths = offsets[rows + 1] - offsets[rows]
        order = np.argsort(-lengths, kind="stable")
        ends = offsets_of(lengths[order]) * self.size
        start = 0
        while start < len(order):
            usual, most = ends.searchsorted(ends[start] + [_LANE_VALUES, _MOST_LANE_VALUES]) - start
            count = min(max(usual, _FEWEST_LANES), most, _STEP_VALUES // self.layers.size + 1 if searches else most)
            yield Lanes.of(offsets, rows[order[start : start + count]])
            start += count

    def score(self, logs: Floats) -> tuple[float, list[int] | None] | None:
        """One pattern's log-likelihood, and its heaviest path if that is plain. None if underflow may have mattered."""
        tops = np.maximum.reduce(logs, 1)
        shift = sum(tops.tolist())
        if shift == LOG_ZERO:
            return None
        values = list(np.exp(logs - tops[:, None]))
        links = self.links
        entering = self.openings
        for row in values:
            row *= entering
            entering = row.dot(links)
        entering = self.endings
        total = float(values[-1].dot(entering))
        if not total > _LEAST_UNSCALED:
            return None
        score = math.log(total) + shift
        path = []
        bests = self.best_lists
        weight = 0.0
        after = 0
        for place in range(len(values) - 1, -1, -1):
            cell = int((values[place] * entering).argmax())
            entering = self.link_rows[cell]
            weight += logs.item(place, cell) + bests[cell + 1][after]
            after = cell + 1
            path.append(after)
        return score, path[::-1] if weight + bests[0][after] - score > _MAJORITY else None

    def path(self, values: Floats) -> list[int] | None:
        """Viterbi's algorithm for one pattern, in place of its tokens' logs. None if the heaviest path has a tie."""
        rows = list(values)
        rows[0] += self.bests[0, 1:]
        layers = self.layers
        sources = self.sources
        heaviest = np.maximum.reduce
        for earlier, row in zip(rows, rows[1:]):
            row += heaviest((earlier[:, None] if sources is None else earlier[sources]) + layers)
        entering = self.bests[1:, 0]
        into = self.bests_into
        cells = []
        for row in reversed(rows):
            row += entering
            cell = int(row.argmax())
            entering = into[cell]
            cells.append(cell + 1)
        tops = heaviest(values, 1)
        # Each row now has the weights of the ways into the next node of the path.
        is_near = values >= (tops - _NEAR_TIE - 1e-12 * abs(tops))[:, None]
        return cells[::-1] if tops[-1] > LOG_ZERO and np.count_nonzero(is_near) == len(rows) else None

    def scores(self, lanes: Lanes, logs: Floats) -> tuple[Floats, Integers, Booleans]:
        """As `score`: NaN for a doubtful likelihood, the node of each token, and which lanes' paths are plain."""
        tops = logs.max(axis=1)
        values = logs - tops[:, None]
        np.exp(values, out=values)
        values[: len(lanes.rows)] *= self.openings
        for (before, _), (start, count) in zip(lanes.steps, lanes.steps[1:]):
            values[start : start + count] *= values[before : before + count] @ self.links
        endings = values[lanes.lasts] * self.endings
        totals = endings.sum(axis=1)
        scores = np.where(totals > _LEAST_UNSCALED, np.log(totals) + lanes.sums(tops), math.nan)
        cells = _traced(lanes, values, endings, np.multiply, self.links_into)
        terms = logs[np.arange(len(cells)), cells] + self.bests[previous_nodes(lanes, cells + 1), cells + 1]
        weights = lanes.sums(terms) + self.bests[cells[lanes.lasts] + 1, 0]
        return scores, cells + 1, weights - scores > _MAJORITY

    def search(self, lanes: Lanes, values: Floats) -> tuple[Integers, Booleans]:
        """Viterbi's algorithm, in place of the tokens' logs: the node of each token, and the lanes without a tie."""
        values[: len(lanes.rows)] += self.bests[0, 1:]
        terms = np.empty((len(lanes.rows), *self.layers.shape))
        for (before, _), (start, count) in zip(lanes.steps, lanes.steps[1:]):
            earlier = values[before : before + count]
            sources = earlier[:, :, None] if self.sources is None else earlier.take(self.sources, 1)
            values[start : start + count] += np.maximum.reduce(np.add(sources, self.layers, terms[:count]), 1)
        endings = values[lanes.lasts] + self.bests[1:, 0]
        cells = _traced(lanes, values, endings, np.add, self.bests_into)
        is_clear = _has_one_best(endings, cells[lanes.lasts])
        entries = values[lanes.befores]
        entries += self.bests_into[cells[len(lanes.rows) :]]
        is_clear[lanes.lane[lanes.befores[~_has_one_best(entries, cells[lanes.befores])]]] = False
        return cells + 1, is_clear


def _traced(lanes: Lanes, values: Floats, endings: Floats, times: np.ufunc, into: Floats) -> Integers:
    """From the end backwards, the cell that gives most to the one after it."""
    cells = np.empty(len(values), np.intp)
    cells[lanes.lasts] = endings.argmax(axis=1)
    for (before, _), (start, count) in zip(lanes.steps[-2::-1], lanes.steps[:0:-1]):
        terms = into.take(cells[start : start + count], 0)
        times(terms, values[before : before + count], terms).argmax(1, cells[before : before + count])
    return cells


def _has_one_best(logs: Floats, best: Integers) -> Booleans:
    tops = logs[np.arange(len(best)), best]
    is_alone: Booleans = np.count_nonzero(logs >= (tops - _NEAR_TIE - 1e-12 * abs(tops))[:, None], axis=1) == 1
    return is_alone & (tops > LOG_ZERO)


def previous_nodes(lanes: Lanes, nodes: Integers) -> Integers:
    return np.concatenate([np.zeros(len(lanes.rows), np.intp), nodes[lanes.befores]])
