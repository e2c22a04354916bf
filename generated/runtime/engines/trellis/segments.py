# Part of the runtime that attrigram writes; compiling again replaces this file. Ship it on any terms.
"""One class's automaton as a hidden semi-Markov model: forward and backward, a segment at a time.

A hub is a state with more than one way in. From a hub to any other state there is only one path, a segment, whose
weight at every place is known before the recursion starts. A gate gathers the segments that go on to the hubs alike,
such as all the counts of one repeat. So a token takes one small sum for each hub and gate.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...core.values import LOG_ZERO
from ...numerics.arrays import Floats, np
from ...numerics.semirings import Semiring
from ..automaton import Edge

_SEGMENT_BLOCK = 400_000  # states and terms times tokens that are weighed at once
_FEWEST_IN_BLOCK = 256  # tokens, to repay the calls for each state
TokenLogs = Callable[[int, int], "Floats"]  # from one token to before another, by terminal and token


class Segment(NamedTuple):
    """The path to a state. It extends the segment `parent` by `edge`; a hub's own has neither."""

    state: str
    hub: int
    length: int
    parent: int = -1
    edge: Edge | None = None
    log: float = 0.0


class Ending(NamedTuple):
    """A segment that can leave for hubs. `edges` has its own edge for each crossing of its gate."""

    segment: int
    gate: int
    log: float
    edges: list[Edge]


class Crossing(NamedTuple):
    gate: int
    hub: int
    terminal: int
    log: float


class Term(NamedTuple):
    """Adds to the column `target` the value of `source`, `lag` rows back, times an ending, a crossing or both."""

    target: int
    source: int
    lag: int
    ending: int = -1
    crossing: int = -1


class Stretch(NamedTuple):
    """A pass over the places from `first` on, in the order of time. A row of `values` has the hubs and then the gates.

    Its logs lack `scale`. `terms` has the value of each of the recurrence's terms.
    """

    first: int
    scale: float
    values: Floats
    terms: Floats


class Recurrence:
    """Rows of `width` values, each a sum of terms from the `depth` rows before it."""

    def __init__(self, terms: list[Term], width: int, depth: int) -> None:
        idle = set(range(width)).difference(term.target for term in terms)
        self.terms = sorted([*terms, *(Term(column, column, 1) for column in idle)])
        self.width = width
        self.depth = depth
        self.targets, sources, lags, self._endings, self._crossings = np.array(self.terms, np.intp).T
        self._sources = (depth - lags) * width + sources
        self.starts = self.targets.searchsorted(np.arange(width))

    def weights(self, endings: Floats, crossings: Floats) -> Floats:
        """From each ending's and each crossing's logs by row, to rows by terms."""
        found = endings[self._endings]
        found[self._endings < 0] = np.where(self._crossings[self._endings < 0] < 0, LOG_ZERO, 0.0)[:, None]
        found[self._crossings >= 0] += crossings[self._crossings[self._crossings >= 0]]
        return np.ascontiguousarray(found.T)

    def fill(self, semiring: Semiring, values: Floats, weights: Floats) -> Floats:
        """Works out the rows after the first `depth`, and returns them. The weights become the terms."""
        rows = values[self.depth :][: len(weights)]
        windows = np.lib.stride_tricks.sliding_window_view(values.ravel(), self.depth * self.width)[:: self.width]
        sources = self._sources
        starts = self.starts
        total = semiring.plus.reduceat
        for window, terms, row in zip(windows, weights, rows):
            terms += window[sources]
            total(terms, starts, 0, None, row)
        return rows

    def carry(self, values: Floats, count: int) -> float:
        """Moves the last rows to the top, less their largest value, so that rounding stays small."""
        rows = values[count : count + self.depth]
        top = float(rows.max(initial=-1e300))
        values[: self.depth] = rows - top
        return top


class Segments:
    """Hub 0 is the start and hub 1 the end, which is reached by reading `$` after the last token."""

    def __init__(self, edges: Iterable[tuple[Edge, float]]) -> None:
        leaving: dict[str, list[tuple[Edge, float]]] = {}
        for edge, log in edges:
            if log > LOG_ZERO:
                leaving.setdefault(edge.source, []).append((edge, log))
        entries = Counter(edge.target for each in leaving.values() for edge, _ in each)
        names = dict.fromkeys(["start", "$", *(state for state, count in entries.items() if count > 1)])
        self.hubs = {name: hub for hub, name in enumerate(names)}
        terminals = dict.fromkeys(["$", *(edge.terminal for each in leaving.values() for edge, _ in each)])
        self.terminals = {name: row for row, name in enumerate(terminals)}
        self.segments = [Segment(name, hub, 0) for name, hub in self.hubs.items()]
        self.endings: list[Ending] = []
        self.crossings: list[Crossing] = []
        self.gates: dict[tuple[tuple[str, str, float], ...], int] = {}
        for number, segment in enumerate(self.segments):
            onward = leaving.get(segment.state, [])
            for edge, log in (each for each in onward if each[0].target not in self.hubs):
                self.segments.append(Segment(edge.target, segment.hub, segment.length + 1, number, edge, log))
            if exits := [each for each in onward if each[0].target in self.hubs]:
                self._add_ending(number, sorted(exits, key=lambda each: (each[0].terminal, each[0].target, each[1])))
        self.depth = max(segment.length for segment in self.segments) + 1
        self.width = len(self.hubs) + len(self.gates)
        self._index()

    def _add_ending(self, segment: int, exits: list[tuple[Edge, float]]) -> None:
        own = exits[0][1]
        key = tuple((edge.terminal, edge.target, round(log - own, 11)) for edge, log in exits)
        if key not in self.gates:
            gate = self.gates[key] = len(self.gates)
            self.crossings += [
                Crossing(gate, self.hubs[e.target], self.terminals[e.terminal], x - own) for e, x in exits
            ]
        self.endings.append(Ending(segment, self.gates[key], own, [edge for edge, _ in exits]))

    def _forward_terms(self) -> list[Term]:
        """A hub that is its own segment is passed over, so that no row waits for itself."""
        hubs = len(self.hubs)
        entering: dict[int, list[int]] = {}
        terms = []
        for number, crossing in enumerate(self.crossings):
            entering.setdefault(crossing.hub, []).append(number)
            terms.append(Term(crossing.hub, hubs + crossing.gate, 1, crossing=number))
        for number, ending in enumerate(self.endings):
            segment = self.segments[ending.segment]
            if segment.length:
                terms.append(Term(hubs + ending.gate, segment.hub, segment.length, number))
                continue
            for before in entering.get(segment.hub, ()):
                terms.append(Term(hubs + ending.gate, hubs + self.crossings[before].gate, 1, number, before))
        return terms

    def _backward_terms(self) -> list[Term]:
        hubs = len(self.hubs)
        leaving: dict[int, list[int]] = {}
        terms = []
        for number, crossing in enumerate(self.crossings):
            leaving.setdefault(crossing.gate, []).append(number)
            terms.append(Term(hubs + crossing.gate, crossing.hub, 1, crossing=number))
        for number, ending in enumerate(self.endings):
            segment = self.segments[ending.segment]
            if segment.length:
                terms.append(Term(segment.hub, hubs + ending.gate, segment.length, number))
                continue
            terms += [Term(segment.hub, self.crossings[after].hub, 1, number, after) for after in leaving[ending.gate]]
        return terms

    def _index(self) -> None:
        self.onwards = Recurrence(self._forward_terms(), self.width, self.depth)
        self.backwards = Recurrence(self._backward_terms(), self.width, self.depth)
        size = len(self.segments) + max(len(self.onwards.terms), len(self.backwards.terms))
        self.block = max(_SEGMENT_BLOCK // size, _FEWEST_IN_BLOCK)
        crossings = self.crossings
        self._ending_rows = np.array([each.segment for each in self.endings], np.intp)
        self._ending_logs = np.array([each.log for each in self.endings])[:, None]
        self._crossing_rows = np.array([each.terminal for each in crossings], np.intp)
        self._crossing_logs = np.array([each.log for each in crossings])[:, None]
        self._extensions = [
            (number, each.parent, each.length, self.terminals[each.edge.terminal], each.log)
            for number, each in enumerate(self.segments)
            if each.edge
        ]

    def forward(self, semiring: Semiring, token_logs: TokenLogs, size: int) -> Iterator[Stretch]:
        """The weight of the paths from the start to each hub and gate, at the places from 1 to that after `$`."""
        values = np.full((self.depth + min(self.block, size + 1), self.width), LOG_ZERO)
        values[self.depth - 1, 0] = 0.0
        for ending in (each for each in self.endings[:1] if each.segment == 0):
            values[self.depth - 1, len(self.hubs) + ending.gate] = ending.log
        weights = np.zeros((len(self.segments), len(values) - self.depth + 1))  # by the place where a segment ends
        scale = 0.0
        for first in range(0, size + 1, self.block):
            count = min(self.block, size + 1 - first)
            emitted = token_logs(first, first + count)
            weights[:, 0] = weights[:, -1]
            for number, parent, _, terminal, log in self._extensions:
                np.add(weights[parent, :count], emitted[terminal] + log, out=weights[number, 1 : count + 1])
            endings = weights[self._ending_rows, 1 : count + 1] + self._ending_logs
            terms = self.onwards.weights(endings, emitted[self._crossing_rows] + self._crossing_logs)
            yield Stretch(first + 1, scale, self.onwards.fill(semiring, values, terms), terms)
            scale += self.onwards.carry(values, count)

    def backward(self, semiring: Semiring, token_logs: TokenLogs, size: int) -> Iterator[Stretch]:
        """The weight of the paths from each hub and gate to the end, at the places from that of `$` down to 0."""
        values = np.full((self.depth + min(self.block, size + 1), self.width), LOG_ZERO)
        values[self.depth - 1, 1] = 0.0
        scale = 0.0
        for past in range(size + 1, 0, -self.block):
            count = min(self.block, past)
            emitted = token_logs(past - count, past + self.depth)
            weights = np.zeros((len(self.segments), count))  # by the place where a segment starts
            for number, parent, length, terminal, log in self._extensions:
                np.add(weights[parent], emitted[terminal, length - 1 :][:count] + log, out=weights[number])
            endings = weights[self._ending_rows] + self._ending_logs
            terms = self.backwards.weights(endings, emitted[self._crossing_rows, :count] + self._crossing_logs)
            yield Stretch(past - count, scale, self.backwards.fill(semiring, values, terms[::-1])[::-1], terms)
            scale += self.backwards.carry(values, count)
